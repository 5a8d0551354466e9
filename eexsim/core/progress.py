"""Progress on stderr: a bar on a terminal or in a notebook, and nothing in logs or pipes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def progress_bar(label: str, total: float, show: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar by its argument."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    visible = show and (console.is_terminal or console.is_jupyter)
    with progress.Progress(*columns, console=console, disable=not visible) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)
