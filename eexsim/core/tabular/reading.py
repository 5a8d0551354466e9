"""An account of how a table was read, which every command shows."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from eexsim.core.errors import first_few

LOG = logging.getLogger("eexsim.reading")

_MOST_SHOWN = 6
_WIDEST = 30  # characters of names that the other rows are aligned with


@dataclass(frozen=True)
class Reading:
    """How `sources` were read: each column with what it became, and the unused ones."""

    sources: tuple[str, ...]
    format: str
    columns: tuple[tuple[str, str], ...]
    unused: tuple[str, ...]

    @classmethod
    def of(
        cls, source: str, format: str, names: Iterable[Any], meanings: Mapping[Any, str]
    ) -> Reading:
        """For a table with the columns `names`. `meanings` may also explain header keywords."""
        unused = (str(x) for x in names if x not in meanings and not str(x).startswith("Unnamed: "))
        columns = tuple((str(name), meaning) for name, meaning in meanings.items())
        return cls((source,), format, columns, tuple(unused))

    def describe(self, most_unused: int = 10**6) -> str:
        """A few lines of text."""
        alike: dict[str, list[str]] = {}
        for name, meaning in self.columns:
            alike.setdefault(meaning, []).append(name)
        rows = [(", ".join(names), meaning) for meaning, names in alike.items()]
        width = max((len(names) for names, _ in rows if len(names) <= _WIDEST), default=0)
        lines = [f"Read {first_few(self.sources, 2)} as {self.format}:"]
        lines += [f"  {names:<{width}}  {meaning}" for names, meaning in rows]
        if self.unused:
            lines.append(f"  not used: {first_few(self.unused, most_unused)}")
        return "\n".join(lines)

    def summary(self) -> dict[str, Any]:
        """For a JSON file."""
        return {
            "sources": list(self.sources),
            "format": self.format,
            "columns": dict(self.columns),
            "unused": list(self.unused),
        }


def gather(readings: Iterable[Reading]) -> tuple[Reading, ...]:
    """One reading for all the sources that were read alike."""
    alike: dict[Reading, list[str]] = {}
    for reading in readings:
        alike.setdefault(replace(reading, sources=()), []).extend(reading.sources)
    return tuple(replace(key, sources=tuple(sources)) for key, sources in alike.items())


def announce(readings: tuple[Reading, ...]) -> None:
    """Log the readings at the level INFO, which the command line prints."""
    for reading in readings[:_MOST_SHOWN]:
        LOG.info(reading.describe(most_unused=12))
    if others := sum(len(reading.sources) for reading in readings[_MOST_SHOWN:]):
        LOG.info(f"{others} more were read in other ways; `eexsim inspect` shows all.")
