"""What a census would say of each family: its limit, its share, and whether it is the cause."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.interpolate import Akima1DInterpolator, CubicSpline
from scipy.special import expit

from eexsim.analyses.forecast.mock_table import FIRST_QUESTION, RIVAL, SMOOTH, MockTable, Samples
from eexsim.analyses.forecast.settings import FEWEST
from eexsim.rise.pooling.pool import Question
from eexsim.rise.pooling.share import SHARES, before_absorption, family_interval

LIMIT_COLUMNS = [
    *("family", "parameter", "value", "years", "census_supernovae"),
    *("share_upper95", "share_upper95_err", "share_width95", "right_cause"),
]
DECISIVE = 3.0  # the log likelihood by which a cause must beat no excess and every other family
_STEPS = np.array([0, 1, 2, 4, 7, 11, 17, 25, 36, 50, 68, 90, 120, 160, 210, 280, 360])  # in SHARES
_RIVAL_PARTS = (0.0, 0.4, 1.0)  # of the true share that a trial share leaves unexplained
_LOG_ODDS = np.linspace(-4.5, 3, 7)  # of the shares at which another family is tried
_EXCLUDED = 10.0  # a log likelihood this far below the best is not followed further
_MISFIT = 0.01  # of the peak; chosen to match the censuses of simulated optical samples
_MOST_MIMICKED = 0.49  # at a half, a mock could get no weight
_SAMPLES_WITHOUT, _SAMPLES_WITH, _RESAMPLES = 160, 50, 24


def _shares(model: MockTable, row: int, share: float, rival: float = 0.0) -> np.ndarray:
    shares = np.zeros(len(model.likelihood))
    shares[row], shares[RIVAL] = share, min(rival, 1 - share)
    shares[SMOOTH] = max(1 - shares.sum(), 0.0)
    return shares


def profile(model: MockTable, row: int, true_share: float, samples: Samples) -> np.ndarray:
    """(sizes, samples, `SHARES`) the curves of `profile_share`."""
    start, found = int(np.abs(SHARES - true_share).argmin()), {}
    for sign in (1, -1):
        for node in dict.fromkeys((start + sign * _STEPS).clip(0, len(SHARES) - 1)):
            rivals = np.unique(np.multiply(_RIVAL_PARTS, max(SHARES[start] - SHARES[node], 0)))
            tried = (_shares(model, row, SHARES[node], rival) for rival in rivals)
            found[node] = np.max([model.log_likelihood(own, samples) for own in tried], axis=0)
            if (found[node] < found[start] - _EXCLUDED).all():
                break
    nodes = np.array(sorted(found))
    values = np.stack([found[node] for node in nodes], axis=-1)
    curves = Akima1DInterpolator(SHARES[nodes], values, axis=-1)(SHARES)
    return np.asarray(np.nan_to_num(curves, nan=-np.inf))


def _best_fit(model: MockTable, row: int, samples: Samples) -> np.ndarray:
    """(sizes, samples) the greatest log likelihood of any share of a row that is not the truth."""
    found = {x: model.log_likelihood(_shares(model, row, expit(x)), samples) for x in _LOG_ODDS}
    best, step = max(found, key=lambda x: found[x][-1].mean()), _LOG_ODDS[1] - _LOG_ODDS[0]
    for x in (best - step / 2, best + step / 2):  # a large sample's peak is narrow
        found[x] = model.log_likelihood(_shares(model, row, expit(x)), samples)
    nodes = sorted(found)
    curves = CubicSpline(nodes, [found[x] for x in nodes])(np.linspace(nodes[0], nodes[-1], 200))
    return np.asarray(curves.max(axis=0))


def mimicked_share(points: pd.DataFrame) -> float:
    """The share of a family that smooth optical rises may look like, by its mean light."""
    height = np.average(points["height"], weights=points["weight"])
    return float(min(_MISFIT / max(height, 1e-9), _MOST_MIMICKED))


class LimitRequest(NamedTuple):
    """A survey's mocks, and what is asked of them.

    Attributes:
        drawn: The share of the mocks that was drawn from each row of the `table`.
        per_year: The real supernovae that each mock stands for.
        tailed: The `tailed_part` of each question, for the rows from `FIRST_QUESTION` on.
        mimicked: The `mimicked_share` of each question.
        sees_ultraviolet: Whether each mock does. There no smooth rise looks like a shock.
    """

    table: MockTable
    drawn: np.ndarray
    per_year: np.ndarray
    tailed: Mapping[Question, float]
    years: np.ndarray
    seed: int
    mimicked: Mapping[Question, float] = {}
    sees_ultraviolet: ArrayLike = False

    @property
    def sizes(self) -> np.ndarray:
        """The supernovae in each duration."""
        return self.years * self.per_year.sum()

    def answer(self, question: Question, share: float) -> pd.DataFrame:
        """By duration: its limit if there are none, and the rest if `share` of them have it."""
        rng = np.random.default_rng([self.seed, self._row(question)])
        model = self.table.as_model(self.drawn, self.per_year)
        found = self._if_absent(model, question, rng)
        if share:
            found |= self._if_present(model, question, share, rng)
        table = pd.DataFrame(found).where(pd.Series(self.sizes >= FEWEST), axis=0)
        value = np.nan if question.value is None else question.value
        about = question._asdict() | {"value": value, "years": self.years}
        return table.assign(**about, census_supernovae=self.sizes)

    def _row(self, question: Question) -> int:
        return FIRST_QUESTION + list(self.tailed).index(question)

    def _intervals(self, question: Question, curves: np.ndarray) -> np.ndarray:
        """(fields of `Share`, sizes, samples) with the census's allowances."""
        found = np.array(family_interval([curves]))
        found[2:] = before_absorption(found[2:], self.tailed[question])
        return found

    def _if_absent(
        self, model: MockTable, question: Question, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """The mean limit. Its error holds a bootstrap of the mocks."""
        row = self._row(question)
        smooth, excess = model.likelihood[[SMOOTH, row]]
        # Bounded, since a misfit leans towards the excess but never shows a clear one.
        lean = 1 + 2 * self.mimicked.get(question, 0.0) * (excess - smooth) / (excess + smooth)
        lean[np.flatnonzero(self.sees_ultraviolet)] = 1
        lean /= lean @ smooth
        samples = Samples.draw(model, smooth * lean, self.sizes, _SAMPLES_WITHOUT, rng)
        weights = self.per_year * rng.exponential(size=(_RESAMPLES, len(self.per_year)))
        others = np.array([self.table.chances(self.drawn, own)[SMOOTH] for own in weights])
        curves = profile(model, row, 0, samples._replace(resampled=others * lean))
        limits, again = np.split(self._intervals(question, curves)[-1], [_SAMPLES_WITHOUT], axis=1)
        limit, scatter = limits.mean(axis=1), limits.std(axis=1) / np.sqrt(_SAMPLES_WITHOUT)
        error = np.hypot(limit * np.log(again).std(axis=1, ddof=1), scatter)
        return {"share_upper95": limit, "share_upper95_err": error}

    def _if_present(
        self, model: MockTable, question: Question, share: float, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        row = self._row(question)
        chance = _shares(model, row, share) @ model.likelihood
        samples = Samples.draw(model, chance, self.sizes, _SAMPLES_WITH, rng)
        others = [own for own in self.tailed if own.family != question.family and not own.parameter]
        curves = profile(model, row, share, samples)
        wrong = [_best_fit(model, self._row(other), samples) for other in others]
        best_wrong = np.max([*wrong, model.log_likelihood(_shares(model, row, 0), samples)], 0)
        _, low, high, _ = self._intervals(question, curves)
        named = curves.max(axis=-1) - best_wrong > DECISIVE
        return {"share_width95": (high - low).mean(axis=1), "right_cause": named.mean(axis=1)}
