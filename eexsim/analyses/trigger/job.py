"""Score young supernovae night by night, and measure how well that would trigger spectroscopy."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from eexsim.analyses.folders import claim_folder, make_record, write_results
from eexsim.analyses.trigger import report
from eexsim.analyses.trigger.alerts import alert_rates, thresholds
from eexsim.campaign.engine import Injector, Task
from eexsim.campaign.provenance import describe_grids, simulation_record, without_grids_note
from eexsim.campaign.runner import compute_blocks
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.errors import EexsimError, issue_warnings
from eexsim.detect.cuts.selection import MAX_REDSHIFT
from eexsim.detect.prepare import prepare
from eexsim.detect.score.by_night import score_by_night
from eexsim.inputs import read_sample
from eexsim.photometry.lightcurves import LightCurves
from eexsim.simulate.simulator import COVERAGE_COLUMNS, Injections, coverage_warnings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_FIGURES = 50
_NOT_SCORED = {
    "unreadable": "are unreadable; see the column `problem`",
    "no_redshift": "have no usable redshift; give --z or a catalogue",
    "not_detected": "have no night that reaches detector.score.trigger_snr",
    "band_not_covered": "have no band between 3000 and 8500 A in the rest frame",
}


@dataclass(frozen=True, eq=False, repr=False)
class Triggers:
    """The result of `trigger`.

    Attributes:
        nights: One row per supernova and night; see `score_by_night`.
        latest: One row per input supernova, by falling `highest_score`: its `status`, its last
            scored night, and `t_alert`, the MJD of the first night that reached the threshold.
    """

    nights: pd.DataFrame
    latest: pd.DataFrame
    lightcurves: LightCurves
    config: Config
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        scored, alerts = self.latest[["highest_score", "t_alert"]].count()
        return f"{len(self.latest)} read, {scored} scored, {alerts} with an alert"

    def _repr_html_(self) -> str:
        return f"<p>{self!r}</p>{self.latest.to_html(index=False, max_rows=20)}"

    def figure(self, name: str) -> Figure:
        """One supernova's early light curve over its score on each night."""
        nights, settings = self.nights[self.nights["name"] == name], self.config.detector
        if nights.empty:
            raise EexsimError(f"no supernova named {name!r} was scored")
        own = self.lightcurves.take(nights.index[:1])
        unit = "arbitrary units" if _uncalibrated(own) else "µJy"
        threshold = settings.score.trigger_threshold
        return report.history_figure(prepare(own, settings), nights, threshold, unit)


@dataclass(frozen=True, eq=False, repr=False)
class TriggerEfficiency:
    """The result of `trigger_efficiency`; `eexsim.analyses.trigger.alerts` describes the tables."""

    rates: pd.DataFrame
    thresholds: pd.DataFrame
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        return f"{report.plain_shares(self.rates)}\n\n{report.plain_shares(self.thresholds)}"

    def _repr_html_(self) -> str:
        return "".join(table.to_html(index=False) for table in (self.rates, self.thresholds))

    def figure(self) -> Figure:
        """Efficiency and false alarms against days since first detection."""
        return report.efficiency_figure(self.rates)


def trigger(
    sources: Any,
    out: str | Path | None = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    overwrite: bool = False,
    max_figures: int = MAX_FIGURES,
) -> Triggers:
    """Score each night of real light curves from the data up to that night.

    The arguments are those of `detect`. With `out`, it writes nights.csv, latest.csv, summary.json
    and report.html.
    """
    config = load_config(config)
    lightcurves, checksums = read_sample(sources, catalog, z, config)
    folder = None if out is None else claim_folder(out, "trigger", overwrite)
    nights = score_by_night(lightcurves, config.detector, config.cosmology)
    latest = _latest(lightcurves.meta, nights)
    counts = latest["status"].value_counts()
    caveats = [
        f"Not scored: {counts[status]} of {len(latest)} supernovae {text}."
        for status, text in _NOT_SCORED.items()
        if status in counts
    ]
    if _uncalibrated(lightcurves):
        caveats.append(
            "Without an absolute flux scale the peak is unknown at first, and a precise first "
            "night can raise a false alert."
        )
    result = Triggers(nights, latest, lightcurves, config, (*lightcurves.warnings, *caveats))
    issue_warnings(result.warnings)
    if folder is not None:
        drawn = latest["name"][latest["status"] == "scored"].head(max_figures)
        figures = ((name, result.figure(name)) for name in drawn)
        summary = {
            "status": counts.to_dict(),
            "n_alerts": latest["t_alert"].count(),
            "warnings": result.warnings,
            **make_record(config, {"inputs": checksums}),
        }
        page = report.history_page(latest, figures, result.warnings)
        write_results(folder, {"nights": nights, "latest": latest}, summary, page)
    return result


