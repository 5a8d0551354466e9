"""R_x against height with what the checks add to it, and where the data do not decide it.

They do not if the 95% interval is over 35 points wide, or if the two forms of smooth rise give
medians over 4 points and 1.5 sigma apart. Nor do they below 5% if over a tenth of the sample seems
to have so low an excess, or if R_x is over 70% while under 35% of the supernovae show an excess
singly.

An excess that starts gently and lasts over 5 d may be a smooth rise of another sort. Unless a
family with long tails has been detected, it does not count towards a lower limit. If such excesses
move the median as far as the two forms may, the data do not decide either.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eexsim.analyses.census.checks import Check
from eexsim.analyses.census.measure import Measurement
from eexsim.models.families.generic import HEIGHT_EDGES
from eexsim.rise.pooling.false_shares import at_heights
from eexsim.rise.pooling.r_x import (
    HEADLINE,
    LEAST_DURATIONS,
    QUANTILES,
    THRESHOLDS,
    WIDEST,
    r_x_interval,
)

HEIGHTS = np.unique([*THRESHOLDS, *np.round(np.geomspace(0.015, 0.4, 22), 4)])
_MOST_SWAY = 0.04  # by which the smooth form may always move one
_MANY_LOW = 0.1  # of the sample, with an excess under 5%
_MOST, _SHOWN = 0.7, np.log(10)  # of the sample; and one supernova's log Bayes factor
_FOOT = "the choice of smooth rise decides"
_TOO_LITTLE = "the data say too little"


def estimate_r_x(
    forms: Sequence[Measurement],
    exclusion: pd.DataFrame,
    checks: Sequence[Check],
    tails_detected: bool = False,
) -> pd.DataFrame:
    """A row for each least duration and height. `undecided` says why one is not constrained."""
    n, tables = len(forms[0].fitter), []
    for k, least in enumerate(LEAST_DURATIONS):
        draws = [own.r_x(list(HEIGHTS), least) for own in forms]
        sure = [own.r_x(list(HEIGHTS), least, blending=tails_detected) for own in forms]
        table = r_x_interval(draws, exclusion, list(HEIGHTS), least, n)
        lower = r_x_interval(sure, exclusion, list(HEIGHTS), least, n)
        table[["lo68", "lo95"]] = lower[["lo68", "lo95"]]
        unproven = table["median"] - lower["median"]
        for check in checks:
            shift = at_heights(check.shift[k], HEIGHTS)
            for key, level in QUANTILES.items():  # a check says only in which direction to doubt
                table[key] += np.where(shift * (level - 0.5) > 0, shift, 0.0)
        table[list(QUANTILES)] = table[list(QUANTILES)].clip(0, 1)
        table[["lo68", "lo95"]] *= table[["lo68", "lo95"]] >= 1 / n
        sway = np.maximum(np.ptp([np.median(own, axis=0) for own in draws], axis=0), unproven)
        swayed = sway > np.maximum(_MOST_SWAY, 1.5 * np.min([own.std(axis=0) for own in draws], 0))
        # Many low excesses may be no more than a foot that the smooth population lacks.
        low = (
            max(np.median(np.diff(own.r_x([HEADLINE, HEIGHT_EDGES[0]]))) for own in forms)
            > _MANY_LOW
        )
        doubtful = low & (HEIGHTS < HEADLINE)
        for key in ("lo68", "lo95"):
            table.loc[doubtful, key] = table.loc[HEIGHTS == HEADLINE, key].item()
        # Without single supernovae that show it, a majority's excess rests on their mean rise.
        shown = np.mean(forms[0].log_bayes_factor > _SHOWN)
        doubtful |= (table["median"].to_numpy() > _MOST) & (shown < _MOST / 2)
        wide = table["hi95"] - table["lo95"] > WIDEST
        undecided = np.select([swayed | doubtful, wide], [_FOOT, _TOO_LITTLE], "")
        tables.append(table.assign(least_duration=least, undecided=undecided))
    return pd.concat(tables, ignore_index=True)
