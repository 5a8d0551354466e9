"""Each supernova's noise, measured before its explosion and shrunk towards its sample's.

A baseline is a level that may wander as a random walk, seen through errors that are too small by
some factor. A robust Kalman filter gives the likelihood of that factor and of the walk's speed on
a grid. The sample's own distribution over the grid is the prior, so a supernova with little
baseline gets the noise that is usual for its sample and instrument.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import logsumexp, ndtri

from eexsim.core.kernels import kernel
from eexsim.rise.robust import log_normaliser, median_flux, weigh
from eexsim.rise.visits import Visits

BASELINE_DAYS = 250.0  # older data say little about the noise at the explosion
_SCALES = 0.7 * 1.15 ** np.arange(15)
_WALKS = np.array([0.0, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0])  # error^2 a day
_CORES = np.array([1.7, 2.0, 2.5])
_SMOOTHING = (0.7, 0.35)  # grid steps; or the distribution would shrink to a few spikes
_PRIOR_COUNT = 2.0  # the weight of the default distribution, in supernovae


class Noise(NamedTuple):
    """Of one supernova. Each array has a value for every channel.

    Attributes:
        scale: The factor on its errors.
        walk: The variance that its baselines gain in a day, over the squared median error.
        level_scatter: The usual distance of a baseline from zero, over the median error.
        core: Where the tails of its pulls begin.
    """

    scale: np.ndarray
    walk: np.ndarray
    level_scatter: np.ndarray
    core: float


class _Unit(NamedTuple):
    """One instrument's baselines of one supernova."""

    owner: int
    channels: np.ndarray
    log_likelihood: np.ndarray  # (cores, scales, walks)
    levels: list[float]  # over the median error
    continuous: bool


def measure_noise(
    visits: Sequence[Visits], quiet_until: Sequence[float], samples: Sequence[str]
) -> list[Noise]:
    """The noise of each supernova, from its visits before the day `quiet_until`."""
    pools: dict[tuple[str, str], list[_Unit]] = defaultdict(list)
    for i, (own, until) in enumerate(zip(visits, quiet_until, strict=True)):
        # Bands are named after their instrument, with a last letter for the filter.
        keys = [(source, band[:-1]) for source, band in zip(own.source, own.bands, strict=True)]
        for key in dict.fromkeys(keys):
            channels = np.flatnonzero([other == key for other in keys])
            pools[samples[i], key[1]].append(_unit(i, own, channels, until))
    found = [np.zeros((4, len(own.bands))) for own in visits]
    for units in pools.values():
        likelihood = np.array([unit.log_likelihood for unit in units])
        core, posterior = _learn(likelihood, any(unit.continuous for unit in units))
        scale = np.sqrt(posterior.sum(axis=2) @ _SCALES**2)
        walk = _WALKS[(posterior.sum(axis=1).cumsum(axis=1) < 0.5).sum(axis=1)]
        levels = np.abs([level for unit in units for level in unit.levels])
        scatter = max(np.quantile(levels, 0.8), 0.3) if len(levels) >= 5 else 0.5
        for unit, *values in zip(units, scale, walk, strict=True):
            found[unit.owner][:, unit.channels] = np.array([*values, scatter, core])[:, None]
    return [Noise(scale, walk, scatter, cores.min()) for scale, walk, scatter, cores in found]


def _unit(owner: int, visits: Visits, channels: np.ndarray, until: float) -> _Unit:
    quiet = ~visits.is_limit & (visits.day < until) & (visits.day > until - BASELINE_DAYS)
    total, levels = np.zeros((len(_CORES), len(_SCALES), len(_WALKS))), []
    groups = [group for group in visits.groups if group.channel in channels]
    for group in groups:
        unit, rows = group.error, group.rows[quiet[group.rows]]
        if len(rows) < 2:
            continue
        flux, error = visits.flux[rows] / unit, visits.error[rows] / unit
        start = median_flux(flux[:5], error[:5])
        total += _grid_likelihood(visits.day[rows], flux, error, start, _CORES, _SCALES, _WALKS)
        total -= (len(rows) - 1) * np.array([log_normaliser(c) for c in _CORES])[:, None, None]
        levels += [median_flux(flux[-10:], error[-10:])] * (len(rows) >= 3)
    return _Unit(owner, channels, total, levels, any(group.stares for group in groups))


