"""The table of visits in an SQLite database, which is only ever opened for reading."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular import key_of
from eexsim.surveys.readers.columns import BAND, KNOWN, TIME

MAGIC = b"SQLite format 3\0"
_OPSIM_TABLES = ("observations", "summaryallprops", "summary")  # the newest generation first
_BATCH = 200_000


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def read_visits(path: Path) -> pd.DataFrame:
    """The columns that a log can use, from OpSim's table or else the first that holds visits."""
    # Without a write-ahead file to consult, `immutable` needs no lock and leaves nothing behind.
    pending = path.with_name(path.name + "-wal").exists()
    address = f"{path.resolve().as_uri()}?mode=ro{'' if pending else '&immutable=1'}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            table, names = _visit_table(database, path)
            query = f"SELECT {', '.join(map(_quoted, names))} FROM {_quoted(table)}"
            return pd.concat(pd.read_sql(query, database, chunksize=_BATCH), ignore_index=True)
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        raise EexsimError(f"{path}: a broken SQLite database ({error}). Copy it again.") from None


def _visit_table(database: sqlite3.Connection, path: Path) -> tuple[str, list[str]]:
    listing = database.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
    tables = [name for (name,) in listing]
    preferred = [table for name in _OPSIM_TABLES for table in tables if table.lower() == name]
    known = {*map(key_of, KNOWN)}
    for table in preferred or tables:
        names = [row[1] for row in database.execute(f"PRAGMA table_info({_quoted(table)})")]
        keys = {*map(key_of, names)}
        if all(keys.intersection(map(key_of, aliases)) for aliases in (TIME, BAND)):
            return table, [name for name in names if key_of(name) in known]
    raise EexsimError(
        f"{path}: no table of visits with a time and a filter. OpSim calls it observations, "
        f"SummaryAllProps or Summary; this file has {', '.join(tables[:12]) or 'no tables'}."
    )
