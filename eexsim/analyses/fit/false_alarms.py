"""How often a smooth supernova, at these epochs and in this noise, looks as much like an excess.

The smooth rises come in equal parts from explosion models with 56Ni alone, SALT2, SALT3 and the
closed form. The first three do not share the fit's form, and neither does a real supernova.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eexsim.analyses.fit.evidence import COARSE, lone_window, weigh
from eexsim.models.load import load_grid
from eexsim.models.salt import BUNDLED_SALT, load_salt
from eexsim.models.sed import SedCube
from eexsim.photometry.bands import bundled_band, get_band
from eexsim.rise.noise import draw_noise
from eexsim.rise.population import default_population
from eexsim.rise.prepare import Prepared, place_windows
from eexsim.rise.shapes import EARLY, N_SHAPE, POWER_LAW, ROUNDED, T50, smooth_flux
from eexsim.rise.visits import Visits

_BLOCKS = (24, 56)  # the first trials, after which a plainly smooth supernova needs no more
_ENOUGH = 6  # false alarms


class Verdict(NamedTuple):
    """The statistic is the lesser of the two smooth families' log Bayes factors."""

    log_bayes_factor: float
    false_alarm: float
    n_trials: int
    n_alarms: int


def _smooth_rises(
    prepared: Prepared, visits: Visits, grid: str, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Endless smooth light curves at the visits, over each channel's peak."""
    wavelength, day = visits.wavelength[visits.channel], visits.day - prepared.window.location.tenth
    own = smooth_flux(POWER_LAW, prepared.core, wavelength, visits.day)
    bands = [get_band(name) for name in visits.bands]

    def tabulate(seds: SedCube) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Phases; (series, rest-frame g and then the channels, phases); and which are covered."""
        flux = [seds.band_flux(bundled_band("ztfg"))] + [seds.band_flux(b, visits.z) for b in bands]
        covered = [seds.covers(band, visits.z)[0] for band in bands] & (visits.wavelength > 3200)
        return seds.phase, np.stack(flux, axis=1), covered

    def place(phase: np.ndarray, curves: np.ndarray, covered: np.ndarray) -> np.ndarray:
        tenth = phase[np.argmax(curves[0] > 0.1 * curves[0].max())] + rng.normal(0, 0.4)
        peaks, flux = curves[1:, phase < phase[curves[0].argmax()] + 8].max(axis=1), own.copy()
        for channel in np.flatnonzero(covered):
            rows = visits.channel == channel
            curve = curves[1 + channel].clip(0) / peaks[channel]
            flux[rows] = np.interp(day[rows] + tenth, phase, curve, left=0.0)
        return flux

    models = load_grid(grid)
    nickel = tabulate(models.take(models.table["family"] == "nickel").seds)
    templates, usual = (
        [tabulate(load_salt(name).seds) for name in BUNDLED_SALT],
        default_population(POWER_LAW),
    )
    while True:
        yield place(nickel[0], nickel[1][rng.integers(len(nickel[1]))], nickel[2])
        for phase, (mean, change, *_), covered in templates:
            yield place(phase, mean + np.clip(rng.normal(), -2.5, 2.5) * change, covered)
        core = prepared.core.copy()
        core[:N_SHAPE] = rng.multivariate_normal(usual.mean, usual.covariance)
        core[T50] = np.exp(core[EARLY])
        yield smooth_flux(POWER_LAW, core, wavelength, day)


def calibrate(
    prepared: Prepared,
    grid: str,
    most_trials: int,
    limit_sigma: float,
    rng: np.random.Generator,
    jobs: int = 1,
) -> Verdict:
    """Inject smooth rises until enough of them beat the supernova, or `most_trials` are done."""
    window, location = prepared.window, prepared.window.location
    observed = min(
        weigh([lone_window(prepared)], family, COARSE, limit_sigma).log_bayes_factor[0]
        for family in (POWER_LAW, ROUNDED)
    )
    visits = window.visits.between(np.array([location.tenth - 60, location.peak + 20]))
    rises, peak = _smooth_rises(prepared, visits, grid, rng), location.amplitude[visits.channel]
    scatter = np.median(window.flux_scatter) / 2  # the rest of it is the closed form's misfit
    trials = alarms = 0
    while trials < most_trials and alarms < _ENOUGH:
        n = min(
            next((end - trials for end in np.cumsum(_BLOCKS) if trials < end), 160),
            most_trials - trials,
        )
        light = [peak * next(rises) * rng.normal(1, scatter, len(peak)) for _ in range(n)]
        mocks = [
            visits.observing(x + draw_noise(visits, prepared.noise, rng), limit_sigma)
            for x in light
        ]
        placed = place_windows(mocks, [location] * n, [prepared.noise] * n, limit_sigma)
        windows = [lone_window(own) for own in placed]
        for family in (POWER_LAW, ROUNDED):  # only those that beat it in one need the other
            if windows:
                beats = (
                    weigh(windows, family, COARSE, limit_sigma, jobs).log_bayes_factor >= observed
                )
                windows = [own for own, kept in zip(windows, beats, strict=True) if kept]
        trials, alarms = trials + n, alarms + len(windows)
    return Verdict(float(observed), (alarms + 1) / (trials + 1), int(trials), alarms)
