"""A model as it is fitted: with an explosion time, and with room to be wrong.

No model is right to the data's precision. Each may be off in its flux, its colour, its
ultraviolet and its pace, and these are fitted beside its own parameters.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.fit.causes.flashes import Flash
from eexsim.analyses.fit.causes.trials import Trials
from eexsim.rise.shapes import G_WAVE, ultraviolet_depth

EXPLOSION, FLUX, COLOUR, ULTRAVIOLET, PACE = range(5)
N_SHARED = 5
_LEAD = (np.log(4.2), 0.3)  # ln of the days from explosion until the smooth rise passes 10%
_FLUX_SCATTER, _COLOUR_SCATTER, _PACE_SCATTER = 0.25, 0.4, 0.1
_ULTRAVIOLET = (-0.7, 1.0)  # ln of the flux at 2200 A over the model's: lines take some of it


class Loosened:
    """The first `N_SHARED` coordinates of a point are the explosion and the discrepancy."""

    def __init__(self, flash: Flash, trials: Trials) -> None:
        self.flash, self.trials, self.size = flash, trials, N_SHARED + flash.size
        distance_error = 0.4 * np.log(10) * trials.best.peak_magnitude[1]
        self._flux_scatter = np.hypot(_FLUX_SCATTER, distance_error)

    def _lead(self, points: np.ndarray) -> np.ndarray:
        return np.exp(_LEAD[0] + _LEAD[1] * points[:, [EXPLOSION]])

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """The model's own, and the explosion's MJD."""
        explosion = self.trials.best.window.visits.mjd(self.trials.tenth - self._lead(points)[:, 0])
        return self.flash.parameters(points[:, N_SHARED:]).assign(t_explosion=explosion)

    def light(self, points: np.ndarray, day: np.ndarray, channel: np.ndarray) -> np.ndarray:
        """(points, visits) microjansky at 10 pc; `day` counts from 10% of the smooth rise."""
        wavelength = self.trials.best.window.visits.wavelength[channel]
        age = (day + self._lead(points)) * np.exp(_PACE_SCATTER * points[:, [PACE]])
        blanketing = _ULTRAVIOLET[0] + _ULTRAVIOLET[1] * points[:, [ULTRAVIOLET]]
        log_factor = (
            self._flux_scatter * points[:, [FLUX]]
            + _COLOUR_SCATTER * points[:, [COLOUR]] * np.log(np.maximum(wavelength, 3200) / G_WAVE)
            + blanketing * ultraviolet_depth(wavelength)
        )
        return np.asarray(self.flash.light(points[:, N_SHARED:], age, channel) * np.exp(log_factor))

    def log_likelihood(self, points: np.ndarray) -> np.ndarray:
        """Over that of no excess."""
        return self.trials.log_likelihood(self.light(points, self.trials.day, self.trials.channel))
