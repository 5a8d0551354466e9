"""One supernova's evidence for any extra light, to second order around one fit.

Near a fit the smooth model is linear in its parameters, with Jacobian J, weights W and posterior
curvature H = L L'. Integrating the parameters out leaves, for extra light e at the visits,

    log evidence = constant + slope . e - (e' W e - |e' W J L'^-1|^2) / 2.

The last term is the part of e that another smooth rise can imitate.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from eexsim.rise import laplace
from eexsim.rise.fitter import Fitter
from eexsim.rise.locate import OPTICAL
from eexsim.rise.population import SmoothPopulation
from eexsim.rise.shapes import EARLY, N_CORE, N_SHAPE, T50, time_at_tenth
from eexsim.rise.window import Batch

SLOPE, TENTH = 0, 1 + N_SHAPE  # columns of `Expansion.response`; the shape's lie between
_UNFITTED = -1e4  # the log evidence where the curvature cannot be inverted


class Expansion(NamedTuple):
    """The quadratic, and how the smooth rise responds.

    Attributes:
        response: (visits, columns) the slope; how far a unit of light lowers each shape parameter
            and the time at 10% of the peak; and then W J L'^-1.
        centre, covariance: The posterior of those parameters and that time, without extra light.
        room: The light at which each upper limit starts to count; infinite for other visits.
        fitted, fitted_tenth: The log evidence of the fit's own light, and its time at 10%.
        log_volume: That of the posterior of all parameters: the part of the evidence that says how
            free the smooth rise is.
    """

    constant: float
    weight: np.ndarray
    response: np.ndarray
    centre: np.ndarray
    covariance: np.ndarray
    room: np.ndarray
    fitted: float
    fitted_tenth: float
    log_volume: float

    @property
    def with_tenth(self) -> np.ndarray:
        """The covariance of each parameter with the time at 10%."""
        return np.asarray(self.covariance[-1])


def expand(
    fitter: Fitter,
    i: int,
    batch: Batch,
    parameters: np.ndarray,
    light: np.ndarray,
    prior: SmoothPopulation,
) -> Expansion:
    """Around supernova `i`'s fit `parameters` to `batch`, off which its `light` is taken."""
    space, rows, own = fitter.space, fitter.rows(i), fitter.own(parameters, i)
    cost = laplace.linearise(batch, i, prior.form, own, space)
    n, size = len(light), len(own)
    residual, weight, visit = space.residual[:n], space.weight[:n].copy(), np.arange(n)
    jacobian = np.zeros((n, size))
    jacobian[:, :N_CORE] = space.jacobian[:n, :N_CORE]
    jacobian[visit, N_CORE + batch.channel[rows]] = space.jacobian[:n, N_CORE]
    for places, factors in zip(batch.linear_at[rows].T, batch.linear[rows].T, strict=True):
        jacobian[visit, places] += factors

    away = prior.mean - own[:N_SHAPE]
    pull = prior.precision @ away
    curvature, slope = space.matrix[:size, :size].copy(), space.slope[:size].copy()
    curvature[:N_SHAPE, :N_SHAPE] += prior.precision
    slope[:N_SHAPE] += pull
    if light.any():  # it is a share of the peak, so it changes with its channel's amplitude
        share = light * (fitter.wavelength[rows] >= OPTICAL)  # see `g_peak_units`
        curvature -= (jacobian.T * weight) @ jacobian
        jacobian[visit, N_CORE + batch.channel[rows]] += share
        curvature += (jacobian.T * weight) @ jacobian
        slope += np.bincount(N_CORE + batch.channel[rows], weight * share * residual, size)
    lower, failed = dpotrf(curvature, lower=True)
    if failed or not np.isfinite(cost):
        lower, cost, weight, slope = np.eye(size), -_UNFITTED, 0 * weight, 0 * slope
    root = dtrtri(lower, lower=True)[0]
    imitated = (jacobian * weight[:, None]) @ root.T
    wanted = root[:, :N_CORE].copy()
    wanted[:, T50] -= np.exp(own[EARLY]) * wanted[:, EARLY]

    log_volume = float(np.log(np.diag(root)).sum())
    level = log_volume - prior.log_volume - cost - 0.5 * pull @ away
    fitted = level + 0.5 * np.square(root @ slope).sum()

    # Put the light back, so that the quadratic is around no light at all.
    step, residual = root @ slope + light @ imitated, residual + light
    tenth = float(time_at_tenth(own))
    return Expansion(
        constant=level + 0.5 * step @ step - (weight * light) @ (residual - light / 2),
        weight=weight,
        response=np.column_stack(
            [weight * residual - imitated @ step, imitated @ wanted, imitated]
        ),
        centre=np.append(own[:N_SHAPE], tenth) + step @ wanted,
        covariance=wanted.T @ wanted,
        room=np.where((weight == 0) & (batch.ceiling[rows] > 0), residual, np.inf),
        fitted=fitted,
        fitted_tenth=tenth,
        log_volume=log_volume,
    )
