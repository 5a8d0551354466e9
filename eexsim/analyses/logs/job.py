"""Look at a survey log or a cadence plan."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from eexsim.core.outputs import to_json
from eexsim.report.page import Page
from eexsim.results import Job, Out, Result
from eexsim.surveys.load import load_survey
from eexsim.surveys.settings import SurveySettings
from eexsim.surveys.summary import SEASON_GAP, exposure_depths, sample_survey, summarise
from eexsim.surveys.survey import Survey

_MAP_POSITIONS = 15_000
_LABELS = {
    "n_exposures": "Exposures",
    "median_depth": "Median depth (mag)",
    "median_nightly_depth": "Of a night (mag)",
    "median_gap_days": "Median gap (days)",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LogSummary(Result):
    """What `summarise` has `found` in a survey."""

    survey: Survey
    found: dict[str, Any]

    def answer(self) -> str:
        area, gap = self.survey.area, self.found["median_gap_days"]
        where = f" of {area:,.0f} deg2" if area > 0 else ""
        cadence = f" The median gap between a position's nights is {gap:.0f} d." if gap > 0 else ""
        n, days = self.found["n_exposures"], self.survey.mjd_max - self.survey.mjd_min
        return f"{self.survey.name} has {n:,} exposures{where} in {days:,.0f} days.{cadence}"

    def findings(self) -> dict[str, Any]:
        return self.found

    def page(self) -> Page:
        from eexsim.analyses.logs.figures import cadence_figure, sky_figure
        from eexsim.report.charts import band_histograms

        survey, found, sample = self.survey, self.found, sample_survey(self.survey, _MAP_POSITIONS)
        page = Page(survey.name, " + ".join(log.format for log in survey.logs), _LABELS)
        page.headline(
            {
                "exposures": found["n_exposures"],
                "MJD": f"{survey.mjd_min:.0f} to {survey.mjd_max:.0f}",
                "area, deg2": f"{survey.area:,.0f}",
                "median gap, days": f"{found['median_gap_days']:.0f}",
            }
        )
        for plan in filter(None, (log.plan for log in survey.logs)):
            page.text(". ".join(filter(None, [plan.description, *plan.sources])))
        table = pd.DataFrame({"band": band, **row} for band, row in found["by_band"].items())
        page.table(table, "Depths are 5-sigma AB, with any offsets applied.")
        page.section("Sky")
        caption = "Random positions on the footprint, outside chip gaps."
        page.figure(sky_figure(sample), "sky", caption)
        page.section("Cadence")
        caption = f"Gaps over {SEASON_GAP:.0f} days lie between seasons and are left out."
        page.figure(cadence_figure(survey, sample, found["bands"]), "cadence", caption)
        page.section("Depth")
        figure = band_histograms(exposure_depths(survey), "5-sigma depth (AB mag)")
        page.figure(figure, "depth", "Single exposures, with any offsets applied.")
        page.details("Each log", to_json(found["logs"]))
        return page


def inspect_log(
    log: SurveySettings | str | Path, out: Out = None, overwrite: bool = False
) -> dict[str, Any]:
    """Summarise an observing log or a cadence plan.

    Args:
        log: A name, a log or plan file, `a+b`, or a configuration's `survey`.
        out, overwrite: As for `detect`. The report has the sky map, the cadence and the depths.

    Returns:
        What summary.json holds: the span, the area, and each band's depth and cadence.

    Example:
        api.inspect_log("ls4")["by_band"]
    """
    job = Job("logs inspect", out, overwrite)
    survey = load_survey(log)
    result = LogSummary(
        survey=survey,
        found=summarise(survey, sample_survey(survey)),
        warnings=tuple(survey.warnings),
        record={"settings": survey.settings.model_dump(mode="json")},
    )
    return job.finish(result).summary()
