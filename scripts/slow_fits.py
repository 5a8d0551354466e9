"""Slow, plain versions of the detectors' fits, against which the fast ones are checked."""

from __future__ import annotations

import functools
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import sncosmo
from astropy.table import Table

from eexsim.detect.grids.fit import REDSHIFT_STEP, load_family
from eexsim.detect.sample import Sample
from eexsim.detect.settings import DetectorSettings
from eexsim.models.salt import read_salt_files
from eexsim.models.sed import SedCube
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import ZERO_POINT

SALT_PARAMETERS = ["t0", "x0", "x1", "c"]


@functools.cache
def sncosmo_model(name: str) -> sncosmo.Model:
    """A SALT model as sncosmo reads it from files, with Milky Way dust."""
    files = read_salt_files(name)
    with tempfile.TemporaryDirectory() as folder:
        files.write_folder(Path(folder))
        source = {"salt2": sncosmo.SALT2Source, "salt3": sncosmo.SALT3Source}[files.kind](folder)
    return sncosmo.Model(source, [sncosmo.F99Dust()], ["mw"], ["obs"])


@functools.cache
def sncosmo_band(name: str) -> str:
    """Register our curve with sncosmo under a name of its own."""
    band = get_band(name)
    sncosmo.register(sncosmo.Bandpass(band.wave, band.response, name=f"eexsim-{name}"), force=True)
    return f"eexsim-{name}"


def sncosmo_fit(one: Sample, settings: DetectorSettings, t0: float | None = None) -> Any:
    """`sncosmo.fit_lc` on the nights in the fitted phases, from its own guess or from `t0`."""
    nightly, own = one.nightly, settings.salt_fit
    rows = (own.phases[0] <= one.phase) & (one.phase <= own.phases[1]) & ~nightly.is_limit
    dimming = nightly.transmission[0, nightly.band[rows]]
    data = Table(
        {
            "time": nightly.mjd[rows],
            "band": [sncosmo_band(nightly.bands[b]) for b in nightly.band[rows]],
            "flux": nightly.flux[rows] * dimming,
            "fluxerr": nightly.fluxerr[rows] * dimming,
            "zp": np.full(rows.sum(), ZERO_POINT),
            "zpsys": np.full(rows.sum(), "ab"),
        }
    )
    model = sncosmo_model(own.model)
    model.set(z=nightly.z[0], mwebv=nightly.mwebv[0], x1=0, c=0, t0=t0 or 0)
    bounds = {"x1": own.x1_bounds, "c": own.c_bounds}
    if t0 is not None:
        bounds["t0"] = (t0 - 15, t0 + 15)
    return sncosmo.fit_lc(
        data, model, SALT_PARAMETERS, bounds, modelcov=own.model_covariance, guess_t0=t0 is None
    )[0]


def salt_differences(one: Sample, result: Any) -> np.ndarray:
    """Our t0, x0, x1 and c less sncosmo's, in its standard deviations."""
    theirs = dict(zip(result.param_names, result.parameters, strict=True))
    return np.array([(one.fit[p][0] - theirs[p]) / result.errors[p] for p in SALT_PARAMETERS])


def exhaustive_grid_fit(
    one: Sample,
    settings: DetectorSettings,
    family_name: str,
    rows: np.ndarray,
    tested: np.ndarray,
    step: float = 0.01,
) -> np.ndarray:
    """Each model's least chi2 over every explosion time; infinite where it then fails to agree."""
    family, nightly, own = load_family(settings.grid, family_name), one.nightly, settings.grid_fit
    cube = SedCube(family.seds.phase, family.seds.flux[family.rows], family.seds.wave_range)
    z = np.expm1(REDSHIFT_STEP * np.rint(np.log1p(nightly.z[0]) / REDSHIFT_STEP))
    z *= own.k_corrections
    times = np.arange(-own.explosion_days, step / 2, step)
    model = np.zeros((rows.sum(), len(cube), len(times)))
    for b in np.unique(nightly.band[rows]):
        curves = cube.band_flux(get_band(nightly.bands[b]), z)
        in_band = nightly.band[rows] == b
        phases = one.age[rows][in_band, None] - times
        for m, curve in enumerate(curves * 10 ** (-0.4 * one.distance_modulus[0])):
            model[in_band, m] = np.interp(phases, cube.phase, curve)
    model /= nightly.fluxerr[rows, None, None]
    snr, factor = nightly.snr[rows], 10 ** (0.4 * own.distance_tolerance)
    cross, square = np.tensordot(snr, model, 1), np.einsum("pmt,pmt->mt", model, model)
    amplitude = np.clip(cross / (square + 1e-30), 1 / factor, factor)
    best = np.argmin(amplitude * (amplitude * square - 2 * cross), axis=1)
    each = np.arange(len(cube))
    pulls = snr[:, None] - amplitude[each, best] * model[:, each, best]
    matched = (np.abs(pulls[tested[rows]]) <= own.agreement_sigma).sum(axis=0)
    agrees = matched >= own.agreement_share * tested[rows].sum()
    return np.where(agrees, (pulls**2).sum(axis=0), np.inf)
