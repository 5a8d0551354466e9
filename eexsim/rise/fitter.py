"""`Fitter`: the windows of many supernovae, fitted in one smooth family."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from eexsim.rise import laplace
from eexsim.rise.bank import Bank, make_bank
from eexsim.rise.laplace import Sites
from eexsim.rise.population import Population
from eexsim.rise.shapes import (
    EARLY,
    HEIGHT,
    LATE,
    N_CORE,
    N_SHAPE,
    N_SMOOTH,
    T50,
    pulse_flux,
    smooth_flux,
    time_at_tenth,
)
from eexsim.rise.window import BASELINE_TERMS, Window, pack

_CHUNK = 8  # supernovae that a thread takes at once
_SMOOTH_BANK = make_bank()


class Model(NamedTuple):
    """The parts of a fit at every visit, laid out as the batch is and in its units."""

    baseline: np.ndarray
    smooth: np.ndarray
    pulse: np.ndarray
    amplitude: np.ndarray

    @property
    def total(self) -> np.ndarray:
        """What the fit expects."""
        return self.baseline + self.smooth + self.pulse


class Fitter:
    """Holds each supernova's smooth fit, from which every other fit starts.

    Attributes:
        batch: The data. Its `correction` may be replaced between fits.
        smooth: All parameters of the smooth fits, flat as `batch.parameters_at` says.
        owner, wavelength: Of each visit.
    """

    def __init__(
        self, windows: Sequence[Window], population: Population, limit_sigma: float, jobs: int = 1
    ) -> None:
        self.windows, self.family, self.jobs = windows, population.family, jobs
        self.batch = pack(windows, limit_sigma)
        self._space = laplace.make_space(self.batch)
        self.owner = np.repeat(np.arange(len(windows)), np.diff(self.batch.rows_at))
        self.wavelength = np.concatenate([window.wavelength for window in windows])
        self.smooth = np.concatenate([_first_guess(window, population) for window in windows])
        self.refit(population)

    def __len__(self) -> int:
        return len(self.windows)

    def refit(self, population: Population) -> np.ndarray:
        """Bring the smooth fits up to date; returns their log evidence."""
        return self.settle(population, _SMOOTH_BANK, np.zeros(len(self), np.int64), self.smooth)

    def core(self, parameters: np.ndarray) -> np.ndarray:
        """(supernovae, N_CORE) out of flat parameters."""
        return parameters[self._core_places]

    def own(self, parameters: np.ndarray, i: int) -> np.ndarray:
        """Supernova `i`'s part of flat parameters."""
        return parameters[self.batch.parameters_at[i] : self.batch.parameters_at[i + 1]]

    def rows(self, i: int) -> slice:
        """Supernova `i`'s part of the batch's visits."""
        return slice(self.batch.rows_at[i], self.batch.rows_at[i + 1])

    @functools.cached_property
    def _core_places(self) -> np.ndarray:
        return self.batch.parameters_at[:-1, None] + np.arange(N_CORE)

    def settle(
        self,
        population: Population,
        bank: Bank,
        components: np.ndarray,
        parameters: np.ndarray,
        rough: bool = False,
    ) -> np.ndarray:
        """Fit each supernova's given component, in place; returns the log evidence."""
        evidence = np.empty(len(components))
        fixed = self.batch, population.guide, bank, components, parameters, evidence
        laplace.settle(*fixed, self._space, rough)
        return evidence

    def solve(
        self, population: Population, bank: Bank, sites: Sites, components: np.ndarray
    ) -> np.ndarray:
        """All parameters of each supernova's given component."""
        parameters = self.smooth.copy()
        parameters[self._core_places] = sites.mode[np.arange(len(self)), components]
        self.settle(population, bank, components, parameters)
        return parameters

    def scan(self, population: Population, bank: Bank) -> Sites:
        """The sites of every component."""
        self.refit(population)
        shape = len(self), len(bank.bin)
        sites = Sites(
            np.empty(shape),
            np.zeros((*shape, N_SHAPE)),
            np.zeros((*shape, N_SHAPE, N_SHAPE)),
            np.zeros((*shape, N_CORE)),
        )
        fixed = self.batch, population.guide, bank, self.smooth, self._highest(bank), sites

        def run(start: int) -> None:
            space = laplace.make_space(self.batch)
            work = np.empty(len(space.slope))
            laplace.scan(*fixed, work, space, start, min(start + _CHUNK, len(self)))

        in_threads(run, range(0, len(self), _CHUNK), self.jobs)
        return sites

    def _highest(self, bank: Bank) -> np.ndarray:
        """The highest pulse that a visit which the smooth fit treats as an outlier may need."""
        model, sign = self.model(self.smooth), np.sign(bank.mean[-1, HEIGHT])
        early = self.batch.day < time_at_tenth(self.core(self.smooth))[self.owner] + 4
        off = sign * (self.batch.flux - model.total)
        wanted = np.where(early & (off > 3 * self.batch.error), (off + model.smooth) * 1.5, 0.0)
        highest = np.zeros(len(self))
        np.maximum.at(highest, self.owner, wanted / model.amplitude)
        return highest

    def model(self, parameters: np.ndarray) -> Model:
        """The fit with these flat parameters."""
        batch, first = self.batch, self.batch.parameters_at[self.owner]
        core = self.core(parameters)[self.owner]
        amplitude = np.exp(parameters[first + N_CORE + batch.channel])
        linear = batch.linear * parameters[first[:, None] + batch.linear_at]
        smooth = smooth_flux(self.family, core, self.wavelength, batch.day) * batch.correction
        return Model(
            baseline=linear[:, :BASELINE_TERMS].sum(axis=1),
            smooth=amplitude * smooth + linear[:, BASELINE_TERMS:].sum(axis=1),
            pulse=amplitude * pulse_flux(core, self.wavelength, batch.day),
            amplitude=amplitude,
        )

    def covariance(
        self, i: int, population: Population, bank: Bank, component: int, own: np.ndarray
    ) -> np.ndarray:
        """Of supernova `i`'s parameters `own`, at a mode."""
        space = self._space
        laplace.linearise(self.batch, i, self.family, own, space)
        lower = space.matrix[: len(own), : len(own)]
        curvature = lower + lower.T - np.diag(np.diag(lower))
        curvature[:N_SHAPE, :N_SHAPE] += population.guide.precision
        pulse = np.arange(N_SMOOTH, N_CORE)
        curvature[pulse, pulse] += bank.width[component, pulse] ** -2.0
        return np.linalg.inv(curvature)


def in_threads(function: Callable[[int], None], items: range, jobs: int) -> None:
    """For kernels that release the interpreter's lock and write to shared arrays."""
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(function, items))


def _first_guess(window: Window, population: Population) -> np.ndarray:
    core, place = _SMOOTH_BANK.mean[0].copy(), window.location
    core[:N_SHAPE], core[T50] = population.mean, place.half
    core[[EARLY, LATE]] = np.log([place.half - place.tenth, place.peak - place.half])
    return np.append(core, window.start)
