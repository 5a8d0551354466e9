"""Light from ejecta that strike a companion star."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from eexsim.models.blackbody import blackbody

CHANDRASEKHAR_MASS = 1.4


def viewing_factor(angle: ArrayLike) -> np.ndarray:
    """Shock flux at `angle` degrees from the companion's direction, relative to 0 degrees.

    f = (1 + cos theta) / 2 x (0.14 theta^2 - 0.4 theta + 1), theta in radians: equation 3 of
    Brown et al. (2012), as Magee et al. (2022) apply it.
    """
    theta = np.radians(np.asarray(angle, dtype=float))
    return (1 + np.cos(theta)) / 2 * (0.14 * theta**2 - 0.4 * theta + 1)


def shock_light(
    days: np.ndarray,
    separation: ArrayLike,
    kinetic_energy: ArrayLike,
    ejecta_mass: ArrayLike = CHANDRASEKHAR_MASS,
) -> tuple[np.ndarray, np.ndarray]:
    """(models, days) luminosity in erg/s and temperature in K, seen from the companion's side.

    These are equations 22 and 25 of Kasen (2010), for an opacity of 0.2 cm2/g:

        L = 1e43 erg/s a13 Mc^(1/4) v9^(7/4) t^(-1/2),    T = 25,000 K a13^(1/4) t^(-37/72),

    with t in days, a13 the separation in 1e13 cm, Mc the mass in Chandrasekhar masses and
    v9 = 0.6 x 1.69 (E51 / Mc)^(1/2). They were derived for the first few days.
    """
    a13 = np.reshape(separation, (-1, 1)) / 1e13
    mass = np.reshape(ejecta_mass, (-1, 1)) / CHANDRASEKHAR_MASS
    v9 = 0.6 * 1.69 * np.sqrt(np.reshape(kinetic_energy, (-1, 1)) / mass)
    age = np.where(days > 0, days, 1.0)
    luminosity = 1e43 * a13 * mass**0.25 * v9**1.75 / np.sqrt(age) * (days > 0)
    return luminosity, 2.5e4 * a13**0.25 * age ** (-37 / 72)


def shock_seds(
    phase: np.ndarray,
    separation: ArrayLike,
    kinetic_energy: ArrayLike,
    ejecta_mass: ArrayLike = CHANDRASEKHAR_MASS,
) -> np.ndarray:
    """(models, phases, bins) microjansky at 10 pc: `shock_light` as a blackbody."""
    return blackbody(*shock_light(phase, separation, kinetic_energy, ejecta_mass))
