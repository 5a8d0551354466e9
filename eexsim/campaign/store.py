"""campaign.h5: one row per injected supernova, and everything needed to make it again.

`table/COLUMN` holds each column of `detect`, and these of the truth:

- `model`, `family`, `has_excess`, `excess_share`, `magee_class`: what was injected, and its labels.
- `z`, `true_z`, `true_mu`: the observed and the cosmological redshift, and the distance modulus.
- `ra`, `dec`, `mwebv`, `true_host_ebv`: position and dust.
- `t_exp`, `true_t_peak`, `t_end`: the MJD of the explosion, the maximum and the model's end.
- `mag_g_1d`, `mag_g_3d`, `true_peak_mag_g`: absolute g without host dust, but with SALT's c.
- `true_x0`, `true_x1`, `true_x2`, `true_c`, `true_abs_mag`: the SALT parameters and M_B.
- `true_excess_*`, `true_envelope_*`: the pulse, or the circumstellar matter.
- `excess_removed`: true if `population.remove_excess` took its excess away. `weight` is always 1.
- `n_uncovered`, `n_extrapolated`: epochs at wavelengths that the model lacks.

A column's attribute `dtype` says how it is stored. `text` is bytes, `category` is an index into
`categories/COLUMN`, and `boolean` is 1 or 0. In the last two -1 means empty, and integers that can
be empty are floats. If `lightcurves/` is stored, supernova i has the points
`offsets[i]:offsets[i+1]` of `mjd`, `band`, `flux`, `fluxerr`, `is_limit` and `chip`. `band` indexes
`simulation.bands` in `provenance`, which is JSON with the settings, versions and checksums.
`format_version` is 1.

Under `simulation`, summary.json has `area` (deg2), `time_span` (days), `volume` (Mpc3) and
`volume_time` (Mpc3 yr). A rate times `volume_time` is the number of explosions simulated.
"""

from __future__ import annotations

import contextlib
import functools
import html
import itertools
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eexsim.campaign import columns as stored_columns
from eexsim.campaign.engine import Block, Task, make_simulator
from eexsim.campaign.plan import Shard, on_any_processor, split_into_tasks
from eexsim.campaign.provenance import with_provenance
from eexsim.config import Config
from eexsim.core.cautions import recorded_warnings
from eexsim.core.errors import EexsimError
from eexsim.core.folders import CAMPAIGN, finish_moves
from eexsim.core.notebook import bullet_list
from eexsim.core.outputs import to_json
from eexsim.idle_settings import idle_settings
from eexsim.photometry.bands import edition_of
from eexsim.photometry.lightcurves import LightCurves
from eexsim.simulate.simulator import (
    COVERAGE_COLUMNS,
    Injections,
    Simulator,
    coverage_warnings,
    observable,
)

FORMAT_VERSION = 1
STORE_NAME = CAMPAIGN
UNFINISHED = "unfinished"
POINT_TYPES = {
    "mjd": np.float64,
    "band": np.int16,
    "flux": np.float64,
    "fluxerr": np.float64,
    "is_limit": np.bool_,
    "chip": np.int32,
}

_ROWS_PER_WRITE = 20_000


