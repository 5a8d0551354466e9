"""The share of a sample that has one kind of excess: its profile likelihood, and its interval.

The other supernovae are smooth, or have a *rival* excess in whatever share is likeliest. So a
family gains nothing from excesses that it describes no better than the rival does.

The interval is the wider of the likelihood ratio's and the posterior's under a uniform prior. A
family's limit allows 2.5 in log likelihood at a share of 1, and less as its square, because a faint
excess that all supernovae have is much like the foot of the smooth rise.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eexsim.rise.pooling.merging import Hypothesis
from eexsim.rise.pooling.profile import Optimum, Profile
from eexsim.rise.population import SmoothPopulation

SHARES = np.sin(np.linspace(0, np.pi / 2, 361)) ** 2  # at which a profile is given
_NODES = (0, 30, 70, 110, 150, 195, 250, 360)  # places in those, each with its own population
_RIVAL_SHARES = np.append(0.0, np.geomspace(3e-4, 0.95, 40))
_EXCLUDED = 8.0  # a log likelihood this far below the best ends the search
# Half of chi-square's 95% point for one parameter, two-sided and one-sided.
_TWO_SIDED, _ONE_SIDED = 1.92, 1.35
# A faint excess that every supernova has is told from the foot only by small differences, and the
# table is not exact in those. So its log likelihood may be this much higher than it seems.
_FOOT_ALLOWANCE = 2.5
# The more supernovae have a long tail, the more of it the smooth population takes. In shocks added
# to real and mock light curves, a share s looked no smaller than s / (1 + this * s).
LONG_TAIL, _ABSORPTION = 4.0, 1.0  # days; and that factor


class Share(NamedTuple):
    """A share's median, its 95% interval and its one-sided 95% limit; or many of each."""

    median: np.ndarray
    lo95: np.ndarray
    hi95: np.ndarray
    upper95: np.ndarray


def profile_share(
    smooth: Hypothesis,
    excess: Hypothesis,
    rival: Hypothesis,
    population: SmoothPopulation,
    place: np.ndarray | None = None,
) -> np.ndarray:
    """The log posterior at each of `SHARES`, with the population and the rival at their best.

    The search starts from `place`, such as that of the `best_mixture` of the rival.
    """
    profile, curve = Profile([smooth, excess, rival], population), np.full(len(SHARES), -np.inf)
    before = profile.maximise(functools.partial(_mix, 0.0), place)
    for start, stop in itertools.pairwise(_NODES):
        after = profile.maximise(functools.partial(_mix, SHARES[stop]), before.place)
        shares = SHARES[start : stop + 1]
        curve[start : stop + 1] = _between(_held(before, shares), _held(after, shares), shares)
        if curve[stop] < min(curve.max() - _EXCLUDED, curve[stop - 1]):
            break
        before = after
    return curve


def best_mixture(smooth: Hypothesis, excess: Hypothesis, population: SmoothPopulation) -> Optimum:
    """The likeliest share of an excess with its population, on the scale of `profile_share`."""

    def mix(likelihood: np.ndarray) -> np.ndarray:
        return _likeliest(np.column_stack([1 - SHARES[:-1:3], SHARES[:-1:3]]), likelihood)

    return Profile([smooth, excess], population).maximise(mix)


def _likeliest(tried: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
    return np.asarray(tried[np.log(tried @ likelihood).sum(axis=1).argmax()])


def _mix(share: float, likelihood: np.ndarray) -> np.ndarray:
    rest = (1 - share) * np.column_stack([1 - _RIVAL_SHARES, _RIVAL_SHARES])
    tried = np.insert(rest, 1, share, axis=1)
    if share == 1:  # the rival's part of nothing still says which way the profile leaves
        return np.array([1e-9, 1 - 2e-9, 1e-9])
    return _likeliest(tried, likelihood)


def _held(optimum: Optimum, shares: np.ndarray) -> np.ndarray:
    """The log posterior at other shares, with the population and the rival's part held."""
    rest = optimum.shares[[0, 2]] @ optimum.likelihood[[0, 2]] / optimum.shares[[0, 2]].sum()
    mixed = np.outer(1 - shares, rest) + np.outer(shares, optimum.likelihood[1])
    return np.asarray(optimum.level + np.log(mixed).sum(axis=1))


def _between(first: np.ndarray, last: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The envelope of curves that touch it at either end; exact if they are parabolas."""
    part = (shares - shares[0]) / (shares[-1] - shares[0])
    gap = max(min(first[0] - last[0], last[-1] - first[-1]), 0.0)
    blend = (1 - part) * first + part * last + gap * part * (1 - part)
    return np.asarray(np.max([blend, first, last], axis=0))


def gain(curve: np.ndarray) -> float:
    """The log likelihood ratio of the best share against none."""
    return float(curve.max() - curve[0])


def quantiles(curves: np.ndarray, levels: Sequence[float]) -> list[np.ndarray]:
    """Of each posterior under a uniform prior."""
    density = np.exp(curves - curves.max(axis=-1, keepdims=True))
    steps = (density[..., 1:] + density[..., :-1]) * np.diff(SHARES) + 1e-300
    before, total = np.cumsum(steps, axis=-1) - steps, steps.sum(axis=-1, keepdims=True)
    return [((level * total - before) / steps).clip(0, 1) @ np.diff(SHARES) for level in levels]


def interval(curves: ArrayLike) -> Share:
    """The widest that any of (curves, ..., `SHARES`) gives, as a posterior or a likelihood."""
    curves = np.asarray(curves)
    middle, low, high, upper = quantiles(curves, [0.5, 0.025, 0.975, 0.95])
    below = curves.max(axis=-1, keepdims=True) - curves
    two, one = below < _TWO_SIDED, below < _ONE_SIDED
    return Share(
        middle.mean(axis=0),
        np.minimum(low, SHARES[two.argmax(axis=-1)]).min(axis=0),
        np.maximum(high, (SHARES * two).max(axis=-1)).max(axis=0),
        np.maximum(upper, (SHARES * one).max(axis=-1)).max(axis=0),
    )


def family_interval(curves: ArrayLike) -> Share:
    """The same, with limits that allow for the foot, as the square of the share."""
    lenient = interval(np.asarray(curves) + _FOOT_ALLOWANCE * SHARES**2)
    return interval(curves)._replace(hi95=lenient.hi95, upper95=lenient.upper95)


def tailed_part(points: pd.DataFrame) -> float:
    """The part of a family's points that has a long tail."""
    return float(np.average(points["duration"] > LONG_TAIL, weights=points["weight"]))


def before_absorption(limit: np.ndarray, tailed: float | np.ndarray = 1.0) -> np.ndarray:
    """The share that could look like `limit`, if this part of its models has a long tail."""
    return np.asarray(limit / np.maximum(1 - tailed * _ABSORPTION * limit, limit.clip(1e-12)))
