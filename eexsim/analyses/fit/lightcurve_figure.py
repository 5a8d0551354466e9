"""A supernova's light curve and its fit, as a journal would print them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D

from eexsim.analyses.fit.start import colour_pairs, same_night
from eexsim.analyses.fit.supernova import LEVELS, Supernova
from eexsim.photometry.lightcurves import flux_to_magnitude
from eexsim.report.labels import band_title
from eexsim.report.style import Figure, band_styles, plain_text
from eexsim.report.viewer.plot_data import plotted_units

POINTS: dict[str, Any] = {"ls": "", "ms": 3.5, "lw": 0.7}
PHASE_LABEL = "Rest-frame days from first light"
EARLY = (-3.0, 8.0)  # days from first light
_SURE = 2.5  # sigma, for a point to have a magnitude
_MOST_DRAWS, _MOST_COLOURS = 200, 3


def first_day(own: Supernova) -> float:
    """First light, in the window's days."""
    visits = own.best.window.visits
    return float((own.draws["t_first"].median() - visits.origin) / (1 + visits.z))


class _Series(NamedTuple):
    """One channel in the data's units, less its baseline. `fit` has the `LEVELS` along `grid`."""

    style: dict[str, Any]
    mjd: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    pull: np.ndarray
    limit_mjd: np.ndarray
    limit: np.ndarray
    grid: np.ndarray
    draws: np.ndarray
    smooth: np.ndarray

    @property
    def fit(self) -> np.ndarray:
        return np.asarray(np.quantile(self.draws, LEVELS, axis=0))


def _series(own: Supernova, channel: int, style: dict[str, Any], grid: np.ndarray) -> _Series:
    best, window, visits = own.best, own.best.window, own.best.window.visits
    unit = plotted_units(window)[channel]
    seen, unseen = ((window.channel == channel) & (window.is_limit == x) for x in (False, True))
    smooth, excess = own.posterior.thinned(_MOST_DRAWS).curves(channel, grid)
    smooth[:, grid > window.day[seen | unseen].max() + 1] = np.nan  # the band is free to go astray
    return _Series(
        style=style,
        mjd=visits.mjd(window.day[seen]),
        flux=unit * (window.flux - best.model.baseline)[seen],
        error=unit * window.noise[seen],
        pull=best.pull[seen],
        limit_mjd=visits.mjd(window.day[unseen]),
        limit=unit * best.ceiling[unseen],
        grid=visits.mjd(grid),
        draws=unit * (smooth + excess),
        smooth=unit * np.median(smooth, axis=0),
    )


def _draw_fit(panel: Any, series: _Series, fit: np.ndarray) -> None:
    colour = series.style["color"]
    panel.plot(series.grid, fit[0], lw=0.9, color=colour)
    panel.fill_between(series.grid, fit[1], fit[2], color=colour, alpha=0.22, lw=0)


def _draw_flux(panel: Any, series: _Series) -> None:
    line = {"lw": 0.9, "color": series.style["color"]}
    panel.errorbar(series.mjd, series.flux, series.error, **POINTS, **series.style)
    panel.plot(series.limit_mjd, series.limit, "v", mfc="none", **line)
    panel.plot(series.grid, series.smooth, ":", **line)
    _draw_fit(panel, series, series.fit)


def _magnitude(flux: np.ndarray) -> np.ndarray:
    return np.asarray(flux_to_magnitude(np.maximum(flux, 1e-9)))


def _draw_magnitudes(panel: Any, series: _Series, shift: float) -> np.ndarray:
    """Returns the magnitudes that the panel should hold."""
    line, sure = {"lw": 0.9, "color": series.style["color"]}, series.flux > _SURE * series.error
    shown, error = _magnitude(series.flux[sure]) + shift, 1.086 * (series.error / series.flux)[sure]
    panel.errorbar(series.mjd[sure], shown, error, **POINTS, **series.style)
    panel.plot(series.limit_mjd, _magnitude(series.limit) + shift, "v", mfc="none", **line)
    panel.plot(series.grid, _magnitude(series.smooth) + shift, ":", **line)
    _draw_fit(panel, series, _magnitude(series.fit) + shift)
    return np.append(shown, _magnitude(np.nanmax(series.fit[0])) + shift) if sure.any() else shown


def _colour_channels(own: Supernova) -> list[tuple[int, int]]:
    """One like g - r, and then the bluest channels against its blue one, or against the reddest."""
    window = own.best.window
    order = [c for c in np.argsort(window.visits.wavelength).tolist() if c in window.channel]
    pairs = [p for p in colour_pairs(own.best) if len(same_night(own.best, *p)[0])][:1]
    other, wave = pairs[0][0] if pairs else order[-1], window.visits.wavelength
    bluer = [(c, other) for c in order if wave[c] < 0.9 * wave[other]]
    pairs += [p for p in bluer[::-1] if len(same_night(own.best, *p)[0]) > 1]
    return [p for p in pairs if window.visits.calibrated[list(p)].all()][:_MOST_COLOURS]


