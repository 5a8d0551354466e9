"""Users' own models, from SED files or sncosmo, as the family `custom`.

Each is an entry `[population.custom.NAME]`. In Python its `source` may also be an `sncosmo.Source`,
the arrays `(phase, wave, flux)`, a function of phase and wavelength, or a dictionary of these.
Single models get host dust, and no SALT tail. All entries share the weight of `custom`, so `--set
'population.excess_weights={custom=1}'` injects no other excess.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np

from eexsim.core.errors import EexsimError
from eexsim.data.cache import fingerprint
from eexsim.models.family_folder import ModelFolder, family_of_grids, read_family
from eexsim.models.grid import ModelGrid
from eexsim.models.kept_spectra import SUFFIX, grid_from_kept
from eexsim.models.sncosmo_bridge import grid_from_source
from eexsim.models.user_sed import grid_from_sed_file
from eexsim.photometry.bands import LATEST_EDITION
from eexsim.simulate.grid_source import GridSource
from eexsim.simulate.placement import Columns
from eexsim.simulate.settings import SNCOSMO_PREFIX, CustomModel, PopulationSettings
from eexsim.simulate.sources import Sampling, choose


def load_custom(name: str, model: CustomModel, edition: int = LATEST_EDITION) -> ModelGrid:
    """A user's model as a grid of one."""
    description = model.model_dump(exclude={"source", "weight"}) | {"edition": edition}
    if model.source.endswith(SUFFIX):
        return grid_from_kept(model.source, name=name, **description)
    if not model.source.startswith(SNCOSMO_PREFIX):
        return grid_from_sed_file(model.source, name=name, **description)
    source = model.source.removeprefix(SNCOSMO_PREFIX)
    _refuse_download(source)
    return grid_from_source(source, name=name, **description)


def custom_folders(population: PopulationSettings) -> list[ModelFolder]:
    """The entries of `population.custom` with an excess: each folder, then the rest as `custom`."""
    stated = {name: model for name, model in sorted(population.custom.items()) if model.has_excess}
    singles = {name: model for name, model in stated.items() if not model.is_folder}
    folders = [
        read_family(model.source, model.explosion_phase)
        for name, model in stated.items()
        if name not in singles
    ]
    if singles:
        grids = [load_custom(*pair) for pair in singles.items()]
        folders.append(family_of_grids(grids, [model.weight for model in singles.values()]))
    return folders


def _refuse_download(name: str) -> None:
    import sncosmo

    registry = sncosmo.models._SOURCES
    arguments = [
        args for (key, _), (_, args, _) in registry._loaders.items() if key == name.lower()
    ]
    if not arguments or not arguments[-1] or any(key == name for key, _ in registry._instances):
        return
    if not (Path(sncosmo.builtins.DATADIR.rootdir()) / str(arguments[-1][0])).exists():
        raise EexsimError(
            f"sncosmo has not downloaded {name}. Run: "
            f'python -c "import sncosmo; sncosmo.get_source({name!r})"'
        )


class CustomSource:
    """The single models of `population.custom`, each with its own phases, drawn by weight."""

    def __init__(self, population: PopulationSettings, edition: int) -> None:
        self.models = sorted(k for k, model in population.custom.items() if not model.is_folder)
        stated = [population.custom[name] for name in self.models]
        grids = [load_custom(*pair, edition) for pair in zip(self.models, stated, strict=True)]
        self._each = [GridSource(grid, grid.table["stated_excess"], population) for grid in grids]
        self._labels = np.array([model.has_excess for model in stated])
        self._weights = np.array([model.weight for model in stated])
        self.groups = [("custom", bool(label)) for label in np.unique(self._labels)]
        self.checksum = fingerprint(*(grid.checksum for grid in grids))
        self.warnings = [text for grid in grids for text in grid.warnings]

    def draw(self, rng: np.random.Generator, group: tuple[str, bool], placed: Columns) -> Columns:
        chosen = choose(rng, self._weights * (self._labels == group[1]), len(placed["z"]))
        drawn: Columns = {}
        for k in np.unique(chosen):
            here = {name: values[chosen == k] for name, values in placed.items()}
            for name, values in self._each[k].draw(rng, group, here).items():
                drawn.setdefault(name, np.empty(len(chosen), values.dtype))[chosen == k] = values
        return drawn | {"model": chosen}

    def flux(self, truth: Columns, sampling: Sampling) -> np.ndarray:
        flux = np.empty(len(sampling.mjd))
        for k in np.unique(truth["model"]):
            members = np.flatnonzero(truth["model"] == k)
            rows, part = sampling.take(members)
            here = {name: values[members] for name, values in truth.items()}
            flux[rows] = self._each[k].flux(here | {"model": np.zeros(len(members), int)}, part)
        return flux
