"""One block of a forecast: as the survey and any follow-up see it, with the published detectors."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eexsim.analyses.forecast.families import choose_families, ultraviolet_bands
from eexsim.analyses.forecast.follow_up import alert_dates, follow
from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.analyses.forecast.spectroscopy import peak_flux
from eexsim.campaign.engine import Block, Engine, Task, make_simulator
from eexsim.config import Config
from eexsim.photometry.lightcurves import LightCurves, magnitude_to_flux
from eexsim.simulate.family_population import PULSES, FamilyPopulation
from eexsim.simulate.population import Population
from eexsim.simulate.simulator import COVERAGE_COLUMNS, Injections, Simulator
from eexsim.simulate.sky_term import sky_from_errors
from eexsim.surveys.load import load_survey

_KEPT = [
    *("z", "true_z", "status", "family", "model", "has_excess", "excess_removed", "weight"),
    *("t_exp", "t_first_5sigma", "n_5sigma", "n_points", "search_band", *COVERAGE_COLUMNS),
]
_HOSTS, _FOLLOW_UP = 1, 4  # random streams


def add_host_noise(
    curves: LightCurves, mean: float, source_term: float, rng: np.random.Generator
) -> LightCurves:
    """Each host adds a multiple of the sky's variance, drawn exponentially with this `mean`."""
    sky = sky_from_errors(curves.flux, curves.fluxerr, source_term)
    host = sky * np.sqrt(rng.exponential(mean, len(curves)))[curves.owner]
    flux = curves.flux + host * rng.standard_normal(len(host))
    return replace(curves, flux=flux, fluxerr=np.hypot(curves.fluxerr, host))


def observed_bands(config: Config, settings: ForecastSettings) -> list[str]:
    """The survey's and the follow-up's."""
    return list(dict.fromkeys([*load_survey(config.survey).bands, *settings.follow_up.depth]))


class ForecastEngine(Engine):
    """Keeps the columns that a forecast needs, with `peak_flux` and `followed`.

    Args:
        whole: The survey's configuration, if `config` is that of one redshift shell.
    """

    in_process_below = 3000

    def __init__(
        self, config: Config, settings: ForecastSettings, whole: Config | None = None
    ) -> None:
        super().__init__(config)
        self.settings, self.whole = settings, whole or config

    @functools.cached_property
    def simulator(self) -> Simulator:
        simulator = make_simulator(self.config)
        if population := self.population(observed_bands(self.config, self.settings)):
            simulator.population = population
        return simulator

    def population(self, bands: Sequence[str]) -> Population | None:
        """In the ultraviolet, the families that are known there replace the configuration's."""
        if not ultraviolet_bands(bands):
            return None
        weights = dict.fromkeys(choose_families(self.whole, bands).families, 1.0)
        return FamilyPopulation(self.config.population, self.config.excess, weights, not weights)

    def _rng(self, task: Task, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, task.number, stream])

    def inject(self, task: Task) -> Injections:
        curves, truth = super().inject(task)
        if mean := self.settings.host_noise:
            source_term = self.config.noise.source_term
            curves = add_host_noise(curves, mean, source_term, self._rng(task, _HOSTS))
        truth = truth.assign(peak_flux=peak_flux(curves))
        plan, alerts = self.settings.follow_up, alert_dates(curves, truth["t_exp"].to_numpy())
        truth = truth.assign(followed=np.isfinite(alerts) & bool(plan.visits))
        if plan.visits:
            rng = self._rng(task, _FOLLOW_UP)
            curves = follow(
                Injections(curves, truth), plan, alerts, self.simulator, rng
            ).lightcurves
        if self.settings.saturation is not None:
            curves = curves.keep_rows(curves.flux < magnitude_to_flux(self.settings.saturation))
        return Injections(curves, truth)

    def analyse(self, task: Task, injections: Injections) -> Block:
        table = super().analyse(task, injections).table
        return Block(task, table[[*_KEPT, "peak_flux", "followed", f"flag_{self.settings.method}"]])


class ExcessMix(NamedTuple):
    """The shares of the injected excesses by the census's families, and those that it lacks."""

    shares: dict[str, float]
    left_out: list[str]


def excess_mix(config: Config, settings: ForecastSettings) -> ExcessMix:
    """If the census has none of the configuration's families, the excesses are pulses."""
    families = choose_families(config, observed_bands(config, settings)).families
    known = {own.name.removesuffix(f"_{config.population.grid}"): own.name for own in families}
    known[PULSES], groups = PULSES, ForecastEngine(config, settings).simulator.population.shares
    injected = {name: share for (name, has_excess), share in groups.items() if has_excess}
    named = {name: known.get(name, name) for name in injected}
    kept = {own: injected[name] for name, own in named.items() if own in known.values()}
    shares = {name: share / sum(kept.values()) for name, share in kept.items()}
    return ExcessMix(shares or {PULSES: 1.0}, [name for name in named if named[name] not in kept])
