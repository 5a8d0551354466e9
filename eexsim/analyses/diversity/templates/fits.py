"""A sample's SALT fits, as a result."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from eexsim.analyses.diversity.fitted import FittedSample
from eexsim.analyses.diversity.labels import LABELS
from eexsim.analyses.diversity.tables import (
    TableResult,
    passed_coverage,
    unfitted_warnings,
)
from eexsim.analyses.diversity.templates import figures
from eexsim.models.salt import SaltModel
from eexsim.report.page import Page
from eexsim.results import Outputs


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TemplateFits(TableResult):
    """`table` has a row for every supernova, fitted with `model` or not."""

    model: SaltModel

    @classmethod
    def of(cls, sample: FittedSample) -> TemplateFits:
        """Without the detectors' columns, since none has run."""
        table = sample.fits.drop(columns=sample.fits.filter(regex="^flag_").columns)
        failed = table[table["t0"].isna()]
        warnings = tuple(unfitted_warnings(failed["name"], failed["status"]))
        return cls(table=table, model=sample.model, warnings=warnings)

    def answer(self) -> str:
        fitted = self.table["t0"].count()
        return f"Fitted {self.model.name} to {fitted:,} of {len(self.table):,} supernovae."

    def findings(self) -> dict[str, Any]:
        return {
            "n_supernovae": len(self.table),
            "n_fitted": int(self.table["t0"].count()),
            "n_covered": int(passed_coverage(self.table).sum()),
        }

    def outputs(self) -> Outputs:
        return {"fits.csv": self.table}

    def page(self) -> Page:
        page, table = Page("SALT fits", self.model.name, LABELS), self.table
        covered, with_x2 = table[passed_coverage(table)], self.model.n_components > 2
        page.headline(
            {"supernovae": len(table), "fitted": table["t0"].count(), "well covered": len(covered)}
        )
        caption = "The well-covered supernovae."
        page.figure(lambda: figures.parameter_figure(covered, with_x2), "parameters", caption)
        shape = ["x1", "x1_err", *["x2", "x2_err"] * with_x2, "c", "c_err"]
        page.table(table[["name", "z", "status", "t0", "peak_mag", *shape, "chi2", "ndof"]])
        return page
