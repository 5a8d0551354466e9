"""A standardisable SALT population, alone or under a pulse or a circumstellar flash.

    M_B = abs_mag - alpha x1 - alpha2 x2 + beta c + scatter

x1 is a sum of Gaussians, and c a Gaussian plus an exponential for dust. The defaults are those of
skysurvey's `SNeIa`, which credits Nicolas et al. (2021) and Ginolin et al. (2024), with `abs_mag`
moved to H0 = 70. The scatter is grey. SALT2's negative early flux is clipped at zero.
"""

from __future__ import annotations

import functools

import numpy as np

from eexsim.core.errors import EexsimError
from eexsim.models.salt import SaltModel, load_salt
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import flux_to_magnitude
from eexsim.simulate import circumstellar, parametric
from eexsim.simulate.placement import Columns
from eexsim.simulate.settings import PopulationSettings, SaltPopulation
from eexsim.simulate.sources import Sampling, choose

_AROUND_PEAK = np.arange(-3.0, 4.0)  # days
TRUTH_DAYS = (1, 3)  # of the truth's magnitudes
_TRIAL_FLASHES, _RAREST_LABEL = 2000, 0.01


def draw_salt_parameters(rng: np.random.Generator, n: int, population: SaltPopulation) -> Columns:
    """`true_x1, true_x2, true_c` and the peak B magnitude `true_abs_mag` (Tripp's relation).

    `dust` is the exponential part of c.
    """
    p = population
    weights, means, sigmas = np.transpose(p.x1_modes)
    mode = choose(rng, weights, n)
    x1, x2, c, scatter = rng.standard_normal((4, n))
    x1 = means[mode] + sigmas[mode] * x1
    x2 = p.x2_mean + p.x2_sigma * x2
    dust = p.c_tau * rng.standard_exponential(n)
    c = p.c_mean + p.c_sigma * c + dust
    abs_mag = p.abs_mag - p.alpha * x1 - p.alpha2 * x2 + p.beta * c + p.scatter * scatter
    return {"true_x1": x1, "true_x2": x2, "true_c": c, "true_abs_mag": abs_mag, "dust": dust}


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
    """The families `salt`, `parametric` and `circumstellar`."""

    def __init__(self, population: PopulationSettings, threshold: float) -> None:
        self._population, self._threshold = population, threshold
        self.template = load_salt(population.salt.model)
        if self.template.n_components < 3 and (population.salt.x2_mean or population.salt.x2_sigma):
            raise EexsimError(
                f"population.salt: {self.template.name} has no x2 component. "
                "Leave x2_mean and x2_sigma at 0, or give a SALT3+ folder as the model."
            )
        self._amplitudes = parametric.split_amplitudes(population.parametric, threshold)
        self.models = ["salt", "parametric"]
        self.groups = [("salt", False), *(("parametric", has) for has in self._amplitudes)]
        self._extra_flux = {"parametric": parametric.pulse_flux}
        if population.names_family(circumstellar.FAMILY):
            self.models.append(circumstellar.FAMILY)
            self.groups += [(circumstellar.FAMILY, has) for has in self._flash_labels()]
            self._extra_flux[circumstellar.FAMILY] = functools.partial(
                circumstellar.flash_flux, host_rv=population.host_rv
            )

    def draw(self, rng: np.random.Generator, group: tuple[str, bool], placed: Columns) -> Columns:
        family, has_excess = group
        n = len(placed["z"])
        if family == circumstellar.FAMILY:
            drawn = self._draw_flashes_labelled(rng, n, has_excess)
        elif family == "parametric":
            drawn = self._draw_pulses(rng, n, has_excess)
        else:
            drawn = self.draw_smooth(rng, n)
        if has_excess and self._population.remove_excess:
            drawn |= _no_excess(n)
            if family == "parametric":
                drawn["true_excess_amplitude"] = np.zeros(n)
        return self.describe(drawn, placed) | {"model": np.full(n, self.models.index(family))}

    def describe(self, drawn: Columns, placed: Columns) -> Columns:
        """The truth columns of a `draw_smooth`, with whatever extra light it has been given."""
        n, dilation = len(placed["z"]), 1 + placed["z"]
        t_peak = placed["t_exp"] - drawn["start"] * dilation
        early = {day: drawn[f"smooth_{day}d"] + drawn[f"extra_{day}d"] for day in TRUTH_DAYS}
        return {name: values for name, values in drawn.items() if name.startswith("true_")} | {
            "excess_share": drawn["excess_share"],
            "true_x0": drawn["x0_at_10pc"] * 10 ** (-0.4 * placed["true_mu"]),
            "true_host_ebv": np.zeros(n),
            "true_t_peak": t_peak,
            "true_peak_mag_g": flux_to_magnitude(drawn["peak"]),
            **{f"mag_g_{day}d": flux_to_magnitude(flux) for day, flux in early.items()},
            "t_end": t_peak + self.template.seds.phase[-1] * dilation,
        }

    def draw_smooth(self, rng: np.random.Generator, n: int) -> Columns:
        """SALT parameters, the phase `start` of the explosion, and g fluxes at 10 pc."""
        drawn = draw_salt_parameters(rng, n, self._population.salt)
        x1, x2, c = drawn["true_x1"], drawn["true_x2"], drawn["true_c"]
        x0_at_10pc = 10 ** (
            -0.4 * (drawn["true_abs_mag"] - self.template.peak_magnitude(1.0, x1, c, x2))
        )
        start = explosion_phase(self.template, x1, x2)
        peak, early = self._g_fluxes(x0_at_10pc, drawn, start)
        drawn |= {f"smooth_{day}d": flux for day, flux in early.items()}
        return drawn | _no_excess(n) | {"x0_at_10pc": x0_at_10pc, "start": start, "peak": peak}

    def _draw_pulses(self, rng: np.random.Generator, n: int, has_excess: bool) -> Columns:
        drawn, amplitudes = self.draw_smooth(rng, n), self._amplitudes[has_excess]
        drawn |= parametric.draw_pulses(rng, n, self._population.parametric, amplitudes)
        drawn["excess_share"] = drawn["true_excess_amplitude"]
        for day in TRUTH_DAYS:
            shape = parametric.pulse_shape(day / drawn["true_excess_duration"])
            drawn[f"extra_{day}d"] = drawn["peak"] * drawn["excess_share"] * shape
        return drawn

    def _draw_flashes(self, rng: np.random.Generator, n: int) -> Columns:
        drawn = self.draw_smooth(rng, n)
        drawn |= circumstellar.draw_envelopes(rng, n, self._population.circumstellar)
        drawn["true_envelope_ebv"] = drawn["dust"]
        extra = circumstellar.early_g_flux(drawn, self._population.host_rv)
        drawn["excess_share"] = extra.max(axis=1) / drawn["peak"]
        for day in TRUTH_DAYS:
            drawn[f"extra_{day}d"] = extra[:, np.searchsorted(circumstellar.DAYS, day)]
        return drawn

    def _flash_labels(self) -> list[bool]:
        """The labels that the ranges of mass and radius give often enough to be drawn."""
        trial = self._draw_flashes(np.random.default_rng(0), _TRIAL_FLASHES)
        above = trial["excess_share"] >= self._threshold
        return [label for label in (False, True) if np.mean(above == label) >= _RAREST_LABEL]

    def _draw_flashes_labelled(self, rng: np.random.Generator, n: int, has_excess: bool) -> Columns:
        """By rejection, since a flash's share depends on its supernova's peak and dust too."""
        parts, missing = [], n
        while missing:
            drawn = self._draw_flashes(rng, max(n, 200))
            kept = np.flatnonzero((drawn["excess_share"] >= self._threshold) == has_excess)
            parts.append({name: values[kept[:missing]] for name, values in drawn.items()})
            missing -= min(len(kept), missing)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _g_fluxes(
        self, x0: np.ndarray, drawn: Columns, start: np.ndarray
    ) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """Rest-frame g flux at its peak, and 1 and 3 d after the phase `start`."""
        n = len(x0)
        phases = np.column_stack([start[:, None] + TRUTH_DAYS, np.tile(_AROUND_PEAK, (n, 1))])
        flux = self.template.flux(
            t0=0.0,
            x0=x0,
            x1=drawn["true_x1"],
            x2=drawn["true_x2"],
            c=drawn["true_c"],
            z=0.0,
            **Sampling.regular(phases)._asdict(),
        )
        flux = np.maximum(flux, 0).reshape(phases.shape)
        return flux.max(axis=1), {day: flux[:, k] for k, day in enumerate(TRUTH_DAYS)}

    def flux(self, truth: Columns, sampling: Sampling) -> np.ndarray:
        flux = salt_flux(self.template, truth, sampling)
        for family, extra_flux in self._extra_flux.items():
            own = truth["model"] == self.models.index(family)
            if len(lit := np.flatnonzero(own & (truth["excess_share"] > 0))):
                rows, part = sampling.take(lit)
                flux[rows] += extra_flux({k: v[lit] for k, v in truth.items()}, part)
        return flux


def _no_excess(n: int) -> Columns:
    return {name: np.zeros(n) for name in ("excess_share", *(f"extra_{d}d" for d in TRUTH_DAYS))}
