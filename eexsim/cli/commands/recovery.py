"""`eexsim recovery`."""

from typing import Annotated

import typer

from eexsim.cli.campaigns import RunDir
from eexsim.cli.options import Json, Out, Overwrite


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
    """Show which of a campaign's injections are recovered, where and how young."""
    from eexsim.core.outputs import to_json
    from eexsim.workflows.recovery import recovery

    result = recovery(
        run_dir,
        out,
        min_latitude=min_latitude,
        single_exposures=single_exposures,
        overwrite=overwrite,
    )
    print(to_json(result.summary()) if json else f"{result}\n\nReport: {out / 'report.html'}")


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(recovery)
