"""Measured properties, prior weights and the papers' labels, computed alike for every grid.

All photometry here is rest-frame ZTF g, as absolute AB magnitudes.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eexsim.models.excess import DEFAULT_THRESHOLD, EARLY_DAYS
from eexsim.models.sed import SedCube
from eexsim.photometry.bands import bundled_band
from eexsim.photometry.lightcurves import flux_to_magnitude, magnitude_to_flux

MAIN_PEAK_AFTER = 8.0  # days: an early bump may outshine the main peak
FEATURE_DEPTH = 0.1  # magnitudes: Magee et al.'s least decline for a bump
DARK = -10.0  # fainter than this, structure in a light curve is photon-packet noise
SHORT_LIVED = ("48Cr", "52Fe", "56Ni")


def g_flux(seds: SedCube) -> np.ndarray:
    """(models, phases) microjansky at 10 pc."""
    return seds.band_flux(bundled_band("ztfg"))


def main_peak(phase: np.ndarray, flux: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Time and flux of each light curve's main maximum."""
    index = np.argmax(np.where(phase >= min(MAIN_PEAK_AFTER, phase[-1]), flux, -np.inf), axis=1)
    return phase[index], flux[np.arange(len(flux)), index]


def measure(phase: np.ndarray, flux: np.ndarray, counterpart: np.ndarray) -> pd.DataFrame:
    """The measured columns of a grid's table, from its g fluxes and its counterparts'."""
    rise_time, peak = main_peak(phase, flux)
    early = phase <= EARLY_DAYS
    brightness = -flux_to_magnitude(np.maximum(flux, magnitude_to_flux(DARK)))
    fading = np.maximum.accumulate(brightness, axis=1) - brightness
    rise = (phase >= 0.75) & (phase <= MAIN_PEAK_AFTER)
    at_1d, at_3d = ([np.interp(day, phase, curve) for curve in flux] for day in (1, 3))
    return pd.DataFrame(
        {
            "peak_mag_g": flux_to_magnitude(peak),
            "rise_time_g": rise_time,
            "mag_g_1d": flux_to_magnitude(at_1d),
            "mag_g_3d": flux_to_magnitude(at_3d),
            "excess_share": np.maximum((flux - counterpart)[:, early].max(axis=1), 0) / peak,
            "early_decline": fading[:, early].max(axis=1),
            "early_sag": [_sag(phase[rise], curve) for curve in brightness[:, rise]],
        }
    )


def _sag(time: np.ndarray, brightness: np.ndarray) -> float:
    """The most magnitudes by which a light curve, once out of the dark, lies under a chord.

    A smooth rise only ever slows down in magnitudes, so it has none; a shoulder or bump has.
    """
    seen = np.logical_or.accumulate(brightness > -DARK + 1e-6)
    t, y = time[seen], brightness[seen]
    first, last = np.triu_indices(len(t), 1)
    part = (t - t[first, None]) / (t[last] - t[first])[:, None]
    chords = y[first, None] + part * (y[last] - y[first])[:, None]
    return float(np.max(chords - y, where=(part >= 0) & (part <= 1), initial=0.0))


def solid_angle_weights(angles: pd.Series) -> np.ndarray:
    """Each viewing angle's share of the sky that is nearest to it, with a mean of 1; else 1."""
    grid = np.unique(angles.dropna())
    edges = np.radians([0, *(grid[1:] + grid[:-1]) / 2, 180])
    weights = -np.diff(np.cos(edges)) / 2 * len(grid)
    return angles.map(dict(zip(grid, weights, strict=False))).fillna(1.0).to_numpy(dtype=float)


def magee_class(has_excess: ArrayLike, early_decline: pd.Series) -> np.ndarray:
    """`bump` for an excess that fades by 0.1 mag within 5 d, else `shoulder` or `no_excess`."""
    shape = np.where(early_decline >= FEATURE_DEPTH, "bump", "shoulder")
    return np.where(has_excess, shape, "no_excess")


def complete_table(table: pd.DataFrame, seds: SedCube, counterpart: np.ndarray) -> pd.DataFrame:
    """A table of parameters with its measured columns, weights and the papers' labels.

    Model i is series i of `seds`, and its smooth counterpart is series `counterpart[i]`.
    """
    flux = g_flux(seds)
    table = table.join(measure(seds.phase, flux[: len(table)], flux[counterpart]))
    family, product, scale = table["family"], table["shell_product"], table["nickel_scale"]
    nickel, shell = family == "nickel", family == "double_detonation"
    companion, clump = family == "companion", family == "clump"

    muller_bravo = (companion & (scale >= 9.7)) | (shell & (table["early_sag"] >= FEATURE_DEPTH))
    magee = companion | clump | product.isin(SHORT_LIVED)
    not_in_magee = (nickel & (scale >= 21)) | (shell & ~product.isin([*SHORT_LIVED, "32S"]))
    # The classes describe a shape, so models that Magee et al. leave out get one too.
    has_excess = magee.mask(not_in_magee, table["excess_share"] >= DEFAULT_THRESHOLD)
    return table.assign(
        weight=solid_angle_weights(table["viewing_angle"]),
        label_muller_bravo=muller_bravo.astype("boolean").mask(clump),
        label_magee=magee.astype("boolean").mask(not_in_magee),
        magee_class=magee_class(has_excess, table["early_decline"]),
    )
