"""Light curves for the tests of `fit`, and quick ways to fit them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from made_up import PEAK, Z, salt_supernova

from eexsim import api
from eexsim.analyses.fit.priors import Priors
from eexsim.analyses.fit.single import FitTask, judge
from eexsim.analyses.fit.supernova import WAVELENGTHS
from eexsim.core.cosmology import Cosmology
from eexsim.photometry.bands import get_band
from eexsim.rise.shapes import peak_colour
from eexsim.rise.visits import collect_visits

CASES = Path(__file__).parent / "analyses/fit/cases"
DAYS = np.arange(-45, 14)
ONSET = PEAK - 19.5 * (1 + Z)
SETTINGS = {"grid": "builtin", "trials": 200}


def pulsed(height, name="sn", width=4.0, **options):
    """SALT3 with a pulse of `width` days from end to end, that has this height in every band."""
    curves = salt_supernova(name, days=options.pop("days", DAYS), model="salt3", **options)
    peak = np.quantile(curves.flux[curves.band == 0], 0.98)
    return replace(curves, flux=curves.flux + height * peak * _pulse(curves, width))


def _pulse(curves, width):
    return np.sin(np.pi * np.clip((curves.mjd - ONSET) / (1 + Z) / width, 0, 1)) ** 2


def with_ultraviolet(flash, bands=("uvotm2", "uvotw1", "ztfg", "ztfr"), days=DAYS[20::2]):
    """Each band has g's rise at the usual colour. `flash` is of the g peak, below 3000 A only."""
    curves = salt_supernova(days=days, bands=("ztfg",) * len(bands), model="salt3", sky=1e-3)
    band = np.tile(np.arange(len(bands)), len(days))
    wave = np.array([get_band(name).wave_eff for name in bands])[band] / (1 + Z)
    flux = curves.flux * np.exp(peak_colour(wave))
    flux += flash * curves.flux.max() * _pulse(curves, 4.0) * (wave < 3000)
    flux += np.random.default_rng(0).normal(0, 1.5, len(flux))
    return type(curves).from_rows(curves.meta, 0, curves.mjd, np.take(bands, band), flux, 1.5)


def fit(source, **options):
    return api.fit(source, **{"models": False, "jobs": 1, "settings": SETTINGS} | options)


def verdict_of(curves, **priors):
    """Without the measurements, which take longer."""
    task = FitTask("sn", collect_visits(curves, WAVELENGTHS)[0], Priors(0.0, **priors))
    return judge(task, api.FitSettings(**SETTINGS), 5.0, Cosmology())
