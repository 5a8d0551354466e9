"""`eexsim init`."""

from __future__ import annotations

from typing import Annotated

import typer

from eexsim.cli.options import Assignments, parse_assignments


def init(
    preset: Annotated[
        str, typer.Argument(metavar="[PRESET]", help="ztf, ztf-builtin or a TOML file.")
    ] = "ztf",
    assignments: Assignments = None,
) -> None:
    """Print a commented TOML configuration with every setting."""
    from eexsim.config import load_config
    from eexsim.core.toml import to_toml

    print(to_toml(load_config(preset, parse_assignments(assignments))), end="")


def register(app: typer.Typer) -> None:
    app.command()(init)
