"""The census's answers for a survey that has yet to be made."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.analyses.forecast import census_width
from eexsim.analyses.forecast.census_width import HEIGHTS
from eexsim.analyses.forecast.engine import excess_mix, observed_bands
from eexsim.analyses.forecast.families import asked_of, choose_families
from eexsim.analyses.forecast.family_answers import LIMIT_COLUMNS, LimitRequest, mimicked_share
from eexsim.analyses.forecast.injections import FEWEST_PER_SHELL
from eexsim.analyses.forecast.judged_mocks import Judge, JudgedMocks
from eexsim.analyses.forecast.mocks import inject_mocks, mock_population
from eexsim.analyses.forecast.secure import ScoredMocks
from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.config import Config
from eexsim.models.family import Family
from eexsim.rise.pooling.learning import learn_population
from eexsim.rise.pooling.pool import Question
from eexsim.rise.pooling.share import tailed_part
from eexsim.rise.population import default_population
from eexsim.rise.shapes import POWER_LAW
from eexsim.simulate.family_population import SMOOTH_FAMILY, pulse_family
from eexsim.workers import Workers

_ALL_UP_TO = 6000  # of a forecast's injections; beyond, the mocks' number grows as their root
_FEWEST_MOCKS, _MOST_TEACHERS = 20, 160
_TOP_UPS, _TOP_UP_SHARE = 8, 0.35  # further batches of mocks, and their size over the first's


class CensusPrediction(NamedTuple):
    """What a census would say.

    Attributes:
        widths: A row for each of `HEIGHTS`, from `settings.years` of data.
        limits: With `LIMIT_COLUMNS`, a row for each question and duration.
    """

    searched: ScoredMocks
    widths: pd.DataFrame
    limits: pd.DataFrame


@dataclass(frozen=True)
class MockCensus:
    """Simulates mocks, tabulates their evidence, and pools that.

    Attributes:
        only: The one question whose limit is wanted, from `settings.years` of data.
        rough: Good enough to rank plans: the width is a linear estimate's.
    """

    config: Config
    settings: ForecastSettings
    workers: Workers
    only: Question | None = None
    rough: bool = False

    @functools.cached_property
    def families(self) -> list[Family]:
        """Those that the survey can judge."""
        return choose_families(self.config, observed_bands(self.config, self.settings)).families

    @functools.cached_property
    def pulses(self) -> Family:
        """The mocks' pulses, as the likelihood takes them."""
        return pulse_family(self.config.population, self.config.excess.threshold, HEIGHTS)

    def take(self, to_target: bool = False) -> CensusPrediction:
        """With `to_target`, mocks are added until `secure_excesses` has the target error."""
        rows = self._batch(0) if self.settings.fitted_share else pd.DataFrame()
        if len(rows) < _FEWEST_MOCKS or SMOOTH_FAMILY not in {*rows["family"]}:
            kinds, none = self._kinds(), np.empty(0)
            return CensusPrediction(
                ScoredMocks(kinds, np.empty((len(kinds), 0)), none, none),
                pd.DataFrame(np.nan, HEIGHTS, census_width.COLUMNS),
                pd.DataFrame(columns=LIMIT_COLUMNS),
            )
        mocks = self.judged(rows)
        for turn in range(1, 1 + _TOP_UPS * to_target):
            found, target = mocks.searched.yields(), self.settings.target_error
            if found["secure_excesses_err"] <= target * found["secure_excesses"]:
                break
            added = mocks.judge.judge(self._batch(turn), self.workers)
            mocks = mocks.joined(added, _TOP_UP_SHARE / (1 + turn * _TOP_UP_SHARE))
        return self.pool(mocks)

    def judged(self, rows: pd.DataFrame) -> JudgedMocks:
        """A table like that of `inject_mocks`, whose smooth supernovae teach the population."""
        drawn = mock_population(self.config, self.families).shares
        shares = {name: share for (name, _), share in drawn.items()}
        smooth = list(rows.loc[rows["family"] == SMOOTH_FAMILY, "window"])
        teachers = smooth[:: -(-len(smooth) // _MOST_TEACHERS)]
        start, limit_sigma = default_population(POWER_LAW), self.config.input.limit_sigma
        learned = learn_population(teachers, start, limit_sigma, rounds=2 - self.rough).population
        judge = Judge(self.families, self.pulses, self._kinds(), shares, learned, limit_sigma)
        return judge.judge(rows, self.workers)

    def pool(self, mocks: JudgedMocks) -> CensusPrediction:
        """The answers."""
        config, settings = self.config, self.settings
        points = {q: own.points[mask] for own in self.families for q, mask in asked_of(own)}
        tailed = {question: tailed_part(own) for question, own in points.items()}
        mimicked = {question: mimicked_share(own) for question, own in points.items()}
        years = np.unique([settings.years, *(() if self.only else settings.durations)])
        asked = LimitRequest(mocks.table, mocks.drawn, mocks.per_year, tailed, years, config.seed)
        asked = asked._replace(mimicked=mimicked, sees_ultraviolet=mocks.rows["sees_ultraviolet"])
        answer = functools.partial(asked.answer, share=0.0 if self.only else settings.r_x)
        rows = list(self.workers.stream(answer, [q for q in tailed if self.only in (None, q)]))
        limits = pd.concat(rows, ignore_index=True) if rows else pd.DataFrame()
        widths = census_width.widths(mocks, config, settings, None if self.rough else self.workers)
        return CensusPrediction(mocks.searched, widths, limits.reindex(columns=LIMIT_COLUMNS))

    def _batch(self, turn: int) -> pd.DataFrame:
        config, settings = self.config, self.settings
        n = min(config.n, math.isqrt(_ALL_UP_TO * config.n)) * (_TOP_UP_SHARE if turn else 1)
        seed = np.random.SeedSequence(config.seed).generate_state(1 + turn)[turn]
        own = {"n": max(int(n), FEWEST_PER_SHELL * settings.shells), "seed": int(seed)}
        return inject_mocks(config.replace(own), settings, self.workers)

    def _kinds(self) -> pd.DataFrame:
        """Those of `ScoredMocks`, with `per_year` for each supernova of the census."""
        least, r_x = self.config.excess.threshold, self.settings.r_x
        edges = np.unique(np.maximum([least, *HEIGHTS, np.inf], least))
        above = {}
        for own in (*self.families, self.pulses):
            above[own.name] = own.points["weight"] @ (own.points[["height"]].to_numpy() >= edges)
        rows = [(SMOOTH_FAMILY, 0.0, 0.0, 1 - r_x)]
        for name, share in excess_mix(self.config, self.settings).shares.items():
            parts = -np.diff(above[name]) / max(above[name][0], 1e-9)
            rows += [
                (name, edges[k], edges[k + 1], r_x * share * parts[k])
                for k in np.flatnonzero(parts)
            ]
        return pd.DataFrame(rows, columns=["family", "height", "height_to", "per_year"])
