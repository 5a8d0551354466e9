"""`Sites`: likelihoods of the smooth shape, through which alone a population enters.

With all other parameters integrated out, a supernova's likelihood under one hypothesis is

    exp(constant + gradient . d - d . curvature . d / 2),    d = shape - origin.

So its evidence under any population needs no new fit. Supernovae run along the last axis of every
array, which lets the kernels work on several at once.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import kernel, subkernel
from eexsim.rise.population import SmoothPopulation
from eexsim.rise.shapes import N_SHAPE

_LEAST_PIVOT = 0.05  # of the population's own; a merged site's curvature can be negative


class SiteCurvatures(NamedTuple):
    """Sites' curvatures under one population.

    Attributes:
        root: (N_SHAPE, N_SHAPE, n) lower triangles R, where R' R is a shape's posterior covariance.
        pull: (N_SHAPE, n) the population's log gradient at the origins.
        offset: (n,) the part of the log evidence that no hypothesis changes.
    """

    root: np.ndarray
    pull: np.ndarray
    offset: np.ndarray

    def whiten(self, gradient: np.ndarray) -> np.ndarray:
        """The posterior mean of d for one hypothesis, in units of its own errors."""
        return np.asarray(np.einsum("abn,bn->an", self.root, gradient + self.pull))

    def unwhiten(self, values: np.ndarray) -> np.ndarray:
        """From those units to d."""
        return np.asarray(np.einsum("abn,an->bn", self.root, values))

    def summed_covariance(self, weight: np.ndarray) -> np.ndarray:
        """The weighted sum of the shapes' posterior covariances."""
        return np.asarray(((self.root * weight) @ self.root.transpose(0, 2, 1)).sum(axis=0))


class Sites(NamedTuple):
    """Hypotheses that share each supernova's curvature.

    Attributes:
        constant: (hypotheses, n).
        gradient: (hypotheses, N_SHAPE, n).
        curvature, origin: (N_SHAPE, N_SHAPE, n) and (N_SHAPE, n).
    """

    constant: np.ndarray
    gradient: np.ndarray
    curvature: np.ndarray
    origin: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Sites]) -> Sites:
        """Of the supernovae of all `parts`."""
        return cls._make(np.concatenate(own, axis=-1) for own in zip(*parts, strict=True))

    def of_supernovae(self, which: np.ndarray) -> Sites:
        """Those picked by indices."""
        return Sites._make(part.take(which, axis=-1) for part in self)

    def of_hypotheses(self, which: np.ndarray | list[int] | slice) -> Sites:
        """Those picked by indices."""
        return self._replace(constant=self.constant[which], gradient=self.gradient[which])

    def conditioned(self, population: SmoothPopulation) -> SiteCurvatures:
        """Under the population's Gaussian."""
        away = population.mean[:, None] - self.origin
        pull = population.precision @ away
        least = _LEAST_PIVOT * np.diag(np.linalg.cholesky(population.precision)) ** 2
        root = _inverse_root(self.curvature + population.precision[..., None], least)
        volume = np.log(np.einsum("aan->an", root).prod(axis=0)) - population.log_volume
        return SiteCurvatures(root, pull, volume - 0.5 * (pull * away).sum(axis=0))

    def log_evidence(self, population: SmoothPopulation) -> np.ndarray:
        """(hypotheses, n), with the shape drawn from the population's Gaussian."""
        given = single_precision(self.conditioned(population))
        return _log_evidences(self.constant, self.gradient, given)


def single_precision(given: SiteCurvatures) -> SiteCurvatures:
    """As `log_evidence_into` takes it."""
    return SiteCurvatures._make(part.astype(np.float32) for part in given)


@kernel()
def _inverse_root(matrix: np.ndarray, least: np.ndarray) -> np.ndarray:
    """The inverses of the Cholesky factors of `matrix`, which is overwritten."""
    n, root = matrix.shape[2], np.zeros(matrix.shape)
    for a in range(N_SHAPE):
        for b in range(a + 1):
            entry = matrix[a, b]
            for c in range(b):
                first, second = matrix[a, c], matrix[b, c]
                for i in range(n):
                    entry[i] -= first[i] * second[i]
            for i in range(n):
                if b < a:
                    entry[i] *= root[b, b, i]
                else:
                    root[a, a, i] = 1 / math.sqrt(max(entry[i], least[a]))
        for b in range(a):
            entry = root[a, b]
            for c in range(b, a):
                first, second = matrix[a, c], root[c, b]
                for i in range(n):
                    entry[i] -= first[i] * second[i]
            for i in range(n):
                entry[i] *= root[a, a, i]
    return root


@subkernel(allocates=False)
def log_evidence_into(
    out: np.ndarray,
    constant: np.ndarray,
    gradient: np.ndarray,
    given: SiteCurvatures,
    work: np.ndarray,
) -> None:
    """One hypothesis's log evidence. `work` is any array like `out`."""
    n = len(out)
    for i in range(n):
        out[i] = constant[i] + given.offset[i]
    for a in range(N_SHAPE):
        for i in range(n):
            work[i] = 0
        for b in range(a + 1):
            root, own, pull = given.root[a, b], gradient[b], given.pull[b]
            for i in range(n):
                work[i] += root[i] * (own[i] + pull[i])
        for i in range(n):
            out[i] += np.float32(0.5) * work[i] * work[i]


@kernel()
def _log_evidences(constant: np.ndarray, gradient: np.ndarray, given: SiteCurvatures) -> np.ndarray:
    found, work = np.empty(constant.shape, np.float32), np.empty(constant.shape[1], np.float32)
    for k in range(len(constant)):
        log_evidence_into(found[k], constant[k], gradient[k], given, work)
    return found
