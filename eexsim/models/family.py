"""`Family`: the one contract of an excess model.

Extra light is a function of age and rest wavelength, over the supernova's own g peak. A family
tabulates a few such *shapes*, and lists *points*: a shape at a scale and a timing, with named
parameters and a prior weight. Whatever keeps this contract can be injected, fitted, counted and
forecast.
"""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from eexsim.models.excess import EARLY_DAYS
from eexsim.models.properties import g_flux
from eexsim.models.sed import LOG_STEP, WAVE_EDGES, SedCube, band_weights
from eexsim.photometry.bands import Band

# Even in the square root of age, so that a flash is resolved. A shape holds its last value after.
AGE_STEP = 0.035
AGES = (AGE_STEP * np.arange(164)) ** 2
ALL_WAVELENGTHS = (float(WAVE_EDGES[0]), float(WAVE_EDGES[-1]))
USUAL_LEAD = 4.5  # days from an explosion until the smooth g rise passes 10% of its peak
USUAL_PEAK = -19.3  # absolute g, for models whose luminosity does not scale with the supernova's

# No model is right to the data's precision: its flux and its lead may be off by this much.
FLUX_DISCREPANCY = 0.25
_LEAD_OFFSETS, LEAD_ERROR = {-1.2: 0.27, 0.0: 0.46, 1.2: 0.27}, 0.6  # days: weight; days
_LEAST_COVERED = 0.9  # of a band's response


@dataclass(frozen=True, eq=False)
class Family:
    """Models of extra light, with a prior.

    Attributes:
        seds: The shapes at `AGES`, as f_nu over the g peak.
        points: In order of `shape`, a row of `seds`. `scale` multiplies it, and `lead` is the days
            from its age 0 until the smooth rise passes 10%; `scale_error` and `lead_error` are
            their Gaussian widths. The `weight`s sum to 1. `height` is the largest extra g flux in
            the first 5 d over the g peak, and `duration` its full width at half height.
        parameters: The other columns of `points` by which a share is reported.
    """

    name: str
    seds: SedCube
    points: pd.DataFrame
    parameters: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.points)

    @classmethod
    def of(
        cls, name: str, seds: SedCube, points: pd.DataFrame, parameters: tuple[str, ...] = ()
    ) -> Family:
        """Sort and normalise the `points`, and measure their heights and durations."""
        points = points.sort_values("shape", kind="stable", ignore_index=True)
        g = g_flux(seds)
        height = g[:, AGES <= EARLY_DAYS].max(axis=1)
        duration = (g >= height[:, None] / 2) @ np.gradient(AGES)
        points = points.assign(
            weight=points["weight"] / points["weight"].sum(),
            height=points["scale"] * height[points["shape"]],
            duration=duration[points["shape"]],
        )
        return cls(name, replace(seds, flux=seds.flux.astype(np.float32)), points, parameters)

    @classmethod
    def of_models(
        cls,
        name: str,
        light: np.ndarray,
        models: pd.DataFrame,
        parameters: tuple[str, ...] = (),
        wave_range: np.ndarray | tuple[float, float] = ALL_WAVELENGTHS,
    ) -> Family:
        """Physical models, with room to be wrong in flux and in timing.

        Args:
            light: (shapes, `AGES`, wavelength bins) over the g peak.
            models: A row for each. By default they take the shapes in turn, at a `scale` of 1,
                with the usual `lead` and equal `weight`.
        """
        usual = {"shape": np.arange(len(models)), "scale": 1.0, "lead": USUAL_LEAD, "weight": 1.0}
        models = models.assign(**{key: usual[key] for key in usual if key not in models})
        points = pd.concat(
            models.assign(lead=models["lead"] + offset, weight=models["weight"] * weight)
            for offset, weight in _LEAD_OFFSETS.items()
        )
        points = points.assign(
            scale_error=FLUX_DISCREPANCY * points["scale"], lead_error=LEAD_ERROR
        )
        limits = np.broadcast_to(wave_range, (len(light), 2))
        return cls.of(name, SedCube(AGES, light, limits), points, parameters)

    def covers(self, band: Band, z: float) -> bool:
        """Whether every shape is known over nearly all of `band` at redshift `z`."""
        return self._through(band, _redshift_step(z))[1]

    def band_light(self, band: Band, z: float) -> np.ndarray:
        """(shapes, `AGES`) the mean rest-frame f_nu that `band` sees at `z`, over the g peak."""
        return self._through(band, _redshift_step(z))[0]

    def light(self, shape: int, age: np.ndarray, band: Band, z: float) -> np.ndarray:
        """One shape's `band_light` at any ages."""
        return np.interp(age, AGES, self.band_light(band, z)[shape], left=0.0)

    def _through(self, band: Band, step: int) -> tuple[np.ndarray, bool]:
        if (band, step) not in self._seen:
            z = float(np.expm1(2 * LOG_STEP * step))
            limits = self.seds.wave_range[:, 0].max(), self.seds.wave_range[:, 1].min()
            covered = np.diff(band.share_below(np.multiply(limits, 1 + z)))[0] >= _LEAST_COVERED
            light = self.seds.flux @ band_weights(band, z).astype(np.float32)
            self._seen[band, step] = light, bool(covered)
        return self._seen[band, step]

    @functools.cached_property
    def _seen(self) -> dict[tuple[Band, int], tuple[np.ndarray, bool]]:
        return {}


def _redshift_step(z: float) -> int:
    """Supernovae within 1% of a wavelength share their bands' light curves."""
    return round(math.log1p(z) / (2 * LOG_STEP))
