"""Maximum likelihood with errors from the curvature, for a handful of parameters."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd


class Maximum(NamedTuple):
    """Values and 1-sigma errors by parameter; an error is NaN if the data do not bound it."""

    values: dict[str, float]
    errors: dict[str, float]
    log_likelihood: float

    def table(self) -> pd.DataFrame:
        """`parameter, value, error`."""
        table = pd.DataFrame({"value": self.values, "error": self.errors})
        return table.rename_axis("parameter").reset_index()


def maximise(
    log_likelihood: Callable[[dict[str, float]], float],
    start: Mapping[str, tuple[float, float]],
    widths: tuple[str, ...] = (),
) -> Maximum:
    """Climb from `start`, which gives each parameter a first value and a rough error.

    The parameters named in `widths` reach the likelihood as absolute values.
    """
    from scipy.optimize import minimize

    origin, step = np.array(list(start.values())).T

    def named(shift: np.ndarray) -> dict[str, float]:
        pairs = zip(start, origin + step * shift, strict=True)
        return {name: float(abs(value) if name in widths else value) for name, value in pairs}

    def cost(shift: np.ndarray) -> float:
        return -log_likelihood(named(shift))

    best = minimize(cost, np.zeros(len(start)), method="BFGS", jac="3-point").x
    moves = 0.05 * np.eye(len(start))
    curvature = np.empty_like(moves)
    for i, j in itertools.combinations_with_replacement(range(len(start)), 2):
        along, across = moves[i] + moves[j], moves[i] - moves[j]
        change = cost(best + along) + cost(best - along) - cost(best + across) - cost(best - across)
        curvature[i, j] = curvature[j, i] = change / (4 * moves[i, i] * moves[j, j])
    errors = np.full(len(start), np.nan)
    if np.isfinite(curvature).all() and np.linalg.eigvalsh(curvature)[0] > 0:
        errors = step * np.sqrt(np.diag(np.linalg.inv(curvature)))
    return Maximum(named(best), dict(zip(start, errors.tolist(), strict=True)), -cost(best))
