"""What a detector returns, and the rule that the residual methods share."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from eexsim.detect.sample import Sample
from eexsim.detect.settings import DetectorSettings

# Search-band flux of supernovae `owner` (sorted) at `mjd`; NaN where there is no fit.
Curve = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Reason(enum.IntEnum):
    """Why a flag is set, not set or, from `few_nights` on, empty."""

    excess = 0
    no_excess = 1
    vetoed = 2
    no_model_fits = 3
    few_nights = 4
    few_points = 5
    band_not_covered = 6
    uncalibrated = 7
    fit_failed = 8


REASON_TEXT = {
    "excess": "flagged",
    "no_excess": "not flagged: below the threshold",
    "vetoed": "not flagged: the model also misses the data after the window",
    "no_model_fits": "not flagged: no model of the grid matches the data",
    "few_nights": "not applicable: too few nights in the window",
    "few_points": "not applicable: too few points to constrain the fit",
    "band_not_covered": "not applicable: the model does not reach the search band",
    "uncalibrated": "not applicable: the fluxes have no absolute scale",
    "fit_failed": "not applicable: the fit failed",
}


@dataclass(frozen=True, eq=False)
class Verdict:
    """One method's result for each supernova of a `Sample`.

    Attributes:
        reason: `Reason` codes.
        curve: The fitted model.
        columns: Further table columns, by their full names.
        details: Whatever is too large for a table, such as chains or accepted models.
    """

    reason: np.ndarray
    curve: Curve
    columns: dict[str, Any]
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def applicable(self) -> np.ndarray:
        """Whether the method could be applied."""
        return self.reason < Reason.few_nights

    @property
    def flag(self) -> pd.arrays.BooleanArray:
        """True, False, or missing where the method cannot be applied."""
        return pd.arrays.BooleanArray(self.reason == Reason.excess, ~self.applicable)

    def residuals(self, sample: Sample, rows: np.ndarray) -> np.ndarray:
        """Data minus model for the search-band rows in the mask `rows`; NaN for the others."""
        return _residuals(sample, self.curve, rows)


def _residuals(sample: Sample, curve: Curve, rows: np.ndarray) -> np.ndarray:
    nightly, rows = sample.nightly, rows & sample.searched
    residuals = np.full(len(rows), np.nan)
    residuals[rows] = nightly.flux[rows] - curve(nightly.owner[rows], nightly.mjd[rows])
    return residuals


def first_obstacle(*obstacles: tuple[np.ndarray, Reason]) -> np.ndarray:
    """For each supernova, the reason of the first mask that holds; else `no_excess`."""
    masks, reasons = zip(*obstacles, strict=True)
    return np.select(masks, [int(r) for r in reasons], int(Reason.no_excess)).astype(np.int8)


def too_few_nights(sample: Sample, window: float, settings: DetectorSettings) -> np.ndarray:
    """Where the window cannot hold enough nights in excess."""
    return sample.nightly.count(sample.searched & sample.window(window)) < settings.min_nights


def judge_pulls(
    sample: Sample, curve: Curve, window: float, reason: np.ndarray, settings: DetectorSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Flag where enough nights of the window lie far enough above `curve`.

    Returns the reasons, and the pull that decides: by default the second highest.
    """
    rows = (
        sample.searched & sample.window(window) & (reason < Reason.few_nights)[sample.nightly.owner]
    )
    pulls = _residuals(sample, curve, rows) / sample.nightly.fluxerr
    deciding = sample.nightly.ranked(pulls, rows, settings.min_nights - 1)
    undecided = reason == Reason.no_excess
    reason = np.where(undecided & (deciding >= settings.min_pull), Reason.excess, reason)
    return np.where(undecided & ~np.isfinite(deciding), Reason.fit_failed, reason), deciding
