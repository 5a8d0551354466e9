"""The parameters of a built-in model, and the ejecta that they describe."""

from __future__ import annotations

import itertools
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, model_validator

from eexsim.core.settings import Settings
from eexsim.models.builtin.decay import CHAINS
from eexsim.models.shock import CHANDRASEKHAR_MASS

SOLAR_MASS = 1.98841e33  # g

# Zone edges in units of the e-folding velocity of the density, and the share of the mass inside.
EDGES = np.linspace(0, 15, 76)
_ENCLOSED = 1 - np.exp(-EDGES) * (1 + EDGES + EDGES**2 / 2)
_ENCLOSED /= _ENCLOSED[-1]

_FAMILY_KEYS = {
    "double_detonation": ("core_mass", "shell_mass", "burnt_fraction", "shell_product"),
    "companion": ("separation", "viewing_angle"),
    "clump": ("clump_mass", "clump_centre", "clump_width"),
}


class Ejecta(NamedTuple):
    """Homologous ejecta in cgs units; arrays are (..., zones)."""

    velocity_scale: np.ndarray  # (..., 1)
    mass: np.ndarray
    isotopes: np.ndarray  # (..., chains, zones) mass fractions at explosion, ordered as CHAINS


class Explosion(Settings):
    """One model. With no shell, companion or clump keys it belongs to the nickel family."""

    nickel_mass: float = Field(0.6, ge=0.05, le=1.2, description="56Ni in the core, Msun.")
    kinetic_energy: float = Field(1.3, ge=0.3, le=3, description="Kinetic energy, 1e51 erg.")
    nickel_scale: float = Field(
        9.7, ge=1, le=200, description="s in X(m) = 1 / (1 + exp(s (m - M_Ni))), per Msun."
    )
    core_mass: float | None = Field(None, ge=0.7, le=1.38, description="Under the shell, Msun.")
    shell_mass: float | None = Field(None, ge=0.002, le=0.2, description="Helium shell, Msun.")
    burnt_fraction: float | None = Field(
        None, gt=0, le=1, description="Share of the shell burnt to its product."
    )
    shell_product: Literal["32S", "48Cr", "52Fe", "56Ni"] | None = Field(
        None, description="What the shell burns to; 32S stands for any stable product."
    )
    separation: float | None = Field(None, ge=1e10, le=1e14, description="To the companion, cm.")
    viewing_angle: float | None = Field(
        None, ge=0, le=180, description="Degrees from the companion's direction."
    )
    clump_mass: float | None = Field(None, gt=0, le=0.1, description="56Ni in the clump, Msun.")
    clump_centre: float | None = Field(
        None, ge=0.8, le=1.4, description="The clump's mass coordinate, Msun."
    )
    clump_width: float | None = Field(
        None, ge=0.01, le=0.5, description="The clump's full width at half maximum, Msun."
    )

    @model_validator(mode="after")
    def _is_one_possible_model(self) -> Explosion:
        families = self._families()
        if len(families) > 1:
            raise ValueError(
                f"a model has one family, but keys of {' and '.join(families)} are set"
            )
        keys = _FAMILY_KEYS.get(self.family, ())
        if missing := [key for key in keys if getattr(self, key) is None]:
            raise ValueError(f"a {self.family} model also needs {', '.join(missing)}")
        if self.ejecta().isotopes.sum(axis=0).max() > 1.05:
            raise ValueError("the 56Ni does not fit: lower its mass, or widen the clump")
        return self

    @classmethod
    def combinations(cls, **values: Any) -> list[Explosion]:
        """A model for every combination of `values`, each a single value or a sequence."""
        axes = [np.atleast_1d(value).tolist() for value in values.values()]
        rows = (dict(zip(values, row, strict=True)) for row in itertools.product(*axes))
        return [cls.parse(row, "built-in model") for row in rows]

    def _families(self) -> list[str]:
        given = self.model_dump(exclude_none=True)
        return [family for family, keys in _FAMILY_KEYS.items() if given.keys() & keys]

    @property
    def family(self) -> str:
        """One of `FAMILIES`."""
        return (self._families() or ["nickel"])[0]

    @property
    def name(self) -> str:
        """The family and the parameters' values, in the order of the fields."""
        values = self.model_dump(exclude_none=True).values()
        return "_".join([self.family, *(v if isinstance(v, str) else f"{v:.9g}" for v in values)])

    def without(self, family: str) -> Explosion:
        """The same model without the keys of `family`."""
        return self.model_copy(update=dict.fromkeys(_FAMILY_KEYS.get(family, ())))

    def counterpart(self) -> Explosion:
        """The same supernova with no companion, no clump, and a shell of stable 32S."""
        if self.shell_product:
            return self.model_copy(update={"shell_product": "32S"})
        return self.without(self.family)

    def ejecta(self) -> Ejecta:
        """Zones with density proportional to exp(-v / v_e), where v_e^2 = E / 6M."""
        core = self.core_mass or CHANDRASEKHAR_MASS
        total = core + (self.shell_mass or 0)
        edges = total * _ENCLOSED
        mass, middle = np.diff(edges), (edges[1:] + edges[:-1]) / 2
        in_shell = np.clip((edges[1:] - core) / mass, 0, 1) if self.shell_mass else 0.0

        def holding(amount: float, profile: np.ndarray) -> np.ndarray:
            return amount * profile / (profile @ mass)

        fractions = {name: np.zeros(len(mass)) for name in CHAINS}
        mixing = (1 - in_shell) / (1 + np.exp(self.nickel_scale * (middle - self.nickel_mass)))
        fractions["56Ni"] += holding(self.nickel_mass, mixing)
        if self.shell_product in CHAINS and self.burnt_fraction:
            fractions[str(self.shell_product)] += self.burnt_fraction * in_shell
        if self.clump_mass and self.clump_centre and self.clump_width:
            clump = 0.5 ** ((2 * (middle - self.clump_centre) / self.clump_width) ** 2)
            fractions["56Ni"] += holding(self.clump_mass, clump)
        velocity = np.sqrt(1e51 * self.kinetic_energy / (6 * total * SOLAR_MASS))
        return Ejecta(np.array([velocity]), mass * SOLAR_MASS, np.array([*fractions.values()]))
