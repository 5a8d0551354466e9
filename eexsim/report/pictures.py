"""Figures as PNG and PDF bytes."""

from __future__ import annotations

import gc
import io
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from eexsim.workers import count_workers, stream_from_workers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FIGURES_PER_WORKER = 20  # fewer are done before the worker would have started
_MOST_WORKERS = 4  # more would only wait for this process to build the figures


class Picture(NamedTuple):
    """A rendered figure; only one that is meant for a paper has a PDF."""

    png: bytes
    pdf: bytes | None


def render(figure: Figure, for_paper: bool) -> Picture:
    """At the resolution for a paper, or the lower one for a screen."""
    png = _save(figure, "png", dpi=130 if for_paper else 90)
    return Picture(png, _save(figure, "pdf", dpi=200) if for_paper else None)


def render_many(
    figures: Iterable[Figure], for_paper: list[bool], jobs: int | None = None
) -> list[Picture]:
    """`render` in order, in worker processes if there are many. Give a generator to save memory."""
    pairs = zip(figures, for_paper, strict=True)
    workers = count_workers(jobs, min(len(for_paper) // _FIGURES_PER_WORKER, _MOST_WORKERS))
    gc.freeze()  # figures are full of cycles, and each collection would search all else too
    try:
        return list(stream_from_workers(_render_pair, pairs, workers))
    finally:
        gc.unfreeze()


def _render_pair(pair: tuple[Figure, bool]) -> Picture:
    return render(*pair)


def _save(figure: Figure, kind: str, dpi: int) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=dpi)
    figure.set_layout_engine("none")  # the layout is solved now; a second format need not redo it
    return buffer.getvalue()
