"""Sequential Monte Carlo with tempering (Del Moral et al. 2006), from a unit Gaussian prior.

It gives the evidence with the posterior, and asks for the likelihood of all particles at once.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

LogLikelihood = Callable[[np.ndarray], np.ndarray]
_KEPT = 0.55  # the effective share of the particles that a step in temperature leaves
_SOFTENED = 0.7  # the power of an approximation, so that it loses no mode of the likelihood
# The moves at each temperature and at the last: on a quick likelihood, and on a costly one.
_QUICK_MOVES, _COSTLY_MOVES = (8, 24), (2, 4)


class PosteriorSample(NamedTuple):
    """Draws from the posterior, with their log likelihoods."""

    points: np.ndarray
    log_likelihood: np.ndarray
    log_evidence: float

    @property
    def best(self) -> np.ndarray:
        """(1, size) the draw of the highest posterior density."""
        return self.points[[(self.log_likelihood - 0.5 * (self.points**2).sum(axis=1)).argmax()]]


def sample(
    log_likelihood: LogLikelihood,
    size: int,
    n: int,
    rng: np.random.Generator,
    approximation: LogLikelihood | None = None,
) -> PosteriorSample:
    """`n` particles of `size` parameters. The draws pool the last moves, so there are more.

    A quick `approximation` takes the particles most of the way. The result does not rest on it.
    """
    points = rng.standard_normal((8 * n, size))  # a narrow mode is easily missed at first

    def first(points: np.ndarray) -> np.ndarray:
        return _SOFTENED * approximation(points) if approximation else log_likelihood(points)

    found = _temper(lambda x: np.zeros(len(x)), first, points, n, _QUICK_MOVES, rng)
    if approximation is None:
        return found
    exact = _temper(first, log_likelihood, found.points[-2 * n :], n, _COSTLY_MOVES, rng)
    return exact._replace(log_evidence=found.log_evidence + exact.log_evidence)


def _temper(
    start: LogLikelihood,
    end: LogLikelihood,
    points: np.ndarray,
    n: int,
    moves: tuple[int, int],
    rng: np.random.Generator,
) -> PosteriorSample:
    """Take `points` from the posterior under `start` to that under `end`."""

    def evaluate(points: np.ndarray) -> np.ndarray:
        return np.column_stack([start(points), end(points)])

    values, heat, log_evidence, kept = evaluate(points), 0.0, 0.0, []
    while heat < 1:
        gain = values[:, 1] - values[:, 0]
        step = _next_step(gain, 1 - heat, _KEPT * n)
        log_evidence += logsumexp(step * gain) - np.log(len(gain))
        chosen = np.searchsorted(softmax(step * gain).cumsum(), (np.arange(n) + rng.random()) / n)
        chosen = chosen.clip(0, len(gain) - 1)
        points, values = points[chosen], values[chosen]
        heat = 1.0 if step == 1 - heat else heat + step
        for move in range(moves[heat == 1]):
            proposed, log_ratio = (_independent if move % 2 else _differential)(points, rng)
            new = evaluate(proposed)
            log_ratio += (new - values) @ (1 - heat, heat)
            log_ratio += 0.5 * (points**2 - proposed**2).sum(axis=1)
            accept = (np.log(rng.random(n)) < log_ratio)[:, None]
            points, values = np.where(accept, proposed, points), np.where(accept, new, values)
            if heat == 1 and move % 2:
                kept.append((points, values[:, 1]))
    points, values = (np.concatenate(part) for part in zip(*kept, strict=True))
    return PosteriorSample(points, values, float(log_evidence))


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
