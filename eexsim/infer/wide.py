"""The wide interval of R_x: one that does not take the injected populations for the real ones.

The real excesses may be like any one family in one range of heights, and the real smooth
supernovae like any one smooth group.

If the smooth rises were learned from a sample, each such mix is weighted by its fit. Otherwise all
count equally, with and without matching: among wrong models, the best fit is often far from the
truth. Only twins in a sample's own noise measure the false positives. Without them every flag may
be false, so the interval starts at 0.
"""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eexsim.infer.comparison import Comparison, Counts, TooLittleData
from eexsim.infer.outcomes import Outcome, coarsened
from eexsim.infer.posterior import QUANTILES, Posterior
from eexsim.infer.subgroups import in_subgroups

SMOOTH, EXCESS, MATCHING = "smooth supernovae", "excesses", "weighting"

_MATCHINGS = {"never": "not matched", "always": "matched"}
_MIXES, _MIXES_OF_A_CHOICE = 1000, 200


def rounded_outwards(low: float, high: float) -> tuple[str, str]:
    """The ends of an interval in whole per cent."""
    return f"{math.floor(100 * low)}%", f"{math.ceil(100 * high)}%"


@dataclass(frozen=True)
class WideInterval:
    """The 95% interval, and the `samples` of R_x behind it.

    Attributes:
        two_sided: Whether the false positives were measured; if not, `lo95` is 0.
    """

    lo95: float
    hi95: float
    samples: np.ndarray
    two_sided: bool

    def __str__(self) -> str:
        return " to ".join(self.in_words())

    @property
    def width(self) -> float:
        """As a fraction."""
        return self.hi95 - self.lo95

    def in_words(self) -> tuple[str, str]:
        """The two ends."""
        return rounded_outwards(self.lo95, self.hi95)


@dataclass(frozen=True)
class Alternatives:
    """By matching: the sample against the subgroups of the injections."""

    comparisons: dict[str, Comparison]

    @classmethod
    def to(cls, comparison: Comparison, campaign: pd.DataFrame) -> Alternatives:
        """The alternatives to `comparison`, which was prepared from `campaign`."""
        if comparison.learned:
            return cls({_MATCHINGS[comparison.match]: comparison})
        table, found = in_subgroups(campaign), {}
        for match, label in _MATCHINGS.items():
            if match == "always" and isinstance(comparison.sample, Counts):
                continue
            with contextlib.suppress(TooLittleData):
                settings = comparison.settings.replace({"match": match})
                found[label] = Comparison.prepare(table, comparison.sample, settings)
        return cls(found)

    def interval(self, outcome: Outcome, narrow: Posterior) -> WideInterval:
        """The central 95%, widened to hold `narrow`'s, and the shortest, which can reach 0 or 1."""
        first = next(iter(self.comparisons.values()))
        if first.learned and first.settings.mix != "fixed":
            samples = narrow.samples
        else:
            samples = np.concatenate([*self._samples(outcome).values()])
        low, high = np.quantile(samples, [0.025, 0.975])
        below = np.linspace(0, 0.05, 11)
        starts, stops = np.quantile(samples, [below, below + 0.95])
        starts[0], stops[-1] = 0, 1
        shortest, two_sided = np.argmin(stops - starts), first.learned and first.of_twins
        low = min(low, starts[shortest], narrow.summary["lo95"]) if two_sided else 0.0
        high = max(high, stops[shortest], narrow.summary["hi95"])
        return WideInterval(float(low), float(high), samples, two_sided)

    def _samples(self, outcome: Outcome) -> dict[str, np.ndarray]:
        return {
            label: own.likelihood(outcome if own.learned else coarsened(outcome))
            .fit_sparse(own.settings, n_mixes=_MIXES)
            .samples
            for label, own in self.comparisons.items()
        }

    def choices(self, outcome: Outcome) -> pd.DataFrame:
        """The quantiles of R_x with one group standing for its class, or with one matching."""
        found: dict[tuple[str, str], list[np.ndarray]] = {}
        for own in self.comparisons.values():
            likelihood = own.likelihood(outcome if own.learned else coarsened(outcome))
            has_excess, names = own.trials.has_excess, own.trials.groups["family"].to_numpy()
            for k in np.flatnonzero(likelihood.response.well_measured):
                only = (has_excess != has_excess[k]) | (names == names[k])
                posterior = likelihood.fit_sparse(own.settings, only, _MIXES_OF_A_CHOICE)
                kind = EXCESS if has_excess[k] else SMOOTH
                found.setdefault((kind, names[k]), []).append(posterior.samples)
        found |= {(MATCHING, label): [own] for label, own in self._samples(outcome).items()}
        rows = [(*key, *np.quantile(own, list(QUANTILES.values()))) for key, own in found.items()]
        return pd.DataFrame(rows, columns=["kind", "label", *QUANTILES])
