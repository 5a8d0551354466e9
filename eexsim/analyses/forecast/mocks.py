"""The supernovae on which the census's answers are forecast: every family, on varied smooth rises.

Explosion models will not do for those rises. They differ from each other far more than real
supernovae do, and their ultraviolet light is missing or untested.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.engine import ForecastEngine
from eexsim.analyses.forecast.families import COMPANION, choose_families
from eexsim.analyses.forecast.fits import early_depth, usable_windows
from eexsim.analyses.forecast.injections import FEWEST_PER_SHELL, inject_shells
from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.campaign.engine import Block, Task
from eexsim.config import Config
from eexsim.models.family import Family
from eexsim.simulate.family_population import FamilyPopulation
from eexsim.simulate.simulator import Injections
from eexsim.workers import Workers

_WITH_EXCESS = 0.6
_PULSES, _COMPANIONS = 1.3, 3.5  # their numbers, over those of another family
_ALL_UP_TO = 4000  # of a forecast's injections; beyond, the mocks' number grows as their root
_LEAST_CHANCE = 0.3  # of the mean, for a supernova with poor early data or no detection
_MISTAKEN = 7.0  # days by which a fitted peak is early, if a flash was taken for the supernova
_STREAM = 3


def mock_population(config: Config, families: Sequence[Family]) -> FamilyPopulation:
    """Companions are many, since each separation is a question of its own."""
    weights = {own: _COMPANIONS if own.name == COMPANION else 1.0 for own in families}
    settings = config.population.replace({"excess_fraction": _WITH_EXCESS})
    return FamilyPopulation(settings, config.excess, weights, _PULSES)


class MockEngine(ForecastEngine):
    """Keeps the `window` of some supernovae, more often of those with deep early data."""

    def population(self, bands: Sequence[str]) -> FamilyPopulation:
        return mock_population(self.config, choose_families(self.whole, bands).families)

    def checksums(self, simulating: bool = True) -> dict[str, dict[str, str]]:
        return {"simulation": self.simulator.checksums}

    def analyse(self, task: Task, injections: Injections) -> Block:
        curves, truth = self.for_census(task, injections)
        worth = early_depth(injections)
        possible, worth = np.isfinite(worth), np.nan_to_num(worth)
        worth = possible * (_LEAST_CHANCE + worth * possible.sum() / max(worth.sum(), 1e-99))
        worth *= np.where(truth["peak_flux"] > 0, 1.0, _LEAST_CHANCE)
        wanted = self.settings.fitted_share * len(truth)
        chance = np.minimum(worth * wanted / max(worth.sum(), _LEAST_CHANCE), 1.0)
        chosen = np.flatnonzero(self._rng(task, _STREAM).random(len(chance)) < chance)
        windows, peak = np.full(len(truth), None), np.full(len(truth), np.nan)
        for i, window in usable_windows(curves.take(chosen), self.config.input.limit_sigma).items():
            windows[chosen[i]], peak[chosen[i]] = window, window.visits.mjd(window.location.peak)
        stands_for = np.divide(1, chance, out=np.zeros(len(chance)), where=pd.notna(windows))
        early = (truth["true_t_peak"] - peak) / (1 + truth["z"])
        kept = truth[["family", "has_excess", "weight", "true_z", "true_point", "peak_flux"]]
        kept = kept.assign(window=windows, stands_for=stands_for, mistaken=early > _MISTAKEN)
        return Block(task, kept)


def inject_mocks(config: Config, settings: ForecastSettings, workers: Workers) -> pd.DataFrame:
    """Those that a census would use, each with `window`, `per_year` and `mistaken`."""
    n = min(config.n, math.isqrt(_ALL_UP_TO * config.n))
    config = config.replace({"n": max(n, FEWEST_PER_SHELL * settings.shells)})
    table = inject_shells(config, settings.replace({"r_x": _WITH_EXCESS}), workers, MockEngine)
    table = table[table["stands_for"] > 0].reset_index(drop=True)
    return table.assign(per_year=table["per_year"] * table["stands_for"])
