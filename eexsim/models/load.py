"""The named model grids, built once and then read from the cache.

A campaign labels its models by `excess.labelling`:

- `physical`: a model has an excess if its `excess_share` reaches `excess.threshold`.
- `muller-bravo`: companions with s = 9.7 have one, and shells with an `early_sag` of 0.1 mag or
  more. Clumps are not injected.
- `magee`: companions, clumps and shells of 48Cr, 52Fe or 56Ni have one. Other shells and models
  with s >= 21 are not injected.

A grid's `table` has these columns, with masses in Msun and absolute magnitudes in ZTF g:

- `model`, `family`, and `weight`, which follows solid angle within a family.
- `nickel_mass`, `kinetic_energy` (1e51 erg), `density_profile`, and `nickel_scale`, the s that is
  low for well-mixed ejecta.
- `core_mass`, `shell_*`, `burnt_fraction`: the helium shell.
- `separation` (cm) and `viewing_angle` (degrees from the companion); `clump_*` and `fitted_to`.
- `peak_mag_g`, `rise_time_g`: the brightest point after 8 d. `mag_g_1d` and `mag_g_3d` are early.
- `excess_share`: the most g flux above the smooth counterpart in the first 5 d, over the peak.
- `early_sag`: how far the g magnitudes fall below a chord in the first 8 d.
- `magee_class`: `bump`, `shoulder` or `no_excess`.
- `last_epoch`, `measured_wave_*`: where the model's own data end.
"""

from __future__ import annotations

import functools
import io
import json
import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.data.cache import Arrays, cached_arrays, fingerprint
from eexsim.data.locations import BUNDLED, MODEL_GRIDS
from eexsim.data.sets import get_data_set, is_available, require
from eexsim.models.grid import BUILTIN_FILE, BUILTIN_WARNING, GRID_NAMES, ModelGrid
from eexsim.models.properties import complete_table, g_flux, measure
from eexsim.models.sed import SedCube
from eexsim.photometry import bands

Built = tuple[pd.DataFrame, SedCube, np.ndarray]

_DESCRIPTIONS = {
    "turtls": "TURTLS models (Magee et al.), with smooth spectra that return their magnitudes",
    "turtls-spectra": "TURTLS models (Magee et al.), with their own spectra where these exist and "
    "elsewhere smooth ones that return their magnitudes",
    "builtin": "built-in grey diffusion models",
}
_CUT = 1e-3  # days over which a model without a tail falls to zero

# Stored campaigns name the built-in grid by this identity, and refuse a grid with another. Change
# it when the models' numbers change, which tests/models/test_identity.py notices, and only then.
_BUILTIN_IDENTITY = "a3545e7fcde5d0590d3a2081bb54df86a93c097cac89f9a6d0ef4163ae4d70c0"
_BUILTIN_PARAMETERS = "3721b7995605cc1b5e8431283c4cc16260efcc075af0f378ec35c8293439f504"


def load_grid(name: str, tail: bool = True) -> ModelGrid:
    """Load a grid of explosion models; phase is days since explosion.

    Args:
        name: `turtls`, `turtls-spectra` or `builtin`. The name alone decides which files are read,
            so a result never depends on what else is on disk.
        tail: If false, each model ends at its `last_epoch`; the table is the same.

    Returns:
        A `ModelGrid`, with the models' parameters in its `table`.

    Example:
        api.load_grid("builtin").table[["model", "family", "excess_share"]]
    """
    return _grid(name, _folder(name), tail, False)


def best_grid() -> str:
    """`turtls` if that data set is on disk, else `builtin`."""
    return "turtls" if is_available("turtls") else "builtin"


def load_counterparts(name: str, tail: bool = True) -> ModelGrid:
    """The rows of `load_grid(name)`, each model replaced by its smooth counterpart.

    That is a companion's supernova without the shock, a clump's without the clump, and a shell's
    sibling with a stable product, which also lacks its line blanketing at maximum.
    """
    return _grid(name, _folder(name), tail, True)


