"""From visits to windows: find the supernova, measure the noise, and refine both with a fit.

A *visit* is the mean of one band's exposures over at most 0.35 d. A *window* holds the visits from
10 d before the rise passes 10% of its peak until 12 d after the peak. The 250 d before it give the
baseline and the noise. An upper limit counts as the chance that the flux stayed below it. The
errors gain 0.3% of the peak (0.2% in `fit`), and a share of the flux that is fitted for each
telescope.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eexsim.rise.fitter import Fitter
from eexsim.rise.locate import Location
from eexsim.rise.noise import Noise, measure_noise
from eexsim.rise.population import default_population
from eexsim.rise.robust import weights
from eexsim.rise.shapes import N_CORE, POWER_LAW, T50, time_at_tenth, time_of_peak
from eexsim.rise.visits import Visits
from eexsim.rise.window import FLUX_SCATTER, QUIET_LEAD, Window, cut_window

_SCATTERS = FLUX_SCATTER * 1.4 ** np.arange(-1.0, 7.0)
_BRIGHT = 0.35  # of the peak: above it no excess disturbs the residuals


class PreparedSupernova(NamedTuple):
    """A supernova that is ready to be fitted, and what a first smooth fit says of its peak.

    Attributes:
        peak_error: The error of the best-measured ln(peak flux).
        time_error: That of the time at half of the peak, in days.
        core: Its core parameters.
        misfit: The share of its bright visits that lie over 3 sigma from the fit.
    """

    window: Window
    noise: Noise
    peak_error: float
    time_error: float
    core: np.ndarray
    misfit: float


def prepare(
    visits: Sequence[Visits],
    locations: Sequence[Location],
    samples: Sequence[str],
    limit_sigma: float,
    margin: float = 2.0,
) -> list[PreparedSupernova]:
    """The supernovae of one sample share what is learned of its noise.

    The baseline ends `margin` days early, since a first guess of the explosion may be late.
    """
    quiet_until = [place.tenth - QUIET_LEAD - margin for place in locations]
    noise = measure_noise(visits, quiet_until, samples)
    return place_windows(visits, locations, noise, limit_sigma)


def place_windows(
    visits: Sequence[Visits],
    locations: Sequence[Location],
    noise: Sequence[Noise],
    limit_sigma: float,
) -> list[PreparedSupernova]:
    """Cut, fit, and cut again where the fit puts the rise."""
    population = default_population(POWER_LAW)
    windows = [cut_window(*own) for own in zip(visits, locations, noise, strict=True)]
    first = Fitter([*map(Window.without_flash, windows)], population, limit_sigma)
    locations = [_relocate(first, i) for i in range(len(first))]
    windows = [cut_window(*own) for own in zip(visits, locations, noise, strict=True)]
    fitter = Fitter([*map(Window.without_flash, windows)], population, limit_sigma)
    model = fitter.model(fitter.smooth)
    prepared = []
    for i, window in enumerate(windows):
        rows, own = fitter.rows(i), fitter.own(fitter.smooth, i)
        smooth = model.smooth[rows]
        bright = (smooth > _BRIGHT * model.amplitude[rows]) & ~window.is_limit
        bright &= ~window.may_flash
        residual = window.flux - model.total[rows]
        window = replace(window, smooth=smooth)
        misfit = (
            np.mean((np.abs(residual) > 3 * window.errors(0.05))[bright]) if bright.any() else 0
        )
        source, scatter = window.visits.source[window.channel], window.flux_scatter.copy()
        for key in np.unique(source):
            scatter[source == key] = _flux_scatter(window, bright & (source == key), residual)
        window = replace(window, flux_scatter=scatter)
        error = np.sqrt(np.diag(fitter.covariance(i, own)))
        peak_error = error[N_CORE : N_CORE + len(window.visits.bands)].min()
        prepared.append(
            PreparedSupernova(window, noise[i], peak_error, error[T50], own[:N_CORE], float(misfit))
        )
    return prepared


def _relocate(fitter: Fitter, i: int) -> Location:
    own, before = fitter.own(fitter.smooth, i), fitter.windows[i].location
    if not np.isfinite(own).all():
        return before
    factor = np.exp(np.clip(own[N_CORE : N_CORE + len(before.amplitude)], -3, 3))
    tenth, peak = float(time_at_tenth(own)), float(time_of_peak(own))
    return Location(tenth, own[T50], peak, before.amplitude * factor)


def _flux_scatter(window: Window, bright: np.ndarray, residual: np.ndarray) -> float:
    """The share of the flux by which the `bright` visits scatter beyond their errors."""
    residual = residual[bright]
    spare = len(residual) - 3 - len(np.unique(window.channel[bright]))
    if spare < 2:
        return FLUX_SCATTER
    errors = window.errors(_SCATTERS[:, None])[:, bright]
    pull = residual * np.sqrt(len(residual) / spare) / errors
    weight = weights(pull, window.core)
    loss = 0.5 * (pull**2 * weight - window.core**2 * np.log(weight)) + np.log(errors)
    cost = loss.mean(axis=1) * spare + 0.5 * (np.log(_SCATTERS / FLUX_SCATTER) / 0.5) ** 2
    return float(np.average(_SCATTERS, weights=np.exp(cost.min() - cost)))
