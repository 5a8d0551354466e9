"""`eexsim export`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from eexsim.cli.options import RunDir


def export(
    run_dir: RunDir,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .parquet or .ecsv file.")],
    columns: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Only these columns.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
) -> None:
    """Write a campaign's detections and truth as one table."""
    from eexsim.workflows.export import export

    names = None if columns is None else [name.strip() for name in columns.split(",")]
    print(f"Wrote {export(run_dir, out, names, overwrite)}")


def register(app: typer.Typer) -> None:
    app.command()(export)
