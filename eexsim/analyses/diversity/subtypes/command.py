"""`eexsim subtypes`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from eexsim.analyses.diversity.options import (
    EFFICIENCY_KEYS,
    Supernovae,
    configure_job,
    settings_of,
)
from eexsim.cli.menu import add_group
from eexsim.cli.options import (
    Assignments,
    Catalog,
    ConfigArgument,
    ConfigOption,
    Count,
    Jobs,
    Out,
    Overwrite,
    Paths,
    Redshift,
    RunDir,
    Seed,
)
from eexsim.cli.printing import print_report_path, print_table


def classify(
    votes: Annotated[Path, typer.Argument(help="Columns name, user, classification and role.")],
    out: Out,
    overwrite: Overwrite = False,
) -> None:
    """Turn several classifications of each supernova into one."""
    from eexsim.analyses.diversity.subtypes.job import classify

    table = classify(votes, out, overwrite=overwrite).table
    print_table(table.value_counts(["subtype", "source"]).reset_index())
    print_report_path(out)


def shapes(
    paths: Paths,
    out: Out,
    catalog: Catalog = None,
    z: Redshift = None,
    config: ConfigOption = "ztf",
    jobs: Jobs = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure peaks, declines and colours; flag the peculiar."""
    from eexsim.analyses.diversity.subtypes.job import ShapeSettings, shapes

    settings, resolved = configure_job(ShapeSettings, config, assignments)
    result = shapes(
        paths,
        out,
        catalog=catalog,
        z=z,
        config=resolved,
        settings=settings,
        jobs=jobs,
        overwrite=overwrite,
    )
    print_table(result.cut_flow)
    print(f"{result.table['flag_peculiar'].sum()} photometrically peculiar.")
    print_report_path(out)


def hosts(
    catalog: Supernovae,
    out: Out,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare the subtypes' hosts by 1-D and 2-D KS tests."""
    from eexsim.analyses.diversity.subtypes.job import HostSettings, hosts

    settings = settings_of(HostSettings, assignments)
    print_table(hosts(catalog, out, settings=settings, overwrite=overwrite).table, digits=3)
    print_report_path(out)


def efficiency(
    config: ConfigArgument,
    out: Out,
    n: Count = None,
    seed: Seed = None,
    jobs: Jobs = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Simulate the coverage cut's efficiency in x1, c and M_B.

    The defaults are those of Dimitriadis et al.: 6.84 million transients over ZTF DR2's span.
    """
    from eexsim.analyses.diversity.subtypes.job import EfficiencySettings, efficiency

    settings, resolved = configure_job(
        EfficiencySettings, config, assignments, EFFICIENCY_KEYS, n=n, seed=seed
    )
    result = efficiency(resolved, out, settings=settings, jobs=jobs, overwrite=overwrite)
    print(
        f"{settings.n:,} transients. Plateau of the efficiency: {result.plateau:.3f}, "
        f"or {result.plateau_within_log:.3f} for those that peak within the log."
    )
    print_report_path(out)


def fractions(
    supernovae: Supernovae,
    grid: Annotated[Path, typer.Option(metavar="DIR", help="The folder of `subtypes efficiency`.")],
    out: Out,
    shapes: Annotated[
        Path | None, typer.Option(metavar="DIR", help="That of `subtypes shapes`, for the untyped.")
    ] = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Give the subtypes' fractions, corrected by 1 / efficiency."""
    from eexsim.analyses.diversity.subtypes.job import FractionSettings, fractions

    settings = settings_of(FractionSettings, assignments)
    result = fractions(supernovae, grid, out, shapes=shapes, settings=settings, overwrite=overwrite)
    print_table(result.table[["subtype", "n", "fraction", "error", "uncorrected"]], digits=3)
    print_report_path(out)


def excess_rate(
    run_dir: RunDir,
    detections: Annotated[Path, typer.Option(metavar="DIR_OR_CSV", help="As `detect` wrote them.")],
    fractions: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder of `subtypes fractions`.")
    ],
    out: Out,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Combine R_x by subtype and the fractions into one rate."""
    from eexsim.analyses.diversity.subtypes.job import RateSettings, excess_rate

    settings = settings_of(RateSettings, assignments)
    result = excess_rate(
        run_dir, detections, fractions, out, settings=settings, overwrite=overwrite
    )
    print_table(result.table.drop(columns=["lo95", "hi95"]), digits=3)
    print(
        "R_x of all subtypes: {median:.1%} (68%: {lo68:.1%} to {hi68:.1%}; "
        "95%: {lo95:.1%} to {hi95:.1%})".format(**result.r_x)
    )
    print(
        "  68% if the subtypes err together: {lo68:.1%} to {hi68:.1%}".format(**result.correlated)
    )
    for label, text in result.context.items():
        print(f"  {label}: {text}")
    print_report_path(out)


def register(app: typer.Typer) -> None:
    """Add the group."""
    commands = add_group(app, "subtypes", "Classes, shapes, hosts and rates of the subtypes.")
    for command in (classify, shapes, hosts, efficiency, fractions, excess_rate):
        commands.command()(command)
