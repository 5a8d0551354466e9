"""A user's family of models: a folder of magnitude tables or spectra, on one grid of phases.

Light rises as t^2 to a table's first epoch. After its last, a whole supernova goes on as SALT2
does, and extra light fades exponentially. A table that stops at 10 d can miss its peak by 0.65 mag.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError, Routine, first_few, reworded
from eexsim.data.cache import fingerprint
from eexsim.models.excess import EARLY_DAYS
from eexsim.models.family_index import INDEX_FILE, read_index
from eexsim.models.grid import PHASE, ModelGrid
from eexsim.models.model_files import MARGIN_LIMITS, TabulatedModel, read_model
from eexsim.models.properties import DARK, MAIN_PEAK_AFTER
from eexsim.models.salt import load_salt
from eexsim.models.sed import N_BINS, WAVE, SedCube
from eexsim.models.tail import add_tail
from eexsim.models.turtls_files import NO_SIGNAL
from eexsim.models.user_sed import CUSTOM_FAMILY, spectra_at
from eexsim.photometry.lightcurves import flux_to_magnitude

# Stored campaigns refuse another edition. Change it when a folder's numbers change, and only then.
_EDITION = "family folder 1"
_MOST_EPOCHS = 300
# Epochs are thinned to these if there are more: 0.02 d apart in the first day, and then 2%.
_THINNED = np.append(np.arange(0, 1, 0.02), np.geomspace(1, PHASE[-1], 240))
_RISE_TIMES = np.arange(12, 26.1, 0.25)  # days, that a borrowed tail may suppose
_LATEST_PEAK = 60.0  # days
_SLOWEST_FADING = 3.0  # days for a factor e, of extra light after its table ends
_FAINT = -17.0
_NEGLIGIBLE = 0.01  # of a model's peak


@dataclass(frozen=True, eq=False)
class ModelFolder:
    """A family as its files give it.

    Attributes:
        table: A row per model: `model`, `weight` (above 0; only ratios count), then `parameters`.
        seds: Row i is model i, in microjansky at 10 pc against days since explosion, from 0.
        smooth: Row i is model i's stated smooth counterpart; zeros unless `has_counterpart`.
        extra_only: Whether `seds` hold only the extra light, and not whole supernovae.
        extent: Where each model's own data end: `last_epoch, measured_wave_min, measured_wave_max`.
    """

    name: str
    table: pd.DataFrame
    parameters: tuple[str, ...]
    seds: SedCube
    smooth: SedCube
    has_counterpart: np.ndarray
    extra_only: bool
    checksum: str
    warnings: tuple[str, ...]
    extent: pd.DataFrame = field(default_factory=pd.DataFrame)


def read_family(path: str | Path, explosion_phase: float = 0.0) -> ModelFolder:
    """Read a folder of models, whose times have the explosion at `explosion_phase`."""
    folder = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100, a link keeps its name
    index = read_index(folder)
    members, extra_only = index.members, index.extra_only
    models: dict[str, TabulatedModel] = {}
    for column in ("model", "smooth"):
        for name, phase in zip(members[column], members["explosion_phase"], strict=True):
            if name and name not in models:
                models[name] = read_model(index.files[name], extra_only, explosion_phase + phase)
    notes = {name: list(model.notes) for name, model in models.items()}
    dark = [name for name, model in models.items() if not model.spectra.any()]
    if len(dark) == len(models) or {*dark} & {*members["smooth"]}:
        raise EexsimError(f"{index.files[dark[-1]]} has no light at any time")
    for name in models:
        if name in dark:
            notes[name].append(
                "No epoch has light" + ", so the model is left out" * (not extra_only)
            )
        else:
            notes[name] += _check_light_curve(index.files[name], models[name], extra_only)
    kept = ~members["model"].isin(dark) | extra_only
    members = members[kept]

    phase = _shared_phases(model.time for model in models.values())
    has_counterpart = (members["smooth"] != "").to_numpy()
    flux, smooth = (np.zeros((len(members), len(phase), N_BINS), np.float32) for _ in range(2))
    ranges = np.array([models[name].wave_range for name in members["model"]])
    for row, (name, counterpart) in enumerate(members[["model", "smooth"]].to_numpy()):
        flux[row] = _series(models[name], phase, extra_only)
        if counterpart:
            smooth[row] = _series(models[counterpart], phase, extra_only)
            ranges[row] = ranges[row].clip(*models[counterpart].wave_range)
    table = members[["model", "weight"]].join(index.parameters).reset_index(drop=True)
    curves = sorted({band.curve_bytes for model in models.values() for band in model.bands})
    stated = members[["model", "weight", "smooth", "explosion_phase"]].to_csv(
        index=False, float_format="%.10g", lineterminator="\n"
    )
    return ModelFolder(
        name=folder.name,
        table=table,
        parameters=tuple(index.parameters),
        seds=SedCube(phase, flux, ranges),
        smooth=SedCube(phase, smooth, ranges),
        has_counterpart=has_counterpart,
        extra_only=extra_only,
        checksum=fingerprint(
            f"{_EDITION} {extra_only} {explosion_phase:g} {stated}",
            *(index.files[name] for name in models),
            *curves,
        ),
        warnings=_gathered(folder.name, index.notes, notes),
        extent=pd.DataFrame(
            [(models[name].time[-1], *models[name].measured) for name in members["model"]],
            columns=["last_epoch", "measured_wave_min", "measured_wave_max"],
        ),
    )


def family_of_grids(grids: Sequence[ModelGrid], weights: Sequence[float]) -> ModelFolder:
    """Single models, each as `grid_from_sed` gives it, together as the family `custom`."""
    phase = _shared_phases(grid.seds.phase for grid in grids)
    flux = np.zeros((len(grids), len(phase), N_BINS), np.float32)
    for series, grid in zip(flux, grids, strict=True):
        inside = phase <= grid.seds.phase[-1]
        series[inside] = spectra_at(phase[inside], grid.seds.phase[1:], grid.seds.flux[0, 1:])
    ranges = np.concatenate([grid.seds.wave_range for grid in grids])
    return ModelFolder(
        name=CUSTOM_FAMILY,
        table=pd.DataFrame({"model": [grid.name for grid in grids], "weight": weights}),
        parameters=(),
        seds=SedCube(phase, flux, ranges),
        smooth=SedCube(phase, np.zeros_like(flux), ranges),
        has_counterpart=np.zeros(len(grids), bool),
        extra_only=False,
        checksum=fingerprint(*(grid.checksum for grid in grids), str(list(weights))),
        warnings=tuple(text for grid in grids for text in grid.warnings),
    )


def _check_light_curve(path: Path, model: TabulatedModel, extra_only: bool) -> list[str]:
    """Refuse what cannot be a supernova, or its extra light; note what has to be supposed."""
    time, (low, high) = model.time, model.measured
    light = model.spectra[:, (low <= WAVE) & (high >= WAVE)].mean(axis=1)
    peak, share = flux_to_magnitude(light.max()), light / light.max()
    cure = f"Give rest-frame days since explosion, or an explosion_phase in {INDEX_FILE}."
    if not -25 < peak < (NO_SIGNAL if extra_only else DARK):
        raise EexsimError(
            f"{path} peaks at {peak:.1f} mag. Give absolute magnitudes, or spectra in erg/s/cm2/A "
            f"at 10 pc; for tables of only the extra light, set extra_only in {INDEX_FILE}."
        )
    if (share[time < 0] > _NEGLIGIBLE).any() or (time > 0).sum() < 2:
        raise EexsimError(f"{path} has light before time 0, as if counted from the peak. {cure}")
    first, t_peak = time[time > 0][0], time[share.argmax()]
    if t_peak > _LATEST_PEAK or first > MAIN_PEAK_AFTER:
        raise EexsimError(f"{path} starts at time {first:g} and peaks at {t_peak:g}. {cure}")
    notes = []
    if (share[time == 0] > _NEGLIGIBLE).any():
        notes.append("The light at time 0 is set to zero, and rises as t^2 to the next epoch")
    elif first > 1 and share[time > 0][0] > _NEGLIGIBLE:
        notes.append("The table starts after day 1. Earlier light is supposed to rise as t^2")
    if extra_only:
        if t_peak > MAIN_PEAK_AFTER + 4 and peak < _FAINT:
            notes.append("This looks like a whole supernova, but extra_only adds it to another")
        if share[-1] > _NEGLIGIBLE and time[-1] < PHASE[-1]:
            notes.append("The table ends while there is light, which then fades exponentially")
        return notes
    later = share[time >= MAIN_PEAK_AFTER]
    if not len(later) or (t_peak < EARLY_DAYS and later.argmax() == 0):
        raise EexsimError(
            f"{path} is brightest at {t_peak:g} d and ends at {time[-1]:g} d, with no supernova's "
            f"peak. If it holds only the extra light, add a column extra_only, with true, to "
            f"{INDEX_FILE}. Otherwise give days since explosion, up to the peak or beyond."
        )
    if peak > _FAINT:
        notes.append(
            f"The peak is fainter than {_FAINT:g} mag, unlike a normal Type Ia's. Weights in "
            f"{INDEX_FILE} can leave such models out"
        )
    if later.argmax() == len(later) - 1:
        notes.append(
            "The table ends before the peak. SALT2 supplies it, and may miss it by tenths of a "
            "magnitude, which changes the height of an excess"
        )
    elif time[-1] < PHASE[-1]:
        notes.append(Routine("SALT2 supplies the decline after the table ends"))
    return notes


def _shared_phases(times: Iterable[np.ndarray]) -> np.ndarray:
    """`PHASE` and the tables' own epochs, so that whatever a table resolves is kept."""
    tables = list(times)
    epochs = np.unique(np.concatenate(tables))
    epochs = epochs[(epochs > 0) & (epochs < PHASE[-1])]
    if len(epochs) > _MOST_EPOCHS:
        epochs = epochs[np.unique(np.searchsorted(_THINNED, epochs), return_index=True)[1]]
    ends = np.array([time[-1] for time in tables])
    joins = np.append(ends, ends - 1)  # `add_tail` takes the slope over the last day
    return np.unique(np.concatenate([PHASE, epochs, joins.clip(0, PHASE[-1])]))


