"""Look at a survey log or a cadence plan."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from eexsim.core.cautions import Cautions
from eexsim.core.errors import issue_warnings
from eexsim.core.outputs import versions
from eexsim.results import Job, Out, opening_keys, write_report
from eexsim.surveys.load import load_survey
from eexsim.surveys.settings import SurveySettings
from eexsim.surveys.summary import sample_survey, summarise

_MAP_POSITIONS = 15_000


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
    found, cautions = summarise(survey, sample_survey(survey)), Cautions.of(survey.warnings)
    answer = _in_words(survey.name, found)
    summary = {"command": job.command, **opening_keys(answer, cautions), **found}
    summary |= {"settings": survey.settings.model_dump(mode="json"), "versions": versions()}
    if out is not None:
        from eexsim.analyses.logs.report import survey_page

        page = survey_page(survey, sample_survey(survey, _MAP_POSITIONS), summary)
        page.open_with(answer, cautions)
        with job.writing() as folder:
            write_report(folder, summary, page)
    issue_warnings(cautions.lines())
    return summary


def _in_words(name: str, found: dict[str, Any]) -> str:
    area, gap = found["area_deg2"], found["median_gap_days"]
    where = f" of {area:,.0f} deg2" if area > 0 else ""
    cadence = f" The median gap between a position's nights is {gap:.0f} d." if gap > 0 else ""
    days = found["mjd_max"] - found["mjd_min"]
    return f"{name} has {found['n_exposures']:,} exposures{where} in {days:,.0f} days.{cadence}"
