"""The posterior of the excess fraction R_x.

With theta_k the intrinsic share of group k, a_k = P(analysed | k) and p_kc = P(c | analysed, k),

    P(c | analysed) = sum_k theta_k a_k p_kc / sum_k theta_k a_k,

where theta_k is R_x, or 1 - R_x, times the group's share of its class. With two groups and one
flag this is [R a_x p_x + (1 - R) a_0 p_0] / [R a_x + (1 - R) a_0].
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eexsim.infer.response import Response
from eexsim.infer.sampler import sample_mixture
from eexsim.infer.settings import RateSettings
from eexsim.infer.sparse import MIXES, sample_sparse
from eexsim.infer.subgroups import is_learned
from eexsim.infer.trials import class_shares

QUANTILES = {"median": 0.5, "lo68": 0.1587, "hi68": 0.8413, "lo95": 0.025, "hi95": 0.975}

_PREDICTIVE_DRAWS = 1000
_WORK = 1.2e6  # steps times terms, per chain: about 0.1 s in all
_FEWEST_STEPS = 1200


def quantiles(draws: np.ndarray, **more: float) -> dict[str, float]:
    """The `QUANTILES` of `draws`, and those at `more` levels."""
    levels = QUANTILES | more
    return dict(zip(levels, np.quantile(draws, [*levels.values()]).tolist(), strict=True))


@dataclass(frozen=True)
class Posterior:
    """Draws of each group's intrinsic share, and of its replicate: (draws, chains, groups)."""

    shares: np.ndarray
    picks: np.ndarray
    has_excess: np.ndarray

    @cached_property
    def samples(self) -> np.ndarray:
        """Draws of R_x."""
        return self.shares[..., self.has_excess].sum(axis=-1).ravel()

    @cached_property
    def summary(self) -> dict[str, float]:
        """The median, the central 68% and 95% intervals, and the one-sided 95% upper limit."""
        return quantiles(self.samples, upper95=0.95)

    @property
    def median(self) -> float:
        """Of R_x."""
        return self.summary["median"]

    @property
    def width68(self) -> float:
        """The full width of the central 68% interval."""
        return self.summary["hi68"] - self.summary["lo68"]

    @property
    def sampling_error(self) -> float:
        """The sampler's own error on the median, from the scatter between its chains."""
        medians = np.median(self.samples.reshape(self.shares.shape[:2]), axis=0)
        return float(medians.std(ddof=1) / np.sqrt(len(medians)))

    def __str__(self) -> str:
        s = self.summary
        return (
            f"{s['median']:.1%} (68%: {s['lo68']:.1%} to {s['hi68']:.1%}; "
            f"95%: {s['lo95']:.1%} to {s['hi95']:.1%})"
        )

    __repr__ = __str__


@dataclass(frozen=True)
class CountLikelihood:
    """A sample's `counts` in each category, beside the response that explains them."""

    response: Response
    counts: np.ndarray

    def _terms(self) -> tuple[np.ndarray, np.ndarray]:
        """The likelihood's numerators and its denominator, and the power of each."""
        seen, replicates = self.counts > 0, self.response.replicates
        terms = np.dstack([replicates[..., seen], replicates.sum(axis=2)])
        return terms, np.append(self.counts[seen], -self.counts.sum())

    def fit_sparse(
        self, settings: RateSettings, only: np.ndarray | None = None, n_mixes: int = MIXES
    ) -> Posterior:
        """As `fit`, with the prior of `sample_sparse`."""
        response = self.response
        only = np.ones_like(response.has_excess) if only is None else only
        for own in (only & response.has_excess, only & ~response.has_excess):
            if response.well_measured[own].any():
                only = only & (~own | response.well_measured)
        by_fit = is_learned(response.groups)
        drawn = sample_sparse(response, self.counts, only, settings, n_mixes, by_fit)
        return Posterior(*drawn, response.has_excess)

    def fit(
        self, settings: RateSettings, only: np.ndarray | None = None, effort: float = 1.0
    ) -> Posterior:
        """The posterior, from `only` these groups if given. `effort` scales the chains' length.

        A class of K groups has a Dirichlet prior of total weight K about the campaign's family
        weights, which is flat if those are equal. A learned population's prior is sparse instead.
        """
        if is_learned(self.response.groups) and settings.mix != "fixed":
            return self.fit_sparse(settings, only)
        has_excess = self.response.has_excess
        only = np.ones(len(has_excess), dtype=bool) if only is None else only
        mixes = class_shares(self.response.groups) * only
        mixes /= mixes.sum(axis=1, keepdims=True)
        terms, powers = self._terms()
        # A large sample pins the chains to a narrow ridge, along which they move slowly.
        effort *= settings.effort * np.clip(self.counts.sum() / 4000, 1, 5)
        steps = max(int(effort * _WORK / (len(powers) + 45)), _FEWEST_STEPS)
        prior = np.array(settings.prior_shapes[::-1])
        if settings.mix == "fixed":
            terms, shapes = np.tensordot(mixes, terms, 1), np.append(prior, [1, 1])
            shares, picks = sample_mixture(
                terms, powers, np.arange(2), shapes, steps, settings.seed
            )
            return Posterior(shares @ mixes, picks[..., has_excess.astype(int)], has_excess)
        shapes = np.append(prior, ((mixes > 0).sum(axis=1) @ mixes)[only])
        drawn = sample_mixture(terms[only], powers, has_excess[only], shapes, steps, settings.seed)
        shares, picks = (np.zeros((*d.shape[:2], len(only)), dtype=d.dtype) for d in drawn)
        shares[..., only], picks[..., only] = drawn
        return Posterior(shares, picks, has_excess)

    def predict(self, posterior: Posterior) -> np.ndarray:
        """The counts that draws of `posterior` expect, of shape (draws, categories)."""
        groups = len(self.response.groups)
        shares, picks = posterior.shares.reshape(-1, groups), posterior.picks.reshape(-1, groups)
        some = np.linspace(0, len(shares) - 1, _PREDICTIVE_DRAWS).astype(int)
        drawn = self.response.replicates[np.arange(groups), picks[some]]
        joint = np.einsum("dg,dgc->dc", shares[some], drawn)
        return np.asarray(self.counts.sum() * joint / joint.sum(axis=1, keepdims=True))
