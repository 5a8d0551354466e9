"""`eexsim noise`."""

from typing import Annotated

import typer

from eexsim.cli.campaigns import configure
from eexsim.cli.options import Assignments, Json, Out, Overwrite
from eexsim.cli.samples import Catalog, ConfigOption, Paths, Redshift


def noise(
    paths: Paths,
    out: Out,
    catalog: Catalog = None,
    z: Redshift = None,
    config: ConfigOption = "ztf",
    days_before_peak: Annotated[
        float, typer.Option(metavar="DAYS", help="Epochs earlier than this are pre-explosion.")
    ] = 30.0,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Measure depth offsets and outliers in pre-explosion photometry."""
    from eexsim.core.outputs import to_json
    from eexsim.workflows.noise import measure_noise

    result = measure_noise(
        paths,
        out,
        catalog=catalog,
        z=z,
        config=configure(config, assignments),
        days_before_peak=days_before_peak,
        overwrite=overwrite,
    )
    after = f"Report: {out / 'report.html'}\nNext: eexsim run {out / 'noise.toml'} --out DIR"
    print(to_json(result.summary()) if json else f"{result}\n\n{after}")


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(noise)
