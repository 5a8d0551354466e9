"""The smooth population that suits a sample best, given the shares of some hypotheses.

Each share that is tried gets its own population. So an excess that another population of smooth
rises could imitate is neither found nor excluded.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import Bounds, minimize
from scipy.special import expit, logit

from eexsim.rise.pooling.merging import Hypothesis
from eexsim.rise.population import (
    N_VARYING,
    ODD_PRIOR,
    PRIOR_COUNT,
    SmoothPopulation,
    prior_of_mean,
    prior_scatter,
)
from eexsim.rise.shapes import N_SHAPE

Mix = Callable[[np.ndarray], np.ndarray]  # from (hypotheses, n) likelihoods to their shares

_LOWER = np.tril_indices(N_VARYING)
_VARYING = np.s_[:N_VARYING, :N_VARYING]
_FLAT = 0.2  # the gradient at which the search ends, in units of each coordinate's error
_MOST_STEPS = 40
_REACH = 0.5  # of the change in a width's logarithm, beyond which the sites are not to be trusted


class Optimum(NamedTuple):
    """The best population, with the shares and each hypothesis's likelihood under it.

    Attributes:
        place: Its coordinates, from which a neighbouring search can start.
        level: What `log(shares @ likelihood).sum()` lacks of the log posterior.
    """

    population: SmoothPopulation
    place: np.ndarray
    shares: np.ndarray
    likelihood: np.ndarray
    level: float

    @property
    def log_posterior(self) -> float:
        """Up to a constant."""
        return float(self.level + np.log(self.shares @ self.likelihood).sum())


class Profile:
    """Searches around the population `start`, in coordinates that the first hypothesis scales."""

    def __init__(self, hypotheses: Sequence[Hypothesis], start: SmoothPopulation) -> None:
        self.start, self._count = start, len(hypotheses)
        self._sites, self._odd = Hypothesis.joined(hypotheses)
        n, precision = len(hypotheses[0].odd), start.precision
        unknown = hypotheses[0].sites.conditioned(start).summed_covariance(np.ones(n))
        information = n * precision - precision @ unknown @ precision
        self._of_mean = np.linalg.cholesky(
            np.linalg.inv(information + prior_of_mean(start.form).precision)
        )
        measured, self._root = eigh(information[_VARYING], precision[_VARYING])
        pairs = np.outer(measured.clip(0), measured.clip(0)) ** 0.75 / np.sqrt(n)
        self._of_root = ((pairs + PRIOR_COUNT) * (1 + np.eye(N_VARYING)))[_LOWER] ** -0.5
        self._of_odd = (1 + 0.02 * n) ** -0.5

    def maximise(self, mix: Mix, place: np.ndarray | None = None) -> Optimum:
        """`mix` may choose some of the shares, if it chooses the likeliest."""
        found: list[Optimum] = []

        def cost(place: np.ndarray) -> tuple[float, np.ndarray]:
            optimum, gradient = self._evaluate(place.copy(), mix)
            # What one more Newton step would gain, once the search is nearly over.
            found.append(
                optimum._replace(level=optimum.level + min(gradient @ gradient / 2, _FLAT))
            )
            return -optimum.log_posterior, -gradient

        first = np.zeros(N_SHAPE + len(self._of_root) + 1) if place is None else place
        options = {"gtol": _FLAT, "ftol": 0.0, "maxiter": _MOST_STEPS}
        reach = np.concatenate(
            [np.full(N_SHAPE, np.inf), _REACH / self._of_root, [3 / self._of_odd]]
        )
        bounds = Bounds(-reach, reach)
        minimize(cost, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return max(found, key=lambda optimum: np.nan_to_num(optimum.log_posterior, nan=-np.inf))

    def held(self, shares: Sequence[float]) -> SmoothPopulation:
        """The best population at these shares."""
        return self.maximise(lambda _: np.array(shares)).population

    def _evaluate(self, place: np.ndarray, mix: Mix) -> tuple[Optimum, np.ndarray]:
        start, sites = self.start, self._sites
        lower = np.zeros((N_VARYING, N_VARYING))
        lower[_LOWER] = place[N_SHAPE:-1] * self._of_root
        stretch = np.exp(np.diag(lower))
        np.fill_diagonal(lower, stretch)
        root, covariance = self._root @ lower, start.covariance.copy()
        covariance[_VARYING] = root @ root.T
        odd_share = float(expit(logit(start.odd_share) + place[-1] * self._of_odd))
        mean = start.mean + self._of_mean @ place[:N_SHAPE]
        population = replace(start, mean=mean, covariance=covariance, odd_share=odd_share)

        given = sites.conditioned(population)
        white = given.whiten(sites.gradient[0])
        usual = sites.constant[0] + given.offset + 0.5 * (white**2).sum(axis=0)
        both = np.array([usual + np.log(1 - odd_share), self._odd + np.log(odd_share)])
        both = both.reshape(2, self._count, -1)
        top = both.max(axis=(0, 1))
        both = np.exp(np.maximum(both - top, -200))
        likelihood = both.sum(axis=0)
        shares = mix(likelihood)
        member = (shares[:, None] * both[0] / (shares @ likelihood)).ravel()
        members, n = member.sum(), len(top)

        away = sites.origin + given.unwhiten(white) - mean[:, None]
        scatter = (given.summed_covariance(member) + (away * member) @ away.T)[_VARYING]
        scatter += prior_scatter(start.form)
        precision, prior = population.precision[_VARYING], prior_of_mean(start.form)
        by_covariance = precision @ scatter @ precision - (members + PRIOR_COUNT) * precision
        by_lower = self._root.T @ by_covariance @ root
        by_lower[np.diag_indices(N_VARYING)] *= stretch
        pull = prior.precision @ (prior.mean - mean)
        by_odd = (n - members + ODD_PRIOR[0]) * (1 - odd_share) - (
            members + ODD_PRIOR[1]
        ) * odd_share
        log_prior = (
            -0.5 * pull @ (prior.mean - mean)
            - PRIOR_COUNT * population.log_volume
            - 0.5 * (precision * prior_scatter(start.form)).sum()
            + np.dot(ODD_PRIOR, np.log([odd_share, 1 - odd_share]))
        )
        gradient = (
            self._of_mean.T @ (population.precision @ (away @ member) + pull),
            by_lower[_LOWER] * self._of_root,
            [by_odd * self._of_odd],
        )
        optimum = Optimum(population, place, shares, likelihood, top.sum() + log_prior)
        return optimum, np.concatenate(gradient)
