"""`Flash`: an excess model whose parameters are continuous, and its fit to one supernova.

A `Family` lists points, which suits a table of many supernovae. One well-observed supernova can
fall between them, so its measurements sample the same light curves without a grid.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import pandas as pd
from scipy.special import ndtr

from eexsim.analyses.fit.sampler import PosteriorSample, sample
from eexsim.analyses.fit.trials import TrialFits, TrialFitter
from eexsim.models.blackbody import blackbody
from eexsim.models.family import USUAL_LEAD
from eexsim.models.sed import band_weights
from eexsim.photometry.bands import get_band

_LEAD_SCATTER = 0.27  # of ln(days from the explosion until the smooth rise passes 10%)
_PROPOSED = (USUAL_LEAD + 0.5, 2.2)  # the leads that are drawn, before that prior weighs them
_TEMPERATURES = np.geomspace(500, 1e6, 200)


class Flash(Protocol):
    """Turns points from a unit Gaussian of `size` coordinates into parameters and light."""

    size: int

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """A row for each point."""

    def light(self, points: np.ndarray, age: np.ndarray, channel: np.ndarray) -> np.ndarray:
        """Over the g peak, at (points, visits) days after explosion, in each visit's `channel`."""


def log_uniform(points: np.ndarray, bounds: tuple[float, float]) -> np.ndarray:
    """A coordinate as a parameter that is even in its logarithm."""
    return np.asarray(bounds[0] * (bounds[1] / bounds[0]) ** ndtr(points))


class BlackbodyFluxes:
    """Blackbodies of 1 erg/s through some bands at a redshift, in microjansky at 10 pc."""

    def __init__(self, bands: Sequence[str], z: float) -> None:
        spectra = blackbody(np.ones(len(_TEMPERATURES)), _TEMPERATURES)
        weights = np.array([band_weights(get_band(name), z) for name in bands])
        self._log_flux = np.log(weights @ spectra.T + 1e-300)

    def __call__(self, temperature: np.ndarray, channel: np.ndarray | int) -> np.ndarray:
        """The last axis runs along `channel`."""
        place = np.log(temperature / _TEMPERATURES[0]) / np.log(_TEMPERATURES[1] / _TEMPERATURES[0])
        place = place.clip(0, len(_TEMPERATURES) - 1.001)
        left = place.astype(int)
        low, high = self._log_flux[channel, left], self._log_flux[channel, left + 1]
        return np.asarray(np.exp(low + (place - left) * (high - low)))


class FlashFit:
    """A flash on one supernova. A point is the explosion's coordinate and then the flash's."""

    def __init__(self, flash: Flash, trials: TrialFitter) -> None:
        self.flash, self.trials, self.size = flash, trials, 1 + flash.size
        self._stated = trials.best.stated_explosion
        self._drawn = self._stated or (trials.best.tenth - _PROPOSED[0], _PROPOSED[1])

    def explosion(self, points: np.ndarray) -> np.ndarray:
        """In the window's days."""
        return np.asarray(self._drawn[0] + self._drawn[1] * points[:, 0])

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """The flash's own, and the explosion's MJD."""
        explosion = self.trials.best.window.visits.mjd(self.explosion(points))
        return self.flash.parameters(points[:, 1:]).assign(t_explosion=explosion)

    def light(self, points: np.ndarray, day: np.ndarray, channel: np.ndarray) -> np.ndarray:
        """(points, days) in the window's units."""
        age = day - self.explosion(points)[:, None]
        return self.flash.light(points[:, 1:], age, channel) * self.trials.best.peak.units[channel]

    def at_visits(self, points: np.ndarray) -> np.ndarray:
        """`light` at the window's visits."""
        return self.light(points, self.trials.best.window.day, self.trials.best.window.channel)

    def log_likelihood(self, points: np.ndarray) -> np.ndarray:
        """Over that of no excess, with the prior on the lead unless the explosion is stated."""
        return self._weigh(points, self.trials.exactly)

    def sample(self, n: int, rng: np.random.Generator) -> PosteriorSample:
        """The posterior and the evidence, from `n` particles."""

        def approximation(points: np.ndarray) -> np.ndarray:
            return self._weigh(points, self.trials.roughly)

        return sample(self.log_likelihood, self.size, n, rng, approximation)

    def _weigh(self, points: np.ndarray, method: Callable[[np.ndarray], TrialFits]) -> np.ndarray:
        value, tenth = method(self.at_visits(points))
        if self._stated:
            return value
        lead = np.maximum(tenth - self.explosion(points), 0.01)
        width = np.hypot(_LEAD_SCATTER, self.trials.tenth_error / USUAL_LEAD)
        prior = -0.5 * (np.log(lead / USUAL_LEAD) / width) ** 2 - np.log(width * lead)
        return np.asarray(value + prior + 0.5 * points[:, 0] ** 2 + np.log(_PROPOSED[1]))
