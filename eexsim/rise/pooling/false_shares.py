"""What the generic search finds where there is no excess, and how far that puts R_x in doubt."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eexsim.models.families.generic import coarse_family
from eexsim.rise.pooling.learning import likeliest_shares
from eexsim.rise.pooling.r_x import LEAST_DURATIONS, THRESHOLDS, above

_WILDEST = 1e-4  # one wild supernova is no share of the sample
_STEPS = 200


class FalseShares(NamedTuple):
    """(least durations, thresholds) the likeliest share, and its log likelihood over none."""

    shares: np.ndarray
    gain: np.ndarray

    @property
    def shift(self) -> np.ndarray:
        """By which the lower end of R_x falls: the share, as far as it is significant."""
        return np.asarray(self.shares * np.expm1(-self.gain / 2))


def false_shares(
    likelihood: np.ndarray, least_durations: Sequence[float] = LEAST_DURATIONS
) -> FalseShares:
    """From the `likelihoods` of a table that is laid out as the coarse family's."""
    points, likelihood = coarse_family().points, np.maximum(likelihood, _WILDEST)
    start = np.append(1.0, 0.1 * points["weight"])
    shares, best = likeliest_shares(likelihood, start, _STEPS)
    parts = np.array([above(points, THRESHOLDS, least).T for least in least_durations])
    without = [
        [likeliest_shares(likelihood, start * np.append(1.0, 1 - own), _STEPS)[1] for own in row]
        for row in parts
    ]
    return FalseShares(parts @ shares[1:], np.maximum(best - np.array(without), 0.0))


def at_heights(shift: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """A shift at the `THRESHOLDS`, between and beyond them."""
    between = np.interp(np.log(heights), np.log(THRESHOLDS), shift)
    return np.asarray(between * np.minimum(THRESHOLDS[-1] / heights, 1))
