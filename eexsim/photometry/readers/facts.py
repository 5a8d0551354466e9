"""Redshift, position and reddening, from catalogue cells, table columns or header keywords."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.tabular import key_of, to_numbers
from eexsim.core.tabular.angles import angle_of, degrees_in, to_degrees
from eexsim.core.tabular.columns import to_number
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.sheet import Sheet

# Values outside these, such as -9 or 99, stand for none.
RANGES = {"z": (1e-6, 5.0), "ra": (-360.0, 360.0), "dec": (-90.0, 90.0), "mwebv": (0.0, 20.0)}
MOST_BLUESHIFT = -0.005  # 1,500 km/s, beyond that of any host
MEANINGS = {
    "z": "redshift",
    "ra": "right ascension",
    "dec": "declination",
    "mwebv": "Milky Way E(B-V)",
}

_ANGLES = ("ra", "dec")
_UNITS = {None: "degrees or sexagesimal", 1.0: "degrees", 15.0: "hours"}
_CMB_KEYS = {*map(key_of, aliases.CMB_FRAME)}


def fact_column(sheet: Sheet, fact: str, name: str) -> np.ndarray:
    """`fact_values` of a sheet's column, in the unit that it states."""
    size = degrees_in(name, sheet.unit(name), sheet.source) if fact in _ANGLES else None
    unit = f", {_UNITS.get(size, sheet.unit(name) or 'radians')}" if fact in _ANGLES else ""
    _note_frame(sheet, name)
    return fact_values(fact, sheet.column(name, what=MEANINGS[fact] + unit), size)


def fact_keyword(sheet: Sheet, fact: str) -> float:
    """The first possible value among the header's keywords, or NaN."""
    for name in aliases.FACTS[fact] if sheet.header else ():
        if (cell := sheet.keyword(name)) is None:
            continue
        size = degrees_in(name, "", sheet.source) if fact in _ANGLES else None
        if np.isfinite(value := fact_value(fact, cell, size)):
            sheet.meanings[f"(header) {name}"] = MEANINGS[fact]
            _note_frame(sheet, name)
            return value
    return np.nan


def fact_values(fact: str, column: pd.Series, size: float | None = None) -> np.ndarray:
    """A column of one of `RANGES`, with angles in degrees; NaN where a cell is impossible."""
    if fact in _ANGLES:
        values = to_degrees(column, fact == "ra", size)
    elif column.dtype.kind == "O":
        codes, cells = pd.factorize(column)
        values = np.array([*(fact_value(fact, cell) for cell in cells.tolist()), np.nan])[codes]
    else:
        values = to_numbers(column)
    low, high = RANGES[fact]
    return np.where((values >= low) & (values <= high), values, np.nan)


def fact_value(fact: str, cell: Any, size: float | None = None) -> float:
    """One cell or keyword, such as `0.024 +- 0.001` or `14:03:05.8`; NaN if it is impossible."""
    if fact in _ANGLES:
        cell = angle_of(cell, fact == "ra", size)
    elif isinstance(cell, str):
        cell = re.split(r"[ (\u00b1;]|\+/?-|, ", cell.strip(" '\"~"))[0].replace(",", ".")
    low, high = RANGES[fact]
    return value if low <= (value := to_number(cell)) <= high else np.nan


def _note_frame(sheet: Sheet, name: str) -> None:
    if key_of(name) in _CMB_KEYS:
        sheet.notes.append(
            "The redshift in the CMB frame was used, because no heliocentric one is given"
        )
