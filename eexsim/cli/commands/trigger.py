"""`eexsim trigger` and `eexsim trigger-efficiency`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from eexsim.cli import campaigns
from eexsim.cli.options import Assignments, Count, Out, Overwrite, Seed

_ROWS_SHOWN = 20


def trigger(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    out: Out,
    catalog: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Names, redshifts and positions.")
    ] = None,
    z: Annotated[float | None, typer.Option("--z", help="Redshift, where none is given.")] = None,
    config: Annotated[str, typer.Option(help="A TOML file or a preset.")] = "ztf",
    max_figures: Annotated[int, typer.Option(min=0, help="Supernovae drawn in the report.")] = 50,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Score young supernovae night by night, from the data up to each night."""
    from eexsim.workflows.trigger import trigger

    result = trigger(
        paths,
        out,
        catalog=catalog,
        z=z,
        config=campaigns.configure(config, assignments),
        overwrite=overwrite,
        max_figures=max_figures,
    )
    one = len(result.latest) == 1 and len(result.nights)
    table = result.nights if one else result.latest.drop(columns="problem").head(_ROWS_SHOWN)
    shown = table.drop(columns=["t_first", "score_peak_share"]).round(3).to_string(index=False)
    print(f"{result!r}\n\n{shown}\n\nReport: {out / 'report.html'}")


def trigger_efficiency(
    config: campaigns.ConfigArgument,
    out: Out,
    n: Count = None,
    seed: Seed = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure the trigger's efficiency and false alarms on injected supernovae."""
    from eexsim.workflows.trigger import trigger_efficiency

    settings = campaigns.configure(config, assignments, n=n, seed=seed)
    result = trigger_efficiency(settings, out, overwrite=overwrite)
    print(f"{result!r}\n\nReport: {out / 'report.html'}")


def register(app: typer.Typer) -> None:
    """Add the commands."""
    app.command()(trigger)
    app.command()(trigger_efficiency)
