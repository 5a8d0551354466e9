"""`JudgedMocks`: the census's evidence for a survey's mocks, which every answer starts from."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.families import asked_of, ultraviolet_bands
from eexsim.analyses.forecast.mock_table import FIRST_QUESTION, RIVAL, SMOOTH, MockTable
from eexsim.analyses.forecast.secure import ScoredMocks
from eexsim.models.families.generic import coarse_family
from eexsim.models.family import Family
from eexsim.rise.evidence import EvidenceTable, evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.pooling.merging import Hypothesis, Merger
from eexsim.rise.pooling.pool import LOWEST
from eexsim.rise.pooling.profile import Profile
from eexsim.rise.population import SmoothPopulation
from eexsim.rise.window import Window
from eexsim.simulate.family_population import SMOOTH_FAMILY
from eexsim.workers import Workers

_MOST_A_TASK = 200
_UNLIKE_ANY = 0.01  # mocks taken as generic, or one that no family fits would outweigh all others


class MockEvidence(NamedTuple):
    """What is kept of some mocks' evidence.

    Attributes:
        hypotheses: The rows of a `MockTable`.
        within: (kinds, mocks) the likelihood of each kind of `ScoredMocks`, over its family's.
        coarse: For each point of the coarse generic family.
    """

    hypotheses: list[Hypothesis]
    within: np.ndarray
    coarse: EvidenceTable

    @classmethod
    def joined(cls, parts: Sequence[MockEvidence]) -> MockEvidence:
        """Of the mocks of all `parts`."""
        hypotheses, within, coarse = zip(*parts, strict=True)
        joined = [Hypothesis.joined(own) for own in zip(*hypotheses, strict=True)]
        return cls(joined, np.hstack(within), EvidenceTable.joined(coarse))


class Judge(NamedTuple):
    """What the mocks are judged by.

    Attributes:
        pulses: The `pulse_family`, of which no limit is asked. It has the table's last row.
        kinds: Those of `ScoredMocks`, with `per_year` for each supernova of the census.
        shares: Of the mocks that were drawn from each family, by its name.
        population: As a few of the mocks have taught it.
    """

    families: Sequence[Family]
    pulses: Family
    kinds: pd.DataFrame
    shares: Mapping[str, float]
    population: SmoothPopulation
    limit_sigma: float

    @property
    def drawn_from(self) -> list[Family]:
        """Every family of the mocks' excesses."""
        return [*self.families, self.pulses]

    @property
    def row_of(self) -> dict[str, int]:
        """Each whole family's row in a `MockTable`."""
        asked = enumerate((q for own in self.drawn_from for q, _ in asked_of(own)), FIRST_QUESTION)
        whole = {question.family: row for row, question in asked if not question.parameter}
        return {SMOOTH_FAMILY: SMOOTH} | whole

    def judge(self, rows: pd.DataFrame, workers: Workers) -> JudgedMocks:
        """A table like that of `inject_mocks`, in an even number of tasks for two workers."""
        parts = np.array_split(rows["window"].to_numpy(), 2 + 2 * (len(rows) // (2 * _MOST_A_TASK)))
        found = workers.stream(self._tabulate, [list(part) for part in parts if len(part)])
        blue = [bool(ultraviolet_bands(own.visits.bands)) for own in rows["window"]]
        kept = rows.drop(columns="window").assign(sees_ultraviolet=blue)
        return JudgedMocks(self, kept, MockEvidence.joined(list(found)))

    def _tabulate(self, windows: Sequence[Window]) -> MockEvidence:
        population = self.population
        fitter = Fitter(windows, population, self.limit_sigma)
        coarse, *others = evidence(fitter, [coarse_family(), *self.drawn_from])
        generic, *mergers = (Merger(table, population) for table in (coarse, *others))
        tall = (coarse.family.points["height_from"] >= LOWEST).to_numpy()
        hypotheses = [generic.smooth(), generic.points(tall)]
        hypotheses += [
            own.points(mask) for own in mergers for _, mask in asked_of(own.table.family)
        ]
        tables = {own.family.name: own for own in others}
        within = np.ones((len(self.kinds), len(windows)))
        for name, kinds in self.kinds[1:].groupby("family"):
            table, whole = tables[str(name)], hypotheses[self.row_of[str(name)]]
            ratio = table.log_evidence(population)[1:] - whole.log_evidence(population)
            height, weight = table.family.points[["height", "weight"]].to_numpy().T
            inside = (kinds[["height"]].to_numpy() <= height) & (
                height < kinds[["height_to"]].to_numpy()
            )
            within[kinds.index] = inside * weight @ np.exp(ratio.clip(max=20))
        without_fits = EvidenceTable(coarse.family, coarse.sites, coarse.odd)
        return MockEvidence(hypotheses, within, without_fits)


@dataclass(frozen=True, eq=False)
class JudgedMocks:
    """The mocks' `rows`, as `inject_mocks` gives them, with their evidence."""

    judge: Judge
    rows: pd.DataFrame
    evidence: MockEvidence

    @property
    def per_year(self) -> np.ndarray:
        """The real supernovae that each stands for."""
        return self.rows["per_year"].to_numpy()

    @property
    def drawn(self) -> np.ndarray:
        """The share of the mocks that was drawn from each row of the `table`."""
        drawn = np.zeros(len(self.evidence.hypotheses))
        drawn[RIVAL] = _UNLIKE_ANY
        for name, row in self.judge.row_of.items():
            drawn[row] = self.judge.shares[name]
        return drawn

    @functools.cached_property
    def population(self) -> SmoothPopulation:
        """As all the mocks teach it. Under a narrower one, smooth rises would pass for tails."""
        own = Hypothesis.joined(self.evidence.hypotheses)
        row = self.rows["family"].astype(str).map(self.judge.row_of).to_numpy()
        which = row * len(row) + np.arange(len(row))
        truth = Hypothesis(own.sites.of_supernovae(which), own.odd[which])
        return Profile([truth], self.judge.population).held([1.0])

    @functools.cached_property
    def table(self) -> MockTable:
        """Under that population."""
        return MockTable.of(self.evidence.hypotheses, self.population)

    @functools.cached_property
    def searched(self) -> ScoredMocks:
        """The score is the Bayes factor of a generic excess."""
        likelihood, kinds = self.table.likelihood, self.judge.kinds
        by_kind = self.evidence.within * likelihood[kinds["family"].map(self.judge.row_of)]
        weights = by_kind * self.per_year / (self.drawn @ likelihood)
        score = np.log(likelihood[RIVAL] / likelihood[SMOOTH])
        counted = kinds.assign(per_year=kinds["per_year"] * self.per_year.sum())
        return ScoredMocks(counted, weights, score, self.rows["shell"].to_numpy())

    def joined(self, added: JudgedMocks, part: float) -> JudgedMocks:
        """With more mocks, which take this `part` of the weight."""
        weights = np.append(self.per_year * (1 - part), added.per_year * part)
        rows = pd.concat([self.rows, added.rows], ignore_index=True).assign(per_year=weights)
        return JudgedMocks(self.judge, rows, MockEvidence.joined([self.evidence, added.evidence]))
