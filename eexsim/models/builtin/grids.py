"""Grids of built-in models: the shipped one, or any parameters of the user's."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.data.cache import fingerprint
from eexsim.models.builtin.diffusion import diffuse
from eexsim.models.builtin.explosion import Ejecta, Explosion
from eexsim.models.builtin.spectrum import Physics, emergent_spectra
from eexsim.models.grid import BUILTIN_FILE, BUILTIN_WARNING, PHASE, ModelGrid
from eexsim.models.properties import complete_table
from eexsim.models.salt import load_salt
from eexsim.models.sed import N_BINS, WAVE_EDGES, SedCube
from eexsim.models.shock import shock_seds, viewing_factor
from eexsim.models.tail import add_tail

LAST_EPOCH = 20.75  # a grey photosphere means little after maximum, so SALT takes over


def make_grid(models: Iterable[Explosion]) -> ModelGrid:
    """A grid of any built-in models, with the table and labels of `load_grid("builtin")`.

    Example:
        make_grid(Explosion.combinations(nickel_mass=0.55, separation=1e12, viewing_angle=[0, 60]))
    """
    models = list(dict.fromkeys(models))
    if not models:
        raise EexsimError("make_grid needs at least one Explosion")
    physics, _ = _read_shipped()
    table, seds, counterpart = _build(models, physics)
    return ModelGrid(
        name="builtin-custom",
        table=complete_table(table, seds, counterpart),
        seds=SedCube(PHASE, seds.flux[: len(table)], seds.wave_range[: len(table)]),
        checksum=fingerprint(repr(physics), repr(models)),
        description=f"{len(table)} built-in grey diffusion models with the user's parameters",
        warnings=(BUILTIN_WARNING,),
    )


def build_shipped() -> tuple[pd.DataFrame, SedCube, np.ndarray]:
    """The shipped models' table, their series, and each one's smooth counterpart in the cube."""
    physics, models = _read_shipped()
    return _build(models, physics)


def _read_shipped() -> tuple[Physics, list[Explosion]]:
    values = tomllib.loads(BUILTIN_FILE.read_text(encoding="utf-8"))
    models = [model for block in values["models"] for model in Explosion.combinations(**block)]
    return Physics.parse(values["physics"], str(BUILTIN_FILE)), models


def _build(
    models: Sequence[Explosion], physics: Physics
) -> tuple[pd.DataFrame, SedCube, np.ndarray]:
    counterparts = [model.counterpart() for model in models]
    row_of = {model: row for row, model in enumerate(dict.fromkeys([*models, *counterparts]))}
    flux = _series(list(row_of), physics)
    numbers = [key for key in Explosion.model_fields if key != "shell_product"]
    table = pd.DataFrame([{"model": m.name, "family": m.family, **m.model_dump()} for m in models])
    table = table.astype({**dict.fromkeys(numbers, float), "shell_product": "string"})
    limits = WAVE_EDGES[[0, -1]]
    table[["last_epoch", "measured_wave_min", "measured_wave_max"]] = [LAST_EPOCH, *limits]
    cube = SedCube(PHASE, flux, np.tile(limits, (len(flux), 1)))
    return table, cube, np.array([row_of[model] for model in counterparts])


def _series(models: Sequence[Explosion], physics: Physics) -> np.ndarray:
    span = slice(1, np.searchsorted(PHASE, LAST_EPOCH) + 1)
    days = PHASE[span]
    bare = [model.without("companion") for model in models]
    row_of = {model: row for row, model in enumerate(dict.fromkeys(bare))}
    ejecta = Ejecta(*map(np.array, zip(*(model.ejecta() for model in row_of), strict=True)))
    opacity = physics.opacity + physics.iron_opacity * ejecta.isotopes.sum(axis=1)
    radioactive = emergent_spectra(days, diffuse(ejecta, opacity, days), physics)

    flux = np.zeros((len(models), len(PHASE), N_BINS), dtype=np.float32)
    flux[:, span] = radioactive[[row_of[model] for model in bare]]
    for series, model in zip(flux, models, strict=True):
        if model.separation is not None and model.viewing_angle is not None:
            shock = shock_seds(days, model.separation, model.kinetic_energy)[0]
            series[span] += viewing_factor(model.viewing_angle) * shock
    add_tail(PHASE, flux, LAST_EPOCH, load_salt())
    return flux
