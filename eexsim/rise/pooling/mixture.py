"""The posterior of any mixture of generic excesses, together with the smooth population.

A sample is taken to hold smooth supernovae and `N_KINDS` kinds of excess. A kind is one point of
the generic family, or all its points of one height and duration. The kinds' shares have a sparse
Dirichlet prior, so that a few of them matter in any draw. Nature may then do one odd thing in many
supernovae, and where the cadence would miss that thing, the posterior is wide.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import invwishart

from eexsim.core.kernels import kernel, subkernel
from eexsim.rise.evidence import SMOOTH
from eexsim.rise.pooling.learning import likeliest_shares
from eexsim.rise.pooling.merging import Merger
from eexsim.rise.population import (
    N_VARYING,
    ODD_PRIOR,
    PRIOR_COUNT,
    SmoothPopulation,
    odd_population,
    prior_of_mean,
    prior_scatter,
)
from eexsim.rise.sites import SiteCurvatures, Sites, log_evidence_into, single_precision

N_KINDS = 12
SMOOTH_COUNT, KIND_COUNT = 1.0, 0.11  # of the Dirichlet prior
VARIED_PRIOR = 0.5  # that a kind holds all the points of its height and duration
DRAWS_A_SWEEP, _TRIES_A_DRAW, _MOVES_A_TRY = 4, 2 * N_KINDS, 4
_MOST_AVERAGED = 1000  # draws
_WIDEST = 2.0  # the prior on the population's widths ends at this many times the odd ones'
_LEAST_STEP, _STEP_RANGE = 0.15, 170.0  # of the log odds between two shares; and a factor


@dataclass(frozen=True, eq=False)
class Draws:
    """From the posterior, in the chain's order.

    Attributes:
        kinds, shares: (draws, 1 + `N_KINDS`) rows of `Mixture.kinds`, the smooth one first.
        populations: One for each sweep.
    """

    kinds: np.ndarray
    shares: np.ndarray
    populations: list[SmoothPopulation]

    def total(self, values: np.ndarray) -> np.ndarray:
        """(draws, ...) the sample's mean of (kinds, ...) `values`."""
        return np.asarray(np.einsum("dk,dk...->d...", self.shares, values[self.kinds]))

    def followed_by(self, later: Draws) -> Draws:
        """One longer chain."""
        kinds, shares = np.vstack([self.kinds, later.kinds]), np.vstack([self.shares, later.shares])
        return Draws(kinds, shares, self.populations + later.populations)


class _Proposal(NamedTuple):
    """A sweep's random numbers, each (draws, tries, ...)."""

    slot: np.ndarray
    kind: np.ndarray
    partner: np.ndarray
    step: np.ndarray
    threshold: np.ndarray


