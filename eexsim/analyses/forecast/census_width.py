"""The width of the 68% interval that `eexsim census` would give for R_x.

Samples are drawn from the mocks, and go through the census's own sampler. Their lower ends fall as
in a census, by what its two searches for nothing find in smooth samples. Where the survey has more
supernovae than a sample may hold, the width is scaled as that of a linear estimate would be.

The ultraviolet alone gets no width: it cannot see a red excess, which most supernovae might have.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.judged_mocks import JudgedMocks
from eexsim.analyses.forecast.mock_table import SMOOTH
from eexsim.analyses.forecast.mocks import lacks_optical
from eexsim.analyses.forecast.settings import FEWEST, ForecastSettings
from eexsim.config import Config
from eexsim.models.families.generic import coarse_family
from eexsim.rise.evidence import EvidenceTable
from eexsim.rise.pooling.false_shares import at_heights, false_shares
from eexsim.rise.pooling.learning import likelihoods
from eexsim.rise.pooling.merging import Merger
from eexsim.rise.pooling.mixture import Mixture
from eexsim.rise.pooling.r_x import QUANTILES, above
from eexsim.rise.population import SmoothPopulation
from eexsim.simulate.family_population import PULSES
from eexsim.workers import Workers

HEIGHTS = (0.02, 0.05, 0.1, 0.2)
COLUMNS = ["census_width", "census_width_err", "census_r_x"]
_SAMPLES, _SWEEPS, _LARGEST = 12, 70, 300
_SEARCHES = 2  # before the explosion, and for dips
_PRIOR_VARIANCE = 0.1  # of the total share with an excess


class PulseSurvey(NamedTuple):
    """A survey whose excesses are pulses.

    Attributes:
        chance, smooth: That a supernova of it looks like each mock; and that a smooth one does.
    """

    table: EvidenceTable
    population: SmoothPopulation
    chance: np.ndarray
    smooth: np.ndarray

    def sampled_width(self, size: int, seed: np.random.SeedSequence) -> np.ndarray:
        """At `HEIGHTS`, in the census of one sample."""
        rng = np.random.default_rng(seed)

        def sample(chance: np.ndarray) -> EvidenceTable:
            return self.table.of_supernovae(rng.choice(len(chance), size, p=chance))

        mixture = Mixture(Merger(sample(self.chance), self.population))
        draws, kinds = mixture.sample(_SWEEPS, rng), mixture.kinds
        high = np.quantile(draws.total(above(kinds, HEIGHTS)), QUANTILES["hi68"], axis=0)
        low = np.quantile(draws.total(above(kinds, HEIGHTS, blending=False)), QUANTILES["lo68"], 0)
        for _ in range(_SEARCHES):
            found = false_shares(likelihoods(sample(self.smooth), self.population), [0.0])
            low += at_heights(found.shift[0], np.array(HEIGHTS))
        return np.asarray(high - low.clip(0))

    def linear_widths(self, by_population: np.ndarray, r_x: float, sizes: np.ndarray) -> np.ndarray:
        """(sizes, `HEIGHTS`) if each coarse excess's share has a Gaussian prior.

        `by_population` holds each mock's scores, as in a `MockTable`.
        """
        likelihood, points = likelihoods(self.table, self.population), coarse_family().points
        prior = points["weight"].to_numpy()
        widths = np.sqrt(_PRIOR_VARIANCE * prior)[:, None]
        mixed = (1 - r_x) * likelihood[SMOOTH] + r_x * prior @ likelihood[1:]
        scores = np.vstack(
            [widths * (likelihood[1:] - likelihood[SMOOTH]) / mixed, by_population.T]
        )
        values, axes = np.linalg.eigh(np.cov(scores, aweights=self.chance, ddof=0))
        along = axes[: len(prior)].T @ (widths * above(points, HEIGHTS))
        return np.asarray(2 * np.sqrt((1 + np.outer(sizes, values.clip(0))) ** -1 @ along**2))


def widths(
    mocks: JudgedMocks, config: Config, settings: ForecastSettings, workers: Workers | None
) -> pd.DataFrame:
    """`COLUMNS` at each of `HEIGHTS`. Without `workers` the width is the linear estimate's."""
    table, r_x, n = mocks.table, settings.r_x, settings.years * mocks.per_year.sum()
    found = pd.DataFrame(np.nan, HEIGHTS, COLUMNS)
    if n < FEWEST or lacks_optical(config):
        return found
    rows, pulses = [SMOOTH, mocks.judge.row_of[PULSES]], mocks.judge.pulses.points
    both = table.chances(mocks.drawn, mocks.per_year)[rows, : len(mocks.rows)]
    smooth, pulsed = both / both.sum(axis=1, keepdims=True)
    chance = (1 - r_x) * smooth + r_x * pulsed
    survey = PulseSurvey(mocks.evidence.coarse, mocks.population, chance, smooth)
    share, size = float(np.clip(r_x, 0.05, 0.95)), min(round(n), _LARGEST)
    shares = np.zeros(len(table.likelihood))
    shares[rows] = 1 - share, share
    width, of_sample = survey.linear_widths(table.mixed_scores(shares), share, np.array([n, size]))
    if workers:
        seeds = np.random.SeedSequence(config.seed).spawn(_SAMPLES)
        sampled = np.array(list(workers.stream(partial(survey.sampled_width, size), seeds)))
        sampled *= width / of_sample
        # The mocks are a sample themselves, whose luck all of these share.
        luck = min(size * chance @ chance, 1.0)
        found["census_width_err"] = sampled.std(axis=0, ddof=1) * np.sqrt(1 / _SAMPLES + luck)
        width = sampled.mean(axis=0)
    higher = pulses["weight"] @ (pulses[["height"]].to_numpy() > HEIGHTS)
    return found.assign(census_width=width, census_r_x=r_x * higher)
