"""`Fits`: what `fit` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from eexsim.analyses.fit import wording
from eexsim.analyses.fit.posterior import EXCESS_QUANTITIES
from eexsim.analyses.fit.single import Supernova
from eexsim.core.errors import EexsimError
from eexsim.results import Outputs, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from eexsim.report.page import Page

REASONS = {
    "unreadable": "no photometry could be read",
    "no_redshift": "there is no redshift; give one with --z or --catalog",
    "no_bands": "no band lies from 1800 to 9200 A in the rest frame",
    "no_rise": "no supernova stands out of the noise on three visits before 12 d after its peak",
}
_LEADING = ("t_first", "height")
_OTHERS = ("rise_time", "index", "t_peak", *EXCESS_QUANTITIES)
COLUMNS = [
    *("name", "z", "status", "verdict", *_LEADING),
    *(f"{name}_{end}68" for name in _LEADING for end in ("lo", "hi")),
    *("false_alarm", "log10_bayes_factor", "height_limit"),
    *(name + end for name in _OTHERS for end in ("", "_lo68", "_hi68")),
    *("separation_limit_50", "separation_limit_90", "peak_abs_g", "problem"),
]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fits(Result):
    """Verdicts and measurements. `fits["SN2017cbv"]` gives one supernova, with its `draws`.

    Attributes:
        table: A row for every input, as in fits.csv.
        supernovae: Those that were fitted.
        grid: The explosion models behind the physical fits and the injected smooth rises.
    """

    table: pd.DataFrame
    supernovae: list[Supernova]
    grid: str

    def __getitem__(self, name: str) -> Supernova:
        for own in self.supernovae:
            if own.name == name:
                return own
        raise EexsimError(
            f"{name!r} was not fitted. Give a name such as {self.supernovae[0].name!r}."
        )

    @property
    def models(self) -> pd.DataFrame:
        """A row for each parameter of each physical model of each excess, as in models.csv."""
        rows = []
        for own in self.supernovae:
            for cause in own.causes:
                facts = own.name, cause.model, cause.log_evidence, cause.misfit, cause.fits
                numbers = cause.draws.select_dtypes("number").quantile([0.5, 0.15866, 0.84134])
                rows += [(*facts, name, *values) for name, values in numbers.items()]
        facts_columns = ["name", "model", "log_evidence", "misfit", "fits"]
        return pd.DataFrame(rows, columns=[*facts_columns, "parameter", "median", "lo68", "hi68"])

    def findings(self) -> dict[str, Any]:
        """The counts, and each supernova's row and sentence."""
        return {
            "n_supernovae": len(self.table),
            "n_fitted": len(self.supernovae),
            "verdicts": self.table["verdict"].value_counts().to_dict(),
            "answers": {own.name: wording.answer(own) for own in self.supernovae},
            "fits": self.table.to_dict("records"),
            "models": self.models.to_dict("records"),
            "grid": self.grid,
        }

    def outputs(self) -> Outputs:
        """fits.csv and fits.tex; and models.csv, if physical models were fitted."""
        files = {"fits.csv": self.table, "fits.tex": wording.latex_table(self.supernovae)}
        return files if self.models.empty else files | {"models.csv": self.models}

    def figure(self, name: str | None = None) -> Figure:
        """The light curve and fit of the supernova `name`, by default the first."""
        from eexsim.analyses.fit.figures import lightcurve_figure

        return lightcurve_figure(self.supernovae[0] if name is None else self[name])

    def page(self) -> Page:
        """The report."""
        from eexsim.analyses.fit.report import fits_page

        return fits_page(self)

    def answer(self) -> str:
        """One supernova's verdict and its cause, or the tally of several."""
        if len(self.table) > 1:
            return wording.tally(self.table)
        return wording.account(self.supernovae[0])

    def details(self) -> str:
        """The measurements."""
        return wording.printed(self.table, self.supernovae)
