"""`eexsim noise`."""

from typing import Annotated

import typer

from eexsim.analyses.noise.settings import BaselineSettings
from eexsim.cli.options import (
    Assignments,
    Catalog,
    ConfigOption,
    Json,
    Out,
    Overwrite,
    Paths,
    Redshift,
    SettingsFile,
    configure,
    setting,
)
from eexsim.cli.printing import print_result


def noise(
    paths: Paths,
    out: Out,
    catalog: Catalog = None,
    z: Redshift = None,
    config: ConfigOption = "ztf",
    days_before_peak: Annotated[
        float | None,
        setting(
            BaselineSettings,
            "days_before_peak",
            "DAYS",
            "Epochs earlier than this are pre-explosion.",
        ),
    ] = None,
    assignments: Assignments = None,
    settings: SettingsFile = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Measure depths and outliers in pre-explosion photometry."""
    from eexsim.analyses.noise.job import noise

    result = noise(
        paths,
        out,
        catalog=catalog,
        z=z,
        config=configure(config, assignments),
        days_before_peak=days_before_peak,
        overwrite=overwrite,
        settings=settings,
    )
    print_result(result, out, json)
    if not json:
        print(f"Next: eexsim run {out / 'noise.toml'} --out DIR")


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(noise)
