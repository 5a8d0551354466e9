"""Words and units for the columns of tables that people read. Files keep the columns' names."""

from __future__ import annotations

import re
from collections.abc import Mapping

import pandas as pd

from eexsim.detect.registry import METHOD_NAMES

_LABELS = {
    **{method: title[0].upper() + title[1:] for method, title in METHOD_NAMES.items()},
    "best": "Best candidates",
    "z": "Redshift",
    "ra": "RA (deg)",
    "dec": "Dec (deg)",
    "mwebv": "Milky Way E(B-V)",
    "mjd": "MJD",
    "t0": "Maximum (MJD)",
    "x1": "Stretch x1",
    "x2": "x2",
    "c": "Colour c",
    "peak_mag": "Peak B (mag)",
    "abs_mag": "Absolute peak B (mag)",
    "chi2": "Chi-square",
    "ndof": "Degrees of freedom",
    "n": "Number",
    "n_points": "Points",
    "n_epochs": "Epochs",
    "n_supernovae": "Supernovae",
    "n_analysed": "Analysed",
    "n_flagged": "Flagged",
    "has_excess": "Has an excess",
    "left": "Supernovae left",
    "lo68": "68% from",
    "hi68": "68% to",
    "lo95": "95% from",
    "hi95": "95% to",
    "p_value": "p-value",
}
_ENDINGS = {"err": "error", "lo68": "68% from", "hi68": "68% to"}


def column_label(column: object, labels: Mapping[str, str] | None = None) -> str:
    """From `labels`, or else the usual one. Symbols and names keep their case."""
    name, known = str(column), {**_LABELS, **(labels or {})}
    if name in known:
        return known[name]
    stem, _, ending = name.rpartition("_")
    if stem and ending in _ENDINGS:
        return f"{column_label(stem, labels)}, {_ENDINGS[ending]}"
    if name.isidentifier() and name.islower():
        return name.replace("_", " ").capitalize()
    return name[0].upper() + name[1:] if re.match(r"[a-z]{2,},? ", name) else name


def in_words(table: pd.DataFrame, labels: Mapping[str, str] | None = None) -> pd.DataFrame:
    """`table` with such headings, for a terminal."""
    return table.rename(columns=lambda column: column_label(column, labels))
