"""Efficiency, and R_x, against the true shape of a parametric excess."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from eexsim.detect.table import is_flagged
from eexsim.infer.comparison import Comparison, TooLittleData
from eexsim.infer.outcomes import Outcome
from eexsim.infer.trials import Trials, numbers, ratio
from eexsim.infer.variants import variant

BY_BRIGHTNESS = "if all excesses have one height over the peak flux"
SHAPE_COLUMNS = ("true_excess_amplitude", "true_excess_duration", "true_excess_temperature")

_FEWEST_PER_BIN = 40


def _is_parametric(table: pd.DataFrame) -> np.ndarray:
    return (table["family"] == "parametric").to_numpy() & (numbers(table, SHAPE_COLUMNS[0]) > 0)


def _edges(values: np.ndarray, bins: int) -> np.ndarray:
    edges = np.unique(np.quantile(values, np.linspace(0, 1, bins + 1)))
    return edges if len(edges) > 1 else edges * np.array([0.99, 1.01])


def efficiency_maps(trials: Trials, method: str) -> pd.DataFrame:
    """P(flagged | analysed) in cells of amplitude against duration, and against temperature.

    One row per cell: `against`, the cell's edges (`amplitude_min`, `amplitude_max`, `min`,
    `max`), `analysed` and `efficiency`. Empty if the campaign has no parametric family.
    """
    rows = _is_parametric(trials.table)
    table, weight, cells = trials.table[rows], trials.weight[rows], []
    if not len(table):
        return pd.DataFrame()
    bins = int(np.clip(np.sqrt(len(table) / _FEWEST_PER_BIN), 1, 7))
    amplitude = numbers(table, SHAPE_COLUMNS[0])
    for column in SHAPE_COLUMNS[1:]:
        points = amplitude, numbers(table, column)
        edges = [_edges(values, bins) for values in points]
        count, total, hits = (
            np.histogram2d(*points, edges, weights=weights)[0]
            for weights in (None, weight, weight * is_flagged(table, method))
        )
        against, efficiency = column.removeprefix("true_excess_"), ratio(hits, total)
        for i, j in np.ndindex(count.shape):
            box = (*edges[0][i : i + 2], *edges[1][j : j + 2])
            cells.append((against, *box, int(count[i, j]), efficiency[i, j]))
    columns = ["against", "amplitude_min", "amplitude_max", "min", "max", "analysed", "efficiency"]
    return pd.DataFrame(cells, columns=columns)


def by_brightness(
    campaign: pd.DataFrame, comparison: Comparison, outcome: Outcome
) -> Iterator[dict[str, Any]]:
    """R_x if every excess were a parametric pulse within one range of amplitudes.

    No explosion model with an excess enters, and no threshold: each range is its own definition.
    """
    analysed = comparison.trials.table
    found = numbers(analysed, SHAPE_COLUMNS[0])[_is_parametric(analysed)]
    if len(found) < _FEWEST_PER_BIN:
        return
    pulse, amplitude = _is_parametric(campaign), numbers(campaign, SHAPE_COLUMNS[0])
    smooth = ~campaign["has_excess"].to_numpy(dtype=bool) & ~pulse
    edges = _edges(found, min(5, len(found) // _FEWEST_PER_BIN))
    settings = comparison.settings.replace({"match": comparison.match})
    for low, high in itertools.pairwise(edges):
        rows = smooth | (pulse & (amplitude >= low) & (amplitude <= high))
        part = campaign[rows].assign(has_excess=pulse[rows])
        with contextlib.suppress(TooLittleData):
            other = Comparison.prepare(part, comparison.sample, settings)
            row = variant(
                BY_BRIGHTNESS, f"{low:.1%} to {high:.1%}", other, other.likelihood(outcome)
            )
            yield row | {"amplitude_min": low, "amplitude_max": high}