def write_store(
    output: IO[bytes],
    provenance: dict[str, Any],
    tasks: Sequence[Task],
    types: stored_columns.Types,
    read: Callable[[Task], Block],
) -> None:
    """Write the blocks of `tasks` as one HDF5 file, holding only a few in memory."""
    n = sum(task.size for task in tasks)
    per_write = max(1, _ROWS_PER_WRITE // provenance["config"]["block_size"])
    with h5py.File(output, "w") as file:
        file.attrs.update(format="eexsim campaign", format_version=FORMAT_VERSION)
        file["provenance"] = to_json(provenance)
        stored_columns.create_columns(file, types, n)
        if provenance["config"]["store_lightcurves"]:
            points = file.create_group("lightcurves")
            points.create_dataset("offsets", data=np.zeros(n + 1, np.int64))
            for name, dtype in POINT_TYPES.items():
                points.create_dataset(
                    name, (0,), dtype, maxshape=(None,), chunks=(min(8192, 64 * n + 1),)
                )
        start, remaining = 0, iter(tasks)
        while blocks := [read(task) for task in itertools.islice(remaining, per_write)]:
            table = stored_columns.concatenate([block.table for block in blocks], types)
            stored_columns.write_rows(file, start, table)
            for block in blocks:
                if block.lightcurves is not None:
                    _append_points(file["lightcurves"], start, block.lightcurves)
                start += block.task.size


def _append_points(points: h5py.Group, start: int, lightcurves: LightCurves) -> None:
    first = len(points["mjd"])
    points["offsets"][start : start + len(lightcurves) + 1] = first + lightcurves.offsets
    for name in POINT_TYPES:
        points[name].resize((first + len(lightcurves.mjd),))
        points[name][first:] = getattr(lightcurves, name)


class Campaign:
    """A finished campaign, or one shard of it. Columns are read when asked for.

    Attributes:
        provenance: `config`, `seed`, `shard`, `versions`, `checksums`, `grids`, and `simulation`
            (sky area, time span, volume and each group's share).
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            version = file.attrs["format_version"]
            if version > FORMAT_VERSION:
                raise EexsimError(
                    f"{path} has format {version}, and this eexsim reads up to {FORMAT_VERSION}. "
                    "Upgrade eexsim."
                )
            self.provenance: dict[str, Any] = json.loads(file["provenance"][()])
            self.columns = list(file["table"])
        settings = self.provenance["config"]
        self.shard = Shard.parse(self.provenance["shard"])
        self.tasks = split_into_tasks(settings["n"], settings["block_size"], self.shard)
        self._starts = np.cumsum([0, *(task.size for task in self.tasks)])

    @contextlib.contextmanager
    def _open(self) -> Iterator[h5py.File]:
        try:
            # Never changed in place, so it needs no lock, which some cluster disks refuse.
            with h5py.File(self.path, "r", locking=False) as file:
                yield file
        except (OSError, KeyError, RuntimeError, json.JSONDecodeError) as error:
            raise EexsimError(
                f"{self.path} is damaged or is not an eexsim campaign ({error}). "
                "Copy it again, or repeat the run with --overwrite."
            ) from None

    @property
    def folder(self) -> Path:
        """Where the campaign and its report are."""
        return self.path.parent

    @functools.cached_property
    def config(self) -> Config:
        """The resolved configuration."""
        return Config.parse(self.provenance["config"], f"the configuration in {self.path}")

    @functools.cached_property
    def warnings(self) -> list[str]:
        """Which grids were used, and every warning that a result from this campaign carries."""
        texts = [*recorded_warnings(self.provenance), *idle_settings(self.config)]
        if len(self):
            texts += coverage_warnings(self.table(COVERAGE_COLUMNS))
        if self.shard.total > 1:
            texts.append(f"This is only shard {self.shard}; `eexsim merge` joins the shards.")
        return texts

    def __len__(self) -> int:
        return int(self._starts[-1])

    def table(
        self, columns: Sequence[str] | None = None, rows: slice | None = None
    ) -> pd.DataFrame:
        """Detections plus truth, one row per injection; `columns` and `rows` read less of it."""
        names = [columns] if isinstance(columns, str) else columns
        if unknown := [name for name in names or () if name not in self.columns]:
            raise EexsimError(
                f"{self.path} has no column {unknown[0]}. It has {', '.join(self.columns)}."
            )
        with self._open() as file:
            names = self.columns if names is None else names
            table = stored_columns.read_rows(file, names, rows or slice(None))
        return with_provenance(table, self.provenance) if columns is rows is None else table

    def _rows_of(self, task: Task) -> slice:
        start = int(self._starts[task.number // self.shard.total])
        return slice(start, start + task.size)

    def block(self, task: Task) -> Block:
        """One of `tasks`, as it was computed."""
        rows = self._rows_of(task)
        table = self.table(rows=rows)
        stored = self.provenance["config"]["store_lightcurves"]
        return Block(task, table, self._read_points(rows, table) if stored else None)

    def injections(self, task: Task) -> Injections:
        """The light curves and truth of one of `tasks`: stored, or made again from the seed."""
        rows = self._rows_of(task)
        truth = self.table(self.provenance["truth_columns"], rows)
        if self.provenance["config"]["store_lightcurves"]:
            return Injections(self._read_points(rows, truth), truth)
        self.check_inputs()
        again = self._simulator.block(self.config.seed, task.number).head(task.size)
        same = np.allclose(again.truth["t_exp"], truth["t_exp"], rtol=0, atol=1e-6)
        if not (same and list(again.truth["model"]) == list(truth["model"])):
            raise EexsimError(
                f"the seed no longer gives the supernovae of {self.path}. "
                f"Install the versions that made it: {self.provenance['versions']}"
            )
        return again

    def _read_points(self, rows: slice, truth: pd.DataFrame) -> LightCurves:
        with self._open() as file:
            offsets = file["lightcurves/offsets"][rows.start : rows.stop + 1]
            points = {k: file["lightcurves"][k][offsets[0] : offsets[-1]] for k in POINT_TYPES}
        bands = tuple(self.provenance["simulation"]["bands"])
        edition = edition_of(self.provenance)
        return LightCurves(
            observable(truth), bands, offsets - offsets[0], **points, edition=edition
        )

    def with_files_moved(self, places: Mapping[str, str]) -> Campaign:
        """This campaign, reading its files at the new `places` that `moved_files` gives."""
        moved = Campaign(self.path)
        moved.provenance["config"] = self.config.replace(places).model_dump(mode="json")
        moved.check_inputs()
        return moved

    def check_inputs(self) -> None:
        """Refuse unless the log, the bands and the models are still those that it was made with."""
        try:
            self.config.register_bands()
            found = on_any_processor(self._simulator.checksums)
        except EexsimError as error:
            raise EexsimError(
                f"{self.path} needs the files that it was made from: {error} If one has moved, "
                "give `reanalyse` or `run` its new place, as in --set survey.log=FILE."
            ) from None
        recorded = on_any_processor(self.provenance["checksums"]["simulation"])
        if changed := [key for key in recorded if found.get(key) != recorded[key]]:
            raise EexsimError(
                f"the data that {self.path} was made from have changed ({', '.join(changed)}). "
                "Restore them, or run the campaign again."
            )

    @functools.cached_property
    def _simulator(self) -> Simulator:
        return make_simulator(self.config, edition_of(self.provenance))

    def lightcurves(self, indices: ArrayLike) -> LightCurves:
        """The light curves of these rows of `table()`, in the order given; or of a mask."""
        try:
            chosen = np.atleast_1d(indices) if np.size(indices) else np.zeros(0, int)
            wanted = np.arange(len(self))[chosen]
        except IndexError as error:
            raise EexsimError(f"{self.path} has {len(self)} rows: {error}") from None
        places = np.searchsorted(self._starts, wanted, side="right") - 1
        parts = [
            self.injections(self.tasks[k]).lightcurves.take(wanted[places == k] - self._starts[k])
            for k in (np.unique(places) if len(wanted) else [0])
        ]
        order = np.argsort(np.argsort(places, kind="stable"))
        return LightCurves.concatenate(parts).take(order)

    def counts(self) -> pd.DataFrame:
        """How many of each group were injected, analysed, and given `flag_best`."""
        table = self.table(["family", "has_excess", "status", "flag_best"])
        counts = table.assign(
            injected=1,
            analysed=table["status"] == "analysed",
            flag_best=table["flag_best"].fillna(False),
        ).groupby(["has_excess", "family"], observed=True)
        return counts[["injected", "analysed", "flag_best"]].sum().astype(int).reset_index()

    def __repr__(self) -> str:
        survey = self.provenance["simulation"]["survey"]
        return f"<Campaign {self.folder}: {len(self):,} supernovae injected into {survey}>"

    def _repr_html_(self) -> str:
        notes = bullet_list(self.warnings)
        counts = self.counts().to_html(index=False) if len(self) else ""
        return f"<p><b>{html.escape(repr(self)[1:-1])}</b></p>{counts}{notes}"


def open_campaign(run_dir: str | Path | Campaign) -> Campaign:
    """The campaign that `eexsim run` wrote into a folder; its campaign.h5 will do as well."""
    if isinstance(run_dir, Campaign):
        return run_dir
    if not isinstance(run_dir, str | os.PathLike):
        raise EexsimError(f"expected a stored campaign, not a {type(run_dir).__name__}: use `run`")
    given = Path(run_dir).absolute()
    finish_moves(given.parent if given.name == STORE_NAME else given)
    path = given if given.is_file() else given / STORE_NAME
    if path.is_file():
        return Campaign(path)
    if (given / UNFINISHED).is_dir():
        raise EexsimError(f"{run_dir} is not finished. Repeat its command to carry on.")
    raise EexsimError(f"{run_dir} holds no {STORE_NAME}. Give the --out folder of `eexsim run`.")
