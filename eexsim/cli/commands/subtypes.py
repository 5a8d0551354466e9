"""`eexsim subtypes`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from eexsim.cli import diversity as shared
from eexsim.cli.campaigns import ConfigArgument, RunDir
from eexsim.cli.options import Assignments, Count, Jobs, Out, Overwrite, Seed


def classify(
    votes: Annotated[Path, typer.Argument(help="Columns name, user, classification and role.")],
    out: Out,
    overwrite: Overwrite = False,
) -> None:
    """Turn several classifications of each supernova into one."""
    from eexsim.workflows.subtypes import classify

    table = classify(votes, out, overwrite=overwrite).table
    shared.show(table.value_counts(["subtype", "source"]).reset_index())
    shared.show_report(out)


def shapes(
    paths: shared.Paths,
    out: Out,
    catalog: shared.Catalog = None,
    z: shared.Redshift = None,
    config: shared.ConfigOption = "ztf",
    jobs: Jobs = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure peaks, declines and colours; flag the peculiar."""
    from eexsim.workflows.subtypes import ShapeSettings, shapes

    settings, resolved = shared.configure(ShapeSettings, config, assignments)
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
    shared.show(result.cut_flow)
    print(f"{result.table['flag_peculiar'].sum()} photometrically peculiar.")
    shared.show_report(out)


def hosts(
    catalog: shared.Supernovae,
    out: Out,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare the subtypes' hosts by 1-D and 2-D KS tests."""
    from eexsim.workflows.subtypes import HostSettings, hosts

    settings = shared.settings_of(HostSettings, assignments)
    shared.show(hosts(catalog, out, settings=settings, overwrite=overwrite).table, digits=3)
    shared.show_report(out)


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
    from eexsim.workflows.subtypes import EfficiencySettings, efficiency

    settings, resolved = shared.configure(
        EfficiencySettings, config, assignments, shared.EFFICIENCY_KEYS, n=n, seed=seed
    )
    result = efficiency(resolved, out, settings=settings, jobs=jobs, overwrite=overwrite)
    print(
        f"{settings.n:,} transients. Plateau of the efficiency: {result.plateau:.3f}, "
        f"or {result.plateau_within_log:.3f} for those that peak within the log."
    )
    shared.show_report(out)


def fractions(
    supernovae: shared.Supernovae,
    grid: Annotated[Path, typer.Option(metavar="DIR", help="The folder of `subtypes efficiency`.")],
    out: Out,
    shapes: Annotated[
        Path | None, typer.Option(metavar="DIR", help="That of `subtypes shapes`, for the untyped.")
    ] = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Give the subtypes' fractions, corrected by 1 / efficiency."""
    from eexsim.workflows.subtypes import FractionSettings, fractions

    settings = shared.settings_of(FractionSettings, assignments)
    result = fractions(supernovae, grid, out, shapes=shapes, settings=settings, overwrite=overwrite)
    shared.show(result.table[["subtype", "n", "fraction", "error", "uncorrected"]], digits=3)
    shared.show_report(out)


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
    from eexsim.workflows.subtypes import RateSettings, excess_rate

    settings = shared.settings_of(RateSettings, assignments)
    result = excess_rate(
        run_dir, detections, fractions, out, settings=settings, overwrite=overwrite
    )
    shared.show(result.table.drop(columns=["lo95", "hi95"]), digits=3)
    print(
        "R_x of all subtypes: {median:.1%} (68%: {lo68:.1%} to {hi68:.1%}; "
        "95%: {lo95:.1%} to {hi95:.1%})".format(**result.r_x)
    )
    print(
        "  68% if the subtypes err together: {lo68:.1%} to {hi68:.1%}".format(**result.correlated)
    )
    for label, text in result.context.items():
        print(f"  {label}: {text}")
    shared.show_report(out)


def register(app: typer.Typer) -> None:
    """Add the group."""
    commands = shared.group(app, "subtypes", "Classes, shapes, hosts and rates of the subtypes.")
    for command in (classify, shapes, hosts, efficiency, fractions, excess_rate):
        commands.command()(command)
