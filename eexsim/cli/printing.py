"""What a command prints: the answer, what casts doubt on it, and where the report is."""

from __future__ import annotations

import contextlib
import logging
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eexsim.cli.declaration import Command, load
from eexsim.core.errors import EexsimNote, EexsimWarning

_LINES = 10  # details that fit in so many, with the answer, are printed without --verbose
_WARNINGS = 5


def print_outcome(
    command: Command, outcome: Any, out: Path | None, verbose: bool, as_json: bool
) -> None:
    """Print what the command's job returned."""
    if as_json:
        from eexsim.core.outputs import to_json

        print(to_json(outcome if isinstance(outcome, dict) else outcome.summary()))
    elif command.printer:
        print(load(command.printer)(outcome, out))
    elif isinstance(outcome, str):
        print(outcome)
    elif outcome is not None:
        print(result_text(outcome, out, verbose))


def result_text(result: Any, out: Path | None, verbose: bool = False) -> str:
    """A `Result`, and where its report is. Long details are left to the report, if there is one."""
    whole = str(result)
    if out is None:
        return whole
    shown = whole if verbose or whole.count("\n") < _LINES else result.opening()
    return f"{shown}\n\nReport: {out / 'report.html'}\n{result.next_step(out)}".rstrip()


@contextlib.contextmanager
def showing_warnings(verbose: bool, reported: bool) -> Iterator[None]:
    """Print each warning once on stderr. If a report holds them, only the first few doubts."""
    show_other, said, doubts = warnings.showwarning, set[str](), list[str]()
    brief = reported and not verbose

    def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        text, is_note = str(message), issubclass(category, EexsimNote)
        if not issubclass(category, EexsimWarning):
            show_other(message, category, *place)
        elif text not in said:
            said.add(text)
            doubts.extend([text] * (not is_note))
            if not (brief and (is_note or len(doubts) > _WARNINGS)):
                print(f"{'note' if is_note else 'warning'}: {text}", file=sys.stderr)

    readings, handler = logging.getLogger("eexsim.reading"), logging.StreamHandler(sys.stderr)
    with warnings.catch_warnings(), contextlib.ExitStack() as undo:
        warnings.simplefilter("default", EexsimWarning)
        # joblib replaces a worker whose memory has grown, between two tasks. Nothing is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        if verbose:
            undo.callback(readings.removeHandler, handler)
            undo.callback(readings.setLevel, readings.level)
            readings.addHandler(handler)
            readings.setLevel(logging.INFO)
        yield
    if brief and (more := len(doubts) - _WARNINGS) > 0:
        print(f"warning: the report has {more} more, which --verbose prints.", file=sys.stderr)
