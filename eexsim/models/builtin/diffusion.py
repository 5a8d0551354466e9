"""Grey radiative diffusion through homologous ejecta, for a batch of models at once.

The radiation energy E of each zone obeys

    dE/dt = heating - E / t + L_in - L_out,    L = -4 pi r^2 c / (3 kappa rho) du/dr,

with L = 4 pi r^2 c u / 2 at the surface (the Eddington approximation) and E = u V (1 - exp(-tau)):
light in transparent zones has already left. Gamma rays obey the same equation in a steady state
with absorption; positrons stop where they are made.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded

from eexsim.models.blackbody import STEFAN_BOLTZMANN
from eexsim.models.builtin.decay import CHAINS, DAY
from eexsim.models.builtin.explosion import EDGES, Ejecta

GAMMA_RAY_OPACITY = 0.03  # cm2/g

_LIGHT_SPEED = 2.99792458e10  # cm/s
_STEP = 0.025  # of sqrt(days): 0.05 d at 1 d and 0.2 d at peak


class Photosphere(NamedTuple):
    """(models, times) erg/s, kelvin, and the mean iron-group share above optical depth 2/3."""

    luminosity: np.ndarray
    temperature: np.ndarray
    iron_group: np.ndarray


def diffuse(ejecta: Ejecta, opacity: np.ndarray, days: np.ndarray) -> Photosphere:
    """The emergent light at increasing `days` > 0, for an `opacity` (models, zones) in cm2/g."""
    times = np.union1d(np.arange(_STEP, np.sqrt(days[-1]), _STEP) ** 2, days)
    energy = np.zeros(ejecta.mass.shape)
    found = []
    for earlier, now in zip([0, *times[:-1]], times, strict=True):
        step = (now - earlier) * DAY
        radius = ejecta.velocity_scale * EDGES * now * DAY
        volume = 4 * np.pi / 3 * np.diff(radius**3)
        column = ejecta.mass / volume * np.diff(radius)
        conductance = _conductance(radius, opacity * column)
        heating = _heating(ejecta, (earlier + now) / 2, radius, column)
        # An implicit step in E t, which expansion alone leaves constant.
        gain = (energy / step * earlier + heating * (earlier + now) / 2) / now
        trapping = volume * -np.expm1(-_overhead(opacity * column))
        density = _balance(conductance, trapping / step, gain)
        energy = density * trapping
        if now in days:
            luminosity = conductance[:, -1] * density[:, -1]
            found.append(_photosphere(luminosity, radius, opacity * column, ejecta))
    return Photosphere(*np.moveaxis(np.array(found), 0, -1))


def _overhead(depth: np.ndarray) -> np.ndarray:
    """The optical depth outside each zone."""
    return np.cumsum(depth[:, ::-1], axis=1)[:, ::-1] - depth


def _conductance(radius: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Luminosity through each zone's outer face per unit drop in energy density."""
    resistance = 1.5 * depth
    resistance[:, :-1] += 1.5 * depth[:, 1:]
    resistance[:, -1] += 2
    return 4 * np.pi * radius[:, 1:] ** 2 * _LIGHT_SPEED / resistance


def _balance(conductance: np.ndarray, sink: np.ndarray, source: np.ndarray) -> np.ndarray:
    """The u with sink u + L_out - L_in = source; all models form one tridiagonal system."""
    inner = np.zeros_like(conductance)
    inner[:, 1:] = conductance[:, :-1]
    matrix = np.array([-inner.ravel(), (sink + inner + conductance).ravel()])
    return solveh_banded(matrix, source.ravel(), check_finite=False).reshape(source.shape)


def _heating(ejecta: Ejecta, days: float, radius: np.ndarray, column: np.ndarray) -> np.ndarray:
    power = np.array([chain.power(days) for chain in CHAINS.values()])
    gamma_rays, positrons = np.moveaxis(power.T @ ejecta.isotopes, 1, 0) * ejecta.mass
    absorption = _LIGHT_SPEED * GAMMA_RAY_OPACITY * ejecta.mass
    density = _balance(_conductance(radius, GAMMA_RAY_OPACITY * column), absorption, gamma_rays)
    return absorption * density + positrons


def _photosphere(
    luminosity: np.ndarray, radius: np.ndarray, depth: np.ndarray, ejecta: Ejecta
) -> Photosphere:
    above = np.clip((2 / 3 - _overhead(depth)) / depth, 0, 1)  # share outside the photosphere
    surface = np.maximum(radius[:, -1] - (above * np.diff(radius)).sum(axis=1), radius[:, 1])
    temperature = (luminosity.clip(min=0) / (4 * np.pi * surface**2 * STEFAN_BOLTZMANN)) ** 0.25
    iron_group = np.average(ejecta.isotopes.sum(axis=1), weights=above * depth, axis=1)
    return Photosphere(luminosity.clip(min=0), temperature, iron_group)
