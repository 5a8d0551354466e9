"""All that a census takes from its evidence tables, for one form of smooth rise.

The tables are most of a census's memory, so none is kept.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eexsim.models.families.generic import GENERIC
from eexsim.models.family import Family
from eexsim.rise.evidence import SMOOTH, Evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.pooling.learning import oddness
from eexsim.rise.pooling.mixture import Draws, Mixture
from eexsim.rise.pooling.pool import Pool, Question
from eexsim.rise.pooling.r_x import (
    HEADLINE,
    LEAST_DURATIONS,
    THRESHOLDS,
    above,
    exclusion_map,
    limit_errors,
    sample_until_steady,
)
from eexsim.rise.pooling.share import best_mixture, gain, profile_share

# At which a supernova's posterior is kept.
HEIGHTS = np.unique([0.0, *THRESHOLDS, *np.geomspace(0.005, 1.5, 120).round(4)])
PLOTTED_DAYS = np.append(np.linspace(-10, 5, 151), np.arange(6, 33))  # from 10% of the peak
LEAST_GAIN = 10.0  # the log likelihood ratio that a detected family needs
HARDEST = -1.0  # in place of a least duration: only the shortest and lowest excess that counts
_OTHER_RIVALS = 0.02  # the weight of the prior, beside the shares that were learned


class BestFits(NamedTuple):
    """Each supernova with its likeliest excess, if it more likely has one above 2% than not.

    Attributes:
        light, parameters: Flat, as the fitter lays them out.
        onset: The day on which the excess starts; NaN without one.
    """

    light: np.ndarray
    parameters: np.ndarray
    onset: np.ndarray


class LikeliestFits(NamedTuple):
    """Each supernova with its likeliest excess above 2%, however unlikely that is.

    Attributes:
        light, parameters: As in `BestFits`.
        curves: Each one's extra light, as (channels, `PLOTTED_DAYS`).
    """

    light: np.ndarray
    parameters: np.ndarray
    curves: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class Measurement:
    """The posterior in one smooth form.

    Attributes:
        kinds, draws: The mixture's.
        limit_errors: See the function of that name.
        curves: The profile of every question's share.
        strict_curves: Those of the families that gain `LEAST_GAIN`, if the low excesses that the
            mixture found are their rival. Such excesses may only mend the smooth rise's foot.
        best_log_posterior: That of the mixture's mean, on the scale of the `curves`.
        sides: (2, supernovae) likelihoods without and with an excess, by a family's name or by a
            least duration and a threshold.
        below: (`HEIGHTS`, supernovae) the probability that an excess is no higher.
        log_bayes_factor: For a generic excess above 2%, against none, whatever the sample holds.
        informative: Whether a supernova's data say anything about its height.
        oddness: Its probability of lying outside the main population of smooth rises.
    """

    fitter: Fitter
    kinds: pd.DataFrame
    draws: Draws
    limit_errors: np.ndarray
    curves: dict[Question, np.ndarray]
    strict_curves: dict[Question, np.ndarray]
    best_log_posterior: float
    sides: dict[Any, np.ndarray]
    below: np.ndarray
    log_bayes_factor: np.ndarray
    informative: np.ndarray
    oddness: np.ndarray
    best: BestFits
    likeliest: LikeliestFits

    def r_x(
        self, heights: Sequence[float], least_duration: float = 0.0, blending: bool = True
    ) -> np.ndarray:
        """(draws, heights), with or without the excesses that blend into a rise."""
        return self.draws.total(above(self.kinds, heights, least_duration, blending))


def measure(
    fitter: Fitter, families: Sequence[Family], sweeps: int, rng: np.random.Generator
) -> Measurement:
    """`fitter` holds the population that the sample has taught."""
    pool = Pool(fitter, families)
    curves = {question: pool.curve(question) for question in pool.masks}
    exclusion = exclusion_map({question: [curve] for question, curve in curves.items()})
    hopeful = {
        q: pool.excess(q) for q in curves if q.family != GENERIC and gain(curves[q]) >= LEAST_GAIN
    }
    by_family = {family.name: _family_sides(pool, family.name) for family in families}
    pool.drop_families()

    mixture, table = Mixture(pool.generic), pool.generic_table
    draws = sample_until_steady(mixture, exclusion, sweeps, rng)
    shares, posterior = mixture.mean_shares(draws), mixture.responsibility(draws)
    rows, likelihood = mixture.kinds[: len(shares)], mixture.likelihood[: len(shares)]
    prior, excesses = np.append(0.0, table.family.points["weight"]), np.append(0.0, shares[1:])
    learned = best_mixture(pool.smooth, pool.generic.rows(excesses), pool.population)
    low = excesses * (1 - above(rows, [HEADLINE])[:, 0])
    foot = pool.generic.rows(low + _OTHER_RIVALS * prior)

    def bayes_factor(height: float, least_duration: float = 0.0) -> np.ndarray:
        weight = above(rows, [height], least_duration)[:, 0] * prior
        return np.asarray(weight / weight.sum() @ likelihood / likelihood[SMOOTH])

    favour, counted = bayes_factor(THRESHOLDS[0]), above(rows, THRESHOLDS[:1]).astype(np.float32)
    likeliest, chance = (posterior * counted).argmax(axis=0), counted[:, 0] @ posterior
    chosen = np.where(chance > 0.5, likeliest, SMOOTH)
    onset = np.where(chance > 0.5, table.onset[chosen, np.arange(len(fitter))], np.nan)
    return Measurement(
        fitter=fitter,
        kinds=mixture.kinds,
        draws=draws,
        limit_errors=limit_errors(mixture, draws, exclusion),
        curves=curves,
        strict_curves={
            q: profile_share(pool.smooth, own, foot, pool.population) for q, own in hopeful.items()
        },
        best_log_posterior=learned.log_posterior,
        sides={**by_family, **_generic_sides(rows, likelihood, shares, prior)},
        below=_cumulative(table, posterior),
        log_bayes_factor=np.log(favour),
        informative=(favour > 3) | (bayes_factor(0.1, LEAST_DURATIONS[1]) < 1 / 3),
        oddness=oddness(table, pool.population, shares),
        best=BestFits(*table.refit(chosen), onset),
        likeliest=_with_curves(table, likeliest),
    )


def _family_sides(pool: Pool, name: str) -> np.ndarray:
    both = pool.smooth, pool.mergers[name].points()
    log_evidence = np.array([own.log_evidence(pool.population) for own in both], float)
    return np.asarray(np.exp(np.maximum(log_evidence - log_evidence.max(axis=0), -50)))


def _generic_sides(
    kinds: pd.DataFrame, likelihood: np.ndarray, shares: np.ndarray, prior: np.ndarray
) -> dict[Any, np.ndarray]:
    """By least duration and threshold; `likelihood` is (kinds, supernovae)."""
    sides, shortest = {}, kinds["duration"] == kinds["duration"][1:].min()
    for least in LEAST_DURATIONS:
        for threshold, part in zip(THRESHOLDS, above(kinds, THRESHOLDS, least).T, strict=True):
            weights = np.array([1 - part, part]) * (shares + _OTHER_RIVALS * prior)
            sides[least, threshold] = weights / weights.sum(axis=1, keepdims=True) @ likelihood
    for threshold in THRESHOLDS:
        hardest = prior * (kinds["height_from"] == threshold) * shortest
        sides[HARDEST, threshold] = np.array(
            [likelihood[SMOOTH], hardest / hardest.sum() @ likelihood]
        )
    return sides


def _cumulative(table: Evidence, posterior: np.ndarray) -> np.ndarray:
    """A generic point's scale is its height."""
    counts = [
        np.bincount(np.searchsorted(HEIGHTS[:-1], scale), weight, len(HEIGHTS))
        for scale, weight in zip(table.scale.T, posterior.T, strict=True)
    ]
    return np.cumsum(counts, axis=1).T


def _with_curves(table: Evidence, rows: np.ndarray) -> LikeliestFits:
    curves = []
    for i, window in enumerate(table.fitter.windows):
        channel, day = np.meshgrid(range(len(window.visits.bands)), PLOTTED_DAYS, indexing="ij")
        light = table.light(i, rows[i], window.location.tenth + day.ravel(), channel.ravel())
        curves.append(light.reshape(day.shape))
    return LikeliestFits(*table.refit(rows), curves)
