"""`Fits`: what `fit` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from eexsim.analyses.fit import latex, wording
from eexsim.analyses.fit.posterior import EXCESS_QUANTITIES
from eexsim.analyses.fit.supernova import LEVELS, Supernova
from eexsim.core.errors import EexsimError
from eexsim.core.outputs import safe_file_stem
from eexsim.marks import Marks
from eexsim.photometry.lightcurves import LightCurves
from eexsim.results import Outputs, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from eexsim.report.page import Page

_LEADING = ("t_first", "height")
_OTHERS = ("rise_time", "index", "t_peak", *EXCESS_QUANTITIES)
COLUMNS = [
    *("name", "z", "status", "verdict", *_LEADING),
    *(f"{name}_{end}68" for name in _LEADING for end in ("lo", "hi")),
    *("false_alarm", "log10_bayes_factor", "height_limit"),
    *(name + end for name in _OTHERS for end in ("", "_lo68", "_hi68")),
    *("separation_limit_50", "separation_limit_90", "peak_abs_g", "problem"),
    *(f"limit_{name}_{end}" for name in ("duration", "age") for end in ("from", "to")),
    *("excess_bands", "start", "start_colour", "start_colour_err", "flags"),
]

_MODEL_COLUMNS = [
    *("name", "model", "log_evidence", "misfit", "fits", "parameter", "median", "lo68", "hi68"),
    *("bands", "log_evidence_shared"),
]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fits(Result):
    """Verdicts and measurements. `fits["SN2017cbv"]` gives one supernova, with its `draws`.

    Attributes:
        table: A row for every input, as in fits.csv.
        supernovae: Those that were fitted.
        grid: The explosion models behind the physical fits and the injected smooth rises.
        lightcurves: Every input, less any masked rows.
        marks: Those that were given.
    """

    table: pd.DataFrame
    supernovae: list[Supernova]
    grid: str
    lightcurves: LightCurves
    marks: Marks
    shown_as_printed = True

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
                more = " ".join(own.bands_of(cause)), cause.log_evidence_shared
                numbers = cause.draws.select_dtypes("number")
                found = [(name, *values.quantile(LEVELS)) for name, values in numbers.items()]
                rows += [(*facts, *x, *more) for x in found or [("", np.nan, np.nan, np.nan)]]
        return pd.DataFrame(rows, columns=_MODEL_COLUMNS)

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
            **self.marks.findings(),
        }

    def outputs(self) -> Outputs:
        """The tables, and each supernova's draws and what it excludes."""
        files: dict[str, pd.DataFrame | str] = {"fits.csv": self.table}
        files["fits.tex"] = latex.measurements(self.supernovae)
        if not self.models.empty:
            files |= {"models.csv": self.models, "models.tex": latex.models(self.supernovae)}
        for own in self.supernovae:
            stem = safe_file_stem(own.name)
            files[f"draws/{stem}.csv"] = own.draws
            for cause in own.causes:
                files[f"draws/{stem}_{safe_file_stem(cause.model)}.csv"] = cause.draws
            if own.exclusion:
                heights, companions = own.exclusion.tables()
                files[f"limits/{stem}_heights.csv"] = heights
                files[f"limits/{stem}_companions.csv"] = companions
        return files

    def figure(self, name: str | None = None) -> Figure:
        """The light curve and fit of the supernova `name`, by default the first."""
        from eexsim.analyses.fit.lightcurve_figure import lightcurve_figure

        return lightcurve_figure(self.supernovae[0] if name is None else self[name])

    def page(self) -> Page:
        """The report."""
        from eexsim.analyses.fit.report import fits_page

        return fits_page(self.table, self.supernovae, self.lightcurves, self.marks, self.grid)

    def answer(self) -> str:
        """One supernova's verdict and its cause, or the tally of several."""
        if len(self.table) > 1:
            return wording.tally(self.table)
        return wording.account(self.supernovae[0])

    def details(self) -> str:
        """The measurements."""
        return wording.printed(self.table, self.supernovae)
