"""The width of the 68% interval that `eexsim census` would give for R_x.

Samples of the mocks go through the census's own sampler. Where the survey has more supernovae than
the mocks can supply, their width is scaled as that of the best linear estimate would be.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.config import Config
from eexsim.models.families.generic import coarse_family, generic_family
from eexsim.rise.evidence import SMOOTH, Evidence, evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.pooling.learning import learn_population, likelihoods
from eexsim.rise.pooling.merging import Merger
from eexsim.rise.pooling.mixture import Mixture
from eexsim.rise.pooling.r_x import QUANTILES, above
from eexsim.rise.population import SmoothPopulation, default_population
from eexsim.rise.window import Window
from eexsim.simulate.family_population import PULSES, SMOOTH_FAMILY

HEIGHTS = (0.02, 0.05, 0.1, 0.2)
COLUMNS = ["census_width", "census_width_err", "census_r_x"]
FEWEST = 5  # supernovae
_SAMPLES, _SWEEPS, _MOST_DRAWN = 8, 60, 0.5
_MOST_TEACHERS = 160
_PRIOR_VARIANCE = 0.1  # of the total share with an excess


def pulses_above(config: Config, heights: ArrayLike = HEIGHTS) -> np.ndarray:
    """The share of the pulses above each height; they are even in log height."""
    low, high = np.log(np.maximum(config.population.parametric.amplitude, config.excess.threshold))
    return np.asarray(((high + 1e-9 - np.log(heights)) / (high + 1e-9 - low)).clip(0, 1))


class LinearEstimate(NamedTuple):
    """R_x from the mocks' scores, with a Gaussian prior on the share of each coarse excess.

    Attributes:
        scores: (parameters, mocks) by the shares and then the population, in the prior's widths.
    """

    scores: np.ndarray

    @classmethod
    def of(cls, table: Evidence, by_population: np.ndarray, share: float) -> LinearEstimate:
        """Around a sample in which `share` of the supernovae have any of the table's excesses."""
        likelihood = likelihoods(table, table.fitter.population)
        prior = table.family.points["weight"].to_numpy()
        mixed = (1 - share) * likelihood[SMOOTH] + share * prior @ likelihood[1:]
        by_share = _prior_widths() * (likelihood[1:] - likelihood[SMOOTH]) / mixed
        return cls(np.vstack([by_share, by_population.T]))

    def width(self, numbers: np.ndarray) -> np.ndarray:
        """At `HEIGHTS`, if each mock stands for `numbers` of supernovae."""
        away = self.scores - np.average(self.scores, axis=1, weights=numbers)[:, None]
        precision = (away * numbers) @ away.T + np.eye(len(away))
        r_x = _prior_widths() * above(coarse_family().points, HEIGHTS)
        r_x = np.pad(r_x, [(0, len(away) - len(r_x)), (0, 0)])
        return np.asarray(2 * np.sqrt((r_x * np.linalg.solve(precision, r_x)).sum(axis=0)))


def _prior_widths() -> np.ndarray:
    return np.asarray(np.sqrt(_PRIOR_VARIANCE * coarse_family().points[["weight"]].to_numpy()))


class SampledForm(NamedTuple):
    """One form's smooth population, and (samples, 2, `HEIGHTS`) the ends of its 68% intervals."""

    population: SmoothPopulation
    intervals: np.ndarray


class PulseSamples(NamedTuple):
    """Samples with the true R_x, from the mocks that are smooth or have a pulse.

    Attributes:
        rows, windows: Those mocks' places among all, and their data.
        numbers: Of the survey's supernovae that each stands for.
        chance, members: Of each being in a sample, and (samples, rows) whether it is.
    """

    config: Config
    r_x: float
    rows: np.ndarray
    windows: Sequence[Window]
    numbers: np.ndarray
    chance: np.ndarray
    members: np.ndarray

    @classmethod
    def draw(
        cls,
        mocks: pd.DataFrame,
        drawn: Mapping[tuple[str, bool], float],
        config: Config,
        settings: ForecastSettings,
        rough: bool,
    ) -> PulseSamples:
        """`drawn` holds the shares of the mocks' own population. If `rough`, there is no sample."""
        rows, r_x = np.flatnonzero(mocks["family"].isin([SMOOTH_FAMILY, PULSES])), settings.r_x
        factors = (1 - r_x) / drawn[SMOOTH_FAMILY, False], r_x / drawn[PULSES, True]
        kept = np.take(factors, mocks["has_excess"].to_numpy(int)[rows]) / max(factors)
        numbers = mocks["per_year"].to_numpy()[rows]
        numbers = numbers * settings.years * mocks["per_year"].sum() / (kept @ numbers)
        chance, rng = kept * np.minimum(numbers, _MOST_DRAWN), np.random.default_rng(config.seed)
        members = rng.random((0 if rough else _SAMPLES, len(rows))) < chance
        members = members[members.sum(axis=1) >= FEWEST / 2]
        windows = list(mocks["window"].iloc[rows])
        return cls(config, r_x, rows, windows, kept * numbers, chance, members)

    def measure(self, form: int) -> SampledForm:
        """Learn the smooth population, and run the sampler on each sample."""
        limit_sigma, used = self.config.input.limit_sigma, np.flatnonzero(self.members.sum(axis=0))
        teachers = self.windows[:: -(-len(self.windows) // _MOST_TEACHERS)]
        start, rounds = default_population(form), 2 if len(used) else 1
        population = learn_population(teachers, start, limit_sigma, rounds).population
        if not len(used):
            return SampledForm(population, np.empty((0, 2, len(HEIGHTS))))
        fitter = Fitter([self.windows[i] for i in used.tolist()], population, limit_sigma)
        (table,), found = evidence(fitter, [generic_family()]), []
        rng = np.random.default_rng([self.config.seed, form])
        for own in map(np.flatnonzero, self.members[:, used]):
            columns = (values[:, own] for values in (table.odd, table.onset, table.scale))
            part = Evidence(table.family, fitter, table.sites.of_supernovae(own), *columns)
            mixture = Mixture(Merger(part, population))
            draws = mixture.sample(_SWEEPS, rng).total(above(mixture.kinds, HEIGHTS))
            found.append(np.quantile(draws, [QUANTILES["lo68"], QUANTILES["hi68"]], axis=0))
        return SampledForm(population, np.array(found))

    def widths(self, linear: LinearEstimate, forms: Sequence[SampledForm]) -> pd.DataFrame:
        """`COLUMNS` at each of `HEIGHTS`. Without samples the width is the linear estimate's."""
        width, error = linear.width(self.numbers), np.full(len(HEIGHTS), np.nan)
        if len(self.members) > 1:
            found = spans([own.intervals for own in forms]) * width / linear.width(self.chance)
            shared = np.average(self.chance, weights=self.chance)  # the samples overlap
            error = found.std(axis=0, ddof=1) * np.sqrt(1 / len(found) + shared / (1 - shared) / 2)
            width = found.mean(axis=0)
        values = width, error, self.r_x * pulses_above(self.config)
        return pd.DataFrame(dict(zip(COLUMNS, values, strict=True)), HEIGHTS)


def spans(intervals: Sequence[np.ndarray]) -> np.ndarray:
    """(samples, `HEIGHTS`) the census's widths, which reach over the intervals of both forms."""
    ends = np.array(intervals)
    return np.asarray(ends[:, :, 1].max(axis=0) - ends[:, :, 0].min(axis=0))
