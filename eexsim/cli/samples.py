"""Options of the commands that start from users' light curves."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Photometry files or folders; ztf-dr1 or ztf-dr2."),
]
Catalog = Annotated[
    Path | None,
    typer.Option("--catalog", metavar="FILE", help="Names, redshifts, positions, subtypes."),
]
Redshift = Annotated[float | None, typer.Option("--z", help="Redshift, where none is given.")]
ConfigOption = Annotated[
    str, typer.Option("--config", metavar="CONFIG", help="A TOML file or a preset.")
]
