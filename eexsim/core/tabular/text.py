"""Delimited text. Clean rows go straight to pyarrow; others are tidied line by line first."""

from __future__ import annotations

import csv
import io
import re

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular.columns import key_of
from eexsim.core.tabular.layout import (
    BODY_COMMENTS,
    SPACE,
    Layout,
    find_layout,
    is_filler,
    split_cells,
)
from eexsim.core.tabular.spelling import (
    MISSING,
    find_spellings,
    has_decimal_commas,
    respell_numbers,
)

_HEAD_LINES = 30  # lines other than comments, among which the header must be
_MAX_PREAMBLE = 5_000


def parse_text(content: str, source: str, expect: set[str], text: set[str]) -> pd.DataFrame:
    """The table in `content`; `expect` and `text` hold column keys."""
    lines = _head(content)
    layout = find_layout(lines, source, expect | text)
    body = content[sum(map(len, lines[: layout.start])) + layout.start :]
    names = _unique(layout.names)
    as_text = [name for name in names if key_of(name) in text]
    table, malformed = _parse_rows(body, layout, names, as_text)
    if table.empty and malformed:
        raise EexsimError(
            f"{source}, line {malformed[0]}: the header names {len(names)} columns, and no row "
            "has as many cells. Check the separator, and quote cells that hold it."
        )
    spellings = find_spellings(table, as_text)
    if has_decimal_commas(spellings):  # then 1.280 was a thousand, and has to be read again
        table = _parse_rows(body, layout, names, as_text=names)[0]
        spellings = find_spellings(table, as_text)
    table = respell_numbers(table, spellings, source)
    table.attrs = {"preamble": "\n".join(lines[: layout.start]), "malformed": malformed}
    return table


def _head(content: str) -> list[str]:
    lines: list[str] = []
    wanted = _HEAD_LINES
    for match in re.finditer(r"^.*$", content, re.MULTILINE):
        lines.append(match[0])
        wanted -= not is_filler(match[0])
        if wanted == 0 or len(lines) == _MAX_PREAMBLE:
            break
    return lines


def _unique(names: list[str]) -> list[str]:
    """Blank and repeated names made distinct, as pandas does it."""
    unique: dict[str, None] = {}
    for position, name in enumerate(names):
        name = name or f"Unnamed: {position}"
        while name in unique:
            name += ".1"
        unique[name] = None
    return list(unique)


def _parse_rows(
    body: str, layout: Layout, names: list[str], as_text: list[str]
) -> tuple[pd.DataFrame, tuple[int, ...]]:
    """The table and its malformed lines, by the quickest route that works."""
    table = _parse_clean(body, layout.separator, names, as_text)
    if table is None and layout.separator == SPACE and '"' not in body:
        unpadded = "\n".join(SPACE.join(line.split()) for line in body.split("\n"))
        table = _parse_clean(unpadded, SPACE, names, as_text)
    if table is not None:
        return table, ()
    tidied, malformed = _tidy(body, layout)
    return _parse(tidied, ",", names, as_text), malformed


def _parse_clean(
    body: str, separator: str, names: list[str], as_text: list[str]
) -> pd.DataFrame | None:
    """The table, or None if any line needs tidying."""
    if "#" in body and (body.startswith("#") or "\n#" in body):
        return None
    try:
        table = _parse(body, separator, names, as_text)
    except ValueError:
        return None
    # Empty rows, rules and repeated headers all leave a table without one full numeric column.
    numeric = (column.to_numpy() for _, column in table.items() if column.dtype.kind in "fi")
    return table if any(np.isfinite(values).all() for values in numeric) else None


def _parse(body: str, separator: str, names: list[str], as_text: list[str]) -> pd.DataFrame:
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    if not body or body.isspace():
        return pd.DataFrame(columns=names, dtype=float)
    table = arrow_csv.read_csv(
        pa.BufferReader(body.encode()),
        arrow_csv.ReadOptions(column_names=names, use_threads=False),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values='"' in body),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(as_text, pa.string()), null_values=list(MISSING)
        ),
    )
    return table.to_pandas(use_threads=False)


def _tidy(body: str, layout: Layout) -> tuple[str, tuple[int, ...]]:
    """`body` as clean CSV, and the numbers of the lines that do not fit the header."""
    width, malformed, output = len(layout.names), [], io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    for number, line in enumerate(body.split("\n"), layout.start + 1):
        if is_filler(line, BODY_COMMENTS):
            continue
        cells = split_cells(line, layout.separator)
        if len(cells) > width and (not any(cells[width:]) or cells[width].startswith("#")):
            cells = cells[:width]
        elif layout.separator != SPACE and len(cells) > 1:  # spreadsheets omit empty last cells
            cells += [""] * (width - len(cells))
        if len(cells) != width:
            malformed.append(number)
        elif cells != layout.names:
            writer.writerow(cells)
    return output.getvalue(), tuple(malformed)
