"""The flux level without the supernova, which difference photometry leaves above or below zero.

A reference image that holds some supernova light, or a poor subtraction, shifts every flux of one
band, field and quadrant alike. Left in, that looks like an early excess. The approach is the
Bright Transient Survey's (after Yao et al. 2019), with windows suited to Type Ia.

The level is the clipped mean of the points over 40 d before the peak. If there are fewer than ten,
those over 400 d after it are added, and then those over 22 rest-frame days before it. The level's
own error is not propagated. A quadrant without a steady baseline is dropped if another has one.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eexsim.core.errors import Routine
from eexsim.photometry.bands import band_names
from eexsim.photometry.readers.curve import Curve
from eexsim.photometry.readers.options import ReadOptions

MIN_POINTS = 10
BEFORE_PEAK = 40.0  # days: twice the rise, since the brightest night only approximates the peak
AFTER_PEAK = 400.0  # days: about 7 mag below the peak
SHORTEST_LEAD = 22.0  # rest-frame days before the peak, for data that start late
_NEIGHBOUR = 20.0  # days within which a second night must confirm the peak
_CLIP = 4.0
_CLEAR_SIGMA, _CLEAR_SHARE = 5.0, 0.02  # an offset that any file loses: in errors, and of the peak


class BrightestNight(NamedTuple):
    """The time of a supernova's brightest night, and its height over the median flux."""

    mjd: float
    height: float


class Level(NamedTuple):
    """A baseline's flux and its error, and the scatter about it in units of the points' errors."""

    flux: float
    error: float
    scatter: float


def removes_baseline(curve: Curve, options: ReadOptions) -> bool:
    """Whether the options or the format ask for it."""
    asked = curve.baseline == "raw" or options.baseline_until is not None
    return options.baseline == "remove" or (options.baseline == "auto" and asked)


def settle_baseline(curve: Curve, z: float, options: ReadOptions) -> None:
    """Remove the baseline where the options or the format ask, or where it is clearly not zero."""
    remove = removes_baseline(curve, options)
    if len(curve.points) == 0 or (curve.baseline == "zero" and not remove):
        return
    groups = _groups(curve.points)
    peak = find_peak(curve.points, groups)
    windows = _windows(curve.points["mjd"], peak, z, options.baseline_until)
    levels = [_level_of(curve.points, group, windows, peak) for group in groups]
    for group, level in zip(groups, levels, strict=True) if options.rescale_errors else ():
        measured = group[~curve.points["is_limit"][group]]
        scale = max(level.scatter, 1.0) if level and remove else curve.error_scale
        curve.points["fluxerr"][measured] *= scale
    if remove:
        _subtract(curve, groups, levels)
        return
    least = _CLEAR_SHARE * peak.height if peak else np.inf
    for group, level in zip(groups, levels, strict=True):
        if not level or abs(level.flux) <= max(_CLEAR_SIGMA * level.error, least):
            continue
        found = "The baseline flux differs from zero by over 2% of the peak"
        # Beside upper limits, the measured points are only the highest, and overstate the level.
        if options.baseline == "keep" or curve.points["is_limit"][group].any():
            note = f"{found}, which can fake or hide an excess; --baseline remove subtracts it"
        else:
            note = Routine(f"{found}, and was subtracted")
            _lower(curve.points, group, level)
        curve.notes += [note] * (note not in curve.notes)


def find_peak(points: np.ndarray, groups: list[np.ndarray]) -> BrightestNight | None:
    """The brightest night that a neighbouring night confirms, if both stand out of the noise."""
    excess = points["flux"].copy()
    for group in groups:
        excess[group] -= np.median(excess[group])
    sure, day = excess - 3 * points["fluxerr"], np.floor(points["mjd"])
    sure = sure[np.lexsort((sure, day))]
    days, counts = np.unique(day, return_counts=True)
    starts = np.cumsum(counts) - counts
    night, height = days + 0.5, (sure[starts + (counts - 1) // 2] + sure[starts + counts // 2]) / 2
    confirmed = np.where(np.diff(night) <= _NEIGHBOUR, np.minimum(height[1:], height[:-1]), 0)
    if not (confirmed > 0).any():
        return None
    best = int(np.argmax(confirmed))
    return BrightestNight(night[best + int(height[best + 1] > height[best])], confirmed[best])


def measure_level(flux: np.ndarray, fluxerr: np.ndarray) -> Level:
    """The weighted mean and the scatter, without outliers beyond 4 robust standard deviations."""
    pull = (flux - np.median(flux)) / fluxerr
    good = np.abs(pull) <= _CLIP * max(1.4826 * np.median(np.abs(pull)), 1.0)
    flux, weight = flux[good], fluxerr[good] ** -2.0
    mean = np.average(flux, weights=weight)
    scatter = np.sqrt(np.sum(weight * (flux - mean) ** 2) / (len(flux) - 1))
    return Level(float(mean), float(max(scatter, 1.0) / np.sqrt(weight.sum())), float(scatter))


def _groups(points: np.ndarray) -> list[np.ndarray]:
    """The rows that share a reference image."""
    key = (
        points["band"]
        + 2**10 * points["source"].astype(np.int64)
        + 2**30 * points["chip"].astype(np.int64)
    )
    return [np.flatnonzero(key == value) for value in np.unique(key)]


def _windows(
    mjd: np.ndarray, peak: BrightestNight | None, z: float, until: float | None
) -> list[np.ndarray]:
    """Masks of the times without supernova light, best first."""
    if until is not None:
        return [mjd < until]
    if peak is None:
        return []
    before, after = mjd < peak.mjd - BEFORE_PEAK, mjd > peak.mjd + AFTER_PEAK
    close = mjd < peak.mjd - SHORTEST_LEAD * (1 + np.nan_to_num(z))
    return [before, before | after, close | after]


def _level_of(
    points: np.ndarray, group: np.ndarray, windows: list[np.ndarray], peak: BrightestNight | None
) -> Level | None:
    """The level in the first window with enough points, unless the source varies there."""
    for window in windows:
        quiet = points[group[window[group] & ~points["is_limit"][group]]]
        if len(quiet) >= MIN_POINTS:
            level = measure_level(quiet["flux"], quiet["fluxerr"])
            spread = level.scatter * np.median(quiet["fluxerr"])
            varies = peak and level.scatter > 3 and spread > 0.1 * peak.height
            return None if varies else level
    return None


def _lower(points: np.ndarray, group: np.ndarray, level: Level) -> None:
    points["flux"][group[~points["is_limit"][group]]] -= level.flux


def _subtract(curve: Curve, groups: list[np.ndarray], levels: list[Level | None]) -> None:
    points, corrected = curve.points, np.zeros(len(curve.points), bool)
    for group, level in zip(groups, levels, strict=True):
        if level:
            corrected[group] = True
            _lower(points, group, level)
    if corrected.any():
        curve.notes.append(Routine("A baseline was subtracted, per band and field"))
    # An unknown offset between two fields of one band would pass for structure in the light curve.
    comparable = np.isin(points["band"], points["band"][corrected])
    if left := [band_names()[code] for code in np.unique(points["band"][~comparable])]:
        curve.notes.append(
            f"No baseline was removed in {', '.join(left)}, because that needs a clear peak and "
            f"{MIN_POINTS} steady points far from it; input.baseline_until can say where the "
            "baseline ends"
        )
    curve.drop(comparable & ~corrected & ~points["is_limit"], "field without a baseline")
