"""Every physical model fitted to one excess, each in the bands that it covers."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from eexsim.analyses.fit.causes.discrepancy import WithDiscrepancy
from eexsim.analyses.fit.causes.flashes import Companion, EmulatedGrid, Envelope, grid_models
from eexsim.analyses.fit.causes.mixing import Mixing
from eexsim.analyses.fit.flash import Flash, FlashFit
from eexsim.analyses.fit.sampler import sample
from eexsim.analyses.fit.trials import BestFit, TrialFitter
from eexsim.models.families.physical import physical_families
from eexsim.models.families.tabulated import grid_families
from eexsim.models.family import Family
from eexsim.models.load import load_grid
from eexsim.photometry.bands import get_band
from eexsim.rise.evidence import SMOOTH, evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.population import default_population
from eexsim.rise.shapes import POWER_LAW

PARTICLES = 600
DECISIVE = 3.0  # a difference of log evidence: odds of 20 to 1
MOST_MISFIT = 2.0


class Cause(NamedTuple):
    """One model's fit.

    Attributes:
        log_evidence: Over that of a smooth rise, in the channels `covered`.
        misfit: The mean squared pull of the first days at the best draw, discrepancy included.
        fitted: That draw's flux at each visit of the window, with its smooth rise and baseline.
        draws: Of its parameters.
        log_evidence_shared: That in the channels which all the models cover; NaN without any.
    """

    model: str
    log_evidence: float
    misfit: float
    fitted: np.ndarray
    draws: pd.DataFrame
    covered: np.ndarray
    log_evidence_shared: float = np.nan

    @property
    def fits(self) -> bool:
        """Whether it describes the data, and explains the excess better than nothing does."""
        return self.misfit < MOST_MISFIT and self.log_evidence > DECISIVE


def fit_flash(
    name: str, flash: Flash, best: BestFit, rng: np.random.Generator, covered: np.ndarray
) -> Cause:
    """One of the models that add light."""
    fit = FlashFit(WithDiscrepancy(flash, best), TrialFitter(best, covered=covered))
    found = fit.sample(PARTICLES, rng)
    quality = fit.trials.assess(fit.at_visits(found.best)[0])
    return Cause(name, found.log_evidence, *quality, fit.parameters(found.points), covered)


def _fit_mixing(grid: str, best: BestFit, rng: np.random.Generator, covered: np.ndarray) -> Cause:
    mixing = Mixing(load_grid(grid), best, covered)
    found = sample(mixing.log_likelihood, mixing.size, PARTICLES // 3, rng)
    quality = TrialFitter(best, covered=covered).assess(np.zeros(len(best.light)))
    name = "nickel" + f"_{grid}" * (grid != "turtls")
    return Cause(name, found.log_evidence, *quality, mixing.parameters(found.points), covered)


def _fit_family(
    family: Family, best: BestFit, rng: np.random.Generator, covered: np.ndarray
) -> Cause:
    """A user's models, which are not interpolated: their part of the evidence table."""
    population = default_population(POWER_LAW)
    fitter = Fitter([best.seen_in(covered)], population, best.limit_sigma)
    fitter.g_peaks[0] = best.peak.units * covered
    (table,) = evidence(fitter, [family], family, discrepancy=0.0)
    values = table.sites.log_evidence(population)[:, 0].astype(float)
    posterior = values[SMOOTH + 1 :] - values[SMOOTH] + np.log(family.points["weight"].to_numpy())
    chosen = rng.choice(len(family), 2 * PARTICLES, p=softmax(posterior))
    draws = family.points.iloc[chosen].filter(["model", *family.parameters]).reset_index(drop=True)
    light = table.light(0, 1 + int(posterior.argmax()), best.window.day, best.window.channel)
    quality = TrialFitter(best, covered=covered).assess(light)
    return Cause(family.name, float(logsumexp(posterior)), *quality, draws, covered)


def fit_causes(
    best: BestFit, grid: str | None, families: Sequence[Family], rng: np.random.Generator
) -> list[Cause]:
    """The user's `families` and, given a `grid`, eexsim's own models; the likeliest first.

    A model that covers none of the bands is left out.
    """
    visits = best.window.visits
    observed = np.isin(np.arange(len(visits.bands)), best.window.channel)

    def covered_by(family: Family) -> np.ndarray:
        return observed & [family.covers(get_band(name), visits.z) for name in visits.bands]

    models = [(functools.partial(_fit_family, own), covered_by(own)) for own in families]
    if grid:
        # These are sampled between their models. Any other family is weighed model by model.
        flashes: dict[str, Flash] = {"companion": Companion(best), "circumstellar": Envelope(best)}
        tabulated = grid_families(grid)
        for own in physical_families(grid):
            if own.name in flashes:
                models.append((functools.partial(fit_flash, own.name, flashes[own.name]), observed))
            elif own in tabulated:
                emulated = EmulatedGrid(own, grid_models(own, grid), visits)
                models.append((functools.partial(fit_flash, own.name, emulated), covered_by(own)))
            else:
                models.append((functools.partial(_fit_family, own), covered_by(own)))
        models.append((functools.partial(_fit_mixing, grid), covered_by(tabulated[-1])))
    models = [(fit, covered) for fit, covered in models if covered.any()]
    shared, causes = np.all([covered for _, covered in models], axis=0), []
    for fit, covered in models:
        cause = fit(best, rng, covered)
        if shared.any():  # evidences from different data cannot be compared
            again = cause if (covered == shared).all() else fit(best, rng, shared)
            cause = cause._replace(log_evidence_shared=again.log_evidence)
        causes.append(cause)
    return sorted(causes, key=lambda cause: -cause.log_evidence)
