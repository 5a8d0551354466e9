"""Blackbody spectra on the common wavelength grid."""

from __future__ import annotations

import numpy as np

from eexsim.models.sed import WAVE

STEFAN_BOLTZMANN = 5.670374e-5  # erg/s/cm2/K4
SECOND_RADIATION_CONSTANT = 1.438777e8  # hc/k in angstrom K

_LIGHT_SPEED = 2.99792458e18  # angstrom/s
_TEN_PARSECS = 3.0856776e19  # cm
_MICROJANSKY = 1e-29  # erg/s/cm2/Hz


def blackbody(luminosity: np.ndarray, temperature: np.ndarray) -> np.ndarray:
    """(..., bins) microjansky at 10 pc, for `luminosity` in erg/s and `temperature` in kelvin."""
    x = np.minimum(SECOND_RADIATION_CONSTANT / (WAVE * temperature[..., None]), 200)
    per_hertz = 15 / np.pi**4 * x**4 / np.expm1(x) * (WAVE / _LIGHT_SPEED)
    return luminosity[..., None] / (4 * np.pi * _TEN_PARSECS**2 * _MICROJANSKY) * per_hertz
