"""`NightlyMeans`: one point per supernova, band and night, with per-supernova reductions."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace

import numpy as np

from eexsim.photometry.bands import LATEST_EDITION, Band, get_band
from eexsim.photometry.lightcurves import rows_of

_ROW_ARRAYS = ("mjd", "night_start", "band", "flux", "fluxerr", "is_limit", "chip")


@dataclass(frozen=True, eq=False)
class NightlyMeans:
    """Weighted nightly means with error floors, corrected for Milky Way dust.

    Rows are laid out as in `LightCurves`, in the order of their nights.

    Attributes:
        z, mwebv: One value per supernova; `mwebv` is the reddening that was corrected for.
        transmission: (supernovae, bands) factor by which the fluxes were divided.
        night_start: MJD of the noon before each row.
        chip: That of the night's most precise exposure.
        edition: As in `LightCurves`.
    """

    bands: tuple[str, ...]
    z: np.ndarray
    mwebv: np.ndarray
    transmission: np.ndarray
    offsets: np.ndarray
    mjd: np.ndarray
    night_start: np.ndarray
    band: np.ndarray
    flux: np.ndarray
    fluxerr: np.ndarray
    is_limit: np.ndarray
    chip: np.ndarray
    edition: int = LATEST_EDITION

    def __len__(self) -> int:
        return len(self.z)

    @functools.cached_property
    def owner(self) -> np.ndarray:
        """The supernova index of each row."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    @functools.cached_property
    def snr(self) -> np.ndarray:
        """Flux over its error, for each row."""
        return self.flux / self.fluxerr

    @property
    def curves(self) -> list[Band]:
        """Those of `bands`."""
        return [get_band(name, self.edition) for name in self.bands]

    @functools.cached_property
    def rest_wavelength(self) -> np.ndarray:
        """(supernovae, bands) effective wavelength in the rest frame, angstroms."""
        return np.array([band.wave_eff for band in self.curves]) / (1 + self.z[:, None])

    def bands_within(self, wavelengths: tuple[float, float]) -> np.ndarray:
        """(supernovae, bands) whether the rest-frame effective wavelength lies in the range."""
        return (wavelengths[0] <= self.rest_wavelength) & (self.rest_wavelength <= wavelengths[1])

    def days_since(self, time: np.ndarray) -> np.ndarray:
        """Each row's rest-frame days since its supernova's `time`."""
        return (self.mjd - time[self.owner]) / (1 + self.z[self.owner])

    def count(self, rows: np.ndarray) -> np.ndarray:
        """How many of each supernova's rows are in the mask `rows`."""
        return np.bincount(self.owner[rows], minlength=len(self))

    def count_by_band(self, rows: np.ndarray) -> np.ndarray:
        """(supernovae, bands) counts of the mask `rows`."""
        shape = len(self), len(self.bands)
        cells = self.owner[rows] * shape[1] + self.band[rows]
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    def largest(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Each supernova's largest value among `rows`, or NaN."""
        result = np.full(len(self), np.nan)
        chosen = np.flatnonzero(rows)
        starts = np.searchsorted(chosen, self.offsets)
        has_rows = starts[:-1] < starts[1:]
        result[has_rows] = np.fmax.reduceat(values[chosen], starts[:-1][has_rows])
        return result

    def smallest(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Each supernova's smallest value among `rows`, or NaN."""
        return -self.largest(-values, rows)

    def ranked(self, values: np.ndarray, rows: np.ndarray, rank: int | np.ndarray) -> np.ndarray:
        """Each supernova's value of the given rank among `rows` (0 is the largest), or NaN."""
        counts = self.count(rows)
        order = np.lexsort((-values[rows], self.owner[rows]))
        padded = np.append(values[rows][order], np.nan)
        return padded[np.where(rank < counts, np.cumsum(counts) - counts + rank, -1)]

    def take(self, indices: np.ndarray) -> NightlyMeans:
        """The supernovae at `indices`."""
        rows, offsets = rows_of(self.offsets, indices)
        each = {key: getattr(self, key)[indices] for key in ("z", "mwebv", "transmission")}
        return replace(self, offsets=offsets, **each, **self._rows(rows))

    def keep_rows(self, rows: np.ndarray) -> NightlyMeans:
        """The same supernovae with only the rows in the mask `rows`."""
        offsets = np.concatenate([[0], np.cumsum(self.count(rows))])
        return replace(self, offsets=offsets, **self._rows(rows))

    def _rows(self, rows: np.ndarray) -> dict:
        return {key: getattr(self, key)[rows] for key in _ROW_ARRAYS}
