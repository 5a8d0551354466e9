"""One supernova's fitted curves, and draws of all that is measured from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from eexsim.analyses.fit.evidence import Weighed
from eexsim.core.cosmology import SPEED_OF_LIGHT, Cosmology
from eexsim.models.blackbody import SECOND_RADIATION_CONSTANT
from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.rise.bank import EDGES
from eexsim.rise.brightness import USUAL_PEAK_COLOUR, peak_fluxes, rest_frame_peak, to_ten_parsecs
from eexsim.rise.fitter import Model
from eexsim.rise.landmarks import find_landmarks, first_light
from eexsim.rise.population import default_population
from eexsim.rise.shapes import (
    COLOUR,
    G_WAVE,
    HEIGHT,
    N_CORE,
    POWER_LAW,
    R_WAVE,
    WANING,
    WAXING,
    peak_colour,
    pulse_flux,
    smooth_flux,
    time_of_peak,
)
from eexsim.rise.window import Window, band_departures

EXCESS_QUANTITIES = ("duration", "luminosity", "energy", "colour", "temperature")
_DRAWS = 2000
_EXCLUDED = 0.1  # the likelihood ratio below which a height is excluded
_USUAL_PEAK = (-19.2, 0.6)  # absolute g: it stands in for a distance that the redshift cannot give
_PECULIAR_VELOCITY = 300.0  # km/s
_OPTICAL = np.geomspace(3200, 8600, 30)
_SPHERE = 4 * np.pi * 3.0856776e19**2 * 1e-29  # erg/s/Hz for a microjansky at 10 pc
_COLOUR_BY_INDEX = 2.5 * np.log10(R_WAVE / G_WAVE)
_HALF_WIDTH = np.sqrt(2 * np.log(2))


@dataclass(frozen=True, eq=False)
class BestFit:
    """The likeliest fit in the power-law family, with or without a pulse as the verdict says.

    Attributes:
        ceiling: The flux that each upper limit allows.
        reference: The smooth core parameters from which the bands depart.
        absolute: Each channel's microjansky at 10 pc for a unit of the window's flux.
        peak_magnitude: The absolute g magnitude that those assume, and its error.
        redness: The peak's g - r less the usual; 0 if the bands do not measure it.
    """

    window: Window
    parameters: np.ndarray
    model: Model
    ceiling: np.ndarray
    reference: np.ndarray
    absolute: np.ndarray
    peak_magnitude: tuple[float, float]
    redness: float

    def curves(self, channel: int, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A channel's smooth rise and pulse, in the window's units."""
        visits, core = self.window.visits, self.parameters[:N_CORE]
        wave, scale = visits.wavelength[channel], np.exp(self.parameters[N_CORE + channel])
        names, departures = sorted(set(visits.bands)), band_departures(self.reference, wave, day)
        amounts = self.parameters[-len(names) * departures.shape[1] :].reshape(len(names), -1)
        smooth = scale * smooth_flux(POWER_LAW, core, wave, day)
        smooth += departures @ amounts[names.index(visits.bands[channel])]
        return smooth, scale * pulse_flux(core, wave, day)


def best_fit(
    weighed: Weighed, reference: np.ndarray, pulsed: bool, mwebv: float, cosmology: Cosmology
) -> BestFit:
    """`weighed` holds one supernova's fits in the power-law family."""
    component = weighed.best_pulse if pulsed else 0
    fitter, window = weighed.fitter, weighed.fitter.windows[0]
    population = default_population(POWER_LAW)
    parameters = fitter.solve(population, weighed.bank, weighed.sites, np.array([component]))
    seen, colour = rest_frame_peak(window, parameters, mwebv, cosmology)
    magnitude, error = _USUAL_PEAK
    if np.isfinite(seen):
        from_z = np.hypot(
            5 / np.log(10) * _PECULIAR_VELOCITY / SPEED_OF_LIGHT / window.visits.z, 0.1
        )
        trust = error**2 / (error**2 + from_z**2)
        magnitude, error = magnitude + trust * (seen - magnitude), from_z * np.sqrt(trust)
    usual = magnitude_to_flux(magnitude) * np.exp(peak_colour(window.visits.wavelength))
    measured = to_ten_parsecs(window, mwebv, cosmology) * 10 ** (0.4 * (seen - magnitude))
    factor = np.where(
        window.visits.calibrated & np.isfinite(seen),
        measured,
        usual / peak_fluxes(window, parameters),
    )
    redness = np.nan_to_num(colour - USUAL_PEAK_COLOUR)
    absolute = factor * window.location.amplitude
    return BestFit(
        window=window,
        parameters=parameters,
        model=fitter.model(parameters),
        ceiling=fitter.batch.ceiling,
        reference=reference,
        absolute=absolute,
        peak_magnitude=(magnitude, error),
        redness=redness,
    )


