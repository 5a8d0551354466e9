"""The wide interval of R_x: one that does not take the injected populations for the real ones.

R_x is fitted under every combination of one smooth population, one population of excesses, and
matching or none. The posteriors are averaged with equal weights. They are not weighted by how well
they fit: when none is the real population, the best fit is often far from the truth.

Real smooth supernovae can be flagged far more often than any injected family, which can only lower
R_x. So the lower end also allows for that, with the clearest excesses.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc, logsumexp, softmax

from eexsim.detect.table import is_analysed
from eexsim.infer.comparison import Comparison, TooLittleData
from eexsim.infer.outcomes import Agreement, Flags, Outcome, Score
from eexsim.infer.posterior import QUANTILES, Posterior
from eexsim.infer.response import Response
from eexsim.infer.trials import Trials, class_shares, numbers, prior_weights

SMOOTH, EXCESS, MATCHING = "smooth supernovae", "excesses", "weighting"
LOWER_END = "for the lower end"

_EDGES = np.linspace(0, 1, 201)  # of the cells of R_x
_REPLICATES = 64
_FEWEST_INJECTIONS = 10  # effective and analysed, for a population of its own
_MATCHINGS = {"never": "not matched", "always": "matched"}
_MIX = "the campaign's mix"
# Powers of the likelihood ratio. They raise an efficiency of 7%, at 1% of false positives, to 18%
# and 38%: a grid holds few excesses as distinct as a pulse of a tenth of the peak.
_CLEAREST = "much clearer than those injected"
_CLEARER = {"clearer than those injected": 0.5, _CLEAREST: 1.0}
# Smooth rises of another template, in real noise, are flagged up to this many times as often.
_MORE_FALSE_SIGNS = 10.0

Populations = dict[str, np.ndarray]  # P(analysed and category), of shape (replicates, categories)


def rounded_outwards(low: float, high: float) -> tuple[str, str]:
    """The ends of an interval in whole per cent."""
    return f"{math.floor(100 * low)}%", f"{math.ceil(100 * high)}%"


@dataclass(frozen=True)
class WideInterval:
    """The 95% interval, and in `choices` the quantiles of R_x with one choice held fixed."""

    lo95: float
    hi95: float
    choices: pd.DataFrame

    def __str__(self) -> str:
        return " to ".join(self.in_words())

    @property
    def width(self) -> float:
        """As a fraction."""
        return self.hi95 - self.lo95

    def in_words(self) -> tuple[str, str]:
        """The two ends."""
        return rounded_outwards(self.lo95, self.hi95)

    def options(self, kind: str) -> list[str]:
        """What was tried for `SMOOTH`, `EXCESS` or `MATCHING`."""
        return self.choices.loc[self.choices["kind"] == kind, "label"].tolist()


@dataclass(frozen=True)
class Alternatives:
    """By matching: the sample against the campaign's families, and against its ranges of height."""

    comparisons: dict[str, list[Comparison]]

    @classmethod
    def to(cls, comparison: Comparison, campaign: pd.DataFrame) -> Alternatives:
        """The alternatives to `comparison`, which was prepared from `campaign`."""
        sample, settings = comparison.sample, comparison.settings
        if isinstance(sample, pd.DataFrame) and comparison.twins is not None:
            campaign = _pooled_twins(campaign, sample)
        tables = [campaign, *_by_height(campaign)]
        found: dict[str, list[Comparison]] = {}
        for match, label in _MATCHINGS.items():
            own = settings.replace({"match": match})
            for table in tables:
                with contextlib.suppress(TooLittleData):
                    prepared = Comparison.prepare(table, sample, own)
                    found.setdefault(label, []).append(prepared)
        return cls(found)

    def interval(self, outcome: Outcome, narrow: Posterior) -> WideInterval:
        """The shortest 95% interval of the average, widened if need be to hold `narrow`'s."""
        outcome, labels, posteriors, lowest = _robust(outcome), [], [], {}
        for matching, (families, *heights) in self.comparisons.items():
            evidence = families.evidence(outcome)
            smooth, excess, imitating = _populations(families.trials, evidence.response)
            for other in heights:
                excess = _alone(other.trials, other.evidence(outcome).response, True) | excess
            prior = np.diff(betainc(*families.settings.prior_shapes, _EDGES))
            fit = functools.partial(_posterior, evidence.counts[0], prior)
            for one, other_one in itertools.product(smooth, excess):
                posteriors.append(fit(smooth[one], excess[other_one]))
                labels.append({SMOOTH: one, EXCESS: other_one, MATCHING: matching})
            lowest[f"more false positives, {matching}"] = fit(imitating, excess[_CLEAREST])
        low, high = _shortest(np.mean(posteriors, axis=0))
        low = min(low, narrow.summary["lo95"], *(_shortest(each)[0] for each in lowest.values()))
        choices = pd.concat(
            [
                _by_choice(pd.DataFrame(labels), np.array(posteriors)),
                _by_choice(pd.DataFrame({LOWER_END: list(lowest)}), np.array([*lowest.values()])),
            ],
            ignore_index=True,
        )
        return WideInterval(low, max(high, narrow.summary["hi95"]), choices)


