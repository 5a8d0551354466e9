"""Sequential Monte Carlo with tempering (Del Moral et al. 2006), from a unit Gaussian prior.

It gives the evidence with the posterior, and asks for the likelihood of all particles at once.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

_KEPT = 0.55  # the effective share of the particles that a step in temperature leaves
_MOVES, _LAST_MOVES = 4, 12


class Sampled(NamedTuple):
    """Draws from the posterior, with their log likelihoods."""

    points: np.ndarray
    log_likelihood: np.ndarray
    log_evidence: float


def sample(
    log_likelihood: Callable[[np.ndarray], np.ndarray], size: int, n: int, rng: np.random.Generator
) -> Sampled:
    """`n` particles of `size` parameters. The draws pool the last moves, so there are more."""
    points = rng.standard_normal((4 * n, size))  # a narrow mode is easily missed at first
    values, heat, log_evidence, kept = log_likelihood(points), 0.0, 0.0, []
    while heat < 1:
        step = _next_step(values, 1 - heat, _KEPT * n)
        log_evidence += logsumexp(step * values) - np.log(len(values))
        chosen = np.searchsorted(softmax(step * values).cumsum(), (np.arange(n) + rng.random()) / n)
        chosen = chosen.clip(0, len(values) - 1)
        points, values, heat = (
            points[chosen],
            values[chosen],
            1.0 if step == 1 - heat else heat + step,
        )
        for move in range(_MOVES if heat < 1 else _LAST_MOVES):
            proposed, log_ratio = (_independent if move % 2 else _differential)(points, rng)
            new = log_likelihood(proposed)
            log_ratio += heat * (new - values) + 0.5 * (points**2 - proposed**2).sum(axis=1)
            accept = np.log(rng.random(n)) < log_ratio
            points, values = (
                np.where(accept[:, None], proposed, points),
                np.where(accept, new, values),
            )
            if heat == 1 and move >= _MOVES and move % 2:
                kept.append((points, values))
    points, values = (np.concatenate(part) for part in zip(*kept, strict=True))
    return Sampled(points, values, float(log_evidence))


def _next_step(values: np.ndarray, most: float, wanted: float) -> float:
    def surplus(step: float) -> float:
        return float(1 / (softmax(step * values) ** 2).sum() - wanted)

    return most if surplus(most) >= 0 else float(brentq(surplus, 0, most, xtol=1e-14))


def _differential(points: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    n = len(points)
    reach = np.exp(rng.uniform(np.log(0.1), 0, (n, 1)))
    jump = points[rng.permutation(n)] - points[rng.permutation(n)]
    return points + reach * jump + rng.normal(0, 1e-4, points.shape), np.zeros(n)


def _independent(points: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Part of the way to a fresh draw from the particles' Gaussian, which that leaves invariant."""
    mean, root = (
        points.mean(axis=0),
        np.linalg.cholesky(np.cov(points.T) + 1e-8 * np.eye(points.shape[1])),
    )
    old, share = np.linalg.solve(root, (points - mean).T).T, rng.uniform(0.3, 1, (len(points), 1))
    new = np.sqrt(1 - share**2) * old + share * rng.standard_normal(points.shape)
    return mean + new @ root.T, 0.5 * (new**2 - old**2).sum(axis=1)