def draw_measurements(
    families: Sequence[Weighed], best: BestFit, pulsed: bool, rng: np.random.Generator
) -> pd.DataFrame:
    """Half from each smooth family. Unless `pulsed`, an excess has even prior odds."""
    visits, tables = best.window.visits, []
    for weighed in families:
        core = _draw_cores(weighed, pulsed, _DRAWS // len(families), rng)
        marks = find_landmarks(weighed.fitter.family, core)
        first = first_light(core, marks.first_light, 1e-9 if pulsed else 0.02)
        table = pd.DataFrame(
            {
                "t_first": visits.mjd(first),
                "height": core[:, HEIGHT].clip(0),
                "rise_time": time_of_peak(core) - first,
                "index": marks.alpha,
                "t_peak": visits.mjd(time_of_peak(core)),
            }
        )
        tables.append(table.assign(**_describe_pulse(core, best, rng)) if pulsed else table)
    return pd.concat(tables, ignore_index=True)


def _draw_cores(weighed: Weighed, pulsed: bool, n: int, rng: np.random.Generator) -> np.ndarray:
    fitter, population = weighed.fitter, default_population(weighed.fitter.family)
    log_posterior = np.where(pulsed & (weighed.bank.bin == 0), -np.inf, weighed.log_posterior[0])
    counts, cores = rng.multinomial(n, softmax(log_posterior)), []
    for c in np.flatnonzero(counts).tolist():
        mode = fitter.solve(population, weighed.bank, weighed.sites, np.array([c]))
        covariance = fitter.covariance(0, population, weighed.bank, c, mode)[:N_CORE, :N_CORE]
        cores.append(
            rng.multivariate_normal(mode[:N_CORE], covariance, counts[c], check_valid="ignore")
        )
        cores[-1][:, HEIGHT] *= c > 0
    return np.concatenate(cores)


def _describe_pulse(
    core: np.ndarray, best: BestFit, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    width = np.exp(core[:, WAXING]) + np.exp(core[:, WANING])
    top = core[:, HEIGHT].clip(0) * magnitude_to_flux(rng.normal(*best.peak_magnitude, len(core)))
    # The fitted colour is relative to the peak's, which it takes to be the usual one.
    colour = _COLOUR_BY_INDEX * core[:, COLOUR] + best.redness
    spectrum = (_OPTICAL / G_WAVE) ** (colour[:, None] / _COLOUR_BY_INDEX)
    luminosity = top * _SPHERE * -np.trapezoid(spectrum, SPEED_OF_LIGHT * 1e13 / _OPTICAL)
    found = {
        "duration": _HALF_WIDTH * width,
        "luminosity": luminosity,
        "energy": luminosity * np.sqrt(np.pi / 2) * width * 86400,
    }
    lit = best.window.wavelength[best.model.pulse > best.window.noise]
    if len(lit) and lit.max() > 1.1 * lit.min():  # one band alone has no colour
        found["colour"] = colour
        kelvin = np.geomspace(5e4, 3e3, 60)
        g, r = (
            wave**-3 / np.expm1(SECOND_RADIATION_CONSTANT / wave / kelvin)
            for wave in (G_WAVE, R_WAVE)
        )
        found["temperature"] = np.interp(found["colour"], -2.5 * np.log10(g / r), kelvin)
    return found


def height_limit(families: Sequence[Weighed]) -> float:
    """The height above which an excess is ten times less likely than the best; NaN if none is."""
    by_bin = [
        np.exp(own.log_evidence_by_bin[0] - own.log_evidence_by_bin.max()) for own in families
    ]
    ratio, centres = (
        np.max(by_bin, axis=0),
        np.append(EDGES[0] / 2, np.sqrt(EDGES[1:] * EDGES[:-1])),
    )
    last = np.flatnonzero(ratio >= _EXCLUDED)[-1]
    if last == len(ratio) - 1:
        return np.nan
    between = np.log(ratio[[last + 1, last]] + 1e-9), np.log(centres[[last + 1, last]])
    return float(np.exp(np.interp(np.log(_EXCLUDED), *between)))
