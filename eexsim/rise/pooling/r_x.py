"""R_x against height, from the mixture's draws and the map of what is excluded.

The mixture's posterior averages over kinds of excess. So that no kind hides behind that average,
a limit is also never below that on the least visible duration just above the height.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from eexsim.models.families.generic import GENERIC, LASTING
from eexsim.rise.pooling.mixture import Draws, Mixture
from eexsim.rise.pooling.pool import LOWEST, Question
from eexsim.rise.pooling.share import LONG_TAIL, before_absorption, interval

THRESHOLDS, HEADLINE = (LOWEST, 0.05, 0.1), 0.05
LEAST_DURATIONS = (0.0, LASTING)  # of all excesses, and of lasting ones
QUANTILES = {"median": 0.5, "lo68": 0.15866, "hi68": 0.84134, "lo95": 0.025, "hi95": 0.975}
QUANTILES["upper95"] = 0.95
WIDEST = 0.35  # the 95% interval of a constrained R_x; the prior's is 0.85 or more
# Two seeds should agree on a limit to this much, or to this share of it.
LIMIT_TOLERANCE, RELATIVE_TOLERANCE = 0.015, 0.1
_LONGEST, _BATCHES, _ERRORS_A_TOLERANCE = 16, 8, 3.5


def above(
    kinds: pd.DataFrame,
    heights: Sequence[float],
    least_duration: float = 0.0,
    blending: bool = True,
) -> np.ndarray:
    """(kinds, heights) the part of each kind above each height; a bin is even in log height.

    `blending` says whether the excesses that blend into a rise count.
    """
    low, high = (np.log(kinds[[end]].to_numpy().clip(1e-9)) for end in ("height_from", "height_to"))
    inside = ((high - np.log(heights)) / np.maximum(high - low, 1e-9)).clip(0, 1)
    inside *= 1.0 if blending else 1 - kinds[["blends"]].to_numpy()
    return np.asarray(inside * (kinds[["duration"]].to_numpy() >= least_duration))


def exclusion_map(curves: Mapping[Question, Sequence[np.ndarray]]) -> pd.DataFrame:
    """The limit on each cell of height and duration, given its profile in each smooth form."""
    rows = [
        (*question.value, *interval(own)[-2:])
        for question, own in curves.items()
        if question.family == GENERIC
    ]
    table = pd.DataFrame(
        rows, columns=["height_from", "height_to", "duration", "share_hi95", "share_upper95"]
    )
    tailed = table["duration"].to_numpy() > LONG_TAIL
    for column in ("share_hi95", "share_upper95"):
        table[column] = before_absorption(table[column].to_numpy(), tailed)
    table["height"] = np.sqrt(table["height_from"] * table["height_to"])
    return table[["height", "duration", "share_upper95", "share_hi95", "height_from", "height_to"]]


def least_visible(
    exclusion: pd.DataFrame, heights: Sequence[float], least_duration: float, column: str
) -> np.ndarray:
    """The weakest limit on any cell above each height."""
    cells = exclusion[exclusion["duration"] >= least_duration]
    weakest = cells.groupby("height_from")[column].max()[::-1].cummax()[::-1]
    return np.asarray(np.interp(np.log(heights), np.log(weakest.index), weakest, left=1.0))


def r_x_interval(
    draws: Sequence[np.ndarray],
    exclusion: pd.DataFrame,
    heights: Sequence[float],
    least_duration: float,
    n: int,
) -> pd.DataFrame:
    """A row for each height, from each smooth form's (draws, heights). The wider form counts."""
    found = {}
    for key, level in QUANTILES.items():
        pick = np.mean if key == "median" else np.min if level < 0.5 else np.max
        found[key] = pick([np.quantile(own, level, axis=0) for own in draws], axis=0)
        # Less than one supernova is none, so that an interval can hold zero.
        found[key] *= found[key] >= (1 / n if level < 0.5 else 0.5 / n * (key == "median"))
    for key in ("hi95", "upper95"):
        hidden = least_visible(exclusion, heights, least_duration, f"share_{key}")
        found[key] = np.maximum(found[key], hidden)
    return pd.DataFrame({"height": heights, **found})


def limit_errors(mixture: Mixture, draws: Draws, exclusion: pd.DataFrame) -> np.ndarray:
    """The Monte Carlo error of each threshold's limit, over what two seeds may differ by."""
    errors = []
    for least in LEAST_DURATIONS:
        r_x = draws.total(above(mixture.kinds, THRESHOLDS, least))
        hidden = least_visible(exclusion, THRESHOLDS, least, "share_upper95")
        limit = np.quantile(r_x, 0.95, axis=0)
        beyond = [(part > limit).mean(axis=0) for part in np.array_split(r_x, _BATCHES)]
        levels = 0.95 + np.outer([-1, 1], np.std(beyond, axis=0, ddof=1) / np.sqrt(_BATCHES))
        low, high = (
            np.maximum(np.diag(np.quantile(r_x, level.clip(0, 1), axis=0)), hidden)
            for level in levels
        )
        errors.append((high - low) / 2 / np.maximum(LIMIT_TOLERANCE, RELATIVE_TOLERANCE * high))
    return np.array(errors)


def sample_until_steady(
    mixture: Mixture, exclusion: pd.DataFrame, sweeps: int, rng: np.random.Generator
) -> Draws:
    """At least twice `sweeps`, and on until the limits no longer depend on the seed."""
    draws = mixture.sample(2 * sweeps, rng)
    while (
        len(draws.populations) < _LONGEST * sweeps
        and limit_errors(mixture, draws, exclusion).max() > 1 / _ERRORS_A_TOLERANCE
    ):
        draws = mixture.sample(len(draws.populations), rng, draws)
    return draws