def _uncalibrated(lightcurves: LightCurves) -> bool:
    return "calibrated" in lightcurves.meta and bool(lightcurves.meta["calibrated"].eq(False).any())


def _latest(meta: pd.DataFrame, nights: pd.DataFrame) -> pd.DataFrame:
    table = meta[["name", "z"]].assign(
        status="",
        t_alert=nights["mjd"].where(nights["alert"]).groupby(level=0).min(),
        highest_score=nights["score"].groupby(level=0).max(),
    )
    table = table.join(nights.groupby(level=0).tail(1).drop(columns="name"))
    obstacles = [
        meta["problem"].fillna("").ne(""),
        ~table["z"].astype(float).between(0, MAX_REDSHIFT, inclusive="right"),
        table["mjd"].isna(),
        table["highest_score"].isna(),
    ]
    table["status"] = np.select([o.to_numpy(bool) for o in obstacles], list(_NOT_SCORED), "scored")
    table["problem"] = meta["problem"]
    return table.sort_values("highest_score", ascending=False, kind="stable", ignore_index=True)


class _NightlyInjector(Injector[tuple[pd.DataFrame, pd.DataFrame]]):
    """Each block's scores by night, indexed by the supernova's number, and its truth."""

    def analyse(self, task: Task, injections: Injections) -> tuple[pd.DataFrame, pd.DataFrame]:
        config, (lightcurves, truth) = self.config, injections
        nights = score_by_night(lightcurves, config.detector, config.cosmology)
        nights = nights.set_index(nights.index + task.number * config.block_size)
        return nights, truth[["z", "t_exp", "has_excess", "weight", *COVERAGE_COLUMNS]]


def trigger_efficiency(
    config: ConfigLike = "ztf",
    out: str | Path | None = None,
    *,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> TriggerEfficiency:
    """Inject a campaign's supernovae, and count the alerts that `trigger` raises on them.

    With `out`, it writes rates.csv, thresholds.csv, summary.json and report.html.
    """
    config = load_config(config)
    injector, settings = _NightlyInjector(config), config.detector.score
    simulator = injector.simulator
    folder = None if out is None else claim_folder(out, "trigger-efficiency", overwrite)
    scored, truths = zip(*compute_blocks(injector, jobs=jobs, progress=progress), strict=True)
    nights, truth = pd.concat(scored), pd.concat(truths, ignore_index=True)
    record = simulation_record(config, simulator)
    record["warnings"] += coverage_warnings(truth)
    if nights.empty:
        record["warnings"] += ["No injected supernova was detected; raise --n, or lower z_max."]
    result = TriggerEfficiency(
        alert_rates(nights, truth, settings.trigger_threshold, settings.trigger_days),
        thresholds(nights, truth, settings.trigger_threshold),
        tuple(record["warnings"]),
    )
    issue_warnings(caveats := without_grids_note(result.warnings))
    if folder is not None:
        tables = {"rates": result.rates, "thresholds": result.thresholds}
        summary = {"n": config.n, "thresholds": result.thresholds.to_dict("records"), **record}
        meaning = f"Excess: {config.excess.describe()}. Grids: {describe_grids(record['grids'])}."
        page = report.efficiency_page(result.rates, result.thresholds, meaning, caveats)
        write_results(folder, tables, summary, page)
    return result
