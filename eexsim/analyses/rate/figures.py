"""Posteriors of R_x, and the efficiencies that they rest on."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.ndimage import gaussian_filter1d

from eexsim.infer.posterior import Posterior
from eexsim.report.charts import Panels, chart, draw_intervals, draw_shares, in_percent
from eexsim.report.style import plain_text, series_style

_R_LABEL = "Intrinsic excess fraction $R_x$"
_BINS = 1000
_MAP_LABELS = {"duration": "Duration (rest-frame days)", "temperature": "Colour temperature (K)"}


def _density(posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
    density, edges = np.histogram(posterior.samples, _BINS, (0, 1), density=True)
    smoothing = max(0.1 * posterior.width68 * _BINS, 0.5)
    return (edges[1:] + edges[:-1]) / 2, gaussian_filter1d(density, smoothing, mode="reflect")


@chart(size=(7, 3.8), percent="x")
def posterior_figure(
    panel: Axes,
    posteriors: Mapping[str, Posterior],
    truth: float | None = None,
    wide: tuple[float, float] | None = None,
) -> None:
    """Posterior densities by label, each with its 68% interval shaded, over any `wide` interval."""
    for index, (label, posterior) in enumerate(posteriors.items()):
        (r, density), summary = _density(posterior), posterior.summary
        style = series_style(index, marker="")
        panel.plot(r, density, label=plain_text(label), **style)
        inside = (r >= summary["lo68"]) & (r <= summary["hi68"])
        panel.fill_between(r, density, where=inside, color=style["color"], alpha=0.2, lw=0)
    if truth is not None:
        panel.axvline(truth, color="k", lw=1, label="injected")
    if wide:
        panel.axvspan(*wide, color="0.92", zorder=0, label="wide 95% interval")
    reach = max(truth or 0, *(wide or ()), *(own.summary["hi95"] for own in posteriors.values()))
    panel.set(xlabel=_R_LABEL, xlim=(0, min(1, 1.4 * reach + 0.01)))
    panel.set(ylabel="Posterior density", ylim=(0, None))


@chart(size=(8, 4), percent="x")
def cases_figure(panel: Axes, cases: pd.DataFrame, band: tuple[float, float]) -> None:
    """Each case's median and intervals under a heading for its `kind`, over a grey `band`."""
    parts: list[pd.DataFrame] = []
    for kind, own in cases.groupby("kind", sort=False):
        place = {"transform": panel.get_yaxis_transform(), "va": "center", "style": "italic"}
        panel.text(0.01, sum(len(part) for part in parts), str(kind), place, fontsize=9)
        parts += [pd.DataFrame({"label": [""], "caveat": ""}), own]
    rows = pd.concat(parts)
    panel.axvspan(*band, color="0.92", zorder=0)
    draw_intervals(panel, rows, rows["label"], odd=rows["caveat"].str.contains("does not fit"))
    panel.set(xlabel=_R_LABEL)


@chart(1, 3, size=(11, 3.8), sharex=True, percent="y")
def redshift_figure(panels: Panels, by_redshift: pd.DataFrame, method: str) -> None:
    """Selection by class, and `method`'s flag probability by family, against redshift."""
    rows = by_redshift[by_redshift["method"] == method]
    families = sorted(set(rows["family"]) - {"all"})
    for (family, excess), own in rows.groupby(["family", "has_excess"]):
        z = (own["z_min"] + own["z_max"]) / 2
        if family == "all":
            style = {"color": "k", "marker": "o", "linestyle": "-" if excess else ":"}
            label = "all with an excess" if excess else "all smooth"
            draw_shares(panels[0], z, own, "selected", label=label, **style)
        else:
            style = series_style(families.index(family), label=plain_text(family))
            draw_shares(panels[1 + excess], z, own, "flagged", **style)
    name = plain_text(f"flag_{method}")
    labels = ("Share analysed", f"False-positive rate of {name}", f"Efficiency of {name}")
    for panel, label in zip(panels, labels, strict=True):
        panel.set(xlabel="Redshift", ylabel=label, ylim=(0, None))


@chart(1, 2, size=(10, 3.8), sharex=True)
def efficiency_maps_figure(panels: Panels, maps: pd.DataFrame, method: str) -> None:
    """Of `infer.brightness.efficiency_maps`."""
    top = max(maps["efficiency"].max(), 0.01)
    for panel, (against, cells) in zip(panels, maps.groupby("against"), strict=True):
        x = np.union1d(cells["amplitude_min"], cells["amplitude_max"])
        y = np.union1d(cells["min"], cells["max"])
        values = cells.pivot(index="min", columns="amplitude_min", values="efficiency")
        mesh = panel.pcolormesh(100 * x, y, values, vmin=0, vmax=top, cmap="viridis")
        panel.set(xscale="log", xlabel="Height of the excess (% of peak g flux)")
        panel.set_ylabel(_MAP_LABELS[str(against)])
        panel.set_xticks(100 * x, [f"{100 * edge:.2g}" for edge in x])
        panel.minorticks_off()
    label = plain_text(f"Efficiency of flag_{method}")
    in_percent(panel.figure.colorbar(mesh, ax=panels, label=label).ax.yaxis)
