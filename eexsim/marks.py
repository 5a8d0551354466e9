"""Marks: what a user made of each supernova in a report's viewer, read back from its file."""

from __future__ import annotations

import csv
import functools
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError, first_few
from eexsim.core.tabular.files import decode, read_bytes
from eexsim.core.text_tables import unescape_text
from eexsim.photometry.readers.names import identity
from eexsim.results import Job

REJECTED = "rejected"  # the status of a supernova that the marks leave out
_ACCEPT, _REJECT = "accept", "reject"
_SPELLINGS = {"": "", _ACCEPT: _ACCEPT, "accepted": _ACCEPT, _REJECT: _REJECT, REJECTED: _REJECT}
_COLUMNS = ("name", "mark", "note")
# The apostrophes that marks.js adds beyond those of every table.
_ESCAPES = re.compile(r"(?<=[;\t])'(?=['\" ]*[=+\-@])")


@dataclass(frozen=True)
class Marks:
    """The rows of a marks file.

    Attributes:
        entries: The mark and the note, by the sample's spelling of the name.
        unmatched: The names among them that no supernova has.
    """

    entries: dict[str, tuple[str, str]] = field(default_factory=dict)
    unmatched: tuple[str, ...] = ()

    def rejects(self, table: pd.DataFrame) -> np.ndarray:
        """Which rows of a table with a `name` are rejected."""
        return table["name"].astype(str).isin(self._named(_REJECT)).to_numpy()

    def label(self, table: pd.DataFrame) -> pd.DataFrame:
        """`table` with the columns `mark` and `mark_note`, if there are marks."""
        if not self.entries:
            return table
        found = [self.entries.get(str(name), ("", "")) for name in table["name"]]
        return table.assign(mark=[x[0] for x in found], mark_note=[x[1] for x in found])

    def findings(self) -> dict[str, Any]:
        """The key `marks` of summary.json, if there are any."""
        names = {"accepted": self._named(_ACCEPT), REJECTED: self._named(_REJECT)}
        return {"marks": names | {"unmatched": list(self.unmatched)}} if self.entries else {}

    def _named(self, mark: str) -> list[str]:
        marked = (name for name, (own, _) in self.entries.items() if own == mark)
        return [name for name in marked if name not in self.unmatched]


def read_marks(path: str | Path | None, meta: pd.DataFrame, job: Job) -> Marks:
    """The marks of the supernovae in `meta`. The job notes the file, and names that match none."""
    if path is None:
        return Marks()
    path = Path(path).expanduser()
    entries: dict[str, tuple[str, str]] = {}
    find, unmatched = _finder(meta), []
    for written, mark, note in _read_rows(path):
        name = find(written)
        unmatched += [written] * (name is None)
        if (mark or note) and entries.setdefault(name or written, (mark, note)) != (mark, note):
            raise EexsimError(f"{path} has rows for {name or written!r} that differ. Keep one.")
    job.note_inputs([path])
    if not entries:
        job.warn(f"{path} holds no marks.")
    if unmatched:
        job.warn(f"These names in {path} match no supernova ({first_few(unmatched, 10)}).")
    return Marks(entries, tuple(dict.fromkeys(unmatched)))


def _read_rows(path: Path) -> Iterator[tuple[str, str, str]]:
    """Not by `read_table`, which can take a row of free text for a comment or for units."""
    text = decode(read_bytes(path), str(path)).lstrip()
    separator = next((letter for letter in text if letter in ",;\t"), ",")
    split = functools.partial(csv.reader, delimiter=separator, strict=True)
    try:
        # An Excel that expects semicolons saves a whole line as one cell.
        lines = [next(split(line)) if len(line) == 1 else line for line in split(io.StringIO(text))]
    except csv.Error as error:
        raise EexsimError(f"{path} cannot be read ({error}). Save it as CSV.") from None
    header = [cell.strip().lower() for cell in (lines[0] if lines else ())]
    if not {"name", "mark"} <= set(header):
        raise EexsimError(f"{path} needs the columns name and mark, as a report saves them in CSV.")
    for cells in lines[1:]:
        if any(cells[len(header) :]):
            raise EexsimError(
                f"{path}: the row of {cells[0]!r} has too many cells. Quote its note."
            )
        row = dict(zip(header, cells, strict=False))
        name, mark, note = (
            unescape_text(_ESCAPES.sub("", row.get(key, "").strip())) for key in _COLUMNS
        )
        if mark.lower() not in _SPELLINGS:
            raise EexsimError(
                f"{path}: {name!r} is marked {mark!r}. Use accept, reject or nothing."
            )
        if name:
            yield name, _SPELLINGS[mark.lower()], note
        elif mark or note:
            raise EexsimError(f"{path}: the row with {note or mark!r} has no name.")


def _finder(meta: pd.DataFrame) -> Callable[[str], str | None]:
    """Gives the supernova that has a name, or else the only one with a name or IAU name like it."""
    names = meta["name"].astype(str)
    known, alike = set(names), defaultdict(set)
    for _, spellings in meta.filter(items=["name", "iau_name"]).items():
        for name, spelling in zip(names, spellings.astype("string").fillna(""), strict=True):
            alike[_loosely(spelling)].add(name)

    def find(written: str) -> str | None:
        found = {written} if written in known else alike[_loosely(written)]
        return next(iter(found)) if len(found) == 1 else None

    return find


def _loosely(name: str) -> str:
    """A spreadsheet saves the name 007 as 7, and 2e5 as 2.00E+05."""
    is_number = re.fullmatch(r"\d+(\.\d+)?(e\+?\d+)?", name, re.IGNORECASE)
    return repr(float(name)) if is_number else identity(name).casefold()
