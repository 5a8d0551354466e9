"""A grid of explosion models: their parameters and their spectral time series."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from eexsim.models.sed import SedCube

FAMILIES = ("nickel", "double_detonation", "companion", "clump")


@dataclass(frozen=True, eq=False, repr=False)
class ModelGrid:
    """Models whose phase is days since explosion, each at its own luminosity.

    Attributes:
        name: `turtls` or `builtin`.
        table: Row i describes series i of `seds`: `model` (unique), `family` (one of `FAMILIES`),
            the family's parameters (NaN for the others') and measured properties.
        checksum: Identifies the files and parameters that the grid was made from.
    """

    name: str
    table: pd.DataFrame
    seds: SedCube
    checksum: str

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        counts = self.table["family"].value_counts(sort=False)
        return f"<ModelGrid {self.name}: {', '.join(f'{n} {f}' for f, n in counts.items())}>"
