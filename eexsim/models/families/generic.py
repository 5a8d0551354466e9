"""The generic family: excesses of any height, duration, profile, colour and timing.

It names no cause. R_x is the share of supernovae in its points above a height. A point `blends`
if it starts gently and lasts over 5 d: with it, a supernova just has another smooth rise.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.models.blackbody import blackbody
from eexsim.models.excess import EARLY_DAYS
from eexsim.models.families.shocks import RISE_TIME, shock_shape
from eexsim.models.family import AGES, ALL_WAVELENGTHS, USUAL_LEAD, Family
from eexsim.models.properties import g_flux
from eexsim.models.sed import SedCube, band_weights
from eexsim.photometry.bands import bundled_band

GENERIC = "generic"
LASTING = 1.0  # days: the least duration of a lasting excess
# The edges of the bins of height, and the prior below each. Under 1% is the smooth rise's own.
HEIGHT_EDGES = np.array([0.01, 0.02, 0.032, 0.05, 0.07, 0.1, 0.14, 0.2, 0.3, 0.5, 1.0])
_PRIOR_BELOW = np.cumsum([0, 0.25, 0.15, 0.15, 0.13, 0.13, 0.1, 0.1, 0.06, 0.04, 0.04])

# The power of age with which a profile starts, its rise time over its duration, and if it lingers.
PROFILES = {"bump": (3.0, 0.78, False), "tail": (1.2, 0.33, True), "sharp": (1.0, 0.12, True)}
# Durations in days and profiles, with their prior.
_FORMS = {
    **{(duration, "bump"): 1.0 for duration in (0.37, 0.55, 0.82)},
    **{(duration, profile): 0.5 for duration in (1.25, 1.9) for profile in ("bump", "tail")},
    **{(3.0, "bump"): 0.5, (3.0, "tail"): 0.3, (3.0, "sharp"): 0.2},
    **{(4.7, "tail"): 0.4, (4.7, "sharp"): 0.3, (7.8, "tail"): 0.25, (7.8, "sharp"): 0.25},
}
# Longer excesses cool as they last. They have the shapes of shocks at these separations in cm, with
# or without their tails, and count as one duration.
_SHOCKS, _SHOCK_PRIOR, LONGEST = (
    ((2e12, True), (6e12, True), (2e13, True), (2e13, False)),
    0.3,
    13.0,
)
_COARSE_FORMS = {(0.55, "bump"): 3.0, (1.25, "bump"): 1.5, (3.0, "bump"): 1.5}
_COARSE_FORMS |= {(4.7, "sharp"): 0.7, (7.8, "tail"): 0.65}
_COARSE_EDGES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)
_TEMPERATURES = {5000.0: 0.25, 9000.0: 0.35, 25000.0: 0.4}  # kelvin
_LEADS, _LEAD_ERROR = np.array([6.9, 5.5, 4.1, 2.7, 1.3]), 0.55
_LEAD_SCATTER, _LEAST_LEAD_WEIGHT = 1.1, 0.045
_LATEST_TOP = 0.3  # days after the smooth rise passes 10%; a later excess would be part of it


def profile_light(profile: str, duration: float, age: np.ndarray = AGES) -> np.ndarray:
    """A light curve with a top of 1 in the first 5 d, and this full width at half of its top."""
    power, rise_share, lingers = PROFILES[profile]
    x = np.linspace(0, 1, 200)
    half_risen = np.interp(0.5, (x * np.exp(1 - x)) ** power, x)
    rise = rise_share * duration
    x, fallen = np.clip(age / rise, 0, 1), np.maximum(age - rise, 0)
    fallen = np.minimum(fallen / (duration - rise * (1 - half_risen)), 30)
    fading = 1 / np.cosh(np.arccosh(2) * fallen) if lingers else 0.5 ** (fallen**2)
    early = min(EARLY_DAYS / rise, 1)
    return np.asarray((x * np.exp(1 - x) / early / np.exp(1 - early)) ** power * fading)


def thermal_spectrum(temperature: float) -> np.ndarray:
    """A blackbody's f_nu, over that in g."""
    spectrum = blackbody(np.ones(1), np.array([temperature]))[0]
    return np.asarray(spectrum / (spectrum @ band_weights(bundled_band("ztfg"))))


