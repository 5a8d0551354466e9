"""The smooth rise fitted at one time of first light, and its evidence by Laplace's method.

`prior.py` defines the rise. tests/detect/test_score.py checks the evidence against brute force.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import subkernel
from eexsim.core.lanes import filled, load, store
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

# A row of `jacobian` has the derivatives by the shape, that by its own band's ln A, and its pull.
AMPLITUDE, PULL, WIDTH = N_SHAPE, N_SHAPE + 1, N_SHAPE + 2
_LOG_X, _POWER, _MODEL, WEIGHT, N_TERMS = range(5)  # the rows of `Rise.terms`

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
    tints: np.ndarray  # (bands, slopes): a pulse's flux relative to that in g
    terms: np.ndarray  # (N_TERMS, rows): this and the next two are room to work in
    alpha: np.ndarray  # (bands,)
    sums: np.ndarray  # (N_SHAPE + bands, WIDTH)


@subkernel(forceinline=True)
def loss(pull: float, core: float) -> float:
    """Minus the log density of a pull."""
    if abs(pull) <= core:
        return 0.5 * pull * pull
    return core * core * (0.5 + math.log(abs(pull) / core))


@subkernel(allocates=False, forceinline=True)
def _fill_model(rise: Rise, node: float, theta: np.ndarray, beta: float) -> None:
    """Each row's flux. With a loop for each step, no logarithm or exponential awaits another."""
    log_x, power, model = rise.terms[_LOG_X], rise.terms[_POWER], rise.terms[_MODEL]
    for band in range(len(rise.alpha)):
        rise.alpha[band] = math.exp(theta[LOG_ALPHA] + theta[ALPHA_SLOPE] * rise.u[band])
    first = 0
    while first < len(model) and rise.time[first] - node - theta[START] <= 0:
        model[first], first = 0.0, first + 1
    for i in range(first, len(model)):
        age = max(rise.time[i] - node - theta[START], 0.0)
        log_x[i] = math.log(age) - theta[LOG_TIME] - theta[TIME_SLOPE] * rise.u[rise.band[i]]
    for i in range(first, len(model)):
        power[i] = math.exp(beta * log_x[i])
    for i in range(first, len(model)):
        exponent = rise.alpha[rise.band[i]] * (log_x[i] - (power[i] - 1) / beta)
        model[i] = math.exp(theta[N_SHAPE + rise.band[i]] + exponent)


@subkernel(allocates=False, forceinline=True)
def _add_rows(rise: Rise, jacobian: np.ndarray, matrix: np.ndarray) -> None:
    """Add the rows' products to the lower half of the curvature, and to the gradient."""
    size, sums = len(rise.sums), rise.sums
    for a in range(size):
        store(sums, (a, 0), filled(0.0, WIDTH))
    for i in range(len(rise.time)):
        if jacobian[i, AMPLITUDE] != 0:
            row = load(jacobian, (i, 0), WIDTH)
            for a in range(N_SHAPE + 1):
                place = a if a < N_SHAPE else N_SHAPE + rise.band[i], 0
                store(sums, place, load(sums, place, WIDTH) + jacobian[i, a] * row)
    for a in range(size):
        for b in range(N_SHAPE):
            matrix[a, b] += sums[a, b]
        if a >= N_SHAPE:
            matrix[a, a] += sums[a, AMPLITUDE]
        matrix[size, a] += sums[a, PULL]


@subkernel(allocates=False, forceinline=True)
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

    Leaves each row's weighted derivatives and pull in `jacobian`. `matrix` gets the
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
    _fill_model(rise, node, theta, beta)
    for i in range(len(rise.time)):
        band, days = np.uint32(rise.band[i]), rise.time[i] - node
        age, model = days - theta[START], rise.terms[_MODEL, i]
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
        row, scale = jacobian[i], model * weight
        row[PULL], rise.terms[WEIGHT, i], row[AMPLITUDE] = residual * weight, weight, scale
        if age > 0:
            alpha, u = rise.alpha[band], rise.u[band]
            log_x, power = rise.terms[_LOG_X, i], rise.terms[_POWER, i]
            by_time, growth = alpha * (power - 1), (power - 1) / beta
            exponent = alpha * (log_x - growth)
            row[START], row[LOG_TIME] = by_time / age * scale, by_time * scale
            row[LOG_ALPHA] = exponent * scale
            row[LOG_BETA] = alpha * (growth - power * log_x) * scale
            row[TIME_SLOPE], row[ALPHA_SLOPE] = by_time * u * scale, exponent * u * scale
        else:
            for a in range(N_SHAPE):
                row[a] = 0.0
    _add_rows(rise, jacobian, matrix)
    return _factorise(matrix) - cost


@subkernel(allocates=False)
def _factorise(matrix: np.ndarray) -> float:
    """Cholesky's method in place; returns the log of the Gaussian's integral, up to a constant.

    The last cell gets the gain in log likelihood that a step to the mode promises.
    """
    size, determinant, gain = len(matrix) - 1, 1.0, 0.0
    for b in range(size):
        pivot, root = matrix[b], 0.0
        for below in range(size + 1 - b):
            row = matrix[b + below]
            value = row[b]
            for k in range(b):
                value -= row[k] * pivot[k]
            if below == 0:
                row[b] = root = math.sqrt(value)
            else:
                row[b] = value / root
        determinant *= root
        gain += 0.5 * matrix[size, b] ** 2
    matrix[size, size] = gain
    return gain - math.log(determinant)


@subkernel(allocates=False)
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
