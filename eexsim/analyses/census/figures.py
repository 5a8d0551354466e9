"""The census's figures."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.ticker import PercentFormatter

from eexsim.analyses.census.tables import CensusTables
from eexsim.analyses.census.wording import DURATIONS, family_title, percent
from eexsim.report.style import COLOURS, Figure, new_figure, plain_text, series_style
from eexsim.rise.pooling.r_x import THRESHOLDS

_DAY_LABEL = "Rest-frame days from 10% of the g peak"


def _height_axis(panel: Any, label: str) -> None:
    ticks = [0.02, 0.05, 0.1, 0.2, 0.4]
    panel.set(xscale="log", xlabel=label)
    panel.set_xticks(ticks, [f"{tick:.0%}" for tick in ticks])
    panel.set_xticks([], minor=True)
    panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=None))


def curve_figure(census: CensusTables) -> Figure:
    """R_x against height, for all durations and for lasting excesses."""
    figure, panels = new_figure(1, 2, size=(9.5, 4.0), sharey=True)
    for panel, (least, lasting) in zip(panels, DURATIONS.items(), strict=True):
        curve = census.rows(least)
        for level, alpha in ((95, 0.18), (68, 0.35)):
            low, high, label = curve[f"lo{level}"], curve[f"hi{level}"], f"{level}% interval"
            panel.fill_between(
                curve.index, low, high, color=COLOURS[0], alpha=alpha, lw=0, label=label
            )
        panel.plot(curve["median"], color=COLOURS[0], label="median")
        marked = curve.loc[list(THRESHOLDS)]
        loose = marked["undecided"] != ""
        for rows, face, label in ((~loose, "k", "constrained"), (loose, "w", "not constrained")):
            if rows.any():
                panel.plot(marked["median"][rows], "o", mec="k", mfc=face, label=label)
        _height_axis(panel, "Height of the excess, over the g peak")
        panel.set_title(f"Excesses that last {lasting}", fontsize=10)
        panel.legend(frameon=False)
    panels[0].set(ylabel="$R_x$: share of supernovae above this height", ylim=(0, 1))
    if not census.quotable:
        figure.suptitle("A check failed: do not quote", color=COLOURS[1])
    return figure


def exclusion_figure(census: CensusTables) -> Figure:
    """The limit on the share of supernovae with each height and duration."""
    figure, panel = new_figure(size=(7.5, 4.6))
    limits = census.exclusion.pivot(
        index=["height_from", "height_to"], columns="duration", values="share_upper95"
    )
    panel.imshow(limits, cmap="Blues_r", norm=LogNorm(0.003, 1), origin="lower", aspect="auto")
    for (row, column), limit in np.ndenumerate(limits):
        colour = "w" if limit < 0.04 else "k"
        panel.text(column, row, percent(limit), ha="center", va="center", color=colour, size=8)
    panel.set_xticks(range(limits.shape[1]), [f"{days:.2g}" for days in limits.columns])
    panel.set_yticks(range(len(limits)), [f"{100 * a:g} to {100 * b:g}%" for a, b in limits.index])
    panel.set(xlabel="Duration: full width at half height (d)", ylabel="Height, over the g peak")
    panel.grid(False)
    return figure


def completeness_figure(census: CensusTables) -> Figure:
    """The share of injections that show their excess singly."""
    figure, panel = new_figure(size=(6.8, 3.8))
    table = census.completeness.query("injected >= 8")
    for k, (family, own) in enumerate(table.groupby("family", sort=False)):
        middle = np.sqrt(own["height_from"].clip(0.01) * own["height_to"].clip(upper=0.5))
        error = np.sqrt(own["found"] * (1 - own["found"]) / own["injected"])
        label = plain_text(family_title(str(family)))
        panel.errorbar(middle * 1.02**k, own["found"], error, label=label, **series_style(k))
    _height_axis(panel, "True height (the first points are all below 2%)")
    panel.set(ylabel="Found singly", ylim=(0, 1))
    panel.legend(frameon=False)
    return figure


def residual_figure(census: CensusTables) -> Figure:
    """The sample's mean residual on each early day."""
    figure, panel = new_figure(size=(6.8, 2.8))
    stack = census.residuals
    panel.axhline(0, color="0.7", lw=0.8)
    panel.errorbar(stack["day"], stack["residual"], stack["error"], fmt="o", ms=4)
    panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    panel.set(xlabel=_DAY_LABEL, ylabel="Residual, over the peak")
    return figure
