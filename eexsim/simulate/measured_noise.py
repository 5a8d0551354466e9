"""The noise that `rise` has measured for real supernovae, drawn afresh at their exposures."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from eexsim.photometry.lightcurves import LightCurves
from eexsim.rise.noise import Noise, draw_noise
from eexsim.rise.prepare import PreparedSupernova
from eexsim.rise.visits import LONGEST_VISIT, Visits


class _SupernovaNoise(NamedTuple):
    """One supernova's noise, and the `visit` of each of its exposures; -1 for none."""

    visits: Visits
    noise: Noise
    flux_scatter: float
    visit: np.ndarray


class SampleNoise:
    """For the supernovae of `curves` that `prepared` holds, by name.

    The exposures of a visit share its deviation, since the detectors see only their mean.
    """

    def __init__(self, curves: LightCurves, prepared: Mapping[str, PreparedSupernova]) -> None:
        self._errors = np.split(curves.fluxerr, curves.offsets[1:-1])
        self._own = {
            i: _at_exposures(prepared[name], curves, slice(*curves.offsets[i : i + 2]))
            for i, name in enumerate(curves.meta["name"])
            if name in prepared and curves.n_points[i]
        }

    def draw(self, rng: np.random.Generator, originals: np.ndarray) -> np.ndarray:
        """(2, exposures of these supernovae) deviations over the error, and over the flux.

        They are NaN where the noise was not measured.
        """
        parts = []
        for i in originals.tolist():
            if (own := self._own.get(i)) is None:
                parts.append(np.full((2, len(self._errors[i])), np.nan))
                continue
            drawn = np.full((2, len(own.visits.day) + 1), np.nan)
            drawn[0, :-1] = draw_noise(own.visits, own.noise, rng)
            drawn[1, :-1] = rng.normal(0, own.flux_scatter, len(own.visits.day))
            parts.append(drawn[:, own.visit])
            parts[-1][0] /= self._errors[i]
        return np.hstack(parts)


def _at_exposures(prepared: PreparedSupernova, curves: LightCurves, rows: slice) -> _SupernovaNoise:
    visits = prepared.window.visits
    day = (curves.mjd[rows] - visits.origin) / (1 + visits.z)
    visits = visits.between(day[[0, -1]] + (-LONGEST_VISIT, LONGEST_VISIT))
    band = np.array([curves.bands.index(name) for name in visits.bands])[visits.channel]
    same = curves.band[rows, None] == band
    same &= curves.source[rows, None] == visits.source[visits.channel]
    apart = np.where(same, np.abs(day[:, None] - visits.day), np.inf)
    visit = np.where(apart.min(axis=1) <= LONGEST_VISIT, apart.argmin(axis=1), -1)
    scatter = np.median(prepared.window.flux_scatter) / 2  # the rest is the closed form's misfit
    return _SupernovaNoise(visits, prepared.noise, float(scatter), visit)
