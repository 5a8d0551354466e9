"""Classifications, hosts, the efficiency grid and rates by subtype."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from eexsim.analyses.diversity.figures import AXES, by_subtype, draw_by_subtype
from eexsim.analyses.diversity.subtypes.efficiency_grid import PLATEAU_BRIGHTER_THAN, EfficiencyGrid
from eexsim.report.charts import (
    Panels,
    chart,
    draw_intervals,
    name_rows,
)
from eexsim.report.style import (
    DASHES,
)

# Dimitriadis et al. (2025, section 5.4), in per cent.
_PAPER_PLATEAU = 0.4
_PAPER_FRACTIONS = {
    "normal": (75.4, 3.5),
    "91T-like": (12.2, 2.3),
    "91bg-like": (6.1, 0.8),
    "03fg-like": (0.8, 0.2),
    "Iax": (4.5, 2.4),
    "Ia-CSM": (0.3, 0.2),
    "02es-like": (0.5, 0.2),
    "18byg-like": (0.2, 0.1),
}
_GRID_AXES = ("abs_mag", "x1", "c")


@chart()
def classes_figure(panel: Axes, table: pd.DataFrame) -> None:
    """How many supernovae got each class, and from whom."""
    counts = pd.crosstab(table["classification"].fillna("undecided"), table["source"])
    for (source, column), hatch in zip(counts.items(), ("", "//", "..", "xx"), strict=False):
        before = counts.cumsum(axis=1)[source] - column
        panel.barh(counts.index, column, left=before, label=source, hatch=hatch, edgecolor="white")
    panel.set(xlabel="supernovae")


plane_figure = chart(size=(7, 4.4))(draw_by_subtype)


@chart(size=(7, 3.9))
def distribution_figure(panel: Axes, hosts: pd.DataFrame, column: str) -> None:
    """Cumulative, by subtype."""
    for k, (rows, style) in enumerate(by_subtype(hosts.dropna(subset=column))):
        label = f"{style['label']} ({len(rows)})"
        panel.ecdf(rows[column], color=style["color"], linestyle=DASHES[k % 4], label=label)
    panel.set(xlabel=AXES[column], ylabel="cumulative share", ylim=(0, 1.02))


@chart(1, 3, size=(12, 3.7), sharey=True)
def profiles_figure(panels: Panels, grid: EfficiencyGrid) -> None:
    """The efficiency along each axis of the grid."""
    for panel, axis in zip(panels, _GRID_AXES, strict=True):
        limit = np.inf if axis == "abs_mag" else max(PLATEAU_BRIGHTER_THAN, grid.centres[2][1])
        profile = grid.profile(axis, limit)
        panel.errorbar(profile[axis], profile["efficiency"], profile["error"], label="simulated")
        panel.axhline(_PAPER_PLATEAU, color="0.5", linestyle=":", label="the paper's plateau")
        panel.set(xlabel=AXES[axis])
    panels[0].set(ylabel="efficiency", ylim=(0, None))


@chart()
def map_figure(panel: Axes, grid: EfficiencyGrid) -> None:
    """The efficiency in the plane of M_B and x1."""
    share = grid.selected.sum(axis=1) / np.maximum(grid.simulated.sum(axis=1), 1)
    mesh = panel.pcolormesh(grid.centres[2], grid.centres[0], share, vmin=0, rasterized=True)
    panel.set(xlabel=AXES["abs_mag"], ylabel=AXES["x1"])
    panel.figure.colorbar(mesh, label="efficiency")


@chart(size=(7.5, 4))
def fractions_figure(panel: Axes, table: pd.DataFrame) -> None:
    """The fractions beside the paper's."""
    place = np.arange(len(table))
    paper = np.array([_PAPER_FRACTIONS.get(name, (np.nan,) * 2) for name in table["subtype"]])
    fraction, error = 100 * table["fraction"], 100 * table["error"]
    panel.errorbar(fraction, place - 0.2, xerr=error, fmt="o", label="corrected")
    panel.plot(100 * table["uncorrected"], place, "x", label="uncorrected")
    panel.errorbar(paper[:, 0], place + 0.2, xerr=paper[:, 1], fmt="s", label="Dimitriadis et al.")
    name_rows(panel, table["subtype"])
    panel.set(xscale="log", xlim=(min(0.1, fraction.min() / 2), 110))
    panel.xaxis.set_major_formatter("{x:g}")
    panel.set(xlabel="share of all SNe Ia (%)")


@chart(1, 3, size=(12, 3.7), sharey=True)
def efficiencies_figure(panels: Panels, supernovae: pd.DataFrame) -> None:
    """Of each supernova that is counted."""
    for panel, axis in zip(panels, _GRID_AXES, strict=True):
        draw_by_subtype(panel, supernovae.dropna(subset="weight"), axis, "efficiency")
        panel.label_outer()
    panels[0].set(ylim=(0, 1.1 * supernovae["efficiency"].max()))


@chart(size=(7, 4), percent="x")
def rates_figure(panel: Axes, rates: pd.DataFrame) -> None:
    """R_x of each subtype, whose fraction stands beside its name."""
    draw_intervals(panel, rates, (f"{r.subtype} ({r.fraction:.1%})" for r in rates.itertuples()))
    panel.set(xlabel="$R_x$", xlim=(0, 1))
