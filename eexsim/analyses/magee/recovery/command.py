"""`eexsim recovery`."""

from typing import Annotated

import typer

from eexsim.cli.options import Json, Out, Overwrite, RunDir
from eexsim.cli.printing import print_result


def recovery(
    run_dir: RunDir,
    out: Out,
    min_latitude: Annotated[
        float, typer.Option(min=0, max=90, metavar="DEG", help="Leave out lower |b|.")
    ] = 15.0,
    single_exposures: Annotated[
        bool, typer.Option("--single-exposures", help="Detect in exposures, not nightly means.")
    ] = False,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Show which injections are found, where and how young."""
    from eexsim.analyses.magee.recovery.job import recovery

    result = recovery(
        run_dir,
        out,
        min_latitude=min_latitude,
        single_exposures=single_exposures,
        overwrite=overwrite,
    )
    print_result(result, out, json)


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(recovery)
