"""Figures that are wanted by the hundred, as plain data that is drawn on reused axes.

Most of a small matplotlib figure's cost is in making its axes and ticks, and in measuring text to
place labels and legends. So these have a fixed layout, and only their lines and words change.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from eexsim.report.pictures import Picture, render
from eexsim.report.style import Figure, plain_text
from eexsim.workers import count_workers, stream_from_workers

Box = tuple[float, float, float, float]  # left, bottom, width and height, as shares of the figure
Range = tuple[float, float]

_SIZE = (11, 4.8)  # inches
_KEY_STEP = 0.04  # of the figure's height
_PER_WORKER = 8  # fewer are done before the worker would have started
_MOST_WORKERS = 8


class Line(NamedTuple):
    """A curve or markers; `style` goes to `Line2D`."""

    x: Any
    y: Any
    style: dict[str, Any]


@dataclass
class Panel:
    """One pair of axes. Without `x_label`, it has no numbers on that axis either.

    Attributes:
        key: Line styles by their labels, listed downwards from the point `key_at` of the figure.
        shaded: Ranges of x.
    """

    box: Box
    x_range: Range
    y_range: Range
    x_label: str
    y_label: str
    lines: list[Line] = field(default_factory=list)
    key: dict[str, dict[str, Any]] = field(default_factory=dict)
    key_at: tuple[float, float] = (0, 0)
    shaded: list[Range] = field(default_factory=list)


class Sketch(NamedTuple):
    """A figure's content. All its text is plain, not mathematics."""

    title: str
    panels: list[Panel]

    def figure(self) -> Figure:
        """As a new matplotlib figure."""
        return _Canvas(self).draw(self)


def error_bars(x: np.ndarray, y: np.ndarray, error: np.ndarray, colour: str) -> Line:
    """All bars as one broken line."""
    ends = np.column_stack([y - error, y + error, np.full(len(y), np.nan)])
    return Line(np.repeat(x, 3), ends.ravel(), {"color": colour, "lw": 0.7})


def render_sketches(sketches: Sequence[Sketch], jobs: int | None = None) -> list[Picture]:
    """Each as a PNG and a PDF for a paper, in worker processes if there are many."""
    workers = count_workers(jobs, min(len(sketches) // _PER_WORKER, _MOST_WORKERS))
    ends = np.linspace(0, len(sketches), workers + 1).astype(int)
    shares = [sketches[first:last] for first, last in itertools.pairwise(ends)]
    return [picture for part in stream_from_workers(_render, shares, workers) for picture in part]


def _render(sketches: Sequence[Sketch]) -> list[Picture]:
    canvases: dict[tuple[Box, ...], _Canvas] = {}
    pictures = []
    for sketch in sketches:
        layout = tuple(panel.box for panel in sketch.panels)
        if layout not in canvases:
            canvases[layout] = _Canvas(sketch)
        pictures.append(render(canvases[layout].draw(sketch), for_paper=True))
    return pictures


class _Canvas:
    """A figure for any sketch whose panels lie where those of the first one do."""

    def __init__(self, first: Sketch) -> None:
        self._figure = Figure(figsize=_SIZE)
        self._content: list[Artist] = []
        for panel in first.panels:
            axes, (_, _, width, height) = self._figure.add_axes(panel.box), panel.box
            axes.set_title("", y=1)  # any given place spares the search for one
            axes.xaxis.set_label_coords(0.5, -0.055 / height)
            axes.yaxis.set_label_coords(-0.047 / width, 0.5)
            axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 4, 5, 10]))
            axes.ticklabel_format(axis="x", useOffset=False)
            axes.ticklabel_format(axis="y", scilimits=(-2, 4))

    def draw(self, sketch: Sketch) -> Figure:
        while self._content:
            self._content.pop().remove()
        self._write(sketch.panels[0].box[0], 0.965, sketch.title, size=12)
        for axes, panel in zip(self._figure.axes, sketch.panels, strict=True):
            self._fill(axes, panel)
            left, top = panel.key_at
            for row, (label, style) in enumerate(panel.key.items()):
                height = top - row * _KEY_STEP
                sample = Line2D(left + np.array([0, 0.01, 0.02]), [height] * 3, markevery=[1])
                sample.set(**style)
                self._content.append(self._figure.add_artist(sample))
                self._write(left + 0.025, height, label, size=8)
        return self._figure

    def _fill(self, axes: Axes, panel: Panel) -> None:
        axes.set_xlim(panel.x_range)
        axes.set_ylim(panel.y_range)
        axes.set_xlabel(plain_text(panel.x_label))
        axes.set_ylabel(plain_text(panel.y_label))
        axes.tick_params(labelbottom=bool(panel.x_label))
        for first, last in panel.shaded:
            shade = Rectangle((first, 0), last - first, 1, transform=axes.get_xaxis_transform())
            shade.set(color="k", alpha=0.05, lw=0)
            self._content.append(axes.add_artist(shade))
        self._content += [axes.add_artist(Line2D(x, y, **style)) for x, y, style in panel.lines]

    def _write(self, left: float, height: float, text: str, size: int) -> None:
        self._content.append(
            self._figure.text(left, height, plain_text(text), size=size, va="center_baseline")
        )
