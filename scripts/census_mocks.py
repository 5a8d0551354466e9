"""Mock samples on real baselines, made of rises and excesses that do not share the census's forms.

A mock is a table of photometry and a catalogue, to be read as a user's files would be.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from eexsim import api
from eexsim.core.cosmology import Cosmology
from eexsim.data.locations import data_dir
from eexsim.models.blackbody import blackbody
from eexsim.models.load import load_counterparts
from eexsim.models.salt import load_salt
from eexsim.models.sed import SedCube, band_weights, rebin_spectra
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import LightCurves, magnitude_to_flux
from eexsim.rise.noise_free import BANDS, fit_noise_free

SMOOTH_FAMILIES = ("nickel", "salt2", "salt3", "hsiao")
EXCESS_SHAPES = ("sine", "flash", "shell", "clump", "companion")
DAYS = np.arange(0, 60.01, 0.125)  # after explosion
_BEFORE, _AFTER = 90.0, 50.0  # days of data around an explosion
_G = band_weights(get_band("ztfg"))


@dataclass(frozen=True)
class Recipe:
    """What a mock is made of. `fault` is drift, errors, impostors or nothing."""

    n: int = 400
    smooth: str = "hsiao"
    shape: str = "sine"
    fraction: float = 0.0
    heights: tuple[float, float] = (0.08, 0.16)
    noise: str = "ztf"
    z_max: float = 0.055
    early_nights: int = 2
    fault: str = ""
    seed: int = 0


@functools.cache
def baselines(noise: str) -> list[pd.DataFrame]:
    """Real photometry of places without a supernova, with its offsets left in."""
    options = api.ReadOptions(baseline="keep")
    if noise == "atlas":
        table = api.read_lightcurves(data_dir() / "atlas-controls", options=options).to_frame()
        places = table["name"].str.extract(r"(.*_i\d+)", expand=False)
        return [own.sort_values("mjd") for _, own in table.groupby(places)]
    curves: LightCurves = api.read_lightcurves(data_dir() / "ztf-91bg", options=options)
    table = curves.to_frame()
    days = table["mjd"] - curves.meta["catalog_t0"].to_numpy()[curves.owner]
    return [own for _, own in table[(days < -40) | (days > 500)].groupby("name") if len(own) > 100]


def resample(phase: np.ndarray, spectra: np.ndarray, days: np.ndarray) -> np.ndarray:
    place = np.interp(days, phase, np.arange(len(phase)))
    left = np.minimum(place.astype(int), len(phase) - 2)
    part = (place - left)[:, None]
    return ((1 - part) * spectra[left] + part * spectra[left + 1]) * (days >= phase[0])[:, None]


@functools.cache
def _hsiao() -> SedCube:
    import sncosmo

    path = Path(data_dir(), "sncosmo/models/hsiao/Hsiao_SED_V3.fits")
    phase, wave, flux = sncosmo.io.read_griddata_fits(str(path))
    return SedCube(phase.astype(float), rebin_spectra(wave, flux)[None], np.array([[1e3, 2e4]]))


def smooth_spectra(family: str, rng: np.random.Generator) -> np.ndarray:
    """(DAYS, wavelength bins), with a g peak of 1."""
    if family == "nickel":
        grid = api.load_grid("turtls")
        row = rng.choice(np.flatnonzero(grid.table["family"] == "nickel"))
        spectra = resample(grid.seds.phase, grid.seds.flux[row], DAYS)
    elif family == "hsiao":
        spectra = resample(_hsiao().phase, _hsiao().flux[0], DAYS / rng.normal(1, 0.09) - 20).clip(
            0
        )
        g = spectra @ _G
        rising = g.argmax() > np.arange(len(DAYS))
        power = np.where(rising, rng.normal(2.2, 0.35) / 2 - 1, 0.0)
        spectra = spectra * (np.maximum(g / g.max(), 1e-9) ** power)[:, None]
    else:
        model = load_salt("salt2-t23" if family == "salt2" else family)
        x1 = np.clip(rng.normal(0, 1), -2.5, 2.5)
        surface = model.seds.flux[0] + x1 * model.seds.flux[1]
        spectra = resample(model.seds.phase, surface, DAYS - 20).clip(0)
        spectra = spectra * 10 ** (-0.4 * rng.normal(0.02, 0.08) * model.colour_law)
    return spectra / (spectra @ _G).max()


def excess_spectra(shape: str, smooth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(DAYS, wavelength bins), with a g top of 1 within 5 d."""
    # A template starts some time before it gives any light; the explosion is put near that light.
    g = smooth @ _G
    days = DAYS - max(DAYS[np.argmax(g > 0.1)] - 4.5, 0.0)
    if shape in ("sine", "flash"):
        if shape == "sine":
            curve = np.sin(np.pi * np.clip(days / rng.uniform(3, 5.5), 0, 1)) ** 2
        else:
            x = np.maximum(days, 0) / rng.uniform(1, 1.8)
            curve = x**2 * np.exp(-2 * x)
        spectra = curve[:, None] * blackbody(np.ones(1), rng.uniform(7e3, 2e4, 1))
    else:
        grid, counterparts = api.load_grid("turtls"), load_counterparts("turtls")
        family = "double_detonation" if shape == "shell" else shape
        rows = (grid.table["family"] == family) & (grid.table["excess_share"] > 0.04)
        row = rng.choice(np.flatnonzero(rows))
        difference = grid.seds.flux[row] - counterparts.seds.flux[row]
        spectra = resample(grid.seds.phase, difference, days).clip(0)
        spectra *= np.interp(days, (5, 10), (1, 0))[:, None]  # later, the two differ in other ways
    return spectra / (spectra @ _G)[days <= 5].max()


