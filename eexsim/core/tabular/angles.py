"""Right ascensions and declinations, in whichever unit or notation, as degrees."""

from __future__ import annotations

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular.columns import key_of, to_number, to_numbers
from eexsim.core.tabular.units import size_of

RA = (
    *("ra", "ra_deg", "raj2000", "ra_icrs", "right_ascension", "ra_rad", "ra_h", "ra_hr"),
    *("ra_hours", "ra_hms", "ra2000", "coord_ra", "objra"),
)
DEC = (
    *("dec", "decl", "dec_deg", "de_deg", "dej2000", "decj2000", "de_icrs", "declination"),
    *("dec_rad", "dec_dms", "dec2000", "coord_dec", "objdec", "de"),
)
HOUR, RADIAN = 15.0, float(np.degrees(1))

_DEGREES_IN = {
    **dict.fromkeys(("deg", "degs", "degree", "degrees", "d", "\u00b0", "decimal"), 1.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "hourangle"), HOUR),
    **dict.fromkeys(("rad", "radian", "radians"), RADIAN),
}
_NO_UNIT = re.compile(r"j?2000(\.0)?|icrs|fk5|sexagesimal|[hdms:.'\"]{3,}|[,;\s]+")
_SEXAGESIMAL = re.compile(
    r"([-+]?) ?(\d+)([:hd\u00b0 ]+)(\d+(?:\.\d+)?)(?:[:m'\u2032 ]+(\d+(?:\.\d*)?))?"
    r"[ms'\"\u2032\u2033]*(?![\d.]| ?\+)"
)


def degrees_in(name: object, unit: str, source: object) -> float | None:
    """The degrees in the unit that a column's `unit` or name states; None if neither does."""
    if re.search(r"(?i)b?1950|fk4", f"{name} {unit}"):
        raise EexsimError(f"{source}: {name} is for the equinox B1950. Give J2000 positions.")
    word = _NO_UNIT.sub("", unit.lower())
    if not word:
        return _DEGREES_IN.get(re.sub(r"^(ra|decl|dec|de(?=deg|rad))", "", key_of(name)))
    if (size := _DEGREES_IN.get(word) or size_of(unit, "deg")) is None:
        raise EexsimError(f"{source}: {name} is in {unit!r}. Give degrees, hours or radians.")
    return size


def to_degrees(column: pd.Series, is_ra: bool, size: float | None) -> np.ndarray:
    """A column in units of `size` degrees; NaN where a cell is no angle."""
    if column.dtype.kind != "O":
        return to_numbers(column) * (size or 1.0)
    codes, cells = pd.factorize(column)
    return np.array([*(angle_of(cell, is_ra, size) for cell in cells.tolist()), np.nan])[codes]


def angle_of(cell: Any, is_ra: bool, size: float | None = None) -> float:
    """One cell or keyword, such as `14:03:05.8`, `-28 33 25 (J2000)` or `2.1 rad`, in degrees.

    A sexagesimal right ascension is in hours unless it, or `size`, says otherwise.
    """
    if isinstance(cell, datetime.time):  # as pyarrow takes 10:00:24
        cell = str(cell)
    if not isinstance(cell, str):
        return to_number(cell) * (size or 1.0)
    text = re.sub("[\u2212\u2013]", "-", cell.strip(" '\"")).replace(",", ".").replace("\xa0", " ")
    if parts := _SEXAGESIMAL.match(text):
        minutes, seconds = float(parts[4]), float(parts[5] or 0)
        angle = int(parts[2]) + minutes / 60 + seconds / 3600
        in_hours = is_ra and not re.search("[d\u00b0]", parts[3]) and angle < 24
        in_hours = in_hours and (size != 1 or "h" in parts[3])
        valid = minutes <= 60 and seconds <= 60
        return (
            (-1 if parts[1] == "-" else 1) * angle * (HOUR if in_hours else 1) if valid else np.nan
        )
    number = re.match(r"([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*[(\[]?([a-z\u00b0]*)", text)
    return to_number(number[1]) * _DEGREES_IN.get(number[2], size or 1.0) if number else np.nan
