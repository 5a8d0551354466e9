"""Several surveys' forecasts side by side."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.analyses.forecast.sweep import Sweep
from eexsim.analyses.forecast.yields import INFANT_DAYS, YOUNG_DAYS
from eexsim.core.notebook import bullet_list
from eexsim.results import Outputs, Result

if TYPE_CHECKING:
    from eexsim.report.page import Page

LABELS = {
    "supernovae": "supernovae",
    "detected": "detected",
    "young": f"detected within {YOUNG_DAYS:g} d",
    "infant_excesses": f"excesses detected within {INFANT_DAYS:g} d",
    "census_supernovae": "in the census",
    "census_excesses": "of those, with an excess",
    "secure_excesses": "secure excesses",
    "secure_by_chance": "of those, by chance",
    "beyond_chance": "secure excesses beyond chance",
    "false_alarms": "false alarms beside them",
    "census_r_x": "pulses above 5%, assumed",
    "census_width": "census width",
    "early_coverage": "with early coverage",
    "true_candidates": "true candidates",
    "false_candidates": "false candidates",
    "purity": "purity",
    "efficiency": "efficiency",
    "false_positive_rate": "false-positive rate",
    "r_x_width": "R_x width",
    "r_x_width_counting": "R_x width, counting only",
}
_SHARES = (
    *("census_r_x", "census_width", "purity", "efficiency", "false_positive_rate"),
    *("r_x_width", "r_x_width_counting"),
)
_HEADINGS = {"census_supernovae": "AT BEST", "early_coverage": "PUBLISHED METHOD"}


def _with_error(value: float, error: float, percent: bool) -> str:
    if np.isnan(value):
        return "-"
    scale, unit = (100, "%") if percent else (1, "")
    size = scale * (error if error > 0 else value / 10)
    digits = int(np.clip(-np.floor(np.log10(size / 3)), 0, 3)) if size > 0 else 0
    spread = f" +- {scale * error:,.{digits}f}" if error > 0 else ""
    return f"{scale * value:,.{digits}f}{spread}{unit}"


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """The figures of `table` as text with their errors, under their labels."""
    return pd.DataFrame(
        {
            label: [
                _with_error(row[name], row.get(f"{name}_err", 0), name in _SHARES)
                for row in table.to_dict("records")
            ]
            for name, label in LABELS.items()
            if name in table
        }
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Forecast(Result):
    """`table` has a row per survey, or per point of a sweep. Counts are per year.

    `records` hold each row's resolved configuration, versions and checksums.
    """

    table: pd.DataFrame
    by_redshift: pd.DataFrame
    by_height: pd.DataFrame = field(default_factory=pd.DataFrame)
    by_family: pd.DataFrame = field(default_factory=pd.DataFrame)
    model_coverage: pd.DataFrame
    settings: ForecastSettings
    sweep: Sweep | None
    assumptions: tuple[str, ...]
    records: tuple[dict[str, Any], ...]

    def overview(self) -> pd.DataFrame:
        """The table as people read it: surveys in columns, or a sweep's points in rows."""
        table = self.table
        about = {
            "area (deg2)": table["area_deg2"].map("{:,.0f}".format),
            "z up to": table["z_max"].map("{:g}".format),
        }
        figures = readable(table)
        if self.sweep is None:
            for first, heading in _HEADINGS.items():
                figures.insert(list(figures).index(LABELS[first]), heading, "")
            rows = pd.concat([table[["kind"]].assign(**about), figures], axis=1).T
            return (
                rows.set_axis(table["survey"], axis=1)
                .rename_axis(columns=None)
                .reset_index(names="per year")
            )
        point = table[["survey", "trade"]].assign(**{self.sweep.key: table["value"].astype(str)})
        about["exposure (s)"] = table["exposure_time"].map("{:.3g}".format).replace("nan", "-")
        about["hours a year"] = table["hours_per_year"].map("{:,.0f}".format).replace("nan", "-")
        shown = ("secure_excesses", "census_width", "infant_excesses", "true_candidates")
        return pd.concat([point.assign(**about), figures[[LABELS[k] for k in shown]]], axis=1)

    def findings(self) -> dict[str, Any]:
        return {
            "forecast": self.settings.model_dump(mode="json"),
            "sweep": self.sweep and {"key": self.sweep.key, "values": list(self.sweep.values)},
            "assumptions": self.assumptions,
            "surveys": self.table.to_dict("records"),
            "by_redshift": self.by_redshift.to_dict("records"),
            "by_height": self.by_height.to_dict("records"),
            "by_family": self.by_family.to_dict("records"),
            "model_coverage": self.model_coverage.to_dict("records"),
            "runs": self.records,
        }

    def outputs(self) -> Outputs:
        return {
            "forecast.csv": self.table,
            "by_redshift.csv": self.by_redshift,
            "by_height.csv": self.by_height,
            "by_family.csv": self.by_family,
            "model_coverage.csv": self.model_coverage,
        }

    def page(self) -> Page:
        from eexsim.analyses.forecast.report import forecast_page

        return forecast_page(self)

    def answer(self) -> str:
        return "These are the yields in a year."

    def details(self) -> str:
        return "\n".join([self.overview().to_string(index=False), "", *self.assumptions])

    def _repr_html_(self) -> str:
        notes = bullet_list([*self.assumptions, *self.warnings])
        return self.overview().to_html(index=False, escape=True) + notes
