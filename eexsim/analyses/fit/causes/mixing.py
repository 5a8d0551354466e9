"""56Ni mixing. It adds no flash, but sets the shape of the smooth rise itself."""

from __future__ import annotations

import functools

import numpy as np
import pandas as pd

from eexsim.analyses.fit.causes.emulator import Emulator
from eexsim.analyses.fit.causes.trials import Trials
from eexsim.models.grid import ModelGrid
from eexsim.rise.laplace import Sites
from eexsim.rise.noise_free import band_fluxes, fit_noise_free
from eexsim.rise.population import log_evidence
from eexsim.rise.shapes import EARLY, FOOT, LATE, time_at_tenth

_COLUMNS = ("nickel_scale", "nickel_mass", "kinetic_energy")
_SHAPE = [EARLY, LATE, FOOT]
_DISCREPANCY = np.array([0.07, 0.12, 0.35])  # of those, between a model and a real rise


@functools.lru_cache(maxsize=2)
def _emulator(grid: ModelGrid) -> Emulator:
    """Of the shape that each model has without noise, and of its day at 10% of the peak."""
    table = grid.table.reindex(columns=["family", "fitted_to"])
    models = grid.take((table["family"] == "nickel") & table["fitted_to"].isna())
    fits = fit_noise_free(models.seds.phase, band_fluxes(models.seds), pulses=False)
    values = np.column_stack([fits.core[:, _SHAPE], fits.tenth])
    return Emulator(models.table, _COLUMNS, "density_profile", values)


class Mixing:
    """A model's shape takes the place of the default population's."""

    size = 1 + len(_COLUMNS)

    def __init__(self, grid: ModelGrid, trials: Trials) -> None:
        self._emulator, self._trials, usual = _emulator(grid), trials, trials.population
        self._sites = trials.smooth_sites
        self._usual_evidence = log_evidence(self._sites, usual)[0, 0]
        variance = np.diag(usual.covariance).copy()
        variance[_SHAPE] = _DISCREPANCY**2
        self._population = usual._replace(covariance=np.diag(variance))

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """The model's own, and the explosion's MJD."""
        explosion = time_at_tenth(self._sites.mode[0, 0]) - self._emulator(points)[:, -1]
        table = self._emulator.parameters(points)
        return table.assign(t_explosion=self._trials.best.window.visits.mjd(explosion))

    def log_likelihood(self, points: np.ndarray) -> np.ndarray:
        """Over that of a smooth rise of any usual shape."""
        sites = Sites._make(np.repeat(part, len(points), axis=0) for part in self._sites)
        # Moving the site the other way is the same as moving the population's mean.
        sites.mode[:, 0, _SHAPE] -= self._emulator(points)[:, :-1] - self._population.mean[_SHAPE]
        return np.asarray(log_evidence(sites, self._population)[:, 0] - self._usual_evidence)
