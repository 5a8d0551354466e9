"""Models and bands out to sncosmo, and sncosmo sources or tabulated spectra in as grids."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.models.grid import ModelGrid
from eexsim.models.salt import DEFAULT_SALT, read_salt_files
from eexsim.models.sed import WAVE, f_nu_to_f_lambda
from eexsim.models.user_sed import grid_from_sed
from eexsim.photometry.bands import get_band


def to_bandpass(name: str) -> Any:
    """A band for sncosmo.

    Args:
        name: A bundled or registered band.

    Returns:
        An `sncosmo.Bandpass`.

    Example:
        api.to_bandpass("ztfg").wave_eff
    """
    import sncosmo

    band = get_band(name)
    return sncosmo.Bandpass(band.wave, band.response, name=name)


def to_source(grid: ModelGrid, model: str | int) -> Any:
    """One explosion model for sncosmo.

    Its phase is days since explosion, so an `sncosmo.Model`'s `t0` is the explosion time. Amplitude
    1 is the flux at 10 pc: set it to 10^(-0.4 mu) for a distance modulus mu.

    Args:
        grid: What `load_grid` returns.
        model: A name in its table, or a row.

    Returns:
        An `sncosmo.TimeSeriesSource`.

    Example:
        sncosmo.Model(api.to_source(api.load_grid("builtin"), 0))
    """
    import sncosmo

    row = pd.Index(grid.table["model"]).get_indexer([model])[0] if isinstance(model, str) else model
    if not 0 <= row < len(grid):
        raise EexsimError(f"the grid {grid.name} has no model {model!r}; see its table['model']")
    low, high = grid.seds.wave_range[row]
    wave = np.concatenate([[low], WAVE[(low < WAVE) & (high > WAVE)], [high]])
    f_nu = [np.interp(wave, WAVE, spectrum) for spectrum in grid.seds.flux[row]]
    return sncosmo.TimeSeriesSource(
        np.append(grid.seds.phase, grid.seds.phase[-1] + 1e-3),  # sncosmo holds the last value
        wave,
        f_nu_to_f_lambda(wave, [*f_nu, np.zeros(len(wave))]),
        zero_before=True,
        time_spline_degree=1,
        name=str(grid.table["model"].iloc[row]),
    )


def salt_source(name: str = DEFAULT_SALT, x2: float = 0.0) -> Any:
    """The model of `load_salt(name)` as an `sncosmo.SALT2Source` or `SALT3Source`.

    These have no x2, so SALT3+'s second component is added to the mean at the fixed value `x2`.
    """
    import sncosmo

    files = read_salt_files(name)
    if x2:
        if files.n_components < 3:
            raise EexsimError(f"{name} has no second shape component, so x2 must be 0")
        mean, second = files.surfaces["template_0"], files.surfaces["template_2"]
        mean = mean._replace(values=mean.values + x2 * second.values)
        files = replace(files, surfaces={**files.surfaces, "template_0": mean})
    source = sncosmo.SALT2Source if files.kind == "salt2" else sncosmo.SALT3Source
    with tempfile.TemporaryDirectory() as folder:
        files.write_folder(Path(folder))
        return source(modeldir=folder, name=name)


def grid_from_source(source: Any, *, name: str | None = None, **description: Any) -> ModelGrid:
    """An `sncosmo.Source`, at its present parameters, as a grid of one model.

    `source` may be a registered name, which sncosmo may download. See `grid_from_sed`.
    """
    import sncosmo

    try:
        source = sncosmo.get_source(source)
    except Exception as error:  # sncosmo raises plain Exceptions
        raise EexsimError(f"sncosmo cannot provide the source {source!r}: {error}") from None
    name = name or source.name or "source"
    return grid_from_sed(*tabulate_source(source), name=name, **description)


def tabulate_source(source: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Phases, wavelengths and f_lambda of an `sncosmo.Source`, at its present parameters."""
    phase = _steps(source.minphase(), source.maxphase(), 0.25)
    wave = _steps(max(source.minwave(), 1000), min(source.maxwave(), 13_000), 10)
    return phase, wave, source.flux(phase, wave)


def _steps(first: float, last: float, step: float) -> np.ndarray:
    return np.linspace(first, last, int(np.clip(np.ceil((last - first) / step), 1, 2000)) + 1)
