"""The physical families that `census`, `fit` and `forecast` weigh, beside the user's own."""

from __future__ import annotations

from eexsim.models.families.shocks import circumstellar_family, companion_family
from eexsim.models.families.tabulated import grid_families
from eexsim.models.family import Family


def physical_families(grid: str) -> list[Family]:
    """Companions, circumstellar matter, and the helium shells and clumps of `grid`."""
    return [companion_family(), circumstellar_family(), *grid_families(grid)]
