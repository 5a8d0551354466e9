"""Finding columns under their usual names, and turning cells into numbers and times."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError

JD_MINUS_MJD = 2_400_000.5
TIME_OFFSETS = {  # added to a time to give the MJD
    "mjd": 0.0,
    "jd": -JD_MINUS_MJD,
    "jd-2400000": 2_400_000 - JD_MINUS_MJD,
    "jd-2450000": 2_450_000 - JD_MINUS_MJD,
    "jd-2458000": 2_458_000 - JD_MINUS_MJD,
    "bkjd": 2_454_833 - JD_MINUS_MJD,
    "btjd": 2_457_000 - JD_MINUS_MJD,
}
MJD_RANGE = (40_000.0, 80_000.0)  # 1968 to 2077

UNIT = re.compile(r"\s*[(\[]([^)\]]*)[)\]]\s*$")


@functools.lru_cache(maxsize=4096)
def key_of(name: object) -> str:
    """A name without case, punctuation or a bracketed unit: `Flux_Err (uJy)` is `fluxerr`."""
    text = unicodedata.normalize("NFKC", str(name)).casefold().replace("\u03bc", "u")
    return re.sub(r"[\W_]", "", UNIT.sub("", text))


def find_column(table: pd.DataFrame, aliases: Sequence[str]) -> str | None:
    """The column that matches the earliest of `aliases`, compared by `key_of`."""
    columns = {key_of(name): name for name in reversed(table.columns.tolist())}
    return next((columns[key_of(alias)] for alias in aliases if key_of(alias) in columns), None)


def require_column(table: pd.DataFrame, aliases: Sequence[str], what: str, source: object) -> str:
    """As `find_column`, with an error that lists the names looked for and those found."""
    column = find_column(table, aliases)
    if column is None:
        found = ", ".join(str(name)[:30] for name in table.columns[:25])
        raise EexsimError(
            f"{source}: no {what} column. Name one of them {', '.join(aliases[:6])}. Found: {found}"
        )
    return column


def to_number(cell: Any) -> float:
    """The cell as a float, or NaN."""
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def to_numbers(column: pd.Series) -> np.ndarray:
    """A column as float64, exactly; NaN where a cell is not a number."""
    if column.dtype.kind in "fiub":
        return column.to_numpy(dtype=float, na_value=np.nan)
    codes, cells = pd.factorize(column)
    return np.array([*map(to_number, cells.tolist()), np.nan])[codes]


def to_mjd(
    column: pd.Series, source: object, system: str = "auto", cure: str = "Give MJD or JD."
) -> np.ndarray:
    """Times as MJD; NaN where a cell is not a time.

    `system` is a key of `TIME_OFFSETS`, or `auto`: MJD, JD and ISO dates (UTC) are then told apart
    by value, and anything else is an error that ends with `cure`.
    """
    is_date = column.dtype.kind == "M"
    times = np.full(len(column), np.nan) if is_date else to_numbers(column)
    known = times[np.isfinite(times)]
    if len(known) == 0:
        return _dates_to_mjd(column, source)
    typical, (low, high) = float(np.median(known)), MJD_RANGE
    place = f"{source}: the times in column {column.name!r} (about {typical:.1f})"
    if system != "auto":
        if system != "mjd" and not low < typical + TIME_OFFSETS[system] < high:
            raise EexsimError(f"{place} cannot be {system}. {cure}")
        if system == "mjd" and typical > JD_MINUS_MJD:
            raise EexsimError(f"{place} are JD, not MJD. {cure}")
        return times + TIME_OFFSETS[system]
    if low < typical < high and re.fullmatch(r"[hbr]?jd(2400000)?", key_of(column.name)):
        raise EexsimError(f"{place} may be MJD or JD - 2400000, half a day apart. {cure}")
    mjd = np.where(times > JD_MINUS_MJD, times - JD_MINUS_MJD, times)
    plausible = (mjd > low) & (mjd < high)
    if 2 * plausible.sum() < len(known):
        raise EexsimError(f"{place} are neither MJD nor JD. {cure}")
    return np.where(plausible, mjd, np.nan)


def _dates_to_mjd(column: pd.Series, source: object) -> np.ndarray:
    if column.dtype.kind == "f":
        return np.full(len(column), np.nan)
    dates = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
    if len(column) and dates.isna().all():
        raise EexsimError(
            f"{source}: column {column.name!r} holds {str(column.iloc[0])[:40]!r}, which is no "
            "time. Give MJD, JD or dates such as 2019-03-01T12:06:11."
        )
    days = (dates - pd.Timestamp("1858-11-17", tz="UTC")) / pd.Timedelta(days=1)
    return days.to_numpy(dtype=float, na_value=np.nan)
