"""Progress on stderr: a bar on a terminal, a counter in a notebook, nothing in logs or pipes."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def progress_bar(label: str, total: float, show: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar by its argument."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if show and console.is_jupyter:  # where rich's bar needs ipywidgets, and complains without it
        yield _counter(label, total)
        print(file=sys.stderr)
        return
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    visible = show and console.is_terminal
    with progress.Progress(*columns, console=console, disable=not visible) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)


def _counter(label: str, total: float) -> Callable[[float], None]:
    done, shown = 0.0, ""

    def advance(amount: float) -> None:
        nonlocal done, shown
        done += amount
        if (text := f"\r{label} {done / (total or 1):.0%}") != shown:
            print(shown := text, end="", file=sys.stderr, flush=True)

    advance(0)
    return advance
