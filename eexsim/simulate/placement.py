"""Where and when supernovae explode: uniformly in comoving volume and rest-frame time."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from eexsim.core.cosmology import SPEED_OF_LIGHT, Cosmology
from eexsim.photometry.dust import milky_way_ebv
from eexsim.simulate.settings import PopulationSettings

if TYPE_CHECKING:
    from eexsim.surveys.survey import Survey

Columns = dict[str, np.ndarray]


@functools.lru_cache(maxsize=8)
def _cumulative_volume(z_max: float, cosmology: Cosmology) -> tuple[np.ndarray, np.ndarray]:
    """Redshifts, and the cube root of the integral of dV / (1 + z): nearly linear in them."""
    edges = np.linspace(0, z_max, 1025)
    shells = np.diff(cosmology.comoving_volume(edges)) / (1 + (edges[1:] + edges[:-1]) / 2)
    return edges, np.cbrt(np.concatenate([[0.0], np.cumsum(shells)]))


def dilated_volume(z_min: float, z_max: float, cosmology: Cosmology) -> float:
    """The integral of dV / (1 + z) over the whole sky, Mpc^3."""
    edges, root = _cumulative_volume(z_max, cosmology)
    return float(root[-1] ** 3 - np.interp(z_min, edges, root) ** 3)


def draw_redshifts(
    rng: np.random.Generator, n: int, z_min: float, z_max: float, cosmology: Cosmology
) -> np.ndarray:
    """Redshifts with density dV/dz / (1 + z): a constant volumetric rate in observer time."""
    edges, root = _cumulative_volume(z_max, cosmology)
    low, high = np.interp([z_min, z_max], edges, root) ** 3
    return np.interp(np.cbrt(high - (high - low) * rng.random(n)), root, edges)


def draw_placements(
    rng: np.random.Generator,
    n: int,
    survey: Survey,
    population: PopulationSettings,
    cosmology: Cosmology,
) -> Columns:
    """`z` (observed), `ra, dec, mwebv, t_exp, true_z` (cosmological) and `true_mu`.

    A peculiar velocity v multiplies 1 + z by 1 + v/c, and the luminosity distance by its square.
    """
    true_z = draw_redshifts(rng, n, population.z_min, population.z_max, cosmology)
    doppler = 1 + population.peculiar_velocity / SPEED_OF_LIGHT * rng.standard_normal(n)
    t_exp = rng.uniform(survey.mjd_min, survey.mjd_max, n)
    ra, dec = survey.draw_positions(rng, n)
    return {
        "z": true_z + (1 + true_z) * (doppler - 1),
        "ra": ra,
        "dec": dec,
        "mwebv": np.atleast_1d(milky_way_ebv(ra, dec))
        if population.milky_way_dust
        else np.zeros(n),
        "t_exp": t_exp,
        "true_z": true_z,
        "true_mu": cosmology.distance_modulus(true_z) + 10 * np.log10(doppler),
    }
