"""Options and messages that the campaign commands share."""

from __future__ import annotations

import contextlib
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eexsim.cli.options import parse_assignments
from eexsim.core.errors import EexsimError

if TYPE_CHECKING:
    from eexsim.campaign.config import Config
    from eexsim.campaign.store import Campaign

ConfigArgument = Annotated[
    str, typer.Argument(metavar="CONFIG", help="A TOML file, or a preset: ztf or ztf-builtin.")
]
RunDir = Annotated[Path, typer.Argument(metavar="RUN_DIR", help="The folder of a campaign.")]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Compute on this Dask scheduler."),
]

_INTERRUPTED = 130


def configure(source: str, assignments: list[str] | None, **options: Any) -> Config:
    """The configuration with `--set` and with the `options` that were given."""
    from eexsim.campaign.config import load_config

    changes = parse_assignments(assignments)
    for key, value in options.items():
        if value is not None and changes.setdefault(key, value) != value:
            option = key.rpartition(".")[2].replace("_", "-")
            raise EexsimError(f"--{option} and --set {key} disagree: give only one")
    return load_config(source, changes)


@contextlib.contextmanager
def resumable() -> Iterator[None]:
    """Turn Ctrl-C into a note on how to carry on."""
    try:
        yield
    except KeyboardInterrupt:
        again = "the command, without --overwrite," if "--overwrite" in sys.argv else "the command"
        print(f"Interrupted. Finished blocks are kept: repeat {again} to resume.", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None


def print_campaign(campaign: Campaign, out: Path) -> None:
    """A campaign's counts by group, and what to do next."""
    survey = campaign.provenance["simulation"]["survey"]
    print(f"Injected {len(campaign):,} supernovae into {survey}. {campaign.warnings[0]}")
    if len(campaign):
        print(f"\n{campaign.counts().to_string(index=False)}\n")
    if campaign.shard.total > 1:
        print(f"Wrote shard {campaign.shard} to {out}. Join all shards with: eexsim merge")
    else:
        print(f"Wrote campaign.h5, summary.json and report.html to {out}")
        print(f"Next: eexsim rate {shlex.quote(str(out))} --detections DIR")
