"""Words for the columns and bands that people read about. Files keep the short names."""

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
# The start of the bundled bands' names, their telescope, and the filters as they are printed.
_FILTERS = {
    "atlas": ("ATLAS", "c o"),
    "bessell": ("Bessell", "U B V R I"),
    "des": ("DES", "u g r i z Y"),
    "ls4": ("LS4", "g i z"),
    "lsst": ("LSST", "u g r i z y"),
    "ps1": ("PS1", "g r i z y w"),
    "roman": ("Roman", "F062 F087 F106 F129 F158 F184"),
    "sdss": ("SDSS", "u g r i z"),
    "uvex": ("UVEX", "FUV NUV"),
    "uvot": ("UVOT", "W2 M2 W1 U B V"),
    "ztf": ("ZTF", "g r i"),
}
_BANDS = {
    stem + letters.lower(): f"{telescope} {letters}"
    for stem, (telescope, filters) in _FILTERS.items()
    for letters in filters.split()
}
_UNFILTERED = {"kepler": "Kepler", "tess": "TESS", "ultrasat": "ULTRASAT"}  # also samples' names
# What a user would type stays as it is: code, an option's value, a setting or part of a path.
_ASCII = re.compile(
    r"`(?P<code>[^`]+)`|--[\w-]+ \S+|(?<=[\d%] )\+-(?= \d)"
    rf"|(?<![^\s(])(?:{'|'.join(_BANDS)})(?! =)(?=[.,;:)]*(?:\s|$))"
)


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


def band_title(name: str) -> str:
    """Such as `ZTF g` for `ztfg`. A user's own band keeps its name."""
    return _BANDS.get(name) or _UNFILTERED.get(name, name)


def typeset(text: object) -> str:
    """A terminal's text for a page: bands by their titles, ±, and quotes in place of backticks."""

    def printed(found: re.Match[str]) -> str:
        return f"“{found['code']}”" if found["code"] else band_title(found[0].replace("+-", "±"))

    return _ASCII.sub(printed, str(text))
