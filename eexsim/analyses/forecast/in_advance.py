"""The census's answers for a survey that has yet to be made."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.analyses.forecast import census_width
from eexsim.analyses.forecast.census_width import FEWEST, HEIGHTS, LinearEstimate, PulseSamples
from eexsim.analyses.forecast.engine import excess_mix, observed_bands
from eexsim.analyses.forecast.families import asked_of, choose_families
from eexsim.analyses.forecast.family_answers import LIMIT_COLUMNS, RIVAL, SMOOTH, LimitRequest
from eexsim.analyses.forecast.injections import FEWEST_PER_SHELL
from eexsim.analyses.forecast.mock_table import MockTable
from eexsim.analyses.forecast.mocks import inject_mocks, mock_population
from eexsim.analyses.forecast.secure import ScoredMocks
from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.config import Config
from eexsim.models.families.generic import coarse_family
from eexsim.models.family import Family
from eexsim.rise.evidence import evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.pooling.merging import Merger
from eexsim.rise.pooling.pool import Question
from eexsim.rise.pooling.share import tailed_part
from eexsim.rise.population import SmoothPopulation
from eexsim.rise.shapes import POWER_LAW, ROUNDED
from eexsim.rise.window import Window
from eexsim.simulate.family_population import PULSES, SMOOTH_FAMILY
from eexsim.workers import Workers

_ALL_UP_TO = 4000  # of a forecast's injections; beyond, the mocks' number grows as their root
_FEWEST_MOCKS, _MOST_A_TASK = 20, 320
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


class _MockEvidence(NamedTuple):
    """What is kept of some mocks' evidence. The mocks lie along the second axis of each.

    Attributes:
        likelihood, scores: Those of a `MockTable`.
        by_kind: The likelihoods of the kinds of `ScoredMocks`, on the same scale.
        linear: The scores of a `LinearEstimate`.
    """

    likelihood: np.ndarray
    scores: np.ndarray
    by_kind: np.ndarray
    linear: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[_MockEvidence]) -> _MockEvidence:
        return cls._make(map(np.hstack, zip(*parts, strict=True)))


@dataclass(frozen=True)
class MockCensus:
    """Simulates mocks, tabulates their evidence, and pools that.

    Attributes:
        only: The one question whose limit is wanted, from `settings.years` of data.
        rough: Good enough to rank plans: no noise in the samples, and no sampler.
    """

    config: Config
    settings: ForecastSettings
    workers: Workers
    only: Question | None = None
    rough: bool = False

    @property
    def families(self) -> list[Family]:
        """Those that the survey can judge."""
        return choose_families(self.config, observed_bands(self.config, self.settings)).families

    def take(self, to_target: bool = False) -> CensusPrediction:
        """With `to_target`, mocks are added until `secure_excesses` has the target error."""
        config, settings = self.config, self.settings
        n = min(config.n, math.isqrt(_ALL_UP_TO * config.n))
        seeds = np.random.SeedSequence(config.seed).generate_state(1 + _TOP_UPS)

        def batch(turn: int) -> pd.DataFrame:
            size = max(int(n * (_TOP_UP_SHARE if turn else 1)), FEWEST_PER_SHELL * settings.shells)
            own = config.replace({"n": size, "seed": int(seeds[turn])})
            return inject_mocks(own, settings, self.workers)

        more = batch if to_target else None
        return self.pool(batch(0) if settings.fitted_share else pd.DataFrame(), more)

    def pool(
        self, mocks: pd.DataFrame, more: Callable[[int], pd.DataFrame] | None = None
    ) -> CensusPrediction:
        """The answers from a table like that of `inject_mocks`, and perhaps from `more` of them."""
        config, settings, kinds = self.config, self.settings, self._kinds()
        widths = pd.DataFrame(np.nan, HEIGHTS, census_width.COLUMNS)
        if len(mocks) < _FEWEST_MOCKS or not {SMOOTH_FAMILY, PULSES} <= {*mocks["family"]}:
            nothing = ScoredMocks(kinds, np.empty((len(kinds), 0)), np.empty(0), np.empty(0))
            return CensusPrediction(nothing, widths, pd.DataFrame(columns=LIMIT_COLUMNS))
        shares = mock_population(config, self.families).shares
        samples = PulseSamples.draw(mocks, shares, config, settings, self.rough)
        forms = list(self.workers.stream(samples.measure, [POWER_LAW, ROUNDED][: 2 - self.rough]))
        tabulate = functools.partial(self._tabulate, kinds, forms[0].population)
        tables = _MockEvidence.joined(list(self.workers.stream(tabulate, _tasks(mocks))))
        if samples.numbers.sum() >= FEWEST:
            widths = samples.widths(LinearEstimate(tables.linear[:, samples.rows]), forms)

        tailed = {
            question: tailed_part(family.points[mask])
            for family in self.families
            for question, mask in asked_of(family)
        }
        of_families = (shares[own.family, True] * (not own.parameter) for own in tailed)
        drawn = np.array([shares[SMOOTH_FAMILY, False], shares[PULSES, True], *of_families])
        searched = _search(mocks, tables, drawn, kinds)
        for turn in range(1, 1 + _TOP_UPS):
            found = searched.yields()
            enough = settings.target_error * found["secure_excesses"]
            if not more or found["secure_excesses_err"] <= enough:
                break
            added, part = more(turn), _TOP_UP_SHARE / (1 + turn * _TOP_UP_SHARE)
            tables = _MockEvidence.joined([tables, *self.workers.stream(tabulate, _tasks(added))])
            weights = np.append(mocks["per_year"] * (1 - part), added["per_year"] * part)
            mocks = pd.concat([mocks, added], ignore_index=True).assign(per_year=weights)
            searched = _search(mocks, tables, drawn, kinds)

        years = np.unique([settings.years, *(() if self.only else settings.durations)])
        table, per_year = MockTable(tables.likelihood, tables.scores), mocks["per_year"].to_numpy()
        asked = LimitRequest(table, drawn, per_year, tailed, years, config.seed, self.rough)
        answer = functools.partial(asked.answer, share=0.0 if self.only else settings.r_x)
        rows = list(self.workers.stream(answer, [q for q in tailed if self.only in (None, q)]))
        limits = pd.concat(rows, ignore_index=True) if rows else pd.DataFrame()
        return CensusPrediction(searched, widths, limits.reindex(columns=LIMIT_COLUMNS))

    def _kinds(self) -> pd.DataFrame:
        """Those of `ScoredMocks`, with `per_year` for each supernova of the census."""
        least, r_x = self.config.excess.threshold, self.settings.r_x
        edges = np.unique(np.maximum([least, *HEIGHTS, np.inf], least))
        above = {PULSES: census_width.pulses_above(self.config, edges)}
        for own in self.families:
            above[own.name] = own.points["weight"] @ (own.points[["height"]].to_numpy() >= edges)
        rows = [(SMOOTH_FAMILY, 0.0, 0.0, 1 - r_x)]
        for name, share in excess_mix(self.config, self.settings).shares.items():
            parts = -np.diff(above[name]) / max(above[name][0], 1e-9)
            rows += [
                (name, edges[k], edges[k + 1], r_x * share * parts[k])
                for k in np.flatnonzero(parts)
            ]
        return pd.DataFrame(rows, columns=["family", "height", "height_to", "per_year"])

    def _tabulate(
        self, kinds: pd.DataFrame, population: SmoothPopulation, windows: Sequence[Window]
    ) -> _MockEvidence:
        fitter = Fitter(windows, population, self.config.input.limit_sigma)
        coarse, *others = evidence(fitter, [coarse_family(), *self.families])
        generic, *mergers = (Merger(table, population) for table in (coarse, *others))
        tall = (coarse.family.points["height_from"] >= HEIGHTS[0]).to_numpy()
        hypotheses = [generic.smooth(), generic.points(tall)]
        hypotheses += [
            own.points(mask) for own in mergers for _, mask in asked_of(own.table.family)
        ]
        table = MockTable.of(hypotheses, population)

        by_name = {PULSES: coarse} | {own.family.name: own for own in others}
        top = np.max([own.log_evidence(population) for own in hypotheses], axis=0)
        ratios = {
            name: np.exp((own.log_evidence() - top).clip(max=20)) for name, own in by_name.items()
        }
        by_kind = [table.likelihood[SMOOTH]]
        for name, low, high, _ in kinds[1:].itertuples(index=False):
            points = by_name[name].family.points
            prior = points["weight"] * points["height"].between(low, high, "left")
            by_kind.append(prior.to_numpy() @ ratios[name][1:])
        share = float(np.clip(self.settings.r_x, 0.05, 0.95))
        linear = LinearEstimate.of(coarse, table.mixed_scores(np.array([1 - share, share])), share)
        return _MockEvidence(*table, np.array(by_kind), linear.scores)


def _tasks(mocks: pd.DataFrame) -> list[list[Window]]:
    """An even number of equal parts, since two workers are usual."""
    parts = np.array_split(mocks["window"].to_numpy(), 2 * (1 + len(mocks) // (2 * _MOST_A_TASK)))
    return [list(part) for part in parts if len(part)]


def _search(
    mocks: pd.DataFrame, tables: _MockEvidence, drawn: np.ndarray, kinds: pd.DataFrame
) -> ScoredMocks:
    """The score is the Bayes factor of a generic excess."""
    likelihood, per_year = tables.likelihood, mocks["per_year"].to_numpy()
    weights = tables.by_kind * per_year / (drawn @ likelihood)
    score = np.log(likelihood[RIVAL] / likelihood[SMOOTH])
    counted = kinds.assign(per_year=kinds["per_year"] * per_year.sum())
    return ScoredMocks(counted, weights, score, mocks["shell"].to_numpy())
