"""Models' own light curves, fitted without noise; and from that, a user's models as a family."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eexsim.core.errors import EexsimError
from eexsim.models.families.generic import generic_family
from eexsim.models.families.tabulated import at_ages, family_above
from eexsim.models.family import USUAL_PEAK, Family
from eexsim.models.family_folder import ModelFolder
from eexsim.models.properties import MAIN_PEAK_AFTER
from eexsim.models.sed import WAVE, SedCube
from eexsim.photometry.bands import bundled_band
from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.rise.evidence import SMOOTH, evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.locate import HALF_TO_PEAK, TENTH_TO_PEAK, Location
from eexsim.rise.noise import Noise
from eexsim.rise.population import default_population
from eexsim.rise.prepare import place_windows
from eexsim.rise.shapes import POWER_LAW, smooth_flux, time_at_tenth
from eexsim.rise.visits import Visits

BANDS = ("ztfg", "ztfr")
_DAYS = np.concatenate([np.arange(-6, 0), np.arange(0.125, 8, 0.25), np.arange(8, 30, 1.5)])
_NOISE = 0.002  # of the peak; the model's own errors are larger
_LATEST_BUMP = 10.0  # days
_DOUBT = 3.0  # the log evidence that an excess must gain
# A smooth rise that passes 10% sooner than this has swallowed an excess. It is fitted again to the
# days after that.
_LEAST_LEAD, _EXCESS_OVER = 3.3, 6.0


class NoiseFree(NamedTuple):
    """Fits to many models, with times in days after explosion.

    Attributes:
        core: The parameters of the smooth rise below any excess.
        has_excess: Whether an excess fits clearly better than none.
    """

    core: np.ndarray
    has_excess: np.ndarray

    @property
    def tenth(self) -> np.ndarray:
        """When the smooth g rise passes 10% of its peak."""
        return time_at_tenth(self.core)


def band_fluxes(seds: SedCube, names: tuple[str, ...] = BANDS) -> np.ndarray:
    """(models, bands, phases) in the rest frame."""
    return np.stack([seds.band_flux(bundled_band(name)) for name in names], axis=1)


def fit_noise_free(
    phase: np.ndarray, flux: np.ndarray, excess: bool = True, hidden: float = 0.0
) -> NoiseFree:
    """Fit (models, the first `BANDS`, phases) light curves, but for their first `hidden` days."""
    bands = BANDS[: flux.shape[1]]
    wavelength = np.array([bundled_band(name).wave_eff for name in bands])
    channel, ones = np.repeat(np.arange(len(bands)), len(_DAYS)), np.ones(len(bands))
    visits, locations = [], []
    for curves in flux:
        sampled = np.array([np.interp(_DAYS, phase, curve, left=0.0) for curve in curves])
        main = np.where(_DAYS > _LATEST_BUMP, sampled, 0.0)
        peak, day = main.max(axis=1), float(_DAYS[main[0].argmax()])
        locations.append(Location(day - TENTH_TO_PEAK, day - HALF_TO_PEAK, day, peak))
        visits.append(
            Visits(
                origin=0.0,
                z=0.0,
                day=np.tile(_DAYS, len(bands)),
                flux=sampled.ravel(),
                error=_NOISE * peak[channel],
                is_limit=np.zeros(len(channel), bool),
                channel=channel,
                group=channel,
                bands=bands,
                source=np.zeros(len(bands), int),
                wavelength=wavelength,
                calibrated=ones > 0,
            ).keep(np.tile((_DAYS < 0) | (hidden < _DAYS), len(bands)))
        )
    noise = [Noise(ones, 0 * ones, 0.1 * ones, 2.5)] * len(visits)
    windows = [own.window for own in place_windows(visits, locations, noise, 5.0)]
    fitter = Fitter(windows, default_population(POWER_LAW), 5.0)
    if not excess:
        return NoiseFree(fitter.core(fitter.smooth), np.zeros(len(windows), bool))
    (table,) = evidence(fitter, [generic_family()])
    log_evidence = table.log_evidence(table.fitter.population)
    log_evidence[SMOOTH] += _DOUBT
    best = log_evidence.argmax(axis=0)
    return NoiseFree(fitter.core(table.refit(best)[1]), best != SMOOTH)


def folder_family(folder: ModelFolder) -> Family:
    """A model without a stated counterpart has the smooth rise that fits it below its excess."""
    seds, models, parameters = folder.seds, folder.table, folder.parameters
    if folder.extra_only:
        light = at_ages(seds.phase, seds.flux) / magnitude_to_flux(USUAL_PEAK)
        return Family.of_models(folder.name, light, models, parameters, seds.wave_range)
    spanned = [bool(seds.covers(bundled_band(name)).all()) for name in BANDS]
    if not spanned[0]:
        raise EexsimError(
            f"the family {folder.name} has no rest-frame g, in which an excess is measured. "
            "Add a column sdssg to its tables."
        )
    smooth, lacking = folder.smooth.flux.copy(), np.flatnonzero(~folder.has_counterpart)
    if len(lacking):
        flux = band_fluxes(seds, BANDS[: sum(spanned)])[lacking]
        fits = fit_noise_free(seds.phase, flux)
        if (early := fits.tenth < _LEAST_LEAD).any():
            fits.core[early] = fit_noise_free(seds.phase, flux[early], False, _EXCESS_OVER).core
            fits.has_excess[early] = True
        for row, core, has_excess in zip(lacking, *fits, strict=True):
            peak = seds.flux[row, seds.phase >= MAIN_PEAK_AFTER].max(axis=0)
            fitted = peak * smooth_flux(POWER_LAW, core, WAVE, seds.phase[:, None])
            smooth[row] = fitted if has_excess else seds.flux[row]
    return family_above(folder.name, models, parameters, seds, replace(seds, flux=smooth))
