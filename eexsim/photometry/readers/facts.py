"""Redshift, position and reddening, from catalogue cells, table columns or header keywords."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.tabular import to_numbers
from eexsim.core.tabular.columns import to_number

# Values outside these, such as -9 or 99, stand for none.
RANGES = {"z": (1e-6, 5.0), "ra": (-360.0, 360.0), "dec": (-90.0, 90.0), "mwebv": (0.0, 20.0)}

_SEXAGESIMAL = re.compile(r"([-+]?)(\d+)[:hd\u00b0 ]+(\d+)[:m' ]+(\d+(?:\.\d*)?)[s\"]?")


def fact_values(fact: str, column: pd.Series, unit: str = "") -> np.ndarray:
    """A column of one of `RANGES`, with angles in degrees; NaN where a cell is impossible."""
    if column.dtype.kind == "O":
        values = np.array([fact_value(fact, cell) for cell in column.tolist()], float)
    else:
        values = to_numbers(column)
    if unit in ("rad", "radian", "radians"):
        values = np.degrees(values)
    low, high = RANGES[fact]
    return np.where((values >= low) & (values <= high), values, np.nan)


def fact_value(fact: str, cell: Any) -> float:
    """One cell or keyword, such as `0.024 +- 0.001` or `14:03:05.8`; NaN if it is impossible."""
    if isinstance(cell, str):
        cell = cell.strip().replace("\u2212", "-").replace(",", ".")
        if fact in ("ra", "dec") and (parts := _SEXAGESIMAL.fullmatch(cell)):
            angle = int(parts[2]) + int(parts[3]) / 60 + float(parts[4]) / 3600
            in_hours = fact == "ra" and not re.search("[d\u00b0]", cell)
            cell = (-1 if parts[1] == "-" else 1) * angle * (15 if in_hours else 1)
        else:
            cell = cell.partition(" ")[0]
    low, high = RANGES[fact]
    return value if low <= (value := to_number(cell)) <= high else np.nan