def _series(model: TabulatedModel, phase: np.ndarray, extra_only: bool) -> np.ndarray:
    """(phases, bins), continued beyond the table's end."""
    flux = np.zeros((len(phase), N_BINS), np.float32)
    if not model.spectra.any():
        return flux
    time, spectra = model.time[model.time > 0], model.spectra[model.time > 0]
    inside = phase <= time[-1]
    flux[inside] = spectra_at(phase[inside], time, spectra)
    if inside.all() or not spectra[-1].any():
        return flux
    if extra_only:
        before, last = spectra[-2:, (model.measured[0] < WAVE) & (model.measured[1] > WAVE)].sum(1)
        rate = max(np.log(max(before / last, 1)) / (time[-1] - time[-2]), 1 / _SLOWEST_FADING)
        flux[~inside] = spectra[-1] * np.exp(-rate * (phase[~inside, None] - time[-1]))
    else:
        add_tail(phase, flux[None], time[-1], load_salt(), (time[-1] - _RISE_TIMES).clip(min=-12))
        # SALT2's ultraviolet passes through zero, and ratios to it run away.
        edge, last = np.searchsorted(WAVE, MARGIN_LIMITS[0]), inside.sum() - 1
        flux[last:, :edge] = flux[last, :edge] * (flux[last:, [edge]] / flux[last, edge])
    return flux


def _gathered(family: str, general: list[str], notes: dict[str, list[str]]) -> tuple[str, ...]:
    """Each note once, with the models that it is about."""
    about: dict[str, list[str]] = {note: [] for note in general}
    for name, texts in notes.items():
        for note in dict.fromkeys(texts):
            about.setdefault(note, []).append(name)
    return tuple(
        reworded(note, f"Family {family}: {note}" + (f" ({first_few(names)})." if names else "."))
        for note, names in about.items()
    )
