"""The smooth rise that fits a light curve best, by Gauss-Newton steps, and its evidence.

The evidence is Laplace's approximation. An excess enters only as light that has been taken off
the flux beforehand. The tests compare the evidence with importance sampling of `Fitter.model`.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import kernel, subkernel
from eexsim.rise.robust import weigh
from eexsim.rise.shapes import (
    EARLY,
    EARLY_TERM,
    EARLY_TILT,
    FOOT,
    KNEE,
    KNEE_TILT,
    LATE,
    LATE_TERM,
    LATE_TILT,
    N_BAND_TERMS,
    N_CORE,
    N_SHAPE,
    T50,
    T50_TILT,
    TERM_TILT,
    foot_at,
    set_band,
    smooth_at,
)
from eexsim.rise.window import NO_PARAMETER, Batch

_PRIOR_CORE = 3.5  # the shape's prior has tails beyond this distance, while a mode is sought
_MOST_STEPS = 14
# The longest step of each core parameter, and then of a log amplitude.
_STEPS = np.array([0.3, 0.3, 0.5, 0.4, 3.0, 0.6, 0.6, 1.0, 2.0, 2.0, 4.0, 2.0, 0.5])
# Beyond these the closed forms mean nothing.
_LOWEST = np.array([-0.5, 0.5, -2.0, -1.5, -15.0, -2.5, -2.5, -4.0, -5.0, -5.0, -10.0])
_HIGHEST = np.array([2.8, 3.6, 4.5, 1.5, 15.0, 2.5, 2.5, 4.0, 5.0, 5.0, 10.0])
# Minus the log chance of a non-detection is close to a parabola that starts this far below the
# limit and is this much wider than the error.
_LIMIT_ONSET, LIMIT_WIDTH = 1.6, 1.28


class ShapePrior(NamedTuple):
    """The smooth form, and the Gaussian prior of its shape parameters."""

    form: int
    mean: np.ndarray
    precision: np.ndarray


class Workspace(NamedTuple):
    """Working arrays, as `linearise` leaves them.

    Attributes:
        matrix, slope: The lower triangle of the curvature, and the log likelihood's gradient.
        jacobian: (visits, N_CORE + 1) by the core parameters and the visit's log amplitude.
        residual, weight: Of each visit. An upper limit that is not reached has no weight, and its
            residual is the light that it still allows.
    """

    matrix: np.ndarray
    slope: np.ndarray
    jacobian: np.ndarray
    residual: np.ndarray
    weight: np.ndarray
    step: np.ndarray
    last: np.ndarray
    terms: np.ndarray


def make_space(batch: Batch) -> Workspace:
    """Room for the largest supernova of a batch."""
    size, channels = np.diff(batch.parameters_at).max(), np.diff(batch.channels_at).max()
    visits = np.diff(batch.rows_at).max()
    return Workspace(
        np.zeros((size, size)),
        np.zeros(size),
        np.zeros((visits, N_CORE + 1)),
        np.zeros(visits),
        np.zeros(visits),
        np.zeros(size),
        np.zeros(size),
        np.zeros((channels, N_BAND_TERMS)),
    )


@kernel(allocates=False)
def linearise(batch: Batch, i: int, form: int, p: np.ndarray, space: Workspace) -> float:
    """Minus the log likelihood with the ties; its derivatives go into `space`."""
    matrix, slope, terms = space.matrix, space.slope, space.terms
    first, n_linear = batch.channels_at[i], batch.linear.shape[1]
    for a in range(len(p)):
        slope[a] = 0.0
        for b in range(a + 1):
            matrix[a, b] = 0.0
    for b in range(batch.channels_at[i + 1] - first):
        set_band(form, p, batch.tilt[first + b], terms, b)
    early, cost = math.exp(p[EARLY]), 0.0
    for j in range(batch.rows_at[i], batch.rows_at[i + 1]):
        b, visit = batch.channel[j], j - batch.rows_at[i]
        amplitude, tilt, row = N_CORE + b, batch.tilt[first + b], space.jacobian[visit]
        light, by_t50, by_early, by_late, by_foot, by_knee = smooth_at(form, terms, b, batch.day[j])
        foot, by_tenth, by_early_term, by_late_term = foot_at(
            p, tilt, batch.day[j] - p[T50] + early
        )
        factor = math.exp(p[amplitude]) * batch.correction[j]
        row[N_CORE] = light = factor * (light + foot)
        row[EARLY], row[LATE], row[FOOT] = factor * by_early, factor * by_late, factor * by_foot
        row[T50], row[KNEE] = factor * by_t50, factor * by_knee
        row[T50_TILT], row[EARLY_TILT] = tilt * row[T50], tilt * row[EARLY]
        row[LATE_TILT], row[KNEE_TILT] = tilt * row[LATE], tilt * row[KNEE]
        row[EARLY_TERM], row[LATE_TERM] = factor * by_early_term, factor * by_late_term
        row[TERM_TILT] = tilt * (row[EARLY_TERM] + row[LATE_TERM])
        row[T50] += factor * by_tenth
        row[EARLY] -= factor * by_tenth * early
        residual, error = batch.flux[j] - light, batch.error[j]
        for k in range(n_linear):
            residual -= batch.linear[j, k] * p[batch.linear_at[j, k]]
        if batch.ceiling[j] > 0:
            residual += batch.ceiling[j] - _LIMIT_ONSET * error
            error *= LIMIT_WIDTH
        space.residual[visit], space.weight[visit] = residual, 0.0
        if batch.ceiling[j] > 0 and residual > 0:
            continue
        loss, weight = weigh(residual / error, batch.tails_from[j])
        cost += loss
        space.weight[visit] = weight = weight / (error * error)
        used = N_CORE if row[EARLY_TERM] != 0 or light != 0 else 0
        for k in range(n_linear):
            place, weighted = batch.linear_at[j, k], weight * batch.linear[j, k]
            if weighted != 0:
                slope[place] += weighted * residual
                matrix[place, amplitude] += weighted * light
                for c in range(k + 1):
                    matrix[place, batch.linear_at[j, c]] += weighted * batch.linear[j, c]
                for a in range(used):
                    matrix[place, a] += weighted * row[a]
        slope[amplitude] += weight * light * residual
        matrix[amplitude, amplitude] += weight * light * light
        for a in range(used):
            weighted = weight * row[a]
            slope[a] += weighted * residual
            matrix[amplitude, a] += weighted * light
            for c in range(a + 1):
                matrix[a, c] += weighted * row[c]
    for t in range(batch.ties_at[i], batch.ties_at[i + 1]):
        a, b, width = int(batch.ties[t, 0]), int(batch.ties[t, 1]), batch.ties[t, 3]
        residual = batch.ties[t, 2] - p[a] + (0.0 if b == NO_PARAMETER else p[b])
        loss, weight = weigh(residual / width, batch.core[i])
        cost += loss
        weight /= width * width
        slope[a] += weight * residual
        matrix[a, a] += weight
        if b != NO_PARAMETER:
            slope[b] -= weight * residual
            matrix[b, b] += weight
            matrix[max(a, b), min(a, b)] -= weight
    return cost


@subkernel(allocates=False)
def _eliminate(matrix: np.ndarray, slope: np.ndarray, size: int) -> tuple[float, float]:
    """Integrate a Gaussian in place. Returns the gain from moving to its mode, and ln(volume)."""
    gain, product, volume = 0.0, 1.0, 0.0
    for j in range(size - 1, -1, -1):
        inverse = 1 / matrix[j, j]
        gain += 0.5 * slope[j] * slope[j] * inverse
        product *= inverse
        if product < 1e-200:
            product, volume = 1.0, volume + math.log(product)
        for a in range(j):
            if matrix[j, a] != 0:
                factor = matrix[j, a] * inverse
                slope[a] -= factor * slope[j]
                for b in range(a + 1):
                    matrix[a, b] -= factor * matrix[j, b]
    return gain, 0.5 * (volume + math.log(product))


@subkernel(allocates=False)
def _climb(
    batch: Batch, i: int, prior: ShapePrior, p: np.ndarray, space: Workspace, tolerance: float
) -> float:
    """Move `p` to within `tolerance` of the mode; returns the log evidence."""
    matrix, slope, step, last = space.matrix, space.slope, space.step, space.last
    size, lowest, evidence, reach = len(p), np.inf, -np.inf, 1.0
    for attempt in range(_MOST_STEPS):
        cost, distance = linearise(batch, i, prior.form, p, space), 0.0
        for a in range(N_SHAPE):
            for b in range(N_SHAPE):
                distance += (prior.mean[a] - p[a]) * prior.precision[a, b] * (prior.mean[b] - p[b])
        prior_cost, weight = weigh(math.sqrt(distance), _PRIOR_CORE)
        final = attempt == _MOST_STEPS - 1
        if not cost + prior_cost < lowest and attempt > 0 and not final:
            reach *= 0.4
            for a in range(size):
                p[a] = last[a] + (0.4 if attempt < _MOST_STEPS - 2 else 0.0) * (p[a] - last[a])
            continue
        lowest = cost + prior_cost
        for a in range(N_SHAPE):
            for b in range(N_SHAPE):
                slope[a] += weight * prior.precision[a, b] * (prior.mean[b] - p[b])
            for b in range(a + 1):
                matrix[a, b] += weight * prior.precision[a, b]
        gain, volume = _eliminate(matrix, slope, size)
        longest = 1.0
        for a in range(size):
            step[a] = slope[a]
            for b in range(a):
                step[a] -= matrix[a, b] * step[b]
            step[a] /= matrix[a, a]
            if a < N_CORE + batch.channels_at[i + 1] - batch.channels_at[i]:
                longest = max(longest, abs(step[a]) / _STEPS[min(a, N_CORE)])
        if gain * min(1.0, 2 * reach) < tolerance or final:
            # A gain that the steps could not realise does not count.
            evidence = min(gain, tolerance) + volume - lowest
            break
        for a in range(size):
            last[a] = p[a]
            p[a] += step[a] * reach / longest
        for a in range(N_SHAPE):
            p[a] = min(max(p[a], _LOWEST[a]), _HIGHEST[a])
        reach = min(1.0, 1.5 * reach)
    return evidence


@kernel(allocates=False)
def settle(
    batch: Batch,
    prior: ShapePrior,
    members: np.ndarray,
    parameters: np.ndarray,
    evidence: np.ndarray,
    space: Workspace,
    rough: bool,
) -> None:
    """Fit the supernovae `members`, in place in the flat `parameters`."""
    for k, i in enumerate(members):
        p = parameters[batch.parameters_at[i] : batch.parameters_at[i + 1]]
        for _ in range(1 if rough else 3):
            evidence[k] = _climb(batch, i, prior, p, space, 0.1 if rough else 0.01)
