"""`eexsim reanalyse`."""

from __future__ import annotations

from typing import Annotated

import typer

from eexsim.cli.options import (
    Assignments,
    Jobs,
    Out,
    Overwrite,
    RunDir,
    Scheduler,
    parse_assignments,
)
from eexsim.cli.printing import print_campaign, resumable


def reanalyse(
    run_dir: RunDir,
    out: Out,
    config: Annotated[
        str | None,
        typer.Option("--config", metavar="CONFIG", help="Use this configuration's [detector]."),
    ] = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Run a campaign again with other detector settings."""
    from eexsim.workflows.reanalyse import reanalyse

    changes = parse_assignments(assignments)
    with resumable():
        campaign = reanalyse(
            run_dir,
            out,
            changes,
            config=config,
            jobs=jobs,
            scheduler=scheduler,
            overwrite=overwrite,
        )
    print_campaign(campaign, out)


def register(app: typer.Typer) -> None:
    app.command()(reanalyse)
