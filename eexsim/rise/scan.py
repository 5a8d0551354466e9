"""One supernova's evidence for every point of a family.

Each shape is tried at onsets a fraction of its duration apart: a *template*. Two numbers of a
template give its evidence at any scale, so the scale is integrated in closed form. The onsets are
summed with the prior of the point's lead.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import kernel
from eexsim.core.lanes import filled, load
from eexsim.models.family import AGE_STEP, AGES, Family
from eexsim.rise.expansion import SLOPE, TENTH, Expansion
from eexsim.rise.robust import weigh
from eexsim.rise.shapes import N_SHAPE

_STEP, _MOST_STRIDE = 0.1, 3  # days between onsets; and steps, for long shapes
_STEPS_A_DURATION = 6
_REACH = 3.7  # widths of a lead's prior
_HOPELESS = 40.0  # the log Bayes factor that is given to a point with nothing but such onsets
_NONE, _PER_STEP, _LAST_AGE = np.array([0, 1 / AGE_STEP, len(AGES) - 1.001], np.float32)
_LEAST = np.float32(1e-9)  # less light is none, since denormal numbers are slow
_WIDTH = 16  # lanes, which hold a response up to `TENTH`
_SCANNED = operator.attrgetter(
    "constant", "centre", "with_tenth", "room", "fitted_tenth", "weight", "response"
)


class Points(NamedTuple):
    """A family's points as the kernel takes them. `at` is where each shape's points begin."""

    at: np.ndarray
    scale: np.ndarray
    scale_variance: np.ndarray
    lead: np.ndarray
    lead_variance: np.ndarray


class Layout(NamedTuple):
    """The points; and each shape's steps between onsets, and range of leads with their widths."""

    points: Points
    stride: np.ndarray
    least_lead: np.ndarray
    most_lead: np.ndarray
    lead_error: np.ndarray


class ScanResult(NamedTuple):
    """Of each point.

    Attributes:
        shape: (points, N_SHAPE) the posterior mean of the smooth shape.
        onset, scale: Those of its likeliest template.
    """

    log_evidence: np.ndarray
    shape: np.ndarray
    onset: np.ndarray
    scale: np.ndarray


@functools.lru_cache(maxsize=64)
def layout(family: Family) -> Layout:
    """What does not depend on the supernova."""
    points, n = family.points, len(family.seds)
    shapes = points.groupby("shape").agg(
        duration=("duration", "min"),
        least=("lead", "min"),
        most=("lead", "max"),
        error=("lead_error", "max"),
    )
    duration, *leads = shapes.reindex(range(n)).fillna(0.0).to_numpy().T
    stride = np.clip(np.round(duration / _STEPS_A_DURATION / _STEP), 1, _MOST_STRIDE)
    scale, scale_error, lead, lead_error = (
        np.array(points[name], float) for name in ("scale", "scale_error", "lead", "lead_error")
    )
    at = np.searchsorted(points["shape"], np.arange(n + 1))
    packed = Points(at, scale, scale_error**2, lead, lead_error**2)
    return Layout(packed, stride.astype(np.int64), *leads)


def scan(
    family: Family,
    curves: np.ndarray,
    day: np.ndarray,
    channel: np.ndarray,
    expansions: Sequence[Expansion],
    divides: Sequence[np.ndarray],
    limits: tuple[np.ndarray, float],
    precise: bool = False,
) -> ScanResult:
    """Each template is judged by the expansion whose own light is nearest to it.

    Args:
        curves: (channels, shapes, `AGES`) the family's light, in the window's units.
        expansions: Around the smooth fit, and perhaps around some with an excess.
        divides: One for each of those. Light e takes the last for which e . divide > 1.
        limits: The visits' errors as upper limits, and where their tails begin.
        precise: Try onsets more closely, for an excess that is well measured.
    """
    plan, step = layout(family), _STEP / (1 + precise)
    constant, centre, with_tenth, room, tenth, weight, response = (
        np.array(part) for part in zip(*map(_SCANNED, expansions), strict=True)
    )
    at, first = _onsets(plan, tenth, with_tenth[:, -1].max(), day, step)
    onset, light, norm = _templates(
        curves, day, channel, at, first, plan.stride, step, weight.astype(np.float32)
    )
    response = response.astype(np.float32)
    imitated = response[..., TENTH + 1 :].transpose(0, 2, 1) @ light
    norm -= np.einsum("xpt,xpt->xt", imitated, imitated)
    censored = np.flatnonzero(np.isfinite(room).any(axis=0))
    scanned = _sum_onsets(
        plan.points,
        at,
        onset,
        plan.stride * step,
        light.T @ response[..., :_WIDTH],
        norm.clip(0),
        np.array(divides, np.float32).reshape(-1, len(day)) @ light,
        constant,
        centre,
        tenth,
        with_tenth,
        light[censored],
        np.ascontiguousarray(room[:, censored]),
        limits[0][censored],
        limits[1],
    )
    return ScanResult(*scanned)


