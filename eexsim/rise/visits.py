"""From exposures to visits: the mean of one band and one reference image over a few hours."""

from __future__ import annotations

import functools
import itertools
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import kernel
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import LightCurves
from eexsim.rise.robust import median

LONGEST_VISIT = 0.35  # days: a night from the ground, and three visits a day from space
_ROW_ARRAYS = ("day", "flux", "error", "is_limit", "channel", "group")
_LOOSE_ZERO_POINT = ("tess", "kepler")  # crowded pixels: peaks scatter by over half a magnitude
_SKY_TEMPLATES = "lsst"  # bands whose reference images are of the sky, whichever chip sees it
_STRAY = 4.0  # sigma from the median of three or more exposures


class Group(NamedTuple):
    """The visits that share a baseline, with their median error and days between them."""

    rows: np.ndarray
    channel: int
    error: float
    cadence: float

    @property
    def stares(self) -> bool:
        """Whether it observes around the clock, as from space."""
        return self.cadence < 0.5 and len(self.rows) >= 20


@dataclass(frozen=True, eq=False)
class Visits:
    """One supernova's visits, by group and then by time. Fluxes are as observed, in microjansky.

    A *channel* is one band of one source, and has its own flux scale. A *group* is the part of a
    channel that shares a reference image, and has its own baseline.

    Attributes:
        day: Rest-frame days since `origin`, an MJD.
        channel, group: Of each visit, counted from 0.
        bands, source, wavelength, calibrated: Of each channel; rest-frame angstroms.
    """

    origin: float
    z: float
    day: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    is_limit: np.ndarray
    channel: np.ndarray
    group: np.ndarray
    bands: tuple[str, ...]
    source: np.ndarray
    wavelength: np.ndarray
    calibrated: np.ndarray

    def mjd(self, day: np.ndarray | float) -> np.ndarray:
        """The date of a rest-frame `day`."""
        return self.origin + np.asarray(day) * (1 + self.z)

    def between(self, days: np.ndarray) -> Visits:
        """Only the visits from one day to another."""
        return self.keep((days[0] <= self.day) & (self.day <= days[1]))

    def keep(self, rows: np.ndarray) -> Visits:
        """Only the visits in a mask."""
        return replace(self, **{name: getattr(self, name)[rows] for name in _ROW_ARRAYS})

    def observing(self, flux: np.ndarray, limit_sigma: float) -> Visits:
        """The same visits with another `flux`. A limit that it exceeds becomes a detection."""
        is_limit = self.is_limit & (flux <= limit_sigma * self.error)
        return replace(self, flux=np.where(is_limit, 0.0, flux), is_limit=is_limit)

    @functools.cached_property
    def groups(self) -> list[Group]:
        """In the order of the visits."""
        edges = [0, *np.flatnonzero(np.diff(self.group)) + 1, len(self.day)]
        found = []
        for start, stop in itertools.pairwise(edges):
            gaps = self.day[start + 1 : stop] - self.day[start : stop - 1]
            cadence = median(gaps) if len(gaps) >= 3 else np.inf
            error = median(self.error[start:stop])
            found.append(Group(np.arange(start, stop), int(self.channel[start]), error, cadence))
        return found


def collect_visits(curves: LightCurves, wavelengths: tuple[float, float]) -> list[Visits | None]:
    """Each supernova's visits in the bands within rest-frame `wavelengths`; None without any."""
    wave = np.array([get_band(name).wave_eff for name in curves.bands])
    redshifts = curves.meta["z"].to_numpy(dtype=float, na_value=np.nan)
    calibrated = curves.calibrated & ~np.isin(curves.bands, _LOOSE_ZERO_POINT)[curves.band]
    chips = (
        curves.chip * ~np.char.startswith(np.array(curves.bands, str), _SKY_TEMPLATES)[curves.band]
    )
    found: list[Visits | None] = []
    for i, z in enumerate(redshifts):
        rows = np.arange(curves.offsets[i], curves.offsets[i + 1])
        rest = wave[curves.band[rows]] / (1 + z)
        rows = rows[(wavelengths[0] <= rest) & (rest <= wavelengths[1])]
        if not len(rows):
            found.append(None)
            continue
        keys = curves.source[rows].astype(np.int64) * len(wave) + curves.band[rows]
        _, example, channel = np.unique(keys, return_index=True, return_inverse=True)
        bands, is_calibrated = curves.band[rows[example]], calibrated[rows[example]]
        chip = np.unique(chips[rows], return_inverse=True)[1]
        group = np.unique(channel * (chip.max() + 1) + chip, return_inverse=True)[1]
        order = np.argsort(group, kind="stable")
        rows, channel, group = rows[order], channel[order], group[order]
        origin = float(np.floor(curves.mjd[rows].min()))
        first, time, flux, error, is_limit = _average(
            group,
            curves.mjd[rows] - origin,
            curves.flux[rows],
            curves.fluxerr[rows],
            curves.is_limit[rows],
        )
        names = tuple(curves.bands[b] for b in bands)
        found.append(
            Visits(
                origin=origin,
                z=float(z),
                day=time / (1 + z),
                flux=flux,
                error=error,
                is_limit=is_limit,
                channel=channel[first],
                group=group[first],
                bands=names,
                source=curves.source[rows[example]],
                wavelength=wave[bands] / (1 + z),
                calibrated=is_calibrated,
            )
        )
    return found


@kernel()
def _average(
    group: np.ndarray, time: np.ndarray, flux: np.ndarray, error: np.ndarray, is_limit: np.ndarray
) -> tuple:
    """Weighted means without stray exposures. A visit with only limits keeps its deepest."""
    size = len(time)
    first, limit = np.empty(size, np.int64), np.empty(size, np.bool_)
    when, mean, sigma = np.empty(size), np.empty(size), np.empty(size)
    ranked = np.empty(size)
    n = start = 0
    while start < size:
        stop, count, deepest = start, 0, start
        while stop < size and group[stop] == group[start]:
            if time[stop] - time[start] > LONGEST_VISIT:
                break
            if not is_limit[stop]:
                place = count
                while place > 0 and ranked[place - 1] > flux[stop]:
                    ranked[place] = ranked[place - 1]
                    place -= 1
                ranked[place] = flux[stop]
                count += 1
            deepest = stop if error[stop] < error[deepest] else deepest
            stop += 1
        first[n], limit[n] = start, count == 0
        when[n], mean[n], sigma[n] = time[deepest], 0.0, error[deepest]
        if count:
            middle, spread = ranked[count // 2], ranked[(3 * count) // 4] - ranked[count // 4]
            spread = 0.0 if count < 5 else 0.75 * spread
            weight = summed = timed = 0.0
            for j in range(start, stop):
                reach = _STRAY * max(error[j], spread, 0.02 * abs(middle))
                if not is_limit[j] and (count < 3 or abs(flux[j] - middle) <= reach):
                    weight += error[j] ** -2
                    summed += flux[j] / error[j] ** 2
                    timed += time[j] / error[j] ** 2
            when[n], mean[n], sigma[n] = timed / weight, summed / weight, weight**-0.5
        n, start = n + 1, stop
    return first[:n], when[:n], mean[:n], sigma[:n], limit[:n]
