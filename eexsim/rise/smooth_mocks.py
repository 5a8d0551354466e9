"""Smooth supernovae at a real one's epochs and in its noise, from makers other than our form."""

from __future__ import annotations

import functools

import numpy as np

from eexsim.models.load import load_grid
from eexsim.models.salt import BUNDLED_SALT, load_salt
from eexsim.models.sed import SedCube, band_weights
from eexsim.photometry.bands import Band, bundled_band, get_band
from eexsim.rise.noise import draw_noise
from eexsim.rise.population import default_population
from eexsim.rise.prepare import PreparedSupernova
from eexsim.rise.shapes import EARLY, POWER_LAW, smooth_flux
from eexsim.rise.visits import Visits

NICKEL, CLOSED_FORM = "nickel", "closed form"
MAKERS = (NICKEL, *BUNDLED_SALT, CLOSED_FORM)
_DAYS = (-75.0, 20.0)  # from the peak
_BLUEST = 3200.0  # angstroms; below, the supernova's own fit stands in for the makers


def smooth_mock(
    prepared: PreparedSupernova,
    maker: str,
    limit_sigma: float,
    rng: np.random.Generator,
    grid: str = "builtin",
) -> Visits:
    """One of `MAKERS` with this supernova's peak, near its time. `grid` has the 56Ni models."""
    window, location = prepared.window, prepared.window.location
    visits = window.visits.between(location.peak + np.array(_DAYS))
    wavelength, day = visits.wavelength[visits.channel], visits.day - location.tenth
    if maker == CLOSED_FORM:
        usual = default_population(POWER_LAW)
        shape = rng.multivariate_normal(usual.mean, usual.covariance)
        flux = smooth_flux(POWER_LAW, np.append(shape, np.exp(shape[EARLY])), wavelength, day)
    else:
        seds, spectra = _draw_spectra(maker, grid, rng)
        g, flux = spectra @ _weights(bundled_band("ztfg"), 0.0), np.zeros(len(day))
        day += seds.phase[np.argmax(g > 0.1 * g.max())] + rng.normal(0, 0.4)
        for channel, name in enumerate(visits.bands):
            rows, band = visits.channel == channel, get_band(name)
            if seds.covers(band, visits.z)[0] and visits.wavelength[channel] > _BLUEST:
                curve = (spectra @ _weights(band, visits.z)).clip(0)
                peak = curve[seds.phase < seds.phase[g.argmax()] + 8].max()
                flux[rows] = np.interp(day[rows], seds.phase, curve / peak, left=0.0)
            else:
                flux[rows] = smooth_flux(
                    POWER_LAW, prepared.core, wavelength[rows], visits.day[rows]
                )
    scatter = np.median(window.flux_scatter) / 2  # the rest of it is the closed form's misfit
    flux *= location.amplitude[visits.channel] * rng.normal(1, scatter, len(flux))
    return visits.observing(flux + draw_noise(visits, prepared.noise, rng), limit_sigma)


def _draw_spectra(maker: str, grid: str, rng: np.random.Generator) -> tuple[SedCube, np.ndarray]:
    if maker == NICKEL:
        seds = _nickel_models(grid)
        return seds, seds.flux[rng.integers(len(seds))]
    seds = load_salt(maker).seds
    return seds, seds.flux[0] + np.clip(rng.normal(), -2.5, 2.5) * seds.flux[1]


@functools.lru_cache(maxsize=2)
def _nickel_models(grid: str) -> SedCube:
    models = load_grid(grid)
    return models.take(models.table["family"] == NICKEL).seds


@functools.lru_cache(maxsize=64)
def _weights(band: Band, z: float) -> np.ndarray:
    return band_weights(band, z).astype(np.float32)
