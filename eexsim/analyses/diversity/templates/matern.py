"""The likelihood of residuals that are white noise plus a Matern-3/2 process, in linear time."""

from __future__ import annotations

import numpy as np

from eexsim.core.kernels import kernel


@kernel()
def predict_residuals(
    time: np.ndarray,
    residual: np.ndarray,
    variance: np.ndarray,
    amplitude: np.ndarray,
    is_first: np.ndarray,
    scale: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each residual less its prediction from the earlier ones, and that difference's variance.

    The covariance is variance_i delta_ij + amplitude_i amplitude_j (1 + s) exp(-s), with
    s = sqrt(3) |t_i - t_j| / scale, within each time-sorted series; `is_first` marks their starts.
    The process and its slope form a Markov state, so this Kalman filter is exact.
    """
    surprise, spread = np.empty(len(time)), np.empty(len(time))
    value = slope = 0.0
    known_vv = known_vs = known_ss = 0.0  # the unit prior covariance less the state's covariance
    for i in range(len(time)):
        if is_first[i]:
            value = slope = known_vv = known_vs = known_ss = 0.0
        else:
            s = np.sqrt(3.0) * (time[i] - time[i - 1]) / scale
            decay = np.exp(-s)
            a, b, d = decay * (1 + s), decay * s, decay * (1 - s)  # the step is [[a, b], [-b, d]]
            value, slope = a * value + b * slope, d * slope - b * value
            known_vv, known_vs, known_ss = (
                a * a * known_vv + 2 * a * b * known_vs + b * b * known_ss,
                -a * b * known_vv + (a * d - b * b) * known_vs + b * d * known_ss,
                b * b * known_vv - 2 * b * d * known_vs + d * d * known_ss,
            )
        with_value, with_slope = amplitude[i] * (1 - known_vv), -amplitude[i] * known_vs
        surprise[i] = residual[i] - amplitude[i] * value
        spread[i] = variance[i] + amplitude[i] * with_value
        value += with_value * surprise[i] / spread[i]
        slope += with_slope * surprise[i] / spread[i]
        known_vv += with_value * with_value / spread[i]
        known_vs += with_value * with_slope / spread[i]
        known_ss += with_slope * with_slope / spread[i]
    return surprise, spread


def log_likelihoods(surprise: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The terms of the Gaussian log-likelihood, from the output of `predict_residuals`."""
    return -0.5 * (surprise**2 / spread + np.log(2 * np.pi * spread))
