"""Twins: models injected into real supernovae's own epochs, sky noise, redshift and dust."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from eexsim.core.cosmology import SPEED_OF_LIGHT, Cosmology
from eexsim.photometry.lightcurves import LightCurves
from eexsim.rise.prepare import PreparedSupernova
from eexsim.simulate.measured_noise import SampleNoise
from eexsim.simulate.noise import add_noise
from eexsim.simulate.population import Population
from eexsim.simulate.reporting import Reporting
from eexsim.simulate.settings import NoiseSettings
from eexsim.simulate.simulator import Injections, observable
from eexsim.simulate.sky_term import sky_from_errors
from eexsim.simulate.sources import Sampling

_TIMES = ("t_exp", "true_t_peak", "t_end")
_LONGEST_RISE = 45.0  # rest-frame days, beyond any model's


class TwinSimulator:
    """Twin i copies real supernova i % len(real), and peaks at its time of maximum `t0`.

    Of the real fluxes only `t0` and the source's share of the errors are used. Neither the first
    detection nor the early rise is, so a twin does not know whether its original had an excess.
    `real.meta` needs a known `mwebv`.

    Given `prepared` supernovae by name, twins get the noise that was measured in them. They are
    then as bright and as red at peak as the `abs_mag` and `c` in `real.meta` say.
    """

    def __init__(
        self,
        real: LightCurves,
        t0: np.ndarray,
        reporting: Reporting,
        population: Population,
        noise: NoiseSettings,
        cosmology: Cosmology,
        prepared: Mapping[str, PreparedSupernova] | None = None,
    ) -> None:
        self.population, self.noise, self.cosmology = population, noise, cosmology
        self._t0, self._reporting = t0, reporting
        self._places = {key: real.meta[key].to_numpy(float) for key in ("z", "ra", "dec", "mwebv")}
        self._names = pd.Categorical(real.meta["name"])
        z = self._places["z"]
        real = real.keep_rows(self._in_span(real, z, t0 - _LONGEST_RISE * (1 + z), t0))
        self._measured = None if prepared is None else SampleNoise(real, prepared)
        if prepared is not None:
            self._places |= {f"true_{k}": real.meta[k].to_numpy(float) for k in ("abs_mag", "c")}
        sky = sky_from_errors(real.flux, real.fluxerr, noise.source_term)
        self._sky = replace(
            real,
            meta=real.meta[["name"]],
            flux=np.zeros(len(sky)),
            fluxerr=sky,
            is_limit=np.zeros(len(sky), dtype=bool),
            warnings=(),
        )

    def _in_span(
        self, curves: LightCurves, z: np.ndarray, earliest: np.ndarray, latest: np.ndarray
    ) -> np.ndarray:
        """The epochs that the simulator gives to explosions between these times."""
        settings, owner = self.population.settings, curves.owner
        start = earliest - settings.days_before * (1 + z)
        stop = latest + settings.days_after * (1 + z)
        return np.asarray((curves.mjd >= start[owner]) & (curves.mjd <= stop[owner]))

    def block(self, seed: int, first: int, n: int) -> Injections:
        """The `n` twins from number `first` on. The truth gains `twin_of`."""
        streams = np.random.SeedSequence(seed, spawn_key=(first, 1)).spawn(2)
        what, noise = (np.random.Generator(np.random.SFC64(stream)) for stream in streams)
        numbers = np.arange(first, first + n)
        original = numbers % len(self._t0)
        truth = self._draw(what, original).assign(twin_of=self._names[original])
        truth.insert(0, "name", np.char.mod("twin%08d", numbers))

        z, t_exp, t_end = (truth[key].to_numpy() for key in ("z", "t_exp", "t_end"))
        sky = self._sky.take(original)
        kept = self._in_span(sky, z, t_exp, t_exp) & (sky.mjd <= t_end[sky.owner])
        sky = sky.keep_rows(kept)
        model = self.population.flux(truth, Sampling(sky.offsets, sky.mjd, sky.band, sky.bands))
        flux, fluxerr = add_noise(noise, model, sky.fluxerr, self.noise)
        if self._measured:
            pull, share = self._measured.draw(noise, original)[:, kept]
            flux = np.where(np.isnan(pull), flux, model * (1 + share) + pull * fluxerr)
        twins = replace(sky, meta=observable(truth), flux=flux, fluxerr=fluxerr)
        twins = twins.keep_rows(~np.isnan(model))
        extrapolated = self.population.extrapolated(truth, sky.bands)[twins.owner, twins.band]
        truth["n_uncovered"] = sky.n_points - twins.n_points
        truth["n_extrapolated"] = np.bincount(twins.owner[extrapolated], minlength=n)
        return Injections(self._reporting.take(original).apply(twins), truth)

    def _draw(self, rng: np.random.Generator, original: np.ndarray) -> pd.DataFrame:
        placed = {key: values[original] for key, values in self._places.items()}
        velocity = self.population.settings.peculiar_velocity * rng.standard_normal(len(original))
        velocity *= self._measured is None  # or else the real one's is in its magnitude
        doppler = 1 + velocity / SPEED_OF_LIGHT
        # Within a few Mpc a peculiar velocity can exceed the whole redshift.
        true_z = np.maximum((1 + placed["z"]) / doppler - 1, placed["z"] / 4)
        true_mu = self.cosmology.distance_modulus(true_z) + 10 * np.log10(doppler)
        placed |= {"t_exp": np.zeros(len(original)), "true_z": true_z, "true_mu": true_mu}
        truth = self.population.draw(rng, placed)
        delay = self._t0[original] - truth["true_t_peak"]
        return truth.assign(**{key: truth[key] + delay for key in _TIMES})
