"""From a campaign and a sample to the posterior of the intrinsic excess fraction."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from eexsim.analyses.folders import claim_folder, write_results
from eexsim.analyses.rate import inputs as rate_inputs
from eexsim.analyses.rate.inputs import Input
from eexsim.analyses.search.job import Detections
from eexsim.campaign.store import Campaign
from eexsim.core.errors import EexsimError, issue_warnings
from eexsim.core.outputs import file_checksum, versions
from eexsim.infer.analysis import Counts
from eexsim.infer.excess_fraction import infer_rate
from eexsim.infer.result import RateResult
from eexsim.infer.settings import RateSettings

Table: TypeAlias = str | Path | pd.DataFrame


def rate(
    campaign: str | Path | Campaign,
    detections: Table | Detections | None = None,
    *,
    counts: str | tuple[int, int] | None = None,
    flags: Table | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    **options: Any,
) -> RateResult:
    """The posterior of R_x, from `detections` or from `counts`.

    Args:
        campaign: The folder of `run`, or of `simulate` if `flags` are given.
        detections: The result of `detect`, its folder, its CSV file or its table.
        counts: `(K, N)` or `"K/N"`: K flagged among N analysed supernovae.
        flags: One's own detector's verdicts on the injections: `name`, `flag_METHOD` or `score`,
            and optionally `status`.
        out: A folder for summary.json, posterior.csv and report.html.
        options: Fields of `RateSettings`, such as `statistic="score"`.
    """
    if (detections is None) == (counts is None):
        raise EexsimError("give either --detections DIR_OR_CSV or --counts K/N")
    if overwrite and out is None:
        raise EexsimError("--overwrite needs --out")
    settings = RateSettings.parse(options, "rate")
    if counts is not None:
        sample = Counts.parse(counts if isinstance(counts, str) else "/".join(map(str, counts)))
    own = None if flags is None else rate_inputs.read_detections(flags)
    injections = rate_inputs.read_injections(campaign, own)
    settings, warnings = within_campaign(settings, injections.record["config"]["population"])
    warnings += injections.warnings
    real = None if detections is None else rate_inputs.read_detections(detections)
    if real is not None:
        warnings += rate_inputs.check_same_detectors((own or injections).record, real)
        if "status" not in real.table:
            real.table = real.table.assign(status="analysed")
            warnings.append("the detections have no status column, so all count as analysed.")
        sample = real.table
    context = rate_inputs.describe_campaign(injections.record)
    result = infer_rate(injections.table, sample, settings, context)
    result = replace(result, warnings=(*warnings, *result.warnings))
    if out is not None:
        _write(result, injections, {"detections": real, "flags": own}, Path(out), overwrite)
    issue_warnings(result.warnings)
    return result


def within_campaign(
    settings: RateSettings, population: dict[str, Any]
) -> tuple[RateSettings, list[str]]:
    """`settings` with the redshift range narrowed to the campaign's, and a warning if it was."""
    z_min, z_max = population["z_min"], population["z_max"]
    asked = (z_min if settings.z_min is None else settings.z_min), (settings.z_max or z_max)
    low, high = max(asked[0], z_min), min(asked[1], z_max)
    span = f"the campaign spans redshifts {z_min:g} to {z_max:g}"
    if low > high:
        raise EexsimError(
            f"{span}, which leaves no range to use. Change population.z_min or z_max."
        )
    warnings = [] if (low, high) == asked else [f"{span}, so only {low:g} to {high:g} is used."]
    return settings.replace({"z_min": low, "z_max": high}), warnings


def _write(
    result: RateResult,
    injections: Input,
    others: dict[str, Input | None],
    out: Path,
    overwrite: bool,
) -> None:
    from eexsim.analyses.rate.report import rate_page

    folder = claim_folder(out, "rate", overwrite)
    files = {
        role: {"path": found.path, "sha256": file_checksum(found.path)}
        for role, found in others.items()
        if found and found.path
    }
    made_with = {key: injections.record[key] for key in ("config", "seed", "checksums")}
    record = {"campaign": {"path": injections.path, **made_with}, **files, "versions": versions()}
    tables = {"posterior": pd.DataFrame({"r_x": result.posterior.samples.round(6)})}
    page = rate_page(result, f"Campaign {injections.path}")
    write_results(folder, tables, result.to_dict() | record, page)
