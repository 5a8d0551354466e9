"""What two sets of points tell about being of one supernova."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from eexsim.photometry.readers.baseline import find_peak

SAME_TIME = 0.01  # days: pipelines round an exposure's time, or refer it to the Sun
_DETECTED = 5.0  # sigma
_FEWEST = 5  # detections that two light curves must share to be compared
_CHANCE = 1e-6  # that independent noise agrees as well
_CALIBRATION = 0.15  # by which two pipelines' flux scales may differ
_PROBES, _VOTES = 12, 3
_LONGEST_GAP = 6.0  # days across which a light curve can be interpolated
_MISMATCH = 0.04  # of the peak, between reductions and from interpolating


def nearest(times: np.ndarray, to: np.ndarray) -> np.ndarray:
    """For each of `to`, the index of the nearest of the sorted `times`."""
    return np.searchsorted((times[1:] + times[:-1]) / 2, to)


def peak_time(points: np.ndarray) -> float | None:
    """The MJD of the brightest night, if it stands out."""
    bands = [np.flatnonzero(points["band"] == band) for band in np.unique(points["band"])]
    peak = find_peak(points, bands)
    return peak.mjd if peak else None


def lookalikes(curves: list[np.ndarray]) -> list[tuple[int, int]]:
    """The pairs worth comparing: several detections of one have their like in the other."""
    from scipy.spatial import KDTree

    found = [points.compress(_is_detected(points)) for points in curves]
    sizes = np.array([len(points) for points in found], int)
    if len(rich := np.flatnonzero(sizes >= _FEWEST)) < 2:
        return []
    band, mjd, flux = (np.concatenate([x[key] for x in found]) for key in ("band", "mjd", "flux"))
    space = np.column_stack([(1e6 * band + mjd) / SAME_TIME, np.log(flux) / _CALIBRATION])
    steps = (np.linspace(0, 1, _PROBES) * (sizes[rich, None] - 1)).astype(int)
    probes = np.unique((np.cumsum(sizes) - sizes)[rich, None] + steps)
    # Copies of one point would make the tree's leaves, and so each query, as large as the sample.
    space += np.linspace(0, 1e-3, len(space))[:, None]
    tree = KDTree(space, balanced_tree=False, compact_nodes=False)
    distance, near = tree.query(space[probes], 5, p=np.inf, distance_upper_bound=1)
    owner, hit = np.repeat(np.arange(len(curves)), sizes), np.isfinite(distance)
    votes = Counter(zip(owner[probes[hit.nonzero()[0]]], owner[near[hit]], strict=True))
    return sorted({(min(x), max(x)) for x, n in votes.items() if n >= _VOTES and x[0] != x[1]})


def share_noise(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether exposures that both hold agree better than independent measurements could.

    Each band may differ by a baseline and a little in scale, as between two pipelines.
    """
    pulls, wiggles, detected, is_copy = [], [], [], True
    for first, second in _shared_bands(a, b):
        first = first.take(nearest(first["mjd"], second["mjd"]))
        same = np.abs(first["mjd"] - second["mjd"]) <= SAME_TIME
        if same.sum() < 3:
            continue
        x, y = first.compress(same), second.compress(same)
        is_copy &= np.allclose(x["flux"], y["flux"])
        weight = 1 / np.hypot(x["fluxerr"], y["fluxerr"])
        flux, change = (
            weight * (values - np.average(values, weights=weight**2))
            for values in (x["flux"], y["flux"] - x["flux"])
        )
        scale = np.clip(flux @ change / (flux @ flux or 1), -_CALIBRATION, _CALIBRATION)
        pulls.append(change - scale * flux)
        wiggles.append(np.diff(x["flux"], 2) / x["fluxerr"][1:-1] / np.sqrt(6))
        detected += (_is_detected(x) | _is_detected(y)).tolist()
    if sum(detected) < _FEWEST:
        return False
    # Errors may be overstated, or belong to a model without noise, which only a copy shares.
    noise = min(1.0, 1.48 * np.median(np.abs(np.concatenate(wiggles))))
    if is_copy or noise < 0.1:
        return is_copy
    squares = np.minimum(np.concatenate(pulls) ** 2, 9) / noise**2
    if squares[detected].mean() > 1:  # two mocks on one real baseline
        return False
    n_free = len(squares) - 2 * len(pulls)
    ratio = squares.sum() / n_free
    return ratio < 0.5 and (ratio * np.exp(1 - ratio)) ** (n_free / 2) < _CHANCE  # Chernoff's bound


def disagree(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether the light curves differ, in a band that both have, by more than a baseline."""
    misses = []
    for first, second in _shared_bands(a, b):
        second, mjd = second[_is_detected(second)], first["mjd"]
        edges = np.concatenate([[-np.inf], mjd, [np.inf]])
        gap = edges[np.searchsorted(mjd, second["mjd"]) + 1]
        gap -= edges[np.searchsorted(mjd, second["mjd"], "right")]
        if not len(second := second[gap <= _LONGEST_GAP]):
            continue
        flux, error = (np.interp(second["mjd"], mjd, first[key]) for key in ("flux", "fluxerr"))
        change, floor = second["flux"] - flux, _MISMATCH * second["flux"].max()
        sigma = np.hypot(np.hypot(error, second["fluxerr"]), floor)
        misses += (np.abs(change - np.median(change)) / sigma).tolist()
    return len(misses) >= _FEWEST and bool(np.median(misses) > 1.5)


def _is_detected(points: np.ndarray) -> np.ndarray:
    return points["flux"] > _DETECTED * points["fluxerr"]


def _shared_bands(a: np.ndarray, b: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The measurements of each, in order of time."""
    first, second = _by_band(a), _by_band(b)
    for band in sorted(first.keys() & second.keys()):
        yield a.take(first[band]), b.take(second[band])


def _by_band(points: np.ndarray) -> dict[int, np.ndarray]:
    """Only indices, as whole points are slow to copy."""
    rows = np.flatnonzero(~points["is_limit"])
    rows = rows[np.argsort(points["mjd"][rows], kind="stable")]
    bands = points["band"][rows]
    return {band: rows[bands == band] for band in np.flatnonzero(np.bincount(bands)).tolist()}
