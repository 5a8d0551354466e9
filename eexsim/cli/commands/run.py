"""`eexsim run`."""

from __future__ import annotations

from typing import Annotated

import typer

from eexsim.cli.options import (
    Assignments,
    ConfigArgument,
    Count,
    Jobs,
    Out,
    Overwrite,
    Scheduler,
    Seed,
    configure,
)
from eexsim.cli.printing import print_campaign, resumable


def run(
    config: ConfigArgument,
    out: Out,
    n: Count = None,
    seed: Seed = None,
    jobs: Jobs = None,
    assignments: Assignments = None,
    store_lightcurves: Annotated[
        bool, typer.Option("--store-lightcurves", help="Keep the light curves in campaign.h5.")
    ] = False,
    scheduler: Scheduler = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Compute only part I (from 1) of N.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Inject supernovae into a survey, and run the detectors.

    The same command resumes an interrupted campaign, and a larger --n extends one.
    """
    from eexsim.workflows.run import run

    settings = configure(
        config, assignments, n=n, seed=seed, store_lightcurves=store_lightcurves or None
    )
    with resumable():
        campaign = run(settings, out, jobs, scheduler=scheduler, shard=shard, overwrite=overwrite)
    print_campaign(campaign, out)


def register(app: typer.Typer) -> None:
    app.command()(run)
