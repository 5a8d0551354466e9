"""Spectral time series on one logarithmic wavelength grid.

Every model is binned once to 1% in wavelength. A redshift then only slides the band along the
grid, and a band flux with any dust is a dot product over a few dozen bins.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eexsim.photometry.bands import Band
from eexsim.photometry.lightcurves import ZERO_POINT

LOG_STEP = 0.01
N_BINS = 232
LOG_WAVE_MIN = float(np.log(1200.0))
WAVE_EDGES = np.exp(LOG_WAVE_MIN + LOG_STEP * np.arange(N_BINS + 1))  # angstroms, to 12,210
WAVE = np.sqrt(WAVE_EDGES[1:] * WAVE_EDGES[:-1])

_LIGHT_SPEED = 2.99792458e18  # angstrom/s
_FLUX_UNIT = 10 ** (-0.4 * (ZERO_POINT + 48.6))  # erg/s/cm2/Hz


def f_lambda_to_f_nu(wave: ArrayLike, f_lambda: ArrayLike) -> np.ndarray:
    """erg/s/cm2/A to microjansky."""
    return np.asarray(f_lambda) * np.asarray(wave) ** 2 / (_LIGHT_SPEED * _FLUX_UNIT)


def f_nu_to_f_lambda(wave: ArrayLike, f_nu: ArrayLike) -> np.ndarray:
    """Microjansky to erg/s/cm2/A."""
    return np.asarray(f_nu) / f_lambda_to_f_nu(wave, 1.0)


def rebin_spectra(wave: np.ndarray, f_lambda: np.ndarray) -> np.ndarray:
    """Mean f_nu in each bin of spectra (..., len(wave)); the end values hold beyond `wave`."""
    samples = 16
    fine = np.exp(LOG_WAVE_MIN + LOG_STEP * (np.arange(N_BINS * samples) + 0.5) / samples)
    position = np.interp(fine, wave, np.arange(len(wave)))
    left = np.minimum(position.astype(int), len(wave) - 2)
    bins = np.arange(len(fine)) // samples
    averaging = np.zeros((len(wave), N_BINS))
    np.add.at(averaging, (left, bins), (1 - (position - left)) / samples)
    np.add.at(averaging, (left + 1, bins), (position - left) / samples)
    return f_lambda_to_f_nu(wave, f_lambda) @ averaging


def band_weights(band: Band, z: float = 0.0) -> np.ndarray:
    """Weights over the bins that give the mean rest-frame f_nu seen through `band` at `z`."""
    return np.diff(band.share_below(WAVE_EDGES * (1 + z)))


@dataclass(frozen=True, eq=False)
class SedCube:
    """Spectral time series that share a phase grid.

    Flux is linear between phases, and zero before the first and after the last.

    Attributes:
        phase: (P,) increasing rest-frame days, float64.
        flux: (M, P, N_BINS) float32, the mean f_nu of each bin in microjansky: at 10 pc for
            explosion models, and for x0 = 1 in SALT.
        wave_range: (M, 2) rest-frame angstroms within which each series may be used.
    """

    phase: np.ndarray
    flux: np.ndarray
    wave_range: np.ndarray

    def __len__(self) -> int:
        return len(self.flux)

    def covers(self, band: Band, z: float = 0.0) -> np.ndarray:
        """(M,) whether each series spans `band` at redshift `z`."""
        low, high = np.array(band.limits) / (1 + z)
        return (self.wave_range[:, 0] <= low) & (high <= self.wave_range[:, 1])

    def band_flux(self, band: Band, z: float = 0.0) -> np.ndarray:
        """(M, P) dust-free flux through `band` at `z`, before dimming by distance.

        It includes the factor 1 + z, so 10^(-0.4 mu) times it is the observed flux. Check `covers`.
        """
        weights = band_weights(band, z)
        used = np.flatnonzero(weights)
        if not len(used):
            return np.zeros(self.flux.shape[:2])
        span = slice(used[0], used[-1] + 1)
        return (1 + z) * np.einsum("mpw,w->mp", self.flux[:, :, span], weights[span])
