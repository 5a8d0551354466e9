"""The evidence for a smooth rise, with and without a pulse, summed over times of first light.

At each time the rise's parameters are integrated out by Laplace's method. The pulses are added to
the rise linearised about a fit that lets the early nights lie above it, so that each of them costs
a few dot products and its height has a closed-form integral.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from eexsim.detect.score.prior import NODE_STEP, PULSE_STEP, Tables

N_SHAPE = 6  # parameters before the bands' ln A
_STRICT, _LENIENT, _PULSED = range(3)  # how the early nights that lie above the rise are weighed
_MAX_STEPS, _TOLERANCE, _LONGEST_STEP = 12, 0.1, 0.4
_NEGLIGIBLE = 7.0  # fall in log evidence at which the walk over first light stops
_LONGEST_RISE = 36.0  # days


class Rise(NamedTuple):
    """One supernova's rows, and for each of its bands u and the prior of ln A."""

    time: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    band: np.ndarray
    u: np.ndarray
    mean: np.ndarray
    precision: np.ndarray


@njit(cache=True, inline="always")
def _loss(pull: float, core: float) -> float:
    """Minus the log density of a pull."""
    if abs(pull) <= core:
        return 0.5 * pull * pull
    return core * core * (0.5 + math.log(abs(pull) / core))


@njit(cache=True, error_model="numpy")
def _linearise(
    rise: Rise,
    tables: Tables,
    node: float,
    theta: np.ndarray,
    mode: int,
    jacobian: np.ndarray,
    matrix: np.ndarray,
) -> float:
    """The log evidence of the rise, linearised at `theta`, up to a constant.

    Leaves each row's weighted derivatives, pull and weight in `jacobian`. `matrix` gets the
    Cholesky factor L of the curvature, and in its last row the gradient solved by L.
    """
    size, cost = len(theta), 0.0
    for a in range(size):
        pull = 0.0
        for b in range(size):
            matrix[a, b] = rise.precision[a, b]
            pull += rise.precision[a, b] * (rise.mean[b] - theta[b])
        matrix[size, a] = pull
        cost += 0.5 * pull * (rise.mean[a] - theta[a])
    beta = math.exp(theta[3])
    for i in range(len(rise.time)):
        row, band, days = jacobian[i], rise.band[i], rise.time[i] - node
        age, u, model = days - theta[0], rise.u[band], 0.0
        for a in range(size):
            row[a] = 0.0
        if age > 0:
            alpha = math.exp(theta[2] + theta[5] * u)
            log_x = math.log(age) - theta[1] - theta[4] * u
            power = math.exp(beta * log_x)
            exponent = alpha * (log_x - (power - 1) / beta)
            model = math.exp(theta[N_SHAPE + band] + exponent)
            row[1], row[2] = alpha * (power - 1), exponent
            row[0], row[3] = row[1] / age, alpha * ((power - 1) / beta - power * log_x)
            row[4], row[5], row[N_SHAPE + band] = row[1] * u, exponent * u, 1.0
        residual, error = rise.flux[i] - model, rise.error[i]
        above = residual > 0 and tables.earliest < days < tables.latest
        if above and mode == _LENIENT:
            error += tables.height_sigma * math.exp(theta[N_SHAPE + band])
        pull, weight = residual / error, 1 / error
        if abs(pull) <= tables.core or (above and mode == _PULSED):
            cost += 0.5 * pull * pull
        else:
            cost += _loss(pull, tables.core)
            weight *= tables.core / abs(pull)
        row[size], row[size + 1] = residual * weight, weight
        if age > 0:
            for a in range(size):
                row[a] *= model * weight
                matrix[size, a] += row[a] * row[size]
                for b in range(a + 1):
                    matrix[a, b] += row[a] * row[b]
    determinant = 1.0
    for a in range(size + 1):
        for b in range(min(a + 1, size)):
            value = matrix[a, b]
            for k in range(b):
                value -= matrix[a, k] * matrix[b, k]
            matrix[a, b] = math.sqrt(value) if a == b else value / matrix[b, b]
        if a < size:
            determinant *= matrix[a, a]
    gain = 0.0
    for a in range(size):
        gain += 0.5 * matrix[size, a] ** 2
    matrix[size, size] = gain
    return gain - cost - math.log(determinant)


@njit(cache=True, error_model="numpy")
def _fit(
    rise: Rise,
    tables: Tables,
    node: float,
    theta: np.ndarray,
    mode: int,
    jacobian: np.ndarray,
    matrix: np.ndarray,
) -> float:
    """Move `theta` to the mode by Gauss-Newton steps; returns the log evidence."""
    size, evidence, damping, previous = len(theta), 0.0, 1.0, np.inf
    step = matrix[size]
    for _ in range(_MAX_STEPS):
        evidence = _linearise(rise, tables, node, theta, mode, jacobian, matrix)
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


