"""Supernovae whose smooth rises a sample has taught, with and without a family's extra light.

The learned rise ends soon after the peak. SALT gives each band's peak and the decline, at the x1
that rises as fast.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.data.cache import fingerprint
from eexsim.models.excess import ExcessDefinition
from eexsim.models.family import USUAL_LEAD
from eexsim.models.salt import SaltModel, load_salt
from eexsim.models.synthesis import observed_flux
from eexsim.photometry.bands import LATEST_EDITION, bundled_band, get_band
from eexsim.photometry.lightcurves import flux_to_magnitude, magnitude_to_flux
from eexsim.rise.correction import correction_factor
from eexsim.rise.population import SmoothPopulation, odd_population
from eexsim.rise.shapes import EARLY, LATE, N_SHAPE, smooth_flux
from eexsim.rise.stored import population_text, read_population
from eexsim.simulate.grid_source import MAGEE_CLASSES
from eexsim.simulate.learned_lights import excess_points, extra_lights
from eexsim.simulate.placement import Columns
from eexsim.simulate.population import Population, Truth
from eexsim.simulate.salt_source import TRUTH_DAYS, draw_salt_parameters
from eexsim.simulate.settings import LEARNED, LOW_EXCESS, PopulationSettings
from eexsim.simulate.sources import Sampling, at_rest, choose

_LOW_SHARE = 0.15  # of the injections without an excess; the fit is free to choose another
_X1 = np.linspace(-3, 3, 13)
_AROUND_PEAK = np.arange(-4.0, 5.0, 2.0)  # days, in which every optical band peaks
_HANDOVER = (3.0, 10.0)  # days after the peak, over which SALT takes over
_SHAPE_COLUMNS = [f"true_rise_{k}" for k in range(N_SHAPE)]


def make_population(
    settings: PopulationSettings, excess: ExcessDefinition, edition: int = LATEST_EDITION
) -> Population:
    """That of `settings.census`, if it names one; else the mix of models."""
    if settings.census is None:
        return Population(settings, excess, edition)
    return LearnedPopulation(settings, excess, read_population(settings.census))


class LearnedPopulation(Population):
    """Each of the `rises`, draws from the population's posterior, is a model of `LEARNED`.

    Extra light below the threshold makes the family `LOW_EXCESS`, which counts as smooth.
    """

    def __init__(
        self,
        settings: PopulationSettings,
        excess: ExcessDefinition,
        rises: Sequence[SmoothPopulation],
    ) -> None:
        if excess.labelling != "physical":
            raise EexsimError(
                f"the {excess.labelling} labelling is of whole models. A learned population "
                'needs excess.labelling = "physical".'
            )
        self.settings, self._rises = settings, rises
        self._salt = load_salt(settings.salt.model)
        lights, self.checksums = extra_lights(settings)
        self.checksums |= {
            "salt": self._salt.checksum,
            LEARNED: fingerprint(population_text(rises)),
        }
        self._lights, points = list(lights), excess_points(lights, excess.threshold)
        self.warnings = [
            f"{own.name} has no excess above {100 * excess.threshold:g}% of the peak, so R_x "
            "leaves it out."
            for own in lights
            if own.name not in set(points["family"][points["counts"]])
        ]
        self._kinds = _kinds(points, len(rises), settings.excess_fraction)
        shares = self._kinds.groupby(["family", "counts"], observed=True)["weight"].sum()
        self.shares = {(str(f), bool(x)): float(share) for (f, x), share in shares.items() if share}

    @property
    def uses_grid(self) -> bool:
        return "grid" in self.checksums

    def draw_columns(self, rng: np.random.Generator, placed: Columns) -> dict[str, Any]:
        """`placed` may give `true_abs_mag` and `true_c`. `t_exp` is when any extra light starts."""
        n, removed = len(placed["z"]), self.settings.remove_excess
        chosen = choose(rng, self._kinds["weight"].to_numpy(), n)
        kind = self._kinds.iloc[chosen]
        rise = np.where(kind["light"] < 0, chosen, rng.integers(len(self._rises), size=n))
        shape = self._draw_shapes(rng, rise)
        rise_time = np.exp(shape[:, EARLY]) + np.exp(shape[:, LATE])
        lead = rng.normal(kind["lead"], kind["lead_error"])
        t_peak = placed["t_exp"] + (lead + rise_time) * (1 + placed["z"])
        counts = kind["counts"].to_numpy()
        kept = ~(counts & removed)
        truth = {
            "model": kind["model"].array,
            "family": kind["family"].array,
            "has_excess": counts & kept,
            **placed,
            "weight": np.ones(n),
            "excess_removed": ~kept,
            "magee_class": pd.Categorical.from_codes(np.full(n, -1), pd.Index(MAGEE_CLASSES)),
            "excess_share": kind["height"].to_numpy() * kept,
            "true_t_peak": t_peak,
            "t_end": t_peak + self._salt.seds.phase[-1] * (1 + placed["z"]),
            **self._draw_peaks(rng, rise_time, placed),
            "true_rise": rise,
            "true_kind": chosen,
            **dict(zip(_SHAPE_COLUMNS, shape.T, strict=True)),
        }
        return truth | self._early_magnitudes(truth)

    def _draw_shapes(self, rng: np.random.Generator, rise: np.ndarray) -> np.ndarray:
        normal, chance = rng.standard_normal((len(rise), N_SHAPE)), rng.random(len(rise))
        shape = np.empty_like(normal)
        for k, usual in enumerate(self._rises):
            for own, is_odd in ((usual, False), (odd_population(usual.form), True)):
                rows = (rise == k) & ((chance < usual.odd_share) == is_odd)
                # Not a matrix product, whose last bits can depend on the number of BLAS threads.
                root = np.linalg.cholesky(own.covariance)
                shape[rows] = own.mean + np.einsum("ab,nb->na", root, normal[rows])
        return shape

    def _draw_peaks(
        self, rng: np.random.Generator, rise_time: np.ndarray, placed: Columns
    ) -> Columns:
        n, salt = len(rise_time), self._salt
        drawn = draw_salt_parameters(rng, n, self.settings.salt)
        x1 = np.interp(rise_time, _rise_times(salt), _X1)
        usual = drawn["true_abs_mag"] - self.settings.salt.alpha * (x1 - drawn["true_x1"])
        abs_mag, c = placed.get("true_abs_mag", usual), placed.get("true_c", drawn["true_c"])
        x0 = 10 ** (-0.4 * (abs_mag - salt.peak_magnitude(1.0, x1, c)))
        nearby = at_rest(n) | {"true_x0": x0, "true_x1": x1, "true_c": c}
        return {
            "true_x0": x0 * 10 ** (-0.4 * placed["true_mu"]),
            "true_x1": x1,
            "true_c": c,
            "true_abs_mag": abs_mag,
            "true_peak_mag_g": flux_to_magnitude(self._peaks(nearby, ("ztfg",))[:, 0]),
        }

    def _early_magnitudes(self, truth: dict[str, Any]) -> Columns:
        n = len(truth["z"])
        nearby = truth | at_rest(n)
        nearby["true_t_peak"] = (truth["true_t_peak"] - truth["t_exp"]) / (1 + truth["z"])
        nearby["true_x0"] = truth["true_x0"] * 10 ** (0.4 * truth["true_mu"])
        sampling = Sampling.regular(np.tile(np.array(TRUTH_DAYS, float), (n, 1)))
        magnitudes = flux_to_magnitude(self.flux(nearby, sampling)).reshape(n, -1)
        return {f"mag_g_{day}d": magnitudes[:, k] for k, day in enumerate(TRUTH_DAYS)}

    def _salt_flux(self, truth: Columns, t0: np.ndarray | float, sampling: Sampling) -> np.ndarray:
        own: dict[str, Any] = {key: truth[f"true_{key}"] for key in ("x0", "x1", "c")}
        return self._salt.flux(
            t0=t0, z=truth["z"], mwebv=truth["mwebv"], **own, **sampling._asdict()
        )

    def _peaks(self, truth: Columns, bands: tuple[str, ...]) -> np.ndarray:
        """(supernovae, bands)."""
        sampling = Sampling.regular(np.outer(1 + truth["z"], _AROUND_PEAK), bands)
        flux = self._salt_flux(truth, 0.0, sampling)
        return np.asarray(flux.reshape(len(truth["z"]), len(_AROUND_PEAK), -1).max(axis=1))

    def flux(self, truth: Truth, sampling: Sampling) -> np.ndarray:
        names = [name for name in truth if name.startswith(("true_", "excess_"))]
        columns = {name: np.asarray(truth[name]) for name in ("z", "mwebv", "t_exp", *names)}
        flux = self._smooth(columns, sampling)
        kind = self._kinds.iloc[columns["true_kind"]]
        peak = magnitude_to_flux(columns["true_peak_mag_g"] + columns["true_mu"])
        for k, family in enumerate(self._lights):
            members = np.flatnonzero((kind["light"] == k) & ~columns["excess_removed"])
            rows, part = sampling.take(members)
            flux[rows] += observed_flux(
                family.seds,
                rows=kind["shape"].to_numpy()[members],
                amplitudes=(kind["scale"].to_numpy() * peak)[members],
                z=columns["z"][members],
                t_ref=columns["t_exp"][members],
                mwebv=columns["mwebv"][members],
                **part._asdict(),
            )
        return flux

    def _smooth(self, truth: Columns, sampling: Sampling) -> np.ndarray:
        owner = sampling.per_row(np.arange(len(truth["z"])))
        dilation = 1 + truth["z"][owner]
        day = (sampling.mjd - truth["true_t_peak"][owner]) / dilation
        wave = np.array([get_band(b).wave_eff for b in sampling.bands])[sampling.band] / dilation
        shape = np.column_stack([truth[name] for name in _SHAPE_COLUMNS])
        core = np.column_stack([shape, -np.exp(shape[:, LATE])])
        rising = np.zeros(len(day))
        for k, own in enumerate(self._rises):
            rows = np.flatnonzero((truth["true_rise"][owner] == k) & (day < _HANDOVER[1]))
            rising[rows] = smooth_flux(own.form, core[owner[rows]], wave[rows], day[rows])
            rows = rows[rising[rows] > 0]
            rising[rows] *= correction_factor(
                own.correction, core[owner[rows]], wave[rows], day[rows]
            )
        rising *= self._peaks(truth, sampling.bands)[owner, sampling.band]
        late = np.interp(day, _HANDOVER, (0.0, 1.0))
        declining = self._salt_flux(truth, truth["true_t_peak"], sampling)
        return np.asarray(np.maximum((1 - late) * rising + late * declining, 0))

    def extrapolated(self, truth: Truth, bands: Sequence[str]) -> np.ndarray:
        return np.zeros((len(truth["z"]), len(bands)), dtype=bool)


def _kinds(points: pd.DataFrame, n_rises: int, excess_fraction: float) -> pd.DataFrame:
    """What can be drawn: first each rise without extra light, and then the `points`."""
    low = _LOW_SHARE * (not points["counts"].all())
    share = np.where(points["counts"], excess_fraction, low * (1 - excess_fraction))
    points = points.assign(
        weight=share * points["weight"] / points.groupby("counts")["weight"].transform("sum"),
        family=points["family"].where(points["counts"], LOW_EXCESS),
    )
    smooth = pd.DataFrame({"model": [f"rise {k + 1}" for k in range(n_rises)]}).assign(
        **dict.fromkeys(("shape", "scale", "lead_error", "height"), 0),
        lead=USUAL_LEAD,
        light=-1,
        family=LEARNED,
        counts=False,
        weight=(1 - low) * (1 - excess_fraction) / n_rises,
    )
    kinds = pd.concat([smooth, points], ignore_index=True)
    return kinds.astype({"family": "category", "model": "category"})


def _rise_times(salt: SaltModel) -> np.ndarray:
    """The days from 10% of the g peak until phase 0, at each of `_X1`."""
    rising = salt.seds.phase <= 0
    g = salt.seds.band_flux(bundled_band("ztfg"))[:, rising]
    curves = np.maximum.accumulate(g[0] + _X1[:, None] * g[1], axis=1)
    return -np.array([np.interp(0.1 * own[-1], own, salt.seds.phase[rising]) for own in curves])
