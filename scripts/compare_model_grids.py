"""Compare the model grids, for docs/validation/simulation.md. Needs turtls and turtls-spectra.

Usage: python scripts/compare_model_grids.py
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from eexsim.data.sets import get_data_set, require
from eexsim.models.excess import ExcessDefinition
from eexsim.models.grid import ModelGrid
from eexsim.models.load import load_grid
from eexsim.models.salt import load_salt
from eexsim.models.sed import band_weights, rebin_spectra
from eexsim.models.turtls_files import read_magnitudes, read_spectra
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import flux_to_magnitude, magnitude_to_flux

BANDS = ("ztfg", "ztfr", "ztfi")
MEASURED = ["rise_time_g", "peak_mag_g", "mag_g_1d", "mag_g_3d"]


def salt_fits(grid: ModelGrid) -> pd.DataFrame:
    """SALT2 on each model's noise-free g and r at z = 0, from 10 d before its peak to 40 after."""
    salt, days = load_salt(), np.arange(-10.0, 41, 2)
    curves = [grid.seds.band_flux(get_band(name)) for name in BANDS[:2]]
    epochs = {"offsets": np.array([0, 2 * len(days)]), "mjd": np.tile(days, 2), "z": 0.0}
    epochs |= {"band": np.repeat([0, 1], len(days)), "bands": BANDS[:2]}
    unit = magnitude_to_flux(-19.3) / magnitude_to_flux(salt.peak_magnitude(1, 0, 0))[0]

    def residuals(p: np.ndarray, flux: np.ndarray) -> np.ndarray:
        return (salt.flux(t0=p[0], x0=unit * p[1], x1=p[2], c=p[3], **epochs) - flux) / flux.max()

    rows = []
    for row, peak in enumerate(grid.table["rise_time_g"]):
        flux = np.concatenate([np.interp(peak + days, grid.seds.phase, c[row]) for c in curves])
        fit = least_squares(residuals, [0.1, 1, 0.1, 0.1], args=(flux,), diff_step=1e-3, ftol=1e-4)
        _, x0, x1, c = fit.x
        rows.append((salt.peak_magnitude(unit * x0, x1, c)[0], x1, c, 100 * np.std(fit.fun)))
    return pd.DataFrame(rows, columns=["M_B", "x1", "c", "rms_percent"])


def spread(values: pd.Series) -> str:
    low, median, high = np.nanpercentile(values, [10, 50, 90])
    return f"{median:.2f} ({low:.1f}, {high:.1f})"


def print_summary(grid: ModelGrid) -> None:
    table = grid.table.join(salt_fits(grid))
    table["physical"] = ExcessDefinition().label(table)
    families = table.groupby("family")
    print(f"\n{grid!r}: median (10th, 90th percentile)")
    print(families[[*MEASURED, "M_B", "x1", "c", "rms_percent"]].agg(spread).to_string())
    labels = families[["physical", "label_muller_bravo", "label_magee"]].agg(["sum", "count"])
    print(labels.to_string(), pd.crosstab(table["family"], table["magee_class"]), sep="\n")


def print_effect_of_spectra() -> None:
    smooth, full = load_grid("turtls"), load_grid("turtls-spectra")
    shells = (smooth.table["family"] == "double_detonation").to_numpy()
    print("\nShell models, |smooth - own spectra| in mag where brighter than -15: median, 95%")
    for z in (0.0, 0.03, 0.06, 0.1, 0.2):
        cells = []
        for name in BANDS:
            a, b = (grid.seds.band_flux(get_band(name), z)[shells] for grid in (smooth, full))
            used = (b > magnitude_to_flux(-15)) & (smooth.seds.phase <= 20.75)
            error = np.abs(2.5 * np.log10(a[used] / b[used]))
            cells.append(f"{name} {np.median(error):.3f}, {np.percentile(error, 95):.3f}")
        print(f"z = {z:.2f}:", " | ".join(cells))


def print_colour_term() -> None:
    rows, folder = [], require("turtls-spectra")
    for file in get_data_set("turtls-spectra").files():
        time, bands, values = read_magnitudes(folder / file.path.replace("Spectra", "LightCurves"))
        epochs, wave, flux = read_spectra(folder / file.path)
        listed = dict(zip(bands, values[np.searchsorted(time, epochs)].T, strict=True))
        g = flux_to_magnitude(rebin_spectra(wave, flux) @ band_weights(get_band("sdssg")))
        colour = listed["bessellb"] - listed["bessellv"]
        rows.append(pd.DataFrame({"B-V": colour, "g": g - listed["sdssg"]})[epochs > 4])
    table = pd.concat(rows)
    print("\nSDSS g from the spectra minus g in the light-curve files, by AB colour")
    print(table.groupby(pd.cut(table["B-V"], [-1, 0.3, 0.7, 1.2, 3]))["g"].median().round(3))


if __name__ == "__main__":
    print_summary(load_grid("turtls"))
    print_summary(load_grid("builtin"))
    print_effect_of_spectra()
    print_colour_term()
