"""The likelihood of any extra light: the smooth rise is fitted again to what that light leaves."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from eexsim.analyses.fit.evidence import FINE
from eexsim.analyses.fit.posterior import BestFit
from eexsim.models.blackbody import blackbody
from eexsim.models.sed import band_weights
from eexsim.photometry.bands import get_band
from eexsim.rise.bank import EDGES, make_bank
from eexsim.rise.fitter import Fitter
from eexsim.rise.population import default_population
from eexsim.rise.shapes import HEIGHT, POWER_LAW, time_at_tenth

SHAPE_SCATTER = 0.12  # of the excess at each visit: no model has quite the right shape
_TEMPERATURES = np.geomspace(500, 1e6, 200)


class Trials:
    """Tries `n` light curves of an excess at once on one supernova.

    Attributes:
        day, channel: Of the visits, with days from `tenth`.
        smooth_evidence, smooth_sites: Of the fit without any excess.
    """

    def __init__(self, best: BestFit, n: int, limit_sigma: float) -> None:
        window = best.window
        window = replace(window, noise=np.hypot(window.noise, SHAPE_SCATTER * best.model.pulse))
        self.best, self.n, self.tenth = best, n, float(time_at_tenth(best.parameters))
        self.population = default_population(POWER_LAW)
        self.fitter = Fitter([window] * n, self.population, limit_sigma)
        self.smooth_evidence = float(self.fitter.refit(self.population)[0])
        lone = Fitter([window], self.population, limit_sigma)
        self.smooth_sites = lone.scan(self.population, make_bank(EDGES[:1]))
        self.day, self.channel = window.day - self.tenth, window.channel
        self._start = best.parameters.copy()
        self._start[HEIGHT] = 0.0
        spectra = blackbody(np.ones(len(_TEMPERATURES)), _TEMPERATURES)
        weights = [band_weights(get_band(name), window.visits.z) for name in window.visits.bands]
        self._log_glow = np.log(np.array(weights) @ spectra.T + 1e-300)

    def glow(
        self, luminosity: np.ndarray, temperature: np.ndarray, channel: np.ndarray
    ) -> np.ndarray:
        """A blackbody's microjansky at 10 pc. The last axis runs along `channel`."""
        place = np.interp(np.log(temperature), np.log(_TEMPERATURES), np.arange(len(_TEMPERATURES)))
        left = np.minimum(place.astype(int), len(_TEMPERATURES) - 2)
        low, high = self._log_glow[channel, left], self._log_glow[channel, left + 1]
        return np.asarray(luminosity * np.exp(low + (place - left) * (high - low)))

    def _fit(self, light: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        flux = np.tile(self.best.window.flux, (self.n, 1))
        flux[: len(light)] -= light / self.best.absolute[self.channel]
        self.fitter.batch = self.fitter.batch._replace(flux=flux.ravel())
        parameters, smooth = np.tile(self._start, self.n), np.zeros(len(light), np.int64)
        evidence = self.fitter.settle(self.population, FINE, smooth, parameters, rough=True)
        return evidence, parameters

    def log_likelihood(self, light: np.ndarray) -> np.ndarray:
        """Of each row of `light`, in microjansky at 10 pc, over that of no excess."""
        blocks = np.array_split(light, -(-len(light) // self.n))
        evidence = np.concatenate([self._fit(block)[0] for block in blocks])
        return np.nan_to_num(evidence - self.smooth_evidence, nan=-1e9, neginf=-1e9)

    def misfit(self, light: np.ndarray) -> float:
        """The mean squared pull of the first days' visits, for one light curve."""
        parameters, batch = self._fit(light[None])[1], self.fitter.batch
        pull = ((batch.flux - self.fitter.model(parameters).total) / batch.error)[
            self.fitter.rows(0)
        ]
        window = self.best.window
        rows = (np.abs(window.day - self.tenth + 2) < 4) & ~window.is_limit
        return float(np.mean(pull[rows] ** 2)) if rows.any() else 0.0
