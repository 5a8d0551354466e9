"""Spectra for a grey photosphere: a blackbody with the lines of a normal supernova."""

from __future__ import annotations

import numpy as np
from pydantic import Field
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from eexsim.core.settings import Settings
from eexsim.models.blackbody import blackbody
from eexsim.models.builtin.diffusion import Photosphere
from eexsim.models.salt import load_salt
from eexsim.models.sed import WAVE, band_weights
from eexsim.photometry.bands import bundled_band

_SALT_RISE = 18.0  # days from explosion to SALT's phase 0
_SALT_FIRST_PHASE = -12.0  # earlier, SALT's spectrum rests on little data
_SALT_RANGE = (2700.0, 8500.0)
_FAR_UV_SLOPE = 12  # below that range the transmission falls as this power of wavelength
_IRON_EDGE = 4500.0  # angstroms: singly ionised iron-group lines crowd below it
_IRON_TEMPERATURE = 9000.0  # kelvin: they appear below it


class Physics(Settings):
    """The constants that stand in for atomic physics."""

    opacity: float = Field(gt=0, description="Grey opacity without iron-group elements, cm2/g.")
    iron_opacity: float = Field(ge=0, description="Further opacity of pure iron group, cm2/g.")
    colour_factor: float = Field(gt=0, description="Colour temperature over effective temperature.")
    temperature_floor: float = Field(gt=0, description="The lowest colour temperature, kelvin.")
    iron_blanketing: float = Field(
        ge=0, description="Blue optical depth of a cool photosphere of pure iron group."
    )


def emergent_spectra(days: np.ndarray, photosphere: Photosphere, physics: Physics) -> np.ndarray:
    """(models, days, bins) microjansky at 10 pc. Lines move energy but destroy none."""
    colour = physics.colour_factor * photosphere.temperature
    temperature = (colour**4 + physics.temperature_floor**4) ** 0.25
    cool = 1 / (1 + (temperature / _IRON_TEMPERATURE) ** 8)
    depth = physics.iron_blanketing * photosphere.iron_group * cool
    unit = blackbody(np.ones_like(temperature), temperature)
    lines = _normal_lines(days) * np.exp(-depth[..., None] / (1 + (WAVE / _IRON_EDGE) ** 10))
    kept = ((unit * lines) @ (1 / WAVE)) / (unit @ (1 / WAVE))
    return unit * lines * (photosphere.luminosity / kept)[..., None]


def _normal_lines(days: np.ndarray) -> np.ndarray:
    """(days, bins) SALT2's mean spectrum over the blackbody of the same g - r."""
    salt = load_salt().seds
    phase = np.maximum(days - _SALT_RISE, _SALT_FIRST_PHASE)
    spectra = gaussian_filter1d(make_interp_spline(salt.phase, salt.flux[0], k=1)(phase), 1.5)
    g, r = (band_weights(bundled_band(name)) for name in ("ztfg", "ztfr"))
    trial = np.geomspace(3000, 50_000, 200)
    planck = blackbody(np.ones_like(trial), trial)
    temperature = np.interp((spectra @ g) / (spectra @ r), (planck @ g) / (planck @ r), trial)
    ratio = spectra / blackbody(np.ones_like(temperature), temperature)
    ratio = ratio[:, np.arange(len(WAVE)).clip(*np.searchsorted(WAVE, _SALT_RANGE))]
    return ratio / (ratio @ g)[:, None] * np.minimum(WAVE / _SALT_RANGE[0], 1) ** _FAR_UV_SLOPE
