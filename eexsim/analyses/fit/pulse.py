"""The generic family's light with continuous parameters, and what is measured of it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr

from eexsim.analyses.fit.flash import BlackbodyFluxes, log_uniform
from eexsim.core.cosmology import SPEED_OF_LIGHT
from eexsim.models.blackbody import blackbody
from eexsim.models.excess import EARLY_DAYS
from eexsim.models.families.generic import PROFILES, profile_light
from eexsim.models.family import AGES
from eexsim.models.sed import WAVE
from eexsim.photometry.bands import get_band
from eexsim.rise.shapes import ultraviolet_depth

HEIGHT, DURATION, PROFILE, DELAY, TEMPERATURE, ULTRAVIOLET = range(6)
DURATIONS = (0.3, 25.0)  # days: in g, the shock on a giant lasts until the peak
_HEIGHTS, _TEMPERATURES = (0.002, 1.0), (3500.0, 50_000.0)
_ULTRAVIOLET_SCATTER = 1.3  # of ln(flux at 2200 A), around the blackbody's
_ONSET = 0.02  # of its top: there an excess is taken to begin
_STEP, _LONGEST = 0.02, 12.0  # of the age over the duration
_SHAPES = np.array([profile_light(name, 1.0, np.arange(0, _LONGEST, _STEP)) for name in PROFILES])
_OPTICAL = (WAVE > 3200) & (WAVE < 8600)
_SPHERE = 4 * np.pi * 3.0856776e19**2 * 1e-29  # erg/s/Hz for a microjansky at 10 pc


def _delay(points: np.ndarray) -> np.ndarray:
    """Days from the explosion. As in the generic family, only a short excess may start late."""
    latest = np.maximum(2.5 - 0.6 * log_uniform(points[:, DURATION], DURATIONS), 0.0)
    return np.asarray(latest * ndtr(points[:, DELAY]))


def _g_light(points: np.ndarray, age: np.ndarray) -> np.ndarray:
    """(points, ages) over the g peak. A profile is a blend of two neighbours among the family's."""
    duration = log_uniform(points[:, [DURATION]], DURATIONS)
    place = ((age - _delay(points)[:, None]) / duration / _STEP).clip(0, _SHAPES.shape[1] - 1.001)
    blend = np.clip(len(_SHAPES) * ndtr(points[:, [PROFILE]]) - 0.5, 0, len(_SHAPES) - 1.001)
    left, kind = place.astype(int), blend.astype(int)
    low, high = (
        _SHAPES[kind, k] + (blend - kind) * (_SHAPES[kind + 1, k] - _SHAPES[kind, k])
        for k in (left, left + 1)
    )
    return np.asarray(
        log_uniform(points[:, [HEIGHT]], _HEIGHTS) * (low + (place - left) * (high - low))
    )


class Pulse:
    """A `Flash` that names no cause: one profile in all `bands`, with a blackbody's colours."""

    size = 6

    def __init__(self, bands: Sequence[str], z: float) -> None:
        self._glow, self._g_and_r = (
            BlackbodyFluxes(bands, z),
            BlackbodyFluxes(("ztfg", "ztfr"), 0.0),
        )
        self._depth = ultraviolet_depth(np.array([get_band(b).wave_eff for b in bands]) / (1 + z))

    def light(self, points: np.ndarray, age: np.ndarray, channel: np.ndarray) -> np.ndarray:
        """See `Flash`."""
        temperature = log_uniform(points[:, [TEMPERATURE]], _TEMPERATURES)
        colours = self._glow(temperature, np.arange(len(self._depth)))
        colours *= np.exp(_ULTRAVIOLET_SCATTER * points[:, [ULTRAVIOLET]] * self._depth)
        return np.asarray(
            _g_light(points, age) * (colours / self._g_and_r(temperature, 0))[:, channel]
        )

    def parameters(self, points: np.ndarray) -> pd.DataFrame:
        """Its measurements. `luminosity` and `energy` are for a g peak of 1 microjansky."""
        g, temperature = _g_light(points, AGES), log_uniform(points[:, TEMPERATURE], _TEMPERATURES)
        height = g[:, AGES <= EARLY_DAYS].max(axis=1)
        in_g, in_r = (self._g_and_r(temperature, k) for k in (0, 1))
        spectrum = blackbody(1 / in_g, temperature)[:, _OPTICAL]
        optical = _SPHERE * -np.trapezoid(spectrum, SPEED_OF_LIGHT * 1e13 / WAVE[_OPTICAL])
        return pd.DataFrame(
            {
                "height": height,
                "duration": log_uniform(points[:, DURATION], DURATIONS),
                "luminosity": optical * g.max(axis=1),
                "energy": optical * np.trapezoid(g, AGES) * 86400,
                "colour": -2.5 * np.log10(in_g / in_r),
                "temperature": temperature,
                "onset": AGES[(g > _ONSET * g.max(axis=1, keepdims=True)).argmax(axis=1) - 1],
            }
        )
