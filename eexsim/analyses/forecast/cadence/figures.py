"""The finalists of a cadence search, and what each goal costs the others."""

from __future__ import annotations

from collections.abc import Iterable

import pandas as pd
from matplotlib.figure import Figure

from eexsim.analyses.forecast.wording import LABELS
from eexsim.report.style import new_figure, series_style


def trade_off_figure(table: pd.DataFrame, tried: pd.DataFrame, goals: Iterable[str]) -> Figure:
    """The other goals against the excesses caught young."""
    x = "infant_excesses"
    others = [goal for goal in goals if goal != x]
    figure, panels = new_figure(1, len(others), (10, 4.2), sharex=True)
    for panel, y in zip(panels, others, strict=True):
        if y != "census_width":  # a rough width is on another scale
            panel.plot(tried[x], tried[y], ".", color="darkgrey")
        style = series_style(0) | {"linestyle": ""}
        panel.errorbar(table[x], table[y], table[f"{y}_err"], table[f"{x}_err"], **style)
        for number, place in enumerate(zip(table[x], table[y], strict=True), start=1):
            panel.annotate(str(number), place, (5, 5), textcoords="offset points")
        panel.set(xlabel=f"{LABELS[x]}, per year", ylabel=LABELS[y], ylim=(0, None))
    return figure
