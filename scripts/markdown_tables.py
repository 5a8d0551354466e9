"""Tables as the manual shows them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import pandas as pd


def markdown_table(header: Sequence[object], rows: Iterable[Iterable[object]]) -> str:
    """Each cell is written as `str` gives it."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def print_table(table: pd.DataFrame) -> None:
    """A data frame, without its index."""
    print(markdown_table(list(table.columns), table.itertuples(index=False)))
