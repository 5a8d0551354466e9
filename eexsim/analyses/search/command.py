"""`eexsim detect`."""

from typing import Annotated

import typer

from eexsim.analyses.search import MAX_FIGURES
from eexsim.cli.options import (
    Assignments,
    Catalog,
    ConfigOption,
    Jobs,
    Out,
    Overwrite,
    Paths,
    Redshift,
    configure,
)
from eexsim.cli.printing import print_result
from eexsim.cli.reading import Reading, with_reading_options


@with_reading_options
def detect(
    paths: Paths,
    out: Out,
    reading: Reading,
    catalog: Catalog = None,
    z: Redshift = None,
    config: ConfigOption = "ztf",
    max_figures: Annotated[
        int, typer.Option(min=0, help="Candidates whose figures are saved as PDF and PNG.")
    ] = MAX_FIGURES,
    figure: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Save this supernova's figure too. Repeatable."),
    ] = None,
    jobs: Jobs = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Search real light curves for early excesses."""
    from eexsim.analyses.search.job import detect

    resolved = configure(config, assignments, **reading)
    result = detect(
        paths,
        out,
        catalog=catalog,
        z=z,
        config=resolved,
        overwrite=overwrite,
        max_figures=max_figures,
        figures=figure or (),
        jobs=jobs,
    )
    print_result(result, out)


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(detect)