@kernel()
def _onsets(
    plan: Layout, tenths: np.ndarray, variance: float, day: np.ndarray, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """Where each shape's templates begin, and its first onset in steps."""
    at, first = np.zeros(len(plan.stride) + 1, np.int64), np.empty(len(plan.stride), np.int64)
    start, stop = day.min() - 15, day.max()
    for shape, stride in enumerate(plan.stride):
        reach = min(_REACH * math.sqrt(plan.lead_error[shape] ** 2 + variance), 12)
        earliest = tenths.min() - plan.most_lead[shape] - reach
        latest = tenths.max() - plan.least_lead[shape] + reach + 0.5
        first[shape] = math.ceil(min(max(earliest, start), stop) / step)
        last = math.ceil(min(max(latest, start), stop) / step)
        at[shape + 1] = at[shape] + (last - first[shape]) // stride + 1
    return at, first


@kernel()
def _templates(
    curves: np.ndarray,
    day: np.ndarray,
    channel: np.ndarray,
    at: np.ndarray,
    first: np.ndarray,
    stride: np.ndarray,
    step: float,
    weight: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each template's onset, its light as (visits, templates), and its weighted sums of squares."""
    size, one = at[-1], np.uint32(1)
    onset, light = np.empty(size), np.empty((len(day), size), np.float32)
    squares, place = np.zeros((len(weight), size), np.float32), np.empty(size, np.float32)
    row, flat = np.empty(size, np.uint32), curves.reshape(len(curves), -1)
    for shape in range(len(first)):
        for t in range(at[shape], at[shape + 1]):
            onset[t] = step * (first[shape] + stride[shape] * (t - at[shape]))
            row[t] = shape * curves.shape[2]
    for j in range(len(day)):
        curve, own = flat[channel[j]], light[j]
        for t in range(size):
            age = np.float32(day[j] - onset[t])
            place[t] = min(np.sqrt(max(age, _NONE)) * _PER_STEP, _LAST_AGE)
        for t in range(size):
            left = np.uint32(place[t])
            low, high = curve[row[t] + left], curve[row[t] + left + one]
            own[t] = low + (place[t] - np.float32(left)) * (high - low)
        for t in range(size):
            own[t] = own[t] if (abs(own[t]) > _LEAST) & (place[t] > _NONE) else _NONE
        for x in range(len(weight)):
            total, factor = squares[x], weight[x, j]
            for t in range(size):
                total[t] += factor * own[t] * own[t]
    return onset, light, squares


@kernel()
def _sum_onsets(
    points: Points,
    at: np.ndarray,
    onset: np.ndarray,
    spacing: np.ndarray,
    response: np.ndarray,
    norm: np.ndarray,
    overlap: np.ndarray,
    constant: np.ndarray,
    centre: np.ndarray,
    fitted_tenth: np.ndarray,
    with_tenth: np.ndarray,
    at_limits: np.ndarray,
    room: np.ndarray,
    limit_error: np.ndarray,
    tails_from: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    size = len(points.scale)
    log_evidence, shapes = np.empty(size), np.zeros((size, N_SHAPE))
    best_onset, best_scale, value = np.zeros(size), np.zeros(size), np.empty(len(onset))
    scales, factors, lateness = np.empty(len(onset)), np.empty(len(onset)), np.empty(len(onset))
    nearest = np.empty(len(onset), np.int64)
    weights, pulls = np.empty(len(constant)), np.empty(len(constant))
    for shape in range(len(spacing)):
        for k in range(points.at[shape], points.at[shape + 1]):
            prior, variance, top = points.scale[k], points.scale_variance[k], -np.inf
            for t in range(at[shape], at[shape + 1]):
                x = len(overlap)
                while x > 0 and prior * overlap[x - 1, t] <= 1:
                    x -= 1
                nearest[t] = x
                value[t], spread = -np.inf, points.lead_variance[k] + with_tenth[x, N_SHAPE]
                if abs(onset[t] + points.lead[k] - fitted_tenth[x]) > 4 + 2 * spread:
                    continue
                signal, shrink = response[x, t, SLOPE], 1 / (1 + norm[x, t] * variance)
                surplus = signal - prior * norm[x, t]
                scale = prior + surplus * variance * shrink
                late = (
                    onset[t] + points.lead[k] - centre[x, N_SHAPE] + scale * response[x, t, TENTH]
                )
                if late * late > (_REACH + 1) ** 2 * spread:
                    continue
                gain = prior * (signal + surplus) + surplus * (scale - prior) - late * late / spread
                value[t] = constant[x] + 0.5 * gain
                for j in range(len(limit_error)):
                    beyond = scale * at_limits[j, t] - room[x, j]
                    if beyond > 0:
                        value[t] -= weigh(beyond / limit_error[j], tails_from)[0]
                scales[t], factors[t], lateness[t] = scale, shrink / spread, late / spread
                if value[t] > top:
                    top, best_onset[k], best_scale[k] = value[t], onset[t], scale
            lowered = filled(_NONE, _WIDTH)
            weights[:], pulls[:] = 0.0, 0.0
            for t in range(at[shape], at[shape + 1]):
                if value[t] > top - 9:
                    x = nearest[t]
                    weight = math.exp(value[t] - top) * math.sqrt(factors[t])
                    weights[x] += weight
                    pulls[x] += weight * lateness[t]
                    lowered += weight * scales[t] * load(response, (x, t, 0), _WIDTH)
            total = weights.sum()
            log_evidence[k] = constant[0] - _HOPELESS
            if total > 0:
                log_evidence[k] = top + math.log(total * spacing[shape] / math.sqrt(2 * math.pi))
            for a in range(N_SHAPE):
                summed = -float(lowered[1 + a])
                for x in range(len(constant)):
                    summed += weights[x] * centre[x, a] + pulls[x] * with_tenth[x, a]
                shapes[k, a] = summed / total if total > 0 else centre[0, a]
    return log_evidence, shapes, best_onset, best_scale
