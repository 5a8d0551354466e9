"""What several commands print."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def print_table(table: pd.DataFrame, digits: int = 4) -> None:
    """A table, and a blank line after it."""
    text = table.to_string(index=False, na_rep="", float_format=f"{{:.{digits}g}}".format)
    print(text, end="\n\n")


def print_report_path(out: Path) -> None:
    """Say where to look."""
    print(f"Report: {out / 'report.html'}")


def print_result(result: Any, out: Path, as_json: bool = False) -> None:
    """A result and where its report is; or, `as_json`, its `summary()` alone."""
    if as_json:
        from eexsim.core.outputs import to_json

        print(to_json(result.summary()))
    else:
        print(result, end="\n\n")
        print_report_path(out)
