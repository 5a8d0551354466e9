"""Recovery over the sky, in phase, in redshift and in early magnitude."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from eexsim.analyses.diversity.magee.recovery.statistics import CLASSES
from eexsim.report.charts import (
    Panels,
    chart,
    in_percent,
    label_sky,
    sky_chart,
)
from eexsim.report.style import (
    Figure,
    new_figure,
    series_style,
)

FEWEST_IN_CELL = 10


def _label(name: object) -> str:
    return str(name).replace("_", " ")


def _rectangles(cells: pd.DataFrame, x: str, y: str) -> np.ndarray:
    ends = [("min", "min"), ("max", "min"), ("max", "max"), ("min", "max")]
    return np.stack([cells[[f"{x}_{a}", f"{y}_{b}"]].to_numpy(float) for a, b in ends], axis=1)


@sky_chart
def sky_figure(panel: Axes, sky: pd.DataFrame) -> None:
    """The share that is recovered in each cell."""
    corners = np.radians(_rectangles(sky, "ra", "dec") * [-1, 1] + [180, 0])
    cells = PolyCollection(list(corners), array=sky["recovered"], clim=(0, 1), edgecolors="face")
    panel.add_collection(cells, autolim=False)
    in_percent(panel.figure.colorbar(cells, label="Recovered", shrink=0.7).ax.yaxis)
    label_sky(panel)


@chart(1, 2, sharey=True, percent="y")
def phase_figure(panels: Panels, phases: pd.DataFrame) -> None:
    """Cumulative distributions of the two phases, by class."""
    first, last = panels
    for name, rows in phases[phases["excess_class"] != "all"].groupby("excess_class", sort=False):
        style = series_style(CLASSES.index(str(name)), marker="", label=_label(name))
        first.plot(rows["days"], rows["first_detection"], **style)
        last.plot(rows["days"], rows["non_detection"], **style)
    first.set(xlabel="First detection (rest-frame days after explosion)", xlim=(0, 25))
    last.set(xlabel="Last non-detection (rest-frame days before it)", xlim=(0, 15))
    first.set(ylabel="Cumulative share of the recovered", ylim=(0, 1.02))


@chart(size=(7, 3.6), percent="y")
def redshift_figure(panel: Axes, shells: pd.DataFrame) -> None:
    """The recovery fraction against redshift, by class."""
    for name, rows in shells.groupby("excess_class", observed=True):
        share, z = rows["recovered"], (rows["z_min"] + rows["z_max"]) / 2
        style = series_style(CLASSES.index(str(name)))
        panel.errorbar(
            z, share, np.sqrt(share * (1 - share) / rows["n"]), label=_label(name), **style
        )
    panel.set(xlabel="Redshift", ylabel="Recovered", ylim=(0, 1.02))


def early_figure(early: pd.DataFrame) -> Figure:
    """Early detection in redshift and magnitude: a row per day, a column per class."""
    classes = [name for name in CLASSES if (early["excess_class"] == name).any()]
    size = (1.8 + 2.8 * len(classes), 5.6)
    figure, axes = new_figure(2, len(classes), size, squeeze=False, sharex=True, sharey="row")
    for row, (day, cells) in zip(axes, early.groupby("day"), strict=True):
        # The faintest bin reaches down to no flux at all, and is drawn 1.5 mag deep.
        faintest = cells["mag_min"].max() + 1.5
        span = {"xlim": (cells["z_min"].min(), cells["z_max"].max() + 1e-6)}
        span["ylim"] = (faintest, cells["mag_min"].min())
        cells = cells[cells["n"] >= FEWEST_IN_CELL]
        top = np.max(cells["detected"].to_numpy(), initial=0.01)
        for panel, name in zip(row, classes, strict=True):
            own = cells[cells["excess_class"] == name]
            corners = list(_rectangles(own, "z", "mag"))
            drawn = PolyCollection(corners, array=own["detected"], clim=(0, top), edgecolors="face")
            panel.add_collection(drawn, autolim=False)
            panel.set(title=f"{_label(name)}, {day} d", **span)
        row[0].set(ylabel=f"$M_g$ at {day} d (mag)")
        in_percent(figure.colorbar(drawn, ax=row, label=f"Detected within {day} d").ax.yaxis)
    for panel in axes[-1]:
        panel.set(xlabel="Redshift")
    return figure