def _draw_colours(panel: Any, own: Supernova, series: dict[int, _Series]) -> None:
    best, window, shown = own.best, own.best.window, []
    flux = (window.flux - best.model.baseline) * window.location.amplitude[window.channel]
    signal = (window.flux - best.model.baseline) / window.noise
    for blue, red in _colour_channels(own):
        rows = np.array(same_night(best, blue, red))
        rows = rows[:, signal[rows].min(axis=0) > _SURE]
        colour = _magnitude(flux[rows[0]]) - _magnitude(flux[rows[1]])
        mjd, error = window.visits.mjd(window.day[rows[0]]), 1.086 * np.hypot(*1 / signal[rows])
        name = plain_text(" - ".join(band_title(window.visits.bands[c]) for c in (blue, red)))
        panel.errorbar(mjd, colour, error, label=name, **POINTS, **series[blue].style)
        fit = _magnitude(series[blue].draws) - _magnitude(series[red].draws)
        lit = np.where(series[blue].grid > mjd.min(initial=np.inf) - 0.3, 1.0, np.nan)
        _draw_fit(panel, series[blue], np.quantile(fit, LEVELS, axis=0) * lit)
        shown += colour.tolist()
    if shown:
        top = max(shown) + 0.3 + 0.25 * np.ptp(shown)  # with room for the legend
        panel.set(ylim=(min(shown) - 0.3, top), ylabel="Colour (AB mag)")
        panel.legend(frameon=False, fontsize=8, ncols=_MOST_COLOURS, loc="upper center")
    else:
        panel.text(0.5, 0.5, "No two bands give a colour", ha="center", transform=panel.transAxes)
        panel.set_yticks([])


def lightcurve_figure(own: Supernova) -> Figure:
    """The whole rise in magnitudes and colours; the first days in flux, with residuals."""
    figure = Figure(figsize=(11, 6.8), layout="constrained")
    layout: Any = [["magnitude", "flux"], ["colour", "pull"]]
    panels = figure.subplot_mosaic(layout, height_ratios=[3, 1.25])
    window, visits, first = own.best.window, own.best.window.visits, first_day(own)
    early, end = first + np.array(EARLY), max(window.day.max(), first + EARLY[1])
    grid = np.append(np.linspace(early[0], early[1], 220), np.linspace(early[1], end, 60))
    styles = band_styles(visits.bands[c] for c in window.channel)
    series = {
        c: _series(own, c, styles[visits.bands[c]], grid) for c in set(window.channel.tolist())
    }
    scaled = bool(visits.calibrated.any())
    shifts = {band: 0.5 * k for k, band in enumerate(reversed(styles))}
    magnitudes, top = [], 0.0
    for channel, one in series.items():
        shift = shifts[visits.bands[channel]] - (0 if scaled else flux_to_magnitude(1.0))
        magnitudes += _draw_magnitudes(panels["magnitude"], one, shift).tolist()
        _draw_flux(panels["flux"], one)
        panels["pull"].plot(one.mjd, one.pull.clip(-4.8, 4.8), **POINTS, **one.style)
        until = one.grid < visits.mjd(min(own.best.tenth + 2, early[1]))
        top = max(top, 1.25 * np.nanmax(one.fit[0, until], initial=0))
    _draw_colours(panels["colour"], own, series)
    label = ("AB magnitude" if scaled else "Magnitudes below the peak") + " + offset" * (
        len(styles) > 1
    )
    panels["magnitude"].set(ylim=(max(magnitudes) + 1, min(magnitudes) - 0.4), ylabel=label)
    label = "Flux (\N{GREEK SMALL LETTER MU}Jy)" if scaled else "Flux over the peak"
    panels["flux"].set(ylim=(-0.08 * top, top) if top else None, ylabel=label)
    panels["pull"].set(ylim=(-5, 5), ylabel="Residual (sigma)")
    for name in ("flux", "pull"):
        panels[name].axhline(0, color="0.7", lw=0.6, zorder=0)
    _label_times(panels["magnitude"], panels["colour"], own, np.array([early[0], end + 0.5]))
    _label_times(panels["flux"], panels["pull"], own, early)
    rescaled = {visits.bands[c] for c in series if scaled and not visits.calibrated[c]}
    handles = [Line2D([], [], ls="", **style) for style in styles.values()]
    labels = [
        plain_text(band_title(band))
        + f" + {shifts[band]:g}" * bool(shifts[band])
        + ", scaled" * (band in rescaled)
        for band in styles
    ]
    lines = {"-": "fit", ":": "smooth part"}
    handles += [Line2D([], [], ls=dashes, color="k", lw=1) for dashes in lines]
    look: dict[str, Any] = {"loc": "outside right upper", "frameon": False, "fontsize": 9}
    figure.legend(handles, [*labels, *lines.values()], title=plain_text(own.name[:24]), **look)
    return figure


def _label_times(upper: Any, lower: Any, own: Supernova, days: np.ndarray) -> None:
    """MJD below, and the phase above."""
    visits = own.best.window.visits
    first, stretch = float(visits.mjd(first_day(own))), 1 + visits.z
    upper.set(xlim=visits.mjd(days))
    upper.tick_params(labelbottom=False)
    lower.set(xlim=visits.mjd(days), xlabel="MJD")
    for panel in (upper, lower):
        panel.locator_params(axis="x", nbins=6, integer=True)
    lower.ticklabel_format(axis="x", useOffset=False)
    functions = (lambda mjd: (mjd - first) / stretch), (lambda day: first + day * stretch)
    upper.secondary_xaxis("top", functions=functions).set_xlabel(PHASE_LABEL)
