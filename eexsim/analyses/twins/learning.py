"""What a sample teaches its twins: the population of smooth rises, and each supernova's noise."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from eexsim.analyses.census.sample import choose, name_samples
from eexsim.config import Config
from eexsim.core.errors import EexsimError, first_few
from eexsim.models.families.generic import search_family
from eexsim.photometry.lightcurves import LightCurves
from eexsim.rise.evidence import evidence
from eexsim.rise.pooling.learning import learn_population
from eexsim.rise.pooling.merging import Merger
from eexsim.rise.pooling.mixture import Mixture
from eexsim.rise.population import SmoothPopulation, default_population
from eexsim.rise.prepare import PreparedSupernova
from eexsim.rise.shapes import POWER_LAW, ROUNDED
from eexsim.rise.stored import read_population, spaced_draws
from eexsim.simulate.settings import PopulationSettings

_SWEEPS = 45
_OF_MODELS = ("smooth_weights", "salt", "parametric", "circumstellar", "host_ebv_mean", "host_rv")
_MOST_UNMEASURED = 0.1  # of the analysed supernovae


class TooFewSupernovae(EexsimError):
    """The sample cannot teach a population."""


class SamplePopulation(NamedTuple):
    """Draws from the posterior of the smooth population, and the supernovae behind it by name."""

    rises: list[SmoothPopulation]
    prepared: dict[str, PreparedSupernova]

    def warnings(self, analysed: pd.Series) -> list[str]:
        """One, if many of the supernovae with these names taught nothing."""
        unmeasured = analysed[~analysed.isin(list(self.prepared))]
        if len(unmeasured) <= _MOST_UNMEASURED * len(analysed):
            return []
        return [
            f"a census would leave out {len(unmeasured)} of the {len(analysed)} analysed "
            f"supernovae ({first_few(unmeasured)}). Their twins have the configured noise, so the "
            "false positives may be too few, and R_x too high. `eexsim census` gives the reasons."
        ]


def asks_for_models(config: Config) -> str:
    """The first setting that only whole models can obey; empty if there is none."""
    own, usual = config.population, PopulationSettings()
    changed = {
        "excess.labelling": config.excess.labelling != "physical",
        **{f"population.{key}": getattr(own, key) != getattr(usual, key) for key in _OF_MODELS},
        "population.custom": not all(model.has_excess for model in own.custom.values()),
    }
    return next((key for key in changed if changed[key]), "")


def learn(lightcurves: LightCurves, sources: Any, config: Config) -> SamplePopulation:
    """As a census would; or with the rises of `population.census`, if it names one."""
    with threadpool_limits(1):
        try:
            sample = choose(lightcurves, name_samples(lightcurves, sources), None, config)
        except EexsimError as error:
            raise TooFewSupernovae(str(error)) from None
        prepared = dict(zip(sample.used["name"], sample.prepared, strict=True))
        if config.population.census is not None:
            return SamplePopulation(read_population(config.population.census), prepared)
        windows, chains = [own.window for own in sample.prepared], []
        for form in (POWER_LAW, ROUNDED):
            fitter = learn_population(windows, default_population(form), config.input.limit_sigma)
            mixture = Mixture(Merger(evidence(fitter, [search_family()])[0], fitter.population))
            rng = np.random.default_rng([config.seed, form])
            chains.append(mixture.sample(_SWEEPS, rng).populations)
    return SamplePopulation(spaced_draws(chains), prepared)
