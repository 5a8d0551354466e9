"""Which exposures saw a position: a search in space, then in time.

Exposures with the same centre and rotation form a pointing. Pointings are filed in a cubic grid
over their unit vectors, which has no seam at RA 0 and no poles. A cell is as wide as the camera,
so a position need only look in the eight cells around it.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.core.kernels import kernel, subkernel
from eexsim.surveys.camera import half_planes
from eexsim.surveys.log import ExposureLog

_MAX_CELLS_PER_AXIS = 100


def unit_vectors(ra: np.ndarray, dec: np.ndarray) -> np.ndarray:
    """Shape (n, 3), from degrees."""
    ra, dec = np.radians(ra), np.radians(dec)
    cos_dec = np.cos(dec)
    return np.stack([cos_dec * np.cos(ra), cos_dec * np.sin(ra), np.sin(dec)], axis=-1)


def camera_frames(ra: np.ndarray, dec: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """Shape (n, 3, 3): the unit vectors of each pointing's centre, x axis and y axis."""
    east, north = unit_vectors(ra + 90, np.zeros_like(dec)), unit_vectors(ra, dec + 90)
    cos, sin = np.cos(np.radians(rotation))[:, None], np.sin(np.radians(rotation))[:, None]
    return np.stack([unit_vectors(ra, dec), cos * east - sin * north, sin * east + cos * north], 1)


def _pointing_numbers(log: ExposureLog) -> np.ndarray:
    """Numbered in order of first use."""
    number = np.zeros(len(log), np.int64)
    for angle in (log.ra, log.dec, log.rotation):
        codes, values = pd.factorize(angle)
        number = pd.factorize(number * len(values) + codes)[0]
    return number


class PointingIndex:
    """An index over a time-sorted log. Its rows are the exposures `order`, grouped by pointing."""

    def __init__(self, log: ExposureLog) -> None:
        self.camera = log.camera
        self._reach = np.radians(log.camera.radius)
        self._per_axis = int(np.clip(1 / self._reach, 1, _MAX_CELLS_PER_AXIS))

        number = _pointing_numbers(log)
        first = np.flatnonzero(np.diff(np.maximum.accumulate(number), prepend=-1))
        corner = (unit_vectors(log.ra[first], log.dec[first]) + 1) / 2 * self._per_axis
        shape = (self._per_axis,) * 3
        cell = np.ravel_multi_index(tuple(corner.astype(int).T), shape, mode="clip")
        by_cell = np.argsort(cell, kind="stable")  # so by first use within each cell
        first = first[by_cell]
        place = np.argsort(by_cell)[number]

        self.order = np.argsort(place, kind="stable")
        self.mjd = log.mjd[self.order]
        self.frames = camera_frames(log.ra[first], log.dec[first], log.rotation[first])
        self._cell_starts = np.searchsorted(cell[by_cell], np.arange(np.prod(shape) + 1))
        self._row_starts = np.concatenate([[0], np.cumsum(np.bincount(place))])
        self._first_mjd = log.mjd[first]
        self._longest = float((self.mjd[self._row_starts[1:] - 1] - self._first_mjd).max())
        self._chips = np.ascontiguousarray(log.camera.chips, dtype=float)
        self._outline = np.ascontiguousarray(log.camera.outline[None], dtype=float)

    def runs(self, vectors: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """Rows of (position, chip, first row, number of rows) seen from `start` to `stop`."""
        return self._search(vectors, start, stop, self._chips, False)

    def covers(self, vectors: np.ndarray) -> np.ndarray:
        """Whether each position ever lay within the camera's outline, gaps included."""
        forever = np.full(len(vectors), np.inf)
        covered = np.zeros(len(vectors), dtype=bool)
        covered[self._search(vectors, -forever, forever, self._outline, True)[:, 0]] = True
        return covered

    def _search(
        self,
        vectors: np.ndarray,
        start: np.ndarray,
        stop: np.ndarray,
        shapes: np.ndarray,
        one: bool,
    ) -> np.ndarray:
        grid = self._per_axis, self._reach, self._cell_starts
        pointings = self.frames, self._first_mjd, self._longest, self._row_starts, self.mjd
        boxes = np.concatenate([shapes.min(axis=1), shapes.max(axis=1)], axis=1)
        arguments = vectors, start, stop, *grid, *pointings, boxes, half_planes(shapes), one
        count = 4 * len(vectors)
        while True:
            found = np.empty((count, 4), np.int64)
            count = _find_runs(*arguments, found)
            if count <= len(found):
                return found[:count]


@subkernel()
def _count_before(values: np.ndarray, low: int, high: int, limit: float) -> int:
    """The first index in [low, high) whose value is not below `limit`."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < limit:
            low = middle + 1
        else:
            high = middle
    return low


@subkernel()
def _chip_at(x: float, y: float, boxes: np.ndarray, edges: np.ndarray) -> int:
    for chip in range(len(boxes)):
        if (
            (x < boxes[chip, 0])
            | (y < boxes[chip, 1])
            | (x > boxes[chip, 2])
            | (y > boxes[chip, 3])
        ):
            continue
        inside = True
        for k in range(edges.shape[1]):
            inside &= edges[chip, k, 0] * x + edges[chip, k, 1] * y + edges[chip, k, 2] >= 0
        if inside:
            return chip
    return -1


@kernel()
def _find_runs(
    vectors: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    per_axis: int,
    reach: float,
    cell_starts: np.ndarray,
    frames: np.ndarray,
    first_mjd: np.ndarray,
    longest: float,
    row_starts: np.ndarray,
    mjd: np.ndarray,
    boxes: np.ndarray,
    edges: np.ndarray,
    one: bool,
    found: np.ndarray,
) -> int:
    """Fill `found` as far as it goes and return the rows needed. `one` stops at the first run."""
    count, nearest, scale = 0, np.cos(reach), per_axis / 2
    for i in range(len(vectors)):
        u, v, w = vectors[i, 0], vectors[i, 1], vectors[i, 2]
        before = count
        for neighbour in range(8):
            a = int((u + 1) * scale + 0.5) - (neighbour & 1)
            b = int((v + 1) * scale + 0.5) - (neighbour >> 1 & 1)
            c = int((w + 1) * scale + 0.5) - (neighbour >> 2)
            if min(a, b, c) < 0 or max(a, b, c) >= per_axis:
                continue
            cell = (a * per_axis + b) * per_axis + c
            end = cell_starts[cell + 1]
            for p in range(
                _count_before(first_mjd, cell_starts[cell], end, start[i] - longest), end
            ):
                if first_mjd[p] > stop[i] or (one and count > before):
                    break
                along = frames[p, 0, 0] * u + frames[p, 0, 1] * v + frames[p, 0, 2] * w
                if along < nearest:
                    continue
                degrees = 180 / np.pi / along
                x = (frames[p, 1, 0] * u + frames[p, 1, 1] * v + frames[p, 1, 2] * w) * degrees
                y = (frames[p, 2, 0] * u + frames[p, 2, 1] * v + frames[p, 2, 2] * w) * degrees
                chip = _chip_at(x, y, boxes, edges)
                if chip < 0:
                    continue
                low = _count_before(mjd, row_starts[p], row_starts[p + 1], start[i])
                high = _count_before(mjd, low, row_starts[p + 1], np.nextafter(stop[i], np.inf))
                if high > low:
                    if count < len(found):
                        found[count, 0], found[count, 1] = i, chip
                        found[count, 2], found[count, 3] = low, high - low
                    count += 1
    return count
