"""`eexsim simulate`."""

from __future__ import annotations

import typer

from eexsim.cli.options import Assignments, ConfigArgument, Count, Out, Overwrite, Seed, configure


def simulate(
    config: ConfigArgument,
    out: Out,
    n: Count = None,
    seed: Seed = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Write injected light curves and their truth as CSV."""
    from eexsim.workflows.simulate import simulate

    summary = simulate(configure(config, assignments, n=n, seed=seed), out, overwrite)
    print(
        f"Simulated {summary['n']:,} supernovae, {summary['n_excess']:,} with an early excess, "
        f"in {summary['simulation']['survey']}: {summary['n_points']:,} points.\n"
        f"{summary['warnings'][0]}\n"
        f"Wrote lightcurves/, catalog.csv, truth.csv and summary.json to {out}"
    )


def register(app: typer.Typer) -> None:
    app.command()(simulate)
