"""The score of nightly fluxes up to a given time. It needs no light-curve fit and no cuts."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eexsim.detect.nightly import NightlyMeans
from eexsim.detect.score.kernel import weigh
from eexsim.detect.score.prior import N_SHAPE, PIVOT, SPAN, Prior, peak_colour
from eexsim.photometry.lightcurves import magnitude_to_flux

WAVELENGTHS = (3000.0, 8500.0)  # rest-frame angstroms of the bands that are used
MEMORY = 90.0  # rest-frame days beyond which no data are used
_BASELINE = (-MEMORY, -30.0)  # days, too early for the supernova, that show the zero and the noise
_TRUSTED_NIGHTS = 10  # the quoted errors count as much as this many baseline nights
_LARGEST_PULL = 3.0
_OFFSET_NIGHTS, _OFFSET_SIGMA = 3, 1.5  # an offset needs so many nights, and this significance
_LIMIT_WIDTH = 3.0  # a flux below a 5-sigma limit scatters about zero by about 5 / sqrt(3) sigma
_UNKNOWN_SCALE = 1.5  # sigma of ln(peak flux) about the brightest night, without an absolute scale
_ROUNDING = 1e-6  # days by which the mean time of a night may pass its last exposure
_HALF_RISE = 8.0  # days from first light to half the peak


class Scores(NamedTuple):
    """Per supernova, NaN without data. All but the score suppose that there is an excess."""

    score: np.ndarray  # ln of the Bayes factor
    peak_share: np.ndarray  # the excess's mean height in rest-frame g, over the peak
    first_light: np.ndarray  # MJD at which the smooth rise under it starts
    rise: np.ndarray  # (supernovae, bands, 4): that rise's A, T in observed days, alpha and beta

    def smooth_flux(self, owner: np.ndarray, mjd: np.ndarray, band: np.ndarray) -> np.ndarray:
        """The smooth rise under the excess, in microjansky; NaN in bands that were not used."""
        peak, rise_time, alpha, beta = self.rise[owner, band].T
        x = np.maximum(mjd - self.first_light[owner], 0) / rise_time
        return np.asarray(peak * x**alpha * np.exp(-alpha * (x**beta - 1) / beta))


def weigh_evidence(
    nightly: NightlyMeans,
    until: np.ndarray,
    distance_modulus: np.ndarray,
    prior: Prior | None = None,
) -> Scores:
    """The evidence for an early excess in the nights up to the MJD `until`.

    `until` may be any time from the explosion to a few days after maximum. `distance_modulus` is
    NaN where the fluxes have no absolute scale.
    """
    prior = prior or Prior()
    days = nightly.days_since(until)
    usable = nightly.bands_within(WAVELENGTHS)[nightly.owner, nightly.band]
    baseline = usable & ~nightly.is_limit & (_BASELINE[0] < days) & (days < _BASELINE[1])
    nightly = _without_offsets(nightly, baseline)
    scale = _error_scale(nightly, baseline)
    data = nightly.keep_rows(usable & (days > -SPAN) & (days <= _ROUNDING))
    owner, days = data.owner, data.days_since(until)
    error = data.fluxerr * scale[owner] * np.where(data.is_limit, _LIMIT_WIDTH, 1.0)

    colour = peak_colour(data.rest_wavelength)
    secure = (data.flux - 2 * error) / np.exp(colour[owner, data.band])
    everywhere = np.ones(len(owner), dtype=bool)
    brightest = np.maximum(data.largest(secure, everywhere), data.smallest(error, everywhere))
    calibrated = np.isfinite(distance_modulus)
    peak = magnitude_to_flux(prior.peak_mag[0] + distance_modulus) * (1 + data.z)
    peak = np.where(calibrated, peak, brightest)
    half_way = np.nan_to_num(data.smallest(days, secure >= brightest[owner] / 2))
    guess = half_way - _HALF_RISE * np.sqrt(np.minimum(brightest / peak, 1))
    misfit = np.hypot(prior.peak_scatter * brightest[owner], prior.flux_scatter * data.flux)

    # Each supernova lists its own bands, from blue to red, whatever else the batch holds.
    observed = data.count_by_band(everywhere) > 0
    order = np.argsort(np.where(observed, data.rest_wavelength, np.inf), axis=1, kind="stable")
    column, u = np.argsort(order, axis=1), np.log(data.rest_wavelength / PIVOT)
    score, peak_share, fits = weigh(
        data.offsets,
        days,
        data.flux / peak[owner],
        np.hypot(error, misfit) / peak[owner],
        column[owner, data.band],
        np.take_along_axis(u, order, axis=1),
        np.take_along_axis(colour, order, axis=1),
        observed.sum(axis=1),
        np.where(calibrated, 0.4 * np.log(10) * prior.peak_mag[1], _UNKNOWN_SCALE),
        np.maximum(guess, 1 - SPAN),
        prior.tables(),
    )
    start, log_time, log_alpha, log_beta, time_slope, alpha_slope = fits.T[:N_SHAPE, :, None]
    dilation = 1 + data.z[:, None]
    rise = np.broadcast_arrays(
        peak[:, None] * np.exp(np.take_along_axis(fits[:, N_SHAPE:], column, axis=1)),
        np.exp(log_time + time_slope * u) * dilation,
        np.exp(log_alpha + alpha_slope * u),
        np.exp(log_beta),
    )
    return Scores(score, peak_share, until + (start * dilation)[:, 0], np.stack(rise, axis=2))


def _without_offsets(nightly: NightlyMeans, baseline: np.ndarray) -> NightlyMeans:
    """Take off each band's baseline mean, shrunk by its significance: it would mimic a plateau."""
    curve, size = nightly.owner * len(nightly.bands) + nightly.band, nightly.transmission.size
    weight = 1 / nightly.fluxerr[baseline]
    pulls = np.clip(nightly.snr[baseline], -_LARGEST_PULL, _LARGEST_PULL)
    total, precision = (np.bincount(curve[baseline], v, size) for v in (pulls * weight, weight**2))
    enough = nightly.count_by_band(baseline).ravel() >= _OFFSET_NIGHTS
    found = enough & (total**2 > _OFFSET_SIGMA**2 * precision)
    offset = np.zeros(size)
    offset[found] = total[found] / precision[found] - _OFFSET_SIGMA**2 / total[found]
    return replace(nightly, flux=nightly.flux - offset[curve] * ~nightly.is_limit)


def _error_scale(nightly: NightlyMeans, baseline: np.ndarray) -> np.ndarray:
    """The factor, at least 1, by which each supernova's baseline scatters more than it should."""
    squares = np.minimum(np.abs(nightly.snr[baseline]), _LARGEST_PULL) ** 2
    total = np.bincount(nightly.owner[baseline], squares, minlength=len(nightly))
    variance = (total + _TRUSTED_NIGHTS) / (nightly.count(baseline) + _TRUSTED_NIGHTS)
    return np.asarray(np.sqrt(np.maximum(variance, 1.0)))
