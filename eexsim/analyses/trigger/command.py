"""`eexsim trigger` and `eexsim trigger-efficiency`."""

from __future__ import annotations

from typing import Annotated

import typer

from eexsim.analyses.trigger import MAX_FIGURES
from eexsim.cli.options import (
    Assignments,
    Catalog,
    ConfigArgument,
    ConfigOption,
    Count,
    Jobs,
    Out,
    Overwrite,
    Paths,
    Redshift,
    Seed,
    configure,
)
from eexsim.cli.printing import print_result


def trigger(
    paths: Paths,
    out: Out,
    catalog: Catalog = None,
    z: Redshift = None,
    config: ConfigOption = "ztf",
    max_figures: Annotated[
        int, typer.Option(min=0, help="Supernovae drawn in the report.")
    ] = MAX_FIGURES,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Score young supernovae night by night.

    Each night's score uses only the data up to that night.
    """
    from eexsim.analyses.trigger.job import trigger

    result = trigger(
        paths,
        out,
        catalog=catalog,
        z=z,
        config=configure(config, assignments),
        overwrite=overwrite,
        max_figures=max_figures,
    )
    print_result(result, out)


def trigger_efficiency(
    config: ConfigArgument,
    out: Out,
    n: Count = None,
    seed: Seed = None,
    jobs: Jobs = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure the trigger's hits and false alarms."""
    from eexsim.analyses.trigger.efficiency import trigger_efficiency

    settings = configure(config, assignments, n=n, seed=seed)
    result = trigger_efficiency(settings, out, jobs=jobs, overwrite=overwrite)
    print_result(result, out)


def register(app: typer.Typer) -> None:
    """Add the commands."""
    app.command()(trigger)
    app.command()(trigger_efficiency)
