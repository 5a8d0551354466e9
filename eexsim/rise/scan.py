"""One supernova's evidence for every point of a family.

Each shape is tried at onsets a fraction of its duration apart: a *template*. Two numbers of a
template give its evidence at any scale, so the scale is integrated in closed form. The onsets are
summed with the prior of the point's lead.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import kernel
from eexsim.models.family import AGE_STEP, AGES, Family
from eexsim.rise.expansion import SLOPE, TENTH, Expansion
from eexsim.rise.robust import weigh
from eexsim.rise.shapes import N_SHAPE

_STEP, _MOST_STRIDE = 0.1, 3  # days between onsets; and steps, for long shapes
_STEPS_A_DURATION = 6
_REACH = 3.7  # widths of a lead's prior
_HOPELESS = 40.0  # the log Bayes factor that is given to a point with nothing but such onsets
_LAST_AGE = len(AGES) - 1.001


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
    tenths = [own.fitted_tenth for own in expansions]
    reach = _REACH * np.sqrt(plan.lead_error**2 + max(own.covariance[-1, -1] for own in expansions))
    first, last = (
        np.ceil(np.clip(edge, day.min() - 15, day.max()) / step).astype(np.int64)
        for edge in (
            min(tenths) - plan.most_lead - np.minimum(reach, 12),
            max(tenths) - plan.least_lead + np.minimum(reach, 12) + 0.5,
        )
    )
    at = np.append(0, np.cumsum(-((first - last - 1) // plan.stride)))
    onset, light = _templates(curves, day, channel, at, first, plan.stride, step)
    room = np.array([own.room for own in expansions])
    censored = np.flatnonzero(np.isfinite(room).any(axis=0))
    responses, norms, squared = [], [], light * light
    for own in expansions:
        product = light @ own.response.astype(np.float32)
        imitated = np.einsum("tp,tp->t", product[:, TENTH + 1 :], product[:, TENTH + 1 :])
        responses.append(product[:, : TENTH + 1])
        norms.append(np.maximum(squared @ own.weight.astype(np.float32) - imitated, 0))
    scanned = _sum_onsets(
        plan.points,
        at,
        onset,
        plan.stride * step,
        np.array(responses),
        np.array(norms),
        light @ np.reshape(divides, (-1, len(day))).T.astype(np.float32),
        np.array([own.constant for own in expansions]),
        np.array([own.centre for own in expansions]),
        np.array([own.covariance[-1] for own in expansions]),
        np.ascontiguousarray(light[:, censored]),
        np.ascontiguousarray(room[:, censored]),
        limits[0][censored],
        limits[1],
    )
    return ScanResult(*scanned)


@kernel()
def _templates(
    curves: np.ndarray,
    day: np.ndarray,
    channel: np.ndarray,
    at: np.ndarray,
    first: np.ndarray,
    stride: np.ndarray,
    step: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each template's onset, and its light at the visits."""
    onset, light = np.empty(at[-1]), np.zeros((at[-1], len(day)), np.float32)
    for shape in range(len(first)):
        for t in range(at[shape], at[shape + 1]):
            onset[t] = step * (first[shape] + stride[shape] * (t - at[shape]))
            for j in range(len(day)):
                if day[j] > onset[t]:
                    place = min(math.sqrt(day[j] - onset[t]) * (1 / AGE_STEP), _LAST_AGE)
                    left = np.uint32(place)
                    low = curves[np.uint32(channel[j]), shape, left]
                    high = curves[np.uint32(channel[j]), shape, left + np.uint32(1)]
                    value = low + (place - left) * (high - low)
                    light[t, j] = value if abs(value) > 1e-9 else 0.0  # denormals are slow
    return onset, light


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
    for shape in range(len(spacing)):
        for k in range(points.at[shape], points.at[shape + 1]):
            prior, variance, top = points.scale[k], points.scale_variance[k], -np.inf
            for t in range(at[shape], at[shape + 1]):
                x = overlap.shape[1]
                while x > 0 and prior * overlap[t, x - 1] <= 1:
                    x -= 1
                nearest[t] = x
                value[t], spread = -np.inf, points.lead_variance[k] + with_tenth[x, N_SHAPE]
                if abs(onset[t] + points.lead[k] - centre[x, N_SHAPE]) > 4 + 2 * spread:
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
                    beyond = scale * at_limits[t, j] - room[x, j]
                    if beyond > 0:
                        value[t] -= weigh(beyond / limit_error[j], tails_from)[0]
                scales[t], factors[t], lateness[t] = scale, shrink / spread, late / spread
                if value[t] > top:
                    top, best_onset[k], best_scale[k] = value[t], onset[t], scale
            total = 0.0
            for t in range(at[shape], at[shape + 1]):
                if value[t] > top - 9:
                    x = nearest[t]
                    weight = math.exp(value[t] - top) * math.sqrt(factors[t])
                    total += weight
                    for a in range(N_SHAPE):
                        moved = with_tenth[x, a] * lateness[t] - scales[t] * response[x, t, 1 + a]
                        shapes[k, a] += weight * (centre[x, a] + moved)
            log_evidence[k] = constant[0] - _HOPELESS
            if total > 0:
                log_evidence[k] = top + math.log(total * spacing[shape] / math.sqrt(2 * math.pi))
            for a in range(N_SHAPE):
                shapes[k, a] = shapes[k, a] / total if total > 0 else centre[0, a]
    return log_evidence, shapes, best_onset, best_scale
