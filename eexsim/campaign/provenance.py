"""The record that goes with injected supernovae: settings, versions, data and warnings."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from eexsim.campaign.engine import Engine, Task
from eexsim.campaign.plan import Shard
from eexsim.config import Config
from eexsim.core.cautions import recorded_warnings, warning_keys
from eexsim.core.errors import Routine
from eexsim.core.outputs import to_json, versions
from eexsim.models.load import BUILTIN_WARNING
from eexsim.photometry.bands import band_checksums
from eexsim.simulate.simulator import Simulator

Record = dict[str, Any]

GRIDS_NOTE = "Model grids: "

_ATTRIBUTE = "eexsim"


def simulation_record(config: Config, simulator: Simulator) -> Record:
    """The provenance of light curves that have not been analysed."""
    grid = config.population.grid if simulator.population.uses_grid else None
    return {
        "config": config.model_dump(mode="json"),
        "seed": config.seed,
        "versions": versions(),
        "checksums": {
            "simulation": simulator.checksums,
            "bands": band_checksums(simulator.bands, simulator.edition),
        },
        "curve_edition": simulator.edition,
        "grids": {"injected": grid},
        "simulation": simulator.describe() | {"warnings": simulator.warnings},
        **warning_keys([*_grid_notes({"injected": grid}), *simulator.warnings]),
    }


def campaign_record(engine: Engine, shard: Shard, simulated: Record | None = None) -> Record:
    """The provenance of a campaign; `simulated` is that of its light curves, if they are stored."""
    config = engine.config
    if simulated is None:
        simulated = simulation_record(config, engine.simulator)
        simulated["truth_columns"] = list(engine.inject(Task(0, 1)).truth)
    checksums = simulated["checksums"] | engine.checksums(simulating=False)
    fitted = config.detector.grid if "detector_grid" in checksums["detection"] else None
    grids = simulated["grids"] | {"detectors": fitted}
    of_simulation = recorded_warnings(simulated | {"warnings": simulated["simulation"]["warnings"]})
    warnings = (*_grid_notes(grids), *of_simulation, *engine.pipeline.warnings)
    return simulated | {
        "config": config.model_dump(mode="json"),
        "shard": str(shard),
        "versions": versions(),
        "checksums": checksums,
        "grids": grids,
        **warning_keys(warnings),
    }


def with_provenance(table: pd.DataFrame, record: Record) -> pd.DataFrame:
    """A campaign's table, carrying its record. As text, which pandas need not copy at each step."""
    table.attrs[_ATTRIBUTE] = to_json(record)
    return table


def provenance_of(table: pd.DataFrame) -> Record | None:
    """What `with_provenance` gave a table."""
    text = table.attrs.get(_ATTRIBUTE)
    return json.loads(text) if isinstance(text, str) else None


def describe_grids(grids: Mapping[str, str | None]) -> str:
    """Such as `turtls injected, builtin in the detectors`."""
    roles = {"injected": "injected", "detectors": "in the detectors"}
    return ", ".join(f"{name or 'none'} {roles[role]}" for role, name in grids.items())


def _grid_notes(grids: dict[str, str | None]) -> list[str]:
    note = Routine(f"{GRIDS_NOTE}{describe_grids(grids)}.")
    return [note, *[BUILTIN_WARNING] * ("builtin" in grids.values())]


def without_grids_note(texts: Iterable[str]) -> list[str]:
    """The warnings among a record's warnings. Which grids were used is a fact: results print it."""
    return [text for text in texts if not text.startswith(GRIDS_NOTE)]