def _learn(log_likelihood: np.ndarray, continuous: bool) -> tuple[float, np.ndarray]:
    """The best core, and each unit's posterior under the distribution that fits them all."""
    # From the ground most baselines hold still. From space they gain about an error^2 a day.
    walks = np.geomspace(1, 0.002, len(_WALKS))
    if continuous:
        walks = np.exp(-0.5 * (np.log(_WALKS + 0.001) / 1.3) ** 2) + 1e-4
    default = np.outer(np.exp(-0.5 * (np.log(_SCALES / 1.1) / 0.3) ** 2), walks)
    default /= default.sum()
    best = -np.inf, 0.0, default
    for k, core in enumerate(_CORES):
        grid = log_likelihood[:, k]
        likelihood, prior = np.exp(grid - grid.max(axis=(1, 2), keepdims=True)), default
        for _ in range(15):
            posterior = likelihood * prior
            posterior /= posterior.sum(axis=(1, 2), keepdims=True)
            counts = gaussian_filter(posterior.sum(axis=0), _SMOOTHING)
            prior = counts + _PRIOR_COUNT * default
            prior /= prior.sum()
        evidence = logsumexp(grid + np.log(prior), axis=(1, 2)).sum() - abs(core - 2)
        if evidence > best[0]:
            best = evidence, float(core), posterior
    return best[1:]


@kernel()
def follow_level(
    day: np.ndarray,
    flux: np.ndarray,
    error: np.ndarray,
    start: float,
    core: float,
    scale: float,
    walk: float,
) -> tuple[float, float, float]:
    """The level and its variance at the last visit, and the log likelihood after the first.

    `start` is a robust guess, which stands in for the first visit if that is an outlier.
    """
    variance = (scale * error[0]) ** 2
    level = flux[0] if abs(flux[0] - start) < 3 * scale * error[0] else start
    total = -weigh((flux[0] - level) / (scale * error[0]), core)[0]
    for j in range(1, len(day)):
        variance += walk * (day[j] - day[j - 1])
        spread = variance + (scale * error[j]) ** 2
        loss, weight = weigh((flux[j] - level) / math.sqrt(spread), core)
        total -= loss + 0.5 * math.log(spread)
        gain = weight * variance / spread
        level += gain * (flux[j] - level)
        variance *= 1 - gain
    return level, variance, total


@kernel()
def _grid_likelihood(
    day: np.ndarray,
    flux: np.ndarray,
    error: np.ndarray,
    start: float,
    cores: np.ndarray,
    scales: np.ndarray,
    walks: np.ndarray,
) -> np.ndarray:
    grid = np.empty((len(cores), len(scales), len(walks)))
    for c, core in enumerate(cores):
        for s, scale in enumerate(scales):
            for w, walk in enumerate(walks):
                grid[c, s, w] = follow_level(day, flux, error, start, core, scale, walk)[2]
    return grid


def draw_noise(visits: Visits, noise: Noise, rng: np.random.Generator) -> np.ndarray:
    """Noise at these visits: pulls with tails, offsets and wander, each of uncertain size."""
    size, power = len(visits.day), noise.core**2 - 1
    in_tail = 2 * noise.core * math.exp(-0.5 * noise.core**2 - log_normaliser(noise.core)) / power
    tail = noise.core * (1 + rng.pareto(power, size)) * rng.choice([-1, 1], size)
    centre = ndtri(0.5 + (rng.random(size) - 0.5) * math.erf(noise.core / math.sqrt(2)))
    pull = np.where(rng.random(size) < in_tail, tail, centre)
    flux = pull * visits.error * noise.scale[visits.channel] * rng.lognormal(0, 0.12)
    speed = rng.lognormal(0, 0.7)
    for rows, channel, error, _ in visits.groups:
        days = np.diff(visits.day[rows], prepend=visits.day[rows[0]])
        wander = np.cumsum(rng.normal(0, np.sqrt(speed * noise.walk[channel] * days)))
        level = rng.normal(0, noise.level_scatter[channel]) - wander[len(rows) // 4]
        flux[rows] += error * (level + wander) * ~visits.is_limit[rows]
    return np.asarray(flux)
