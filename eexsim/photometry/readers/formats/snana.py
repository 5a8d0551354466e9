"""SNANA's text files and its pairs of HEAD and PHOT FITS files, as plain tables.

FLUXCAL has the zero point 27.5. The heliocentric redshift is preferred, because it is the one that
stretches the light curve.
"""

from __future__ import annotations

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular import find_column, read_table
from eexsim.core.tabular.files import parse_table, read_bytes
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.facts import fact_values

_VARLIST = re.compile(r"^[ \t]*VARLIST:(.*)$", re.MULTILINE | re.IGNORECASE)
_KEYWORD = re.compile(r"[ \t]*(\w+):[ \t]*(.*?)\s*(#.*)?")
_HALF = re.compile(r"(HEAD|PHOT)(?=\.FITS(\.gz)?$)", re.IGNORECASE)


def is_text(content: str) -> bool:
    """Whether this is an SNANA text file."""
    return "VARLIST:" in content.upper() and bool(_VARLIST.search(content))


def text_table(content: str, source: str) -> pd.DataFrame:
    """The OBS lines as a table, with the keywords in `attrs["meta"]`."""
    keywords: dict[str, str] = {}
    lines = []
    for line in content.split("\n"):
        match = _KEYWORD.fullmatch(line)
        key, value = (match[1].upper(), match[2]) if match else ("", "")
        if key in ("SNID", "VARLIST") and keywords.get(key, value) != value:
            raise EexsimError(
                f"{source}: more than one {key}. Save each supernova in its own file."
            )
        # Other lines stay as blanks, so that line numbers hold.
        lines.append(value if key in ("VARLIST", "OBS") else "")
        keywords.setdefault(key, value)
    table = parse_table("\n".join(lines).encode(), source, aliases.EXPECTED, aliases.TEXT)
    table.attrs["meta"] = keywords
    return table


def fits_pair(path: Path) -> tuple[Path, Path] | None:
    """The HEAD and PHOT files that `path` is one of, if its name says so."""
    if not (match := _HALF.search(path.name)):
        return None
    halves = ("HEAD", "PHOT") if match[1].isupper() else ("head", "phot")
    head, phot = (path.with_name(_HALF.sub(half, path.name)) for half in halves)
    return head, phot


def is_head(table: pd.DataFrame) -> bool:
    """Whether this is the table of a HEAD file."""
    return {"SNID", "PTROBS_MIN", "PTROBS_MAX"} <= set(table.columns.tolist())


def fits_table(head: pd.DataFrame, path: Path) -> pd.DataFrame:
    """One long table of a HEAD file's supernovae; one without photometry has an empty row."""
    pair = fits_pair(path)
    if pair is None or not pair[1].is_file():
        raise EexsimError(f"{path}: an SNANA NAME_HEAD.FITS needs its NAME_PHOT.FITS beside it")
    phot = read_table(pair[1])
    first, last = head["PTROBS_MIN"].to_numpy(int) - 1, head["PTROBS_MAX"].to_numpy(int)
    if len(head) == 0 or first.min() < -1 or last.max() > len(phot):
        raise EexsimError(f"{path}: its rows do not point into {pair[1]}")
    spans = [np.arange(a, b) if b > a else np.array([-1]) for a, b in zip(first, last, strict=True)]
    owner = np.repeat(np.arange(len(head)), [len(span) for span in spans])
    table = phot.reindex(np.concatenate(spans)).reset_index(drop=True)
    table["name"] = head["SNID"].to_numpy()[owner]
    for fact, names in aliases.FACTS.items():
        values = np.full(len(head), np.nan)
        for column in filter(None, (find_column(head, [name]) for name in names)):
            values = np.where(np.isnan(values), fact_values(fact, head[column]), values)
        table[fact] = values[owner]
    table.attrs = {"meta": {"survey": _survey(path)}}
    return table


def _survey(path: Path) -> Any:
    from astropy.io import fits

    return fits.getheader(io.BytesIO(read_bytes(path))).get("SURVEY", "")
