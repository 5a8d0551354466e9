"""The choices behind a posterior of the excess fraction."""

from __future__ import annotations

import math
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from eexsim.core.settings import Settings

_NAMED_PRIORS = {"uniform": (1.0, 1.0), "jeffreys": (0.5, 0.5)}


def _beta_shapes(prior: str) -> tuple[float, float]:
    if prior in _NAMED_PRIORS:
        return _NAMED_PRIORS[prior]
    try:
        a, b = (float(part) for part in prior.removeprefix("beta:").split(","))
    except ValueError:
        a = b = math.nan
    if not (0.1 <= a <= 1000 and 0.1 <= b <= 1000):
        raise ValueError("expected uniform, jeffreys, or beta:A,B with A and B from 0.1 to 1000")
    return a, b


class RateSettings(Settings):
    """What the posterior of R_x is computed from, and what it assumes."""

    statistic: str = Field(
        "best",
        description="The evidence: best, pattern (all four flags jointly), score, "
        "or any method with a flag_METHOD column.",
    )
    prior: str = Field("uniform", description="Prior of R_x: uniform, jeffreys or beta:A,B.")
    mix: Literal["marginalise", "fixed"] = Field(
        "marginalise",
        description="Marginalise over the mix of smooth and of excess families, "
        "or fix both at the campaign's family weights.",
    )
    match: Literal["auto", "always", "never"] = Field(
        "auto",
        description="Weight injections to the sample's fitted M, x1 and c; "
        "auto does so unless the sample is a blend of the injected grids, as a simulated one is.",
    )
    completeness: Literal["none", "bts"] = Field(
        "none", description="Spectroscopic completeness against peak magnitude."
    )
    subtypes: tuple[str, ...] = Field((), description="Use only these subtypes; empty for all.")
    z_min: float | None = Field(None, ge=0, description="Lowest redshift used.")
    z_max: float | None = Field(None, gt=0, description="Highest redshift used.")
    effort: float = Field(
        1.0, ge=0.01, le=100, description="Relative length of the sampler's chains."
    )
    seed: int = Field(0, ge=0, description="Seed of the bootstrap and of the sampler.")

    @field_validator("prior")
    @classmethod
    def _known_prior(cls, prior: str) -> str:
        _beta_shapes(prior)
        return prior

    @model_validator(mode="after")
    def _ordered_redshifts(self) -> Self:
        if self.z_min is not None and self.z_max is not None and self.z_min > self.z_max:
            raise ValueError(f"z_min = {self.z_min} is above z_max = {self.z_max}")
        return self

    @property
    def prior_shapes(self) -> tuple[float, float]:
        """The prior of R_x as the two shapes of a beta distribution."""
        return _beta_shapes(self.prior)
