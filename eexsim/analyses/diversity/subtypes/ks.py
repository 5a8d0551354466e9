"""The two-sample Kolmogorov-Smirnov test in two dimensions."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_ORIGINS_AT_ONCE = 256  # bounds the memory


class PlaneTest(NamedTuple):
    """`p_value` is from permutations, so at least 1 / (permutations + 1)."""

    statistic: float
    p_value: float
    p_approximate: float


def _statistics(points: np.ndarray, in_first: np.ndarray) -> np.ndarray:
    """The statistic for each column of `in_first` (points, splits), a split into two samples."""
    n_first = in_first[:, 0].sum()
    n_second = len(points) - n_first
    members = in_first.astype(np.float32)  # counts stay exact, so equal statistics compare equal
    largest = np.empty(in_first.shape)
    for start in range(0, len(points), _ORIGINS_AT_ONCE):
        origins = points[start : start + _ORIGINS_AT_ONCE]
        left, below = (points[:, axis] <= origins[:, axis, None] for axis in (0, 1))
        corner, side, bottom = (
            (region @ members).astype(float) * len(points) - region.sum(1)[:, None] * n_first
            for region in (left & below, left, below)
        )
        quadrants = corner, side - corner, bottom - corner, corner - side - bottom
        largest[start : start + len(origins)] = np.abs(quadrants).max(axis=0)
    both = (largest * in_first).max(axis=0) + (largest * ~in_first).max(axis=0)
    return both / (2 * n_first * n_second)


def _approximate_p(statistic: float, first: np.ndarray, second: np.ndarray) -> float:
    from scipy.special import kolmogorov

    root_n = np.sqrt(len(first) * len(second) / (len(first) + len(second)))
    with np.errstate(invalid="ignore", divide="ignore"):
        r2 = np.mean([np.corrcoef(sample.T)[0, 1] ** 2 for sample in (first, second)])
    return float(kolmogorov(statistic * root_n / (1 + np.sqrt(1 - r2) * (0.25 - 0.75 / root_n))))


def ks_2d(
    first: np.ndarray, second: np.ndarray, permutations: int = 1999, seed: int = 0
) -> PlaneTest:
    """Fasano and Franceschini's form of Peacock's test, for samples of shape (n, 2).

    The statistic is the largest difference between the samples' shares in any quadrant about a
    point, averaged over taking the points from one sample and from the other. `p_approximate` is
    the usual fitting formula (Press et al. 2007, through its public implementations), which
    reaches far smaller values than permutations can but is rough for small samples.
    """
    points = np.concatenate([first, second])
    observed = np.arange(len(points)) < len(first)
    shuffled = np.random.default_rng(seed).permuted(np.tile(observed, (permutations, 1)), axis=1)
    statistic, *null = _statistics(points, np.vstack([observed, shuffled]).T)
    p_value = (1 + np.sum(np.array(null) >= statistic)) / (permutations + 1)
    return PlaneTest(float(statistic), float(p_value), _approximate_p(statistic, first, second))
