"""Options and printing that the `subtypes` and `template` commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from eexsim.cli.options import parse_assignments
from eexsim.core.errors import EexsimError

if TYPE_CHECKING:
    import pandas as pd

    from eexsim.campaign.config import Config
    from eexsim.core.settings import Settings

AnySettings = TypeVar("AnySettings", bound="Settings")

Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Photometry files or folders; ztf-dr1 or ztf-dr2."),
]
Catalog = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Names, redshifts, positions, subtypes.")
]
Redshift = Annotated[float | None, typer.Option("--z", help="Redshift, where none is given.")]
ConfigOption = Annotated[str, typer.Option("--config", help="A TOML file or a preset.")]
Supernovae = Annotated[
    Path,
    typer.Argument(
        metavar="DIR_OR_TABLE", help="The folder of `detect` or `template fit`, or a catalogue."
    ),
]

# The parts of the configuration that a job reads; --set refuses the rest, which would do nothing.
_CUT_KEYS = (
    "cosmology",
    "bands",
    *(
        f"detector.{key}"
        for key in ("coverage", "error_floors", "default_error_floor", "night_start")
    ),
)
FIT_KEYS = (*_CUT_KEYS, "input", "detector.salt_fit", "detector.correct_milky_way")
EFFICIENCY_KEYS = (
    *_CUT_KEYS,
    "survey",
    "noise",
    *(f"population.{key}" for key in ("z_min", "z_max", "milky_way_dust", "salt.model")),
)


def group(app: typer.Typer, name: str, summary: str) -> typer.Typer:
    """A new group of commands under `app`."""
    commands = typer.Typer(help=summary, no_args_is_help=True, rich_markup_mode=None)
    app.add_typer(commands, name=name)
    return commands


def settings_of(kind: type[AnySettings], assignments: list[str] | None) -> AnySettings:
    """A job's settings, for a command that takes no configuration."""
    return kind().replace(parse_assignments(assignments), "--set")


def configure(
    kind: type[AnySettings],
    source: str,
    assignments: list[str] | None,
    keys: tuple[str, ...] = FIT_KEYS,
    **options: Any,
) -> tuple[AnySettings, Config]:
    """A job's settings and the configuration, each with its share of `--set` and of `options`."""
    from eexsim.campaign.config import Config, load_config

    changes = parse_assignments(assignments)
    for key, value in options.items():
        if value is not None and changes.setdefault(key, value) != value:
            raise EexsimError(f"an option and --set {key} disagree: give only one")
    own, of_config = {}, {}
    for key, value in changes.items():
        table = key.partition(".")[0]
        if key in kind.model_fields or table not in Config.model_fields:
            own[key] = value
        elif any(f"{key}.".startswith(f"{known}.") for known in keys):
            of_config[key] = value
        else:
            raise EexsimError(
                f"--set {key} has no effect here. Use {', '.join([*kind.model_fields, *keys])}."
            )
    return kind().replace(own, "--set"), load_config(source, of_config)


def show(table: pd.DataFrame, digits: int = 4) -> None:
    """Print a table, and a blank line after it."""
    text = table.to_string(index=False, na_rep="", float_format=f"{{:.{digits}g}}".format)
    print(text, end="\n\n")


def show_report(out: Path) -> None:
    """Say where to look."""
    print(f"Report: {out / 'report.html'}")
