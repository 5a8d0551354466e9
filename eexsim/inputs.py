"""What jobs read: a user's light curves and tables, and the tables of earlier results."""

from __future__ import annotations

from collections.abc import Collection, Iterator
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


def read_sample(
    sources: Any, catalog: Any, z: float | None, config: Config
) -> tuple[LightCurves, dict[str, str]]:
    """The light curves, and each file's checksum by its path. The arguments are `detect`'s."""
    if isinstance(sources, LightCurves):
        if catalog is None:
            return replace(sources, meta=sources.meta.fillna({} if z is None else {"z": z})), {}
        sources = sources.to_frame(sources=True)
    if isinstance(sources, Iterator):  # such as Path.glob's; it is gone through twice
        sources = list(sources)
    lightcurves = read_lightcurves(sources, catalog, z, config.input)
    return lightcurves, {str(path): file_checksum(path) for path in input_files(sources, catalog)}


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
