"""What all of a sample's rises have in common beyond the closed form.

It is a factor on the smooth flux, whose logarithm is a Gaussian process in phase and wavelength.
Its correlation time of four days lets it bend a rise, but not give it a bump. It is 1 at the peak.
"""

from __future__ import annotations

import numpy as np

from eexsim.rise.fitter import Fitter
from eexsim.rise.robust import weights
from eexsim.rise.shapes import EARLY, G_WAVE, LATE, T50

# A phase is the time from t50 over sqrt(early * late), which is about 6.5 d.
_PHASES, _PHASE_WIDTH, _PEAK_PHASE = np.arange(-2.0, 3.6, 0.5), 0.45, 1.45
_LOG_WAVES, _WAVE_WIDTH = np.arange(-0.4, 0.7, 0.2), 0.15
# The prior's width of each coefficient. The faint foot of a rise may be further off.
_SIZES = np.repeat(np.interp(_PHASES, (-1.5, 0.0), (0.15, 0.05)), len(_LOG_WAVES))
NO_CORRECTION = np.zeros(len(_PHASES) * len(_LOG_WAVES))


def _bumps(values: np.ndarray | float, centres: np.ndarray, width: float) -> np.ndarray:
    return np.exp(-0.5 * ((np.asarray(values)[..., None] - centres) / width) ** 2)


def _bases(
    core: np.ndarray, wavelength: np.ndarray | float, day: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """In phase, and in wavelength."""
    phase = (day - core[..., T50]) / np.exp((core[..., EARLY] + core[..., LATE]) / 2)
    in_time = _bumps(phase, _PHASES, _PHASE_WIDTH) - _bumps(_PEAK_PHASE, _PHASES, _PHASE_WIDTH)
    return in_time, _bumps(np.log(wavelength / G_WAVE), _LOG_WAVES, _WAVE_WIDTH)


def correction_factor(
    coefficients: np.ndarray, core: np.ndarray, wavelength: np.ndarray | float, day: np.ndarray
) -> np.ndarray:
    """The factor on the smooth flux. Arguments broadcast as in `smooth_flux`."""
    in_time, in_colour = _bases(core, wavelength, day)
    return np.exp((in_time @ coefficients.reshape(len(_PHASES), -1) * in_colour).sum(axis=-1))


def apply_correction(fitter: Fitter, coefficients: np.ndarray, parameters: np.ndarray) -> None:
    """Give the fitter the correction, at the phases that `parameters` assign to its visits."""
    core = fitter.core(parameters)[fitter.owner]
    factor = correction_factor(coefficients, core, fitter.wavelength, fitter.batch.day)
    fitter.batch = fitter.batch._replace(correction=factor)


def improve_correction(
    fitter: Fitter, coefficients: np.ndarray, parameters: np.ndarray, members: np.ndarray
) -> np.ndarray:
    """One least-squares step on the residuals of the fits `parameters`, for the mask `members`.

    The fits are held meanwhile, so the correction takes only what they cannot. Solving for both
    at once lets them trade places, until the closed form no longer means what its names say.
    """
    batch, model = fitter.batch, fitter.model(parameters)
    pull = (batch.flux - model.total) / batch.error
    weight = weights(pull, batch.core[fitter.owner]) * np.isnan(batch.ceiling)
    weight *= members[fitter.owner]
    in_time, in_colour = _bases(fitter.core(parameters)[fitter.owner], fitter.wavelength, batch.day)
    design = (in_time[:, :, None] * in_colour[:, None, :]).reshape(len(pull), -1)
    design *= (model.smooth / batch.error)[:, None]
    curvature = (design.T * weight) @ design + np.diag(_SIZES**-2)
    slope = design.T @ (weight * pull) - coefficients / _SIZES**2
    return np.asarray(coefficients + np.linalg.solve(curvature, slope))
