"""One supernova's light curves as a Gaussian process in time and wavelength.

As in Dimitriadis et al. (2025, section 4.2): fluxes, zero mean, a squared-exponential kernel with
a fixed scale in wavelength, plus white noise. A Matern-5/2 kernel is offered too: it follows the
shoulder in r without displacing the maxima as much, and its errors cover what is left.
"""

from __future__ import annotations

import functools
import warnings
from typing import NamedTuple

import numpy as np

from eexsim.photometry.lightcurves import flux_to_magnitude

PHASES = np.arange(-20.0, 41.0)  # rest-frame days at which the process is evaluated
DECLINE_DAYS = 15.0

_PEAK_WINDOW = (-10.0, 15.0)  # ends before the second maximum in i
_FINE_STEP = 0.05
_REACH = 5.0  # days beyond a band's data at which a feature is still given
_N_DRAWS = 200
_TIME_SCALES = (3.0, 100.0)


class Process(NamedTuple):
    """The fitted process at `PHASES`, in the units of the fluxes."""

    mean: np.ndarray  # (bands, phases)
    draws: np.ndarray  # (draws, bands, phases) from the posterior
    time_scale: float  # days


def fit_process(
    phase: np.ndarray,
    wave: np.ndarray,
    flux: np.ndarray,
    fluxerr: np.ndarray,
    band_waves: np.ndarray,
    wave_scale: float,
    kernel_name: str = "rbf",
    seed: int = 0,
) -> Process:
    """Maximise the marginal likelihood over the amplitude, time scale and white noise."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    unit = np.max(flux * (flux > 3 * fluxerr)) or np.max(fluxerr)
    start, bounds = [12.0, wave_scale], [_TIME_SCALES, (wave_scale, wave_scale)]
    scales = (
        kernels.RBF(start, bounds) if kernel_name == "rbf" else kernels.Matern(start, bounds, 2.5)
    )
    kernel = kernels.ConstantKernel(0.25, (1e-3, 1e2)) * scales
    kernel += kernels.WhiteKernel(1e-4, (1e-8, 1e-1))
    regressor = GaussianProcessRegressor(kernel, alpha=(fluxerr / unit) ** 2)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the fixed scale is at its bound
        regressor.fit(np.column_stack([phase, wave]), flux / unit)
    regressor.kernel_ = regressor.kernel_.k1  # the white term is noise, and no part of the curve

    grid = np.column_stack([np.tile(PHASES, len(band_waves)), np.repeat(band_waves, len(PHASES))])
    mean, covariance = regressor.predict(grid, return_cov=True)
    root = np.linalg.cholesky(covariance + 1e-9 * np.eye(len(mean)))
    draws = mean + np.random.default_rng(seed).standard_normal((_N_DRAWS, len(mean))) @ root.T
    shape = len(band_waves), len(PHASES)
    time_scale = float(regressor.kernel_.k2.length_scale[0])
    return Process(unit * mean.reshape(shape), unit * draws.reshape(-1, *shape), time_scale)


def curve_features(curves: np.ndarray, letters: str, spans: np.ndarray) -> dict[str, np.ndarray]:
    """Peaks, declines and colours of `curves` (n, bands, `PHASES`), whose first band is g.

    A peak is the highest local maximum near phase zero. Colours are taken at the first band's peak
    and 15 days after it. A feature is NaN unless the first curve places it within `spans`
    (bands, 2), the phases that each band's data reach.
    """
    phase, upsample = _fine_grid()
    flux = curves @ upsample
    later = round(DECLINE_DAYS / _FINE_STEP)
    before, here, after = (flux[..., k : len(phase) - later - 2 + k] for k in range(3))
    is_top = (here >= before) & (here > after) & (here > 0)
    peak = 1 + np.where(is_top, here, 0).argmax(axis=-1)

    def seen(band: int, at: np.ndarray) -> bool:
        return spans[band, 0] <= phase[at[0]] <= spans[band, 1]

    valid = np.where(is_top.any(axis=-1), 1.0, np.nan)
    valid[:, [not seen(b, peak[:, b]) for b in range(len(letters))]] = np.nan

    def magnitude(band: int, at_peak_of: int, steps: int = 0) -> np.ndarray:
        at = peak[:, at_peak_of] + steps
        known = valid[:, at_peak_of] if seen(band, at) else np.nan
        return flux_to_magnitude(flux[np.arange(len(flux)), band, at]) * known

    features = {}
    for b, letter in enumerate(letters):
        features[f"t_peak_{letter}"] = phase[peak[:, b]] * valid[:, b]
        features[f"peak_{letter}"] = magnitude(b, b)
        features[f"dm15_{letter}"] = magnitude(b, b, later) - magnitude(b, b)
    blue = letters[0]
    for b, letter in enumerate(letters[1:], start=1):
        features[f"dt_{letter}_{blue}"] = features[f"t_peak_{letter}"] - features[f"t_peak_{blue}"]
        features[f"{blue}_{letter}_peak"] = magnitude(0, 0) - magnitude(b, 0)
        features[f"{blue}_{letter}_15"] = magnitude(0, 0, later) - magnitude(b, 0, later)
    return features


@functools.cache
def _fine_grid() -> tuple[np.ndarray, np.ndarray]:
    """Closely spaced phases, and the matrix that interpolates to them from `PHASES`."""
    from scipy.interpolate import CubicSpline

    phase = np.arange(_PEAK_WINDOW[0], _PEAK_WINDOW[1] + DECLINE_DAYS + _FINE_STEP, _FINE_STEP)
    return phase, CubicSpline(PHASES, np.eye(len(PHASES)))(phase).T.copy()


def measure_process(process: Process, letters: str, observed: list[np.ndarray]) -> dict[str, float]:
    """Each feature of the mean curve, with its scatter among the posterior draws as `_err`.

    `observed` holds the phases of each band's data, beyond which nothing is extrapolated far.
    """
    spans = [(p.min(initial=np.inf) - _REACH, p.max(initial=-np.inf) + _REACH) for p in observed]
    curves = np.concatenate([process.mean[None], process.draws])
    measured = {}
    for name, values in curve_features(curves, letters, np.array(spans)).items():
        draws = values[1:][np.isfinite(values[1:])]
        usable = np.isfinite(values[0]) and len(draws) > len(values) / 2
        measured[name] = values[0] if usable else np.nan
        measured[f"{name}_err"] = draws.std() if usable else np.nan
    return measured
