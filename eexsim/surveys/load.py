"""From a name or a file to a survey."""

from __future__ import annotations

import functools

from eexsim.core.errors import EexsimError
from eexsim.surveys.settings import SurveySettings
from eexsim.surveys.survey import Survey
from eexsim.surveys.ztf import bundled_ztf_log


def load_survey(settings: SurveySettings | str = "ztf") -> Survey:
    """The survey that `settings` describe; a text is short for `SurveySettings(log=text)`."""
    if isinstance(settings, str):
        settings = SurveySettings(log=settings)
    return _load(settings.model_dump_json())


@functools.lru_cache(maxsize=4)
def _load(settings_json: str) -> Survey:
    settings = SurveySettings.model_validate_json(settings_json)
    if settings.log != "ztf":
        raise EexsimError(f"survey.log: unknown log {settings.log!r}")
    return Survey([bundled_ztf_log()], settings)
