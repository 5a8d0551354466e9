"""A campaign's recovery fraction and its phases of first detection."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from eexsim.analyses.folders import claim_folder, make_record, write_results
from eexsim.analyses.magee.recovery import statistics
from eexsim.analyses.magee.recovery.statistics import (
    DISCOVERY_COLUMNS,
    SHARE_COLUMNS,
    TRUTH_COLUMNS,
)
from eexsim.campaign.provenance import without_grids_note
from eexsim.campaign.store import Campaign, open_campaign
from eexsim.core.errors import EexsimError, issue_warnings
from eexsim.core.notebook import as_printed

MIN_LATITUDE = 15.0


@dataclass(frozen=True, eq=False, repr=False)
class Recovery:
    """The result of `recovery`; `tables` has `classes, sky, redshifts, phases` and `early`."""

    tables: dict[str, pd.DataFrame]
    basis: str
    warnings: tuple[str, ...]
    record: dict[str, Any]

    def __repr__(self) -> str:
        columns = {
            name: values.map(("{:.2%}" if name in SHARE_COLUMNS else "{:,.6g}").format)
            for name, values in self.tables["classes"].set_index("excess_class").items()
        }
        return f"{self.basis}\n\n{pd.DataFrame(columns).T.to_string()}"

    _repr_html_ = as_printed

    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        classes = self.tables["classes"].set_index("excess_class").to_dict("index")
        return {"classes": classes, "warnings": self.warnings, **self.record}

    def write(self, folder: Path) -> None:
        """Write the tables, summary.json and report.html into an existing folder."""
        from eexsim.analyses.magee.recovery.report import recovery_page

        page = recovery_page(self.tables, self.basis, self.warnings)
        write_results(folder, self.tables, self.summary(), page)


def recovery(
    campaign: str | Path | Campaign,
    out: str | Path | None = None,
    *,
    min_latitude: float = MIN_LATITUDE,
    single_exposures: bool = False,
    overwrite: bool = False,
) -> Recovery:
    """Which of a campaign's injections have two 5-sigma detections, and how early.

    Args:
        campaign: The folder of `run`.
        min_latitude: Only the sky map includes injections nearer the Galactic plane, degrees.
        single_exposures: Detect in single exposures, as an alert stream does, not nightly means.
    """
    campaign = open_campaign(campaign)
    table = campaign.table(TRUTH_COLUMNS + DISCOVERY_COLUMNS)
    if single_exposures and len(table):
        blocks = (campaign.injections(task).lightcurves for task in campaign.tasks)
        table = table.assign(
            **pd.concat(map(statistics.discovery_by_exposure, blocks), ignore_index=True)
        )
    everywhere = statistics.describe_injections(table)
    injections = everywhere[everywhere["latitude"].abs() >= min_latitude]
    if not injections["recovered"].any():
        raise EexsimError(
            f"{campaign.path} has no recovered injection at |b| >= {min_latitude:g} deg. "
            "Lower --min-latitude, or run a larger or nearer campaign."
        )
    folder = None if out is None else claim_folder(out, "recovery", overwrite)
    tables = {
        "classes": statistics.class_summary(injections),
        "sky": statistics.sky_map(everywhere),
        "redshifts": statistics.by_redshift(injections),
        "phases": statistics.phase_distributions(injections),
        "early": statistics.early_recovery(injections),
    }
    config, simulation = campaign.config, campaign.provenance["simulation"]
    basis = (
        f"{simulation['survey']}, z <= {config.population.z_max:g}, |b| >= {min_latitude:g} deg: "
        f"two 5-sigma detections in {'single exposures' if single_exposures else 'nightly means'}"
    )
    doubts = without_grids_note(campaign.warnings)
    if spurious := int((injections["recovered"] & (injections["first_detection"] < 0)).sum()):
        doubts.append(f"{spurious:,} first detections are noise before the explosion, yet count.")
    record = {
        "campaign": campaign.path,
        "min_latitude": min_latitude,
        "single_exposures": single_exposures,
        **make_record(config, campaign.provenance["checksums"]),
    }
    result = Recovery(tables, basis, tuple(doubts), record)
    issue_warnings(doubts)
    if folder is not None:
        result.write(folder)
    return result
