"""Figures as PNG and PDF bytes."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Picture(NamedTuple):
    """A rendered figure; only one that is meant for a paper has a PDF."""

    png: bytes
    pdf: bytes | None


def render(figure: Figure, for_paper: bool) -> Picture:
    """At the resolution for a paper, or the lower one for a screen."""
    png = _save(figure, "png", dpi=130 if for_paper else 90)
    return Picture(png, _save(figure, "pdf", dpi=200) if for_paper else None)


def _save(figure: Figure, kind: str, dpi: int) -> bytes:
    from matplotlib import rc_context

    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=dpi)
    # The layout is solved now. Any engine, even "none", would have a second format draw it twice.
    with rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
    return buffer.getvalue()
