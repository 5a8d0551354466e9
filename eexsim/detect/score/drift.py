"""The drifting baselines of TESS and Kepler, which the score would take for an early plateau.

A day's mean from space is far more precise than its zero level is steady. So each night is judged
against the levels of 4 to 12 days before, with the error of a random walk that is measured on the
nights up to then. The level that it exceeds most significantly is held while it is exceeded.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from eexsim.core.kernels import kernel, subkernel
from eexsim.detect.nightly import NightlyMeans

DRIFTING_BANDS = ("kepler", "tess")
LEAST_NIGHTS = 5  # of baseline, without which a drift cannot be told from a rise
LEADS = (4.0, 12.0)  # days since the baseline's end, in which a supernova may shine undetected
_MOST_NIGHTS = 20
_LEVEL_NIGHTS = 3
_LARGEST_PULL = 2.0  # of a night that was taken as baseline


def drifts(nightly: NightlyMeans) -> np.ndarray:
    """For each row, whether its band's baseline drifts."""
    return np.isin(nightly.bands, DRIFTING_BANDS)[nightly.band] & ~nightly.is_limit


def without_drift(nightly: NightlyMeans, snr: float, *, as_of_last_night: bool) -> NightlyMeans:
    """Drifting bands above their level, with the drift in their errors; others as they are.

    Each night has the level that held on that night, or else `as_of_last_night`. Nights without a
    baseline are dropped. `snr` is the significance at which a level is held.
    """
    rows = np.flatnonzero(drifts(nightly))
    if not len(rows):
        return nightly
    curve = nightly.owner[rows] * len(nightly.bands) + nightly.band[rows]
    flux, error = nightly.flux.copy(), nightly.fluxerr.copy()
    edges = np.flatnonzero(np.diff(np.sort(curve))) + 1
    for own in np.split(rows[np.argsort(curve, kind="stable")], edges):
        mjd = nightly.mjd[own]
        level, since, walk = _follow_baseline(mjd, flux[own], error[own], snr)
        if as_of_last_night:
            level, since, walk = level[-1], since[-1], walk[-1]
        flux[own] -= level
        spread = np.sqrt(error[own] ** 2 + walk * np.maximum(np.abs(mjd - since), 1))
        error[own] = np.maximum(spread, np.abs(flux[own]) / _LARGEST_PULL * (mjd <= since))
    return replace(nightly, flux=flux, fluxerr=error).keep_rows(np.isfinite(flux))


@kernel()
def _follow_baseline(
    mjd: np.ndarray, flux: np.ndarray, error: np.ndarray, snr: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each night: the level, its MJD, and the variance that it gains in a day; or NaN."""
    level = np.full(len(mjd), np.nan)
    since, walk = level.copy(), level.copy()
    ends = np.arange(LEAST_NIGHTS - 1, len(mjd))  # the nights with which a baseline may end
    levels = np.array([flux[end + 1 - _LEVEL_NIGHTS : end + 1].mean() for end in ends])
    walks = np.array([_walk(mjd[: end + 1], flux[: end + 1]) for end in ends])
    first, last, chosen, held = 0, -1, 0, False
    for k in range(len(mjd)):
        while last + 1 < len(ends) and mjd[ends[last + 1]] <= mjd[k] - LEADS[0]:
            last += 1
        while first < last and mjd[ends[first]] < mjd[k] - LEADS[1]:
            first += 1
        if last < 0:
            continue
        tried = np.array([chosen]) if held else np.arange(first, last + 1)
        spread = np.sqrt(error[k] ** 2 + walks[tried] * (mjd[k] - mjd[ends[tried]]))
        pulls = (flux[k] - levels[tried]) / spread
        held = pulls.max() >= snr
        chosen = tried[np.argmax(pulls)] if held else last
        level[k], since[k], walk[k] = levels[chosen], mjd[ends[chosen]], walks[chosen]
    return level, since, walk


@subkernel()
def _walk(mjd: np.ndarray, flux: np.ndarray) -> float:
    """The variance gained in a day, from all pairs of the last nights.

    So a steady trend counts. Outliers count too, because bursts of scattered light come back.
    """
    mjd, flux, total = mjd[-_MOST_NIGHTS:], flux[-_MOST_NIGHTS:], 0.0
    for j in range(len(mjd)):
        for i in range(j):
            total += (flux[j] - flux[i]) ** 2 / max(mjd[j] - mjd[i], 1.0)
    return total / (len(mjd) * (len(mjd) - 1) / 2)
