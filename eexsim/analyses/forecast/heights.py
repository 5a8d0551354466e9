"""The true height of each injected excess, as the census defines it."""

from __future__ import annotations

import functools

import numpy as np
import pandas as pd

from eexsim.models.grid import PHASE
from eexsim.rise.noise_free import BANDS, fit_noise_free
from eexsim.simulate.population import Population
from eexsim.simulate.sources import Sampling

_DAYS = PHASE[PHASE <= 32]
_AT_REST = dict.fromkeys(("z", "mwebv", "t_exp", "true_host_ebv", "true_envelope_ebv"), 0.0)


def true_heights(truth: pd.DataFrame, population: Population) -> np.ndarray:
    """What the fit finds without noise: 0 for plain SALT, and NaN without rest-frame g and r."""
    known, on_salt = _known(repr(population.checksums)), truth["true_x1"].notna()
    new = truth[~on_salt & ~truth["model"].isin(list(known))].drop_duplicates("model")
    if len(new):
        known |= dict(zip(new["model"], _fit(new, population), strict=True))
    height = np.where(on_salt, 0.0, truth["model"].astype(object).map(known).to_numpy(float))
    if (flashes := (on_salt & (truth["excess_share"] > 0)).to_numpy()).any():
        height[flashes] = _fit(truth[flashes], population)
    return height


@functools.lru_cache(maxsize=4)
def _known(checksums: str) -> dict[str, float]:
    """The heights of the models with these checksums, filled in as they turn up."""
    return {}


def _fit(truth: pd.DataFrame, population: Population) -> np.ndarray:
    shape = len(truth), len(BANDS), len(_DAYS)
    _, band, day = np.indices(shape).reshape(3, -1)
    offsets = np.arange(len(truth) + 1) * len(BANDS) * len(_DAYS)
    sampling = Sampling(offsets, _DAYS[day], band.astype(np.int16), BANDS)
    rise = (truth["true_t_peak"] - truth["t_exp"]) / (1 + truth["z"])
    flux = population.flux(truth.assign(**_AT_REST, true_t_peak=rise), sampling).reshape(shape)
    height, spanned = np.full(len(truth), np.nan), (flux[..., _DAYS > 10].max(axis=2) > 0).all(1)
    if spanned.any():
        height[spanned] = fit_noise_free(_DAYS, flux[spanned]).height
    return height
