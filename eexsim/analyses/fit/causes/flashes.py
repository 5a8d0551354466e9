"""The physical families as `Flash`es: companion, envelope, helium shell and 56Ni clump."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import ndtr

from eexsim.analyses.fit.causes.emulator import Emulator
from eexsim.analyses.fit.flash import BlackbodyFluxes, log_uniform
from eexsim.analyses.fit.trials import BestFit
from eexsim.models.envelope import envelope_light
from eexsim.models.families.shocks import KINETIC_ENERGY
from eexsim.models.family import AGE_STEP, Family
from eexsim.models.load import load_grid
from eexsim.models.shock import shock_light, viewing_factor
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.rise.visits import Visits

SEPARATIONS = (3e10, 1e14)  # cm
_ENVELOPE_MASSES, _ENVELOPE_RADII = (1e-3, 0.3), (1e10, 1e14)  # Msun, cm
_EMULATED = {
    "double_detonation": (("shell_mass", "burnt_fraction", "core_mass"), "shell_product"),
    "clump": (("clump_mass", "clump_width"), "fitted_to"),
}
_STRIDE = 3  # of a family's ages: the grids' own epochs are coarser still


def shock_fading(age: np.ndarray) -> np.ndarray:
    """Kasen's formula was derived for the first days, so no result may rest on its tail."""
    return np.asarray(np.interp(age, (7.0, 16.0), (1.0, 0.0)))


class _Thermal:
    """A blackbody whose luminosity does not scale with the supernova's."""

    size = 2

    def __init__(self, best: BestFit) -> None:
        self._glow = BlackbodyFluxes(best.window.visits.bands, best.window.visits.z)
        self._peak = magnitude_to_flux(best.peak.magnitude)


class Companion(_Thermal):
    """Kasen's shock, seen from any direction."""

    def _values(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        angle = np.degrees(np.arccos(1 - 2 * ndtr(points[:, 1])))
        return log_uniform(points[:, 0], SEPARATIONS), angle

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """Separations are even in their log, and directions over the sphere."""
        separation, angle = self._values(points)
        return pd.DataFrame({"separation": separation, "viewing_angle": angle})

    def light(self, points: np.ndarray, age: np.ndarray, channel: np.ndarray) -> np.ndarray:
        """See `Flash`."""
        separation, angle = self._values(points)
        luminosity, temperature = shock_light(age, separation, KINETIC_ENERGY)
        luminosity *= viewing_factor(angle)[:, None] * shock_fading(age) / self._peak
        return np.asarray(luminosity * self._glow(temperature, channel))


class Envelope(_Thermal):
    """Piro et al.'s cooling envelope or circumstellar matter."""

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """Both are even in their log."""
        mass = log_uniform(points[:, 0], _ENVELOPE_MASSES)
        radius = log_uniform(points[:, 1], _ENVELOPE_RADII)
        return pd.DataFrame({"envelope_mass": mass, "envelope_radius": radius})

    def light(self, points: np.ndarray, age: np.ndarray, channel: np.ndarray) -> np.ndarray:
        """See `Flash`."""
        mass, radius = self.parameters(points).to_numpy().T
        luminosity, temperature = envelope_light(age, mass, radius, KINETIC_ENERGY)
        return np.asarray(luminosity * self._glow(temperature, channel) / self._peak)


def grid_models(family: Family, grid: str) -> pd.DataFrame:
    """The grid's row for each shape of one of its families."""
    table = load_grid(grid).table
    regular = ~table.get("shell_distribution", table["family"]).isin(["broad", "narrow"])
    names = family.points.drop_duplicates("shape")["model"]
    return table[regular].set_index("model").loc[names].reset_index()


def emulate(models: pd.DataFrame, light: np.ndarray) -> Emulator:
    """Of the square root of the `light` of some `grid_models`."""
    columns, kind = _EMULATED[models["family"].iloc[0]]
    return Emulator(models, columns, kind, np.sqrt(light))


class EmulatedGrid:
    """A grid's family, between its `models`. They are the family's shapes `models.index`."""

    def __init__(self, family: Family, models: pd.DataFrame, visits: Visits) -> None:
        light = np.stack([family.band_light(get_band(b), visits.z) for b in visits.bands], axis=1)
        self._emulator = emulate(models, light[models.index, :, ::_STRIDE])
        self.size = 1 + len(self._emulator.columns)

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """See `Emulator.parameters`."""
        return self._emulator.parameters(points).drop(columns="fitted_to", errors="ignore")

    def light(self, points: np.ndarray, age: np.ndarray, channel: np.ndarray) -> np.ndarray:
        """See `Flash`."""
        curves, each = self._emulator(points).clip(0) ** 2, np.arange(len(points))[:, None]
        place = np.minimum(np.sqrt(age.clip(0)) / AGE_STEP / _STRIDE, curves.shape[2] - 1.001)
        left = place.astype(int)
        low, high = curves[each, channel, left], curves[each, channel, left + 1]
        return np.asarray((low + (place - left) * (high - low)) * (age > 0))
