"""Maximum likelihood with errors from the curvature, for a handful of parameters."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

_MOVE = 0.05  # of a rough error, for finite differences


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
    log_likelihood: Callable[[dict[str, float]], np.ndarray],
    start: Mapping[str, tuple[float, float]],
    widths: tuple[str, ...] = (),
) -> Maximum:
    """Climb from `start`, which gives each parameter a first value and a rough error.

    `log_likelihood` gives one term per supernova. The parameters named in `widths` reach it as
    absolute values. An error is the larger of the curvature's and the sandwich estimate, which
    still holds if supernovae differ more than the model allows.
    """
    from scipy.optimize import minimize

    origin, step = np.array(list(start.values())).T

    def named(shift: np.ndarray) -> dict[str, float]:
        pairs = zip(start, origin + step * shift, strict=True)
        return {name: float(abs(value) if name in widths else value) for name, value in pairs}

    def cost(shift: np.ndarray) -> float:
        return -float(log_likelihood(named(shift)).sum())

    best = minimize(cost, np.zeros(len(start)), method="BFGS", jac="3-point").x
    moves = _MOVE * np.eye(len(start))
    curvature = np.empty_like(moves)
    for i, j in itertools.combinations_with_replacement(range(len(start)), 2):
        along, across = moves[i] + moves[j], moves[i] - moves[j]
        change = cost(best + along) + cost(best - along) - cost(best + across) - cost(best - across)
        curvature[i, j] = curvature[j, i] = change / (2 * _MOVE) ** 2
    errors = np.full(len(start), np.nan)
    if np.isfinite(curvature).all() and np.linalg.eigvalsh(curvature)[0] > 0:
        covariance = np.linalg.inv(curvature)
        rises = [log_likelihood(named(best + m)) - log_likelihood(named(best - m)) for m in moves]
        sandwich = np.sum((covariance @ rises / (2 * _MOVE)) ** 2, axis=1)
        errors = step * np.sqrt(np.maximum(np.diag(covariance), sandwich))
    values = {name: round(value, 6) for name, value in named(best).items()}  # 1e-9 is zero
    return Maximum(values, dict(zip(start, errors.tolist(), strict=True)), -cost(best))
