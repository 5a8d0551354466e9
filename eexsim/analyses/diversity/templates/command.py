"""`eexsim template`."""

from __future__ import annotations

from typing import Annotated, Any

import typer

from eexsim.analyses.diversity.options import Supernovae, configure_job, settings_of
from eexsim.cli.menu import add_group
from eexsim.cli.options import (
    Assignments,
    Catalog,
    ConfigOption,
    Count,
    Jobs,
    Out,
    Overwrite,
    Paths,
    Redshift,
    Seed,
    configure,
    parse_assignments,
)
from eexsim.cli.printing import print_report_path, print_table
from eexsim.core.errors import EexsimError

_MODELS = "salt2-t23, salt3, sncosmo:NAME[:VERSION] or a folder"
_MODEL_KEY = "detector.salt_fit.model"


def fit(
    paths: Paths,
    out: Out,
    model: Annotated[str | None, typer.Option(help=f"{_MODELS}.")] = None,
    catalog: Catalog = None,
    z: Redshift = None,
    config: ConfigOption = "ztf",
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit SALT2, SALT3 or SALT3+ to light curves."""
    from eexsim.analyses.diversity.templates.job import fit
    from eexsim.core.settings import Settings

    options: dict[str, Any] = {_MODEL_KEY: model}
    _, resolved = configure_job(Settings, config, assignments, **options)
    table = fit(paths, out, catalog=catalog, z=z, config=resolved, overwrite=overwrite).table
    name = resolved.detector.salt_fit.model
    print(f"Fitted {name} to {table['t0'].count():,} of {len(table):,} supernovae.")
    print_report_path(out)


def floors(
    paths: Paths,
    out: Out,
    catalog: Catalog = None,
    z: Redshift = None,
    config: ConfigOption = "ztf",
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure each band's error floor from SALT residuals."""
    from eexsim.analyses.diversity.templates.job import CONFIG_NAME, FloorSettings, floors
    from eexsim.core.toml import toml_value

    settings, resolved = configure_job(FloorSettings, config, assignments)
    result = floors(
        paths, out, catalog=catalog, z=z, config=resolved, settings=settings, overwrite=overwrite
    )
    print_table(result.table.drop(columns=["white_unclipped", "beyond_3_sigma"]), digits=3)
    print(f"To use them, give {out / CONFIG_NAME} as the configuration, or paste under [detector]:")
    print(f"error_floors = {toml_value(result.error_floors)}\n")
    print_report_path(out)


def learn(
    paths: Paths,
    out: Out,
    base: Annotated[str, typer.Option(help="The SALT3 model whose M0 and M1 are kept.")] = "salt3",
    catalog: Catalog = None,
    z: Redshift = None,
    config: ConfigOption = "ztf",
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Learn a second component, and write a SALT3+ model."""
    from eexsim.analyses.diversity.templates.job import MODEL_NAME, LearnSettings, learn

    if _MODEL_KEY in parse_assignments(assignments):
        raise EexsimError(f"--set {_MODEL_KEY}: give the model to start from as --base")
    settings, resolved = configure_job(LearnSettings, config, assignments)
    result = learn(
        paths,
        out,
        catalog=catalog,
        z=z,
        config=resolved,
        base=base,
        settings=settings,
        overwrite=overwrite,
    )
    print(
        f"Learnt M2 from {len(result.table):,} supernovae. Held out, they gain "
        f"{result.gain:.1f} +- {result.gain_err:.1f} in log-likelihood.\nModel: {out / MODEL_NAME}"
    )
    print_report_path(out)


def standardise(
    fits: Supernovae,
    out: Out,
    config: Annotated[
        str | None, typer.Option(help="Template, priors and cosmology. [default: the folder's]")
    ] = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit the Tripp relation, the colours and the population."""
    from eexsim.analyses.diversity.templates.job import CONFIG_NAME, standardise
    from eexsim.analyses.diversity.templates.standardise import StandardiseSettings

    settings = settings_of(StandardiseSettings, assignments)
    result = standardise(fits, out, config=config, settings=settings, overwrite=overwrite)
    print(f"{result.supernovae['hubble_residual'].count():,} supernovae pass the cuts.\n")
    print_table(result.table, digits=5)
    if len(result.excess):
        print_table(result.excess.drop(columns=["mean_with", "mean_without"]), digits=2)
    if result.population:
        print_table(result.population.colours, digits=3)
        print(f"The population, ready to inject: {out / CONFIG_NAME}")
    print_report_path(out)


def compare(
    templates: Annotated[list[str], typer.Argument(metavar="MODEL...", help=f"Each {_MODELS}.")],
    out: Out,
    config: ConfigOption = "ztf",
    n: Count = None,
    seed: Seed = None,
    jobs: Jobs = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure how the template moves the false-positive rate."""
    from eexsim.analyses.diversity.templates.job import compare

    if _MODEL_KEY in parse_assignments(assignments):
        raise EexsimError(f"--set {_MODEL_KEY}: give the models to compare as arguments")
    resolved = configure(config, assignments, n=n, seed=seed)
    result = compare(templates, out, config=resolved, jobs=jobs, overwrite=overwrite)
    print("False-positive rates, by method:\n")
    print_table(result.false_positives, digits=3)
    print_report_path(out)


def register(app: typer.Typer) -> None:
    """Add the group."""
    commands = add_group(app, "template", "SALT fits, error floors, SALT3+, standardisation.")
    for command in (fit, floors, learn, standardise, compare):
        commands.command()(command)
