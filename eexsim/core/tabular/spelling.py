"""Numbers as people write them: decimal commas, digit groups, typographic minus signs."""

from __future__ import annotations

import re
import unicodedata

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular.columns import to_numbers

MISSING = (
    *("", "nan", "NaN", "NAN", "null", "NULL", "None", "NA", "N/A", "n/a", "#N/A", "-", "--"),
    *("---", "...", "\u2026", "\u2013", "\u2014", "none", "INDEF"),
)

_MISSING = frozenset(MISSING)
_NUMBER = re.compile(r"[<>]?[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?")
_EITHER = re.compile(r"[<>]?[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is about one, or a thousand
_PLAIN = str.maketrans("\u2212\u2013EDd", "--eee")
_DIGIT_GROUP = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))|(?<=^[-+<>]) ")
_BOOKKEEPING_MINUS = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")

Spellings = dict[str, dict[str, str]]  # column, then cell, to the number without ornament


def find_spellings(table: pd.DataFrame, as_text: list[str]) -> Spellings:
    """The text columns that hold mostly numbers. Strips the padding of every text cell."""
    spellings = {}
    for name, dtype in zip(table.columns.tolist(), table.dtypes.tolist(), strict=True):
        if dtype.kind != "O":
            continue
        cells = [cell for cell in table[name].unique().tolist() if isinstance(cell, str)]
        if (stripped := [cell.strip() for cell in cells]) != cells:
            table[name] = table[name].str.strip()
        filled = [] if name in as_text else [cell for cell in stripped if cell not in _MISSING]
        if not any(_NUMBER.fullmatch(_plain(x, True)) for x in filled[:20] + filled[20:][-20:]):
            continue
        # A whole column in brackets holds uncertainties, not negative numbers.
        signed = not all(cell.startswith("(") for cell in filled if re.search(r"\d", cell))
        numbers = {c: text for c in filled if _NUMBER.fullmatch(text := _plain(c, signed))}
        if numbers and 2 * len(numbers) >= len(filled):
            spellings[name] = numbers
    return spellings


def has_decimal_commas(spellings: Spellings) -> bool:
    """Whether some column proves that the comma marks decimals."""
    return any(_decimal_mark(list(numbers.values())) == "," for numbers in spellings.values())


def respell_numbers(table: pd.DataFrame, spellings: Spellings, source: str) -> pd.DataFrame:
    """Give numbers one spelling; a column of nothing else becomes float."""
    marks = {name: _decimal_mark(list(numbers.values())) for name, numbers in spellings.items()}
    for name, numbers in spellings.items():
        mark = marks[name] or _mark_of_table(table, marks, name, numbers, source)
        plain = {cell: _with_point(text, mark) for cell, text in numbers.items()}
        column = (cells := table[name].astype(object)).map(plain).fillna(cells)
        values = to_numbers(column)
        table[name] = values if column[np.isnan(values)].isin(MISSING).all() else column
    return table


def _plain(cell: str, signed: bool) -> str:
    text = unicodedata.normalize("NFKC", cell).translate(_PLAIN)
    text = _DIGIT_GROUP.sub("", text)
    negative = _BOOKKEEPING_MINUS.fullmatch(text)
    return "-" * signed + (negative[1] or negative[2]) if negative else text


def _with_point(text: str, mark: str) -> str:
    """The other mark separates thousands where it can; elsewhere it is a decimal mark too."""
    group = "." if mark == "," else ","
    if re.fullmatch(rf"[<>]?[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{mark}]\d*)?", text):
        text = text.replace(group, "")
    return text.replace(",", ".")


def _decimal_mark(numbers: list[str]) -> str:
    """The decimal mark that most numbers prove, or nothing if they could be read both ways."""
    votes = {".": 0, ",": 0}
    for text in numbers:
        last = max(text.rfind("."), text.rfind(","))
        if last >= 0 and not _EITHER.fullmatch(text):
            mark = text[last]
            votes[mark if text.count(mark) == 1 else {".": ",", ",": "."}[mark]] += 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else ""


def _mark_of_table(
    table: pd.DataFrame, marks: dict[str, str], name: str, numbers: dict[str, str], source: str
) -> str:
    if "," in marks.values():
        return ","
    doubtful = next((cell for cell in numbers if "," in cell), None)
    has_points = "." in marks.values() or (table.select_dtypes(float) % 1 > 0).any(axis=None)
    if doubtful is None or has_points:
        return "."
    raise EexsimError(
        f"{source}: in column {name!r}, the comma of {doubtful!r} may mark decimals or thousands. "
        "Save the file with decimal points."
    )
