"""Look at a survey log or a cadence plan."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from eexsim.analyses.folders import claim_folder
from eexsim.core.errors import issue_warnings
from eexsim.core.outputs import versions, write_json
from eexsim.surveys.load import load_survey
from eexsim.surveys.settings import SurveySettings
from eexsim.surveys.summary import sample_survey, summarise

_MAP_POSITIONS = 15_000


def inspect_log(
    log: SurveySettings | str | Path, out: str | Path | None = None, overwrite: bool = False
) -> dict[str, Any]:
    """A survey's summary. With `out`, also write summary.json and report.html with its figures."""
    survey = load_survey(log)
    folder = None if out is None else claim_folder(out, "logs inspect", overwrite)
    summary = summarise(survey, sample_survey(survey))
    summary |= {"settings": survey.settings.model_dump(mode="json"), "versions": versions()}
    if folder is not None:
        from eexsim.analyses.logs.report import survey_page

        write_json(summary, folder / "summary.json")
        survey_page(survey, sample_survey(survey, _MAP_POSITIONS), summary).write(
            folder / "report.html"
        )
    issue_warnings(survey.warnings)
    return summary
