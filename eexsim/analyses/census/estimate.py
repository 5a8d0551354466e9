"""R_x against height, with every systematic error drawn beside the statistical one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.census.checks import Check, above_thresholds
from eexsim.analyses.census.hierarchy import Learned
from eexsim.analyses.census.injection import Calibration
from eexsim.analyses.census.settings import THRESHOLDS
from eexsim.analyses.census.shares import PRIOR, draw_shares, share_above

QUANTILES = {"median": 0.5, "lo68": 0.15866, "hi68": 0.84134, "lo95": 0.025, "hi95": 0.975}
QUANTILES["upper95"] = 0.95
HEIGHTS = np.unique([*THRESHOLDS, *np.round(np.geomspace(0.015, 0.4, 22), 4)])
# A measured height depends on the excess's unknown shape by this share of itself, and on the smooth
# rise's by this share of the peak.
_HEIGHT_BLUR, _HEIGHT_FLOOR = 0.2, 0.005
_DRAWS = 8000
_WIDEST = 0.35  # the 95% interval of a constrained R_x; the prior's is 0.85 or more
_MOST_BLURRED = 0.15  # of the sample, within that floor of a constrained height
_MOST_SWAY = 0.04  # by which the prior or the smooth family may always move one


@dataclass(frozen=True, eq=False)
class Systematics:
    """Draws of what stands between the fitted shares and the true ones."""

    calibration: Calibration
    checks: Sequence[Check]

    def apply(
        self, shares: np.ndarray, heights: np.ndarray, n_used: int, rng: np.random.Generator
    ) -> np.ndarray:
        """(draws, heights) of R_x, from draws of the `shares`."""

        def normal(mean: float = 0.0, width: float = 1.0) -> np.ndarray:
            return rng.normal(mean, width, (_DRAWS, 1))

        bias, bias_error = self.calibration.log_bias
        measured = heights * np.exp(normal(bias, np.hypot(bias_error, _HEIGHT_BLUR)))
        measured = np.maximum(measured + normal(0, _HEIGHT_FLOOR), 1e-3)
        drawn = shares[rng.integers(len(shares), size=_DRAWS), None]
        r_x = share_above(drawn, measured) / np.clip(normal(*self.calibration.kept), 0.5, 1)
        for check in self.checks:  # one-sided: a check says only in which direction to doubt
            shift = np.interp(np.log(heights), np.log(THRESHOLDS), check.shift)
            r_x = r_x + shift * np.minimum(THRESHOLDS[-1] / heights, 1) * normal().clip(0) * 1.5
        # Less than half a supernova is none, so that an interval can hold zero.
        return np.where(r_x < 0.5 / n_used, 0.0, np.minimum(r_x, 1.0))


def summarise(draws: np.ndarray) -> dict[str, Any]:
    """The median and the intervals, along the first axis."""
    return {key: np.quantile(draws, level, axis=0) for key, level in QUANTILES.items()}


def estimate_curve(
    families: Sequence[Learned], systematics: Systematics, rng: np.random.Generator
) -> tuple[pd.DataFrame, dict[float, str]]:
    """R_x above each of `HEIGHTS`, and what decides it at the thresholds where the data do not."""
    n_used = len(families[0].likelihood)
    shares = np.concatenate(
        [own.shares[-min(len(f.shares) for f in families) :] for own in families]
    )
    draws = systematics.apply(shares, HEIGHTS, n_used, rng)
    curve = pd.DataFrame({"height": HEIGHTS, **summarise(draws)})
    first, second = (np.median(above_thresholds(own.shares), axis=0) for own in families)
    likelihood = np.mean([own.likelihood for own in families], axis=0)
    usual, flatter = (
        np.median(above_thresholds(draw_shares(likelihood, rng, 400, prior=prior)), axis=0)
        for prior in (PRIOR, np.append(PRIOR[0], 2 * PRIOR[1:]))
    )
    sway = np.maximum(_MOST_SWAY, 1.5 * above_thresholds(families[0].shares).std(axis=0))

    def between(low: float, high: float) -> float:
        return float(np.diff(share_above(shares.mean(axis=0), np.array([high, low])))[0])

    undecided = {}
    for k, row in enumerate(curve[curve["height"].isin(THRESHOLDS)].itertuples()):
        blurred = between(row.height - _HEIGHT_FLOOR, row.height + _HEIGHT_FLOOR) > _MOST_BLURRED
        # A low pulse that most supernovae have may as well be part of their smooth rise.
        shared = between(row.height, 2.5 * row.height) > 0.5
        if (np.abs(first - second) > sway)[k:].any() or blurred or shared:
            undecided[row.height] = "the choice of smooth rise decides"
        elif row.hi95 - row.lo95 > _WIDEST or abs(usual[k] - flatter[k]) > sway[k]:
            undecided[row.height] = "the data say too little, and the prior decides"
    return curve, undecided


def family_limits(
    shares: np.ndarray, calibration: Calibration, rng: np.random.Generator
) -> pd.DataFrame:
    """The largest share of the sample that each family of models can make up, at 95%.

    A family that is a share s of the sample puts s times its own measured heights into it. The
    rest can only add to those, so s is at most R_x over the family's R_x, above every height.
    """
    sample, rows = above_thresholds(shares[rng.integers(len(shares), size=_DRAWS)]), []
    for family, own in calibration.shares.items():
        alone = above_thresholds(own[rng.integers(len(own), size=_DRAWS)])
        height = calibration.injected[family].height
        ratio = np.minimum(sample / np.maximum(alone, 1e-9), 1.0)
        # Above 2% the smooth rise decides too much for a limit to rest on.
        limit = np.quantile(ratio[:, 1:].min(axis=1), 0.95)
        rows.append((family, len(height), (height > 0.05).mean(), np.median(alone[:, 1]), limit))
    columns = ["family", "injected", "true_above_5", "measured_above_5", "share_upper95"]
    return pd.DataFrame(rows, columns=columns)
