"""`Sample`: supernovae with a maximum and a first detection, as the detectors see them."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace

import numpy as np

from eexsim.detect.nightly import NightlyMeans
from eexsim.detect.salt.fit import SaltFit
from eexsim.detect.settings import DetectorSettings

NO_BAND = -1
_RISE_PHASES = np.arange(-20, 10.25, 0.5)
_EACH = ("t_fd", "fd_night_start", "search_band", "distance_modulus")


@dataclass(frozen=True, eq=False)
class Sample:
    """Everything here comes from the photometry and the redshift.

    Attributes:
        t_fd, fd_night_start: MJD of the first detection and of the noon before it.
        search_band: Index into `nightly.bands`, or `NO_BAND`.
        distance_modulus: From the redshift; NaN where the flux scale is arbitrary.
    """

    nightly: NightlyMeans
    fit: SaltFit
    t_fd: np.ndarray
    fd_night_start: np.ndarray
    search_band: np.ndarray
    distance_modulus: np.ndarray

    def __len__(self) -> int:
        return len(self.nightly)

    def take(self, indices: np.ndarray) -> Sample:
        """The supernovae at `indices`."""
        each = {key: getattr(self, key)[indices] for key in _EACH}
        return replace(self, nightly=self.nightly.take(indices), fit=self.fit.take(indices), **each)

    @functools.cached_property
    def age(self) -> np.ndarray:
        """Each row's rest-frame days since the first detection."""
        return self.nightly.days_since(self.t_fd)

    @functools.cached_property
    def phase(self) -> np.ndarray:
        """Each row's rest-frame days since maximum."""
        return self.nightly.days_since(self.fit["t0"])

    @functools.cached_property
    def searched(self) -> np.ndarray:
        """Mask of the rows in the search band."""
        return self.nightly.band == self.search_band[self.nightly.owner]

    @functools.cached_property
    def started(self) -> np.ndarray:
        """Mask of the rows from the night of the first detection on."""
        return self.nightly.mjd >= self.fd_night_start[self.nightly.owner]

    def window(self, days: float) -> np.ndarray:
        """Mask of the rows, in any band, from the night of t_fd to `days` after t_fd."""
        return self.started & (self.age <= days) & (days > 0)

    def rise(self, settings: DetectorSettings) -> np.ndarray:
        """Mask of the rows for power-law and grid fits: from the baseline to maximum."""
        nightly = self.nightly
        wanted = nightly.bands_within(settings.rise_wavelengths)[nightly.owner, nightly.band]
        since_baseline = self.started | (self.age >= -settings.baseline_days)
        return (wanted | self.searched) & since_baseline & (self.phase <= 0)

    def salt_flux(self, owner: np.ndarray, mjd: np.ndarray) -> np.ndarray:
        """The SALT fit in the search band, at epochs sorted by `owner`."""
        return self.fit.flux(self.nightly, owner, mjd, self.search_band[owner])

    @functools.cached_property
    def _salt_rise(self) -> np.ndarray:
        mjd = self.fit["t0"][:, None] + _RISE_PHASES * (1 + self.nightly.z[:, None])
        owner = np.repeat(np.arange(len(self)), len(_RISE_PHASES))
        return self.salt_flux(owner, mjd.ravel()).reshape(mjd.shape)

    @functools.cached_property
    def peak_flux(self) -> np.ndarray:
        """The SALT fit's peak in the search band; the data's, where SALT does not reach it."""
        seen = self.nightly.largest(self.nightly.flux, self.searched & (np.abs(self.phase) < 10))
        fitted = self._salt_rise.max(axis=1)
        return np.where(fitted > 0, fitted, seen)

    def phase_at(self, peak_share: float) -> np.ndarray:
        """The phase at which the SALT fit first reaches this share of its search-band peak."""
        excess = self._salt_rise - peak_share * self.peak_flux[:, None]
        after = np.maximum(np.argmax(excess >= 0, axis=1), 1)
        low, high = (excess[np.arange(len(self)), node] for node in (after - 1, after))
        step = _RISE_PHASES[1] - _RISE_PHASES[0]
        return _RISE_PHASES[after] - step * high / np.maximum(high - low, 1e-30)


def choose_search_band(
    nightly: NightlyMeans, t0: np.ndarray, settings: DetectorSettings
) -> np.ndarray:
    """The band near rest-frame g with the most nights on the rise; or the only band there is.

    ATLAS's o competes with its c, except in campaigns that were stored before it did.
    """
    if settings.search_band is not None:
        named = settings.search_band in nightly.bands
        return np.full(
            len(nightly), nightly.bands.index(settings.search_band) if named else NO_BAND
        )
    observed = nightly.count_by_band(nightly.band >= 0) > 0
    only = observed & (observed.sum(axis=1, keepdims=True) == 1)
    allowed = nightly.bands_within(settings.search_wavelengths) | only
    best = _best_covered(nightly, t0, allowed, settings)
    if {"atlasc", "atlaso"} <= set(nightly.bands) and nightly.edition > 1:
        # ATLAS observes in c only around new moon, so that most rises are seen in o alone.
        allowed[:, nightly.bands.index("atlaso")] = True
        is_open = np.isin(best, [NO_BAND, nightly.bands.index("atlasc")])
        best = np.where(is_open, _best_covered(nightly, t0, allowed, settings), best)
    return best


def choose_red_band(sample: Sample, settings: DetectorSettings) -> np.ndarray:
    """The best-covered band of the rise fits that is redder than the search band: r for ZTF."""
    wave = sample.nightly.rest_wavelength
    searched = wave[np.arange(len(sample)), sample.search_band]
    allowed = sample.nightly.bands_within(settings.rise_wavelengths) & (
        wave > 1.1 * searched[:, None]
    )
    return _best_covered(sample.nightly, sample.fit["t0"], allowed, settings)


def _best_covered(
    nightly: NightlyMeans, t0: np.ndarray, allowed: np.ndarray, settings: DetectorSettings
) -> np.ndarray:
    if not nightly.bands:
        return np.full(len(nightly), NO_BAND)
    phase = nightly.days_since(t0)
    nights = nightly.count_by_band(
        (settings.first_detection.earliest_phase <= phase) & (phase <= 0)
    )
    merit = np.where(
        allowed & (nights > 0), nights - 1e-6 * nightly.rest_wavelength, 0
    )  # ties: blue
    return np.where(merit.max(axis=1) > 0, merit.argmax(axis=1), NO_BAND)
