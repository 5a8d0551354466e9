"""`eexsim magee`."""

from typing import Annotated, Any

import typer

from eexsim.cli.campaigns import configure
from eexsim.cli.options import Assignments, Count, Json, Out, Overwrite, Seed
from eexsim.cli.samples import Catalog, ConfigOption, Paths


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


ZMax = Annotated[float | None, _option("--z-max", "Z", "Short for --set population.z_max=Z.")]
Fields = Annotated[
    str,
    _option("--fields", "LIST", "The sample's ZTF fields, as 587,634, or a plan that has them."),
]
T0Min = Annotated[float | None, _option("--t0-min", "MJD", "Earliest maximum that is counted.")]
T0Max = Annotated[float | None, _option("--t0-max", "MJD", "Latest maximum that is counted.")]
Bands = Annotated[
    list[str] | None,
    _option("--band", "NAME", "Needs an early detection; may be repeated. [default: ztfg, ztfr]"),
]
Days = Annotated[float, _option("--days-before-peak", "DAYS", "How early that must be.")]
Snr = Annotated[float, _option("--snr", "S/N", "Nightly signal-to-noise of a detection.")]
Share = Annotated[float, _option("--reference-share", "SHARE", "Share with a reference image.")]
Completeness = Annotated[
    str, _option("--completeness", "NAME", "Spectroscopic completeness: none or bts.")
]


def magee(
    paths: Paths,
    out: Out,
    catalog: Catalog = None,
    config: ConfigOption = "ztf",
    n: Count = None,
    seed: Seed = None,
    z_max: ZMax = None,
    fields: Fields = "",
    t0_min: T0Min = None,
    t0_max: T0Max = None,
    bands: Bands = None,
    days_before_peak: Days = 10.0,
    snr: Snr = 5.0,
    reference_share: Share = 0.81,
    completeness: Completeness = "bts",
    assignments: Assignments = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Measure the volumetric rate, and R_x from ages at first detection."""
    from eexsim.core.outputs import to_json
    from eexsim.workflows.magee import magee_rates

    result = magee_rates(
        paths,
        out,
        catalog=catalog,
        config=configure(config, assignments, n=n, seed=seed, **{"population.z_max": z_max}),
        overwrite=overwrite,
        fields=fields,
        t0_min=t0_min,
        t0_max=t0_max,
        days_before_peak=days_before_peak,
        snr=snr,
        reference_share=reference_share,
        completeness=completeness,
        bands=bands or ("ztfg", "ztfr"),
    )
    print(to_json(result.summary()) if json else f"{result}\n\nReport: {out / 'report.html'}")


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(magee)
