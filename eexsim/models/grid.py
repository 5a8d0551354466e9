"""A grid of explosion models: their parameters and their spectral time series."""

from __future__ import annotations

import html
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eexsim.data.cache import fingerprint
from eexsim.data.locations import MODEL_GRIDS
from eexsim.models.sed import SedCube

FAMILIES = ("nickel", "double_detonation", "companion", "clump")
GridName = Literal["turtls", "turtls-spectra", "builtin"]
GRID_NAMES: tuple[str, ...] = get_args(GridName)

BUILTIN_FILE = MODEL_GRIDS / "builtin.toml"
BUILTIN_WARNING = (
    "The built-in grids are grey diffusion models, not radiative transfer. Before publishing, "
    "repeat this with TURTLS (eexsim data fetch turtls)."
)

# Days since explosion. The nodes include every TURTLS epoch up to 8 d, and both last epochs.
PHASE = np.concatenate(
    [
        np.arange(0, 8.1, 0.25),
        np.arange(8.25, 24.3, 0.5),
        [24.5],
        np.arange(25, 40.1, 1),
        np.arange(42, 70.1, 2),
        np.arange(75, 120.1, 5),
    ]
)


@dataclass(frozen=True, eq=False, repr=False)
class ModelGrid:
    """Models whose phase is days since explosion, each at its own luminosity.

    Attributes:
        name: One of `GRID_NAMES`, or the name of a user's own series.
        table: Row i describes series i of `seds`: `model` (unique), `family` (one of `FAMILIES`),
            the family's parameters (NaN for the others') and measured properties.
        checksum: Identifies the files and parameters that the grid was made from.
        description: One sentence for reports: which models, and how their spectra were obtained.
        warnings: Warnings that every result from this grid should carry.
    """

    name: str
    table: pd.DataFrame
    seds: SedCube
    checksum: str
    description: str = ""
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        counts = self.table["family"].value_counts(sort=False)
        return f"<ModelGrid {self.name}: {', '.join(f'{n} {f}' for f, n in counts.items())}>"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self.description)}</p>{self.table.to_html(max_rows=10)}"

    def take(self, which: ArrayLike) -> ModelGrid:
        """The models picked by indices or by a mask."""
        rows = np.atleast_1d(np.arange(len(self))[np.asarray(which)])
        return replace(
            self,
            table=self.table.iloc[rows].reset_index(drop=True),
            seds=SedCube(self.seds.phase, self.seds.flux[rows], self.seds.wave_range[rows]),
            checksum=fingerprint(self.checksum, str(rows.tolist())),
        )
