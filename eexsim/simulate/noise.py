"""From noise-free fluxes and depths to measurements."""

from __future__ import annotations

import numpy as np

from eexsim.photometry.lightcurves import ZERO_POINT
from eexsim.simulate.settings import NoiseSettings

DEPTH_SIGMAS = 5.0


def sky_noise(depth: np.ndarray) -> np.ndarray:
    """The 1-sigma noise in microjansky of exposures with this 5-sigma AB depth."""
    return np.exp(0.4 * np.log(10) * (ZERO_POINT - np.asarray(depth))) / DEPTH_SIGMAS


def add_noise(
    rng: np.random.Generator, flux: np.ndarray, sky: np.ndarray, noise: NoiseSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Measured fluxes and their quoted errors, for true `flux` >= 0 and 1-sigma `sky` noise.

        error^2 = sky^2 [1 + source_term flux / (5 sky)]
        scatter^2 = (k error)^2 + (calibration flux)^2

    with k = `outlier_scale` for a share `outlier_fraction` of the exposures, else 1. The random
    numbers do not depend on the fluxes, so two models get the same noise from the same `rng`.
    """
    variance = sky * (sky + noise.source_term / DEPTH_SIGMAS * flux)
    error = np.sqrt(variance)
    pulls = rng.standard_normal(len(flux))
    if noise.outlier_fraction:
        variance[rng.random(len(flux)) < noise.outlier_fraction] *= noise.outlier_scale**2
    variance += (noise.calibration * flux) ** 2
    return flux + pulls * np.sqrt(variance), error