def _lead_prior(duration: float) -> tuple[float, float]:
    """The mean and width. A long excess starts with the explosion; a short one may come later."""
    latest = max(2.5 - 0.6 * duration, 0.0)
    return USUAL_LEAD - latest / 2, float(np.hypot(_LEAD_SCATTER, latest / 2))


class _Shape(NamedTuple):
    """(`AGES`, wavelength bins) of height 1, with its prior and the days that it takes to rise."""

    light: np.ndarray
    weight: float
    rise: float
    duration: float
    profile: str
    temperature: float
    stands_alone: bool = True


def _pulses(forms: dict[tuple[float, str], float]) -> list[_Shape]:
    return [
        _Shape(
            np.outer(profile_light(profile, duration), thermal_spectrum(temperature)),
            forms[duration, profile] * _TEMPERATURES[temperature],
            PROFILES[profile][1] * duration,
            duration,
            profile,
            temperature,
        )
        for (duration, profile), temperature in itertools.product(forms, _TEMPERATURES)
    ]


def _shocks(kinds: Sequence[tuple[float, bool]]) -> list[_Shape]:
    light = np.array([shock_shape(*kind) for kind in kinds])
    g = g_flux(SedCube(AGES, light, np.empty(0)))
    height = g[:, AGES <= EARLY_DAYS].max(axis=1)
    # Light that stays until the peak is much like a slower rise, so no sample may be all of that.
    fades = g[:, np.searchsorted(AGES, RISE_TIME)] < height / 2
    return [
        _Shape(own / top, _SHOCK_PRIOR / len(kinds), 3.0, LONGEST, "shock", np.nan, bool(alone))
        for own, top, alone in zip(light, height, fades, strict=True)
    ]


def _leads(shape: _Shape, timed: bool) -> list[tuple[float, float, float]]:
    """Each with its error and weight. If `timed` they are several, for a sample to teach."""
    mean, width = _lead_prior(shape.duration)
    if not timed:
        return [(mean, width, 1.0)]
    weights = np.exp(-0.5 * ((_LEADS - mean) / width) ** 2) * (shape.rise - _LATEST_TOP <= _LEADS)
    kept = weights > _LEAST_LEAD_WEIGHT * weights.sum()
    return [
        (lead, _LEAD_ERROR, own / weights[kept].sum())
        for lead, own in zip(_LEADS[kept], weights[kept], strict=True)
    ]


def _build(shapes: Sequence[_Shape], edges: Sequence[float], timed: bool) -> Family:
    bins = list(
        zip(edges, edges[1:], np.diff(np.interp(edges, HEIGHT_EDGES, _PRIOR_BELOW)), strict=False)
    )
    points = pd.DataFrame(
        {
            "shape": k,
            "scale": np.sqrt(low * high),
            "scale_error": (high - low) / 3.2,
            "lead": lead,
            "lead_error": lead_error,
            "weight": shape.weight * of_lead * of_height,
            "height_from": low,
            "height_to": high,
            "duration": shape.duration,
            "profile": shape.profile,
            "temperature": shape.temperature,
            "stands_alone": shape.stands_alone,
            "blends": float(shape.duration > EARLY_DAYS and shape.profile != "sharp"),
        }
        for k, shape in enumerate(shapes)
        for lead, lead_error, of_lead in _leads(shape, timed)
        for low, high, of_height in bins
    )
    light = np.array([shape.light for shape in shapes])
    family = Family.of(
        GENERIC, SedCube(AGES, light, np.tile(ALL_WAVELENGTHS, (len(light), 1))), points
    )
    exact = family.points.assign(height=points["scale"], duration=points["duration"])
    return replace(family, points=exact)


@functools.cache
def generic_family() -> Family:
    """Ten bins of height, for each duration, profile, colour and timing."""
    return _build(_pulses(_FORMS) + _shocks(_SHOCKS), list(HEIGHT_EDGES), timed=True)


@functools.cache
def coarse_family() -> Family:
    """A few of its pulses and heights: enough to find an excess, in a fifth of the time."""
    return _build(_pulses(_COARSE_FORMS), _COARSE_EDGES, timed=False)


@functools.cache
def search_family() -> Family:
    """Those and the longest shock, which most bends the smooth rise that is fitted below it."""
    return _build(_pulses(_COARSE_FORMS) + _shocks(_SHOCKS[2:3]), _COARSE_EDGES, timed=False)