@njit(cache=True, error_model="numpy")
def _add_pulses(
    rise: Rise,
    tables: Tables,
    node: float,
    peak: float,
    jacobian: np.ndarray,
    matrix: np.ndarray,
) -> tuple[float, float]:
    """The log of the pulses' mean Bayes factor over the linearised rise, and their mean height."""
    size = len(rise.mean)
    rows = np.empty(len(rise.time), dtype=np.int64)
    n = 0
    for i in range(len(rise.time)):
        if tables.earliest < rise.time[i] - node < tables.latest:
            rows[n] = i
            n += 1
    # In units where the rise's parameters are independent, refitting them is a projection.
    pulls, tint, pulse, taken = np.empty(n), np.empty(n), np.empty(n), np.empty(size)
    for j in range(n):
        row = jacobian[rows[j]]
        pulls[j] = row[size]
        for a in range(size):
            for b in range(a):
                row[a] -= matrix[a, b] * row[b]
            row[a] /= matrix[a, a]
            pulls[j] -= row[a] * matrix[size, a]
    sigma, least = tables.height_sigma, tables.least_height
    largest, total, heights = -np.inf, 0.0, 0.0
    for slope in tables.slopes:
        for j in range(n):
            i = rows[j]
            tint[j] = peak * math.exp(slope * rise.u[rise.band[i]]) * jacobian[i, size + 1]
        for shape in range(len(tables.pulses)):
            match, precision = 0.0, sigma**-2
            for a in range(size):
                taken[a] = 0.0
            for j in range(n):
                place = int((rise.time[rows[j]] - node - tables.earliest) / PULSE_STEP + 0.5)
                pulse[j] = tint[j] * tables.pulses[shape, place]
                match += pulse[j] * pulls[j]
                precision += pulse[j] ** 2
                for a in range(size):
                    taken[a] += pulse[j] * jacobian[rows[j], a]
            for a in range(size):
                precision -= taken[a] ** 2
            height, root = match / precision, math.sqrt(precision)
            allowed = math.erfc(min((least - height) * root / math.sqrt(2), 25.0))
            factor = 0.5 * match * height + math.log(allowed / (sigma * root))
            if height < least:
                factor = min(factor, match * least - 0.5 * precision * least**2)
                height = least
            for j in range(n):  # what the pulse leaves over has heavy tails too
                if jacobian[rows[j], size] > 0:
                    left = pulls[j] - height * pulse[j]
                    for a in range(size):
                        left += height * jacobian[rows[j], a] * taken[a]
                    factor += 0.5 * left * left - _loss(left, tables.core)
            if factor > largest:
                fade = math.exp(largest - factor)
                largest, total, heights = factor, total * fade, heights * fade
            share = math.exp(factor - largest)
            total, heights = total + share, heights + share * height
    count = len(tables.slopes) * len(tables.pulses) * math.erfc(least / sigma / math.sqrt(2))
    return largest + math.log(total / count), heights / total


@njit(cache=True, error_model="numpy")
def weigh(
    offsets: np.ndarray,
    time: np.ndarray,
    flux: np.ndarray,
    error: np.ndarray,
    band: np.ndarray,
    u: np.ndarray,
    expected: np.ndarray,
    n_bands: np.ndarray,
    peak_sigma: np.ndarray,
    guess: np.ndarray,
    tables: Tables,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log Bayes factor; and given a pulse, its mean height and the likeliest rise under it.

    Times are rest-frame days, none after 0, and fluxes are in units of the expected g peak.
    `band` indexes each supernova's own `n_bands` columns of `u` and `expected` (ln A).
    """
    scores, heights = np.full(len(guess), np.nan), np.full(len(guess), np.nan)
    fits = np.full((len(guess), N_SHAPE + u.shape[1]), np.nan)
    for s in range(len(guess)):
        rows, bands, size = slice(offsets[s], offsets[s + 1]), n_bands[s], N_SHAPE + n_bands[s]
        if bands == 0:
            continue
        mean, precision = np.empty(size), np.zeros((size, size))
        own = tables.colour_sigma**-2
        common = own / (bands + 1 / (own * peak_sigma[s] ** 2))
        for a in range(size):
            mean[a] = tables.mean[a] if a < N_SHAPE else expected[s, a - N_SHAPE]
            for b in range(size):
                if a < N_SHAPE and b < N_SHAPE:
                    precision[a, b] = tables.precision[a, b]
                elif a >= N_SHAPE and b >= N_SHAPE:
                    precision[a, b] = own * (a == b) - common
        rise = Rise(time[rows], flux[rows], error[rows], band[rows], u[s], mean, precision)
        jacobian, matrix = np.empty((len(rise.time), size + 2)), np.empty((size + 1, size + 1))
        smooth = pulsed = likeliest = -np.inf
        height = 0.0
        start = mean.copy()
        for direction in (1, -1):
            lenient, strict = start.copy(), start.copy()
            node = guess[s] - NODE_STEP * (direction < 0)
            while -_LONGEST_RISE < node < -tables.earliest:
                _fit(rise, tables, node, lenient, np.int64(_LENIENT), jacobian, matrix)
                if node == guess[s]:
                    start, strict = lenient.copy(), lenient.copy()
                without = _fit(rise, tables, node, strict, np.int64(_STRICT), jacobian, matrix)
                base = _linearise(rise, tables, node, lenient, np.int64(_PULSED), jacobian, matrix)
                log_peak = 0.0
                for a in range(N_SHAPE, size):
                    log_peak += (lenient[a] - mean[a]) / bands
                factor, here = _add_pulses(rise, tables, node, math.exp(log_peak), jacobian, matrix)
                smooth, pulsed = np.logaddexp(smooth, without), np.logaddexp(pulsed, base + factor)
                height += math.exp(base + factor - pulsed) * (here - height)
                if base + factor > likeliest:
                    likeliest = base + factor
                    for a in range(size):
                        fits[s, a] = lenient[a] + node * (a == 0)
                if max(without - smooth, base + factor - pulsed) < -_NEGLIGIBLE:
                    break
                node += direction * NODE_STEP
        scores[s], heights[s] = pulsed - smooth, height
    return scores, heights, fits
