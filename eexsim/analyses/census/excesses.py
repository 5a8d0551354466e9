"""What is injected: plain pulses, and the early light of explosion models."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eexsim.models.blackbody import blackbody
from eexsim.models.envelope import envelope_light
from eexsim.models.grid import ModelGrid
from eexsim.rise.noise_free import band_fluxes, extra_flux, fit_noise_free
from eexsim.rise.shapes import G_WAVE, R_WAVE, peak_colour

DAYS = np.arange(-8.0, 7.01, 0.125)  # from the time at which the smooth g rise passes 10%
_FADE = (3.0, 7.0)  # days: later departures from the smooth rise are not early light
_MODELS_A_FAMILY = 60
_ENVELOPES = (0.003, 0.1), (1e11, 3e13)  # Msun and cm, each even in its log


class Excesses(NamedTuple):
    """Extra light, to be added to any smooth rise.

    Attributes:
        flux: (excesses, g and r, `DAYS`), over each band's peak.
        height: The true height of each.
    """

    flux: np.ndarray
    height: np.ndarray

    def take(self, which: np.ndarray) -> Excesses:
        """Those picked by indices."""
        return Excesses(self.flux[which], self.height[which])

    def at(self, k: int, day: np.ndarray, wavelength: np.ndarray) -> np.ndarray:
        """Excess `k` over the peak. Bands beyond g and r are taken to be like the nearer one."""
        g, r = (np.interp(day, DAYS, band) for band in self.flux[k])
        return g + (r - g) * np.clip((wavelength - G_WAVE) / (R_WAVE - G_WAVE), 0, 1)


def plain_pulses(heights: np.ndarray, rng: np.random.Generator) -> Excesses:
    """Skewed sin^2 pulses of 2.5 to 6 d, from 3 to 5 d before the rise passes 10%, blue to red."""
    size = len(heights), 1
    elapsed = (DAYS + rng.uniform(3, 5, size)) / rng.uniform(2.5, 6, size)
    g = heights[:, None] * np.sin(np.pi * np.clip(elapsed, 0, 1) ** rng.uniform(0.6, 1, size)) ** 2
    colour = (R_WAVE / G_WAVE) ** rng.uniform(-2, 1, size) / np.exp(peak_colour(np.array(R_WAVE)))
    return Excesses(np.stack([g, g * colour], axis=1), heights)


def _above_smooth(phase: np.ndarray, flux: np.ndarray) -> Excesses:
    """Each light curve less the smooth rise that fits it without noise."""
    fits = fit_noise_free(phase, flux)
    extra = [
        [np.interp(DAYS + tenth, phase, band, left=0.0) for band in model]
        for tenth, model in zip(fits.tenth, extra_flux(phase, flux, fits), strict=True)
    ]
    return Excesses(np.array(extra) * np.interp(DAYS, _FADE, (1.0, 0.0)), fits.height)


def _circumstellar(grid: ModelGrid, rng: np.random.Generator) -> Excesses:
    """Cooling envelopes around those of the grid's smooth models that are not well mixed."""
    smooth = np.flatnonzero((grid.table["family"] == "nickel") & (grid.table["nickel_scale"] > 9))
    seds = grid.take(rng.choice(smooth, _MODELS_A_FAMILY)).seds
    mass, radius = (low * (high / low) ** rng.random(len(seds)) for low, high in _ENVELOPES)
    flash = replace(seds, flux=blackbody(*envelope_light(seds.phase, mass, radius)))
    return _above_smooth(seds.phase, band_fluxes(seds) + band_fluxes(flash))


@functools.lru_cache(maxsize=2)
def model_excesses(grid: ModelGrid) -> dict[str, Excesses]:
    """The early light of each of the grid's families, and of circumstellar matter."""
    found, rng = {}, np.random.default_rng(0)
    for family, table in grid.table.groupby("family", sort=False):
        # Even steps through the models, ranked by their own excess, keep the family's proportions.
        table = table.iloc[rng.permutation(len(table))].sort_values("excess_share", kind="stable")
        place = (np.arange(_MODELS_A_FAMILY) + 0.5) / _MODELS_A_FAMILY * table["weight"].sum()
        rows = table.index[np.searchsorted(table["weight"].cumsum(), place)]
        models, repeats = np.unique(rows, return_inverse=True)
        flux = band_fluxes(grid.take(models).seds)
        found[str(family)] = _above_smooth(grid.seds.phase, flux).take(repeats)
    return found | {"circumstellar": _circumstellar(grid, rng)}
