"""Figures of a searched sample as a whole."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from eexsim.analyses.search.statistics import PROPERTIES
from eexsim.detect.cuts.selection import ANALYSED
from eexsim.detect.registry import METHOD_NAMES, MODEL_METHODS
from eexsim.detect.table import is_flagged
from eexsim.report.style import COLOURS, DASHES, new_figure

_PARAMETER_LABELS = {
    "core_mass": "Core mass (M_sun)",
    "shell_mass": "Shell mass (M_sun)",
    "burnt_fraction": "Burnt share of the shell",
    "shell_product": "Shell product",
    "kinetic_energy": "Kinetic energy (1e51 erg)",
    "nickel_scale": "56Ni scale s",
    "separation": "Separation (cm)",
    "viewing_angle": "Viewing angle (deg)",
}


def overview_figure(detections: pd.DataFrame, threshold: float) -> Figure:
    """Pseudo rise times, early colours and the excess probabilities of the dd and ci methods."""
    figure, (rise, colour, probability) = new_figure(1, 3, size=(11, 3.4))
    analysed, best = detections["status"] == ANALYSED, is_flagged(detections, "best")
    groups = {"analysed": analysed, "candidates": best}
    for number, (label, rows) in enumerate(groups.items()):
        style = {"histtype": "step", "linestyle": DASHES[number], "label": label, "lw": 1.4}
        rise.hist(detections["pseudo_rise_time"][rows].dropna(), np.arange(26), **style)
        colours = detections["early_colour"][rows].dropna().clip(-1, 1.5)
        colour.hist(colours, np.linspace(-1, 1.5, 26), **style)
    for number, method in enumerate(MODEL_METHODS):
        values = detections.get(f"{method}_probability", pd.Series(dtype=float)).dropna()
        style = {"histtype": "step", "linestyle": DASHES[number], "label": METHOD_NAMES[method]}
        probability.hist(values, np.linspace(0, 1, 21), lw=1.4, **style)
    probability.axvline(threshold, color="k", linestyle=":")
    rise.set(xlabel="Pseudo rise time (rest-frame days)", ylabel="Supernovae")
    colour.set(xlabel="First early colour (mag)", ylabel="Supernovae")
    probability.set(xlabel="Excess probability", ylabel="Supernovae")
    rise.legend(frameon=False, fontsize=8, loc="upper left")
    probability.legend(frameon=False, fontsize=8, loc="upper center")
    return figure


def property_figure(sample: pd.DataFrame, names: list[str]) -> Figure:
    """Cumulative distributions of each property, for the candidates and for the whole sample."""
    columns = min(len(names), 4)
    rows = -(-len(names) // columns)
    figure, panels = new_figure(rows, columns, size=(11, 0.4 + 2.8 * rows), squeeze=False)
    groups = {"all": sample, "candidates": sample[is_flagged(sample, "best")]} | {
        f"{m.upper()} flag": sample[is_flagged(sample, m)] for m in MODEL_METHODS
    }
    for panel, name in zip(panels.flat, names, strict=False):
        for number, (label, group) in enumerate(groups.items()):
            if len(values := group[name].dropna()):
                panel.ecdf(values, label=label, color=COLOURS[number], linestyle=DASHES[number])
        panel.set(xlabel=PROPERTIES[name], ylabel="Cumulative share")
    for panel in panels.flat[len(names) :]:
        panel.set_visible(False)
    panels[0, 0].legend(frameon=False, fontsize=8)
    return figure


def parameter_figure(parameters: pd.DataFrame) -> Figure:
    """The accepted models' parameters beside those of the grid's models with an excess."""
    groups = list(parameters.groupby(["method", "parameter"], sort=False))
    rows = len(groups) // 4
    figure, panels = new_figure(rows, 4, size=(11, 0.4 + 2.8 * rows), squeeze=False)
    series = {"grid_excess": "grid, with excess", "candidates": "flagged", "others": "others"}
    for panel, ((method, parameter), counts) in zip(panels.flat, groups, strict=True):
        places = np.arange(len(counts))
        for number, (column, label) in enumerate(series.items()):
            share = counts[column] / max(counts[column].sum(), 1)
            panel.bar(
                places + 0.27 * (number - 1),
                share,
                0.27,
                label=label,
                hatch=["", "///", ".."][number],
            )
        panel.set_xticks(places, counts["value"], fontsize=8, rotation=45)
        panel.set(
            xlabel=f"{method.upper()}: {_PARAMETER_LABELS[parameter]}", ylabel="Share of models"
        )
    figure.legend(
        *panels[0, 0].get_legend_handles_labels(),
        loc="outside upper center",
        ncols=3,
        frameon=False,
    )
    return figure
