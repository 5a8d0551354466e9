"""What several commands print."""

from __future__ import annotations

import contextlib
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    import pandas as pd

    from eexsim.campaign.store import Campaign

_INTERRUPTED = 130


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


def print_table(table: pd.DataFrame, digits: int = 4) -> None:
    """A table, and a blank line after it."""
    text = table.to_string(index=False, na_rep="", float_format=f"{{:.{digits}g}}".format)
    print(text, end="\n\n")


def print_report_path(out: Path) -> None:
    """Say where to look."""
    print(f"Report: {out / 'report.html'}")


def print_result(result: Any, out: Path, as_json: bool = False) -> None:
    """A result and where its report is; or, `as_json`, its `summary()` alone."""
    if as_json:
        from eexsim.core.outputs import to_json

        print(to_json(result.summary()))
    else:
        print(result, end="\n\n")
        print_report_path(out)
