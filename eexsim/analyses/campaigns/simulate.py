"""Injected light curves as files, for `eexsim detect` or a detector of one's own."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd

from eexsim.analyses.folders import claim_folder
from eexsim.campaign.engine import Injector, Task
from eexsim.campaign.provenance import simulation_record, without_grids_note
from eexsim.campaign.runner import compute_blocks
from eexsim.config import ConfigLike, load_config
from eexsim.core.errors import issue_warnings
from eexsim.core.outputs import write_json
from eexsim.core.text_tables import write_csv
from eexsim.photometry.writer import write_lightcurves
from eexsim.simulate.simulator import (
    CATALOG_COLUMNS,
    COVERAGE_COLUMNS,
    Injections,
    coverage_warnings,
)


class _Unanalysed(Injector[Injections]):
    def analyse(self, task: Task, injections: Injections) -> Injections:
        return injections


def simulate(
    config: ConfigLike, out: str | Path, overwrite: bool = False, progress: bool = True
) -> dict[str, Any]:
    """Write lightcurves/, catalog.csv, truth.csv and summary.json, and return that summary.

    These are the supernovae that `run` analyses with the same configuration.
    """
    config = load_config(config)
    injector = _Unanalysed(config)
    simulator = injector.simulator
    folder = claim_folder(out, "simulate", overwrite)
    for stale in [folder / "summary.json", *folder.glob("lightcurves/sim[0-9]*.csv")]:
        stale.unlink(missing_ok=True)
    n_points, n_excess, coverage = 0, 0, []
    for number, (lightcurves, truth) in enumerate(
        compute_blocks(injector, jobs=1, progress=progress)
    ):
        write_lightcurves(lightcurves, folder / "lightcurves")
        write_csv(truth[CATALOG_COLUMNS], folder / "catalog.csv", append=number > 0)
        write_csv(truth, folder / "truth.csv", append=number > 0)
        n_points += len(lightcurves.mjd)
        n_excess += int(truth["has_excess"].sum())
        coverage.append(truth[COVERAGE_COLUMNS])
    summary = {"n": config.n, "n_excess": n_excess, "n_points": n_points}
    record = simulation_record(config, simulator)
    record["warnings"] += coverage_warnings(pd.concat(coverage))
    write_json(summary | record, folder / "summary.json")
    issue_warnings(without_grids_note(record["warnings"]))
    return summary | record
