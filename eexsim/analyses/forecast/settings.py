"""What a forecast assumes, beyond a campaign's configuration."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import Field, model_validator

from eexsim.core.settings import Settings
from eexsim.detect.registry import Flag

INJECTIONS = 30_000  # a survey; few are flagged, so a campaign's default would be mostly noise
FEWEST, CHECKED_SIZE = 5, 3000  # supernovae in a census; its answers have not been tested on more


class FollowUp(Settings):
    """Visits to every supernova that the survey detects, timed from its first 5-sigma exposure."""

    depth: dict[str, Annotated[float, Field(ge=5, le=35)]] = Field(
        {}, description="The bands of each visit, with their 5-sigma AB depths."
    )
    visits: int = Field(0, ge=0, le=200, description="How many visits.")
    delay: float = Field(1.0, ge=0, le=100, description="Days from the alert to the first.")
    spacing: float = Field(1.0, gt=0, le=100, description="Days between them.")

    @model_validator(mode="after")
    def _has_bands(self) -> Self:
        if self.visits and not self.depth:
            raise ValueError("give the bands and their depths, such as depth = {sdssg = 22}")
        return self


class ForecastSettings(Settings):
    """The sky that a forecast supposes, and the candidates that it counts."""

    r_x: float = Field(0.2, ge=0, le=1, description="The true share of supernovae with an excess.")
    years: float = Field(
        1.0, gt=0, le=100, description="Years of data behind the widths and limits."
    )
    durations: tuple[Annotated[float, Field(gt=0, le=100)], ...] = Field(
        (0.01, 0.03, 0.1, 0.3, 1, 3, 10),
        max_length=20,
        description="Further years, for limits.csv.",
    )
    follow_up: FollowUp = Field(FollowUp(), description="Triggered visits by another telescope.")
    rate: float = Field(
        2.43e-5, gt=0, le=1e-2, description="Supernovae per Mpc3 and rest-frame year at z = 0."
    )
    rate_evolution: float = Field(
        1.5, ge=-5, le=5, description="The rate grows as (1 + z) to this power."
    )
    method: Flag = Field("best", description="The flag that makes a supernova a candidate.")
    reach_magnitude: float = Field(
        -17.5,
        ge=-21,
        le=-10,
        description="Without a population.z_max, stop where a night reaches this absolute mag.",
    )
    shells: int = Field(
        6, ge=1, le=50, description="Equal steps in redshift, which share the injections equally."
    )
    fitted_share: float = Field(
        0.1, ge=0, le=1, description="Share of the census's mock supernovae that are fitted."
    )
    target_error: float = Field(
        0.095,
        gt=0,
        le=1,
        description="Without n, add mocks until secure_excesses has this relative error.",
    )
    typing_magnitude: float | None = Field(
        None, ge=10, le=30, description="Only supernovae seen brighter than this get a type."
    )
    typed_per_year: float | None = Field(
        None, ge=1, description="Only this many a year get a type, the brightest first."
    )
    host_noise: float = Field(
        0.0, ge=0, le=1000, description="Mean variance of the host's light, over the sky's."
    )
    saturation: float | None = Field(
        None, ge=0, le=25, description="Exposures of a source brighter than this AB mag are lost."
    )
