"""Figures that are declared, and drawn only when wanted; and the parts that many of them have.

Example:
    @chart(size=(7, 3.5), percent="y")
    def efficiency_figure(panel, table):
        panel.plot(table["z"], table["efficiency"], label="all")

    page.figure(efficiency_figure(table), "efficiency", "The share that is flagged.")
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Concatenate, ParamSpec

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from eexsim.report.labels import band_title
from eexsim.report.style import (
    COLOURS,
    DASHES,
    Figure,
    band_style,
    new_figure,
    plain_text,
    series_style,
)

Data = ParamSpec("Data")
Chart = Callable[[], Figure]
Panels = Sequence[Axes]


def chart(
    *shape: int, percent: str = "", **options: Any
) -> Callable[[Callable[Concatenate[Any, Data], None]], Callable[Data, Chart]]:
    """Makes a `Chart` of a function that draws its data on the panel or panels it is given first.

    Args:
        shape, options: As for `new_figure`.
        percent: "x" or "y", if that axis of every panel holds shares.
    """

    def decorate(draw: Callable[Concatenate[Any, Data], None]) -> Callable[Data, Chart]:
        def drawn(*args: Data.args, **kwargs: Data.kwargs) -> Figure:
            figure, panels = new_figure(*shape, **options)  # type: ignore[arg-type]
            in_percent(*(getattr(panel, f"{xy}axis") for panel in figure.axes for xy in percent))
            draw(panels, *args, **kwargs)
            return with_legend(figure)

        return lambda *args, **kwargs: functools.partial(drawn, *args, **kwargs)

    return decorate


def with_legend(figure: Figure) -> Figure:
    """`figure` with one legend above it, for all that has a label."""
    pairs = (zip(*panel.get_legend_handles_labels(), strict=True) for panel in figure.axes)
    if handles := {label: handle for pair in pairs for handle, label in pair}:
        inches = 0.7 + 0.07 * max(map(len, handles))
        columns = max(int(figure.get_figwidth() / inches), 1)
        figure.legend(
            handles.values(), handles, loc="outside upper center", ncols=columns, frameon=False
        )
    return figure


def in_percent(*axes: Any) -> None:
    """Label each axis of shares in per cent."""
    for axis in axes:
        axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def draw_shares(panel: Axes, x: Any, rows: pd.DataFrame, column: str, **style: Any) -> None:
    """`column`, with the interval from `{column}_lo68` to `{column}_hi68`."""
    value, low, high = (rows[column + end].to_numpy(dtype=float) for end in ("", "_lo68", "_hi68"))
    panel.errorbar(x, value, [value - low, high - value], markersize=4, elinewidth=0.7, **style)


def draw_intervals(
    panel: Axes, rows: pd.DataFrame, labels: Iterable[str], odd: Any = False
) -> None:
    """A line for each row's `median` and its 68% and 95% intervals. The `odd` ones stand out."""
    y, odd = np.arange(len(rows)), np.broadcast_to(odd, len(rows))
    colours = [COLOURS[int(each)] for each in odd]
    panel.hlines(y, rows["lo95"], rows["hi95"], colours, lw=0.8)
    panel.hlines(y, rows["lo68"], rows["hi68"], colours, lw=2.5)
    panel.scatter(rows["median"], y, 25, np.where(odd, "w", colours), edgecolors=colours, zorder=3)
    name_rows(panel, labels)
    panel.set_xlim(0, None)


def name_rows(panel: Axes, labels: Iterable[str], inches: float = 0.24) -> None:
    """Label y = 0, 1, ... from the top down, in a figure with `inches` for each."""
    names = [*map(plain_text, labels)]
    panel.set_yticks(range(len(names)), names, fontsize=9)
    panel.tick_params(axis="y", length=0)
    panel.set_ylim(len(names) - 0.3, -0.7)
    panel.figure.set_figheight(1.4 + inches * len(names))  # type: ignore[union-attr]


@chart(1, 2, size=(11, 3.8), percent="y")
def flag_rates_figure(panels: Panels, rates: pd.DataFrame, by: str) -> None:
    """Each `method`'s share `flagged` without an excess and with one, for each value of `by`."""
    methods, series = pd.Index(rates["method"].unique()), sorted(rates[by].unique())
    for panel, excess in zip(panels, (False, True), strict=True):
        for name, own in rates[rates["has_excess"] == excess].groupby(by):
            index = series.index(name)
            x = methods.get_indexer(own["method"]) + 0.6 * ((index + 0.5) / len(series) - 0.5)
            style = series_style(index, linestyle="none", label=plain_text(str(name)))
            draw_shares(panel, x, own, "flagged", **style)
        panel.set_xticks(range(len(methods)), [*map(plain_text, methods)])
        panel.set(xlabel="Method", ylabel="Efficiency" if excess else "False-positive rate")
        panel.set(ylim=(0, None), visible=panel.has_data())
        panel.grid(axis="y", lw=0.3)


def band_lines(bands: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Each band's line. Bands of one colour, from different cameras, differ in their dashes."""
    colours = [band_style(band)["color"] for band in bands]
    return {
        band: {
            "color": colours[k],
            "linestyle": DASHES[colours[:k].count(colours[k]) % len(DASHES)],
            "label": plain_text(band_title(band)),
        }
        for k, band in enumerate(bands)
    }


@chart(size=(7, 3.6))
def band_histograms(panel: Axes, values: Mapping[str, Any], label: str) -> None:
    """Of each band's exposures."""
    low, high = np.quantile(np.concatenate([*values.values()]), [0.002, 0.998])
    edges = np.linspace(low - 0.1, high + 0.1, 60)
    for band, style in band_lines([*values]).items():
        panel.stairs(np.histogram(values[band], edges)[0], edges, linewidth=1.5, **style)
    panel.set(xlabel=label, ylabel="Exposures")


sky_chart = chart(size=(8, 4.2), subplot_kw={"projection": "mollweide"})


def label_sky(panel: Axes) -> None:
    """Of a `sky_chart` whose x is 180 degrees less the RA, so that east is to the left."""
    ra, box = np.arange(60, 360, 60), {"facecolor": "w", "alpha": 0.7, "lw": 0, "pad": 1}
    panel.set_xticks(np.radians(180 - ra), [f"{value}°" for value in ra], fontsize=8, bbox=box)
    panel.set_yticks(np.radians([-60, -30, 0, 30, 60]))
    panel.set(xlabel="Right ascension", ylabel="Declination")
    panel.grid(color="0.7", lw=0.4)
