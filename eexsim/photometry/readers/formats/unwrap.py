"""Files that are not one table under a header, made into one.

These are SNooPy's files, SALT2's lists, JSON with several tables, and bare columns.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.tabular import to_numbers
from eexsim.core.tabular.dialects import is_json, read_json
from eexsim.core.tabular.files import decode, parse_table
from eexsim.core.tabular.layout import NoHeaderError, is_filler
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.band_names import known_band
from eexsim.photometry.readers.formats import nested_json, snana
from eexsim.photometry.readers.telescopes import telescope_of

_HEAD = 30_000  # bytes
_SNOOPY = re.compile(rb"(\s*#.*\n)*\s*\S+(\s+[-+.\deE]+){3}\s+(#.*\n\s*)*filter\s+\S+\s")
_SALT2_END = re.compile(rb"^# *end\s*$", re.MULTILINE)
_SALT2_COLUMN = re.compile(r"# *(\w+) *:.*")


def open_text(content: bytes, source: str) -> pd.DataFrame:
    """The photometry table in a file's content."""
    head = content[:_HEAD].replace(b"\0", b"").replace(b"\r", b"\n").lstrip(b"\xff\xfe\xef\xbb\xbf")
    if b"varlist:" in head.lower() and re.search(rb"(?im)^[ \t]*VARLIST:", head):
        return snana.text_table(decode(content, source), source)
    if _SNOOPY.match(head):
        return _snoopy(decode(content, source), source)
    if _SALT2_END.search(head) and re.search(rb"(?im)^# *flux *:", head):
        return _salt2(decode(content, source), source)
    if is_json(head.decode("latin-1").lstrip()):
        return nested_json.photometry_table(read_json(decode(content, source), source), source)
    try:
        return _table(content, source)
    except NoHeaderError:
        if (table := _bare_columns(decode(content, source), source)) is None:
            raise
        return table


def _table(content: str | bytes, source: str, **attrs: Any) -> pd.DataFrame:
    content = content.encode() if isinstance(content, str) else content
    table = parse_table(content, source, aliases.EXPECTED, aliases.TEXT)
    table.attrs |= attrs
    return table


def _snoopy(text: str, source: str) -> pd.DataFrame:
    """A line of name, redshift and position, then blocks under `filter NAME`."""
    meta: dict[str, str] = {}
    lines, band = [], ""
    for line in text.split("\n"):
        cells = [] if is_filler(line) else line.split()
        if cells and not meta:
            meta = dict(zip(("name", "z", "ra", "dec"), cells, strict=False))
            cells = ["time", "mag", "magerr", "filter"]
        elif cells[:1] == ["filter"]:
            band, cells = cells[-1], []
        elif cells:
            cells.append(band)
        lines.append(" ".join(cells))
    # SNooPy's plain letters are the filters of the Carnegie Supernova Project.
    return _table("\n".join(lines), source, meta=meta | {"survey": "CSP"}, format="a SNooPy file")


def _salt2(text: str, source: str) -> pd.DataFrame:
    """`@KEY value` lines, and a `#Name:` line for each column, down to `#end`."""
    lines = text.split("\n")
    end = next(k for k, line in enumerate(lines) if re.fullmatch(r"# *end\s*", line))
    names = [found[1] for line in lines[:end] if (found := _SALT2_COLUMN.fullmatch(line))]
    keys = [line[1:].split(maxsplit=1) for line in lines if line.startswith("@")]
    meta = {cells[0]: cells[1].strip() for cells in keys if len(cells) == 2}
    rows = ["" if line.startswith("@") else line for line in lines[end + 1 :]]
    body = "\n".join([""] * end + [" ".join(names), *rows])
    return _table(body, source, meta=meta, format="a SALT2 list")


def _bare_columns(text: str, source: str) -> pd.DataFrame | None:
    """A table without a header, if its columns are plainly time, band, magnitude and error."""
    first = next(line for line in text.split("\n") if not is_filler(line))
    separator = next((mark for mark in "\t;," if mark in first), " ")
    width = len(first.split(None if separator == " " else separator))
    if not 4 <= width <= 6:
        return None
    header = separator.join(f"column_{k + 1}" for k in range(width))
    table = parse_table(f"{header}\n{text}".encode(), source, header.split(separator))
    roles = {name: _role(table[name]) for name in table}
    if {"mjd", "date"} <= set(roles.values()):
        roles = {name: role for name, role in roles.items() if role != "date"}
    found = sorted(role.replace("mjd", "date") for role in roles.values() if role != "telescope")
    if found != ["band", "date", "mag", "magerr"] or len(set(roles.values())) < len(roles):
        return None
    table = table.rename(columns={k: "time" if v == "mjd" else v for k, v in roles.items()})
    table.attrs["malformed"] = tuple(number - 1 for number in table.attrs["malformed"])
    table.attrs["notes"] = [f"The file has no header; its columns were taken as {', '.join(table)}"]
    return table


def _role(column: pd.Series) -> str:
    numbers = to_numbers(column) if column.dtype.kind in "fiO" else np.zeros(0)
    if len(numbers := numbers[np.isfinite(numbers)]):
        typical = float(np.median(numbers))
        sizes = {"magerr": (0, 1), "mag": (5, 30), "mjd": (4e4, 3e6)}
        return next((role for role, (low, high) in sizes.items() if low < typical < high), "?")
    cell = str(column.iloc[0])
    return (
        "date"
        if re.match(r"\d{4}-", cell)
        else "telescope"
        if telescope_of(cell) and not known_band(cell)
        else "band"
    )
