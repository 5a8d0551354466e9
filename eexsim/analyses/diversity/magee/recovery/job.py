"""A campaign's recovery fraction and its phases of first detection."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from eexsim.analyses.diversity.magee.recovery import figures, statistics
from eexsim.analyses.diversity.magee.recovery.settings import RecoverySettings
from eexsim.analyses.diversity.magee.recovery.statistics import (
    DISCOVERY_COLUMNS,
    SHARE_COLUMNS,
    TRUTH_COLUMNS,
)
from eexsim.campaign.provenance import without_grids_note
from eexsim.campaign.store import Campaign, open_campaign
from eexsim.core.errors import EexsimError
from eexsim.core.settings import SettingsLike
from eexsim.report.labels import in_words
from eexsim.report.page import Page
from eexsim.results import Job, Out, Outputs, Result


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Recovery(Result):
    """The result of `recovery`; `tables` has `classes, sky, redshifts, phases` and `early`."""

    tables: dict[str, pd.DataFrame]
    basis: str

    def answer(self) -> str:
        everything = self.tables["classes"].iloc[0]
        return (
            f"{everything['recovered']:.1%} of the injected supernovae are detected twice. Half of "
            f"those are first seen within {everything['median_first_detection']:.1f} d of "
            f"explosion, and {everything['within_3d']:.1%} within 3 d."
        )

    def details(self) -> str:
        columns = {
            name: values.map(("{:.2%}" if name in SHARE_COLUMNS else "{:,.6g}").format)
            for name, values in self.tables["classes"].set_index("excess_class").items()
        }
        table = in_words(pd.DataFrame(columns), statistics.LABELS).rename_axis(None)
        return f"{self.basis}\n\n{table.T.to_string()}"

    def findings(self) -> dict[str, Any]:
        return {"classes": self.tables["classes"].set_index("excess_class").to_dict("index")}

    def outputs(self) -> Outputs:
        return {f"{name}.csv": table for name, table in self.tables.items()}

    def page(self) -> Page:
        page, tables = Page("Recovery of injected supernovae", self.basis), self.tables
        everything = tables["classes"].iloc[0]
        page.headline(
            {
                "recovered": f"{everything['recovered']:.1%}",
                "median first detection": f"{everything['median_first_detection']:.1f} d",
                "within 1 d": f"{everything['within_1d']:.2%}",
                "within 3 d": f"{everything['within_3d']:.1%}",
            }
        )
        page.section("Recovery")
        caption = "Phases are rest-frame days, and the later shares are of the recovered."
        formats = dict.fromkeys(SHARE_COLUMNS, ".2%")
        page.table(tables["classes"], caption, formats, labels=statistics.LABELS)
        caption = "All injections, the Galactic plane included."
        page.figure(figures.sky_figure(tables["sky"]), "sky", caption)
        caption = "In shells of equal volume."
        page.figure(figures.redshift_figure(tables["redshifts"]), "redshifts", caption)
        page.section("Phases")
        caption = "The right-hand curves stop short of 100% by the share without any non-detection."
        page.figure(figures.phase_figure(tables["phases"]), "phases", caption)
        caption = f"Shares of the recovered. Cells with under {figures.FEWEST_IN_CELL} are blank."
        page.figure(lambda: figures.early_figure(tables["early"]), "early", caption)
        return page


def recovery(
    campaign: str | Path | Campaign,
    out: Out = None,
    *,
    min_latitude: float | None = None,
    single_exposures: bool | None = None,
    overwrite: bool = False,
    settings: SettingsLike = None,
) -> Recovery:
    """Which of a campaign's injections have two 5-sigma detections, and how early.

    Args:
        campaign: The result of `run`, or its folder.
        out, overwrite: As for `detect`.
        settings: A `RecoverySettings`, or its keys as a dictionary or a TOML file.
        min_latitude, single_exposures: Short for these keys of `settings`.

    Returns:
        A `Recovery`, with its `tables`.

    Example:
        api.recovery("campaign", min_latitude=20).tables["classes"]
    """
    settings = RecoverySettings.resolve(
        settings, min_latitude=min_latitude, single_exposures=single_exposures
    )
    min_latitude, single_exposures = settings.min_latitude, settings.single_exposures
    campaign = open_campaign(campaign)
    job = Job("recovery", out, overwrite, settings=settings)
    job.config, job.checksums = campaign.config, campaign.provenance["checksums"]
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
    job.warn(*without_grids_note(campaign.warnings))
    if spurious := int((injections["recovered"] & (injections["first_detection"] < 0)).sum()):
        job.warn(
            f"{spurious:,} first detections are noise from before the explosion. They are counted, "
            "as they would be in real data."
        )
    record = {"campaign": campaign.path, **settings.model_dump()}
    return job.finish(Recovery(tables=tables, basis=basis, record=record))
