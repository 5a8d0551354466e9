"""The whole job on a small scale: a campaign, a mock sample, and R_x."""

from __future__ import annotations

import math
from pathlib import Path

import pandas as pd

from eexsim.analyses.campaigns.job import run
from eexsim.analyses.campaigns.report import summarise_campaign, write_campaign_report
from eexsim.analyses.demo import INJECTIONS, TRUE_FRACTION, demo_folder
from eexsim.analyses.demo.report import Demo
from eexsim.analyses.rate.inputs import describe_campaign, read_injections
from eexsim.analyses.rate.job import within_campaign
from eexsim.campaign.journal import COMMAND
from eexsim.campaign.runner import inject_and_detect
from eexsim.campaign.store import Campaign
from eexsim.config import load_config
from eexsim.core.folders import SUMMARY, check_folder, replacing_results
from eexsim.core.outputs import write_json
from eexsim.core.text_tables import write_csv
from eexsim.data.sets import is_available
from eexsim.detect.table import is_analysed
from eexsim.infer import published
from eexsim.infer.comparison import Counts
from eexsim.infer.excess_fraction import infer_rate
from eexsim.infer.settings import RateSettings
from eexsim.results import Job


def demo(
    out: str | Path | None = None,
    n: int = INJECTIONS,
    seed: int = 0,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Demo:
    """Run a campaign, and recover a known fraction from a mock sample.

    The models are TURTLS if that data set is on disk, else the built-in grids.

    Args:
        out: The campaign's folder, by default a new one. The mock sample goes into `out/mock`.
        n, seed: Of the campaign.
        jobs, progress: As for `run`.
        overwrite: As for `run`. Without `out`, `eexsim-demo` is used again.

    Returns:
        A `Demo`, with the posteriors `recovered` by each statistic.

    Example:
        api.demo().recovered["score"].r_x
    """
    preset = "ztf" if is_available("turtls") else "ztf-builtin"
    config = load_config(preset, {"n": n, "seed": seed})
    folder = demo_folder(out, overwrite)
    check_folder(folder, COMMAND, overwrite)
    check_folder(folder / "mock", "detect", overwrite, writes=["detections.csv"])
    campaign = run(config, folder, jobs, overwrite=overwrite, progress=progress)

    table, context = read_injections(campaign).table, describe_campaign(campaign.provenance)
    settings, _ = within_campaign(
        RateSettings.parse({}), campaign.provenance["config"]["population"]
    )
    counts = Counts(published.FLAGGED, published.ANALYSED)
    illustration = infer_rate(table, counts, settings, context)

    summary = summarise_campaign(campaign)
    mock = _observe_mock(campaign, summary.n_analysed / n, jobs, progress)
    statistics = ["best", "pattern", *["score"] * ("score" in table)]
    recovered = {
        name: infer_rate(table, mock, settings.replace({"statistic": name}), context, False)
        for name in statistics
    }
    cut_flow = published.cut_flow_beside_paper(summary.cut_flow)
    rates = published.rates_beside_paper(summary.probabilities)
    job = Job("demo", config=config)
    job.checksums = campaign.provenance["checksums"]
    result = Demo(
        folder=folder,
        n_injected=n,
        true_r_x=TRUE_FRACTION,
        recovered=recovered,
        illustration=illustration,
        cut_flow=cut_flow,
        rates=rates,
        warnings=tuple(campaign.warnings),
        command=job.command,
        record=job.record(),
    )
    with replacing_results(folder, COMMAND, overwrite=True) as staged:
        write_campaign_report(campaign, staged, result.add_to, {"demo": result.to_dict()})
    return result


def _observe_mock(
    campaign: Campaign, analysed_share: float, jobs: int | None, progress: bool
) -> pd.DataFrame:
    """As many analysed supernovae as the paper has, from another seed and without their truth."""
    changes = {
        "n": min(math.ceil(1.25 * published.ANALYSED / analysed_share), len(campaign)),
        "seed": campaign.config.seed + 1,
        "population.excess_fraction": TRUE_FRACTION,
    }
    config = campaign.config.replace(changes)
    table = inject_and_detect(config, jobs, progress=progress)
    table = table[table["z"].between(config.population.z_min, config.population.z_max)]
    truth = set(campaign.provenance["truth_columns"]) - {"name", "z", "mwebv"}
    table = table[is_analysed(table).cumsum() <= published.ANALYSED].drop(columns=list(truth))
    job = Job("detect", campaign.folder / "mock", overwrite=True, config=config)
    job.checksums = campaign.provenance["checksums"]
    with job.writing() as folder:
        write_csv(table, folder / "detections.csv")
        summary = {"command": job.command, "n_supernovae": len(table), **job.record()}
        write_json(summary, folder / SUMMARY)
    return table
