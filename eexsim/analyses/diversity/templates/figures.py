"""SALT fits, error floors, a learnt component, and the Tripp fit."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

from eexsim.analyses.diversity.figures import AXES, draw_by_subtype
from eexsim.analyses.diversity.templates.colours import colour_log_density
from eexsim.analyses.diversity.templates.population import FittedPopulation
from eexsim.models.salt_files import SaltFiles
from eexsim.models.sed import band_weights, rebin_spectra
from eexsim.photometry.bands import get_band
from eexsim.photometry.subtypes import subtypes_of
from eexsim.report.charts import (
    Panels,
    chart,
    with_legend,
)
from eexsim.report.labels import band_title
from eexsim.report.style import (
    Figure,
    band_style,
    new_figure,
    plain_text,
    series_style,
)

_PHASE = "rest-frame days from maximum"


def parameter_figure(table: pd.DataFrame, with_x2: bool) -> Figure:
    """The planes of SALT's parameters."""
    planes = [("x1", "c"), ("x1", "x2"), ("c", "x2")][: 3 if with_x2 else 1]
    figure, panels = new_figure(1, len(planes), size=(2.5 + 3.4 * len(planes), 3.9), squeeze=False)
    for panel, (x, y) in zip(panels[0], planes, strict=True):
        draw_by_subtype(panel, table.assign(subtype=subtypes_of(table)), x, y)
    return with_legend(figure)


@chart(1, 2, size=(11.5, 4))
def pulls_figure(panels: Panels, residuals: pd.DataFrame) -> None:
    """Each band's median residual against phase, and its pulls."""
    (left, right), edges = panels, np.linspace(-6, 6, 49)
    for band, rows in residuals.dropna(subset="pull").groupby("band"):
        style = band_style(band, label=plain_text(band_title(band)))
        bright = rows[rows["model"] > 10 * rows["fluxerr"]]
        binned = (100 * bright["residual"] / bright["model"]).groupby(bright["phase"] // 4 * 4 + 2)
        left.errorbar(binned.median().index, binned.median(), binned.sem(), markersize=4, **style)
        density = np.histogram(rows["pull"], edges)[0] / len(rows) / np.diff(edges)
        right.plot(edges[1:] - 0.125, density, markersize=3, linewidth=0.7, **style)
    left.axhline(0, color="0.5", linewidth=0.7)
    left.set(xlabel=_PHASE, ylabel="median residual (% of the model)")
    right.plot(edges, norm.pdf(edges), "k:", label="Gaussian")
    right.set(xlabel="pull (sigma)", ylabel="density", yscale="log", ylim=(1e-4, 1))


@chart(2, 3, size=(12, 5.8), sharex=True, sharey=True)
def component_figure(panels: np.ndarray, files: SaltFiles) -> None:
    """Rest-frame ZTF light curves for x1 and for x2 of -2, 0 and 2."""
    phase, wave, _ = files.surfaces["template_0"]
    spectra = rebin_spectra(
        wave, np.array([files.surfaces[f"template_{k}"].values for k in range(3)])
    )
    for column, band in zip(panels.T, ("ztfg", "ztfr", "ztfi"), strict=True):
        curves = spectra @ band_weights(get_band(band))
        curves /= curves[0].max()
        for k, panel in enumerate(column, start=1):
            for index, x in enumerate((0, 2, -2)):
                style = series_style(index, marker="", label=f"$x$ = {x}")
                panel.plot(phase, curves[0] + x * curves[k], **style)
            panel.set(title=f"${band[-1]}$, changing $x_{k}$")
    panel.figure.supxlabel(_PHASE)
    panel.figure.supylabel("flux over the mean's peak")


@chart(1, 3, size=(12.5, 3.9), sharey=True)
def hubble_figure(panels: Panels, supernovae: pd.DataFrame) -> None:
    """Hubble residuals against redshift, stretch and colour, with the best candidates marked."""
    used = supernovae.dropna(subset="hubble_residual")
    flag = used.reindex(columns=["flag_best"])["flag_best"].astype("boolean")
    groups: list[tuple[pd.Series, str, dict[str, Any]]] = [
        (flag.isna(), "not searched", {"color": "0.6", "marker": "."}),
        (~flag.fillna(True), "no excess", {"marker": "o", "markersize": 3}),
        (flag.fillna(False), "excess (flag_best)", {"marker": "*", "markersize": 9}),
    ]
    for panel, column in zip(panels, ("z", "x1", "c"), strict=True):
        for members, label, style in groups:
            if len(rows := used[members]):
                points = rows[column], rows["hubble_residual"], rows["hubble_residual_err"]
                panel.errorbar(*points, linestyle="", elinewidth=0.3, label=label, **style)
        panel.axhline(0, color="k", linewidth=0.7)
        panel.set(xlabel=AXES[column])
    panels[0].set(ylabel="Hubble residual (mag)")


@chart(1, 2, size=(11, 3.9))
def population_figure(panels: Panels, population: FittedPopulation) -> None:
    """The measured colours and stretches, and the fitted distributions without their errors."""
    salt, values = population.salt, population.sample.values
    c, x1 = np.linspace(-0.3, max(0.8, values[:, -1].max()), 300), np.linspace(-3.5, 3.5, 300)
    of_c = np.exp(colour_log_density(c, salt.c_mean, salt.c_sigma, salt.c_tau))
    of_x1 = sum(
        weight * norm.pdf(x1, mean, max(sigma, 0.01)) for weight, mean, sigma in salt.x1_modes
    )
    columns = ("c", values[:, -1], c, of_c), ("x1", values[:, 1], x1, of_x1)
    for panel, (name, measured, grid, density) in zip(panels, columns, strict=True):
        panel.hist(measured, "auto", density=True, color="0.8", label="measured")
        panel.plot(grid, density, label="population")
        panel.set(xlabel=AXES[name], ylabel="density")
