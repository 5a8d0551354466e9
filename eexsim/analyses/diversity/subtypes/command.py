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
    SettingsFile,
)
from eexsim.cli.printing import print_result


def classify(
    votes: Annotated[Path, typer.Argument(help="Columns name, user, classification and role.")],
    out: Out,
    overwrite: Overwrite = False,
) -> None:
    """Turn several classifications of each supernova into one."""
    from eexsim.analyses.diversity.subtypes.job import classify

    print_result(classify(votes, out, overwrite=overwrite), out)


def shapes(
    paths: Paths,
    out: Out,
    catalog: Catalog = None,
    z: Redshift = None,
    config: ConfigOption = "ztf",
    jobs: Jobs = None,
    file: SettingsFile = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure peaks, declines and colours; flag the peculiar."""
    from eexsim.analyses.diversity.subtypes.job import ShapeSettings, shapes

    settings, resolved = configure_job(ShapeSettings, file, config, assignments)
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
    print_result(result, out)


def hosts(
    catalog: Supernovae,
    out: Out,
    file: SettingsFile = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare the subtypes' hosts by 1-D and 2-D KS tests."""
    from eexsim.analyses.diversity.subtypes.job import HostSettings, hosts

    settings = settings_of(HostSettings, file, assignments)
    print_result(hosts(catalog, out, settings=settings, overwrite=overwrite), out)


def efficiency(
    config: ConfigArgument,
    out: Out,
    n: Count = None,
    seed: Seed = None,
    jobs: Jobs = None,
    file: SettingsFile = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Simulate the coverage cut's efficiency in x1, c and M_B.

    The defaults are those of Dimitriadis et al.: 6.84 million transients over ZTF DR2's span.
    """
    from eexsim.analyses.diversity.subtypes.job import EfficiencySettings, efficiency

    settings, resolved = configure_job(
        EfficiencySettings, file, config, assignments, EFFICIENCY_KEYS, n=n, seed=seed
    )
    result = efficiency(resolved, out, settings=settings, jobs=jobs, overwrite=overwrite)
    print_result(result, out)


def fractions(
    supernovae: Supernovae,
    grid: Annotated[Path, typer.Option(metavar="DIR", help="The folder of `subtypes efficiency`.")],
    out: Out,
    shapes: Annotated[
        Path | None, typer.Option(metavar="DIR", help="That of `subtypes shapes`, for the untyped.")
    ] = None,
    file: SettingsFile = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Give the subtypes' fractions, corrected by 1 / efficiency."""
    from eexsim.analyses.diversity.subtypes.job import FractionSettings, fractions

    settings = settings_of(FractionSettings, file, assignments)
    result = fractions(supernovae, grid, out, shapes=shapes, settings=settings, overwrite=overwrite)
    print_result(result, out)


def excess_rate(
    run_dir: RunDir,
    detections: Annotated[Path, typer.Option(metavar="DIR_OR_CSV", help="As `detect` wrote them.")],
    fractions: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder of `subtypes fractions`.")
    ],
    out: Out,
    file: SettingsFile = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Combine R_x by subtype and the fractions into one rate."""
    from eexsim.analyses.diversity.subtypes.job import RateSettings, excess_rate

    settings = settings_of(RateSettings, file, assignments)
    result = excess_rate(
        run_dir, detections, fractions, out, settings=settings, overwrite=overwrite
    )
    print_result(result, out)


def register(app: typer.Typer) -> None:
    """Add the group."""
    commands = add_group(app, "subtypes", "Classes, shapes, hosts and rates of the subtypes.")
    for command in (classify, shapes, hosts, efficiency, fractions, excess_rate):
        commands.command()(command)
