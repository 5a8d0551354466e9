"""The models that add light: companion, envelope, helium shell and 56Ni clump.

Each turns points from a unit Gaussian into parameters, and into light at given ages.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd
from scipy.special import ndtr

from eexsim.analyses.fit.causes.emulator import Emulator
from eexsim.analyses.fit.causes.trials import Trials
from eexsim.models.envelope import envelope_light
from eexsim.models.grid import ModelGrid
from eexsim.models.properties import SHORT_LIVED
from eexsim.models.sed import WAVE, band_weights
from eexsim.models.shock import shock_light, viewing_factor
from eexsim.photometry.bands import get_band

# Days after explosion. A grid's model and its counterpart later differ in other ways than by a
# flash, so their difference is faded out over the second half of this span.
LAST_DAY = 10.0
AGES = np.arange(0, LAST_DAY + 0.01, 0.25)
SEPARATIONS = (3e10, 1e14)  # cm
KINETIC_ENERGY = 1.0  # 1e51 erg; the scatter of a model's flux covers others
_ENVELOPE_MASSES, _ENVELOPE_RADII = (1e-3, 0.3), (1e10, 1e14)  # Msun, cm
EMULATED = {
    "double_detonation": (("shell_mass", "burnt_fraction", "core_mass"), "shell_product"),
    "clump": (("clump_mass", "clump_width"), "fitted_to"),
}


class Flash(Protocol):
    """`size` coordinates make a point."""

    size: int

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """A row for each point."""

    def light(self, points: np.ndarray, age: np.ndarray, channel: np.ndarray) -> np.ndarray:
        """Microjansky at 10 pc, at (points, visits) days after explosion, in each `channel`."""


def _log_uniform(points: np.ndarray, bounds: tuple[float, float]) -> np.ndarray:
    return np.asarray(bounds[0] * (bounds[1] / bounds[0]) ** ndtr(points))


class Companion:
    """Kasen's shock, seen from any direction."""

    size = 2

    def __init__(self, trials: Trials) -> None:
        self._trials = trials

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """Separations are even in their log, and directions over the sphere."""
        angle = np.degrees(np.arccos(1 - 2 * ndtr(points[:, 1])))
        return pd.DataFrame(
            {"separation": _log_uniform(points[:, 0], SEPARATIONS), "viewing_angle": angle}
        )

    def light(self, points: np.ndarray, age: np.ndarray, channel: np.ndarray) -> np.ndarray:
        """See `Flash`."""
        separation, angle = self.parameters(points).to_numpy().T
        luminosity, temperature = shock_light(age, separation, KINETIC_ENERGY)
        return self._trials.glow(luminosity * viewing_factor(angle)[:, None], temperature, channel)


class Envelope:
    """Piro et al.'s cooling envelope or circumstellar matter."""

    size = 2

    def __init__(self, trials: Trials) -> None:
        self._trials = trials

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """Both are even in their log."""
        mass, radius = (
            _log_uniform(points[:, 0], _ENVELOPE_MASSES),
            _log_uniform(points[:, 1], _ENVELOPE_RADII),
        )
        return pd.DataFrame({"envelope_mass": mass, "envelope_radius": radius})

    def light(self, points: np.ndarray, age: np.ndarray, channel: np.ndarray) -> np.ndarray:
        """See `Flash`."""
        mass, radius = self.parameters(points).to_numpy().T
        return self._trials.glow(*envelope_light(age, mass, radius, KINETIC_ENERGY), channel)


def emulated_rows(grid: ModelGrid, family: str) -> np.ndarray:
    """The family's models that have a flash, and lie on its regular grid."""
    table = grid.table.reindex(columns=["family", "shell_product", "shell_distribution"])
    rows = table["family"] == family
    if family == "double_detonation":
        rows &= table["shell_product"].isin(SHORT_LIVED) & ~table["shell_distribution"].isin(
            ["broad", "narrow"]
        )
    return np.flatnonzero(rows)


def extra_light(
    grid: ModelGrid, smooth: ModelGrid, rows: np.ndarray, bands: Sequence[str], z: float
) -> np.ndarray:
    """(rows, bands, AGES) above the smooth counterparts. Beyond a grid's range, its edge holds."""
    low, high = grid.seds.wave_range[rows[0]]
    inside = np.clip(np.arange(len(WAVE)), *np.searchsorted(WAVE, [1.02 * low, 0.98 * high]))
    weights = np.array([band_weights(get_band(name), z) for name in bands])
    phases = np.flatnonzero(grid.seds.phase <= LAST_DAY + 1)
    extra = (grid.seds.flux[rows][:, phases] - smooth.seds.flux[rows][:, phases])[..., inside]
    curves = np.moveaxis(extra @ weights.T, 1, 2).clip(0)
    return np.apply_along_axis(
        lambda flux: np.interp(AGES, grid.seds.phase[phases], flux), 2, curves
    )


class Emulated:
    """A family of a grid, with continuous parameters. The square root of its light is emulated."""

    def __init__(
        self, grid: ModelGrid, smooth: ModelGrid, family: str, bands: Sequence[str], z: float
    ) -> None:
        rows, (columns, kind) = emulated_rows(grid, family), EMULATED[family]
        roots = np.sqrt(extra_light(grid, smooth, rows, bands, z))
        roots *= np.sqrt(np.interp(AGES, (LAST_DAY / 2, LAST_DAY), (1.0, 0.0)))
        self.emulator = Emulator(grid.table.iloc[rows], columns, kind, roots)
        self.size = 1 + len(columns)

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """See `Emulator.parameters`."""
        return self.emulator.parameters(points).drop(columns="fitted_to", errors="ignore")

    def light(self, points: np.ndarray, age: np.ndarray, channel: np.ndarray) -> np.ndarray:
        """See `Flash`."""
        curves, each = self.emulator(points).clip(0) ** 2, np.arange(len(points))[:, None]
        place = np.interp(age, AGES, np.arange(len(AGES)))
        left = np.minimum(place.astype(int), len(AGES) - 2)
        low, high = curves[each, channel, left], curves[each, channel, left + 1]
        return np.asarray((low + (place - left) * (high - low)) * (age > 0))
