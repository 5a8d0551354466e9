"""`eexsim reanalyse`."""

from __future__ import annotations

from typing import Annotated

import typer

from eexsim.cli import campaigns
from eexsim.cli.options import Assignments, Jobs, Out, Overwrite, parse_assignments


def reanalyse(
    run_dir: campaigns.RunDir,
    out: Out,
    config: Annotated[
        str | None,
        typer.Option("--config", metavar="CONFIG", help="Use this configuration's [detector]."),
    ] = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    scheduler: campaigns.Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Run a campaign's supernovae through other detector settings."""
    from eexsim.workflows.reanalyse import reanalyse

    changes = parse_assignments(assignments)
    with campaigns.resumable():
        campaign = reanalyse(
            run_dir,
            out,
            changes,
            config=config,
            jobs=jobs,
            scheduler=scheduler,
            overwrite=overwrite,
        )
    campaigns.print_campaign(campaign, out)


def register(app: typer.Typer) -> None:
    app.command()(reanalyse)
