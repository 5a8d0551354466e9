"""Settings of `fit`."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from eexsim.core.settings import Range, Settings


class FitSettings(Settings):
    """Settings of `fit`."""

    seed: int = Field(0, ge=0, description="Random seed.")
    mask: tuple[Range, ...] = Field((), description="Spans of MJD, each [from, to], to leave out.")
    models: bool | None = Field(
        None, description="Fit physical models to each excess; unset, for up to 10 supernovae."
    )
    grid: Literal["auto", "turtls", "builtin"] = Field(
        "auto", description="Explosion models; auto is turtls if that has been fetched."
    )
    trials: int = Field(
        240, ge=200, le=100_000, description="Smooth rises injected for a false-alarm probability."
    )
