"""Laplace's method for every component of every supernova.

Each component is fitted by Gauss-Newton steps. All parameters but the population's shape
parameters s are then integrated out, which leaves a *site*: the log likelihood

    constant + gradient . d - d . curvature . d / 2,    d = s - mode.

A population enters only through these sites, so it can change without any new fit. The tests
compare the evidence with importance sampling of `Fitter.model`.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from eexsim.core.kernels import kernel
from eexsim.rise.bank import Bank
from eexsim.rise.robust import weigh
from eexsim.rise.shapes import (
    COLOUR,
    EARLY,
    EARLY_TILT,
    FOOT,
    HEIGHT,
    KNEE,
    KNEE_TILT,
    LAG,
    LATE,
    LATE_TILT,
    N_BAND_TERMS,
    N_CORE,
    N_SHAPE,
    N_SMOOTH,
    T50,
    T50_TILT,
    ULTRAVIOLET,
    WANING,
    WAXING,
    pulse_at,
    set_band,
    smooth_at,
)
from eexsim.rise.window import NO_PARAMETER, Batch

# Without reference counts, which would cost more than the arithmetic in calls this short.
_NO_ALLOCATION: dict[str, Any] = {
    "error_model": "numpy",
    "nogil": True,
    "_nrt": False,
}

_PRIOR_CORE = 3.5  # the shape's prior has tails beyond this distance, while a mode is sought
_HOPELESS = 14.0  # log evidence below the best, at which higher pulses are no longer tried
_MOST_STEPS = 14
# Precise data must not drag a pulse out of its bin, or into the main rise, so the priors of its
# height, lag and waxing steepen beyond this many widths.
_WALL, _WALL_STIFFNESS = 1.8, 12.0
# The longest step of each core parameter, and then of a log amplitude.
_STEPS = np.array([0.3, 0.3, 0.5, 0.4, 3.0, 0.6, 0.6, 1.0, 2.0, 0.3, 0.8, 0.4, 0.4, 1.5, 1.5, 0.5])
# Beyond these the closed forms mean nothing.
_LOWEST = np.array([-0.5, 0.5, -2.0, -1.5, -15.0, -2.5, -2.5, -4.0])
_HIGHEST = np.array([2.8, 3.6, 4.5, 1.5, 15.0, 2.5, 2.5, 4.0])
# Minus the log chance of a non-detection is close to a parabola that starts this far below the
# limit and is this much wider than the error.
_LIMIT_ONSET, _LIMIT_WIDTH = 1.6, 1.28


class Sites(NamedTuple):
    """(supernovae, components, ...). A component that was not worth fitting has constant -inf."""

    constant: np.ndarray
    gradient: np.ndarray
    curvature: np.ndarray
    mode: np.ndarray  # all core parameters


class Guide(NamedTuple):
    """The smooth family, and the prior of the shape under which modes are sought."""

    family: int
    mean: np.ndarray
    precision: np.ndarray


class Space(NamedTuple):
    """Working arrays. `matrix` is a lower triangle, and `slope` the log posterior's gradient."""

    matrix: np.ndarray
    slope: np.ndarray
    step: np.ndarray
    last: np.ndarray
    row: np.ndarray
    terms: np.ndarray
    scale: np.ndarray
    site_curvature: np.ndarray
    site_gradient: np.ndarray


def make_space(batch: Batch) -> Space:
    """Room for the largest supernova of a batch."""
    size, channels = np.diff(batch.parameters_at).max(), np.diff(batch.channels_at).max()
    return Space(
        np.zeros((size, size)),
        np.zeros(size),
        np.zeros(size),
        np.zeros(size),
        np.zeros(N_CORE),
        np.zeros((channels, N_BAND_TERMS)),
        np.zeros((channels, 2)),
        np.zeros((N_SHAPE, N_SHAPE)),
        np.zeros(N_SHAPE),
    )


