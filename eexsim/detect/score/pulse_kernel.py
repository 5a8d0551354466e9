"""The bank of pulses, added to a linearised rise.

Refitting the rise is then a projection, so a pulse costs a few dot products, and the log
likelihood of its height h is match h - information h^2 / 2, which integrates in closed form.
"""

from __future__ import annotations

import math

import numpy as np

from eexsim.core.kernels import kernel
from eexsim.detect.score.prior import PULSE_STEP, Tables
from eexsim.detect.score.rise_kernel import PULL, WEIGHT, Rise, loss


@kernel(error_model="numpy")
def faint_factor(match: float, information: float, least: float) -> float:
    """The log Bayes factor of a pulse too low to count: a Gaussian that spans 0 to `least`."""
    middle, variance = least / 2, (least / 4) ** 2
    spread, slope = 1 + information * variance, match - information * middle
    at_middle = middle * (match - 0.5 * information * middle)
    return at_middle + 0.5 * (slope * slope * variance / spread - math.log(spread))


@kernel(error_model="numpy")
def excess_factor(
    match: float, information: float, least: float, sigma: float
) -> tuple[float, float]:
    """The log Bayes factor of a half-Gaussian of heights above `least`, and the best height."""
    precision = information + sigma**-2
    height = match / precision
    shortfall = (least - height) * math.sqrt(precision / 2)
    if shortfall < 25:
        allowed = math.log(math.erfc(shortfall))
    else:  # erfc would underflow
        allowed = -shortfall * shortfall - math.log(shortfall * math.sqrt(math.pi))
    norm = sigma * math.sqrt(precision) * math.erfc(least / sigma / math.sqrt(2))
    return 0.5 * match * height + allowed - math.log(norm), max(height, least)


@kernel(error_model="numpy")
def add_pulses(
    rise: Rise, tables: Tables, node: float, peak: float, jacobian: np.ndarray, matrix: np.ndarray
) -> tuple[float, float, float]:
    """The bank's log Bayes factors for a faint pulse and for an excess, and the excess's height.

    `jacobian` and `matrix` are as `linearise` leaves them; `peak` is the flux of unit height.
    """
    size, n = len(rise.mean), 0
    rows, pulls = np.empty(len(rise.time), dtype=np.int64), np.empty(len(rise.time))
    for i in range(len(rise.time)):
        if tables.earliest < rise.time[i] - node < tables.latest:
            row = jacobian[i]
            rows[n], pulls[n] = i, row[PULL]
            for a in range(size):  # to units in which the parameters are independent
                for b in range(a):
                    row[a] -= matrix[a, b] * row[b]
                row[a] /= matrix[a, a]
                pulls[n] -= row[a] * matrix[size, a]
            n += 1
    tint, pulse, absorbed = np.empty(n), np.empty(n), np.empty(size)
    faint, excess, mean_height = -np.inf, -np.inf, 0.0
    for slope in tables.slopes:
        for j in range(n):
            i = rows[j]
            tint[j] = peak * math.exp(slope * rise.u[rise.band[i]]) * jacobian[i, WEIGHT]
        for shape in range(len(tables.pulses)):
            match = information = 0.0
            for j in range(n):
                place = int((rise.time[rows[j]] - node - tables.earliest) / PULSE_STEP + 0.5)
                pulse[j] = tint[j] * tables.pulses[shape, place]
                match += pulse[j] * pulls[j]
                information += pulse[j] ** 2
            for a in range(size):
                total = 0.0
                for j in range(n):
                    total += pulse[j] * jacobian[rows[j], a]
                absorbed[a] = total
                information -= total * total
            least = tables.least_height
            factor, height = excess_factor(match, information, least, tables.height_sigma)
            for j in range(n):  # what the pulse leaves over has heavy tails too
                if jacobian[rows[j], PULL] > 0:
                    left = pulls[j] - height * pulse[j]
                    for a in range(size):
                        left += height * jacobian[rows[j], a] * absorbed[a]
                    factor += 0.5 * left * left - loss(left, tables.core)
            faint = np.logaddexp(faint, faint_factor(match, information, least))
            excess = np.logaddexp(excess, factor)
            mean_height += math.exp(factor - excess) * (height - mean_height)
    log_count = math.log(len(tables.slopes) * len(tables.pulses))
    return faint - log_count, excess - log_count, mean_height
