"""What jobs read: a user's light curves and tables, and the tables of earlier results."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.config import Config
from eexsim.core.errors import EexsimError
from eexsim.core.folders import is_cut_short
from eexsim.core.outputs import file_checksum
from eexsim.core.tabular import find_column, read_table
from eexsim.core.text_tables import read_csv, unescape_text
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.readers import input_files, read_lightcurves
from eexsim.workers import count_workers, stream_from_workers

# The work of reading is counted in bytes, and opening a file costs as much as so many.
_BYTES_PER_FILE = 150_000
_BYTES_PER_WORKER = 100_000_000  # less is read before a worker would have paid for its start
_FILES_PER_TASK = 25


def read_sample(
    sources: Any, catalog: Any, z: float | None, config: Config, jobs: int | None = 1
) -> tuple[LightCurves, dict[str, str]]:
    """The light curves, and each file's checksum by its path. The arguments are `detect`'s."""
    count_workers(jobs, most=1)
    if isinstance(sources, LightCurves):
        if catalog is None:
            return replace(sources, meta=sources.meta.fillna({} if z is None else {"z": z})), {}
        sources = sources.to_frame(sources=True)
    if isinstance(sources, Iterator):  # such as Path.glob's; it is gone through twice
        sources = list(sources)
    in_workers = functools.partial(_map_files, jobs)
    lightcurves = read_lightcurves(sources, catalog, z, config.input, map_sources=in_workers)
    return lightcurves, {str(path): file_checksum(path) for path in input_files(sources, catalog)}


def _map_files(jobs: int | None, read: Callable[[Any], Any], items: list[Any]) -> Iterable[Any]:
    """`map(read, items)`, in up to `jobs` processes if the items are many files."""
    if jobs == 1 or not all(map(_is_shared_file, items)):
        return map(read, items)
    work = sum(path.stat().st_size + _BYTES_PER_FILE for path in items)
    workers = count_workers(jobs, min(work // _BYTES_PER_WORKER, len(items)))
    size = min(_FILES_PER_TASK, len(items) // workers)
    tasks = (items[start : start + size] for start in range(0, len(items), size))
    done = stream_from_workers(functools.partial(_read_each, read), tasks, workers)
    return itertools.chain.from_iterable(done)


def _is_shared_file(item: Any) -> bool:
    """Not a table in memory, a pipe or standard input, which only this process can read."""
    return isinstance(item, Path) and item.is_file() and not item.is_relative_to("/dev")


def _read_each(read: Callable[[Any], Any], paths: list[Path]) -> list[Any]:
    return [read(path) for path in paths]


def read_user_table(
    path: str | Path, expect: Collection[str], text: Collection[str]
) -> pd.DataFrame:
    """A table that a user wrote or saved again, in any form that `read_table` knows.

    Columns among `expect` and `text` get that spelling. No line is left out, and empty text is NaN.
    """
    table = read_table(path, expect=expect, text=text)
    if lines := table.attrs.get("malformed"):
        raise EexsimError(f"{path}, line {lines[0]}: the cells do not match the header")
    table.attrs = {}
    found = {find_column(table, [name]): name for name in (*expect, *text) if name not in table}
    table = table.rename(columns=found)
    for name in set(text) & set(table):
        table[name] = table[name].map(_as_text, na_action="ignore").astype(object)
    return table


def _as_text(cell: object) -> object:
    return unescape_text(str(cell)) or np.nan


def read_result_table(path: Path, rows: int | None = None) -> pd.DataFrame:
    """A table that only eexsim writes, refused unless it is whole: all its `rows`, if known."""
    table = read_csv(path)
    check_complete(path, len(table), rows)
    return table


def check_complete(path: Path, found: int, rows: int | None = None, cure: str = "") -> None:
    """Refuse a result's table that lacks some of its `rows`, or is cut off within a line."""
    if rows is not None and found < rows:
        problem = f"has {found:,} of the {rows:,} rows that were written"
    elif is_cut_short(path):
        problem = "is cut short"
    else:
        return
    raise EexsimError(f"{path} {problem}. Copy it again, or repeat the command. {cure}".strip())
