"""SNANA's text files and its pairs of HEAD and PHOT FITS files, as plain tables.

FLUXCAL has the zero point of the key ZP_FLUXCAL, or without it 27.5. The heliocentric redshift is
preferred, because it is the one that stretches the light curve.

Rows in `.IGNORE` lists and DES's flagged rows are dropped. Other surveys' flags have no common
meaning, so their rows are kept with a warning.
"""

from __future__ import annotations

import functools
import io
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular import find_column, read_table, to_numbers
from eexsim.core.tabular.columns import to_number
from eexsim.core.tabular.files import decode, parse_table, read_bytes
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.facts import fact_values

_KEYWORD = re.compile(r"[ \t]*(\w+):[ \t]*(.*?)\s*(#.*)?")
_HALF = re.compile(r"(HEAD|PHOT)(?=\.FITS(\.gz)?$)", re.IGNORECASE)


# Releases whose band letters are codes, by SURVEY and FILTERS: for each telescope, its letters and
# the filters that they stand for, as in the Pantheon+ data release.
_CODES = {
    ("KAIT", "ABCDEFGHIJKLMNOP"): {
        "KAIT3": ("ABCD", "BVRI"),
        "KAIT4": ("EFGH", "BVRI"),
        "Nickel1": ("IJKL", "BVRI"),
        "Nickel2": ("MNOP", "BVRI"),
    },
    ("ASASSN", "abcdghij"): {"LCO": ("abcde", "BVirg"), "ASASSN RP": ("ghij", "BirV")},
    ("CSP", "ugriBomn"): {"Swope": ("ugriBomn", "ugriBVVV")},
}
_DES_ERRORS = "PHOTFLAG&1016"  # the bits that DES's own analyses reject
_IGNORE_WITHIN = 0.002  # days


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
    table.attrs |= {"meta": keywords, "format": "SNANA text"}
    return table


def complete(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """An SNANA table with its band codes spelled out, and the rows marked that a list ignores."""
    attrs, band = table.attrs, find_column(table, aliases.BAND)
    survey, filters = (str(attrs["meta"].get(key, "")).strip() for key in ("SURVEY", "FILTERS"))
    attrs["reject"] = _DES_ERRORS if survey == "DES" else ""
    for file in ignore_lists(path):
        epochs, mask = _read_ignore_list(file, file.stat().st_mtime_ns)
        attrs["reject"] = f"PHOTFLAG&{mask}" if mask else attrs["reject"]
        if band and (time := find_column(table, ["mjd"])):
            names = (
                table["name"] if "name" in table else [attrs["meta"].get("SNID", "")] * len(table)
            )
            listed = [
                any(
                    abs(mjd - t) <= _IGNORE_WITHIN
                    for t in epochs.get((str(n).strip(), str(b).strip()[-1:]), ())
                )
                for n, mjd, b in zip(names, to_numbers(table[time]), table[band], strict=True)
            ]
            table["ignored_by_snana"] = table.get("ignored_by_snana", False) | np.array(
                listed, bool
            )
    if band and (telescopes := _CODES.get((survey, filters))):
        meanings = {
            code: (telescope, letter)
            for telescope, (codes, letters) in telescopes.items()
            for code, letter in zip(codes, letters, strict=True)
        }
        pairs = [meanings.get(code, ("", code)) for code in table[band].tolist()]
        table["telescope"], table[band] = ([pair[k] for pair in pairs] for k in (0, 1))
        attrs["format"] += f" with the band codes of {survey}"
    return table


def ignore_lists(path: Path) -> tuple[Path, ...]:
    """The .IGNORE files beside a light curve."""
    folder = path.absolute().parent
    return _ignore_lists(folder, folder.stat().st_mtime_ns)


@functools.lru_cache(maxsize=8)
def _ignore_lists(folder: Path, edited: int) -> tuple[Path, ...]:
    return tuple(sorted(folder.glob("*.[Ii][Gg][Nn][Oo][Rr][Ee]")))


@functools.lru_cache(maxsize=8)
def _read_ignore_list(path: Path, edited: int) -> tuple[dict[tuple[str, str], list[float]], int]:
    """The times to ignore, by name and band, and the mask of PHOTFLAG bits to reject."""
    text, epochs = decode(read_bytes(path), str(path)), defaultdict(list)
    for name, mjd, band in re.findall(r"(?m)^\s*IGNORE:\s*(\S+)\s+(\S+)\s+(\S+)", text):
        epochs[name, band[-1]].append(to_number(mjd))
    mask = re.search(r"(?m)^\s*PHOTFLAG_MSKREJ:\s*(\d{1,18})", text)
    return dict(epochs), int(mask[1]) if mask else 0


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
    keys = _primary_keys(pair[1]) | _primary_keys(path)
    if "ZP_FLUXCAL" in head:
        keys["ZP_FLUXCAL"] = head["ZP_FLUXCAL"].iloc[0]
    table.attrs = {"meta": keys, "format": "SNANA FITS"}
    return table


def _primary_keys(path: Path) -> dict[str, Any]:
    from astropy.io import fits

    header = fits.getheader(io.BytesIO(read_bytes(path)))
    return {key: header[key] for key in ("SURVEY", "FILTERS", "ZP_FLUXCAL") if key in header}
