"""A user's own spectral time series as a grid of one model, ready to inject."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eexsim.core.errors import EexsimError
from eexsim.core.tabular.files import decode, read_bytes
from eexsim.data.cache import fingerprint
from eexsim.models.grid import PHASE, ModelGrid
from eexsim.models.properties import g_flux, magee_class, main_peak, measure
from eexsim.models.sed import WAVE_EDGES, SedCube, rebin_spectra
from eexsim.photometry.bands import LATEST_EDITION, Band, bundled_band, get_band
from eexsim.photometry.lightcurves import flux_to_magnitude, magnitude_to_flux

CUSTOM_FAMILY = "custom"


def grid_from_sed(
    phase: ArrayLike,
    wave: ArrayLike,
    flux: ArrayLike,
    *,
    explosion_phase: float,
    peak_magnitude: float | None,
    has_excess: bool,
    peak_band: str = "bessellb",
    name: str = "custom",
    edition: int = LATEST_EDITION,
) -> ModelGrid:
    """Tabulated spectra as a grid of one model, of the family `custom`.

    Flux is zero up to the explosion, rises as t^2 to the first later epoch, is interpolated
    monotonically, and is zero after the last epoch. Negative flux is set to zero.

    Args:
        phase, wave, flux: Rest-frame days, angstroms, and f_lambda (phases, wavelengths).
        explosion_phase: The explosion, on the scale of `phase`.
        peak_magnitude: The main peak's absolute AB magnitude in `peak_band`. None keeps the flux,
            which must then be in erg/s/cm2/A at 10 pc.
        has_excess: The model's label under every definition of excess.
        edition: Of the curve of `peak_band`.
    """
    time, wave, flux = checked_spectra(name, np.asarray(phase, float) - explosion_phase, wave, flux)
    spectra = rebin_spectra(wave, flux.clip(min=0))
    limits = np.clip([wave[[0, -1]]], WAVE_EDGES[0], WAVE_EDGES[-1])
    days = np.union1d(PHASE[time[-1] > PHASE], time[time > 0])
    series = spectra_at(days, time[time > 0], spectra[time > 0])
    seds = SedCube(days, series[None], limits)
    scale = _scale(name, seds, get_band(peak_band, edition), peak_magnitude)
    seds = SedCube(days, (scale * seds.flux).astype(np.float32), limits)

    warnings = []
    lost = spectra[time <= 0].sum(axis=1).max(initial=0) / series.sum(axis=1).max()
    if lost > 0.01:
        warnings.append(f"{name} has {lost:.0%} of its peak flux by explosion; that is set to 0.")
    if time[-1] < 55:
        warnings.append(f"{name} ends {time[-1]:g} d after explosion, and has no flux after that.")
    return ModelGrid(
        name=name,
        table=_table(name, seds, has_excess),
        seds=seds,
        checksum=fingerprint(days.tobytes(), seds.flux.tobytes(), f"{limits} {has_excess}"),
        description=f"the user's model {name}, labelled {'excess' if has_excess else 'smooth'}",
        warnings=tuple(warnings),
    )


def grid_from_sed_file(path: str | Path, **description: Any) -> ModelGrid:
    """`grid_from_sed` for a text file with rows of phase, wavelength and flux, in any order.

    This is sncosmo's and SNANA's layout; commas, `#` comments and a header line are allowed.
    """
    try:
        text = decode(read_bytes(path), str(path)).replace(",", " ")
        lines = [line for raw in text.splitlines() if (line := raw.partition("#")[0].strip())]
        if len(lines) < 4:
            raise ValueError("it has fewer than four rows")
        rows = np.loadtxt(lines, skiprows=int(lines[0][0].isalpha()), usecols=(0, 1, 2))
    except ValueError as error:
        raise EexsimError(f"{path}: expected rows of phase, wavelength, flux ({error})") from None
    spectra = spectra_of_rows(rows, path)
    return grid_from_sed(*spectra, **{"name": Path(path).stem, **description})


def spectra_of_rows(
    rows: np.ndarray, path: str | Path
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Phases, wavelengths and fluxes (phases, wavelengths), from rows of the three."""
    phase, wave = np.unique(rows[:, 0]), np.unique(rows[:, 1])
    if not len(np.unique(rows[:, :2], axis=0)) == len(rows) == len(phase) * len(wave):
        raise EexsimError(
            f"{path}: {len(rows)} rows do not fill {len(phase)} phases by {len(wave)} wavelengths. "
            "Give every phase the same wavelengths, once each."
        )
    flux = rows[np.lexsort((rows[:, 1], rows[:, 0])), 2].reshape(len(phase), -1)
    return phase, wave, flux


