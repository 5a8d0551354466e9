"""Varied smooth supernovae, some with a pulse or with the extra light of any `Family`."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from eexsim.data.cache import fingerprint
from eexsim.models.excess import ExcessDefinition
from eexsim.models.families.generic import thermal_spectrum
from eexsim.models.family import AGES, ALL_WAVELENGTHS, USUAL_LEAD, Family
from eexsim.models.properties import g_flux
from eexsim.models.sed import SedCube
from eexsim.models.synthesis import observed_flux
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.simulate import parametric, varied
from eexsim.simulate.placement import Columns
from eexsim.simulate.population import Population, Truth
from eexsim.simulate.salt_source import SaltSource
from eexsim.simulate.settings import PopulationSettings
from eexsim.simulate.sources import Sampling, choose

SMOOTH_FAMILY, PULSES = "salt", "parametric"
_LEAD_SCATTER = 0.8  # days, of the time from a smooth supernova's explosion to 10% of its peak
_RISE_TIME = 18.5  # days


class FamilyPopulation(Population):
    """A family's supernovae all count as having an excess, however faint it is from their side.

    Args:
        weights, pulse_weight: How `settings.excess_fraction` is divided.
    """

    def __init__(
        self,
        settings: PopulationSettings,
        excess: ExcessDefinition,
        weights: Mapping[Family, float],
        pulse_weight: float = 0.0,
    ) -> None:
        self.settings, self.warnings = settings, []
        self._salt, self._lights = SaltSource(settings, excess.threshold), list(weights)
        self._amplitudes = np.maximum(settings.parametric.amplitude, excess.threshold)
        self._families = [SMOOTH_FAMILY, PULSES, *(family.name for family in weights)]
        lit = np.array([pulse_weight, *weights.values()])
        fraction = settings.excess_fraction
        self._chances = np.append(1 - fraction, fraction * lit / lit.sum())
        self.shares = {
            (name, name != SMOOTH_FAMILY): float(share)
            for name, share in zip(self._families, self._chances, strict=True)
            if share
        }
        self.checksums = {"salt": self._salt.template.checksum} | {
            f"family {own.name}": fingerprint(repr(own.points["height"].mean().round(4)))
            for own in weights
        }

    @property
    def uses_grid(self) -> bool:
        return False

    def draw_columns(self, rng: np.random.Generator, placed: Columns) -> dict[str, Any]:
        """`t_exp` is when the extra light starts, and the smooth rise is timed to suit."""
        n, dilation = len(placed["z"]), 1 + placed["z"]
        code, smooth = choose(rng, self._chances, n), self._salt.draw_smooth(rng, n)
        truth = self._salt.describe(smooth, placed) | varied.draw_variations(rng, n)
        truth |= parametric.draw_pulses(rng, n, self.settings.parametric, tuple(self._amplitudes))
        truth["true_excess_amplitude"] *= code == 1
        height, lead = (
            truth["true_excess_amplitude"].copy(),
            rng.normal(USUAL_LEAD, _LEAD_SCATTER, n),
        )
        point, scale = np.zeros(n, int), np.zeros(n)
        for k, family in enumerate(self._lights, start=2):
            members = np.flatnonzero(code == k)
            point[members] = choose(rng, family.points["weight"].to_numpy(), len(members))
            own = family.points.iloc[point[members]]
            lead[members] = rng.normal(own["lead"], own["lead_error"])
            scale[members] = rng.normal(own["scale"], own["scale_error"]).clip(0)
            height[members] = scale[members] * own["height"] / own["scale"]
        rise = (lead - varied.phase_at_tenth(self._salt.template, truth)) * dilation
        names = pd.Categorical.from_codes(code, pd.Index(self._families))
        return {
            **placed,
            **truth,
            "model": names,
            "family": names,
            "has_excess": code > 0,
            "excess_removed": np.zeros(n, bool),
            "weight": np.ones(n),
            "excess_share": height,
            "true_host_ebv": smooth["dust"],
            "true_point": point,
            "true_scale": scale,
            "true_t_peak": placed["t_exp"] + rise,
            "t_end": truth["t_end"] - truth["true_t_peak"] + placed["t_exp"] + rise,
        }

    def flux(self, truth: Truth, sampling: Sampling) -> np.ndarray:
        model, r_v = self._salt.template, self.settings.host_rv
        smooth = varied.varied_flux(model, _columns(truth), sampling, r_v)
        return np.asarray(smooth + self.extra_flux(truth, sampling))

    def extra_flux(self, truth: Truth, sampling: Sampling) -> np.ndarray:
        """The excesses alone."""
        columns, flux = _columns(truth), np.zeros(len(sampling.mjd))
        code = pd.Categorical(truth["family"], self._families).codes
        for k in np.unique(code[code > 0]):
            rows, part = sampling.take(members := np.flatnonzero(code == k))
            own = {name: values[members] for name, values in columns.items()}
            if k == 1:
                flux[rows] = parametric.pulse_flux(own, part)
            else:
                flux[rows] = self._extra(self._lights[k - 2], own, part)
        return flux

    def _extra(self, family: Family, truth: Columns, sampling: Sampling) -> np.ndarray:
        """NaN in a band that the family does not cover, since its light there is unknown."""
        shape, scale = family.points["shape"].to_numpy()[truth["true_point"]], truth["true_scale"]
        # The scale is over the whole peak, which holds any tail of the extra light too.
        tail = scale * g_flux(family.seds)[shape, np.searchsorted(AGES, _RISE_TIME)]
        peak = magnitude_to_flux(truth["true_peak_mag_g"] + truth["true_mu"]) / (
            1 - tail.clip(max=0.5)
        )
        light = observed_flux(
            replace(family.seds, wave_range=np.tile(ALL_WAVELENGTHS, (len(family.seds), 1))),
            rows=shape,
            amplitudes=scale * peak,
            z=truth["z"],
            t_ref=truth["t_exp"],
            mwebv=truth["mwebv"],
            tints=[(truth["true_host_ebv"], varied.dust_over("ztfg", self.settings.host_rv))],
            **sampling._asdict(),
        )
        bands = [get_band(name) for name in sampling.bands]
        covered = np.array([[family.covers(band, z) for band in bands] for z in truth["z"]])
        return np.where(
            covered[sampling.per_row(np.arange(len(covered))), sampling.band], light, np.nan
        )

    def extrapolated(self, truth: Truth, bands: Sequence[str]) -> np.ndarray:
        return np.zeros((len(truth["z"]), len(bands)), dtype=bool)


def pulse_family(settings: PopulationSettings, least: float, edges: Sequence[float]) -> Family:
    """The pulses of a `FamilyPopulation`, on a grid whose bins of height have these `edges` too."""
    pulse, middles = settings.parametric, np.array([1, 3, 5]) / 6
    durations = np.interp(middles, (0, 1), pulse.duration)
    temperatures = np.exp(np.interp(middles, (0, 1), np.log(pulse.temperature)))
    light = np.array(
        [
            np.outer(parametric.pulse_shape(AGES / duration), thermal_spectrum(temperature))
            for duration, temperature in itertools.product(durations, temperatures)
        ]
    )
    low, high = np.maximum(pulse.amplitude, least) * (1, 1 + 1e-6)
    ends = np.unique(np.clip([*edges, *np.geomspace(low, high, 4)], low, high))
    heights = {"scale": np.sqrt(ends[1:] * ends[:-1]), "scale_error": np.diff(ends) / 3.2}
    points = pd.DataFrame({**heights, "weight": np.diff(np.log(ends))})
    points = points.assign(lead=USUAL_LEAD, lead_error=_LEAD_SCATTER)
    points = pd.concat(points.assign(shape=shape) for shape in range(len(light)))
    seds = SedCube(AGES, light, np.tile(ALL_WAVELENGTHS, (len(light), 1)))
    return Family.of(PULSES, seds, points)


def _columns(truth: Truth) -> Columns:
    names = [name for name in truth if name in ("z", "mwebv", "t_exp") or "true_" in name]
    return {name: np.asarray(truth[name]) for name in names}
