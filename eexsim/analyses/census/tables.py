"""`CensusTables`: a census's numbers, which its result, wording and report all read."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from eexsim.analyses.census.checks import Check
from eexsim.analyses.census.measure import Measurement
from eexsim.marks import Marks
from eexsim.models.families.generic import LASTING
from eexsim.photometry.lightcurves import LightCurves
from eexsim.rise.pooling.r_x import QUANTILES, THRESHOLDS
from eexsim.rise.population import SmoothPopulation
from eexsim.rise.selection import USED

DEFINITION = (
    "Height is the most rest-frame g flux that an excess adds in the first 5 d, over the g peak. "
    "R_x is the share of supernovae above a height. It counts excesses with a full width at half "
    "height of 0.3 d or more; lasting ones have 1 d or more."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CensusTables:
    """What a census has measured.

    Attributes:
        r_x: R_x against height, for each `least_duration`; `undecided` says why not, if it is not
            constrained.
        exclusion: The limit on the share with each height and duration.
        shares: `families` and `by_parameter` together.
        per_volume: R_x and the families' shares per volume, if a magnitude limit was given.
        checks: Each has a `name`, `passed` and `detail`.
        supernovae: A row for every input.
        splits: R_x by sample, subtype, x1, host mass and redshift.
        early_light: The slope of the first days' flux against x1 and host mass.
        population: The smooth rises' rise time, index and colours.
        population_draws: From the posterior of the smooth population; campaigns can inject them.
        completeness: The share of injected excesses that show singly.
        residuals: The sample's mean residual on each early day.
        grid: The source of the shell and clump models.
        marks: Those that were given. All the figures here leave out the rejected supernovae.
        with_rejected: The census with them, if any would have counted.
    """

    r_x: pd.DataFrame
    exclusion: pd.DataFrame
    shares: pd.DataFrame
    per_volume: pd.DataFrame | None
    checks: list[Check]
    supernovae: pd.DataFrame
    splits: pd.DataFrame
    early_light: pd.DataFrame
    population: pd.DataFrame
    population_draws: list[SmoothPopulation]
    completeness: pd.DataFrame
    residuals: pd.DataFrame
    grid: str
    fits: Measurement
    lightcurves: LightCurves
    limit_sigma: float
    marks: Marks = field(default_factory=Marks)
    with_rejected: CensusTables | None = None

    @property
    def n_used(self) -> int:
        """How many supernovae count."""
        return int((self.supernovae["status"] == USED).sum())

    @property
    def quotable(self) -> bool:
        """Whether every check passed."""
        return all(check.passed for check in self.checks)

    @property
    def curve(self) -> pd.DataFrame:
        """R_x against height; the columns for lasting excesses start with `lasting_`."""
        every, lasting = (self.rows(least)[list(QUANTILES)] for least in (0.0, LASTING))
        return every.join(lasting.add_prefix("lasting_")).reset_index()

    @property
    def r_x_above(self) -> dict[str, dict[str, Any]]:
        """By threshold, such as "0.05": the median, the intervals, and `constrained`."""
        return self._by_threshold(0.0)

    @property
    def r_x_lasting_above(self) -> dict[str, dict[str, Any]]:
        """The same for excesses that last 1 d or more."""
        return self._by_threshold(LASTING)

    @property
    def families(self) -> pd.DataFrame:
        """The share of the sample in each family of models."""
        whole = self.shares[self.shares["parameter"] == ""]
        return whole.drop(columns=["parameter", "value"]).reset_index(drop=True)

    @property
    def by_parameter(self) -> pd.DataFrame:
        """The share with each value of a family's parameters."""
        return self.shares[self.shares["parameter"] != ""].reset_index(drop=True)

    def rows(self, least_duration: float) -> pd.DataFrame:
        """Those of `r_x` for one least duration, by height."""
        return self.r_x[self.r_x["least_duration"] == least_duration].set_index("height")

    def _by_threshold(self, least_duration: float) -> dict[str, dict[str, Any]]:
        rows = self.rows(least_duration)
        return {
            f"{height:g}": {key: float(rows.loc[height, key]) for key in QUANTILES}
            | {"constrained": not rows.loc[height, "undecided"]}
            for height in THRESHOLDS
        }
