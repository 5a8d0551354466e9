"""`eexsim noise`."""

from typing import Annotated

import typer

from eexsim.cli.options import (
    Assignments,
    Catalog,
    ConfigOption,
    Json,
    Out,
    Overwrite,
    Paths,
    Redshift,
    configure,
)
from eexsim.cli.printing import print_result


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
    """Measure depths and outliers in pre-explosion photometry."""
    from eexsim.analyses.noise.job import measure_noise

    result = measure_noise(
        paths,
        out,
        catalog=catalog,
        z=z,
        config=configure(config, assignments),
        days_before_peak=days_before_peak,
        overwrite=overwrite,
    )
    print_result(result, out, json)
    if not json:
        print(f"Next: eexsim run {out / 'noise.toml'} --out DIR")


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(noise)
