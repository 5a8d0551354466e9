"""The bank of pulses, added to a linearised rise.

Refitting the rise is then a projection, so a pulse costs a few dot products, and the log
likelihood of its height h is match h - information h^2 / 2, which integrates in closed form.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import subkernel
from eexsim.core.lanes import filled, load, store
from eexsim.detect.score.prior import N_SHAPE, PULSE_STEP, Tables
from eexsim.detect.score.rise_kernel import AMPLITUDE, PULL, WEIGHT, WIDTH, Rise, loss


@subkernel()
def faint_factor(match: float, information: float, least: float) -> float:
    """The log Bayes factor of a pulse too low to count: a Gaussian that spans 0 to `least`."""
    middle, variance = least / 2, (least / 4) ** 2
    spread, slope = 1 + information * variance, match - information * middle
    at_middle = middle * (match - 0.5 * information * middle)
    return at_middle + 0.5 * (slope * slope * variance / spread - math.log(spread))


@subkernel()
def excess_factor(
    match: float, information: float, least: float, sigma: float
) -> tuple[float, float]:
    """The log Bayes factor of a half-Gaussian of heights above `least`, and the best height."""
    precision = information + sigma**-2
    height = match / precision
    shortfall = (least - height) * math.sqrt(precision / 2)
    norm = sigma * math.sqrt(precision) * math.erfc(least / sigma / math.sqrt(2))
    if shortfall < 25:
        allowed = math.log(math.erfc(shortfall) / norm)
    else:  # erfc would underflow
        allowed = -shortfall * shortfall - math.log(shortfall * math.sqrt(math.pi) * norm)
    return 0.5 * match * height + allowed, max(height, least)


class Bank(NamedTuple):
    """Room for `add_pulses`. Pulses run along the last axis, padded to a multiple of `WIDTH`."""

    rows: np.ndarray  # of the rise, which a pulse can reach
    whitened: np.ndarray  # (rows, parameters): derivatives by independent parameters
    pulls: np.ndarray  # (rows,): what is left after the rise's step to its mode
    pulses: np.ndarray  # (rows, pulses): weighted, at unit height
    absorbed: np.ndarray  # (parameters, pulses): the part of each that the rise takes up
    results: np.ndarray  # (5, pulses)


@subkernel()
def make_bank(tables: Tables, n_rows: int, size: int) -> Bank:
    """For a rise of `size` parameters."""
    count = (len(tables.slopes) * len(tables.pulses) + WIDTH - 1) // WIDTH * WIDTH
    return Bank(
        np.empty(n_rows, dtype=np.int64),
        np.empty((n_rows, size)),
        np.empty(n_rows),
        np.zeros((n_rows, count)),
        np.empty((size, count)),
        np.zeros((5, count)),
    )


@subkernel(allocates=False, forceinline=True)
def _fill_bank(
    rise: Rise,
    tables: Tables,
    node: float,
    peak: float,
    jacobian: np.ndarray,
    matrix: np.ndarray,
    bank: Bank,
) -> int:
    """Fill in the rows that a pulse can reach, and count them."""
    size, n, n_shapes = len(rise.mean), 0, len(tables.pulses)
    for i in range(len(rise.time)):
        if tables.earliest < rise.time[i] - node < tables.latest:
            bank.rows[n], bank.pulls[n] = i, jacobian[i, PULL]
            place = int((rise.time[i] - node - tables.earliest) / PULSE_STEP + 0.5)
            for k in range(len(tables.slopes)):
                tint = peak * rise.tints[rise.band[i], k] * rise.terms[WEIGHT, i]
                pulses = bank.pulses[n, k * n_shapes :]
                for shape in range(n_shapes):
                    pulses[shape] = tint * tables.pulses[shape, place]
            n += 1
    for a in range(size):
        for j in range(n):
            i, row = bank.rows[j], bank.whitened[j]
            is_own = a < N_SHAPE or a == N_SHAPE + rise.band[i]
            value = jacobian[i, min(a, AMPLITUDE)] if is_own else 0.0
            for b in range(a):
                value -= matrix[a, b] * row[b]
            row[a] = value / matrix[a, a]
            bank.pulls[j] -= row[a] * matrix[size, a]
    return n


@subkernel(allocates=False)
def add_pulses(
    rise: Rise,
    tables: Tables,
    node: float,
    peak: float,
    jacobian: np.ndarray,
    matrix: np.ndarray,
    bank: Bank,
) -> tuple[float, float, float]:
    """The bank's log Bayes factors for a faint pulse and for an excess, and the excess's height.

    `jacobian` and `matrix` are as `linearise` leaves them; `peak` is the flux of unit height.
    """
    n = _fill_bank(rise, tables, node, peak, jacobian, matrix, bank)
    size, count = len(rise.mean), len(tables.slopes) * len(tables.pulses)
    matches, informations = bank.results[0], bank.results[1]
    faint, excess, heights = bank.results[2], bank.results[3], bank.results[4]
    for first in range(0, count, WIDTH):
        match = information = filled(0.0, WIDTH)
        for j in range(n):
            pulse = load(bank.pulses, (j, first), WIDTH)
            match, information = match + pulse * bank.pulls[j], information + pulse * pulse
        for a in range(size):
            total = filled(0.0, WIDTH)
            for j in range(n):
                total += load(bank.pulses, (j, first), WIDTH) * bank.whitened[j, a]
            store(bank.absorbed, (a, first), total)
            information = information - total * total
        store(matches, (first,), match)
        store(informations, (first,), information)
    least, sigma = tables.least_height, tables.height_sigma
    for k in range(count):
        faint[k] = faint_factor(matches[k], informations[k], least)
        excess[k], heights[k] = excess_factor(matches[k], informations[k], least, sigma)
    for j in range(n):  # what a pulse leaves over has heavy tails too
        if jacobian[bank.rows[j], PULL] > 0:
            for first in range(0, count, WIDTH):
                pulse = load(bank.pulses, (j, first), WIDTH)
                for a in range(size):
                    pulse -= bank.whitened[j, a] * load(bank.absorbed, (a, first), WIDTH)
                store(matches, (first,), bank.pulls[j] - load(heights, (first,), WIDTH) * pulse)
            for k in range(count):
                left = matches[k]
                if abs(left) > tables.core:
                    excess[k] += 0.5 * left * left - loss(left, tables.core)
    mean_faint = _log_mean(faint[:count], heights)[0]
    mean_excess, mean_height = _log_mean(excess[:count], heights)
    return mean_faint, mean_excess, mean_height


@subkernel(allocates=False, forceinline=True)
def _log_mean(logs: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """The log of the mean of exp(`logs`), and the mean of `values` with those weights."""
    top, total, weighted = -np.inf, 0.0, 0.0
    for k in range(len(logs)):
        top = max(top, logs[k])
    for k in range(len(logs)):
        weight = math.exp(logs[k] - top)
        total, weighted = total + weight, weighted + weight * values[k]
    return top + math.log(total / len(logs)), weighted / total
