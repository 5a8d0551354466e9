"""Excesses added to the sample's own light curves. They check the census, and correct nothing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eexsim.analyses.census.measure import Measurement
from eexsim.models.families.generic import coarse_family
from eexsim.models.family import AGES, ALL_WAVELENGTHS, USUAL_LEAD, Family
from eexsim.models.sed import WAVE, SedCube
from eexsim.photometry.bands import get_band
from eexsim.rise.brightness import g_peak_units, peak_fluxes
from eexsim.rise.evidence import SMOOTH, evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.noise import BASELINE_DAYS
from eexsim.rise.pooling.learning import likelihoods
from eexsim.rise.prepare import PreparedSupernova
from eexsim.rise.selection import select
from eexsim.rise.shapes import G_WAVE, N_CORE, smooth_flux, time_at_tenth
from eexsim.rise.visits import Visits
from eexsim.rise.window import Window

PULSES = "plain pulses"
_FOUND_ODDS = 10.0  # the Bayes factor at which one supernova shows its excess
_REACH = (-BASELINE_DAYS - 30, 60.0)  # days from the peak, beyond which no visit matters
_SHAPES, _BLOCK = 40, 400  # of plain pulses; and injections in memory at once
_HEIGHT_EDGES = (0.0, 0.02, 0.05, 0.1, 0.2, 1.0)


def plain_pulses(heights: np.ndarray, rng: np.random.Generator) -> Family:
    """Skewed sin^2 pulses of 3 to 6 d, with power-law spectra: shapes that no fit has."""
    size = _SHAPES, 1
    elapsed = np.clip(AGES / rng.uniform(3, 6, size), 0, 1)
    curves = np.sin(np.pi * elapsed ** rng.uniform(0.6, 1, size)) ** 2
    spectra = (WAVE.clip(3200) / G_WAVE) ** rng.uniform(-2, 1, size)
    seds = SedCube(AGES, curves[..., None] * spectra[:, None], np.tile(ALL_WAVELENGTHS, size))
    points = pd.DataFrame({"shape": rng.integers(_SHAPES, size=len(heights)), "scale": heights})
    errors = {"scale_error": 0.0, "lead": USUAL_LEAD, "lead_error": 0.6, "weight": 1.0}
    return Family.of(PULSES, seds, points.assign(**errors))


class SampleInjector:
    """Adds any family's excesses to the supernovae of a sample that has been measured."""

    def __init__(self, prepared: Sequence[PreparedSupernova], measured: Measurement) -> None:
        self.prepared, self.measured = prepared, measured
        self._limit_sigma = measured.fitter.limit_sigma

    def fitter(self, windows: Sequence[Window]) -> Fitter:
        """Smooth fits under the sample's population."""
        return Fitter(windows, self.measured.fitter.population, self._limit_sigma)

    def _add(self, i: int, family: Family, k: int, rng: np.random.Generator) -> Visits:
        window, fitter = self.prepared[i].window, self.measured.fitter
        visits = window.visits.between(window.location.peak + np.array(_REACH))
        own, channel = fitter.own(self.measured.best.parameters, i), visits.channel
        shape, scale, lead, error = (
            family.points[name].iat[k] for name in ("shape", "scale", "lead", "lead_error")
        )
        age = visits.day - time_at_tenth(own) + rng.normal(lead, error)
        light = np.array([family.light(shape, age, get_band(b), visits.z) for b in visits.bands])
        peak, wavelength = peak_fluxes(window, own)[channel], visits.wavelength[channel]
        unit = g_peak_units(window, own) * window.location.amplitude
        extra = scale * light[channel, np.arange(len(age))] * unit[channel]
        hidden = peak * smooth_flux(fitter.population.form, own[:N_CORE], wavelength, visits.day)
        hidden += visits.error * rng.standard_normal(len(peak))
        hidden = np.minimum(hidden, self._limit_sigma * visits.error)
        flux = np.where(visits.is_limit, hidden, visits.flux) + extra
        return visits.observing(flux, self._limit_sigma)

    def windows(
        self, hosts: np.ndarray, family: Family, points: np.ndarray, rng: np.random.Generator
    ) -> dict[int, Window]:
        """Each point in its host, selected as real data are; by position, if it still counts."""
        visits = [self._add(i, family, k, rng) for i, k in zip(hosts, points, strict=True)]
        used = select(visits, self._limit_sigma, noise=[self.prepared[i].noise for i in hosts]).used
        return {k: own.window for k, own in used.items()}

    def found(self, family: Family, n: int, rng: np.random.Generator) -> pd.DataFrame:
        """The `height` of `n` injections that still count, and whether each is `found` singly."""
        cumulative, tables = family.points["weight"].cumsum(), []
        points = np.searchsorted(cumulative, (np.arange(n) + 0.5) / n)
        calm = np.isnan(self.measured.best.onset) + 1e-9  # hosts without an excess of their own
        for block in np.array_split(points, -(-n // _BLOCK)):
            hosts = rng.choice(len(calm), len(block), p=calm / calm.sum())
            if windows := self.windows(hosts, family, block, rng):
                (table,) = evidence(self.fitter(list(windows.values())), [coarse_family()])
                likelihood = likelihoods(table, table.fitter.population)
                odds = (
                    table.family.points["weight"].to_numpy() @ likelihood[1:] / likelihood[SMOOTH]
                )
                height = family.points["height"].to_numpy()[block[list(windows)]]
                tables.append(pd.DataFrame({"height": height, "found": odds > _FOUND_ODDS}))
        return pd.concat(tables) if tables else pd.DataFrame(columns=["height", "found"])


def completeness(
    injector: SampleInjector, families: Sequence[Family], n: int, rng: np.random.Generator
) -> pd.DataFrame:
    """How often one supernova shows an excess: `n` plain pulses, and a fifth as many by family."""
    pulses, rows = plain_pulses(np.geomspace(0.01, 0.4, n), rng), []
    for family in (pulses, *families):
        injected = injector.found(family, n if family is pulses else n // 5, rng)
        levels = np.digitize(injected["height"].astype(float), _HEIGHT_EDGES[1:-1])
        for k, found in injected["found"].groupby(levels):
            rows.append((family.name, *_HEIGHT_EDGES[k : k + 2], len(found), found.mean()))
    return pd.DataFrame(rows, columns=["family", "height_from", "height_to", "injected", "found"])
