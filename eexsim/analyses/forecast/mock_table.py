"""`MockTable`: the evidence of some simulated supernovae, as a model of a sample of any size.

Let the mocks be drawn from hypotheses in shares pi, and mock i stand for c_i real supernovae. Then
a real one under hypothesis k looks like mock i with a probability in proportion to

    c_i L_ik / sum_j pi_j L_ij.

The c_i are adjusted until each of these sums to 1, so the mocks' own noise favours no share,
however large the sample. The smooth population is left free as in a census: a change t of its
parameters multiplies each probability by exp(t . score), and they are normalised again.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from eexsim.rise.pooling.merging import Hypothesis
from eexsim.rise.population import (
    N_VARYING,
    ODD_PRIOR,
    PRIOR_COUNT,
    SmoothPopulation,
    prior_of_mean,
)

SMOOTH, RIVAL, FIRST_QUESTION = 0, 1, 2  # rows: no excess, any generic one, and the families
_NEWTON_STEPS, _MOST_TILT = 4, 30.0
_STIFFNESS = 0.01  # keeps hypotheses that hardly differ from bending the weights
_LEAST_TOTAL = 0.75  # of a row's probabilities; less is not the mocks' noise


class MockTable(NamedTuple):
    """The mocks' evidence for some hypotheses.

    Attributes:
        likelihood: (hypotheses, mocks), with each mock's greatest at 1.
        scores: (hypotheses, mocks, parameters) the derivatives of its logarithm by the smooth
            population's parameters, in units of their prior's widths.
    """

    likelihood: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, hypotheses: Sequence[Hypothesis], population: SmoothPopulation) -> MockTable:
        """Under the population that the mocks have taught."""
        at = np.array([own.log_evidence(population) for own in hypotheses], float)
        scores = np.array([population_scores(own, population) for own in hypotheses], np.float32)
        return cls(np.exp(np.maximum(at - at.max(axis=0), -50)), scores)

    def chances(self, drawn: np.ndarray, stands_for: np.ndarray) -> np.ndarray:
        """The rows as probabilities.

        A row may fall far short of 1, if no mock is like some of its excesses. So each row gets
        one more mock for those, which no other hypothesis could give.
        """
        ratios = self.likelihood / (drawn @ self.likelihood)
        whole = ratios @ stands_for >= _LEAST_TOTAL * ratios[0] @ stands_for
        chance = ratios * _calibrated(stands_for, ratios[whole] - ratios[0])
        chance /= np.where(whole, chance.sum(axis=1), chance[0].sum())[:, None]
        missing = np.diag((1 - chance.sum(axis=1)).clip(0) * ~whole)
        chance = np.hstack([chance, missing + 1e-12 * missing.sum(axis=0) + 1e-30])
        return np.asarray(chance / chance.sum(axis=1, keepdims=True))

    def as_model(self, drawn: np.ndarray, stands_for: np.ndarray) -> MockTable:
        """With its `chances`, and scores that average to zero under them."""
        chance = self.chances(drawn, stands_for)
        scores = np.pad(self.scores, [(0, 0), (0, len(chance)), (0, 0)])
        return MockTable(chance, scores - chance.astype(np.float32)[:, None] @ scores)

    def mixed_scores(self, shares: np.ndarray) -> np.ndarray:
        """(mocks, parameters) of a mixture of the hypotheses."""
        used = np.flatnonzero(shares)
        parts = shares[used, None] * self.likelihood[used]
        parts = (parts / parts.sum(axis=0)).astype(np.float32)
        return np.asarray(np.einsum("ki,kip->ip", parts, self.scores[used]))

    def log_likelihood(self, shares: np.ndarray, samples: Samples) -> np.ndarray:
        """(sizes, samples and resamples) under `shares`, with the smooth population at its best.

        That is found for each size without noise, which is exact to second order.
        """
        used, sizes = np.flatnonzero(shares), samples.sizes[:, None]
        plain, scores = self.likelihood[used, None], self.scores[used]
        chance, away = samples.chance.astype(np.float32), self.mixed_scores(shares)
        away = away - chance @ away
        values, axes = np.linalg.eigh((away.T * chance) @ away)

        def evaluate(move: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            tilt = move.astype(np.float32) @ scores.transpose(0, 2, 1)
            moved = plain * np.exp(tilt.clip(-_MOST_TILT, _MOST_TILT))
            moved /= moved.sum(axis=-1, keepdims=True)
            parts = shares[used, None, None] * moved
            ratio = np.log(parts.sum(axis=0) / samples.chance)
            parts *= samples.chance / parts.sum(axis=0)
            parts -= parts.sum(axis=-1, keepdims=True) * moved
            slope = sizes * (parts.astype(np.float32) @ scores).sum(axis=0) - move
            return (sizes * ratio) @ samples.chance - 0.5 * (move**2).sum(axis=1), slope, ratio

        move, length = np.zeros((len(sizes), len(axes))), np.ones_like(sizes)
        best = evaluate(move)
        for _ in range(_NEWTON_STEPS):
            trial = move + length * (best[1] @ axes / (sizes * values.clip(0) + 1)) @ axes.T
            found = evaluate(trial)
            better = found[0] > best[0]
            for old, new in zip((move, *best), (trial, *found), strict=True):
                old[better] = new[better]
            length[~better] /= 3
        typical, _, ratio = best
        noise = (samples.noise @ ratio.astype(np.float32)[..., None])[..., 0]
        # A mock's part of the relative entropy. The last few stand for no mock, and are held.
        part = (np.expm1(ratio) - ratio)[:, : -len(shares)]
        moved = -sizes * (part @ (samples.resampled - samples.chance)[:, : -len(shares)].T)
        noise = noise + move @ samples.prior_pull.T
        return np.asarray(typical[:, None] + np.hstack([noise, moved]))


class Samples(NamedTuple):
    """Samples of several sizes from one truth.

    Attributes:
        chance: Each mock's probability under that truth.
        noise: (sizes, samples, mocks) how much more often than expected each is in each sample.
        prior_pull: (samples, parameters) how far the true population lies from its prior.
        resampled: (resamples, mocks) the `chance` that other mocks might have given. Each makes one
            more sample, without noise.
    """

    sizes: np.ndarray
    chance: np.ndarray
    noise: np.ndarray
    prior_pull: np.ndarray
    resampled: np.ndarray

    @classmethod
    def draw(
        cls,
        model: MockTable,
        chance: np.ndarray,
        sizes: np.ndarray,
        n: int,
        rng: np.random.Generator,
    ) -> Samples:
        """`n` of each size."""
        expected = np.outer(sizes, chance)[:, None]
        noise = rng.poisson(expected, (len(sizes), n, len(chance))) - expected
        pull = rng.standard_normal((n, model.scores.shape[2]))
        return cls(sizes, chance, noise.astype(np.float32), pull, np.empty((0, len(chance))))


def _calibrated(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The nearest weights in relative entropy under which each row of `values` averages 0."""

    def cost(tilt: np.ndarray) -> tuple[float, np.ndarray]:
        exponent = tilt @ values
        tilted = weights * np.exp(exponent - exponent.max())
        value = exponent.max() + np.log(tilted.sum()) + 0.5 * _STIFFNESS * tilt @ tilt
        return value, values @ tilted / tilted.sum() + _STIFFNESS * tilt

    tilt = minimize(cost, np.zeros(len(values)), jac=True, method="L-BFGS-B").x
    return np.asarray(softmax(np.log(weights) + tilt @ values) + 1e-30)


def population_scores(hypothesis: Hypothesis, population: SmoothPopulation) -> np.ndarray:
    """(mocks, parameters) by its mean, the root of its covariance, and the odds of the odd ones."""
    sites, odd_share = hypothesis.sites, population.odd_share
    given = sites.conditioned(population)
    unit = np.linalg.inv(np.linalg.cholesky(population.covariance))
    axes = np.linalg.cholesky(prior_of_mean(population.form).covariance)
    away = sites.origin + given.unwhiten(given.whiten(sites.gradient[0])) - population.mean[:, None]
    by_mean = axes.T @ population.precision @ away
    away, spread = unit @ away, unit @ given.root
    row, column = np.tril_indices(N_VARYING)
    own = (row == column)[:, None]
    moments = away[row] * away[column] + (spread[:, row] * spread[:, column]).sum(axis=0)
    by_root = (moments - own) / np.sqrt(PRIOR_COUNT * (1 + own))
    odd = odd_share * np.exp(hypothesis.odd - hypothesis.log_evidence(population))
    by_odds = (odd - odd_share) / np.sqrt(np.prod(ODD_PRIOR) / sum(ODD_PRIOR))
    return np.vstack([(1 - odd) * by_mean, (1 - odd) * by_root, by_odds]).T
