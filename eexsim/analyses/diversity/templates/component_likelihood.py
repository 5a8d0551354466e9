"""The likelihood of a new SALT component, with every supernova's parameters integrated out.

About its two-component fit a supernova's residuals are linear:

    r = J d + A (m + x2 w) + noise

J holds the derivatives by t0, x0, x1 and c, whose shifts d are free. A holds the band fluxes of
the basis surfaces, w is the new component, x2 ~ N(0, 1), and m is the sample's mean departure from
M0, which is fitted so that w does not take it up. This is probabilistic PCA with one component.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Projections(NamedTuple):
    """All that n supernovae say about K basis surfaces. W is the weight after removing J."""

    score: np.ndarray  # (n, K): A' W r
    information: np.ndarray  # (n, K, K): A' W A
    leak: np.ndarray  # (n, 4, K): the shift of t0, ln x0, x1 and c that mimics each surface

    def take(self, which: np.ndarray) -> Projections:
        """Some of the supernovae."""
        return Projections(*(part[which] for part in self))


def project(
    residual: np.ndarray, jacobian: np.ndarray, basis: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One supernova's entries of `Projections`."""
    from scipy.linalg import solve_triangular

    columns = np.column_stack([jacobian, basis, residual])
    white = solve_triangular(np.linalg.cholesky(covariance), columns, lower=True)
    free, rest = np.split(white, [jacobian.shape[1]], axis=1)
    leak = np.linalg.lstsq(free, rest, rcond=None)[0]
    left = rest - free @ leak
    return left[:, :-1].T @ left[:, -1], left[:, :-1].T @ left[:, :-1], leak[:, :-1]


def coordinates(
    projections: Projections, mean: np.ndarray, component: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean and variance of each supernova's x2."""
    response = projections.information @ component
    variance = 1 / (1 + response @ component)
    return variance * (projections.score @ component - response @ mean), variance


def log_likelihoods(
    projections: Projections, mean: np.ndarray, component: np.ndarray
) -> np.ndarray:
    """Each supernova's log-likelihood, less that of m = w = 0."""
    x2, variance = coordinates(projections, mean, component)
    of_mean = (projections.score - projections.information @ mean / 2) @ mean
    return of_mean + (x2**2 / variance + np.log(variance)) / 2


def fit_mean(projections: Projections, penalty: np.ndarray) -> np.ndarray:
    """The most probable m without a component. `penalty` is the inverse prior covariance."""
    return np.linalg.solve(projections.information.sum(0) + penalty, projections.score.sum(0))


def fit_component(projections: Projections, penalty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The most probable m and w, climbing from the direction in which w = 0 is least stable."""
    from scipy.optimize import minimize

    total = projections.information.sum(axis=0)
    unit = np.linalg.inv(np.linalg.cholesky(total + penalty)).T  # steps of about one sigma

    def cost(steps: np.ndarray) -> tuple[float, np.ndarray]:
        both = steps.reshape(2, -1) @ unit.T
        mean, component = both
        x2, variance = coordinates(projections, mean, component)
        left, response = (
            projections.score - projections.information @ mean,
            projections.information @ component,
        )
        slopes = [left.sum(axis=0) - x2 @ response, x2 @ left - (x2**2 + variance) @ response]
        value = np.sum(both @ penalty * both) / 2 - log_likelihoods(projections, *both).sum()
        return value, ((both @ penalty - slopes) @ unit).ravel()

    mean = fit_mean(projections, penalty)
    left = (projections.score - projections.information @ mean) @ unit
    growth, directions = np.linalg.eigh(left.T @ left)
    size = np.sqrt(len(left) * max(growth[-1] - 1, 0.01))
    start = np.concatenate([np.linalg.solve(unit, mean), size * directions[:, -1]])
    best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-12}).x
    mean, component = best.reshape(2, -1) @ unit.T
    return mean, component


def held_out_gains(projections: Projections, penalty: np.ndarray, folds: int = 5) -> np.ndarray:
    """Each supernova's gain in log-likelihood from a component learnt without it."""
    fold = np.arange(len(projections.score)) % folds
    gains = np.empty(len(fold))
    for k in range(folds):
        known, new = projections.take(fold != k), projections.take(fold == k)
        mean = fit_mean(known, penalty)
        without = log_likelihoods(new, mean, np.zeros_like(mean))
        gains[fold == k] = log_likelihoods(new, *fit_component(known, penalty)) - without
    return gains
