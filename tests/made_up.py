"""Light curves with known answers, made without the simulator."""

import numpy as np
import pandas as pd

from eexsim.models.salt import load_salt
from eexsim.photometry.lightcurves import LightCurves

PEAK = 59000.3  # 0.3 is the middle of the night at Palomar
Z = 0.03


def from_rows(mjd, band, flux, fluxerr, name="sn", z=Z, mwebv=0.0, **rows):
    """One supernova."""
    meta = pd.DataFrame({"name": [name], "z": z, "mwebv": mwebv})
    return LightCurves.from_rows(meta, 0, mjd, band, flux, fluxerr, **rows)


def salt_supernova(
    name="sn",
    bump=0.0,
    seed=0,
    x1=0.0,
    c=0.0,
    z=Z,
    mwebv=0.0,
    days=None,
    bands=("ztfg", "ztfr"),
    sky=3.0,
    model="salt2-t23",
):
    """SALT observed nightly, with a two-day bump of `bump` times the peak from -19 d."""
    days = np.arange(-30, 45) if days is None else np.asarray(days)
    mjd = PEAK + np.repeat(days, len(bands)) + np.tile(0.02 * np.arange(len(bands)), len(days))
    band = np.tile(np.arange(len(bands)), len(days))
    flux = load_salt(model).flux(
        t0=PEAK,
        x0=5e-3 * (Z / z) ** 2,
        x1=x1,
        c=c,
        z=z,
        mwebv=mwebv,
        offsets=np.array([0, len(mjd)]),
        mjd=mjd,
        band=band,
        bands=bands,
    )
    phase = (mjd - PEAK) / (1 + z)
    flux = np.maximum(flux, 0) + bump * flux.max() * ((phase > -19) & (phase < -17))
    noise = np.random.default_rng(seed).normal(0, np.hypot(sky, 0.01 * flux))
    return from_rows(mjd, np.take(bands, band), flux + noise, sky, name, z, mwebv)
