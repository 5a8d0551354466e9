"""How luminous a fitted supernova is."""

from __future__ import annotations

import numpy as np

from eexsim.core.cosmology import Cosmology
from eexsim.photometry.bands import get_band
from eexsim.photometry.dust import band_extinction, extinction_per_ebv
from eexsim.photometry.lightcurves import flux_to_magnitude, magnitude_to_flux
from eexsim.rise.locate import OPTICAL
from eexsim.rise.shapes import G_WAVE, N_CORE, R_WAVE, peak_colour
from eexsim.rise.window import Window

USUAL_PEAK_COLOUR = 2.5 / np.log(10) * float(peak_colour(np.array(R_WAVE)))  # g - r
_USUAL_DUST, _HOST_RV = 0.15, 2.0  # E(B-V) with the Milky Way's, and the law of Type Ia hosts
_DUST_WEIGHT = (0.1 / 0.15) ** 2  # the scatter of a band's magnitude without dust, over E(B-V)'s


def peak_fluxes(window: Window, parameters: np.ndarray) -> np.ndarray:
    """Each channel's smooth peak, as observed."""
    log_factor = parameters[N_CORE : N_CORE + len(window.visits.bands)]
    return np.asarray(window.location.amplitude * np.exp(log_factor))


def g_peak_units(window: Window, parameters: np.ndarray) -> np.ndarray:
    """Each channel's flux in the window, for an excess with the f_nu of the g peak.

    An optical channel's own peak tells, with the usual colours. An ultraviolet peak varies too much
    and is often unseen. There the optical peaks tell, dimmed by the dust that their colours show.
    """
    visits, amplitude = window.visits, window.location.amplitude
    colour, blue = np.exp(peak_colour(visits.wavelength)), visits.wavelength < OPTICAL
    units = np.exp(parameters[N_CORE:][: len(colour)].clip(-5, 5)) / colour
    if not blue.any() or not (optical := visits.calibrated & ~blue).any():
        return np.asarray(units)
    dust = extinction_per_ebv(visits.wavelength, _HOST_RV)
    dust, as_g = dust - dust[optical].mean(), flux_to_magnitude(amplitude / colour)[optical]
    ebv = (dust[optical] @ as_g + _DUST_WEIGHT * _USUAL_DUST) / (
        dust[optical] @ dust[optical] + _DUST_WEIGHT
    )
    dimmed = magnitude_to_flux(as_g.mean() + max(ebv, 0.0) * dust)
    return np.where(blue & visits.calibrated, dimmed / amplitude, units)


def to_ten_parsecs(window: Window, mwebv: float, cosmology: Cosmology) -> np.ndarray:
    """The factor from each channel's observed flux to that at 10 pc, without Milky Way dust."""
    z = window.visits.z

    def spectrum(observed: np.ndarray) -> np.ndarray:
        return np.exp(peak_colour(observed / (1 + z)))

    dust = np.array([band_extinction(get_band(b), mwebv, spectrum) for b in window.visits.bands])
    return np.asarray(10 ** (0.4 * (cosmology.distance_modulus(z) + dust)) / (1 + z))


def rest_frame_peak(
    window: Window, parameters: np.ndarray, mwebv: float, cosmology: Cosmology
) -> tuple[float, float]:
    """The absolute g magnitude and g - r at the peak; NaN where calibrated bands do not tell."""
    flux = peak_fluxes(window, parameters) * to_ten_parsecs(window, mwebv, cosmology)
    return peak_in_g(window, flux)


def peak_in_g(window: Window, flux: np.ndarray) -> tuple[float, float]:
    """The rest-frame g magnitude and g - r, from each channel's peak `flux`; or NaN."""
    visits = window.visits
    as_g = flux_to_magnitude(flux / np.exp(peak_colour(visits.wavelength)))
    seen = np.isin(np.arange(len(flux)), window.channel[window.smooth > 0.5])
    usable = np.flatnonzero(seen & visits.calibrated & (visits.wavelength > OPTICAL))
    if not len(usable):
        return np.nan, np.nan
    usable = usable[np.argsort(visits.wavelength[usable])]
    wave = visits.wavelength[usable]
    g, r = np.interp([G_WAVE, R_WAVE], wave, as_g[usable])
    spanned = wave[0] < G_WAVE + 500 and wave[-1] > R_WAVE - 700
    return g, g - r + USUAL_PEAK_COLOUR if spanned else np.nan