def _folder(name: str) -> Path:
    if name not in GRID_NAMES:
        raise EexsimError(f"unknown model grid {name!r}. Known grids: {', '.join(GRID_NAMES)}.")
    return MODEL_GRIDS if name in _COMPUTED else get_data_set(name).folder


@functools.lru_cache(maxsize=8)
def _grid(name: str, folder: Path, tail: bool, smooth: bool) -> ModelGrid:
    checksum, build = _COMPUTED[name]() if name in _COMPUTED else _turtls_recipe(name, folder)
    code = [*Path(__file__).parent.rglob("*.py"), Path(bands.__file__), *BUNDLED.glob("*.npz")]
    arrays = cached_arrays(name, fingerprint(checksum, code), lambda: _pack(*build()))
    table = pd.read_parquet(io.BytesIO(arrays["table"].tobytes()))
    rows = arrays["counterpart"] if smooth else slice(len(table))
    grid = ModelGrid(
        name=name,
        table=table,
        seds=SedCube(arrays["phase"], arrays["flux"][rows], arrays["wave_range"][rows]),
        checksum=fingerprint(checksum, f"tail={tail}, smooth={smooth}"),
        description=f"{len(table)} {_DESCRIPTIONS[name]}, "
        + ("continued by a SALT2 tail" if tail else "ending at their last epoch"),
        warnings=(BUILTIN_WARNING,) if name == "builtin" else (),
    )
    grid = _as_smooth(grid) if smooth else grid
    return grid if tail else _without_tail(grid)


def _turtls_recipe(name: str, folder: Path) -> tuple[str, Callable[[], Built]]:
    def listed(data_set: str) -> list[str]:
        require(data_set)
        return [file.path for file in get_data_set(data_set).files()]

    files = listed("turtls")
    spectra = listed(name) if name == "turtls-spectra" else []

    def build() -> Built:
        from eexsim.models.turtls import build_turtls  # a warm load needs no scipy

        return build_turtls(folder, files, spectra)

    return fingerprint(*(folder / file for file in files + spectra)), build


def _builtin_recipe() -> tuple[str, Callable[[], Built]]:
    def build() -> Built:
        from eexsim.models.builtin.grids import build_shipped

        return build_shipped()

    parameters = tomllib.loads(BUILTIN_FILE.read_text(encoding="utf-8"))
    digest = fingerprint(json.dumps(parameters, sort_keys=True))
    shipped = digest == _BUILTIN_PARAMETERS
    return _BUILTIN_IDENTITY if shipped else fingerprint(_BUILTIN_IDENTITY, digest), build


# The grids that are computed, and not read from a data set.
_COMPUTED = {"builtin": _builtin_recipe}


def _pack(table: pd.DataFrame, seds: SedCube, counterpart: np.ndarray) -> Arrays:
    table = complete_table(table, seds, counterpart)
    return {
        "table": np.frombuffer(table.to_parquet(), dtype=np.uint8),
        "phase": seds.phase,
        "flux": seds.flux,
        "wave_range": seds.wave_range,
        "counterpart": counterpart,
    }


def _as_smooth(grid: ModelGrid) -> ModelGrid:
    flux = g_flux(grid.seds)
    table = grid.table.assign(**measure(grid.seds.phase, flux, flux), magee_class="no_excess")
    for column in ("label_muller_bravo", "label_magee"):
        table[column] = table[column].where(table[column].isna(), False)
    return replace(grid, table=table, description=f"smooth counterparts of {grid.description}")


def _without_tail(grid: ModelGrid) -> ModelGrid:
    last = grid.table["last_epoch"].to_numpy()
    kept = grid.seds.phase[grid.seds.phase <= last.max()]
    phase = np.union1d(kept, last[last < last.max()] + _CUT)
    flux = grid.seds.flux.take(np.searchsorted(kept, phase, side="right") - 1, axis=1)
    flux[phase > last[:, None]] = 0
    return replace(grid, seds=SedCube(phase, flux, grid.seds.wave_range))