def _robust(outcome: Outcome) -> Outcome:
    """Without the detail in low scores and lone flags, which tells of the noise and the rise."""
    if isinstance(outcome, Score):
        return Score(outcome.knots[outcome.size // 2 :])
    if isinstance(outcome, Flags) and len(outcome.methods) > 1:
        return Agreement(outcome.methods)
    return outcome


def _pooled_twins(twins: pd.DataFrame, sample: pd.DataFrame) -> pd.DataFrame:
    """The sample's twins as one campaign, in which every real supernova counts about equally."""
    twins = twins[twins["twin_of"].isin(sample["name"].astype(str))]
    passed = pd.Series(is_analysed(twins)).groupby(twins["twin_of"].to_numpy())
    weight = prior_weights(twins) / (passed.transform("sum").to_numpy() + 1)
    return twins.drop(columns="twin_of").assign(weight=weight)


def _by_height(campaign: pd.DataFrame) -> list[pd.DataFrame]:
    """The campaign with the thirds of its excesses' heights for families, if it has heights."""
    height, has_excess = numbers(campaign, "excess_share"), campaign["has_excess"].to_numpy(bool)
    known = has_excess & np.isfinite(height)
    if not known.any():
        return []
    edges = np.unique(np.quantile(height[known], np.linspace(0, 1, 4)))
    if len(edges) < 3:
        return []
    ranges = [f"{low:.1%} to {high:.1%} of the peak" for low, high in itertools.pairwise(edges)]
    codes = np.where(known, np.digitize(height, edges[1:-1]), len(ranges))
    family = pd.Categorical(np.array([*ranges, "smooth"])[codes])
    return [campaign.assign(family=family)[known | ~has_excess]]


def _alone(trials: Trials, response: Response, has_excess: bool) -> Populations:
    enough = trials.effective_injections() >= _FEWEST_INJECTIONS
    groups = np.flatnonzero(enough & (trials.has_excess == has_excess))
    return {trials.groups["family"].iloc[k]: response.replicates[k, :_REPLICATES] for k in groups}


def _tilted(population: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """With other odds of each category, and the same chance of being analysed."""
    tilted = population * factors
    return np.asarray(tilted * (population.sum(axis=1) / tilted.sum(axis=1))[:, None])


def _populations(trials: Trials, response: Response) -> tuple[Populations, Populations, np.ndarray]:
    """The smooth families; those with an excess, and their mix made clearer; and the smooth mix
    made to imitate them."""
    smooth, excess = np.tensordot(class_shares(trials.groups), response.replicates, 1)
    contrast = excess.mean(axis=0) / smooth.mean(axis=0)
    smooth, excess = smooth[:_REPLICATES], excess[:_REPLICATES]
    excesses = _alone(trials, response, True) or {_MIX: excess}
    excesses |= {label: _tilted(excess, contrast**power) for label, power in _CLEARER.items()}
    imitating = _tilted(smooth, np.minimum(contrast / contrast[0], _MORE_FALSE_SIGNS))
    return _alone(trials, response, False) or {_MIX: smooth}, excesses, imitating


def _posterior(
    counts: np.ndarray, prior: np.ndarray, smooth: np.ndarray, excess: np.ndarray
) -> np.ndarray:
    """In each cell of R_x, averaged over the campaign's Monte Carlo error."""
    r_x = (_EDGES[1:] + _EDGES[:-1])[:, None] / 2
    analysed = (1 - r_x) * smooth.sum(axis=1) + r_x * excess.sum(axis=1)
    seen, r_x = counts > 0, r_x[..., None]
    joint = (1 - r_x) * smooth[:, seen] + r_x * excess[:, seen]
    each = np.log(joint.clip(1e-300)) @ counts[seen] - counts.sum() * np.log(analysed)
    return np.asarray(softmax(logsumexp(each, axis=1) + np.log(prior.clip(1e-300))))


def _quantiles(cells: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return np.interp(levels, np.append(0, cells.cumsum()), _EDGES)


def _shortest(cells: np.ndarray) -> tuple[float, float]:
    """Unlike a central interval, it can reach 0 or 1."""
    below = np.linspace(0, 0.05, 21)
    lows, highs = _quantiles(cells, below), _quantiles(cells, below + 0.95)
    lows[0], highs[-1] = 0, 1
    best = np.argmin(highs - lows)
    return float(lows[best]), float(highs[best])


def _by_choice(labels: pd.DataFrame, posteriors: np.ndarray) -> pd.DataFrame:
    levels = np.array(list(QUANTILES.values()))
    rows = [
        (kind, label, *_quantiles(posteriors[labels[kind] == label].mean(axis=0), levels))
        for kind in labels
        for label in labels[kind].unique()
    ]
    return pd.DataFrame(rows, columns=["kind", "label", *QUANTILES])
