"""The width of the posterior of R_x that a forecast's sample would give."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.detect.table import is_analysed, is_flagged
from eexsim.infer.expected import expected_width
from eexsim.infer.posterior import CountLikelihood
from eexsim.infer.response import Response
from eexsim.infer.settings import RateSettings

PRIOR_WIDTH = 0.6826
_RESAMPLES = 16
_CLASSES = pd.DataFrame({"family": "all", "has_excess": [False, True], "share": 1.0})


def _counting_width(totals: np.ndarray, settings: ForecastSettings, effort: float) -> float:
    """`totals[class, flagged]` are the analysed supernovae a year if all were of that class."""
    if not totals.any(axis=1).all():
        return PRIOR_WIDTH
    counts = settings.years * np.array([1 - settings.r_x, settings.r_x]) @ totals
    exact = np.maximum(totals / totals.sum(), 1e-12)
    evidence = CountLikelihood(Response(_CLASSES, exact, exact[:, None], np.ones(2, bool)), counts)
    return evidence.fit(RateSettings(mix="fixed"), effort=effort).width68


def posterior_widths(
    table: pd.DataFrame, n_analysed: float, settings: ForecastSettings, seed: int
) -> dict[str, float]:
    """Full widths of the 68% interval, for `n_analysed` supernovae a year.

    `r_x_width` is what `eexsim rate` would report with this campaign: it allows for the unknown
    mix of families and for the finite numbers of models and injections. `r_x_width_counting`
    takes the efficiencies as known, and so is the best that the survey can do.
    """
    used = table[is_analysed(table)]
    cell = 2 * used["has_excess"].to_numpy(int) + is_flagged(used, settings.method)
    weight, rng = used["weight"].to_numpy(), np.random.default_rng(seed)

    def width(weight: np.ndarray, effort: float) -> float:
        return _counting_width(np.bincount(cell, weight, 4).reshape(2, 2), settings, effort)

    resampled = [width(weight * rng.exponential(size=len(used)), 0.1) for _ in range(_RESAMPLES)]
    flag = f"flag_{settings.method}"
    judged = table[flag].notna().any()
    n = n_analysed * settings.years
    return {
        "r_x_width": expected_width(table, n, settings.r_x, flag) if judged else PRIOR_WIDTH,
        "r_x_width_counting": width(weight, 1.0),
        "r_x_width_counting_err": float(np.std(resampled, ddof=1)),
    }
