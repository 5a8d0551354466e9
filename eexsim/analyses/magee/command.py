"""`eexsim magee`."""

from typing import Annotated

import typer

from eexsim.cli.options import (
    Assignments,
    Catalog,
    Completeness,
    ConfigOption,
    Count,
    Jobs,
    Json,
    Out,
    Overwrite,
    Paths,
    Seed,
    configure,
    option,
)
from eexsim.cli.printing import print_result

ZMax = Annotated[float | None, option("--z-max", "Z", "Short for --set population.z_max=Z.")]
Fields = Annotated[
    str,
    option("--fields", "LIST", "The sample's ZTF fields, as 587,634, or a plan that has them."),
]
T0Min = Annotated[float | None, option("--t0-min", "MJD", "Earliest maximum that is counted.")]
T0Max = Annotated[float | None, option("--t0-max", "MJD", "Latest maximum that is counted.")]
Bands = Annotated[
    list[str] | None,
    option("--band", "NAME", "Needs an early detection; may be repeated. [default: ztfg, ztfr]"),
]
Days = Annotated[float, option("--days-before-peak", "DAYS", "How early that must be.")]
Snr = Annotated[float, option("--snr", "S/N", "Nightly signal-to-noise of a detection.")]
Share = Annotated[float, option("--reference-share", "SHARE", "Share with a reference image.")]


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
    jobs: Jobs = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Measure the volumetric rate, and R_x from ages.

    The ages are those at first detection, as in Magee et al. (2022).
    """
    from eexsim.analyses.magee.job import magee_rates

    result = magee_rates(
        paths,
        out,
        catalog=catalog,
        config=configure(config, assignments, n=n, seed=seed, **{"population.z_max": z_max}),
        jobs=jobs,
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
    print_result(result, out, json)


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(magee)
