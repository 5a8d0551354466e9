"""What counts as an early excess. R_x means nothing without this definition."""

from __future__ import annotations

from typing import Literal

import pandas as pd
from pydantic import Field, model_validator

from eexsim.core.settings import Settings

EARLY_DAYS = 5.0
DEFAULT_THRESHOLD = 0.02


class ExcessDefinition(Settings):
    """The rule that says which models have an early excess."""

    labelling: Literal["physical", "muller-bravo", "magee"] = Field(
        "physical",
        description="physical (extra g flux over the smooth counterpart), muller-bravo or magee.",
    )
    threshold: float = Field(
        DEFAULT_THRESHOLD,
        gt=0,
        lt=1,
        description="Least extra g flux within 5 d, as a share of peak (physical only).",
    )

    @model_validator(mode="after")
    def _threshold_applies(self) -> ExcessDefinition:
        if self.labelling != "physical" and self.threshold != DEFAULT_THRESHOLD:
            raise ValueError(f"the {self.labelling} labelling has no threshold; remove that key")
        return self

    def label(self, table: pd.DataFrame) -> pd.Series:
        """Whether each model of a grid's table has an excess; NA where it is left out.

        A model that comes with its own `stated_excess` keeps it under every labelling.
        """
        if self.labelling == "physical":
            labels = table["excess_share"].astype("Float64") >= self.threshold
        else:
            labels = table[f"label_{self.labelling.replace('-', '_')}"]
        if "stated_excess" in table:
            labels = table["stated_excess"].astype("boolean").fillna(labels)
        return labels.astype("boolean").rename("has_excess")

    def describe(self) -> str:
        """The definition as a phrase, to print beside every R_x."""
        return {
            "physical": f"extra g flux over the model's smooth counterpart of at least "
            f"{100 * self.threshold:g}% of peak within {EARLY_DAYS:g} d of explosion",
            "muller-bravo": "after Müller-Bravo et al.: companions with s = 9.7, and shells whose "
            "g light curve has a bump or shoulder; clumps are left out",
            "magee": "after Magee et al.: all companions and clumps, and 48Cr, 52Fe and 56Ni "
            "shells; 36Ar, 40Ca and 44Ti shells and nickel models with s >= 21 are left out",
        }[self.labelling]
