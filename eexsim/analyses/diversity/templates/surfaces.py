"""Smooth trial surfaces for a new SALT component, and the SALT3+ files that hold one."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from eexsim.models.salt_files import SaltFiles, Surface
from eexsim.models.sed import band_weights, rebin_spectra
from eexsim.models.synthesis import MAG_TO_LOG
from eexsim.photometry.bands import standard_blue


def _splines(x: np.ndarray, knots: np.ndarray, degree: int) -> np.ndarray:
    """(len(x), n) B-splines on evenly spaced `knots`; they hold their values beyond the ends."""
    from scipy.interpolate import BSpline

    padded = knots[0] + (knots[1] - knots[0]) * np.arange(-degree, len(knots) + degree)
    inside = np.clip(x, padded[degree], padded[-degree - 1])
    return BSpline.design_matrix(inside, padded, degree).toarray()


@dataclass(frozen=True, eq=False)
class Basis:
    """Fractional changes of M0: cubic splines in phase times linear ones in wavelength.

    Broad-band photometry cannot see spectral features, so a component keeps those of M0.
    """

    phase_knots: np.ndarray
    wave_knots: np.ndarray

    def in_phase(self, phase: np.ndarray) -> np.ndarray:
        """(len(phase), phase splines)."""
        return _splines(phase, self.phase_knots, 3)

    def in_wave(self, wave: np.ndarray) -> np.ndarray:
        """(len(wave), wavelength splines)."""
        return _splines(wave, self.wave_knots, 1)

    def surface(self, weights: np.ndarray, phase: np.ndarray, wave: np.ndarray) -> np.ndarray:
        """The fractional change (phase, wave) for `weights`, which run fastest in wavelength."""
        grid = weights.reshape(-1, len(self.wave_knots))
        return self.in_phase(phase) @ grid @ self.in_wave(wave).T

    def penalty(self, amplitude: float, days: float, angstroms: float) -> np.ndarray:
        """The inverse covariance of a Matern-3/2 prior on the weights, with these scales."""
        step = self.phase_knots[1] - self.phase_knots[0]
        places = step * np.arange(len(self.phase_knots) + 2) / days, self.wave_knots / angstroms
        gaps = (np.sqrt(3) * np.abs(place[:, None] - place) for place in places)
        return np.kron(*(np.linalg.inv((1 + gap) * np.exp(-gap)) for gap in gaps)) / amplitude**2


def _b_flux(like: Surface, values: np.ndarray, phase: float) -> float:
    """The rest-frame B flux at `phase` of a surface on the grid of `like`."""
    curve = rebin_spectra(like.wave, values) @ band_weights(standard_blue())
    return float(np.interp(phase, like.phase, curve))


def colour_surface(files: SaltFiles) -> np.ndarray:
    """The change of M0 per unit c."""
    from sncosmo.salt2utils import SALT2ColorLaw

    mean = files.surfaces["template_0"]
    law = SALT2ColorLaw(list(files.colour_range), list(files.colour_law))
    return MAG_TO_LOG * law(np.array(mean.wave)) * mean.values


def normalised(files: SaltFiles, m2: np.ndarray) -> tuple[np.ndarray, float]:
    """`m2` with no B flux at peak and a positive one at +15 d, and the sign that this took."""
    mean = files.surfaces["template_0"]
    m2 = m2 - mean.values * _b_flux(mean, m2, 0) / _b_flux(mean, mean.values, 0)
    sign = float(np.copysign(1, _b_flux(mean, m2, 15)))
    return sign * m2, sign


def with_second_component(files: SaltFiles, m2: np.ndarray) -> SaltFiles:
    """SALT3 `files` as SALT3+, with `m2` on the grid of M0. The error model stays as it is."""
    variance = files.surfaces["lc_variance_0"]
    nothing = variance._replace(values=np.zeros_like(variance.values))
    added = {
        "template_2": files.surfaces["template_0"]._replace(values=m2),
        **dict.fromkeys(("lc_variance_2", "lc_covariance_02", "lc_covariance_12"), nothing),
        "lc_model_variance_0": variance,  # SALTShaker's reader will not start without it
    }
    return replace(files, surfaces=files.surfaces | added)
