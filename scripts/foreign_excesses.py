"""Excesses for calibration, in code that shares nothing with eexsim's likelihood or its families.

A spectral series here is (`DAYS`, `WAVE`) of f_nu, over the supernova's g peak.
"""

from __future__ import annotations

import functools
from pathlib import Path

import numpy as np
from scipy.interpolate import interp1d

from eexsim.data.locations import data_dir
from eexsim.models import sed
from eexsim.models.load import load_counterparts, load_grid
from eexsim.photometry.bands import get_band

DAYS = np.append(np.arange(0, 8, 0.05), np.arange(8, 60.01, 0.25))  # after explosion
WAVE = np.geomspace(2400, 11000, 60)
# The method was tuned on the first list. The second was first run when the tuning had ended.
TUNING = ("flash", "blue bump", "red bump", "shoulder", "long tail", "shock", "polin")
HELD_OUT = ("cooling", "two flashes", "plateau", "ramp", "late bump", "reddening")
PHYSICAL = ("shock", "polin")  # these have heights of their own
_TURTLS_FAMILIES = ("double_detonation", "clump", "companion")
SEPARATIONS = (2e12, 6e12, 2e13)  # cm
_POLIN_WAVE = (3560, 4720, 6190, 7500, 8960)  # of ugriz


@functools.lru_cache(maxsize=4096)
def response(band: str, z: float = 0.0) -> np.ndarray:
    """Weights over `WAVE` that give a band's mean f_nu."""
    curve = get_band(band)
    weights = np.interp(WAVE * (1 + z), curve.wave, curve.response, left=0, right=0)
    return weights / max(weights.sum(), 1e-30)


def planck(temperature: np.ndarray | float) -> np.ndarray:
    """(..., `WAVE`) B_nu in cgs units."""
    frequency = 2.998e18 / WAVE
    x = 4.799e-11 * frequency / np.asarray(temperature)[..., None]
    return 1.4745e-47 * frequency**3 / np.expm1(np.minimum(x, 300))


def from_magnitudes(time: np.ndarray, wave: tuple, magnitudes: np.ndarray) -> np.ndarray:
    """A series in units of 10^(-0.4 m), which rises as age^3 before its first epoch."""
    across = interp1d(np.log(wave), magnitudes)(np.log(WAVE.clip(wave[0], wave[-1])))
    flux = 10 ** (-0.4 * interp1d(time, across, axis=0)(DAYS.clip(time[0], time[-1])))
    return flux * np.minimum(DAYS / time[0], 1)[:, None] ** 3


def kasen(separation: float, angle: float) -> np.ndarray:
    """Kasen (2010) with the angles of Brown et al. (2012), beside a peak of -19.3 mag."""
    age, a13 = np.maximum(DAYS, 1e-3), separation / 1e13
    luminosity, temperature = 1e43 * a13 * age**-0.5, 2.5e4 * a13**0.25 * age ** (-37 / 72)
    area = luminosity / (5.67e-5 * temperature**4)
    flux = area[:, None] * planck(temperature) / (4 * 3.086e19**2) / 10 ** (-0.4 * (48.6 - 19.3))
    return flux * (0.5 * np.cos(angle) + 0.5) * (0.14 * angle**2 - 0.4 * angle + 1)


@functools.cache
def polin(shell: str) -> np.ndarray:
    """The early light of a shell on a 1 Msun core, above that of the thinnest shell."""

    def read(mass: str) -> np.ndarray:
        name = f"polin2019/lightcurves/1.0WD/good_1.0_{mass}_doubledet_ugrizUBVRI.mag"
        table = np.loadtxt(Path(data_dir(), name))[1:]
        series = from_magnitudes(table[:, 0], _POLIN_WAVE, np.minimum(table[:, 1:6], -8))
        return series / (series @ response("ztfg")).max()

    return (read(shell) - read("0.01")).clip(0) * np.interp(DAYS, (4, 9), (1, 0))[:, None]