@kernel(**_NO_ALLOCATION)
def linearise(batch: Batch, i: int, family: int, p: np.ndarray, space: Space) -> float:
    """Minus the log likelihood with the ties; its derivatives go into `space`."""
    matrix, slope, row, terms, scale = (
        space.matrix,
        space.slope,
        space.row,
        space.terms,
        space.scale,
    )
    core, first = batch.core[i], batch.channels_at[i]
    for a in range(len(p)):
        slope[a] = 0.0
        for b in range(a + 1):
            matrix[a, b] = 0.0
    pulsed, n_linear = p[HEIGHT] != 0, batch.linear.shape[1]
    for b in range(batch.channels_at[i + 1] - first):
        set_band(family, p, batch.tilt[first + b], terms, b)
        scale[b, 0] = math.exp(p[N_CORE + b])
        spectrum = p[COLOUR] * batch.log_wave[first + b] - batch.peak_colour[first + b]
        scale[b, 1] = scale[b, 0] * math.exp(
            spectrum + p[ULTRAVIOLET] * batch.ultraviolet[first + b]
        )
    early, waxing, waning = math.exp(p[EARLY]), math.exp(p[WAXING]), math.exp(p[WANING])
    top, cost = p[T50] - early + p[LAG], 0.0
    for j in range(batch.rows_at[i], batch.rows_at[i + 1]):
        b = batch.channel[j]
        light, by_t50, by_early, by_late, by_foot, by_knee = smooth_at(
            family, terms, b, batch.day[j]
        )
        factor, tilt = scale[b, 0] * batch.correction[j], batch.tilt[first + b]
        light *= factor
        row[EARLY], row[LATE], row[FOOT] = factor * by_early, factor * by_late, factor * by_foot
        row[T50], row[KNEE] = factor * by_t50, factor * by_knee
        row[T50_TILT], row[EARLY_TILT] = tilt * row[T50], tilt * row[EARLY]
        row[LATE_TILT], row[KNEE_TILT] = tilt * row[LATE], tilt * row[KNEE]
        used = N_SMOOTH if light > 0 else 0
        if pulsed:
            pulse, by_top, by_width = pulse_at(batch.day[j] - top, waxing, waning)
            if pulse > 0:
                height, used = p[HEIGHT] * scale[b, 1], N_CORE
                light += height * pulse
                row[HEIGHT], row[LAG] = scale[b, 1] * pulse, height * by_top
                row[WAXING] = height * by_width * (batch.day[j] < top)
                row[WANING] = height * by_width - row[WAXING]
                row[COLOUR] = height * pulse * batch.log_wave[first + b]
                row[ULTRAVIOLET] = height * pulse * batch.ultraviolet[first + b]
                row[T50] += row[LAG]
                row[EARLY] -= early * row[LAG]
        residual, error = batch.flux[j] - light, batch.error[j]
        for k in range(n_linear):
            residual -= batch.linear[j, k] * p[batch.linear_at[j, k]]
        if batch.ceiling[j] > 0:
            residual += batch.ceiling[j] - _LIMIT_ONSET * error
            error *= _LIMIT_WIDTH
            if residual > 0:
                continue
        loss, weight = weigh(residual / error, core)
        cost += loss
        weight /= error * error
        amplitude = N_CORE + b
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
        loss, weight = weigh(residual / width, core)
        cost += loss
        weight /= width * width
        slope[a] += weight * residual
        matrix[a, a] += weight
        if b != NO_PARAMETER:
            slope[b] -= weight * residual
            matrix[b, b] += weight
            matrix[max(a, b), min(a, b)] -= weight
    return cost


@kernel(**_NO_ALLOCATION)
def eliminate(matrix: np.ndarray, slope: np.ndarray, size: int, keep: int) -> tuple[float, float]:
    """Integrate a Gaussian over its parameters from `keep` up to `size`, in place.

    Returns the gain from moving them to their mode, and the log of their volume.
    """
    gain, product, volume = 0.0, 1.0, 0.0
    for j in range(size - 1, keep - 1, -1):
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


