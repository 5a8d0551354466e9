"""The smoothest spectrum that returns a set of broad-band magnitudes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from eexsim.models.sed import N_BINS, WAVE, band_weights
from eexsim.photometry.bands import Band
from eexsim.photometry.lightcurves import magnitude_to_flux

_ROUGHNESS = 2.0  # expected change of ln f over a unit of ln(wavelength)
_MAX_STEPS = 30


def _tolerance(magnitudes: np.ndarray) -> np.ndarray:
    """How closely ln f is matched: faint points rest on few photon packets, and may disagree."""
    return 0.002 + 0.3 * 10 ** (0.2 * (magnitudes + 3))


def match_magnitudes(
    magnitudes: np.ndarray, bands: Sequence[Band], shape: np.ndarray | None = None
) -> np.ndarray:
    """(..., bins) f_nu that returns the absolute AB `magnitudes` (..., bands).

    The result is `shape` (default: flat) times exp(w), where the warp w has the least squared slope
    against ln(wavelength). It is therefore constant beyond the outermost bands. Such a w is a sum
    of one fixed curve per band; Gauss-Newton steps find their coefficients.
    """
    weights = np.array([band_weights(band) for band in bands])
    log_wave = np.log(WAVE)
    kernel = _ROUGHNESS**2 * (100 - np.abs(log_wave[:, None] - log_wave) / 2)
    stiffness = np.linalg.inv(weights @ kernel @ weights.T)
    basis = stiffness @ weights @ kernel  # curve b averages 1 in band b and 0 in the others

    flat = magnitudes.reshape(-1, len(bands))
    prior = np.ones((1, N_BINS)) if shape is None else shape.reshape(-1, N_BINS)
    used = weights.any(axis=0)
    coefficients = _solve(
        np.log(magnitude_to_flux(flat)),
        _tolerance(flat) ** -2,
        np.broadcast_to(prior[:, used], (len(flat), used.sum())),
        weights[:, used],
        basis[:, used],
        stiffness,
    )
    warp = np.exp((coefficients @ basis).astype(np.float32))
    return (warp * prior.astype(np.float32)).reshape(*magnitudes.shape[:-1], N_BINS)


def _solve(
    target: np.ndarray,
    precision: np.ndarray,
    prior: np.ndarray,
    weights: np.ndarray,
    basis: np.ndarray,
    stiffness: np.ndarray,
) -> np.ndarray:
    n_bands = len(weights)
    products = (weights[:, None] * basis).reshape(n_bands**2, -1).T
    offset = target - np.log(prior @ weights.T)
    level = offset.mean(axis=1, keepdims=True)
    coefficients = level + 0.5 * (offset - level)
    active = np.arange(len(target))
    for _ in range(_MAX_STEPS):
        current = coefficients[active]
        spectra = prior[active] * np.exp(current @ basis)
        flux = spectra @ weights.T
        jacobian = (spectra @ products).reshape(-1, n_bands, n_bands) / flux[:, :, None]
        weighted = jacobian.transpose(0, 2, 1) * precision[active, None, :]
        pull = weighted @ (target[active] - np.log(flux))[:, :, None]
        pull -= ((current - level[active]) @ stiffness)[:, :, None]
        step = np.linalg.solve(weighted @ jacobian + stiffness, pull)[:, :, 0]
        size = np.abs(step).max(axis=1)
        coefficients[active] += step / np.maximum(1, 2 * size)[:, None]
        active = active[size > 0.01]
        if not len(active):
            break
    return coefficients
