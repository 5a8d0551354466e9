"""`eexsim fit`."""

from typing import Annotated

import typer

from eexsim.cli.options import (
    Assignments,
    Catalog,
    ConfigOption,
    Jobs,
    Out,
    Overwrite,
    Paths,
    Redshift,
    Seed,
    SettingsFile,
    configure,
    option,
)
from eexsim.cli.printing import print_result
from eexsim.cli.reading import Reading, with_reading_options
from eexsim.core.errors import EexsimError

Masks = Annotated[
    list[str] | None, option("--mask", "FROM:TO", "Leave out these MJDs; may be repeated.")
]
Models = Annotated[
    bool | None,
    typer.Option("--models/--no-models", help="Fit physical models. [default: for up to 10]"),
]


def _span(text: str) -> tuple[float, float]:
    try:
        start, stop = map(float, text.split(":"))
    except ValueError:
        raise EexsimError(f"--mask {text}: expected two MJDs, as in 58340.5:58342") from None
    return start, stop


@with_reading_options
def fit(
    paths: Paths,
    out: Out,
    reading: Reading,
    catalog: Catalog = None,
    z: Redshift = None,
    mask: Masks = None,
    models: Models = None,
    seed: Seed = None,
    jobs: Jobs = None,
    settings: SettingsFile = None,
    config: ConfigOption = "ztf",
    assignments: Assignments = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure one supernova's excess, and what made it.

    A supernova's files from several telescopes are fitted together.
    """
    from eexsim.analyses.fit.job import fit

    result = fit(
        paths,
        out,
        catalog=catalog,
        z=z,
        mask=[_span(text) for text in mask] if mask else None,
        models=models,
        seed=seed,
        jobs=jobs,
        settings=settings,
        config=configure(config, assignments, **reading),
        overwrite=overwrite,
    )
    print_result(result, out)


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(fit)
