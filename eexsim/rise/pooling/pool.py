"""`Pool`: a sample's evidence tables in one form of smooth rise, and the questions put to them."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eexsim.models.families.generic import GENERIC, generic_family
from eexsim.models.family import Family
from eexsim.rise.evidence import evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.pooling.merging import Hypothesis, Merger
from eexsim.rise.pooling.share import best_mixture, profile_share

_MOST_VALUES = 9  # of a parameter; more are grouped
LOWEST = 0.02  # of the peak; lower excesses are never told from the foot


class Question(NamedTuple):
    """What share of the sample has a family's excess, at one value of a parameter or at any?

    In the generic family the parameter is a cell of height and duration.
    """

    family: str
    parameter: str = ""
    value: Any = None


def questions(family: Family) -> Iterator[tuple[Question, np.ndarray]]:
    """Each with the mask of its points."""
    points = family.points
    if family.name == GENERIC:
        for cell, rows in points.groupby(["height_from", "height_to", "duration"]).indices.items():
            if cell[0] >= LOWEST:
                yield Question(GENERIC, "cell", cell), points.index.isin(rows)
        return
    yield Question(family.name), np.ones(len(points), bool)
    for parameter in family.parameters:
        values = points[parameter]
        if values.nunique() > _MOST_VALUES:
            if not pd.api.types.is_numeric_dtype(values):
                continue  # a label, such as a file's name
            groups = pd.qcut(values, _MOST_VALUES // 2 + 1, labels=False, duplicates="drop")
            values = values.groupby(groups).transform("median")
        for value in sorted(values.dropna().unique()):
            yield Question(family.name, parameter, value), (values == value).to_numpy()


class Pool:
    """The tables of the `generic` family and of others, by name."""

    def __init__(
        self, fitter: Fitter, families: Sequence[Family] = (), generic: Family | None = None
    ) -> None:
        tables = evidence(fitter, [generic or generic_family(), *families])
        self.fitter, self.population = fitter, fitter.population
        self.mergers = {table.family.name: Merger(table, self.population) for table in tables}
        self.generic, self.generic_table = self.mergers[GENERIC], tables[0]
        self.smooth, self.rival = self.generic.smooth(), self.generic.points()
        self._place = best_mixture(self.smooth, self.rival, self.population).place

    @functools.cached_property
    def masks(self) -> dict[Question, np.ndarray]:
        """Every question that the tables answer."""
        return {q: mask for own in self.mergers.values() for q, mask in questions(own.table.family)}

    def drop_families(self) -> None:
        """Free every table but the generic one."""
        self.mergers = {GENERIC: self.generic}
        vars(self).pop("masks", None)

    def excess(self, question: Question) -> Hypothesis:
        """The points that it asks about, merged."""
        return self.mergers[question.family].points(self.masks[question])

    def curve(self, question: Question) -> np.ndarray:
        """The profile of its share beside any other excess, as `profile_share` gives it."""
        excess = self.excess(question)
        return profile_share(self.smooth, excess, self.rival, self.population, self._place)
