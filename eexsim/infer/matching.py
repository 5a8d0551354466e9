"""Weights that make each group of injections look like the sample at peak.

A grid of models is not a population: many look like no observed supernova, and those are
flagged at other rates. The weights assume that the fitted M, x1 and c are distributed alike with
and without an excess.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import chdtrc, kl_div, softmax

from eexsim.infer.checks import SIGNIFICANT
from eexsim.infer.trials import Trials, numbers

MATCHED_COLUMNS = ("abs_mag", "x1", "c")
FEWEST_TO_MATCH = 10
FEWEST_TO_TEST = 50  # a smaller sample could pass for a blend of the grids by chance

_LEAST_SPREAD = np.array([0.1, 0.3, 0.03])  # about the scatter of a standard candle's fit
_FARTHEST = 6.0  # in the sample's spreads; beyond it, all are outliers alike
_RIDGES = 0.01 * 2.0 ** np.arange(16, -1, -1)
_LEAST_EFFECTIVE_SHARE = 0.1
_LEAST_EFFECTIVE = 50
_FITTED_ROWS = 4000
_DESCRIBES_ALONE = 0.75


def peak_values(table: pd.DataFrame) -> np.ndarray:
    """The fitted M, x1 and c, of shape (rows, 3)."""
    return np.column_stack([numbers(table, column) for column in MATCHED_COLUMNS])


def usable_values(table: pd.DataFrame) -> np.ndarray:
    """The rows of `peak_values` that have all three."""
    values = peak_values(table)
    return values[np.isfinite(values).all(axis=1)]


def _standardise(values: np.ndarray, sample: np.ndarray) -> np.ndarray:
    low, centre, high = np.quantile(sample, [0.16, 0.5, 0.84], axis=0)
    scaled = (values - centre) / np.maximum((high - low) / 2, _LEAST_SPREAD)
    return np.nan_to_num(scaled).clip(-_FARTHEST, _FARTHEST)


def _moments(scaled: np.ndarray) -> np.ndarray:
    """Each value, and its size: a size and not a square, so that outliers do not rule."""
    return np.column_stack([scaled, np.sqrt(1 + scaled**2)])


def _tilt(offsets: np.ndarray, weight: np.ndarray, sample_size: int) -> np.ndarray:
    """The slope s of the weights exp(s . offsets) that brings the mean offset nearest to zero.

    Minimises log mean exp(s . offsets) + ridge |s|^2 / 2 by Newton's method. The ridge is eased
    step by step, until the weights would rest on too few injections or follow the sample's noise.
    """
    log_weight, slope = np.log(weight), np.zeros(offsets.shape[1])
    effective = weight.sum() ** 2 / (weight**2).sum()
    fewest = max(_LEAST_EFFECTIVE_SHARE * effective, min(_LEAST_EFFECTIVE, effective / 2))
    for ridge in _RIDGES[5 / sample_size <= _RIDGES]:
        trial = slope
        for _ in range(2):
            share = softmax(offsets @ trial + log_weight)
            mean = share @ offsets
            curvature = (offsets.T * share) @ offsets - np.outer(mean, mean)
            curvature += ridge * np.eye(len(slope))
            trial = trial - np.linalg.solve(curvature, mean + ridge * trial)
        if 1 / (softmax(offsets @ trial + log_weight) ** 2).sum() < fewest:
            break
        slope = trial
    return slope


def match(trials: Trials, sample: np.ndarray) -> tuple[Trials, np.ndarray]:
    """`trials` weighted to the centre and spread of `sample`, from `usable_values`.

    Also returns, per group, the largest distance that remains between its mean and the
    sample's, in units of the sample's spread.
    """
    target = _moments(_standardise(sample, sample)).mean(axis=0)
    offsets = _moments(_standardise(peak_values(trials.table), sample)) - target
    factor, remaining = np.ones(len(offsets)), np.full(len(trials.groups), np.nan)
    group_of_row = np.where(trials.weight > 0, trials.group, -1)
    for group in np.unique(group_of_row[group_of_row >= 0]):
        rows = np.flatnonzero(group_of_row == group)
        mine, weight = offsets[rows], trials.weight[rows]
        some = slice(None, None, 1 + len(rows) // _FITTED_ROWS)
        tilt = mine @ _tilt(mine[some], weight[some], len(sample))
        # An outlier that the fit did not see must not take all the weight.
        share = softmax(tilt.clip(max=tilt[some].max()) + np.log(weight))
        factor[rows] = share * weight.sum() / weight
        remaining[group] = np.abs(share @ mine[:, :3]).max()
    return trials.reweighted(factor), remaining


def is_blend_of_grids(trials: Trials, sample: np.ndarray) -> bool:
    """Whether `sample` is, at peak, a blend of the injected grids just as they are.

    A simulated sample is, and matching would spoil it: its families do not look alike. The best
    blend must pass a G-test over the 27 cells that the campaign's terciles of M, x1 and c make,
    allowing for other weights of the models. And it must be a true blend: a sample that one
    family, or the SALT population, describes alone says that the others are unlike it.
    """
    values = np.nan_to_num(peak_values(trials.table))
    low, high = np.quantile(values[:: 1 + len(values) // 20_000], [1 / 3, 2 / 3], axis=0)

    def cell(rows: np.ndarray) -> np.ndarray:
        return ((rows > low).astype(int) + (rows > high)) @ np.array([1, 3, 9])

    models = np.bincount(27 * trials.model + cell(values), trials.weight, 27 * len(trials.lost))
    models = models.reshape(-1, 27)
    totals = np.eye(len(trials.groups))[trials.model_group].T @ models
    totals += trials.unit[:, None] / 27
    shapes = totals / totals.sum(axis=1, keepdims=True)
    seen, blend = np.bincount(cell(sample), minlength=27), np.full(len(shapes), 1 / len(shapes))
    for _ in range(200):  # expectation-maximisation
        blend *= shapes @ (seen / (blend @ shapes)) / len(sample)
    if max(blend.max(), blend[trials.models() == 1].sum()) > _DESCRIBES_ALONE:
        return False
    expected = len(sample) * blend @ shapes
    scatter = models - models.sum(axis=1, keepdims=True) * shapes[trials.model_group]
    scatter *= (len(sample) * blend / totals.sum(axis=1))[trials.model_group, None]
    dispersion = 1 + (scatter**2).sum(axis=0) / expected
    statistic = 2 * (kl_div(seen, expected) / dispersion).sum()
    return bool(chdtrc(26, statistic) >= SIGNIFICANT)
