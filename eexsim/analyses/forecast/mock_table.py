"""`MockTable`: the evidence of some simulated supernovae, as a model of a sample of any size.

Let the mocks be drawn from hypotheses in shares pi, and mock i stand for c_i real supernovae. Then
a real one under hypothesis k looks like mock i with a probability in proportion to

    c_i L_ik / sum_j pi_j L_ij.

The c_i are adjusted until each of these sums to 1, so the mocks' own noise favours no share,
however large the sample. The smooth population is left free as in a census: a change t of its
parameters multiplies each probability by exp(t . score), and they are normalised again.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, logsumexp, softmax

from eexsim.rise.pooling.merging import Hypothesis
from eexsim.rise.population import (
    N_VARYING,
    ODD_PRIOR,
    PRIOR_COUNT,
    SmoothPopulation,
    prior_of_mean,
)

_NEWTON_STEPS, _MOST_TILT = 4, 30.0
_STIFFNESS = 0.01  # keeps hypotheses that hardly differ from bending the weights
_LEAST_TOTAL = 0.75  # of a row's probabilities; less is not the mocks' noise
_STEP = 0.03  # of the population's widths, for the derivatives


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

        def log_evidence(under: SmoothPopulation) -> np.ndarray:
            return np.array([own.log_evidence(under) for own in hypotheses], float)

        at = log_evidence(population)
        scores = [(log_evidence(moved) - at) / step for moved, step in _neighbours(population)]
        likelihood = np.exp(np.maximum(at - at.max(axis=0), -50))
        return cls(likelihood, np.stack(scores, axis=-1).astype(np.float32))

    def as_model(self, drawn: np.ndarray, stands_for: np.ndarray) -> MockTable:
        """With rows that are probabilities, and scores that average to zero under them.

        A row may fall far short of 1, since its brightest flashes are misread or lost. So each row
        gets one more mock for those, which no other hypothesis could give.
        """
        ratios = self.likelihood / (drawn @ self.likelihood)
        whole = ratios @ stands_for >= _LEAST_TOTAL * ratios[0] @ stands_for
        chance = ratios * _calibrated(stands_for, ratios[whole] - ratios[0])
        chance /= np.where(whole, chance.sum(axis=1), chance[0].sum())[:, None]
        missing = np.diag((1 - chance.sum(axis=1)).clip(0) * ~whole)
        chance = np.hstack([chance, missing + 1e-12 * missing.sum(axis=0) + 1e-30])
        chance /= chance.sum(axis=1, keepdims=True)
        scores = np.pad(self.scores, [(0, 0), (0, missing.shape[1]), (0, 0)])
        mean = np.einsum("ki,kip->kp", chance.astype(np.float32), scores)
        return MockTable(chance, scores - mean[:, None])

    def mixed_scores(self, shares: np.ndarray) -> np.ndarray:
        """(mocks, parameters) of a mixture of the hypotheses."""
        used = np.flatnonzero(shares)
        parts = shares[used, None] * self.likelihood[used]
        parts = (parts / parts.sum(axis=0)).astype(np.float32)
        return np.asarray(np.einsum("ki,kip->ip", parts, self.scores[used]))

    def log_likelihood(self, shares: np.ndarray, samples: Samples) -> np.ndarray:
        """(sizes, samples) under these `shares`, with the smooth population at its best.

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
        noise = (samples.noise @ best[2].astype(np.float32)[..., None])[..., 0]
        return np.asarray(best[0][:, None] + noise + move @ samples.prior_pull.T)


class Samples(NamedTuple):
    """Samples of several sizes from one truth.

    Attributes:
        chance: Each mock's probability under that truth.
        noise: (sizes, samples, mocks) how much more often than expected each is in each sample.
        prior_pull: (samples, parameters) how far the true population lies from its prior.
    """

    sizes: np.ndarray
    chance: np.ndarray
    noise: np.ndarray
    prior_pull: np.ndarray

    @classmethod
    def typical(cls, model: MockTable, truth: np.ndarray, sizes: np.ndarray) -> Samples:
        """One of each size, without noise."""
        chance = truth @ model.likelihood
        noise = np.zeros((len(sizes), 1, len(chance)), np.float32)
        return cls(sizes, chance, noise, np.zeros((1, model.scores.shape[2])))

    @classmethod
    def draw(
        cls,
        model: MockTable,
        truth: np.ndarray,
        sizes: np.ndarray,
        n: int,
        rng: np.random.Generator,
    ) -> Samples:
        """`n` of each size."""
        chance = truth @ model.likelihood
        expected = np.outer(sizes, chance)[:, None]
        noise = rng.poisson(expected, (len(sizes), n, len(chance))) - expected
        pull = rng.standard_normal((n, model.scores.shape[2]))
        return cls(sizes, chance, noise.astype(np.float32), pull)


def _calibrated(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The nearest weights in relative entropy under which each row of `values` averages 0."""

    def cost(tilt: np.ndarray) -> tuple[float, np.ndarray]:
        exponent = np.log(weights) + tilt @ values
        value = logsumexp(exponent) + 0.5 * _STIFFNESS * tilt @ tilt
        return value, values @ softmax(exponent) + _STIFFNESS * tilt

    tilt = minimize(cost, np.zeros(len(values)), jac=True, method="L-BFGS-B").x
    return np.asarray(softmax(np.log(weights) + tilt @ values))


def _neighbours(population: SmoothPopulation) -> Iterator[tuple[SmoothPopulation, float]]:
    """A small move of each parameter, with its length in widths of the prior."""
    for axis in np.linalg.cholesky(prior_of_mean(population.form).covariance).T:
        step = _STEP / np.sqrt(axis @ population.precision @ axis)
        yield replace(population, mean=population.mean + step * axis), step
    root = np.linalg.cholesky(population.covariance)
    for row, column in zip(*np.tril_indices(N_VARYING), strict=True):
        moved = root.copy()
        moved[:, column] += _STEP * root[:, row]
        step = _STEP * np.sqrt(PRIOR_COUNT * (1 + (row == column)))
        yield replace(population, covariance=moved @ moved.T), step
    odd_share = float(expit(logit(population.odd_share) + _STEP))
    yield (
        replace(population, odd_share=odd_share),
        _STEP * np.sqrt(np.prod(ODD_PRIOR) / sum(ODD_PRIOR)),
    )
