"""An early excess that owes nothing to an explosion model: a blackbody pulse.

    F(t, wave) = amplitude F_g,peak sin^2(pi t / duration) B(wave, T) / B_g(T),  0 < t < duration

with t in rest-frame days since explosion. Its height in rest-frame g over the supernova's own peak
is `amplitude`, reached within 5 d, so that is also its excess share. T is the colour that leaves
the host: only Milky Way dust reddens the pulse.
"""

from __future__ import annotations

import functools

import numpy as np

from eexsim.models.sed import WAVE, WAVE_EDGES, SedCube, band_weights
from eexsim.models.synthesis import observed_flux
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.simulate.placement import Columns
from eexsim.simulate.settings import ParametricExcess
from eexsim.simulate.sources import Sampling, log_uniform

_HC_OVER_K = 1.438777e8  # angstrom kelvin
_LOG_TEMPERATURES = np.linspace(np.log(2000), np.log(100_001), 400)


def split_amplitudes(pulse: ParametricExcess, threshold: float) -> dict[bool, tuple[float, float]]:
    """The parts of the amplitude range that do and do not count as an excess, where not empty."""
    low, high = pulse.amplitude
    ranges = {}
    if low < threshold:
        ranges[False] = (low, min(high, threshold))
    if high > threshold or low >= threshold:
        ranges[True] = (max(low, threshold), high)
    return ranges


def draw_pulses(
    rng: np.random.Generator, n: int, pulse: ParametricExcess, amplitudes: tuple[float, float]
) -> Columns:
    """The truth columns of `n` pulses with heights in the range `amplitudes`."""
    return {
        "true_excess_amplitude": log_uniform(rng, *amplitudes, n),
        "true_excess_duration": rng.uniform(*pulse.duration, n),
        "true_excess_temperature": log_uniform(rng, *pulse.temperature, n),
    }


def pulse_shape(share_of_duration: np.ndarray) -> np.ndarray:
    """From 0 to 1 and back."""
    inside = (share_of_duration > 0) & (share_of_duration < 1)
    return np.sin(np.pi * share_of_duration) ** 2 * inside


@functools.cache
def _blackbodies() -> SedCube:
    """Constant spectra of unit g flux, one for each temperature."""
    f_nu = WAVE**-3 / np.expm1(_HC_OVER_K / (WAVE * np.exp(_LOG_TEMPERATURES)[:, None]))
    f_nu /= (f_nu * band_weights(get_band("ztfg"))).sum(axis=1, keepdims=True)
    flux = np.repeat(f_nu[:, None], 2, axis=1).astype(np.float32)
    return SedCube(np.array([0.0, 10.0]), flux, np.tile(WAVE_EDGES[[0, -1]], (len(flux), 1)))


def pulse_flux(truth: Columns, sampling: Sampling) -> np.ndarray:
    """The pulses' observed flux in microjansky."""
    nodes = np.arange(len(_LOG_TEMPERATURES))
    position = np.interp(np.log(truth["true_excess_temperature"]), _LOG_TEMPERATURES, nodes)
    node, part = np.divmod(position, 1)
    peak = magnitude_to_flux(truth["true_peak_mag_g"] + truth["true_mu"])
    height = truth["true_excess_amplitude"] * peak
    steady = observed_flux(
        _blackbodies(),
        rows=np.stack([node, node + 1], axis=1),
        amplitudes=height[:, None] * np.stack([1 - part, part], axis=1),
        z=truth["z"],
        t_ref=truth["t_exp"],
        mwebv=truth["mwebv"],
        **sampling._asdict(),
    )
    length = truth["true_excess_duration"] * (1 + truth["z"])
    elapsed = sampling.mjd - sampling.per_row(truth["t_exp"])
    return steady * pulse_shape(elapsed / sampling.per_row(length))
