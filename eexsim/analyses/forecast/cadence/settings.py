"""What a cadence search tries."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from eexsim.analyses.forecast.settings import ForecastSettings

INJECTIONS = 14_000  # for each finalist


class CadenceSettings(ForecastSettings):
    """A forecast's settings, and the plans among which to search. The area pays for each."""

    hours: float | None = Field(
        None, gt=0, le=4400, description="Hours a year, overheads included; by default the plan's."
    )
    revisits: tuple[Annotated[float, Field(ge=1, le=365)], ...] = Field(
        (1, 2, 3, 5), min_length=1, description="Open nights between visits."
    )
    exposure_times: tuple[Annotated[float, Field(gt=0, le=36_000)], ...] = Field(
        (), description="Seconds; by default half, once and three times the plan's."
    )
    bands: tuple[str, ...] = Field(
        (), description='Visits, such as "g r"; by default the plan\'s own, and g, r and both.'
    )
    limit_on: str | None = Field(
        None, description="Also seek the tightest limit on this family, or on companion:SEPARATION."
    )
    finalists: int = Field(
        3, ge=1, le=20, description="Plans kept for each goal, to be measured afresh."
    )
