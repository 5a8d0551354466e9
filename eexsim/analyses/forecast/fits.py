"""The census's fit of injected supernovae, spent on those whose early light can be seen.

A fit costs twenty times as much as the published detectors. So each supernova is fitted with a
known chance, which grows with the early light that it shows, and stands for 1 / chance of them.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.census.hierarchy import (
    BANK,
    N_BINS,
    Effort,
    State,
    fit_windows,
    initial_state,
    likelihood_by_bin,
)
from eexsim.analyses.census.sample import USED, judge
from eexsim.config import Config
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import LightCurves
from eexsim.rise.brightness import rest_frame_peak
from eexsim.rise.locate import locate
from eexsim.rise.prepare import prepare
from eexsim.rise.shapes import POWER_LAW
from eexsim.rise.visits import collect_visits
from eexsim.rise.window import Window
from eexsim.simulate.simulator import Injections

LIKELIHOOD = [f"likelihood_{k}" for k in range(N_BINS)]
UNTAUGHT = initial_state(POWER_LAW)  # the wide population of rises from which a census starts
_WAVELENGTHS = (3200.0, 8600.0)  # the census's, in the rest frame
_EARLY, _NEAR_EXPLOSION = ((0.0, 3.0), (2.0, 5.0)), (-10.0, 15.0)  # rest-frame days of age
_CLEAR = 3.5  # sigma of early light, for the full chance
_LEAST = 0.25  # of that chance; with less, a few poorly observed supernovae set the threshold


def usable_windows(curves: LightCurves, limit_sigma: float) -> dict[int, Window]:
    """Of the supernovae that the census uses, by position. Unlike it, this accepts any number."""
    visits = {i: own for i, own in enumerate(collect_visits(curves, _WAVELENGTHS)) if own}
    places = {i: place for i, own in visits.items() if (place := locate(own))}
    located = [visits[i] for i in places], list(places.values()), [""] * len(places)
    prepared = zip(places, prepare(*located, limit_sigma) if places else [], strict=True)
    return {i: own.window for i, own in prepared if judge(own) == USED}


def fit_all(curves: LightCurves, config: Config, state: State = UNTAUGHT) -> pd.DataFrame:
    """`LIKELIHOOD`, up to a factor, and `peak_abs_g` of those that the census uses, by position."""
    limit_sigma, columns = config.input.limit_sigma, [*LIKELIHOOD, "peak_abs_g"]
    windows = usable_windows(curves, limit_sigma)
    if not windows:
        return pd.DataFrame(columns=columns, dtype=float)
    mwebv = curves.meta["mwebv"].to_numpy()
    fitter = fit_windows(list(windows.values()), state, Effort(limit_sigma))
    likelihood = likelihood_by_bin(fitter.scan(state.population, BANK), state)
    magnitude = [
        rest_frame_peak(window, fitter.own(fitter.smooth, k), mwebv[i], config.cosmology)[0]
        for k, (i, window) in enumerate(windows.items())
    ]
    return pd.DataFrame(np.column_stack([likelihood, magnitude]), list(windows), columns)


def peak_flux(curves: LightCurves) -> np.ndarray:
    """The brightest exposure at 5 sigma or more; 0 without one."""
    peak = np.zeros(len(curves))
    np.maximum.at(peak, curves.owner, curves.flux * (curves.flux >= 5 * curves.fluxerr))
    return peak


def fit_chances(injections: Injections, share: float) -> np.ndarray:
    """Chances that average at most `share`, and are 0 only where the census has no use for one."""
    curves, truth = injections
    owner, dilation = curves.owner, 1 + truth["z"].to_numpy()[curves.owner]
    age = (curves.mjd - truth["t_exp"].to_numpy()[owner]) / dilation
    rest = np.array([get_band(name).wave_eff for name in curves.bands])[curves.band] / dilation
    usable = (_WAVELENGTHS[0] <= rest) & (rest <= _WAVELENGTHS[1])

    def total(values: np.ndarray, days: tuple[float, float]) -> np.ndarray:
        return np.bincount(owner, values * usable * (days[0] < age) * (age < days[1]), len(curves))

    weight = curves.fluxerr**-2.0
    seen = [total(weight * curves.flux, d) / np.sqrt(total(weight, d) + 1e-99) for d in _EARLY]
    worth = np.clip(np.max(seen, axis=0) / _CLEAR, np.sqrt(_LEAST), 1.0) ** 2
    worth *= total(np.ones(len(age)), _NEAR_EXPLOSION) > 0
    return np.minimum(worth * share * len(curves) / max(worth.sum(), _LEAST), 1.0)


def fit_some(
    injections: Injections, share: float, config: Config, state: State, rng: np.random.Generator
) -> pd.DataFrame:
    """A row for each, with `stands_for`: 0 unless it was fitted and the census uses it."""
    chance = fit_chances(injections, share)
    chosen = np.flatnonzero(rng.random(len(chance)) < chance)
    fits = fit_all(injections.lightcurves.take(chosen), config, state)
    fits = fits.set_axis(chosen[fits.index.to_numpy(int)]).reindex(range(len(chance)))
    used = np.isfinite(fits[LIKELIHOOD].to_numpy()).all(axis=1)
    return fits.assign(stands_for=np.divide(1, chance, out=np.zeros(len(chance)), where=used))
