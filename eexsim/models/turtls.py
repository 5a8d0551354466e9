"""The TURTLS light curves (Magee et al.) as spectral time series.

Each gets the smoothest spectrum that returns its magnitudes, so it has no lines. Before the first
epoch the flux rises as t^2, and a companion's shock follows Kasen (2010). After the last it changes
as SALT2's does, until 120 d.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator, make_interp_spline

from eexsim.models.excess import EARLY_DAYS
from eexsim.models.grid import PHASE
from eexsim.models.properties import g_flux
from eexsim.models.salt import load_salt
from eexsim.models.sed import N_BINS, WAVE_EDGES, SedCube, rebin_spectra
from eexsim.models.shock import shock_seds, viewing_factor
from eexsim.models.smooth_sed import match_magnitudes
from eexsim.models.tail import add_tail
from eexsim.models.turtls_files import (
    NO_SIGNAL,
    Magnitudes,
    parameters,
    read_magnitudes,
    read_spectra,
)
from eexsim.photometry.bands import bundled_band
from eexsim.photometry.lightcurves import flux_to_magnitude, magnitude_to_flux

WAVE_RANGE = (3000.0, 9400.0)  # U to I, and just enough more for the LSST z band


def build_turtls(
    folder: Path, files: Sequence[str], spectra: Sequence[str] = ()
) -> tuple[pd.DataFrame, SedCube, np.ndarray]:
    """The models' table, their series and the series of each one's smooth counterpart.

    The cube holds the models in order, then the companion models' supernovae without a shock.
    `files` and `spectra` are paths within `folder`.
    """
    table = pd.DataFrame([parameters(file) for file in files])
    curves = [read_magnitudes(folder / file) for file in files]
    limits = [[bundled_band(name).limits for name in curve.bands] for curve in curves]
    table["first_epoch"] = [curve.time[0] for curve in curves]
    table["last_epoch"] = [curve.time[-1] for curve in curves]
    table["measured_wave_min"] = [np.min(edges) for edges in limits]
    table["measured_wave_max"] = [np.max(edges) for edges in limits]

    companions = list(
        table.query("family == 'companion'").groupby(["kinetic_energy", "nickel_scale"])
    )
    flux = np.zeros((len(table) + len(companions), len(PHASE), N_BINS), dtype=np.float32)
    seds = SedCube(PHASE, flux, np.tile(WAVE_RANGE, (len(flux), 1)))
    has_ubvri = np.array([len(curve.bands) > 3 for curve in curves])

    rows = np.flatnonzero(has_ubvri)
    flux[rows] = _series([curves[row] for row in rows])
    rows = np.array([files.index(file.replace("Spectra", "LightCurves")) for file in spectra], int)
    if len(rows):
        shapes = [
            _with_spectra(flux[row], folder / f) for row, f in zip(rows, spectra, strict=True)
        ]
        flux[rows] = _series([_distinct_bands(curves[row]) for row in rows], np.array(shapes))
    rows = np.flatnonzero(~has_ubvri & (table["family"] == "clump"))
    flux[rows] = _series([curves[row] for row in rows], flux[_clump_donors(table, rows, has_ubvri)])
    counterpart = _counterpart_rows(table, seds)
    last_epoch = list(table["last_epoch"])
    for row, (_, group) in enumerate(companions, start=len(table)):
        flux[row], flux[group.index] = _companions(group, curves, _nickel_shape(table, group, flux))
        counterpart[group.index] = row
        last_epoch.append(group["last_epoch"].iloc[0])

    for epoch in np.unique(last_epoch):
        ending = flux[last_epoch == epoch]
        add_tail(PHASE, ending, epoch, load_salt())
        flux[last_epoch == epoch] = ending
    return table, seds, counterpart


def _series(curves: Sequence[Magnitudes], shapes: np.ndarray | None = None) -> np.ndarray:
    """(models, phases, bins) up to each last epoch, for light curves that share their bands.

    Magnitudes are interpolated monotonically against ln t. Before its first epoch a model keeps
    that epoch's spectrum and rises as t^2 from zero.
    """
    first, last = np.array([curve.time[[0, -1]] for curve in curves]).T[:, :, None]
    tabulated = (first <= PHASE) & (last >= PHASE)
    magnitudes = [
        PchipInterpolator(np.log(curve.time), curve.values)(np.log(PHASE[inside]))
        for curve, inside in zip(curves, tabulated, strict=True)
    ]
    flux = np.zeros((len(curves), len(PHASE), N_BINS), dtype=np.float32)
    flux[tabulated] = match_magnitudes(
        np.concatenate(magnitudes),
        [bundled_band(name) for name in curves[0].bands],
        None if shapes is None else shapes[tabulated],
    )
    for series, start in zip(flux, tabulated.argmax(axis=1), strict=True):
        series[:start] = series[start] * (PHASE[:start, None] / PHASE[start]) ** 2
    return flux


def _distinct_bands(curve: Magnitudes) -> Magnitudes:
    """Without B and R, which overlap g and r: small disagreements would ripple a real spectrum."""
    kept = [k for k, name in enumerate(curve.bands) if name not in ("bessellb", "bessellr")]
    return Magnitudes(curve.time, tuple(curve.bands[k] for k in kept), curve.values[:, kept])


def _with_spectra(smooth: np.ndarray, path: Path) -> np.ndarray:
    """The `smooth` series with the model's own spectra in the range that they reach."""
    time, wave, f_lambda = read_spectra(path)
    at_epochs = make_interp_spline(PHASE, smooth, k=1)(time)
    inside = (wave[0] <= WAVE_EDGES[:-1]) & (wave[-1] >= WAVE_EDGES[1:])
    features = np.where(inside, rebin_spectra(wave, f_lambda) / at_epochs, 1).clip(1e-3, 30)
    return smooth * make_interp_spline(time, features, k=1)(PHASE.clip(time[0], time[-1]))


