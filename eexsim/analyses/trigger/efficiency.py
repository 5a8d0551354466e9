"""How often the trigger alerts on injected supernovae, with an excess and without."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from eexsim.analyses.trigger import wording
from eexsim.analyses.trigger.alerts import alert_rates, thresholds
from eexsim.analyses.trigger.figures import efficiency_figure
from eexsim.campaign.engine import Injector, Task
from eexsim.campaign.provenance import describe_grids, simulation_record
from eexsim.campaign.runner import compute_blocks
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.errors import Invalidating
from eexsim.detect.score.by_night import score_by_night
from eexsim.models.excess import EARLY_DAYS
from eexsim.report.page import Page
from eexsim.results import Job, Out, Outputs, Result
from eexsim.simulate.simulator import COVERAGE_COLUMNS, Injections, coverage_warnings


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TriggerEfficiency(Result):
    """The result of `trigger_efficiency`; `alerts.py` describes the tables."""

    rates: pd.DataFrame
    thresholds: pd.DataFrame
    config: Config

    def answer(self) -> str:
        row = self.thresholds.iloc[0]
        if row[["efficiency", "false_alarms"]].isna().any():
            return "Too few supernovae of each kind were detected to measure the trigger."
        return (
            f"With the trigger at {row['threshold']:g}, it alerts on {row['efficiency']:.1%} "
            f"of the detected supernovae with an excess, and on {row['false_alarms']:.1%} of those "
            f"without. It catches {row['in_time']:.1%} of the excesses within {EARLY_DAYS:g} d."
        )

    def details(self) -> str:
        return f"{wording.plain_shares(self.rates)}\n\n{wording.plain_shares(self.thresholds)}"

    def findings(self) -> dict[str, Any]:
        return {"n": self.config.n, "thresholds": self.thresholds.to_dict("records")}

    def outputs(self) -> Outputs:
        return {"rates.csv": self.rates, "thresholds.csv": self.thresholds}

    def page(self) -> Page:
        grids = describe_grids(self.record["grids"])
        meaning = f"Excess: {self.config.excess.describe()}. Grids: {grids}."
        page = Page("Trigger efficiency", meaning, wording.LABELS)
        formats = dict.fromkeys(wording.SHARES, ".1%") | {"threshold": ".2f"}
        page.section("Against time")
        threshold = self.thresholds["threshold"].iloc[0]
        caption = f"Injections whose score has reached {threshold:g} by each day."
        page.figure(efficiency_figure(self.rates), "trigger_efficiency", caption)
        page.table(self.rates, formats=formats)
        page.section("Against the threshold")
        caption = (
            "Shares of all detected supernovae that ever alert, and of the excesses that do so "
            f"within {EARLY_DAYS:g} d of explosion. The first row has the configured threshold."
        )
        page.table(self.thresholds, caption, formats)
        return page


class _NightlyInjector(Injector[tuple[pd.DataFrame, pd.DataFrame]]):
    """Each block's scores by night, indexed by the supernova's number, and its truth."""

    def analyse(self, task: Task, injections: Injections) -> tuple[pd.DataFrame, pd.DataFrame]:
        config, (lightcurves, truth) = self.config, injections
        nights = score_by_night(lightcurves, config.detector, config.cosmology)
        nights = nights.set_index(nights.index + task.number * config.block_size)
        return nights, truth[["z", "t_exp", "has_excess", "weight", *COVERAGE_COLUMNS]]


def trigger_efficiency(
    config: ConfigLike = "ztf",
    out: Out = None,
    *,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> TriggerEfficiency:
    """Inject a campaign's supernovae, and count the alerts that `trigger` raises on them.

    Args:
        config, jobs, progress: As for `run`.
        out, overwrite: As for `detect`.

    Returns:
        `TriggerEfficiency`, with the `rates` against time and those at other `thresholds`.

    Example:
        api.trigger_efficiency(api.load_config("ztf", {"n": 5000})).figure()
    """
    config = load_config(config)
    job = Job("trigger-efficiency", out, overwrite, config=config)
    injector, score = _NightlyInjector(config), config.detector.score
    scored, truths = zip(*compute_blocks(injector, jobs=jobs, progress=progress), strict=True)
    nights, truth = pd.concat(scored), pd.concat(truths, ignore_index=True)
    record = simulation_record(config, injector.simulator)
    job.warn(*record.pop("warnings"), *coverage_warnings(truth))
    del record["gravity"]  # the result has its own
    if nights.empty:
        job.warn(Invalidating("No injected supernova was detected; raise --n, or lower z_max."))
    result = TriggerEfficiency(
        rates=alert_rates(nights, truth, score.trigger_threshold, score.trigger_days),
        thresholds=thresholds(nights, truth, score.trigger_threshold),
        config=config,
        record=record,
    )
    return job.finish(result)
