"""CSV files that keep every float's bits and keep users' text as text."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from eexsim.core.errors import EexsimError

# A spreadsheet would run these as formulas; a leading apostrophe makes them text.
_FORMULA = r"'*[=+\-@\t\r]"
# From pandas 3.1 on, floats are always read exactly and the option is deprecated.
_PANDAS = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}
_TEXT_COLUMNS = ("name", "model", "subtype")


def escape_text(text: str) -> str:
    """`text` as it goes into a CSV cell."""
    return "'" + text if re.match(_FORMULA, text) else text


def unescape_text(text: str) -> str:
    """The inverse of `escape_text`."""
    return text[1:] if re.match("'" + _FORMULA, text) else text


def _map_text(table: pd.DataFrame, convert: Callable[[str], str]) -> pd.DataFrame:
    changed = {}
    for column in table.select_dtypes(include=["object", "string", "category"]):
        values = table[column].astype(object)
        mapping = {v: convert(v) for v in values.dropna().unique() if isinstance(v, str)}
        if mapping := {old: new for old, new in mapping.items() if old != new}:
            changed[column] = values.replace(mapping)
    return table.assign(**changed)


def write_csv(table: pd.DataFrame, path: str | Path, append: bool = False) -> None:
    """Write `table` without its index, or `append` its rows; missing values are empty cells."""
    escaped = _map_text(table, escape_text).rename(columns=lambda x: escape_text(str(x)))
    escaped.to_csv(path, index=False, mode="a" if append else "w", header=not append)


def read_csv(path: str | Path) -> pd.DataFrame:
    """Read a table written by `write_csv`; `flag_*` columns come back as nullable booleans."""
    try:
        table = pd.read_csv(
            path,
            dtype=dict.fromkeys(_TEXT_COLUMNS, "str"),
            keep_default_na=False,
            na_values=[""],
            encoding="utf-8-sig",
            **_EXACT_FLOATS,
        )
        table = table.rename(columns=unescape_text)
        flags = {c: "boolean" for c in table.columns if c.startswith("flag_")}
        return _map_text(table.astype(flags), unescape_text)
    except (OSError, ValueError, TypeError) as error:
        raise EexsimError(f"{path}: cannot be read as a CSV table ({error})") from None
