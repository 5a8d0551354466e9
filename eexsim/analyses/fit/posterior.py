"""Draws of one supernova's light curve, and of all that is measured from it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from eexsim.analyses.fit.checks import has_peak
from eexsim.analyses.fit.evidence import FORMS
from eexsim.analyses.fit.flash import FlashFit
from eexsim.analyses.fit.pulse import Pulse
from eexsim.analyses.fit.trials import BestFit, TrialFitter
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.rise.brightness import peak_fluxes
from eexsim.rise.fitter import Fitter
from eexsim.rise.landmarks import find_landmarks
from eexsim.rise.population import default_population
from eexsim.rise.shapes import G_WAVE, N_CORE, POWER_LAW, peak_colour, smooth_flux, time_of_peak
from eexsim.rise.window import band_departures

EXCESS_QUANTITIES = ("duration", "luminosity", "energy", "colour", "temperature")
_PARTICLES = 250  # for each form; there are twice as many draws
_LEAST_HEIGHT = 0.02  # of a possible excess, for its onset to count as first light
_EXTRAPOLATED_PEAK = 0.3  # the error of ln(peak) beyond the fit's own, in mocks that lack it
_MOST_UNSEEN = 1.0  # days by which first light precedes a detection that contradicts the fit


@dataclass(frozen=True, eq=False)
class PulsePosterior:
    """Draws, half with each form of smooth rise.

    Attributes:
        form, rise: Of each draw: the form, and all parameters of the smooth rise.
        pulse, explosion: Its excess's point in `Pulse`, and the day from which its age counts.
        lit: Whether it has that excess. Unless the verdict is one, an excess has even prior odds.
        likeliest: The excess at the visits in the best draw.
    """

    best: BestFit
    form: np.ndarray
    rise: np.ndarray
    pulse: np.ndarray
    explosion: np.ndarray
    lit: np.ndarray
    likeliest: np.ndarray

    def curves(self, channel: int, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(draws, days) a channel's smooth rise and excess, in the window's units."""
        best, visits = self.best, self.best.window.visits
        wave, band = visits.wavelength[channel], visits.bands[channel]
        names, departures = sorted(set(visits.bands)), band_departures(best.reference, wave, day)
        amounts = self.rise[:, -len(names) * departures.shape[1] :]
        amounts = amounts.reshape(len(amounts), len(names), -1)[:, names.index(band)]
        smooth = np.exp(self.rise[:, [N_CORE + channel]]) * self._shape(wave, day)
        excess = self._excess(band, day) * best.peak.units[channel]
        return smooth + amounts @ departures.T, excess

    def observed(self, band: str, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`curves` in the data's own units, in any band.

        A band without data has the colours of the nearest bands with data, and else the usual.
        """
        best, visits = self.best, self.best.window.visits
        amplitude, count = best.window.location.amplitude, np.bincount(visits.channel)
        if own := [c for c, name in enumerate(visits.bands) if name == band]:
            channel = max(own, key=lambda c: (visits.calibrated[c], count[c]))
            smooth, excess = self.curves(channel, day)
            return smooth * amplitude[channel], excess * amplitude[channel]
        wave, passed = get_band(band).wave_eff / (1 + visits.z), best.priors.transmission
        usable = np.flatnonzero(visits.calibrated | ~visits.calibrated.any())
        usable = usable[np.argsort(visits.wavelength[usable])]
        waves = visits.wavelength[usable]
        as_g = np.log(peak_fluxes(best.window, best.parameters)[usable]) - peak_colour(waves)
        peak = np.exp(np.interp(wave, waves, as_g) + peak_colour(np.array(wave)))
        near = usable[np.abs(waves - wave).argmin()]
        unit = best.peak.units[near] * amplitude[near] / passed(visits.bands[near], visits.z)
        smooth = peak * self.peak_factor[:, None] * self._shape(wave, day)
        return smooth, unit * passed(band, visits.z) * self._excess(band, day)

    def thinned(self, most: int) -> PulsePosterior:
        """With about `most` of the draws."""
        kept = slice(None, None, max(len(self.form) // most, 1))
        names = ("form", "rise", "pulse", "explosion", "lit")
        return replace(self, **{name: getattr(self, name)[kept] for name in names})

    def refitted(self) -> BestFit:
        """The best fit with the `likeliest` excess, and the smooth rise below that."""
        best = self.best
        window = replace(best.window, flux=best.window.flux - self.likeliest)
        fitter = Fitter([window], default_population(POWER_LAW), best.limit_sigma)
        model = fitter.model(fitter.smooth)
        return replace(best, parameters=fitter.smooth, model=model, light=self.likeliest)

    @property
    def peak_factor(self) -> np.ndarray:
        """Each draw's g peak over the best fit's, by the observed band that is nearest to g."""
        window = self.best.window
        channel = window.channel[~window.is_limit]
        place = N_CORE + channel[np.abs(window.visits.wavelength[channel] - G_WAVE).argmin()]
        return np.asarray(np.exp(self.rise[:, place] - self.best.parameters[place]))

    def _shape(self, wave: float, day: np.ndarray) -> np.ndarray:
        flux = np.empty((len(self.form), len(day)))
        for form in FORMS:
            rows = self.form == form
            flux[rows] = smooth_flux(form, self.rise[rows, None], wave, day)
        return flux

    def _excess(self, band: str, day: np.ndarray) -> np.ndarray:
        pulse, age = Pulse([band], self.best.window.visits.z), day - self.explosion[:, None]
        return pulse.light(self.pulse, age, np.zeros(len(day), int)) * self.lit[:, None]


def draw_posterior(best: BestFit, log_odds: float, rng: np.random.Generator) -> PulsePosterior:
    """Sample the generic excess, which has these odds; then the smooth rise below each draw."""
    visits, parts, likeliest = best.window.visits, [], []
    for form in FORMS:
        fit = FlashFit(Pulse(visits.bands, visits.z), TrialFitter(best, form))
        found = fit.sample(_PARTICLES, rng)
        points, n = found.points, len(found.points)
        lit = rng.random(n) < expit(log_odds)
        rise = fit.trials.draw_rises(fit.at_visits(points) * lit[:, None], rng)
        parts.append((np.full(n, form), rise, points[:, 1:], fit.explosion(points), lit))
        likeliest.append(fit.at_visits(found.best)[0])
    form_of, rise, pulse, explosion, lit = (np.concatenate(x) for x in zip(*parts, strict=True))
    return PulsePosterior(best, form_of, rise, pulse, explosion, lit, likeliest[0])


def measure(posterior: PulsePosterior, has_excess: bool, rng: np.random.Generator) -> pd.DataFrame:
    """A row for each draw."""
    best, visits, rise = posterior.best, posterior.best.window.visits, posterior.rise
    marks = [find_landmarks(form, rise[posterior.form == form, :N_CORE]) for form in FORMS]
    excess = Pulse(visits.bands, visits.z).parameters(posterior.pulse)
    height = excess["height"].to_numpy() * posterior.lit / posterior.peak_factor
    if not has_peak(best):
        height *= rng.lognormal(0, _EXTRAPOLATED_PEAK, len(height))
    first = np.concatenate([own.first_light for own in marks])
    onset = posterior.explosion + excess["onset"].to_numpy()
    # Below an excess the smooth rise's own start is a guess, unless that was seen first.
    is_guess = has_excess & (onset < best.first_detection)
    onset = np.where(is_guess, onset, np.minimum(first, onset))
    first = np.where(has_excess | (height >= _LEAST_HEIGHT), onset, first)
    # An extrapolation from brighter light cannot overrule a detection.
    before = best.first_detection - rng.uniform(0, _MOST_UNSEEN, len(first))
    first = np.where(first > best.first_detection, before, first)
    table = pd.DataFrame(
        {
            "t_first": visits.mjd(first),
            "height": height,
            "rise_time": time_of_peak(rise) - first,
            "index": np.concatenate([own.alpha for own in marks]),
            "t_peak": visits.mjd(time_of_peak(rise)),
        }
    )
    if not has_excess:
        return table
    peak = magnitude_to_flux(rng.normal(best.peak.magnitude, best.peak.error, len(table)))
    excess[["luminosity", "energy"]] *= peak[:, None]
    seen = best.window.wavelength[posterior.likeliest > best.window.noise]
    has_colour = len(seen) and seen.max() > 1.1 * seen.min()  # one band alone has none
    return table.join(excess[list(EXCESS_QUANTITIES[: None if has_colour else -2])])