def _impostor(rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """A Type II plateau, a Type IIb with its cooling peak, or a Type Ibc; and its magnitude."""
    kind = rng.integers(3)
    if kind == 0:
        curve = -np.expm1(-DAYS / rng.uniform(1.5, 3.5)) * np.exp(-DAYS / 90)
    else:
        x = DAYS / rng.uniform(13, 21)
        curve = (x * np.exp(1 - x)) ** 2
        curve += (kind == 1) * rng.uniform(0.3, 0.9) * DAYS * np.exp(1 - DAYS) * (DAYS < 12)
    spectra = curve[:, None] * blackbody(np.ones(1), np.array([9e3 if kind == 0 else 6.5e3]))
    return spectra / (spectra @ _G).max(), rng.normal(-17.8, 0.4)


def _stretch(recipe: Recipe, z: float, rng: np.random.Generator) -> pd.DataFrame:
    """A stretch of real baseline that covers a peak, with days from the explosion."""
    early_band = "ztfg" if recipe.noise == "ztf" else "atlaso"
    while True:
        place = baselines(recipe.noise)[rng.integers(len(baselines(recipe.noise)))]
        mjd = place["mjd"].to_numpy()
        explosion = rng.choice(mjd) - rng.uniform(0, 5 if recipe.early_nights else 20)
        day = (mjd - explosion) / (1 + z)
        early = (day > 0) & (day < 5) & (place["band"].to_numpy() == early_band)
        covered = all(((day > low) & (day < low + 7)).any() for low in (6, 13, 20))
        if covered and len(np.unique(np.floor(mjd[early]))) >= recipe.early_nights:
            return place.assign(day=day, explosion=explosion)[(day > -_BEFORE) & (day < _AFTER)]


def observe(
    spectra: np.ndarray, z: float, recipe: Recipe, rng: np.random.Generator
) -> pd.DataFrame:
    """(DAYS, wavelength bins) microjansky at 10 pc, added to a stretch of real baseline."""
    table = _stretch(recipe, z, rng)
    spectra = spectra * (1 + z) * 10 ** (-0.4 * Cosmology().distance_modulus(z))
    day, error, light = table["day"].to_numpy(), table["fluxerr"].to_numpy(), np.zeros(len(table))
    for band in table["band"].unique():
        own = (table["band"] == band).to_numpy()
        light[own] = np.interp(day[own], DAYS, spectra @ band_weights(get_band(band), z), left=0.0)
    photons = np.sqrt(0.005 * light * error)
    flux = table["flux"] + light * rng.normal(1, 0.015, len(day)) + rng.normal(0, photons)
    if recipe.fault == "drift":
        phase = day / rng.uniform(3, 10) + rng.uniform(0, 2 * np.pi)
        flux += 0.04 * (spectra @ _G).max() * np.sin(phase)
    error = np.hypot(error, photons) / (2 if recipe.fault == "errors" else 1)
    return table.assign(flux=flux, fluxerr=error)


def make_mock(recipe: Recipe) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Photometry, and a catalogue whose `true_height` and `true_explosion` no analysis reads.

    A plain pulse's true height is its top. That of a TURTLS excess, whose tail runs into the rise,
    is what the fit finds without noise.
    """
    rng, tables, rows, noise_free = np.random.default_rng(recipe.seed), [], [], {}
    has_excess = rng.permutation(recipe.n) < round(recipe.fraction * recipe.n)
    for i in range(recipe.n):
        z = max(recipe.z_max * rng.random() ** (1 / 3), 0.01)
        spectra, magnitude = smooth_spectra(recipe.smooth, rng), rng.normal(-19.2, 0.3)
        height = np.exp(rng.uniform(*np.log(recipe.heights))) * has_excess[i]
        if recipe.fault == "impostors" and rng.random() < 0.1:
            (spectra, magnitude), height = _impostor(rng), np.nan
        elif height:
            spectra = spectra + height * excess_spectra(recipe.shape, spectra, rng)
            if recipe.shape not in ("sine", "flash"):
                noise_free[i] = [spectra @ band_weights(get_band(band)) for band in BANDS]
        table = observe(spectra * magnitude_to_flux(magnitude), z, recipe, rng)
        tables.append(table.drop(columns=["day", "explosion"]).assign(name=f"mock{i}"))
        rows.append((f"mock{i}", z, 0.0, height, table["explosion"].iloc[0]))
    catalog = pd.DataFrame(rows, columns=["name", "z", "mwebv", "true_height", "true_explosion"])
    if noise_free:
        fits = fit_noise_free(DAYS, np.array(list(noise_free.values())))
        catalog.loc[list(noise_free), "true_height"] = fits.height
    return pd.concat(tables, ignore_index=True), catalog
