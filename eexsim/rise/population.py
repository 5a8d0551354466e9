"""The population of smooth rises, and what it makes of each supernova's sites.

Most supernovae draw their shape parameters from one Gaussian with a free mean and covariance. The
rest, such as peculiar subtypes in a normal sample, draw them from a fixed and much wider one, so
that they neither need an excess to fit nor widen the population.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import kernel
from eexsim.rise.laplace import Guide, Sites, eliminate
from eexsim.rise.shapes import N_SHAPE

# Round numbers that span SALT2, SALT3, Hsiao's template and TURTLS's smooth models, by family.
_MEAN = np.array([[1.55, 2.27, foot, 0.0, -0.5, 0.05, 0.15, 0.0] for foot in (1.1, 0.2)])
_WIDTH = np.array([[0.17, 0.18, foot, 0.2, 1.3, 0.2, 0.2, 0.4] for foot in (0.5, 0.75)])
_STRETCH = 0.5  # the correlation of ln(early) and ln(late)
_WIDE = np.array([2.5, 2.5, 1.4, 1.5, 2.5, 2.0, 2.0, 2.0])  # the odd ones' widths over those
_PRIOR_COUNT = 3  # the weight of the prior on the covariance, in supernovae
_PRIOR_SHARE = 0.7  # of the widths above, which a single sample is expected to fill


class Population(NamedTuple):
    """The Gaussian of the shape parameters in one smooth family, and the share outside it."""

    family: int
    mean: np.ndarray
    covariance: np.ndarray
    odd_share: float

    @property
    def guide(self) -> Guide:
        """As the kernel takes it."""
        return Guide(self.family, self.mean, np.linalg.inv(self.covariance))


def default_population(family: int) -> Population:
    """What is expected before a sample is seen."""
    correlation = np.eye(N_SHAPE)
    correlation[0, 1] = correlation[1, 0] = _STRETCH
    covariance = correlation * np.outer(_WIDTH[family], _WIDTH[family])
    return Population(family, _MEAN[family].copy(), covariance, 0.05)


def odd_population(family: int) -> Population:
    """The wide Gaussian."""
    usual = default_population(family)
    return usual._replace(covariance=usual.covariance * np.outer(_WIDE, _WIDE))


def log_evidence(sites: Sites, population: Population) -> np.ndarray:
    """(supernovae, components), with the shape drawn from the population's Gaussian."""
    guide = population.guide
    return (
        _integrate(sites, guide.mean, guide.precision)
        - 0.5 * np.linalg.slogdet(population.covariance)[1]
    )


def draw_population(
    sites: Sites,
    members: np.ndarray,
    components: np.ndarray,
    population: Population,
    rng: np.random.Generator,
) -> Population:
    """One Gibbs step for the mean and covariance, given the members' components.

    The mean is drawn with the members' shapes integrated out, so poor data do not slow it down.
    """
    prior = default_population(population.family)
    precision = population.guide.precision
    matrix, pull = _inform_mean(sites, members, components, precision)
    prior_precision = np.linalg.inv(2 * prior.covariance)
    covariance = np.linalg.inv(matrix + prior_precision)
    mean = covariance @ (pull + prior_precision @ prior.mean)
    mean = mean + np.linalg.cholesky(covariance) @ rng.standard_normal(N_SHAPE)
    noise = rng.standard_normal((len(members), N_SHAPE))
    offsets = draw_shapes(sites, members, components, mean, precision, noise) - mean
    scatter = _PRIOR_COUNT * _PRIOR_SHARE**2 * prior.covariance + offsets.T @ offsets
    # Bartlett's construction of an inverse Wishart draw
    degrees = N_SHAPE + 1 + _PRIOR_COUNT + len(members)
    root = np.tril(rng.standard_normal((N_SHAPE, N_SHAPE)), -1)
    root += np.diag(np.sqrt(rng.chisquare(degrees - np.arange(N_SHAPE))))
    factor = np.linalg.solve(root, np.linalg.cholesky(scatter).T)
    return population._replace(mean=mean, covariance=factor.T @ factor)


