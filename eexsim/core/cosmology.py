"""Distances and volumes in flat Lambda-CDM without radiation."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from eexsim.core.settings import Settings

SPEED_OF_LIGHT = 299_792.458  # km/s

# Quadrature instead of astropy.cosmology, whose import alone takes a quarter of a single `detect`.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)


class Cosmology(Settings):
    """Flat Lambda-CDM. Distances are good to 1e-7 up to z = 2."""

    h0: float = Field(70.0, gt=0, description="Hubble constant, km/s/Mpc.")
    omega_m: float = Field(0.3, ge=0, le=1, description="Matter density today.")

    def _hubble_distance(self, z: np.ndarray) -> np.ndarray:
        return SPEED_OF_LIGHT / self.h0 / np.sqrt(self.omega_m * (1 + z) ** 3 + 1 - self.omega_m)

    def comoving_distance(self, z: ArrayLike) -> np.ndarray:
        """Mpc."""
        half = np.asarray(z, dtype=float) / 2
        integrand = self._hubble_distance(half[..., None] * (1 + _NODES))
        return half * (integrand * _WEIGHTS).sum(axis=-1)

    def luminosity_distance(self, z: ArrayLike) -> np.ndarray:
        """Mpc."""
        return (1 + np.asarray(z)) * self.comoving_distance(z)

    def distance_modulus(self, z: ArrayLike) -> np.ndarray:
        """Magnitudes."""
        return 5 * np.log10(self.luminosity_distance(z)) + 25

    def comoving_volume(self, z: ArrayLike) -> np.ndarray:
        """Mpc^3 over the whole sky."""
        return 4 / 3 * np.pi * self.comoving_distance(z) ** 3

    def volume_per_redshift(self, z: ArrayLike) -> np.ndarray:
        """dV/dz in Mpc^3 over the whole sky."""
        z = np.asarray(z, dtype=float)
        return 4 * np.pi * self.comoving_distance(z) ** 2 * self._hubble_distance(z)
