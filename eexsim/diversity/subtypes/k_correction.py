"""K-corrections from SALT or from a user's spectral template (Dimitriadis et al. 2025, 4.1).

m_observed = M + mu + K, with M in the same band at rest, so K includes -2.5 log10(1 + z).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from eexsim.core.errors import EexsimError
from eexsim.models.salt import SaltModel
from eexsim.models.salt_files import read_surface
from eexsim.models.sed import SedCube, rebin_spectra
from eexsim.models.synthesis import observed_flux
from eexsim.photometry.bands import get_band

# Beyond these SALT's flux nears or crosses zero, and a ratio of fluxes means nothing.
_SALT_PHASES = (-12.0, 45.0)
_SALT_SHAPES = (-3.0, 3.0)
_FAINTEST = 0.02  # share of the peak in B below which a template's colours are not used


def read_sed_template(path: str | Path) -> SedCube:
    """Rows of phase (days), wavelength (angstroms) and f_lambda, as sncosmo and SNANA write them.

    Phases are counted anew from the template's B maximum, and its faint ends are cut off.
    """
    phase, wave, f_lambda = read_surface(Path(path))
    spectra = rebin_spectra(wave, f_lambda / (np.abs(f_lambda).max() or 1.0))[None]
    cube = SedCube(phase, spectra.astype(np.float32), wave[None, [0, -1]])
    blue = get_band("bessellb")
    curve = cube.band_flux(blue)[0]
    bright = np.flatnonzero(curve > _FAINTEST * curve.max())
    if len(bright) < 2 or not wave[0] < blue.wave_eff < wave[-1]:
        raise EexsimError(
            f"{path}: a template needs flux in the B band at two or more phases. "
            "Give rows of phase in days, wavelength in angstroms and f_lambda."
        )
    span = slice(bright[0], bright[-1] + 1)
    return SedCube(phase[span] - phase[curve.argmax()], cube.flux[:, span], cube.wave_range)


def _k(flux_at: Callable[[np.ndarray], np.ndarray], z: np.ndarray) -> np.ndarray:
    rest, observed = flux_at(np.zeros(len(z))), flux_at(z)
    usable = (rest > 0) & (observed > 0)
    return 2.5 * np.log10(np.where(usable, rest, np.nan) / np.where(usable, observed, np.nan))


def salt_k_correction(
    model: SaltModel,
    phase: np.ndarray,
    offsets: np.ndarray,
    band: np.ndarray,
    bands: Sequence[str],
    *,
    z: np.ndarray,
    x1: np.ndarray,
    c: np.ndarray,
    x2: np.ndarray | float = 0.0,
) -> np.ndarray:
    """K in magnitudes at rest-frame phases laid out as in `LightCurves`; NaN if not covered."""
    held = np.clip(phase, *_SALT_PHASES)

    def flux_at(redshift: np.ndarray) -> np.ndarray:
        mjd = held * np.repeat(1 + redshift, np.diff(offsets))
        return model.flux(
            t0=0.0, x0=1.0, x1=np.clip(x1, *_SALT_SHAPES), x2=np.clip(x2, *_SALT_SHAPES), c=c,
            z=redshift, offsets=offsets, mjd=mjd, band=band, bands=bands,
        )  # fmt: skip

    return _k(flux_at, z)


def template_k_correction(
    template: SedCube,
    phase: np.ndarray,
    offsets: np.ndarray,
    band: np.ndarray,
    bands: Sequence[str],
    *,
    z: np.ndarray,
) -> np.ndarray:
    """As `salt_k_correction`, from `read_sed_template`. K is held beyond the template's phases."""
    held = np.clip(phase, template.phase[0] + 1e-6, template.phase[-1] - 1e-6)

    def flux_at(redshift: np.ndarray) -> np.ndarray:
        mjd = held * np.repeat(1 + redshift, np.diff(offsets))
        return observed_flux(
            template, rows=np.zeros(len(z)), amplitudes=np.ones(len(z)), z=redshift, t_ref=0.0,
            offsets=offsets, mjd=mjd, band=band, bands=bands,
        )  # fmt: skip

    return _k(flux_at, z)
