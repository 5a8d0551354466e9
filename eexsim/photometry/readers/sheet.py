"""`Sheet`: a table on its way to becoming light curves."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular import key_of, require_column, to_numbers
from eexsim.core.tabular.columns import UNIT
from eexsim.core.text_tables import unescape_text
from eexsim.photometry.readers.options import ReadOptions

_KEYWORD = re.compile(r"^[#@\\ ]*(\w+)(?: *[:=] *| +(?=[-+.\d]))(.*?)[ ,;\t]*$", re.MULTILINE)


class Sheet:
    """A table whose columns are asked for by alias, with its origin and the reader's options.

    Attributes:
        source: What errors call it.
        header: Keywords from the table's metadata and comment lines, by key.
        used: The options that reading it relied on.
        notes: Caveats that concern every supernova in it.
    """

    def __init__(self, table: pd.DataFrame, source: str, options: ReadOptions) -> None:
        attrs: Mapping[Any, Any] = table.attrs
        self.preamble: str = attrs.get("preamble", "")
        self.malformed: Sequence[int] = attrs.get("malformed", ())
        self.units: Mapping[str, str] = attrs.get("units", {})
        keywords = dict(_KEYWORD.findall(self.preamble)) | dict(attrs.get("meta", {}))
        self.header = {key_of(key): value for key, value in keywords.items()}
        self.table, self.source, self.options = table.copy(deep=False), source, options
        self.table.attrs = {}  # pandas would copy them for every column
        self.used: set[str] = set()
        self.notes: list[str] = []
        self._names = table.columns.tolist()
        self._columns = {key_of(name): name for name in reversed(self._names)}

    def __len__(self) -> int:
        return len(self.table)

    def find(self, *aliases: str) -> str | None:
        """The name of the column that matches the earliest alias."""
        return next((self._columns[k] for k in map(key_of, aliases) if k in self._columns), None)

    def has(self, *names: str) -> bool:
        """Whether all these columns exist."""
        return all(key_of(name) in self._columns for name in names)

    def column(self, *aliases: str, what: str = "") -> pd.Series:
        """The column that matches the earliest alias; there must be one, and only one."""
        name = self.find(*aliases) or require_column(
            self.table, aliases, what or aliases[0], self.source
        )
        twins = [x for x in self._names if str(x).lower().removesuffix(".1") == str(name).lower()]
        if len(twins) > 1:
            raise self.error(f"two columns are called {name!r}. Rename or remove one.")
        return self.table[name]

    def numbers(self, *aliases: str, what: str = "") -> np.ndarray:
        """`column` as floats."""
        return to_numbers(self.column(*aliases, what=what))

    def optional(self, *aliases: str) -> np.ndarray:
        """`numbers`, or NaN throughout if there is no such column."""
        return self.numbers(*aliases) if self.find(*aliases) else np.full(len(self), np.nan)

    def labels(self, *aliases: str) -> tuple[np.ndarray, list[str]]:
        """A text column as indices into its distinct values, which are empty where missing."""
        codes, cells = pd.factorize(self.column(*aliases), use_na_sentinel=False)
        return codes, [to_text(cell) for cell in cells.tolist()]

    def keyword(self, *aliases: str) -> Any:
        """The header value that matches the earliest alias, or None."""
        return next((self.header[key] for key in map(key_of, aliases) if key in self.header), None)

    def unit(self, name: str) -> str:
        """The key of a column's unit, from the metadata or from brackets in its name."""
        bracket = UNIT.search(str(name))
        unit = self.units.get(name) or (bracket[1] if bracket else "")
        return key_of(unit.replace("(", ""))  # as in mag(AB)

    def option(self, name: str) -> Any:
        """An option's value, recording that it mattered."""
        self.used.add(name)
        return getattr(self.options, name)

    def error(self, text: str) -> EexsimError:
        """An error that names the source."""
        return EexsimError(f"{self.source}: {text}")


def to_text(cell: Any) -> str:
    """A cell as the text that its author meant."""
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    if not isinstance(cell, str) and pd.isna(cell) is True:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return unescape_text(unicodedata.normalize("NFC", str(cell)).strip())