@kernel(**_NO_ALLOCATION)
def climb(
    batch: Batch,
    i: int,
    guide: Guide,
    bank: Bank,
    c: int,
    p: np.ndarray,
    space: Space,
    tolerance: float,
) -> tuple[float, float]:
    """Move `p` to within `tolerance` of component `c`'s mode, leaving its site in `space`.

    Returns the site's constant, and the log evidence under the guide. `space.step` is what
    remains of the way.
    """
    matrix, slope, step, last = space.matrix, space.slope, space.step, space.last
    size, lowest, constant, evidence, reach = len(p), np.inf, -np.inf, -np.inf, 1.0
    for attempt in range(_MOST_STEPS):
        cost, distance = linearise(batch, i, guide.family, p, space), 0.0
        for a in range(N_SMOOTH, N_CORE):
            pull = (bank.mean[c, a] - p[a]) / bank.width[c, a]
            cost += 0.5 * pull * pull + math.log(bank.width[c, a])
            slope[a] += pull / bank.width[c, a]
            matrix[a, a] += bank.width[c, a] ** -2
            if a <= WAXING and abs(pull) > _WALL:
                beyond = pull - math.copysign(_WALL, pull)
                cost += 0.5 * _WALL_STIFFNESS * beyond * beyond
                slope[a] += _WALL_STIFFNESS * beyond / bank.width[c, a]
                matrix[a, a] += _WALL_STIFFNESS * bank.width[c, a] ** -2
        for a in range(N_SHAPE):
            for b in range(N_SHAPE):
                distance += (guide.mean[a] - p[a]) * guide.precision[a, b] * (guide.mean[b] - p[b])
        prior_cost, weight = weigh(math.sqrt(distance), _PRIOR_CORE)
        final = attempt == _MOST_STEPS - 1
        if not cost + prior_cost < lowest and attempt > 0 and not final:
            reach *= 0.4
            for a in range(size):
                p[a] = last[a] + (0.4 if attempt < _MOST_STEPS - 2 else 0.0) * (p[a] - last[a])
            continue
        lowest = cost + prior_cost
        gain, volume = eliminate(matrix, slope, size, N_SHAPE)
        constant = gain + volume - cost
        for a in range(N_SHAPE):
            space.site_gradient[a] = slope[a]
            for b in range(N_SHAPE):
                slope[a] += weight * guide.precision[a, b] * (guide.mean[b] - p[b])
            for b in range(a + 1):
                space.site_curvature[a, b] = space.site_curvature[b, a] = matrix[a, b]
                matrix[a, b] += weight * guide.precision[a, b]
        shape_gain, shape_volume = eliminate(matrix, slope, N_SHAPE, 0)
        gain += shape_gain
        longest = 1.0
        for a in range(size):
            step[a] = slope[a]
            for b in range(a):
                step[a] -= matrix[a, b] * step[b]
            step[a] /= matrix[a, a]
            if a < N_CORE + batch.channels_at[i + 1] - batch.channels_at[i]:
                longest = max(longest, abs(step[a]) / _STEPS[min(a, N_CORE)])
        settled = gain * min(1.0, 2 * reach) < tolerance
        if settled or final:  # a gain that the steps could not realise does not count
            constant -= max(gain - tolerance, 0.0)
            evidence = constant + shape_gain + shape_volume - prior_cost
            break
        for a in range(size):
            last[a] = p[a]
            p[a] += step[a] * reach / longest
        for a in range(N_SHAPE):
            p[a] = min(max(p[a], _LOWEST[a]), _HIGHEST[a])
        reach = min(1.0, 1.5 * reach)
    return constant, evidence


@kernel(**_NO_ALLOCATION)
def settle(
    batch: Batch,
    guide: Guide,
    bank: Bank,
    components: np.ndarray,
    parameters: np.ndarray,
    evidence: np.ndarray,
    space: Space,
    rough: bool,
) -> None:
    """Fit one component for each supernova, in place in the flat `parameters`."""
    for i in range(len(components)):
        p = parameters[batch.parameters_at[i] : batch.parameters_at[i + 1]]
        for _ in range(1 if rough else 3):
            evidence[i] = climb(
                batch, i, guide, bank, components[i], p, space, 0.1 if rough else 0.01
            )[1]


@kernel(**_NO_ALLOCATION)
def scan(
    batch: Batch,
    guide: Guide,
    bank: Bank,
    smooth: np.ndarray,
    highest: np.ndarray,
    sites: Sites,
    work: np.ndarray,
    space: Space,
    start: int,
    stop: int,
) -> None:
    """Fill the sites of supernovae `start` to `stop`, from their `smooth` fits.

    Each form climbs the bins of height, one fit starting the next. It gives up when the evidence
    is hopeless and the pulse is above `highest`, the most that any visit could ask for.
    """
    for i in range(start, stop):
        first, size = batch.parameters_at[i], batch.parameters_at[i + 1] - batch.parameters_at[i]
        p, best, given_up = work[:size], -np.inf, False
        for c in range(len(bank.bin)):
            if bank.bin[c] <= 1:
                given_up = False
                for a in range(size):
                    p[a] = bank.mean[c, a] if N_SMOOTH <= a < N_CORE else smooth[first + a]
            sites.constant[i, c] = -np.inf
            if given_up:
                continue
            p[HEIGHT] = bank.mean[c, HEIGHT]
            constant, evidence = climb(batch, i, guide, bank, c, p, space, 0.1)
            best = max(best, evidence)
            if evidence > best - _HOPELESS or c == 0:
                sites.constant[i, c] = constant
            else:
                given_up = abs(bank.mean[c, HEIGHT]) > highest[i]
            for a in range(N_CORE):
                sites.mode[i, c, a] = p[a]
            for a in range(N_SHAPE):
                sites.gradient[i, c, a] = space.site_gradient[a]
                for b in range(N_SHAPE):
                    sites.curvature[i, c, a, b] = space.site_curvature[a, b]
