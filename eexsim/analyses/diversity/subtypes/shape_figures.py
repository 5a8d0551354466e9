"""Gaussian-process light-curve shapes."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.diversity.figures import draw_by_subtype
from eexsim.analyses.diversity.subtypes.gaussian_process import PHASES
from eexsim.analyses.diversity.subtypes.peculiarity import PLANES, Locus
from eexsim.report.charts import (
    Panels,
    chart,
    with_legend,
)
from eexsim.report.style import (
    Figure,
    band_style,
    new_figure,
    plain_text,
)


@chart(1, 2, size=(11.5, 4.2))
def decline_figure(panels: Panels, sample: pd.DataFrame, relation: pd.DataFrame) -> None:
    """The gr sample's decline rate against its peak magnitude and against x1."""
    left, right = panels
    draw_by_subtype(left, sample, "dm15_g", "abs_mag_g", errors=True)
    left.invert_yaxis()
    draw_by_subtype(right, sample, "x1", "dm15_g", errors=True)
    x1 = np.linspace(-3, 2.5)
    for column, dashes, label in (("value", "-", "fit"), ("paper", "--", "Dimitriadis et al.")):
        if relation[column].notna().all():
            right.plot(x1, np.polyval(relation[column], x1), f"k{dashes}", label=label, zorder=4)


def _ellipse(locus: Locus, distance: float) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, 200)
    variance, axes = np.linalg.eigh(locus.covariance)
    circle = distance * np.array([np.cos(angle), np.sin(angle)])
    return locus.centre[:, None] + (axes * np.sqrt(variance.clip(0))) @ circle


def peculiarity_figure(
    table: pd.DataFrame, loci: dict[str, Locus | None], distance: float
) -> Figure:
    """Colour at +15 d against the delay of the red maximum, for the samples that have members."""
    samples = [name for name in PLANES if table[f"in_{name}"].any()]
    size = 2 + 4.8 * len(samples), 4.2
    figure, panels = new_figure(1, len(samples), size=size, squeeze=False)
    for axes, name in zip(panels[0], samples, strict=True):
        (x, y), members = PLANES[name], table[table[f"in_{name}"]]
        draw_by_subtype(axes, members, x, y, errors=True)
        if locus := loci[name]:
            axes.plot(*_ellipse(locus, distance), "k:", label="normal locus")
            far = members[members[f"peculiarity_{name}"] > distance]
            axes.plot(far[x], far[y], "ko", markersize=10, fillstyle="none", label="peculiar")
        axes.set(title=f"{name} sample ({len(members)})")
    return with_legend(figure)


def curves_figure(
    table: pd.DataFrame, nights: pd.DataFrame, curves: dict[int, np.ndarray], bands: tuple[str, ...]
) -> Figure:
    """The corrected nightly fluxes and the processes of the supernovae in `table`."""
    lines = -(-len(table) // 3)
    figure, panels = new_figure(lines, 3, size=(12, 0.5 + 3 * lines), squeeze=False)
    for axes in panels.flat[len(table) :]:
        axes.set_visible(False)
    for axes, row in zip(panels.flat, table.index, strict=False):
        mean, sigma = curves[row]
        for slot, own in nights[nights["owner"] == row].groupby("slot"):
            style = band_style(bands[slot])
            points = own["phase"], own["flux"], own["fluxerr"]
            axes.errorbar(*points, linestyle="", markersize=3, label="gri"[slot], **style)
            edges = mean[slot] - sigma[slot], mean[slot] + sigma[slot]
            axes.fill_between(PHASES, *edges, color=style["color"], alpha=0.3, linewidth=0)
        name, subtype = table.loc[row, ["name", "subtype"]]
        axes.set(title=plain_text(f"{name} ({subtype})"), xlim=PHASES[[0, -1]])
    figure.supxlabel("rest-frame days from the SALT peak")
    figure.supylabel("corrected flux (µJy)")
    return with_legend(figure)
