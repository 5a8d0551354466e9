"""The supernovae on which the census's answers are forecast: every family, on varied smooth rises.

Explosion models will not do for those rises. They differ from each other far more than real
supernovae do, and their ultraviolet light is missing or untested.

A fit costs far more than a simulation. So each supernova is fitted with a known chance, which grows
with what it may teach, and stands for 1 / chance of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.engine import ForecastEngine
from eexsim.analyses.forecast.families import COMPANION, choose_families, ultraviolet_bands
from eexsim.analyses.forecast.follow_up import PEAK_VISITS, follow
from eexsim.analyses.forecast.injections import inject_shells
from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.campaign.engine import Block, Task
from eexsim.config import Config
from eexsim.models.excess import EARLY_DAYS
from eexsim.models.family import Family
from eexsim.photometry.bands import get_band
from eexsim.rise.selection import WAVELENGTHS, select
from eexsim.rise.visits import collect_visits
from eexsim.simulate.family_population import FamilyPopulation
from eexsim.simulate.simulator import Injections
from eexsim.simulate.sources import Sampling
from eexsim.surveys.load import load_survey
from eexsim.workers import Workers

_WITH_EXCESS = 0.7
_PULSES, _COMPANIONS = 1.3, 2.5  # their numbers, over those of another family
_NEAR_EXPLOSION = (-10.0, 15.0)  # rest-frame days of age
_CLEAR = 5.0  # the signal-to-noise ratio of an excess from which it may decide a limit
_LEAST_WORTH = 0.2  # of a supernova without such an excess; and the factor for an undetected one
_CHOICE, _PEAKS = 3, 5  # random streams


def mock_population(config: Config, families: Sequence[Family]) -> FamilyPopulation:
    """Companions are many, since each separation is a question of its own."""
    weights = {own: _COMPANIONS if own.name == COMPANION else 1.0 for own in families}
    settings = config.population.replace({"excess_fraction": _WITH_EXCESS})
    return FamilyPopulation(settings, config.excess, weights, _PULSES)


def lacks_optical(config: Config) -> bool:
    """Whether the survey sees only the ultraviolet, and so needs `PEAK_VISITS`."""
    bands = load_survey(config.survey).bands
    return len(ultraviolet_bands(bands)) == len(bands)


def fit_chances(injections: Injections, population: FamilyPopulation, share: float) -> np.ndarray:
    """Chances that average at most `share`, and are 0 only where the census has no use for one."""
    curves, truth = injections
    dilation = 1 + truth["z"].to_numpy()[curves.owner]
    age = (curves.mjd - truth["t_exp"].to_numpy()[curves.owner]) / dilation
    rest = np.array([get_band(name).wave_eff for name in curves.bands])[curves.band] / dilation
    usable = (WAVELENGTHS[0] <= rest) & (rest <= WAVELENGTHS[1])
    near = usable & (_NEAR_EXPLOSION[0] < age) & (age < _NEAR_EXPLOSION[1])
    early = curves.keep_rows(usable & (age > 0) & (age < EARLY_DAYS))
    extra = population.extra_flux(
        truth, Sampling(early.offsets, early.mjd, early.band, early.bands)
    )
    power = np.bincount(early.owner, (extra / early.fluxerr) ** 2, len(curves))
    worth = _LEAST_WORTH + power / (power + _CLEAR**2)
    worth *= np.where(truth["peak_flux"] > 0, 1.0, _LEAST_WORTH)
    worth *= np.bincount(curves.owner, near, len(curves)) > 0
    return np.minimum(worth * share * len(truth) / max(worth.sum(), _LEAST_WORTH**2), 1.0)


class MockEngine(ForecastEngine):
    """Keeps the `window` of some of the supernovae that a census would use."""

    def population(self, bands: Sequence[str]) -> FamilyPopulation:
        return mock_population(self.config, choose_families(self.whole, bands).families)

    def checksums(self, simulating: bool = True) -> dict[str, dict[str, str]]:
        return {"simulation": self.simulator.checksums}

    def inject(self, task: Task) -> Injections:
        injections = super().inject(task)
        if not lacks_optical(self.config):
            return injections
        start, rng = injections.truth["t_exp"].to_numpy(), self._rng(task, _PEAKS)
        return follow(injections, PEAK_VISITS, start, self.simulator, rng)

    def analyse(self, task: Task, injections: Injections) -> Block:
        (curves, truth), population = injections, cast(FamilyPopulation, self.simulator.population)
        chance = fit_chances(injections, population, self.settings.fitted_share)
        chosen = np.flatnonzero(self._rng(task, _CHOICE).random(len(chance)) < chance)
        visits = collect_visits(curves.take(chosen), WAVELENGTHS)
        windows = np.full(len(truth), None)
        for i, own in select(visits, self.config.input.limit_sigma).used.items():
            windows[chosen[i]] = own.window
        stands_for = np.divide(1, chance, out=np.zeros(len(chance)), where=pd.notna(windows))
        kept = truth[["family", "has_excess", "weight", "true_z", "peak_flux"]]
        return Block(task, kept.assign(window=windows, stands_for=stands_for))


def inject_mocks(config: Config, settings: ForecastSettings, workers: Workers) -> pd.DataFrame:
    """Those that a census would use, each with its `window` and the number `per_year` like it."""
    table = inject_shells(config, settings.replace({"r_x": _WITH_EXCESS}), workers, MockEngine)
    table = table[table["stands_for"] > 0].reset_index(drop=True)
    return table.assign(per_year=table["per_year"] * table["stands_for"])