class Mixture:
    """The sampler for one generic table.

    Attributes:
        kinds: A row for the smooth supernovae, each point, and then each varied kind, with its
            `height_from`, `height_to`, `duration`, prior `weight` and the part that `blends`.
        varied_kind: The row of the varied kind that holds each point.
        likelihood: (kinds, supernovae) under the merger's population, at most 1.
    """

    def __init__(self, merger: Merger) -> None:
        self.merger, points = merger, merger.table.family.points
        groups = points.groupby(["height_from", "height_to", "duration"], as_index=False)
        alone = (1 - VARIED_PRIOR) * points["weight"] * points["stands_alone"]
        group, varied = groups.ngroup().to_numpy(), groups["weight"].sum()
        varied["blends"] = (
            np.bincount(group, points["weight"] * points["blends"]) / varied["weight"]
        )
        varied["weight"] -= np.bincount(group, alone)
        self.varied_kind = 1 + len(points) + group
        smooth, single = pd.DataFrame(0.0, [SMOOTH], varied.columns), points.assign(weight=alone)
        self.kinds = pd.concat([smooth, single[varied.columns], varied], ignore_index=True)
        merged = [merger.points(group == k, keep_curvature=True) for k in range(len(varied))]
        self._varied = merger.table.sites._replace(
            constant=np.concatenate([own.sites.constant for own in merged]),
            gradient=np.concatenate([own.sites.gradient for own in merged]),
        )
        population = merger.population
        usual = np.vstack([merger.usual, self._varied.log_evidence(population)])
        odd = np.vstack([merger.odd, *(own.odd for own in merged)], dtype=np.float32)
        self._top = np.maximum(usual.max(axis=0), odd.max(axis=0))
        usual, self._odd = (np.exp(np.maximum(own - self._top, -60)) for own in (usual, odd))
        self.likelihood = (1 - population.odd_share) * usual + population.odd_share * self._odd

    def sample(self, sweeps: int, rng: np.random.Generator, after: Draws | None = None) -> Draws:
        """A new chain, of which a first fifth is discarded; or `after`, continued."""
        prior = self.kinds["weight"].to_numpy()
        likely = likeliest_shares(self.likelihood, np.append(5.0, prior[1:]), 20)[0]
        proposed = prior + np.append(0.0, likely[1:]) / likely[1:].sum()
        proposed, log_ratio = proposed / 2, np.log((prior[1:] + 1e-300) / (proposed[1:] + 1e-300))
        if after is None:
            population, spare = self.merger.population, max(sweeps // 5, 10)
            kinds = np.append(SMOOTH, rng.choice(len(prior), N_KINDS, p=proposed))
            shares = np.append(likely[0], np.full(N_KINDS, (1 - likely[0]) / N_KINDS)).clip(1e-6)
            shares /= shares.sum()
        else:
            population, spare = after.populations[-1], 0
            kinds, shares = after.kinds[-1].copy(), after.shares[-1].copy()
        sites, cumulative, kept = self.merger.table.sites, proposed.cumsum(), []
        counts = np.append(SMOOTH_COUNT, np.full(N_KINDS, KIND_COUNT))
        tables = sites.constant, sites.gradient, self._varied.constant, self._varied.gradient
        for _ in range(spare + sweeps):
            given = sites.conditioned(population)
            offset = given.offset - self._top + math.log(1 - population.odd_share)
            *drawn, likelihood = _walk(
                *tables,
                single_precision(given._replace(offset=offset)),
                self._odd,
                population.odd_share,
                np.append(0.0, log_ratio),
                counts,
                kinds,
                shares,
                _propose(cumulative, rng),
            )
            kept.append((*drawn, population))
            population = self._draw_population(population, given, kinds, shares, likelihood, rng)
        all_kinds, all_shares, populations = zip(*kept[spare:], strict=True)
        draws = Draws(np.vstack(all_kinds), np.vstack(all_shares), list(populations))
        return draws if after is None else after.followed_by(draws)

    def mean_shares(self, draws: Draws) -> np.ndarray:
        """The posterior's mean share of each row of the table."""
        mean = np.bincount(draws.kinds.ravel(), draws.shares.ravel(), len(self.kinds))
        return np.asarray(self._by_row(mean[:, None] / len(draws.kinds))[:, 0])

    def responsibility(self, draws: Draws) -> np.ndarray:
        """(rows, supernovae) the posterior of each supernova's own row."""
        summed, step = np.zeros_like(self.likelihood), -(-len(draws.kinds) // _MOST_AVERAGED)
        for kinds, shares in zip(draws.kinds[::step], draws.shares[::step], strict=True):
            inverse = (1 / (shares @ self.likelihood[kinds])).astype(np.float32)
            for kind, share in zip(kinds, shares.astype(np.float32), strict=True):
                summed[kind] += share * inverse
        posterior = self._by_row(summed) * self.likelihood[: 1 + len(self.varied_kind)]
        return np.asarray(posterior / posterior.sum(axis=0))

    def _by_row(self, values: np.ndarray) -> np.ndarray:
        """(kinds, ...) weights, with those of the varied kinds spread over their points."""
        rows, prior = (
            1 + len(self.varied_kind),
            self.merger.table.family.points["weight"].to_numpy(),
        )
        within = prior / np.bincount(self.varied_kind, prior)[self.varied_kind]
        spread = values[1:rows] + values[self.varied_kind] * within[:, None].astype(values.dtype)
        return np.vstack([values[:1], spread])

    def _draw_population(
        self,
        population: SmoothPopulation,
        given: SiteCurvatures,
        kinds: np.ndarray,
        shares: np.ndarray,
        likelihood: np.ndarray,
        rng: np.random.Generator,
    ) -> SmoothPopulation:
        """A Gibbs step. The mean is drawn with the shapes integrated out, to move freely."""
        sites, everyone = self.merger.table.sites, np.arange(likelihood.shape[1])
        slot = draw_rows(shares[:, None] * likelihood, rng)
        odd = population.odd_share * self._odd[kinds[slot], everyone]
        member = 1.0 * (rng.random(len(slot)) * likelihood[slot, everyone] > odd)
        gradients = np.array([_row(sites, self._varied, kind) for kind in kinds])
        white = given.whiten(gradients[slot, :, everyone].T)
        away = sites.origin + given.unwhiten(white) - population.mean[:, None]

        precision, prior, n = population.precision, prior_of_mean(population.form), member.sum()
        information = n * precision - precision @ given.summed_covariance(member) @ precision
        root = np.linalg.inv(np.linalg.cholesky(information + prior.precision))
        pull = precision @ (away @ member) + prior.precision @ (prior.mean - population.mean)
        step = root.T @ (root @ pull + rng.standard_normal(len(pull)))
        moved = np.einsum("abn,b->an", given.root, precision @ step)
        away += given.unwhiten(moved + rng.standard_normal(white.shape)) - step[:, None]

        scatter = (
            prior_scatter(population.form) + ((away * member) @ away.T)[:N_VARYING, :N_VARYING]
        )
        covariance = population.covariance.copy()
        covariance[:N_VARYING, :N_VARYING] = invwishart.rvs(
            N_VARYING + 1 + PRIOR_COUNT + n, scatter, random_state=rng
        )
        widest = _WIDEST**2 * np.diag(odd_population(population.form).covariance)
        if (np.diag(covariance) > widest).any():  # with a few supernovae it could run away
            covariance = population.covariance
        odd_share = rng.beta(ODD_PRIOR[0] + len(member) - n, ODD_PRIOR[1] + n)
        return replace(
            population, mean=population.mean + step, covariance=covariance, odd_share=odd_share
        )


def _row(points: Sites, varied: Sites, kind: int) -> np.ndarray:
    beyond = kind - len(points.gradient)
    return np.asarray(points.gradient[kind] if beyond < 0 else varied.gradient[beyond])


def draw_rows(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A row for each column, in proportion to its weights."""
    cumulative = weights.cumsum(axis=0)
    return np.asarray((cumulative < rng.random(weights.shape[1]) * cumulative[-1]).sum(axis=0))


def _propose(cumulative: np.ndarray, rng: np.random.Generator) -> _Proposal:
    tries = DRAWS_A_SWEEP, _TRIES_A_DRAW
    moves = *tries, _MOVES_A_TRY
    partner = np.maximum(rng.integers(-N_KINDS // 2, N_KINDS + 1, moves), SMOOTH)
    return _Proposal(
        slot=rng.integers(1, N_KINDS + 1, tries),
        kind=np.searchsorted(cumulative, rng.random(tries) * cumulative[-1]).clip(1),
        partner=partner,
        step=rng.standard_normal(moves) * _LEAST_STEP * _STEP_RANGE ** rng.random(moves),
        threshold=np.log(rng.random((*tries, 1 + _MOVES_A_TRY))),
    )


@kernel()
def _walk(
    constant: np.ndarray,
    gradient: np.ndarray,
    varied_constant: np.ndarray,
    varied_gradient: np.ndarray,
    given: SiteCurvatures,
    odd: np.ndarray,
    odd_share: float,
    log_ratio: np.ndarray,
    counts: np.ndarray,
    kinds: np.ndarray,
    shares: np.ndarray,
    proposal: _Proposal,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Metropolis steps, in place: a slot takes another kind, and then trades share with others.

    Returns the draws of `kinds` and `shares`, and the last kinds' likelihoods.
    """
    slots, n = len(kinds), constant.shape[1]
    draws, tries = proposal.slot.shape
    kinds_drawn, shares_drawn = np.empty((draws, slots), np.int64), np.empty((draws, slots))
    likelihood, total, ratio = np.empty((slots + 1, n)), np.empty(n), np.empty(n)
    logarithm, work = np.empty(n, np.float32), np.empty(n, np.float32)

    def look_up(slot: int, kind: int) -> None:
        k = kind - len(constant)
        own = (
            (constant[kind], gradient[kind]) if k < 0 else (varied_constant[k], varied_gradient[k])
        )
        log_evidence_into(logarithm, own[0], own[1], given, work)
        for i in range(n):
            usual = math.exp(min(max(logarithm[i], np.float32(-60)), np.float32(20)))
            likelihood[slot, i] = usual + odd_share * odd[kind, i]

    for slot in range(slots):
        look_up(slot, kinds[slot])
    _add_up(likelihood, shares, total)
    for draw in range(draws):
        for turn in range(tries):
            a, kind = proposal.slot[draw, turn], proposal.kind[draw, turn]
            look_up(slots, kind)
            change = _log_change(likelihood[slots], likelihood[a], shares[a], total, ratio)
            if proposal.threshold[draw, turn, 0] < change + log_ratio[kind] - log_ratio[kinds[a]]:
                kinds[a] = kind
                for i in range(n):
                    likelihood[a, i] = likelihood[slots, i]
                _update(likelihood, shares, total, ratio)
            for move in range(proposal.step.shape[2]):
                b = proposal.partner[draw, turn, move]
                odds = shares[a] / shares[b] * math.exp(proposal.step[draw, turn, move])
                if a == b or not 1e-60 < odds < 1e60:
                    continue
                both = shares[a] + shares[b]
                new_a, new_b = both * odds / (1 + odds), both / (1 + odds)
                change = _log_change(likelihood[a], likelihood[b], new_a - shares[a], total, ratio)
                change += counts[a] * math.log(new_a / shares[a])
                change += counts[b] * math.log(new_b / shares[b])
                if proposal.threshold[draw, turn, 1 + move] < change:
                    shares[a], shares[b] = new_a, new_b
                    _update(likelihood, shares, total, ratio)
        for slot in range(slots):
            kinds_drawn[draw, slot], shares_drawn[draw, slot] = kinds[slot], shares[slot]
    return kinds_drawn, shares_drawn, likelihood[:slots]


@subkernel(allocates=False)
def _log_change(
    gainer: np.ndarray, loser: np.ndarray, share: float, total: np.ndarray, ratio: np.ndarray
) -> float:
    """Of the log likelihood if `share` changes hands. Each supernova's factor goes into `ratio`."""
    for i in range(len(total)):
        ratio[i] = max(1 + share * (gainer[i] - loser[i]) / total[i], 1e-14)
    change, product = 0.0, 1.0
    for i in range(len(total)):  # one logarithm for many factors
        product *= ratio[i]
        if not 1e-200 < product < 1e200:
            change, product = change + math.log(product), 1.0
    return change + math.log(product)


@subkernel(allocates=False)
def _update(
    likelihood: np.ndarray, shares: np.ndarray, total: np.ndarray, ratio: np.ndarray
) -> None:
    cancelled = 0
    for i in range(len(total)):
        total[i] *= ratio[i]
        cancelled += ratio[i] < 1e-4
    if cancelled:
        _add_up(likelihood, shares, total)


@subkernel(allocates=False)
def _add_up(likelihood: np.ndarray, shares: np.ndarray, total: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] = 0.0
    for slot in range(len(shares)):
        for i in range(len(total)):
            total[i] += shares[slot] * likelihood[slot, i]