@kernel(error_model="numpy", nogil=True, inline="always")
def _join(
    sites: Sites,
    i: int,
    c: int,
    mean: np.ndarray,
    precision: np.ndarray,
    matrix: np.ndarray,
    slope: np.ndarray,
) -> float:
    """A site times the Gaussian, as a quadratic around the site's mode; returns its value there."""
    value = sites.constant[i, c]
    for a in range(N_SHAPE):
        pull = 0.0
        for b in range(N_SHAPE):
            pull += precision[a, b] * (mean[b] - sites.mode[i, c, b])
            matrix[a, b] = sites.curvature[i, c, a, b] + precision[a, b]
        slope[a] = sites.gradient[i, c, a] + pull
        value -= 0.5 * pull * (mean[a] - sites.mode[i, c, a])
    return value


@kernel(error_model="numpy", nogil=True)
def _integrate(sites: Sites, mean: np.ndarray, precision: np.ndarray) -> np.ndarray:
    found = np.empty(sites.constant.shape)
    matrix, slope = np.empty((N_SHAPE, N_SHAPE)), np.empty(N_SHAPE)
    for i in range(len(sites.constant)):
        for c in range(sites.constant.shape[1]):
            found[i, c] = -np.inf
            if sites.constant[i, c] > -np.inf:
                value = _join(sites, i, c, mean, precision, matrix, slope)
                gain, volume = eliminate(matrix, slope, N_SHAPE, 0)
                found[i, c] = value + gain + volume
    return found


@kernel(error_model="numpy", nogil=True)
def draw_shapes(
    sites: Sites,
    members: np.ndarray,
    components: np.ndarray,
    mean: np.ndarray,
    precision: np.ndarray,
    noise: np.ndarray,
) -> np.ndarray:
    """Each member's shape from its posterior, given unit Gaussian `noise`; with 0, its mean."""
    shapes = np.empty((len(members), N_SHAPE))
    matrix, slope = np.empty((N_SHAPE, N_SHAPE)), np.empty(N_SHAPE)
    for k, i in enumerate(members):
        _join(sites, i, components[i], mean, precision, matrix, slope)
        eliminate(matrix, slope, N_SHAPE, 0)
        for a in range(N_SHAPE):
            for b in range(a):
                slope[a] -= matrix[a, b] * slope[b]
            slope[a] = slope[a] / matrix[a, a] + noise[k, a] / np.sqrt(matrix[a, a])
            shapes[k, a] = sites.mode[i, components[i], a] + slope[a]
    return shapes


@kernel(error_model="numpy", nogil=True)
def _inform_mean(
    sites: Sites, members: np.ndarray, components: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log likelihood of the mean m, as pull . m - m . total . m / 2."""
    total, pull = np.zeros((N_SHAPE, N_SHAPE)), np.zeros(N_SHAPE)
    matrix, slope = np.empty((2 * N_SHAPE, 2 * N_SHAPE)), np.empty(2 * N_SHAPE)
    for i in members:
        c = components[i]
        for a in range(N_SHAPE):
            slope[a], slope[N_SHAPE + a] = 0.0, sites.gradient[i, c, a]
            for b in range(N_SHAPE):
                matrix[a, b], matrix[N_SHAPE + a, b] = precision[a, b], -precision[a, b]
                matrix[N_SHAPE + a, N_SHAPE + b] = precision[a, b] + sites.curvature[i, c, a, b]
                slope[N_SHAPE + a] += sites.curvature[i, c, a, b] * sites.mode[i, c, b]
        eliminate(matrix, slope, 2 * N_SHAPE, N_SHAPE)
        for a in range(N_SHAPE):
            pull[a] += slope[a]
            for b in range(N_SHAPE):
                total[a, b] += matrix[max(a, b), min(a, b)]
    return total, pull
