"""Several rows of an evidence table as one hypothesis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import kernel
from eexsim.rise.evidence import SMOOTH, EvidenceTable
from eexsim.rise.population import SmoothPopulation
from eexsim.rise.sites import Sites

_NEGLIGIBLE = 0.04  # an added variance, over the population's


class Hypothesis(NamedTuple):
    """What every supernova of a sample might have.

    Attributes:
        sites: With one row.
        odd: Each supernova's log evidence under the odd population.
    """

    sites: Sites
    odd: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Hypothesis]) -> Hypothesis:
        """Of the supernovae of all `parts`."""
        sites, odd = zip(*parts, strict=True)
        return cls(Sites.joined(sites), np.concatenate(odd))

    def log_evidence(self, population: SmoothPopulation) -> np.ndarray:
        """Of each supernova, with the population's share of odd ones."""
        usual = self.sites.log_evidence(population)[0] + np.log(1 - population.odd_share)
        return np.asarray(np.logaddexp(usual, self.odd + np.log(population.odd_share)))


class Merger:
    """Merges a table's rows by matching the mean and covariance of each shape's posterior.

    That is exact under `population`, and good under its neighbours.
    """

    def __init__(self, table: EvidenceTable, population: SmoothPopulation) -> None:
        self.table, self.population = table, population
        self.usual = table.sites.log_evidence(population)
        self.odd = table.odd
        given = table.sites.conditioned(population)
        self._pull, self._covariance = (
            given.pull.T,
            np.einsum("abn,acn->nbc", given.root, given.root),
        )

    def smooth(self) -> Hypothesis:
        """No excess."""
        return Hypothesis(self.table.sites.of_hypotheses([SMOOTH]), self.odd[SMOOTH].astype(float))

    def points(self, among: np.ndarray | bool = True, keep_curvature: bool = False) -> Hypothesis:
        """The family's points in a mask, with their prior weights."""
        weights = np.append(0.0, self.table.family.points["weight"].to_numpy() * among)
        return self.rows(weights, keep_curvature)

    def rows(self, weights: np.ndarray, keep_curvature: bool = False) -> Hypothesis:
        """With `keep_curvature` only the mean is matched, and the site can join the table's."""
        sites, population, rows = self.table.sites, self.population, np.flatnonzero(weights)
        prior = (weights[rows] / weights.sum()).astype(np.float32)[:, None]
        shares, usual = _normalised(self.usual[rows], prior)
        gradient, scatter = _moments(sites.gradient, rows, shares)
        curvature = sites.curvature
        if not keep_curvature:
            moved = np.einsum("nab,nb->na", self._covariance, gradient.T + self._pull)
            wider = _widened(self._covariance, scatter.transpose(2, 0, 1), population)
            precision = np.linalg.inv(wider)
            gradient = np.einsum("nab,nb->an", precision, moved) - self._pull.T
            curvature = np.ascontiguousarray((precision - population.precision).transpose(1, 2, 0))
        gradient = np.ascontiguousarray(gradient[None], np.float32)
        merged = Sites(np.zeros((1, len(usual)), np.float32), gradient, curvature, sites.origin)
        merged.constant[:] = usual - merged.log_evidence(population)
        return Hypothesis(merged, _normalised(self.odd[rows], prior)[1])


def _widened(
    covariance: np.ndarray, scatter: np.ndarray, population: SmoothPopulation
) -> np.ndarray:
    """With the `scatter` of the gradients, but never wider than the population itself.

    A posterior with two modes can be, and its Gaussian would then reward ever wider populations.
    """
    added = covariance @ scatter @ covariance
    wide, covariance = (
        np.einsum("ab,nab->n", population.precision, added) > _NEGLIGIBLE,
        covariance + added,
    )
    root = np.linalg.cholesky(population.covariance)
    inverse = np.linalg.inv(root)
    values, vectors = np.linalg.eigh(inverse @ covariance[wide] @ inverse.T)
    vectors = root @ vectors
    covariance[wide] = (vectors * np.minimum(values, 1)[:, None]) @ vectors.transpose(0, 2, 1)
    return np.asarray(covariance)


def _normalised(log_evidence: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's share of a supernova's evidence, and the log of the whole."""
    top = log_evidence.max(axis=0)
    shares = prior * np.exp(np.maximum(log_evidence - top, -50))
    total = shares.sum(axis=0, dtype=float)
    return shares / total.astype(np.float32), top + np.log(total)


@kernel()
def _moments(
    gradient: np.ndarray, rows: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    _, size, n = gradient.shape  # loops of a constant size would be unrolled, which takes seconds
    mean, scatter = np.zeros((size, n)), np.zeros((size, size, n))
    away = np.empty((size, n))
    for k, row in enumerate(rows):
        for a in range(size):
            for i in range(n):
                mean[a, i] += shares[k, i] * gradient[row, a, i]
    for k, row in enumerate(rows):
        for a in range(size):
            for i in range(n):
                away[a, i] = gradient[row, a, i] - mean[a, i]
            for b in range(a + 1):
                entry = scatter[a, b]
                for i in range(n):
                    entry[i] += shares[k, i] * away[a, i] * away[b, i]
    for a in range(size):
        for b in range(a):
            for i in range(n):
                scatter[b, a, i] = scatter[a, b, i]
    return mean, scatter
