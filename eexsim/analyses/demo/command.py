"""`eexsim demo`."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from eexsim.analyses.demo import INJECTIONS
from eexsim.cli.options import Count, Jobs, Overwrite, Seed

Folder = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Folder for the results. [default: a new one]"),
]


def demo(
    out: Folder = None,
    n: Count = None,
    seed: Seed = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
    census: Annotated[
        bool, typer.Option("--census", help="Use the census, in place of a campaign.")
    ] = False,
) -> None:
    """Recover a known excess fraction, in about a minute.

    The supernovae are injected into the real ZTF log.
    """
    if census:
        from eexsim.analyses.demo.census import demo_census

        print(demo_census(out, n, seed or 0, jobs, overwrite))
        return
    from eexsim.analyses.demo.job import demo
    from eexsim.data.sets import is_available

    if is_available("turtls"):
        print("Using the TURTLS models.", file=sys.stderr)
    else:
        print("Using the built-in grids; for TURTLS run: eexsim data fetch turtls", file=sys.stderr)
    result = demo(out, n or INJECTIONS, seed or 0, jobs, overwrite)
    campaign, mock = (shlex.quote(str(path)) for path in (result.folder, result.folder / "mock"))
    print(f"{result}\n\nReport: {result.folder / 'report.html'}")
    print(f"Next: eexsim rate {campaign} --detections {mock}")


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(demo)
