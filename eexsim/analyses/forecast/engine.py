"""One block of a forecast: the published detectors on all of it, the census's fit on a part."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.families import choose_families, ultraviolet_bands
from eexsim.analyses.forecast.fits import fit_some, peak_flux
from eexsim.analyses.forecast.follow_up import PEAK_VISITS, alert_dates, follow
from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.campaign.engine import Block, Engine, Task, make_simulator
from eexsim.config import Config
from eexsim.photometry.lightcurves import LightCurves, magnitude_to_flux
from eexsim.simulate.family_population import FamilyPopulation
from eexsim.simulate.population import Population
from eexsim.simulate.simulator import COVERAGE_COLUMNS, Injections, Simulator
from eexsim.simulate.sky_term import sky_from_errors
from eexsim.surveys.load import load_survey

_KEPT = [
    *("z", "true_z", "status", "family", "model", "has_excess", "excess_removed", "weight"),
    "excess_share",
    *("t_exp", "t_first_5sigma", "n_5sigma", "n_points", "search_band", *COVERAGE_COLUMNS),
]
_HOSTS, _FITS, _FOLLOW_UP, _PEAKS = 1, 2, 4, 5  # random streams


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


def lacks_optical(config: Config) -> bool:
    """Whether the survey sees only the ultraviolet."""
    bands = load_survey(config.survey).bands
    return len(ultraviolet_bands(bands)) == len(bands)


class ForecastEngine(Engine):
    """Keeps the columns that a forecast needs, with `peak_flux` and those of the fit.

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
        if not (ultraviolet := ultraviolet_bands(bands)):
            return None
        families = choose_families(self.whole, ultraviolet, every_band=True).families
        weights = dict.fromkeys(families, 1.0)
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
            curves = follow(Injections(curves, truth), plan, alerts, self.simulator, rng).lightcurves
        if self.settings.saturation is not None:
            curves = curves.keep_rows(curves.flux < magnitude_to_flux(self.settings.saturation))
        return Injections(curves, truth)

    def for_census(self, task: Task, injections: Injections) -> Injections:
        """With `PEAK_VISITS`, if the survey has no optical band of its own."""
        if not lacks_optical(self.config):
            return injections
        start, rng = injections.truth["t_exp"].to_numpy(), self._rng(task, _PEAKS)
        return follow(injections, PEAK_VISITS, start, self.simulator, rng)

    def analyse(self, task: Task, injections: Injections) -> Block:
        table = super().analyse(task, injections).table
        share, rng = self.settings.fitted_share, self._rng(task, _FITS)
        fits = fit_some(self.for_census(task, injections), share, self.config.input.limit_sigma, rng)
        kept = table[[*_KEPT, "peak_flux", "followed", f"flag_{self.settings.method}"]]
        return Block(task, pd.concat([kept, fits], axis=1))
