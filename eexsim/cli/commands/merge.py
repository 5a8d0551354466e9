"""`eexsim merge`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from eexsim.cli.options import Out, Overwrite
from eexsim.cli.printing import print_campaign


def merge(
    shards: Annotated[
        list[Path], typer.Argument(metavar="SHARD_DIR...", help="The folders of all N shards.")
    ],
    out: Out,
    overwrite: Overwrite = False,
) -> None:
    """Join the shards of `run --shard I/N` into one campaign."""
    from eexsim.workflows.merge import merge

    print_campaign(merge(shards, out, overwrite), out)


def register(app: typer.Typer) -> None:
    app.command()(merge)
