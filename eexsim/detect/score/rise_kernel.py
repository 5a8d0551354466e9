"""The smooth rise fitted at one time of first light, and its evidence by Laplace's method.

`prior.py` defines the rise. tests/detect/test_score.py checks the evidence against brute force.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import kernel
from eexsim.detect.score.prior import (
    ALPHA_SLOPE,
    LOG_ALPHA,
    LOG_BETA,
    LOG_TIME,
    N_SHAPE,
    START,
    TIME_SLOPE,
    Tables,
)

# An early night that lies above the rise counts like any other, hardly counts, or awaits a pulse.
# As numpy integers, they do not make numba compile each function once for each value.
STRICT, LENIENT, PULSED = np.arange(3)

# A row of `jacobian` has a derivative for each parameter, and then these two.
PULL, WEIGHT = -2, -1

_MAX_STEPS = 12
_TOLERANCE = 0.1  # promised gain in log likelihood below which the fit has converged
_LONGEST_STEP = 0.4  # in any one parameter


class Rise(NamedTuple):
    """One supernova's rows, and for each of its bands u and the prior of ln A."""

    time: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    band: np.ndarray
    u: np.ndarray
    mean: np.ndarray
    precision: np.ndarray


@kernel(inline="always")
def loss(pull: float, core: float) -> float:
    """Minus the log density of a pull."""
    if abs(pull) <= core:
        return 0.5 * pull * pull
    return core * core * (0.5 + math.log(abs(pull) / core))


@kernel(error_model="numpy")
def linearise(
    rise: Rise,
    tables: Tables,
    node: float,
    theta: np.ndarray,
    mode: np.integer,
    jacobian: np.ndarray,
    matrix: np.ndarray,
) -> float:
    """The log evidence of the rise, linearised at `theta`, up to a constant.

    Leaves each row's weighted derivatives, pull and weight in `jacobian`. `matrix` gets the
    Cholesky factor L of the curvature, and in its last row the gradient solved by L.
    """
    size, cost = len(theta), 0.0
    gradient = matrix[size]
    for a in range(size):
        towards_prior = 0.0
        for b in range(size):
            matrix[a, b] = rise.precision[a, b]
            towards_prior += rise.precision[a, b] * (rise.mean[b] - theta[b])
        gradient[a] = towards_prior
        cost += 0.5 * towards_prior * (rise.mean[a] - theta[a])
    beta = math.exp(theta[LOG_BETA])
    for i in range(len(rise.time)):
        row, band, days = jacobian[i], rise.band[i], rise.time[i] - node
        age, u, model = days - theta[START], rise.u[band], 0.0
        for a in range(size):
            row[a] = 0.0
        if age > 0:
            alpha = math.exp(theta[LOG_ALPHA] + theta[ALPHA_SLOPE] * u)
            log_x = math.log(age) - theta[LOG_TIME] - theta[TIME_SLOPE] * u
            power = math.exp(beta * log_x)
            exponent = alpha * (log_x - (power - 1) / beta)
            model = math.exp(theta[N_SHAPE + band] + exponent)
            row[LOG_TIME] = alpha * (power - 1)  # these are derivatives of ln(model)
            row[START] = row[LOG_TIME] / age
            row[LOG_ALPHA] = exponent
            row[LOG_BETA] = alpha * ((power - 1) / beta - power * log_x)
            row[TIME_SLOPE] = row[LOG_TIME] * u
            row[ALPHA_SLOPE] = exponent * u
            row[N_SHAPE + band] = 1.0
        residual, error = rise.flux[i] - model, rise.error[i]
        above = residual > 0 and tables.earliest < days < tables.latest
        if above and mode == LENIENT:
            error += tables.height_sigma * math.exp(theta[N_SHAPE + band])
        elif above and mode == PULSED:  # no pulse of the bank has exactly the right shape
            widening = 1 + (tables.pulse_scatter * residual / error) ** 2
            error, cost = error * math.sqrt(widening), cost + 0.5 * math.log(widening)
        pull, weight = residual / error, 1 / error
        if abs(pull) <= tables.core or (above and mode == PULSED):
            cost += 0.5 * pull * pull
        else:
            cost += loss(pull, tables.core)
            weight *= tables.core / abs(pull)
        row[PULL], row[WEIGHT] = residual * weight, weight
        if age > 0:
            for a in range(size):
                row[a] *= model * weight
                gradient[a] += row[a] * row[PULL]
                for b in range(a + 1):
                    matrix[a, b] += row[a] * row[b]
    return _factorise(matrix) - cost


@kernel(error_model="numpy")
def _factorise(matrix: np.ndarray) -> float:
    """Cholesky's method in place; returns the log of the Gaussian's integral, up to a constant.

    The last cell gets the gain in log likelihood that a step to the mode promises.
    """
    size, determinant, gain = len(matrix) - 1, 1.0, 0.0
    for b in range(size):
        for a in range(b, size + 1):
            value = matrix[a, b]
            for k in range(b):
                value -= matrix[a, k] * matrix[b, k]
            matrix[a, b] = math.sqrt(value) if a == b else value / matrix[b, b]
        determinant *= matrix[b, b]
        gain += 0.5 * matrix[size, b] ** 2
    matrix[size, size] = gain
    return gain - math.log(determinant)


@kernel(error_model="numpy")
def fit(
    rise: Rise,
    tables: Tables,
    node: float,
    theta: np.ndarray,
    mode: np.integer,
    jacobian: np.ndarray,
    matrix: np.ndarray,
) -> float:
    """Move `theta` to the mode by Gauss-Newton steps; returns the log evidence."""
    size, evidence, damping, previous = len(theta), 0.0, 1.0, np.inf
    step = matrix[size]
    for _ in range(_MAX_STEPS):
        evidence = linearise(rise, tables, node, theta, mode, jacobian, matrix)
        gain, longest = step[size], _LONGEST_STEP
        damping = damping / 2 if gain > previous else damping  # against steps to and fro
        previous = gain
        for a in range(size - 1, -1, -1):
            for b in range(a + 1, size):
                step[a] -= matrix[b, a] * step[b]
            step[a] /= matrix[a, a]
            longest = max(longest, abs(step[a]))
        for a in range(size):
            theta[a] += step[a] * damping * _LONGEST_STEP / longest
        if gain < _TOLERANCE:
            break
    return evidence - gain  # a gain that the steps did not realise does not count
