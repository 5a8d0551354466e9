"""Options that several commands share."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from eexsim.core.errors import EexsimError

Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="Folder for the results.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace results already in --out.")]
Count = Annotated[int | None, typer.Option("--n", min=1, help="Supernovae to inject.")]
Seed = Annotated[int | None, typer.Option("--seed", min=0, help="Random seed.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", min=1, help="Worker processes. [default: all cores]")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one setting; may be repeated."),
]


def parse_assignments(assignments: list[str] | None) -> dict[str, Any]:
    """`KEY=VALUE` texts as a mapping; a value is read as TOML if it can be, else as text."""
    changes = {}
    for assignment in assignments or []:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise EexsimError(f"--set {assignment}: expected KEY=VALUE, as in population.z_max=0.1")
        try:
            changes[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            changes[key] = text
    return changes
