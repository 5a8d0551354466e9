"""The colour distribution as a Gaussian plus exponential dust (Kenworthy et al. 2025, eq. 6)."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from eexsim.analyses.diversity.templates.likelihood import Maximum, maximise
from eexsim.core.errors import EexsimError

MIN_COLOURS = 10

_NARROWEST = 1e-4  # keeps the density finite as a width goes to zero


def colour_log_density(c: ArrayLike, mean: float, sigma: ArrayLike, tau: float) -> np.ndarray:
    """ln p(c) for c = Normal(mean, sigma) + Exponential(tau)."""
    from scipy.special import log_ndtr

    sigma, tau = np.maximum(sigma, _NARROWEST), max(tau, _NARROWEST)
    pull, ratio = (np.asarray(c) - mean) / sigma, sigma / tau
    return ratio * (ratio / 2 - pull) + log_ndtr(pull - ratio) - np.log(tau)


def fit_colours(c: ArrayLike, c_err: ArrayLike) -> Maximum:
    """`c_mean`, `c_sigma` and `c_tau` of a volume-limited sample, with the errors taken out."""
    c, c_err = np.broadcast_arrays(np.asarray(c, dtype=float), np.asarray(c_err, dtype=float))
    if c.size < MIN_COLOURS or not np.isfinite(c + c_err).all():
        raise EexsimError(f"a colour fit needs {MIN_COLOURS} or more colours, all finite")

    def log_likelihood(p: dict[str, float]) -> np.ndarray:
        return colour_log_density(c, p["c_mean"], np.hypot(c_err, p["c_sigma"]), p["c_tau"])

    width = max(0.7 * c.std(), 0.01)
    error = width / np.sqrt(len(c))
    start = {"c_mean": c.mean() - width, "c_sigma": width, "c_tau": width}
    steps = {name: (value, error) for name, value in start.items()}
    return maximise(log_likelihood, steps, widths=("c_sigma", "c_tau"))
