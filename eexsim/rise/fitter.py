"""`Fitter`: the windows of many supernovae, fitted with one form of smooth rise."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eexsim.rise import laplace
from eexsim.rise.brightness import g_peak_units
from eexsim.rise.correction import correction_factor
from eexsim.rise.population import SmoothPopulation
from eexsim.rise.shapes import EARLY, LATE, N_CORE, N_SHAPE, smooth_flux
from eexsim.rise.window import BASELINE_TERMS, Batch, Window, pack


class Model(NamedTuple):
    """The parts of a fit at every visit, laid out as the batch is and in its units."""

    baseline: np.ndarray
    smooth: np.ndarray
    amplitude: np.ndarray

    @property
    def total(self) -> np.ndarray:
        """What the fit expects without an excess."""
        return self.baseline + self.smooth


class Fitter:
    """Holds each supernova's smooth fit, from which every other fit starts.

    Attributes:
        batch: The data.
        smooth: All parameters of the smooth fits, flat as `batch.parameters_at` says.
        owner, wavelength: Of each visit.
        g_peaks: By supernova, where it is known: each channel's flux for the f_nu of the g peak.
    """

    def __init__(
        self, windows: Sequence[Window], population: SmoothPopulation, limit_sigma: float
    ) -> None:
        self.windows, self.population, self.limit_sigma = windows, population, limit_sigma
        self.g_peaks: dict[int, np.ndarray] = {}
        self.batch = pack(windows, limit_sigma)
        self.space = laplace.make_space(self.batch)
        self.owner = np.repeat(np.arange(len(windows)), np.diff(self.batch.rows_at))
        self.wavelength = np.concatenate([window.wavelength for window in windows])
        self.smooth = np.concatenate([_first_guess(window, population) for window in windows])
        self.settle(self.smooth)
        if population.correction.any():
            self.adopt(population, self.smooth)

    def __len__(self) -> int:
        return len(self.windows)

    def adopt(self, population: SmoothPopulation, parameters: np.ndarray) -> None:
        """Refit under a new population, whose correction is placed as `parameters` say."""
        core = self.core(parameters)[self.owner]
        factor = correction_factor(population.correction, core, self.wavelength, self.batch.day)
        self.population, self.batch = population, self.batch._replace(correction=factor)
        self.settle(self.smooth)

    def settle(
        self,
        parameters: np.ndarray,
        batch: Batch | None = None,
        members: np.ndarray | None = None,
        rough: bool = False,
    ) -> np.ndarray:
        """Fit all supernovae or some `members`, in place; returns their log evidence.

        `batch` stands in for the data, such as `less(light)`.
        """
        members = np.arange(len(self)) if members is None else members
        evidence, data = np.empty(len(members)), self.batch if batch is None else batch
        prior = self.population.prior
        laplace.settle(data, prior, members, parameters, evidence, self.space, rough)
        return evidence

    def less(self, light: np.ndarray) -> Batch:
        """The data without some extra `light` at each visit."""
        return self.batch._replace(flux=self.batch.flux - light)

    def core(self, parameters: np.ndarray) -> np.ndarray:
        """(supernovae, N_CORE) out of flat parameters."""
        return parameters[self._core_places]

    def own(self, parameters: np.ndarray, i: int) -> np.ndarray:
        """Supernova `i`'s part of flat parameters."""
        return parameters[self.batch.parameters_at[i] : self.batch.parameters_at[i + 1]]

    def g_peak(self, i: int) -> np.ndarray:
        """Supernova `i`'s `g_peaks`; by default as its smooth fit has them."""
        if i in self.g_peaks:
            return self.g_peaks[i]
        return g_peak_units(self.windows[i], self.own(self.smooth, i))

    def rows(self, i: int) -> slice:
        """Supernova `i`'s part of the batch's visits."""
        return slice(self.batch.rows_at[i], self.batch.rows_at[i + 1])

    @functools.cached_property
    def _core_places(self) -> np.ndarray:
        return self.batch.parameters_at[:-1, None] + np.arange(N_CORE)

    def model(self, parameters: np.ndarray) -> Model:
        """The fit with these flat parameters."""
        batch, first = self.batch, self.batch.parameters_at[self.owner]
        core = self.core(parameters)[self.owner]
        amplitude = np.exp(parameters[first + N_CORE + batch.channel])
        linear = batch.linear * parameters[first[:, None] + batch.linear_at]
        smooth = smooth_flux(self.population.form, core, self.wavelength, batch.day)
        return Model(
            baseline=linear[:, :BASELINE_TERMS].sum(axis=1),
            smooth=amplitude * smooth * batch.correction + linear[:, BASELINE_TERMS:].sum(axis=1),
            amplitude=amplitude,
        )

    def covariance(self, i: int, own: np.ndarray, batch: Batch | None = None) -> np.ndarray:
        """Of supernova `i`'s parameters `own`, at a mode."""
        data = self.batch if batch is None else batch
        laplace.linearise(data, i, self.population.form, own, self.space)
        lower = self.space.matrix[: len(own), : len(own)]
        curvature = lower + lower.T - np.diag(np.diag(lower))
        curvature[:N_SHAPE, :N_SHAPE] += self.population.precision
        return np.linalg.inv(curvature)


def _first_guess(window: Window, population: SmoothPopulation) -> np.ndarray:
    place = window.location
    guess = np.concatenate([population.mean, [place.half], window.start])
    guess[[EARLY, LATE]] = np.log([place.half - place.tenth, place.peak - place.half])
    return guess
