"""The [survey] table of a configuration."""

from __future__ import annotations

from typing import Self

from pydantic import Field, model_validator

from eexsim.core.settings import Settings


class SurveySettings(Settings):
    """Which exposures observe the supernovae."""

    log: str = Field(
        "ztf",
        min_length=1,
        description="`ztf` (the real log), a shipped plan, a log or plan file, or `a+b` for both.",
    )
    correct_depths: bool = Field(
        True,
        description="Apply the measured offsets to real ZTF logs: g -0.40, r -0.33, i -0.41 mag.",
    )
    depth_offsets: dict[str, float] = Field(
        {},
        description="Magnitudes added to the depths, by band, in place of the measured offsets.",
    )
    depth_shift: float = Field(
        0.0, ge=-10, le=10, description="Magnitudes added to every depth; positive is deeper."
    )
    mjd_min: float | None = Field(
        None, ge=0, le=200_000, description="Leave out exposures before this MJD."
    )
    mjd_max: float | None = Field(
        None, ge=0, le=200_000, description="Leave out exposures after this MJD."
    )
    min_galactic_latitude: float = Field(
        0.0, ge=0, lt=90, description="Draw supernovae only at |b| above this, degrees."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.mjd_min is not None and self.mjd_max is not None and self.mjd_min >= self.mjd_max:
            raise ValueError("mjd_min must be earlier than mjd_max")
        if any(abs(offset) > 10 for offset in self.depth_offsets.values()):
            raise ValueError("depth_offsets are differences in magnitudes, between -10 and 10")
        return self
