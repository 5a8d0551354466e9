"""Heating by two-step radioactive decay chains."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

DAY = 86_400.0
_MEV_PER_NUCLEON_MASS = 1.602177e-6 / 1.660539e-24  # erg/g


class Decay(NamedTuple):
    """Half-life in days, and the mean MeV per decay in gamma rays and in positrons' motion."""

    half_life: float
    gamma_rays: float
    positrons: float


class Chain(NamedTuple):
    """A parent nucleus and its radioactive daughter."""

    mass_number: int
    parent: Decay
    daughter: Decay

    def power(self, days: float) -> np.ndarray:
        """erg/s in gamma rays and in positrons, per gram of the parent at explosion (Bateman)."""
        first, second = np.log(2) / self.parent.half_life, np.log(2) / self.daughter.half_life
        parents = np.exp(-first * days)
        daughters = first / (first - second) * (np.exp(-second * days) - parents)
        energy = first * parents * np.array(self.parent[1:])
        energy += second * daughters * np.array(self.daughter[1:])
        return energy / DAY * _MEV_PER_NUCLEON_MASS / self.mass_number


CHAINS = {
    "56Ni": Chain(56, Decay(6.075, 1.72, 0.0), Decay(77.24, 3.61, 0.12)),  # 56Co, 56Fe
    "52Fe": Chain(52, Decay(0.3448, 0.74, 0.19), Decay(0.01465, 2.41, 1.13)),  # 52mMn, 52Cr
    "48Cr": Chain(48, Decay(0.8983, 0.43, 0.0), Decay(15.97, 2.91, 0.15)),  # 48V, 48Ti
}
