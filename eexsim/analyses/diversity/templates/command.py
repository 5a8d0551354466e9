"""`eexsim template`."""

from __future__ import annotations

from typing import Annotated, Any

import typer

from eexsim.analyses.diversity.options import Supernovae, configure_job, settings_of
from eexsim.analyses.diversity.templates import CONFIG_NAME, DEFAULT_BASE, MODEL_NAME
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
    SettingsFile,
    configure,
    parse_assignments,
)
from eexsim.cli.printing import print_report_path, print_result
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
    _, resolved = configure_job(Settings, None, config, assignments, **options)
    print_result(fit(paths, out, catalog=catalog, z=z, config=resolved, overwrite=overwrite), out)


def floors(
    paths: Paths,
    out: Out,
    catalog: Catalog = None,
    z: Redshift = None,
    config: ConfigOption = "ztf",
    file: SettingsFile = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure each band's error floor from SALT residuals."""
    from eexsim.analyses.diversity.templates.job import FloorSettings, floors
    from eexsim.core.toml import toml_value

    settings, resolved = configure_job(FloorSettings, file, config, assignments)
    result = floors(
        paths, out, catalog=catalog, z=z, config=resolved, settings=settings, overwrite=overwrite
    )
    print(result, end="\n\n")
    print(f"To use them, give {out / CONFIG_NAME} as the configuration, or paste under [detector]:")
    print(f"error_floors = {toml_value(result.error_floors)}")
    print_report_path(out)


def learn(
    paths: Paths,
    out: Out,
    base: Annotated[
        str, typer.Option(help="The SALT3 model whose M0 and M1 are kept.")
    ] = DEFAULT_BASE,
    catalog: Catalog = None,
    z: Redshift = None,
    config: ConfigOption = "ztf",
    file: SettingsFile = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Learn a second component, and write a SALT3+ model."""
    from eexsim.analyses.diversity.templates.job import LearnSettings, learn

    if _MODEL_KEY in parse_assignments(assignments):
        raise EexsimError(f"--set {_MODEL_KEY}: give the model to start from as --base")
    settings, resolved = configure_job(LearnSettings, file, config, assignments)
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
    print(f"{result}\nModel: {out / MODEL_NAME}")
    print_report_path(out)


def standardise(
    fits: Supernovae,
    out: Out,
    config: Annotated[
        str | None, typer.Option(help="Template, priors and cosmology. [default: the folder's]")
    ] = None,
    file: SettingsFile = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit the Tripp relation, the colours and the population."""
    from eexsim.analyses.diversity.templates.job import standardise
    from eexsim.analyses.diversity.templates.standardise import StandardiseSettings

    settings = settings_of(StandardiseSettings, file, assignments)
    result = standardise(fits, out, config=config, settings=settings, overwrite=overwrite)
    print(result)
    if result.population:
        print(f"\nThe population, ready to inject: {out / CONFIG_NAME}")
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
    print_result(result, out)


def register(app: typer.Typer) -> None:
    """Add the group."""
    commands = add_group(app, "template", "SALT fits, error floors, SALT3+, standardisation.")
    for command in (fit, floors, learn, standardise, compare):
        commands.command()(command)
