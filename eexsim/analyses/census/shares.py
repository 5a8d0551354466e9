"""The share of supernovae in each bin of height, given each one's likelihood in each bin.

With shares w, a supernova's likelihood is sum_k w_k L_k. One without early data has equal L_k and
drops out, so incompleteness needs no correction. The prior on w is Dirichlet.
"""

from __future__ import annotations

import math

import numpy as np

from eexsim.core.kernels import kernel
from eexsim.rise.bank import EDGES

# The prior counts. Those above 5% sum to 0.6, near Jeffreys' 0.5 for a single fraction.
PRIOR = np.array([1.0, 0.25, 0.25, 0.15, 0.15, 0.13, 0.13, 0.1, 0.1, 0.06, 0.04, 0.04])
_ROUNDS = 4  # between two draws


def draw_shares(
    likelihood: np.ndarray,
    rng: np.random.Generator,
    n: int,
    start: np.ndarray | None = None,
    prior: np.ndarray = PRIOR,
) -> np.ndarray:
    """(n, bins) by Metropolis steps that move weight between two bins, the labels summed out.

    Without a `start`, a first stretch of the chain is discarded.
    """
    bins = likelihood.shape[1]
    spare = 50 if start is None else 0
    neighbours = [(k, k + step) for step in (1, 2) for k in range(1, bins - step)]
    pairs = np.array([*((0, k) for k in range(1, bins)), *neighbours])
    size = n + spare, _ROUNDS, len(pairs)
    steps = rng.standard_normal(size) * np.exp(rng.uniform(np.log(0.15), np.log(12), size))
    shares = (prior / prior.sum() if start is None else start).copy()
    by_bin = np.ascontiguousarray(likelihood.T / likelihood.max(axis=1, initial=1e-300))
    return _walk(by_bin, prior, shares, pairs, steps, np.log(rng.random(size)))[spare:]


def bins_above(height: float) -> np.ndarray:
    """A mask of the bins that lie above `height`, which is one of their edges."""
    return np.append(0.0, EDGES[:-1]) >= height


def best_shares(likelihood: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, float]:
    """The maximum-likelihood shares of the bins in the mask `allowed`, and that log likelihood."""
    likelihood = np.maximum(likelihood / likelihood.max(axis=1, keepdims=True), 1e-4)
    shares = np.where(allowed, 0.02, 0.0)
    shares[0] = 1 - shares[1:].sum()
    for _ in range(500):
        shares = shares * ((1 / (likelihood @ shares)) @ likelihood) / len(likelihood)
    return shares, float(np.log(likelihood @ shares).sum())


def share_above(shares: np.ndarray, heights: np.ndarray | float) -> np.ndarray:
    """Of each row of `shares`, taking each bin as even in log height. The two broadcast."""
    log_edges = np.log(EDGES)
    inside = (log_edges[1:] - np.log(np.asarray(heights))[..., None]) / np.diff(log_edges)
    return np.asarray((shares[..., 1:] * np.clip(inside, 0, 1)).sum(axis=-1))


@kernel(error_model="numpy", nogil=True)
def _walk(
    likelihood: np.ndarray,
    prior: np.ndarray,
    shares: np.ndarray,
    pairs: np.ndarray,
    steps: np.ndarray,
    thresholds: np.ndarray,
) -> np.ndarray:
    bins, count = likelihood.shape
    draws, total, ratio = np.empty((len(steps), bins)), np.empty(count), np.empty(count)
    for draw in range(len(steps)):
        for turn in range(steps.shape[1]):
            total[:] = 1e-300
            for k in range(bins):
                for i in range(count):
                    total[i] += shares[k] * likelihood[k, i]
            for move in range(len(pairs)):
                a, b = pairs[move, 0], pairs[move, 1]
                odds, both = (
                    shares[a] / shares[b] * math.exp(steps[draw, turn, move]),
                    shares[a] + shares[b],
                )
                if not 1e-60 < odds < 1e60:
                    continue
                new_a, new_b = both * odds / (1 + odds), both / (1 + odds)
                to_a, to_b = new_a - shares[a], new_b - shares[b]
                change = prior[a] * math.log(new_a / shares[a]) + prior[b] * math.log(
                    new_b / shares[b]
                )
                for i in range(count):
                    ratio[i] = max(
                        1 + (to_a * likelihood[a, i] + to_b * likelihood[b, i]) / total[i], 1e-9
                    )
                for first in range(0, count, 24):  # one logarithm for many factors
                    product = 1.0
                    for i in range(first, min(first + 24, count)):
                        product *= ratio[i]
                    change += math.log(product)
                if thresholds[draw, turn, move] < change:
                    shares[a], shares[b] = new_a, new_b
                    for i in range(count):
                        total[i] *= ratio[i]
        for k in range(bins):
            draws[draw, k] = shares[k]
    return draws
