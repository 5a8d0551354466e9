"""Look at a survey log or a cadence plan."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from eexsim.core.errors import issue_warnings
from eexsim.core.outputs import versions
from eexsim.results import Job, Out, write_report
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
    summary = {"command": job.command, **summarise(survey, sample_survey(survey))}
    summary |= {"settings": survey.settings.model_dump(mode="json"), "versions": versions()}
    if out is not None:
        from eexsim.analyses.logs.report import survey_page

        page = survey_page(survey, sample_survey(survey, _MAP_POSITIONS), summary)
        with job.writing() as folder:
            write_report(folder, summary, page)
    issue_warnings(survey.warnings)
    return summary