def _turtls(family: str, rng: np.random.Generator) -> np.ndarray:
    """A model's light above its counterpart, until the two differ in other ways."""
    grid, counterparts = load_grid("turtls"), load_counterparts("turtls")
    row = rng.choice(
        np.flatnonzero((grid.table["family"] == family) & (grid.table["excess_share"] > 0.04))
    )
    difference = interp1d(sed.WAVE, grid.seds.flux[row] - counterparts.seds.flux[row])(WAVE)
    return (
        interp1d(grid.seds.phase, difference, axis=0)(DAYS).clip(0)
        * np.interp(DAYS, (5, 10), (1, 0))[:, None]
    )


def _curve(shape: str, habit: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A g light curve and its temperatures. `habit`, from 0 to 1, is shared by a whole sample."""
    t, pace, hot = DAYS, rng.lognormal(0, 0.15), rng.uniform(1.2e4, 3e4)

    def gaussian(centre: float, full_width: float) -> np.ndarray:
        return 0.5 ** ((2 * (t - centre) / full_width) ** 2)

    def sine(days: float) -> np.ndarray:
        return np.sin(np.pi * np.clip(t / days, 0, 1)) ** 2

    match shape:
        case "flash":
            return gaussian(rng.uniform(0.6, 2.2), (0.4 + 0.35 * habit) * pace**0.5), hot
        case "blue bump":
            return sine((3 + 2.5 * habit) * pace), rng.uniform(9e3, 2e4)
        case "fast bump":
            x = t / ((1 + 0.8 * habit) * pace)
            return x**2 * np.exp(-2 * x), rng.uniform(7e3, 2e4)
        case "red bump":
            return sine((3.5 + 2.5 * habit) * pace), rng.uniform(4500, 6500)
        case "shoulder":
            return -np.expm1(-t / (0.5 + habit)) * np.exp(-t / (8 * pace)), rng.uniform(7e3, 1.5e4)
        case "long tail":
            x = t / ((0.6 + habit) * pace)
            return x**2 / (1 + x**2) ** 1.4, hot
        case "cooling":
            x = np.log(np.maximum(t, 1e-3) / ((0.7 + 1.5 * habit) * pace))
            return np.exp(-(x**2) / 0.6), 2e4 / np.sqrt(0.3 + t)
        case "two flashes":
            return gaussian(0.6, 0.35) + 0.8 * gaussian((1.8 + habit) * pace, 0.35), hot
        case "plateau":
            return np.interp(
                t / ((1.6 + 2.5 * habit) * pace), (0, 0.1, 0.9, 1.1), (0, 1, 1, 0)
            ), 8e3
        case "ramp":
            return np.interp(t / ((2 + 2 * habit) * pace), (0, 1, 1.3), (0, 1, 0)), hot / 2
        case "late bump":
            return gaussian(rng.uniform(3, 4.2), (1.4 + 1.2 * habit) * pace), rng.uniform(
                6e3, 1.2e4
            )
        case "reddening":
            x = t / ((0.5 + 1.3 * habit) * pace)
            return x**1.5 * np.exp(-1.5 * x), np.interp(t, (0, 4), (1.1e4, 4e3))
    raise ValueError(f"unknown shape {shape}")


def draw_excess(shape: str, height: float, habit: float, rng: np.random.Generator) -> np.ndarray:
    """One supernova's excess. For a shock, `habit` picks one of `SEPARATIONS`."""
    if shape == "shock":
        return kasen(separation_of(habit), np.arccos(rng.uniform(-1, 1)))
    if shape == "polin":
        return polin(rng.choice(["0.04", "0.05", "0.06", "0.07", "0.08", "0.09", "0.1"]))
    if shape in _TURTLS_FAMILIES:
        spectra = _turtls(shape, rng)
        return height * spectra / height_and_duration(spectra)[0]
    curve, temperature = _curve(shape, habit, rng)
    spectra = planck(np.broadcast_to(temperature, DAYS.shape))
    spectra *= (curve / (spectra @ response("ztfg")))[:, None]
    return height * spectra / curve[DAYS <= 5].max()


def separation_of(habit: float) -> float:
    """That of a shock's companion, in cm."""
    return SEPARATIONS[min(int(3 * habit), 2)]


def height_and_duration(excess: np.ndarray) -> tuple[float, float]:
    """The most g flux in the first 5 d, and the days spent above half of that."""
    g = excess @ response("ztfg")
    height = g[DAYS <= 5].max()
    return float(height), float((g > height / 2) @ np.gradient(DAYS))
