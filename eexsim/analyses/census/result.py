"""`Census`: what `census` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from eexsim.analyses.census.report import census_page
from eexsim.analyses.census.tables import DEFINITION, CensusTables
from eexsim.analyses.census.wording import failures, printed, verdict
from eexsim.core.cautions import Cautions
from eexsim.report.page import Page
from eexsim.results import Outputs, Result
from eexsim.rise.stored import POPULATION_FILE, population_text


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Census(CensusTables, Result):
    """A sample's excess fraction, its causes, and whether these can be trusted."""

    shown_as_printed = True

    def findings(self) -> dict[str, Any]:
        """The checks, R_x and the smaller tables."""
        volume, whole = self.per_volume, self.with_rejected
        return {
            **_shares(self),
            "n_supernovae": len(self.supernovae),
            "status": self.supernovae["status"].value_counts().to_dict(),
            "definition": DEFINITION,
            "grid": self.grid,
            "per_volume": None if volume is None else volume.to_dict("records"),
            "early_light": self.early_light.to_dict("records"),
            "population": self.population.set_index("quantity").to_dict("index"),
            "splits": self.splits.to_dict("records"),
            **self.marks.findings(),
            **({"with_rejected": _shares(whole) | {"quotable": whole.quotable}} if whole else {}),
        }

    def outputs(self) -> Outputs:
        """supernovae.csv, r_x.csv, the smooth population, and the rest under tables/."""
        names = "families", "by_parameter", "exclusion", "per_volume", "splits", "early_light"
        tables = {
            name: getattr(self, name)
            for name in (*names, "population", "completeness", "residuals")
        }
        return {
            "supernovae.csv": self.supernovae,
            "r_x.csv": self.curve,
            POPULATION_FILE: population_text(self.population_draws),
            **{f"tables/{name}.csv": table for name, table in tables.items() if table is not None},
        }

    def page(self) -> Page:
        """The report."""
        return census_page(self)

    def answer(self) -> str:
        """The share above 5% of the peak; no number if a check failed."""
        return verdict(self)

    def cautions(self) -> Cautions:
        """The warnings, and each failed check as one that invalidates the census."""
        return Cautions.of([*failures(self), *self.warnings])

    def details(self) -> str:
        """R_x above each height, the families' shares, and how many supernovae count."""
        return printed(self)


def _shares(census: CensusTables) -> dict[str, Any]:
    return {
        "checks": {c.name: {"passed": c.passed, "detail": c.detail} for c in census.checks},
        "n_used": census.n_used,
        "r_x_above": census.r_x_above,
        "r_x_lasting_above": census.r_x_lasting_above,
        "families": census.families.set_index("family").to_dict("index"),
    }
