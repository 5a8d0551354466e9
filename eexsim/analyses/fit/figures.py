"""The figures of what made an excess, of what is excluded, and of posteriors."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.fit.exclusion import LOG_EXCLUDED, Exclusion
from eexsim.analyses.fit.lightcurve_figure import PHASE_LABEL, first_day
from eexsim.analyses.fit.supernova import SMOOTH_BELOW, Supernova
from eexsim.analyses.fit.wording import QUANTITIES, title
from eexsim.report.labels import band_title
from eexsim.report.style import COLOURS, Figure, new_figure, plain_text, series_style
from eexsim.rise.shapes import N_CORE

_MARGIN = 2.5  # days before first light, and after the excess has faded to half
_LOGARITHMIC = ("separation", "envelope_mass", "envelope_radius", "nickel_scale", "luminosity")
# Separations in cm at which these fill their Roche lobes, after Kasen (2010).
_COMPANIONS = {"2 Msun star": 5e11, "6 Msun star": 2e12, "red giant": 2e13}


def causes_figure(own: Supernova) -> Figure:
    """The data, each model's fit and its residuals, in the bands that show the excess best."""
    best, window = own.best, own.best.window
    signal = np.minimum(best.light / window.errors(), 5) * ~window.is_limit
    lit = np.bincount(window.channel, signal**2)
    channels = np.argsort(-lit)[: np.clip(np.count_nonzero(lit), 1, 3)]
    size = 2.6 + 3.4 * len(channels), 5.0
    figure, panels = new_figure(
        2, len(channels), size, squeeze=False, sharex=True, height_ratios=[2, 1]
    )
    day = window.day - first_day(own)
    end = day[best.light >= best.light.max() / 2].max() + _MARGIN
    early = ~window.is_limit & (day > -_MARGIN) & (day < end)
    for (upper, lower), channel in zip(
        panels.T, channels[window.visits.wavelength[channels].argsort()], strict=True
    ):
        rows = np.flatnonzero(early & (window.channel == channel))
        rows = rows[np.argsort(day[rows])]
        baseline, peak = best.model.baseline[rows], np.exp(best.parameters[N_CORE + channel]) / 100
        flux, error = (window.flux[rows] - baseline) / peak, window.noise[rows] / peak
        upper.errorbar(day[rows], flux, error, fmt="ko", ms=4, lw=0.7, zorder=3)
        for k, cause in enumerate(own.causes):
            name = "a smooth rise alone" if "nickel_scale" in cause.draws else title(cause.model)
            fitted = np.where(cause.covered[channel], cause.fitted[rows], np.nan)
            style = series_style(k) | {"lw": 1.2, "ms": 3.5}
            upper.plot(
                day[rows],
                (fitted - baseline) / peak,
                label=plain_text(name),
                **style | {"marker": ""},
            )
            lower.plot(day[rows], (window.flux[rows] - fitted) / best.errors[rows], **style)
        upper.set_title(plain_text(band_title(window.visits.bands[channel])))
        lower.axhline(0, color="0.7", lw=0.6, zorder=0)
        lower.set_xlabel(PHASE_LABEL)
    panels[0, 0].set_ylabel("Flux (% of the band's peak)")
    panels[1, 0].set_ylabel("Residual (sigma)")
    figure.legend(
        *panels[0, 0].get_legend_handles_labels(), loc="outside right upper", frameon=False
    )
    return figure


def limits_figure(exclusion: Exclusion) -> Figure:
    """The excluded companions, and the excluded heights by duration and age."""
    figure, (left, right) = new_figure(1, 2, size=(10.5, 3.9))
    shocks, heights = exclusion.companions, exclusion.heights
    where = shocks.index, shocks.columns, shocks.to_numpy().T.clip(-12, 0)
    left.contourf(*where, levels=[-13, LOG_EXCLUDED], colors=[COLOURS[5]])
    for name, separation in _COMPANIONS.items():
        left.axvline(separation, color="0.4", lw=0.7)
        left.text(separation, 178, f"{name} ", rotation=90, ha="right", va="top", fontsize=8)
    left.set(xscale="log", xlim=shocks.index[[0, -1]], ylim=(0, 180), yticks=range(0, 181, 30))
    left.set(xlabel="Separation (cm)", ylabel="Viewing angle (deg)", title="Excluded companions")
    shade = np.log(heights.fillna(1.0).to_numpy())
    right.imshow(shade, origin="lower", aspect="auto", cmap="Blues_r", vmin=np.log(0.004), vmax=0)
    for (row, column), height in np.ndenumerate(heights.to_numpy()):
        text = "-" if np.isnan(height) else f"{100 * height:.{int(height < SMOOTH_BELOW)}f}"
        colour = "w" if height < 0.035 else "k"
        right.text(column, row, text, ha="center", va="center", fontsize=8, color=colour)
    right.set_xticks(range(heights.shape[1]), [f"{x:g}" for x in heights.columns])
    right.set_yticks(range(len(heights)), [f"{x:g}" for x in heights.index])
    right.set(xlabel="Days from the explosion to the excess's top", ylabel="Duration (d)")
    right.set_title("Least excluded height (% of peak)")
    return figure


def corner_figure(draws: pd.DataFrame) -> Figure:
    """The joint posterior of the numerical columns, with 68% and 95% contours."""
    import corner

    values, labels = [], []
    for name in (name for name in QUANTITIES if name in draws):
        text, factor, _ = QUANTITIES[name]
        column = draws[name].to_numpy() * factor
        if name.startswith("t_"):
            origin = np.floor(np.median(column))
            column, text = column - origin, text.replace("MJD", f"MJD - {origin:.0f}")
        elif name in _LOGARITHMIC:
            column, text = np.log10(column.clip(1e-6)), f"log {text[0].lower()}{text[1:]}"
        values.append(column)
        labels.append(text.replace(" (", "\n("))
    side = 1.0 + 1.6 * len(values)
    figure = Figure(figsize=(side, side))
    ranges = [np.quantile(column, [0.003, 0.997]) + np.array([-1e-6, 1e-6]) for column in values]
    corner.corner(
        np.transpose(values),
        fig=figure,
        labels=labels,
        range=ranges,
        color=COLOURS[0],
        levels=(0.68, 0.95),
        smooth=1.0,
        plot_datapoints=False,
        plot_density=False,
        fill_contours=True,
        max_n_ticks=3,
        quiet=True,
        label_kwargs={"fontsize": 9},
        labelpad=0.12,
    )
    figure.subplots_adjust(left=1.15 / side, bottom=1.15 / side)
    return figure
