"""Light from an envelope or circumstellar matter that cools after the ejecta have swept it up."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from eexsim.models.blackbody import STEFAN_BOLTZMANN

TEMPERATURES = (500.0, 1e6)  # K, to which the photosphere's is clipped

_OUTER, _INNER = 10.0, 1.1  # the density's power-law indices
_OPACITY = 0.2  # cm2/g, without hydrogen
_SUN, _LIGHT_SPEED, _DAY = 1.989e33, 2.99792458e10, 86400.0


def envelope_light(
    days: np.ndarray, mass: ArrayLike, radius: ArrayLike, kinetic_energy: ArrayLike = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """(models, days) luminosity in erg/s and temperature in K, after Piro, Haynie & Yao (2021).

    The matter has `mass` in solar masses within `radius` in cm. It takes the energy that Piro
    (2015) gives, 4e49 erg E51 (M_core / Msun)^-0.7 (mass / 0.01 Msun)^0.7, from a core of 1.4
    Msun. Its luminosity falls as t^-1/2 until the diffusion time, and as a Gaussian afterwards.
    """
    mass, radius, energy = (np.reshape(x, (-1, 1)) for x in (mass, radius, kinetic_energy))
    n, delta, grams = _OUTER, _INNER, mass * _SUN
    energy = 4e49 * energy * (mass / 0.01 / 1.4) ** 0.7
    speed = np.sqrt((n - 5) * (5 - delta) / ((n - 3) * (3 - delta)) * 2 * energy / grams)
    depth = 3 * _OPACITY * (n - 3) * (3 - delta) / (4 * np.pi * (n - delta)) * grams / (n - 1)
    time = np.where(days > 0, days, 1.0) * _DAY
    diffused = time / np.sqrt(depth / (speed * _LIGHT_SPEED))
    fading = np.where(diffused <= 1, diffused ** (-4 / (n - 2)), np.exp((1 - diffused**2) / 2))
    luminosity = (
        np.pi * (n - 1) / (3 * (n - 5)) * _LIGHT_SPEED * radius * speed**2 / _OPACITY * fading
    )
    thinned = time / np.sqrt(depth / (2 * speed**2))
    inside = ((delta - 1) / (n - 1) * (thinned**2 - 1) + 1) ** (-1 / (delta - 1))
    photosphere = speed * time * np.where(thinned <= 1, thinned ** (-2 / (n - 1)), inside)
    temperature = (luminosity / (4 * np.pi * STEFAN_BOLTZMANN * photosphere**2)) ** 0.25
    return luminosity * (days > 0), np.clip(temperature, *TEMPERATURES)
