"""What the fit finds in a model's light curve without noise: the definition of its height."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eexsim.models.sed import SedCube
from eexsim.photometry.bands import bundled_band
from eexsim.rise.bank import EDGES, make_bank
from eexsim.rise.fitter import Fitter
from eexsim.rise.locate import HALF_TO_PEAK, TENTH_TO_PEAK, Location
from eexsim.rise.noise import Noise
from eexsim.rise.population import default_population, log_evidence
from eexsim.rise.prepare import place_windows
from eexsim.rise.shapes import HEIGHT, N_CORE, POWER_LAW, smooth_flux, time_at_tenth
from eexsim.rise.visits import Visits

BANDS = ("ztfg", "ztfr")
_DAYS = np.concatenate([np.arange(-6, 0), np.arange(0.25, 8, 0.5), np.arange(8, 30, 1.5)])
_NOISE = 0.002  # of the peak; the model's own errors are larger
_MAIN_PEAK_AFTER = 10.0  # days
_DOUBT = 3.0  # the log evidence that a pulse must gain


class NoiseFree(NamedTuple):
    """Fits to many models.

    Attributes:
        height: Of each model's pulse; 0 where the smooth rise fits as well.
        tenth: The day after explosion on which the smooth g rise passes 10% of its peak.
        core: The fits' parameters, with times in days after explosion.
        peak: (models, bands) the smooth rise's peak flux, in the models' units.
    """

    height: np.ndarray
    tenth: np.ndarray
    core: np.ndarray
    peak: np.ndarray


def band_fluxes(seds: SedCube, names: tuple[str, ...] = BANDS) -> np.ndarray:
    """(models, bands, phases) in the rest frame."""
    return np.stack([seds.band_flux(bundled_band(name)) for name in names], axis=1)


def fit_noise_free(phase: np.ndarray, flux: np.ndarray, pulses: bool = True) -> NoiseFree:
    """Fit (models, `BANDS`, phases) light curves, whose phase is days after explosion."""
    wavelength = np.array([bundled_band(name).wave_eff for name in BANDS])
    channel = np.repeat(np.arange(len(BANDS)), len(_DAYS))
    visits, locations = [], []
    for curves in flux:
        sampled = np.array([np.interp(_DAYS, phase, curve, left=0.0) for curve in curves])
        main = np.where(_DAYS > _MAIN_PEAK_AFTER, sampled, 0.0)
        peak, day = main.max(axis=1), float(_DAYS[main[0].argmax()])
        locations.append(Location(day - TENTH_TO_PEAK, day - HALF_TO_PEAK, day, peak))
        visits.append(
            Visits(
                origin=0.0,
                z=0.0,
                day=np.tile(_DAYS, len(BANDS)),
                flux=sampled.ravel(),
                error=_NOISE * peak[channel],
                is_limit=np.zeros(len(channel), bool),
                channel=channel,
                group=channel,
                bands=BANDS,
                source=np.zeros(len(BANDS), int),
                wavelength=wavelength,
                calibrated=np.ones(len(BANDS), bool),
            )
        )
    ones = np.ones(len(BANDS))
    noise = [Noise(ones, 0 * ones, 0.1 * ones, 2.5)] * len(visits)
    windows = [own.window for own in place_windows(visits, locations, noise, 5.0)]
    population, bank = default_population(POWER_LAW), make_bank(EDGES if pulses else EDGES[:1])
    fitter = Fitter(windows, population, 5.0)
    sites = fitter.scan(population, bank)
    best = (log_evidence(sites, population) - _DOUBT * (bank.bin > 0)).argmax(axis=1)
    parameters = fitter.solve(population, bank, sites, best)
    core = fitter.core(parameters)
    amplitudes = [
        window.location.amplitude * np.exp(fitter.own(parameters, i)[N_CORE:][: len(BANDS)])
        for i, window in enumerate(windows)
    ]
    return NoiseFree(core[:, HEIGHT], time_at_tenth(core), core, np.array(amplitudes))


def extra_flux(phase: np.ndarray, flux: np.ndarray, fits: NoiseFree) -> np.ndarray:
    """The light curves less their fitted smooth rises, over each band's peak."""
    wavelength = np.array([bundled_band(name).wave_eff for name in BANDS])[:, None]
    smooth = smooth_flux(POWER_LAW, fits.core[:, None, None], wavelength, phase)
    return np.asarray(flux / fits.peak[..., None] - smooth)
