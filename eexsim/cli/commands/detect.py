"""`eexsim detect`."""

from pathlib import Path
from typing import Annotated

import typer

from eexsim.cli.campaigns import configure
from eexsim.cli.options import Assignments, Out, Overwrite


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(detect)


def detect(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Photometry files or folders; ztf-dr1 or ztf-dr2."),
    ],
    out: Out,
    catalog: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Names, redshifts, positions, subtypes.")
    ] = None,
    z: Annotated[float | None, typer.Option("--z", help="Redshift, where none is given.")] = None,
    config: Annotated[str, typer.Option(help="A TOML file or a preset.")] = "ztf",
    band: Annotated[str | None, typer.Option(help="Band of files that name none.")] = None,
    survey: Annotated[str | None, typer.Option(help="Survey of bare bands such as g.")] = None,
    zp: Annotated[
        str | None, typer.Option(help="Zero point of files without one, or arbitrary.")
    ] = None,
    time_system: Annotated[str | None, typer.Option(help="mjd, jd, bkjd, btjd, ...")] = None,
    baseline: Annotated[str | None, typer.Option(help="auto, remove or keep.")] = None,
    max_figures: Annotated[int, typer.Option(min=0, help="Candidates drawn in the report.")] = 200,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Search real light curves for early excesses."""
    from eexsim.workflows.detect import detect

    shortcuts = {
        "band": band,
        "survey": survey,
        "zp": zp,
        "time_system": time_system,
        "baseline": baseline,
    }
    options = {f"input.{key}": value for key, value in shortcuts.items()}
    resolved = configure(config, assignments, **options)
    result = detect(
        paths,
        out,
        catalog=catalog,
        z=z,
        config=resolved,
        overwrite=overwrite,
        max_figures=max_figures,
    )
    print(f"{result}\n\nReport: {out / 'report.html'}")
