"""How far a survey sees early light, and how many supernovae explode within that."""

from __future__ import annotations

import numpy as np

from eexsim.analyses.forecast.families import ultraviolet_bands
from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.config import Config
from eexsim.core.cosmology import Cosmology
from eexsim.models.family import USUAL_PEAK
from eexsim.photometry.bands import get_band
from eexsim.rise.selection import WAVELENGTHS
from eexsim.surveys.footprint import WHOLE_SKY
from eexsim.surveys.load import load_survey
from eexsim.surveys.summary import sample_survey

_REDSHIFTS = np.geomspace(0.005, 1.0, 400)
_FLASH = 0.025  # of the g peak: the faintest that an ultraviolet band should show
_BRIGHTEST = -20.3  # the absolute magnitude that hardly a supernova exceeds


def redshift_reach(config: Config, settings: ForecastSettings) -> float:
    """The highest z at which a median night shows `reach_magnitude` near rest-frame g.

    That is depth >= M + mu(z) - 2.5 log10(1 + z). The default M, two magnitudes below the peak, is
    passed some five days after explosion; farther out an excess is over before it can be seen.
    A limit on the magnitude for typing may end the range sooner.
    """
    depths = sample_survey(load_survey(config.survey), 500).nightly_depths()
    z = _REDSHIFTS[:, None]
    rest = np.array([get_band(band).wave_eff for band in depths.index]) / (1 + z)
    needed = settings.reach_magnitude + config.cosmology.distance_modulus(z) - 2.5 * np.log10(1 + z)
    ultraviolet = depths.index.isin(ultraviolet_bands(depths.index))
    flash = USUAL_PEAK - 2.5 * np.log10(_FLASH) - settings.reach_magnitude
    blue, red = config.detector.search_wavelengths
    seen = depths.to_numpy() >= needed + ultraviolet * flash
    searchable = seen & np.where(
        ultraviolet, rest >= WAVELENGTHS[0], (rest >= blue) & (rest <= red)
    )
    reached = (searchable if searchable.any() else seen).any(axis=1)
    if settings.typing_magnitude is not None:
        brightest = needed[:, 0] - settings.reach_magnitude + _BRIGHTEST
        reached &= brightest <= settings.typing_magnitude
    return float(f"{_REDSHIFTS[reached].max(initial=_REDSHIFTS[0]):.2g}")


def explosions_per_year(
    z_min: float, z_max: float, area: float, settings: ForecastSettings, cosmology: Cosmology
) -> float:
    """(area / whole sky) times the integral of R(z) / (1 + z) dV, for `area` in deg2."""
    nodes, weights = np.polynomial.legendre.leggauss(16)
    z = z_min + (z_max - z_min) * (nodes + 1) / 2
    density = settings.rate * (1 + z) ** (settings.rate_evolution - 1)
    integral = (z_max - z_min) / 2 * weights @ (density * cosmology.volume_per_redshift(z))
    return float(integral) * area / WHOLE_SKY
