"""Several surveys' forecasts side by side."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from eexsim.analyses.forecast import figures, wording
from eexsim.analyses.forecast.best import rows_of
from eexsim.analyses.forecast.families import MAIN_SEQUENCE
from eexsim.analyses.forecast.page_tables import (
    COLUMN_LABELS,
    TERMS,
    family_table,
    limits_table,
    redshift_table,
)
from eexsim.analyses.forecast.settings import CHECKED_SIZE, ForecastSettings
from eexsim.analyses.forecast.sweep import Sweep
from eexsim.analyses.forecast.wording import LABELS, readable
from eexsim.core.notebook import bullet_list
from eexsim.core.outputs import to_json
from eexsim.report.page import Page
from eexsim.results import Outputs, Result

_HEADINGS = {"census_supernovae": "AT BEST", "early_coverage": "PUBLISHED METHOD"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Forecast(Result):
    """`table` has a row per survey, or per point of a sweep. Counts are per year.

    `limits` has a row for each family and duration.
    `records` hold each row's resolved configuration, versions and checksums.
    """

    table: pd.DataFrame
    by_redshift: pd.DataFrame
    by_height: pd.DataFrame = field(default_factory=pd.DataFrame)
    by_family: pd.DataFrame = field(default_factory=pd.DataFrame)
    limits: pd.DataFrame = field(default_factory=pd.DataFrame)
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
        figures = readable(table if table["follow_ups"].any() else table.drop(columns="follow_ups"))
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
        shown = (
            "secure_excesses",
            "census_width",
            "companion_upper95",
            "infant_excesses",
            "true_candidates",
        )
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
            "limits": self.limits.to_dict("records"),
            "model_coverage": self.model_coverage.to_dict("records"),
            "runs": self.records,
        }

    def outputs(self) -> Outputs:
        return {
            "forecast.csv": self.table,
            "by_redshift.csv": self.by_redshift,
            "by_height.csv": self.by_height,
            "by_family.csv": self.by_family,
            "limits.csv": self.limits,
            "model_coverage.csv": self.model_coverage,
        }

    def page(self) -> Page:
        page = Page(
            "Early-excess forecast", ", ".join(self.table["survey"].unique()), COLUMN_LABELS
        )
        names = {name: name for name in self.table["survey"]}
        page.table(self.overview(), "Counts per year, with their Monte Carlo errors.", labels=names)
        page.text(*TERMS, " ".join(self.assumptions))
        if len(self.limits):
            self._add_limits(page)
        if self.sweep:
            page.section("Sweep")
            caption = "A survey's points share one redshift range. Bars are Monte Carlo errors."
            page.figure(figures.sweep_figure(self.table, self.sweep.key), "sweep", caption)
        else:
            page.section("Yield and precision")
            page.figure(
                figures.counts_figure(self.table),
                "counts",
                "Bars on points are Monte Carlo errors.",
            )
            page.section("Height")
            caption = (
                "Height is the extra rest-frame g flux above the smooth rise, over the g peak."
            )
            page.figure(figures.height_figure(self.by_height), "height", caption)
            page.section("The published method by redshift")
            caption = (
                "The published method, among the supernovae with early coverage. "
                "Shells with too few of those are in the table only."
            )
            page.figure(figures.redshift_figure(self.by_redshift), "redshift", caption)
            page.table(
                redshift_table(self.by_redshift), "Per year.", {"z_min": ".3f", "z_max": ".3f"}
            )
        page.section("Family")
        page.table(family_table(self.by_family), "Excesses per year, by the model that made them.")
        page.section("Model coverage")
        page.table(
            self.model_coverage,
            "The share of supernovae for which a band is centred beyond the wavelengths that their "
            "model tabulates, and the redshifts at which that happens.",
            {"bluest_rest_wavelength": ".0f", "extrapolated_share": ".0%"}
            | dict.fromkeys(("extrapolated_from_z", "extrapolated_to_z"), ".2f"),
        )
        page.details("Settings, versions and checksums", to_json(self.records))
        return page

    def _add_limits(self, page: Page) -> None:
        share, years = self.settings.r_x, self.settings.years
        page.section("Limits and causes")
        if not self.sweep and len(rows_of(self.limits, MAIN_SEQUENCE)):
            caption = (
                f"If there are none. The legend says when each rules out a share of {share:.0%}, "
                f"the grey line. Open points hold over {CHECKED_SIZE:,} supernovae, and are floors."
            )
            page.figure(figures.limits_figure(self.limits, share), "limits", caption)
        page.table(
            limits_table(self.limits, years),
            f"From {years:g} yr of data. If {share:.0%} of the supernovae have the family's "
            "excess: the width of the 95% interval on that share, and how often the family fits "
            "decisively better than every other and than none.",
        )

    def answer(self) -> str:
        assumed = self.settings.r_x, self.settings.years
        if self.sweep:
            return wording.sweep_answer(self.table, self.sweep.key, *assumed)
        return wording.survey_answer(self.table, *assumed)

    def details(self) -> str:
        return "\n".join([self.overview().to_string(index=False), "", *self.assumptions])

    def _details_html(self) -> str:
        return self.overview().to_html(index=False, escape=True) + bullet_list(self.assumptions)
