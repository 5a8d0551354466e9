"""Blocks of injected supernovae, each from its own random streams."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from eexsim.core.cosmology import Cosmology
from eexsim.data.cache import fingerprint
from eexsim.models.excess import ExcessDefinition
from eexsim.photometry.bands import LATEST_EDITION, get_band
from eexsim.photometry.lightcurves import LightCurves
from eexsim.simulate.learned_population import make_population
from eexsim.simulate.noise import add_noise, sky_noise
from eexsim.simulate.placement import dilated_volume, draw_placements
from eexsim.simulate.population import Truth
from eexsim.simulate.settings import BLOCK_SIZE, NoiseSettings, PopulationSettings
from eexsim.simulate.sources import Sampling
from eexsim.surveys.load import load_survey
from eexsim.surveys.settings import SurveySettings
from eexsim.surveys.survey import Survey

CATALOG_COLUMNS = ["name", "z", "ra", "dec", "mwebv"]
ZTF_DEPTH_SCATTER = 0.26  # mag: forced photometry about the log's one depth per exposure

_COVERAGE_WARNINGS = {
    "n_uncovered": "are left out, because their model does not span the band at their redshift",
    "n_extrapolated": "are in bands centred beyond the wavelengths that their model tabulates, "
    "where its spectrum is extended by a rule",
}
COVERAGE_COLUMNS = list(_COVERAGE_WARNINGS)

_WHOLE_SKY = 360**2 / np.pi  # deg2
_YEAR = 365.25


class Injections(NamedTuple):
    """What a survey records, and apart from it what was injected; row i is the same supernova."""

    lightcurves: LightCurves
    truth: pd.DataFrame

    def take(self, indices: np.ndarray) -> Injections:
        """The supernovae at these positions."""
        truth = self.truth.iloc[indices].reset_index(drop=True)
        return Injections(self.lightcurves.take(indices), truth)

    def head(self, n: int) -> Injections:
        """The first `n` supernovae."""
        return self if n >= len(self.truth) else self.take(np.arange(n))


def observable(truth: Truth) -> pd.DataFrame:
    """The `LightCurves.meta` of injected supernovae: only what a real catalogue would know."""
    return pd.DataFrame({**{name: truth[name] for name in CATALOG_COLUMNS}, "problem": ""})


class Simulator:
    """Injects a population into a survey.

    Supernova i of a seed is row i % block_size of block i // block_size, whoever computes it and
    however many are wanted.
    """

    def __init__(
        self,
        survey: Survey | SurveySettings | str = "ztf",
        population: PopulationSettings | None = None,
        noise: NoiseSettings | None = None,
        excess: ExcessDefinition | None = None,
        cosmology: Cosmology | None = None,
        block_size: int = BLOCK_SIZE,
        edition: int = LATEST_EDITION,
    ) -> None:
        self.edition = edition
        self.survey = (
            load_survey(survey, edition) if isinstance(survey, SurveySettings | str) else survey
        )
        self.population = make_population(
            population or PopulationSettings(), excess or ExcessDefinition(), edition
        )
        self.noise = noise or NoiseSettings()
        self.cosmology = cosmology or Cosmology()
        self.block_size = block_size
        # In the readers' order, so that files give a fit the same sums down to the last bit.
        self.bands = tuple(sorted(self.survey.bands))
        self._band_code = np.array([self.bands.index(b) for b in self.survey.bands], np.int16)
        self._depth_scatter = np.array([self._scatter_in(band) for band in self.survey.bands])

    def _scatter_in(self, band: str) -> float:
        if self.noise.depth_scatter is not None:
            return self.noise.depth_scatter
        # A user's file may be called ztf too, so the setting must name the bundled log as well.
        names = (self.survey.name, self.survey.settings.log)
        bundled = all("ztf" in name.split("+") for name in names)
        return ZTF_DEPTH_SCATTER if bundled and band.startswith("ztf") else 0.0

    @property
    def area(self) -> float:
        """The sky over which supernovae are drawn, deg2."""
        return self.survey.area

    @property
    def time_span(self) -> float:
        """The observer-frame days over which they explode."""
        return self.survey.mjd_max - self.survey.mjd_min

    @property
    def volume(self) -> float:
        """The comoving volume that they fill, Mpc^3."""
        settings = self.population.settings
        inner, outer = self.cosmology.comoving_volume([settings.z_min, settings.z_max])
        return float(outer - inner) * self.area / _WHOLE_SKY

    @property
    def volume_time(self) -> float:
        """Mpc^3 times rest-frame years: times a volumetric rate, the number of explosions."""
        settings = self.population.settings
        whole_sky = dilated_volume(settings.z_min, settings.z_max, self.cosmology)
        return whole_sky * self.area / _WHOLE_SKY * self.time_span / _YEAR

    @property
    def checksums(self) -> dict[str, str]:
        """Of the log, the bands and the models."""
        curves = fingerprint(
            *(get_band(name, self.edition).curve_bytes for name in self.survey.bands)
        )
        return {"survey": self.survey.checksum, "bands": curves, **self.population.checksums}

    @property
    def warnings(self) -> list[str]:
        """Warnings about the survey and the population."""
        return [*self.survey.warnings, *self.population.warnings]

    def describe(self) -> dict:
        """What a rate needs to know about the injections, for the record."""
        return {
            "survey": self.survey.name,
            "bands": list(self.bands),
            "area_deg2": self.area,
            "mjd_min": self.survey.mjd_min,
            "mjd_max": self.survey.mjd_max,
            "time_span_days": self.time_span,
            "volume_mpc3": self.volume,
            "volume_time_mpc3_yr": self.volume_time,
            "depth_scatter": dict(zip(self.survey.bands, self._depth_scatter, strict=True)),
            "groups": [
                {"family": family, "has_excess": has_excess, "share": share}
                for (family, has_excess), share in self.population.shares.items()
            ],
        }

    def block(self, seed: int, index: int) -> Injections:
        """Block `index` of the campaign with this seed."""
        streams = np.random.SeedSequence(seed, spawn_key=(index,)).spawn(3)
        where, what, noise = (np.random.Generator(np.random.SFC64(s)) for s in streams)
        n, settings = self.block_size, self.population.settings
        placed = draw_placements(where, n, self.survey, settings, self.cosmology)
        truth = self.population.draw_columns(what, placed)
        return self.observe(noise, {"name": _names(index * n, n), **truth})

    def blocks(self, seed: int, n: int) -> Iterator[Injections]:
        """The first `n` supernovae of a seed, block by block."""
        for index, first in enumerate(range(0, n, self.block_size)):
            yield self.block(seed, index).head(n - first)

    def observe(self, rng: np.random.Generator, truth: Truth) -> Injections:
        """Light curves of named supernovae. The truth gains two counts of epochs.

        `n_uncovered` were left out because the model does not span their band. `n_extrapolated`
        are in bands centred beyond the wavelengths that the model itself tabulates.
        """
        settings = self.population.settings
        t_exp, t_end, z = (np.asarray(truth[name]) for name in ("t_exp", "t_end", "z"))
        start = t_exp - settings.days_before * (1 + z)
        stop = np.minimum(t_exp + settings.days_after * (1 + z), t_end)
        epochs = self.survey.epochs(truth["ra"], truth["dec"], start, stop)
        sampling = Sampling(
            epochs.offsets, epochs.mjd, self._band_code.take(epochs.band), self.bands, self.edition
        )
        depth = epochs.depth
        if self._depth_scatter.any():
            scatter = rng.standard_normal(len(depth))
            depth = depth + self._depth_scatter.take(epochs.band) * scatter
        model = self.population.flux(truth, sampling)
        flux, fluxerr = add_noise(rng, model, sky_noise(depth), self.noise)
        lightcurves = LightCurves(
            meta=observable(truth),
            flux=flux,
            fluxerr=fluxerr,
            is_limit=np.zeros(len(flux), dtype=bool),
            chip=epochs.chip,
            **sampling._asdict(),
        )
        n_epochs, uncovered = lightcurves.n_points, np.isnan(model)
        if uncovered.any():
            lightcurves = lightcurves.keep_rows(~uncovered)
        counts = {
            "n_uncovered": n_epochs - lightcurves.n_points,
            "n_extrapolated": _count_rows(
                lightcurves, self.population.extrapolated(truth, sampling.bands)
            ),
        }
        return Injections(lightcurves, pd.DataFrame({**truth, **counts}, copy=False))


def _names(first: int, n: int) -> pd.api.extensions.ExtensionArray:
    """sim00000000, sim00000001, ...: made by Arrow, ten times quicker than by Python."""
    digits = pc.utf8_lpad(pa.array(np.arange(first, first + n)).cast(pa.string()), 8, "0")
    return pc.binary_join_element_wise("sim", digits, "").to_pandas().array


def _count_rows(lightcurves: LightCurves, chosen: np.ndarray) -> np.ndarray:
    """Rows of each supernova in its `chosen` (supernovae, bands)."""
    if not chosen.any():
        return np.zeros(len(chosen), dtype=np.int64)
    cells = lightcurves.owner * chosen.shape[1] + lightcurves.band
    return (np.bincount(cells, minlength=chosen.size).reshape(chosen.shape) * chosen).sum(axis=1)


def coverage_warnings(truth: Truth) -> list[str]:
    """The warnings that go with a truth's `COVERAGE_COLUMNS`."""
    return [
        f"{np.sum(truth[name]):,} epochs of {np.count_nonzero(truth[name]):,} supernovae {what}; "
        f"see the column {name}."
        for name, what in _COVERAGE_WARNINGS.items()
        if name in truth and np.any(truth[name])
    ]
