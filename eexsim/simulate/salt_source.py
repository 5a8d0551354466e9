"""A standardisable SALT population, with or without a parametric early excess."""

from __future__ import annotations

import numpy as np

from eexsim.core.errors import EexsimError
from eexsim.models.salt import SaltModel, load_salt
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import flux_to_magnitude
from eexsim.simulate import parametric
from eexsim.simulate.placement import Columns
from eexsim.simulate.settings import PopulationSettings, SaltPopulation
from eexsim.simulate.sources import Sampling, choose

_AROUND_PEAK = np.arange(-3.0, 4.0)  # days


def draw_salt_parameters(rng: np.random.Generator, n: int, population: SaltPopulation) -> Columns:
    """`true_x1, true_x2, true_c` and the peak B magnitude `true_abs_mag` (Tripp's relation)."""
    p = population
    weights, means, sigmas = np.transpose(p.x1_modes)
    mode = choose(rng, weights, n)
    x1, x2, c, scatter = rng.standard_normal((4, n))
    x1 = means[mode] + sigmas[mode] * x1
    x2 = p.x2_mean + p.x2_sigma * x2
    c = p.c_mean + p.c_sigma * c + p.c_tau * rng.standard_exponential(n)
    abs_mag = p.abs_mag - p.alpha * x1 - p.alpha2 * x2 + p.beta * c + p.scatter * scatter
    return {"true_x1": x1, "true_x2": x2, "true_c": c, "true_abs_mag": abs_mag}


def _rise(model: SaltModel, band: str, x1: np.ndarray, x2: np.ndarray) -> np.ndarray:
    """(n, phases up to -5 d) rest-frame flux for x0 = 1 and c = 0."""
    components = model.seds.band_flux(get_band(band))[:, model.seds.phase <= -5]
    # Not a matrix product, whose last bits can depend on the number of BLAS threads.
    flux = components[0] + x1[:, None] * components[1]
    return flux + x2[:, None] * components[2] if len(components) > 2 else flux


def explosion_phase(model: SaltModel, x1: np.ndarray, x2: np.ndarray) -> np.ndarray:
    """The last phase before maximum at which neither rest-frame g nor r has any flux."""
    phase, each = model.seds.phase, np.arange(len(x1))
    zeros = []
    for band in ("ztfg", "ztfr"):
        flux = _rise(model, band, x1, x2)
        flux[:, 0] = np.minimum(flux[:, 0], 0)
        node = flux.shape[1] - 2 - np.argmax(flux[:, -2::-1] <= 0, axis=1)
        below, above = -flux[each, node], np.maximum(flux[each, node + 1], 1e-30)
        zeros.append(phase[node] + below / (below + above) * (phase[node + 1] - phase[node]))
    return np.minimum(*zeros)


def salt_flux(model: SaltModel, truth: Columns, sampling: Sampling) -> np.ndarray:
    """Microjansky, clipped at zero and zero before `t_exp`; NaN where the band is not covered."""
    flux = model.flux(
        t0=truth["true_t_peak"],
        x0=truth["true_x0"],
        x1=truth["true_x1"],
        x2=truth["true_x2"],
        c=truth["true_c"],
        z=truth["z"],
        mwebv=truth["mwebv"],
        **sampling._asdict(),
    )
    return np.maximum(flux, 0) * (sampling.mjd > sampling.per_row(truth["t_exp"]))


class SaltSource:
    """The families `salt` and `parametric`."""

    def __init__(self, population: PopulationSettings, threshold: float) -> None:
        self._population = population
        self.template = load_salt(population.salt.model)
        if self.template.n_components < 3 and (population.salt.x2_mean or population.salt.x2_sigma):
            raise EexsimError(
                f"population.salt: {self.template.name} has no x2 component. "
                "Leave x2_mean and x2_sigma at 0, or give a SALT3+ folder as the model."
            )
        self._amplitudes = parametric.split_amplitudes(population.parametric, threshold)
        self.models = ["salt", "parametric"]
        self.groups = [("salt", False), *(("parametric", has) for has in self._amplitudes)]

    def draw(self, rng: np.random.Generator, group: tuple[str, bool], placed: Columns) -> Columns:
        family, has_excess = group
        n, dilation = len(placed["z"]), 1 + placed["z"]
        drawn = draw_salt_parameters(rng, n, self._population.salt)
        x1, x2, c = drawn["true_x1"], drawn["true_x2"], drawn["true_c"]
        x0_at_10pc = 10 ** (
            -0.4 * (drawn["true_abs_mag"] - self.template.peak_magnitude(1.0, x1, c, x2))
        )
        start = explosion_phase(self.template, x1, x2)
        t_peak = placed["t_exp"] - start * dilation
        peak, early = self._g_fluxes(x0_at_10pc, drawn, start)
        drawn["excess_share"] = np.zeros(n)
        if family == "parametric":
            amplitudes = self._amplitudes[has_excess]
            drawn |= parametric.draw_pulses(rng, n, self._population.parametric, amplitudes)
            if has_excess and self._population.remove_excess:
                drawn["true_excess_amplitude"] = np.zeros(n)
            drawn["excess_share"] = drawn["true_excess_amplitude"]
            for day, flux in early.items():
                shape = parametric.pulse_shape(day / drawn["true_excess_duration"])
                flux += peak * drawn["excess_share"] * shape
        return drawn | {
            "model": np.full(n, self.models.index(family)),
            "true_x0": x0_at_10pc * 10 ** (-0.4 * placed["true_mu"]),
            "true_host_ebv": np.zeros(n),
            "true_t_peak": t_peak,
            "true_peak_mag_g": flux_to_magnitude(peak),
            **{f"mag_g_{day}d": flux_to_magnitude(flux) for day, flux in early.items()},
            "t_end": t_peak + self.template.seds.phase[-1] * dilation,
        }

    def _g_fluxes(
        self, x0: np.ndarray, drawn: Columns, start: np.ndarray
    ) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """Rest-frame g flux at its peak, and 1 and 3 d after the phase `start`."""
        n = len(x0)
        phases = np.column_stack([start + 1, start + 3, np.tile(_AROUND_PEAK, (n, 1))])
        flux = self.template.flux(
            t0=0.0,
            x0=x0,
            x1=drawn["true_x1"],
            x2=drawn["true_x2"],
            c=drawn["true_c"],
            z=0.0,
            offsets=np.arange(n + 1) * phases.shape[1],
            mjd=phases.ravel(),
            band=np.zeros(phases.size, np.int16),
            bands=["ztfg"],
        )
        flux = np.maximum(flux, 0).reshape(phases.shape)
        return flux.max(axis=1), {1: flux[:, 0], 3: flux[:, 1]}

    def flux(self, truth: Columns, sampling: Sampling) -> np.ndarray:
        flux = salt_flux(self.template, truth, sampling)
        pulsed = np.flatnonzero(truth["excess_share"] > 0)
        if len(pulsed):
            rows, part = sampling.take(pulsed)
            flux[rows] += parametric.pulse_flux({k: v[pulsed] for k, v in truth.items()}, part)
        return flux
