"""What several commands print."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eexsim.results import Result


def print_result(result: Result, out: Path | None, as_json: bool = False) -> None:
    """A result and where its report is; or, `as_json`, its `summary()` alone."""
    from eexsim.core.outputs import to_json

    print(to_json(result.summary()) if as_json else result)
    if out and not as_json:
        print_report_path(out)


def print_report_path(out: Path) -> None:
    """Say where to look."""
    print(f"\nReport: {out / 'report.html'}")
