"""The few choices that a census leaves to its user."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from eexsim.core.settings import Settings

THRESHOLDS = (0.02, 0.05, 0.1)
HEADLINE = 0.05


class CensusSettings(Settings):
    """Settings of `census`."""

    z_max: float | None = Field(None, gt=0, le=2, description="Leave out higher redshifts.")
    seed: int = Field(0, ge=0, description="Random seed.")
    grid: Literal["auto", "turtls", "builtin"] = Field(
        "auto", description="Explosion models to inject; auto is turtls if that has been fetched."
    )
    injections: int = Field(
        1000, ge=200, le=100_000, description="Plain pulses injected; each family gets a fifth."
    )
    sweeps: int = Field(160, ge=40, le=10_000, description="Sweeps of each family's last chain.")
