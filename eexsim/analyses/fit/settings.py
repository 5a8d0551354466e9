"""Settings of `fit`."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from eexsim.core.settings import Range, Settings


class KnownProperties(Settings):
    """What is known of a supernova beside its light curve. Each key is a catalogue's column too."""

    distance: float | None = Field(None, gt=0, le=5e4, description="Luminosity distance, Mpc.")
    distance_err: float | None = Field(None, gt=0, description="The distance's error; unset, 5%.")
    distmod: float | None = Field(
        None, ge=15, le=50, description="Distance modulus; it takes the place of `distance`."
    )
    distmod_err: float | None = Field(
        None, gt=0, le=3, description="The modulus's error; unset, 0.1 mag."
    )
    mwebv: float | None = Field(None, ge=0, le=20, description="Milky Way E(B-V).")
    host_ebv: float | None = Field(None, ge=0, le=5, description="E(B-V) in the host galaxy.")
    host_rv: float | None = Field(None, ge=1, le=6, description="R_V of that dust; unset, 3.1.")
    explosion: float | None = Field(
        None, gt=0, lt=2e5, description="MJD of the explosion: the mean of a Gaussian prior."
    )
    explosion_err: float | None = Field(
        None, gt=0, le=5, description="The width of the explosion's prior; unset, 0.5 d."
    )


class FitSettings(KnownProperties):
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