def checked_spectra(
    name: str, time: np.ndarray, wave: ArrayLike, flux: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Days since explosion, wavelengths and fluxes, if they can make a model."""
    wave, flux = np.asarray(wave, float), np.asarray(flux, float)
    if time.ndim != 1 or wave.ndim != 1 or flux.shape != (len(time), len(wave)):
        raise EexsimError(f"{name}: flux must be (phases, wavelengths), and is {flux.shape}")
    if not all(np.isfinite(part).all() for part in (time, wave, flux)):
        raise EexsimError(f"{name}: phases, wavelengths and fluxes must be finite")
    if (np.diff(time) <= 0).any() or (np.diff(wave) <= 0).any():
        raise EexsimError(f"{name}: phases and wavelengths must increase")
    if (time > 0).sum() < 2:
        raise EexsimError(f"{name} needs two or more phases after explosion_phase")
    if len(wave) < 2 or wave[-1] < WAVE_EDGES[0] or wave[0] > WAVE_EDGES[-1]:
        raise EexsimError(
            f"{name} has nothing from 1200 to 12,000 A: give wavelengths in angstroms"
        )
    return time, wave, flux


def spectra_at(days: np.ndarray, time: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """`spectra` interpolated monotonically in `time`, and rising as t^2 before the first."""
    from scipy.interpolate import PchipInterpolator

    rise = np.minimum(days / time[0], 1)[:, None] ** 2
    return np.asarray(rise * PchipInterpolator(time, spectra)(days.clip(min=time[0])).clip(min=0))


def _scale(name: str, seds: SedCube, band: Band, magnitude: float | None) -> float:
    if not seds.covers(band)[0]:
        raise EexsimError(
            f"{name} spans {seds.wave_range[0, 0]:.0f} to {seds.wave_range[0, 1]:.0f} A, but "
            f"{band.name} needs {band.limits[0]:.0f} to {band.limits[1]:.0f}. Change peak_band."
        )
    peak = main_peak(seds.phase, seds.band_flux(band))[1][0]
    if peak <= 0:
        raise EexsimError(f"{name} has no flux in {band.name}")
    result = float(flux_to_magnitude(peak)) if magnitude is None else magnitude
    if not -25 < result < -10:
        raise EexsimError(
            f"{name} would peak at {result:.1f} mag in {band.name}. Give peak_magnitude as an "
            "absolute magnitude, or fluxes in erg/s/cm2/A at 10 pc."
        )
    return float(magnitude_to_flux(result) / peak)


def _table(name: str, seds: SedCube, has_excess: bool) -> pd.DataFrame:
    flux = g_flux(seds)
    measured = measure(seds.phase, flux, flux).assign(excess_share=np.nan)
    if not seds.covers(bundled_band("ztfg"))[0]:
        measured[:] = np.nan
    label = pd.array([has_excess], dtype="boolean")
    return (
        pd.DataFrame({"model": [name], "family": CUSTOM_FAMILY})
        .join(measured)
        .assign(
            last_epoch=seds.phase[-1],
            measured_wave_min=seds.wave_range[:, 0],
            measured_wave_max=seds.wave_range[:, 1],
            weight=1.0,
            stated_excess=label,
            label_muller_bravo=label,
            label_magee=label,
            magee_class=magee_class(has_excess, measured["early_decline"]),
        )
    )
