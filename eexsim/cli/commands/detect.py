"""`eexsim detect`."""

from typing import Annotated

import typer

from eexsim.cli.options import (
    Assignments,
    Catalog,
    ConfigOption,
    Out,
    Overwrite,
    Paths,
    Redshift,
    configure,
)
from eexsim.cli.printing import print_result


def detect(
    paths: Paths,
    out: Out,
    catalog: Catalog = None,
    z: Redshift = None,
    config: ConfigOption = "ztf",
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
    print_result(result, out)


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(detect)
