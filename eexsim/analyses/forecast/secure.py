"""The excesses that the census's fit finds singly, at a fixed rate of false positives."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

FALSE_POSITIVES = 0.01
_RESAMPLES = 200


def passes(score: np.ndarray, smooth_weight: np.ndarray) -> np.ndarray:
    """Whether each score is above all but `FALSE_POSITIVES` of the smooth supernovae's weight.

    The score at the threshold passes in part, so that the rate is met exactly.
    """
    order, passed = np.argsort(-score), np.empty(len(score))
    steps = smooth_weight[order] + 1e-30
    passed[order] = (FALSE_POSITIVES * steps.sum() - (np.cumsum(steps) - steps)) / steps
    return passed.clip(0, 1)


class ScoredMocks(NamedTuple):
    """The mocks, each of which stands in part for every kind of supernova that it could be.

    Attributes:
        kinds: The smooth ones, and then the excesses by `family` and the `height` from which their
            bin starts; each with its number `per_year` in the census.
        weights: (kinds, mocks) in proportion to the chance that one of a kind looks like a mock.
        score, shell: Of each mock.
    """

    kinds: pd.DataFrame
    weights: np.ndarray
    score: np.ndarray
    shell: np.ndarray

    def yields(self, kinds: pd.Series | bool = True, shell: int | None = None) -> dict[str, float]:
        """Counts a year, among some `kinds` of excess or in one shell; NaN without mocks."""
        # The first row is the estimate. The others are bootstrap draws, each with its threshold.
        draws = np.random.default_rng(0).exponential(size=(1 + _RESAMPLES, len(self.score)))
        draws[0] = 1
        inside = draws * (shell is None or self.shell == shell)
        passed = inside * [passes(self.score, own * self.weights[0]) for own in draws]
        unit = self.kinds["per_year"].to_numpy() / (draws @ self.weights.T).clip(1e-300)
        found, present = (own @ self.weights.T * unit for own in (passed, inside))
        excesses = (np.arange(len(self.kinds)) > 0) & np.asarray(kinds)
        counts = {
            "secure_excesses": found[0] @ excesses,
            "secure_excesses_err": np.std(found[1:] @ excesses, ddof=1),
            "secure_by_chance": FALSE_POSITIVES * present[0] @ excesses,
            "false_alarms": found[0, 0],
            "census_supernovae": present[0].sum(),
            "census_excesses": present[0] @ excesses,
        }
        return {name: float(counts[name]) if len(self.score) else np.nan for name in counts}
