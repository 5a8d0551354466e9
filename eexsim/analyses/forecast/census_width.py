"""The width of the 68% interval that `eexsim census` would give.

Samples of the survey's size are drawn from the fitted injections. Each goes through the census's
own sampler of the shares and its own systematic errors, but the smooth population is taken as
known. Of its checks, only the one that widens the interval of a clean sample is repeated: that for
supernovae of odd luminosity.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.census.checks import Check, above_thresholds
from eexsim.analyses.census.estimate import Systematics, summarise
from eexsim.analyses.census.injection import Calibration
from eexsim.analyses.census.sample import FEWEST
from eexsim.analyses.census.shares import draw_shares
from eexsim.analyses.census.supernovae import is_far
from eexsim.analyses.forecast.fits import LIKELIHOOD

HEIGHTS = (0.02, 0.05, 0.1, 0.2)
# About what a census's own injections leave of its errors from lost and mismeasured excesses.
_CALIBRATION = Calibration((1.0, 0.02), (0.0, 0.04), {}, {}, pd.DataFrame())
_LARGEST = 3000  # supernovae; the posterior of a larger sample is scaled from one of this size
_SAMPLES, _DRAWS = 16, 120


def census_widths(table: pd.DataFrame, numbers: np.ndarray, seed: int) -> pd.DataFrame:
    """A row for each of `HEIGHTS`, where each row of `table` stands for `numbers` of supernovae.

    `census_width_err` is the scatter of the width between samples, and `census_r_x` the true share
    above that height. All are NaN if there are too few supernovae for a census.
    """
    n, rng = round(numbers.sum()), np.random.default_rng(seed)
    columns = ["census_width", "census_width_err", "census_r_x"]
    if n < FEWEST:
        return pd.DataFrame(np.nan, HEIGHTS, columns)
    likelihood, size, widths = table[LIKELIHOOD].to_numpy(), min(n, _LARGEST), []
    for _ in range(_SAMPLES):
        chance = numbers * rng.exponential(size=len(table))  # so the error holds the injections'
        sample = rng.choice(len(table), size, p=chance / chance.sum())
        shares = draw_shares(likelihood[sample], rng, _DRAWS)
        odd = is_far(*table[["peak_abs_g", "z"]].to_numpy()[sample].T)
        usual = draw_shares(likelihood[sample[~odd]], rng, _DRAWS) if odd.any() else shares
        shift = np.median(above_thresholds(usual), 0) - np.median(above_thresholds(shares), 0)
        shift *= np.sqrt(size / n)
        systematics = Systematics(_CALIBRATION, [Check("odd_peaks", True, "", shift)])
        shares += (shares.mean(axis=0) - shares) * (1 - np.sqrt(size / n))
        r_x = summarise(systematics.apply(shares, np.array(HEIGHTS), n, rng))
        widths.append(r_x["hi68"] - r_x["lo68"])
    height = table["height"].to_numpy()[:, None]
    above = np.where(np.isnan(height), np.nan, height > HEIGHTS)[numbers > 0]
    truth = np.average(above, axis=0, weights=numbers[numbers > 0])
    error = np.std(widths, axis=0, ddof=1)
    return pd.DataFrame(np.transpose([np.mean(widths, axis=0), error, truth]), HEIGHTS, columns)
