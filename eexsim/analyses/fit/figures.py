"""One supernova's figures."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from eexsim.analyses.fit.causes.compare import CURVE_DAYS, SHARES_OF_ANGLES
from eexsim.analyses.fit.single import EXCESS, Supernova
from eexsim.analyses.fit.wording import MODEL_TITLES, QUANTITIES
from eexsim.photometry.lightcurves import flux_to_magnitude
from eexsim.report.style import COLOURS, Figure, band_styles, new_figure, plain_text, series_style
from eexsim.rise.shapes import N_CORE, time_at_tenth

_EARLY = (-4.0, 8.0)  # days from first light
_LOGARITHMIC = ("separation", "envelope_mass", "envelope_radius", "nickel_scale", "luminosity")
# Separations in cm at which these fill their Roche lobes, after Kasen (2010).
_COMPANIONS = {"2 Msun star": 5e11, "6 Msun star": 2e12, "red giant": 2e13}
_POINTS: dict[str, Any] = {"ls": "", "ms": 3.5, "lw": 0.7}
_EXCESS_LINES = {"-": "fit", ":": "smooth part", "--": "excess"}
_DAY_LABEL = "Rest-frame days from first light"


def _first_day(own: Supernova) -> float:
    visits = own.best.window.visits
    return float((own.draws["t_first"].median() - visits.origin) / (1 + visits.z))


class _Series(NamedTuple):
    """One channel over its peak, against days from first light."""

    style: dict[str, Any]
    day: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    pull: np.ndarray
    limit_day: np.ndarray
    limit: np.ndarray
    grid: np.ndarray
    smooth: np.ndarray
    pulse: np.ndarray


def _series(own: Supernova, channel: int, style: dict[str, Any]) -> _Series:
    best, window, first = own.best, own.best.window, _first_day(own)
    day, scale = window.day - first, np.exp(best.parameters[N_CORE + channel])
    grid = np.linspace(_EARLY[0], max(day.max(), _EARLY[1]), 400)
    seen, unseen = ((window.channel == channel) & (window.is_limit == x) for x in (False, True))
    smooth, pulse = best.curves(channel, grid + first)
    return _Series(
        style=style,
        day=day[seen],
        flux=(window.flux - best.model.baseline)[seen] / scale,
        error=window.noise[seen] / scale,
        pull=((window.flux - best.model.total) / window.errors())[seen],
        limit_day=day[unseen],
        limit=best.ceiling[unseen] / scale,
        grid=grid,
        smooth=smooth / scale,
        pulse=pulse / scale,
    )


def _draw_flux(panel: Any, series: _Series) -> None:
    line, lit = {"lw": 0.9, "color": series.style["color"]}, series.pulse > 1e-4
    panel.errorbar(series.day, series.flux, series.error, **_POINTS, **series.style)
    panel.plot(series.limit_day, series.limit, "v", mfc="none", **line)
    panel.plot(series.grid, series.smooth + series.pulse, "-", **line)
    panel.plot(series.grid, series.smooth, ":", **line)
    panel.plot(series.grid[lit], series.pulse[lit], "--", **line)


def _draw_magnitudes(panel: Any, series: _Series, shift: float) -> None:
    def magnitude(flux: np.ndarray) -> np.ndarray:
        return np.asarray(flux_to_magnitude(flux) - flux_to_magnitude(1.0) + shift)

    line, sure = {"lw": 0.9, "color": series.style["color"]}, series.flux > 2.5 * series.error
    flux, error = series.flux[sure], 1.086 * series.error[sure] / series.flux[sure]
    panel.errorbar(series.day[sure], magnitude(flux), error, **_POINTS, **series.style)
    panel.plot(series.limit_day, magnitude(series.limit), "v", mfc="none", **line)
    panel.plot(series.grid, magnitude(series.smooth + series.pulse), "-", **line)
    panel.plot(series.grid, magnitude(series.smooth), ":", **line)


def lightcurve_figure(own: Supernova) -> Figure:
    """The whole rise and the first days in magnitudes; the first days in flux, with residuals."""
    figure = Figure(figsize=(11, 7.6), layout="constrained")
    layout: Any = [["whole", "flux"], ["early", "flux"], ["early", "pull"]]
    panels = figure.subplot_mosaic(layout, height_ratios=[3, 1.6, 1.4])
    window, visits, top = own.best.window, own.best.window.visits, 0.3
    styles = band_styles(visits.bands)
    shifts = {band: 0.5 * k for k, band in enumerate(reversed(styles))}
    for channel in np.unique(window.channel):
        band = visits.bands[channel]
        series = _series(own, channel, styles[band])
        _draw_magnitudes(panels["whole"], series, shifts[band])
        _draw_magnitudes(panels["early"], series, shifts[band])
        if visits.wavelength[channel] > 3200 or visits.wavelength.max() < 3200:
            _draw_flux(panels["flux"], series)  # an ultraviolet flash would dwarf the rest
            top = max(top, 1.3 * series.pulse.max())
        panels["pull"].plot(series.day, series.pull.clip(-4.8, 4.8), **_POINTS, **series.style)
    deepest = 5.8 + max(shifts.values())
    label = "Magnitudes below the peak" + " + offset" * (len(styles) > 1)
    panels["whole"].set(ylim=(deepest, -0.6), ylabel=label)
    panels["early"].set(ylim=(deepest, 0), xlim=(-1.5, _EARLY[1]), ylabel=label, xlabel=_DAY_LABEL)
    panels["flux"].set(xlim=_EARLY, ylim=(-0.1 * top, top), ylabel="Flux over the peak")
    panels["pull"].set(xlim=_EARLY, ylim=(-5, 5), ylabel="Residual (sigma)", xlabel=_DAY_LABEL)
    for name in ("flux", "pull"):
        panels[name].axhline(0, color="0.7", lw=0.6, zorder=0)
    handles = [Line2D([], [], ls="", **style) for style in styles.values()]
    labels = [plain_text(band) + f" + {shifts[band]:g}" * bool(shifts[band]) for band in styles]
    lines = _EXCESS_LINES if own.verdict == EXCESS else {"-": "smooth fit"}
    handles += [Line2D([], [], ls=dashes, color="k", lw=1) for dashes in lines]
    look: dict[str, Any] = {"loc": "outside right upper", "frameon": False, "fontsize": 9}
    figure.legend(handles, [*labels, *lines.values()], title=plain_text(own.name[:24]), **look)
    return figure


def causes_figure(own: Supernova) -> Figure:
    """Each model's extra light, beside what the data have above the empirical smooth rise."""
    best, window = own.best, own.best.window
    lit = np.bincount(window.channel, np.minimum(best.model.pulse / window.errors(), 5) ** 2)
    channels = sorted(
        np.argsort(-lit)[: min(3, np.count_nonzero(lit))], key=lambda c: window.visits.wavelength[c]
    )
    figure, panels = new_figure(
        1, len(channels), squeeze=False, size=(2.6 + 3.4 * len(channels), 3.4)
    )
    first = _first_day(own)
    for panel, channel in zip(panels[0], channels, strict=True):
        rows, scale = (
            (window.channel == channel) & ~window.is_limit,
            np.exp(best.parameters[N_CORE + channel]),
        )
        extra = (window.flux - best.model.baseline - best.model.smooth)[rows] / scale
        panel.errorbar(
            window.day[rows] - first, extra, window.errors()[rows] / scale, fmt="k.", lw=0.7
        )
        for k, cause in enumerate(c for c in own.causes if c.model != "nickel"):
            style = series_style(k) | {"marker": "", "label": MODEL_TITLES[cause.model]}
            panel.plot(
                CURVE_DAYS + time_at_tenth(best.parameters) - first,
                cause.curves[channel] / scale,
                **style,
            )
        panel.set(xlim=(-2, 8), xlabel=_DAY_LABEL, title=plain_text(window.visits.bands[channel]))
        panel.set_ylim(np.array([-0.4, 2.2]) * (best.model.pulse[rows] / scale).max())
    panels[0, 0].set_ylabel("Extra flux over the peak")
    figure.legend(
        *panels[0, 0].get_legend_handles_labels(), loc="outside right upper", frameon=False
    )
    return figure


def limits_figure(limits: pd.DataFrame) -> Figure:
    """A companion's likelihood against its separation."""
    figure, panel = new_figure(size=(6.8, 3.6))
    for k, share in enumerate(SHARES_OF_ANGLES):
        style = series_style(k) | {"marker": "", "label": f"for {share:.0%} of viewing angles"}
        panel.loglog(limits["separation"], limits[share], **style)
    panel.axhspan(1e-3, 0.05, color="0.92", zorder=0)
    panel.text(0.02, 0.36, "excluded", transform=panel.transAxes, color="0.3")
    for name, separation in _COMPANIONS.items():
        panel.axvline(separation, color="0.5", lw=0.7)
        panel.text(
            separation, 8, f"{name} ", rotation=90, ha="right", va="top", fontsize=8, color="0.3"
        )
    panel.set(
        xlabel="Separation (cm)", ylabel="Likelihood, over that of no companion", ylim=(1e-3, 10)
    )
    panel.legend(frameon=False, loc="lower left")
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
