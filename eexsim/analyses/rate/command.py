"""`eexsim rate`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from eexsim.analyses.rate.options import Completeness, Match, Mix, Prior, Statistic, Subtypes
from eexsim.cli.options import (
    Json,
    Overwrite,
    Seed,
    SettingsFile,
    option,
)
from eexsim.cli.printing import print_result

Campaign = Annotated[
    Path,
    typer.Argument(metavar="RUN_DIR", help="The folder of `run`; with --flags, of `simulate`."),
]
Detections = Annotated[
    Path | None, option("--detections", "DIR_OR_CSV", "The sample, as `detect` wrote it.")
]
Counts = Annotated[str | None, option("--counts", "K/N", "The sample, as K flagged of N analysed.")]
ZMin = Annotated[float | None, option("--z-min", "Z", "Lowest redshift. [default: the campaign's]")]
ZMax = Annotated[
    float | None, option("--z-max", "Z", "Highest redshift. [default: the campaign's]")
]
Flags = Annotated[
    Path | None, option("--flags", "FILE", "Your own detector's verdicts on the injections.")
]
Report = Annotated[Path | None, option("--out", "DIR", "Also write a report into this folder.")]


def rate(
    run_dir: Campaign,
    detections: Detections = None,
    counts: Counts = None,
    statistic: Statistic = None,
    prior: Prior = None,
    mix: Mix = None,
    match: Match = None,
    completeness: Completeness = None,
    subtypes: Subtypes = None,
    z_min: ZMin = None,
    z_max: ZMax = None,
    flags: Flags = None,
    seed: Seed = None,
    out: Report = None,
    settings: SettingsFile = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Infer the intrinsic excess fraction R_x of a sample."""
    from eexsim.analyses.rate.job import rate

    result = rate(
        run_dir,
        detections,
        counts=counts,
        flags=flags,
        out=out,
        overwrite=overwrite,
        settings=settings,
        statistic=statistic,
        prior=prior,
        mix=mix,
        match=match,
        completeness=completeness,
        subtypes=subtypes or None,
        z_min=z_min,
        z_max=z_max,
        seed=seed,
    )
    print_result(result, out, json)


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(rate)
