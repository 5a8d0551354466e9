"""`Census`: what `census` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from eexsim.analyses.census.checks import Check
from eexsim.analyses.census.estimate import QUANTILES
from eexsim.analyses.census.hierarchy import Learned
from eexsim.analyses.census.injection import Calibration
from eexsim.analyses.census.sample import USED
from eexsim.analyses.census.settings import THRESHOLDS
from eexsim.core.cautions import Cautions
from eexsim.results import Outputs, Result

if TYPE_CHECKING:
    from eexsim.report.page import Page

DEFINITION = (
    "Height is the largest extra rest-frame g flux above the smooth rise in the first 5 d, over "
    "the g peak. R_x is the share of supernovae above a height."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Census(Result):
    """A sample's excess fraction, and whether it can be trusted.

    Attributes:
        curve: R_x against height, with its intervals, systematic errors included.
        undecided: For each threshold at which R_x is not constrained, the reason.
        checks: Each has a `name`, `passed` and `detail`.
        supernovae: A row for every input.
        splits: R_x by sample, subtype, x1, host mass and redshift.
        population: The smooth rises' rise time, index and colours.
        families: The share of the sample that each family of explosion models can make up.
        calibration: What the injections lost, and its `completeness` table.
        residuals: The sample's mean residual on each early day.
        grid: The explosion models that were injected.
    """

    curve: pd.DataFrame
    undecided: dict[float, str]
    checks: list[Check]
    supernovae: pd.DataFrame
    splits: pd.DataFrame
    population: pd.DataFrame
    families: pd.DataFrame
    calibration: Calibration
    residuals: pd.DataFrame
    grid: str
    fits: Learned

    @property
    def n_used(self) -> int:
        """How many supernovae count."""
        return int((self.supernovae["status"] == USED).sum())

    @property
    def quotable(self) -> bool:
        """Whether every check passed."""
        return all(check.passed for check in self.checks)

    @property
    def r_x_above(self) -> dict[str, dict[str, Any]]:
        """By threshold, such as "0.05": the median, the intervals, and `constrained`."""
        rows = self.curve.set_index("height")
        return {
            f"{height:g}": {key: float(rows.loc[height, key]) for key in QUANTILES}
            | {"constrained": height not in self.undecided}
            for height in THRESHOLDS
        }

    def findings(self) -> dict[str, Any]:
        """The checks, R_x and the smaller tables."""
        kept, bias = self.calibration.kept, self.calibration.log_bias
        return {
            "checks": {c.name: {"passed": c.passed, "detail": c.detail} for c in self.checks},
            "n_supernovae": len(self.supernovae),
            "n_used": self.n_used,
            "status": self.supernovae["status"].value_counts().to_dict(),
            "r_x_above": self.r_x_above,
            "definition": DEFINITION,
            "calibration": {
                "share_counted": kept[0],
                "share_counted_err": kept[1],
                "log_height_bias": bias[0],
                "log_height_bias_err": bias[1],
            },
            "grid": self.grid,
            "families": self.families.set_index("family").to_dict("index"),
            "population": self.population.set_index("quantity").to_dict("index"),
            "splits": self.splits.to_dict("records"),
        }

    def outputs(self) -> Outputs:
        """supernovae.csv, r_x.csv, and the rest under tables/."""
        return {
            "supernovae.csv": self.supernovae,
            "r_x.csv": self.curve,
            "tables/splits.csv": self.splits,
            "tables/population.csv": self.population,
            "tables/families.csv": self.families,
            "tables/completeness.csv": self.calibration.completeness,
            "tables/residuals.csv": self.residuals,
        }

    def page(self) -> Page:
        """The report."""
        from eexsim.analyses.census.report import census_page

        return census_page(self)

    def answer(self) -> str:
        """The share above 5% of the peak; no number if a check failed."""
        from eexsim.analyses.census.wording import verdict

        return verdict(self)

    def cautions(self) -> Cautions:
        """The warnings, and each failed check as one that invalidates the census."""
        from eexsim.analyses.census.wording import failures

        return Cautions.of([*failures(self), *self.warnings])

    def details(self) -> str:
        """R_x above each height, and how many supernovae count."""
        from eexsim.analyses.census.wording import printed

        return printed(self)