def _counterpart_rows(table: pd.DataFrame, seds: SedCube) -> np.ndarray:
    """A clump's fiducial model, a radioactive shell's stable sibling, or else the model itself.

    Stable shells differ by up to 4% of peak at 5 d through their opacity alone. The brightest of
    them then is the counterpart, so that this difference does not count as an excess.
    """
    names = table["model"].mask(table["family"] == "clump", table["fitted_to"] + "_Fiducial")
    rows = pd.Index(table["model"]).get_indexer(names)
    at_5d = g_flux(seds)[:, np.searchsorted(PHASE, EARLY_DAYS)]
    structure = ["core_mass", "shell_mass", "burnt_fraction", "shell_distribution"]
    for _, siblings in table.groupby(structure):
        stable = siblings["shell_product"].isin(["32S", "36Ar", "40Ca"])
        rows[siblings.index[~stable]] = max(siblings.index[stable], key=lambda row: at_5d[row])
    return rows


def _clump_donors(table: pd.DataFrame, rows: np.ndarray, has_ubvri: np.ndarray) -> list[int]:
    """For clumps with only gri, the lightest clump of the same kind that has UBVRI."""
    kind = ["fitted_to", "clump_width"]
    lightest = table[has_ubvri].dropna(subset="clump_mass").groupby(kind)["clump_mass"].idxmin()
    return [lightest[key] for key in table.loc[rows, kind].itertuples(index=False, name=None)]


def _nickel_shape(table: pd.DataFrame, group: pd.DataFrame, flux: np.ndarray) -> np.ndarray:
    """The mean of the 0.4 and 0.6 Msun nickel models that bracket the companions' 0.5 Msun."""
    energy, scale = group[["kinetic_energy", "nickel_scale"]].iloc[0]
    names = [f"EXP_Ni{mass}_KE{energy:.2f}_P{scale:g}" for mass in (0.4, 0.6)]
    return flux[np.flatnonzero(table["model"].isin(names))].mean(axis=0)


def _companions(
    group: pd.DataFrame, curves: Sequence[Magnitudes], shape: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The series of one supernova without a companion, and with each companion of `group`.

    Each file is supernova + f(angle) x shock, so a straight line through the four angles separates
    the two. The supernova then takes the spectral `shape` and the shock its blackbody, each warped
    to its own gri. Before the first epoch the shock follows Kasen's equations.
    """
    time, bands, _ = curves[group.index[0]]
    factor = viewing_factor(group["viewing_angle"])
    separations, which = np.unique(group["separation"], return_inverse=True)
    fluxes = np.array([magnitude_to_flux(curves[row].values).ravel() for row in group.index])
    lines = [np.polyfit(factor[which == k], fluxes[which == k], 1) for k in range(which.max() + 1)]

    def curve(flux: np.ndarray) -> Magnitudes:
        values = np.fmin(flux_to_magnitude(flux), NO_SIGNAL)
        return Magnitudes(time, bands, values.reshape(len(time), -1))

    supernova = _series([curve(lines[0][1])], shape[None])[0]  # the faintest shock hides least
    kasen = shock_seds(PHASE, separations, group["kinetic_energy"].iloc[0])
    shocks = _series([curve(slope) for slope, _ in lines], kasen)
    start = np.searchsorted(PHASE, time[0])
    shocks[:, :start] = kasen[:, :start] * shocks[:, [start]] / kasen[:, [start]]
    return supernova, supernova + factor[:, None, None] * shocks[which]
