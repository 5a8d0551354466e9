"""A sample's ages at first detection, beside what the injections expect, and R_x each way."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.diversity.magee import first_light_counts as route
from eexsim.analyses.diversity.magee.settings import MageeSettings
from eexsim.analyses.diversity.magee.young_sample import (
    AGE_BINS,
    AGE_CHANCES,
    chance_of_listing_at,
)
from eexsim.core.cosmology import Cosmology
from eexsim.infer import checks
from eexsim.infer.posterior import Posterior
from eexsim.infer.settings import RateSettings

COUNT_LABELS = {
    "age": "Age (d)",
    "observed": "Seen",
    "by_median": "Seen, by median age",
    "smooth_true": "R_x 0, true ages",
    "excess_true": "R_x 1, true ages",
    "smooth_fitted": "R_x 0, fitted",
    "excess_fitted": "R_x 1, fitted",
}
PAPER_WARNING = (
    "r_x_paper compares the sample's fitted ages with the injections' true ages, so any error of "
    "the fit biases it (see age_errors.csv). Use r_x, which fits both."
)


@dataclass(frozen=True, eq=False)
class AgeCounts:
    """R_x by way (`consistent`, `paper`, `paper, free total`), and the counts behind it.

    Attributes:
        counts: By bin: the sample's mean count over its explosion times (`observed`) and its count
            by median age; then what is expected if no supernova, or every one, had an excess.
        errors: Fitted minus true ages of the injections.
    """

    posteriors: dict[str, Posterior]
    fit_p_value: float
    counts: pd.DataFrame
    errors: pd.DataFrame
    warnings: tuple[str, ...]

    def caveat(self, way: str) -> str:
        """A few words to print beside that way's R_x; empty if there is no warning."""
        p_value = self.fit_p_value if way == "consistent" else 1.0
        return checks.caveat(self.posteriors[way], p_value, RateSettings.parse({}))

    def to_dict(self) -> dict[str, Any]:
        """For JSON: `r_x` is the consistent posterior."""
        return {
            "r_x": self.posteriors["consistent"].summary,
            "r_x_paper": self.posteriors["paper"].summary,
            "r_x_paper_free_total": self.posteriors["paper, free total"].summary,
            "fit_p_value": self.fit_p_value,
            "counts": self.counts.to_dict("records"),
        }


def analyse_ages(
    sample: pd.DataFrame,
    injections: pd.DataFrame,
    explosions: float,
    settings: MageeSettings,
    cosmology: Cosmology,
    seed: int = 0,
) -> AgeCounts:
    """From tables of `fit_ages`; `explosions` really occur where and when the injections do."""
    rate_settings = RateSettings.parse({"completeness": settings.completeness, "seed": seed})
    consistent, p_value, warnings = route.consistent_fraction(injections, sample, rate_settings)
    dated = sample[sample["age"].notna()]
    chances = dated[AGE_CHANCES].to_numpy()
    listed = chance_of_listing_at(settings, cosmology.distance_modulus(injections["true_z"]))
    true, fitted = (
        explosions * route.yields(injections, listed, age) for age in ("true_age", "age")
    )
    posteriors = {
        "consistent": consistent,
        "paper": route.paper_fraction(chances, true),
        "paper, free total": route.paper_fraction(chances, true, free_total=True),
    }
    counts = {
        "age": AGE_BINS,
        "observed": chances.sum(axis=0),
        "by_median": np.bincount(route.AgeBins().place(dated).astype(int), minlength=len(AGE_BINS)),
        "smooth_true": true[0],
        "excess_true": true[1],
        "smooth_fitted": fitted[0],
        "excess_fitted": fitted[1],
    }
    errors = route.age_errors(injections)
    return AgeCounts(posteriors, p_value, pd.DataFrame(counts), errors, (*warnings, PAPER_WARNING))
