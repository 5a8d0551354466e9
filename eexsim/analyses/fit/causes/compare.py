"""Every physical model fitted to one excess, and the companions that a smooth rise excludes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp, ndtri

from eexsim.analyses.fit.causes.discrepancy import N_SHARED, Loosened
from eexsim.analyses.fit.causes.flashes import SEPARATIONS, Companion, Emulated, Envelope, Flash
from eexsim.analyses.fit.causes.mixing import Mixing
from eexsim.analyses.fit.causes.sampler import sample
from eexsim.analyses.fit.causes.trials import Trials
from eexsim.analyses.fit.posterior import BestFit
from eexsim.models.load import load_counterparts, load_grid

PARTICLES = 400
DECISIVE = 3.0  # a difference of log evidence: odds of 20 to 1
CURVE_DAYS = np.linspace(-9, 6, 151)
SHARES_OF_ANGLES = (0.5, 0.9)
_MOST_MISFIT = 2.0
_EXCLUDED = 0.05  # a likelihood ratio


class Cause(NamedTuple):
    """One model's fit.

    Attributes:
        log_evidence: Over that of a smooth rise.
        misfit: The mean squared pull of the first days at the best draw, discrepancy included.
        draws: Of its parameters.
        curves: (channels, CURVE_DAYS) its best draw's light, in the window's units.
    """

    model: str
    log_evidence: float
    misfit: float
    draws: pd.DataFrame
    curves: np.ndarray

    @property
    def fits(self) -> bool:
        """Whether it describes the data, and explains the excess better than nothing does."""
        return self.misfit < _MOST_MISFIT and self.log_evidence > DECISIVE


def fit_flash(name: str, flash: Flash, trials: Trials, rng: np.random.Generator) -> Cause:
    """One of the models that add light."""
    model = Loosened(flash, trials)
    found = sample(model.log_likelihood, model.size, PARTICLES, rng)
    best = found.points[[(found.log_likelihood - 0.5 * (found.points**2).sum(axis=1)).argmax()]]
    misfit = trials.misfit(model.light(best, trials.day, trials.channel)[0])
    channels = range(len(trials.best.absolute))
    curves = np.array(
        [model.light(best, CURVE_DAYS, np.full(len(CURVE_DAYS), c))[0] for c in channels]
    )
    draws = model.parameters(found.points)
    return Cause(name, found.log_evidence, misfit, draws, curves / trials.best.absolute[:, None])


def fit_causes(
    best: BestFit, grid: str, limit_sigma: float, rng: np.random.Generator
) -> list[Cause]:
    """From the likeliest to the least likely."""
    trials, visits = Trials(best, PARTICLES, limit_sigma), best.window.visits
    flashes: dict[str, Flash] = {"companion": Companion(trials), "circumstellar": Envelope(trials)}
    for family in ("double_detonation", "clump"):
        flashes[family] = Emulated(
            load_grid(grid), load_counterparts(grid), family, visits.bands, visits.z
        )
    causes = [fit_flash(name, flash, trials, rng) for name, flash in flashes.items()]
    mixing = Mixing(load_grid(grid), trials)
    found = sample(mixing.log_likelihood, mixing.size, PARTICLES, rng)
    misfit, dark = trials.misfit(np.zeros(len(trials.day))), np.zeros_like(causes[0].curves)
    causes.append(
        Cause("nickel", found.log_evidence, misfit, mixing.parameters(found.points), dark)
    )
    return sorted(causes, key=lambda cause: -cause.log_evidence)


def separation_limits(best: BestFit, limit_sigma: float, rng: np.random.Generator) -> pd.DataFrame:
    """A companion's likelihood over that of none, against its separation.

    A column for each of `SHARES_OF_ANGLES` holds it at the angle within which that share of all
    directions lies. The explosion time and the discrepancy are averaged over.
    """
    shares, n = np.linspace(0.02, 0.98, 15), 48
    trials = Trials(best, n * 5, limit_sigma)
    model, shared = Loosened(Companion(trials), trials), rng.standard_normal((n, N_SHARED))
    table = pd.DataFrame(
        {"separation": SEPARATIONS[0] * (SEPARATIONS[1] / SEPARATIONS[0]) ** shares}
    )
    for angle in SHARES_OF_ANGLES:
        own = np.column_stack([np.repeat(ndtri(shares), n), np.full(n * len(shares), ndtri(angle))])
        values = model.log_likelihood(np.hstack([np.tile(shared, (len(shares), 1)), own]))
        table[angle] = np.exp(
            np.clip(logsumexp(values.reshape(-1, n), axis=1) - np.log(n), -30, 30)
        )
    return table


def least_excluded(limits: pd.DataFrame, angle: float) -> float:
    """The separation in cm beyond which every one is excluded; NaN if the widest is allowed."""
    allowed = np.flatnonzero(limits[angle] >= _EXCLUDED)
    if not len(allowed):
        return float(limits["separation"].iloc[0])
    if allowed[-1] == len(limits) - 1:
        return np.nan
    pair = np.log(limits.iloc[[allowed[-1] + 1, allowed[-1]]])
    return float(np.exp(np.interp(np.log(_EXCLUDED), pair[angle], pair["separation"])))
