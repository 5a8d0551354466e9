"""The likelihood of any extra light, for models whose parameters are continuous."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eexsim.analyses.fit.priors import Peak, Priors
from eexsim.rise.anchors import ultraviolet_discrepancy
from eexsim.rise.evidence import SHAPE_DISCREPANCY
from eexsim.rise.expansion import SLOPE, TENTH, expand
from eexsim.rise.fitter import Fitter, Model
from eexsim.rise.laplace import LIMIT_WIDTH
from eexsim.rise.population import default_population
from eexsim.rise.shapes import POWER_LAW, time_at_tenth
from eexsim.rise.window import Window

FIRST_DAYS = (-7.0, 2.0)  # from 10% of the smooth peak
_BLOCK = 32  # light curves that one call of the kernel fits
_UNSEEN = 1e4  # the factor on the errors of channels that a model does not cover
_DETECTED, _CONFIRMED = 5.0, 3.0  # sigma: of a visit, and of the next ones


@dataclass(frozen=True, eq=False)
class BestFit:
    """The likeliest fit in the power-law form, with or without an excess as the verdict says.

    Attributes:
        light: The excess at each visit, in the window's units.
        reference: The core parameters from which the bands depart.
        ceiling: The flux that each upper limit allows.
    """

    window: Window
    parameters: np.ndarray
    model: Model
    light: np.ndarray
    reference: np.ndarray
    ceiling: np.ndarray
    peak: Peak
    priors: Priors
    limit_sigma: float

    @property
    def tenth(self) -> float:
        """The day on which the smooth g rise passes 10% of its peak."""
        return float(time_at_tenth(self.parameters))

    @property
    def errors(self) -> np.ndarray:
        """Of each visit, with those of the smooth form and of the excess's shape."""
        share = SHAPE_DISCREPANCY * (1 + ultraviolet_discrepancy(self.window.wavelength))
        return np.asarray(np.hypot(self.window.errors(), share * self.light))

    @property
    def pull(self) -> np.ndarray:
        """Each visit's residual over its error; 0 for an upper limit."""
        residual = self.window.flux - self.model.total - self.light
        return np.asarray(residual / self.errors * ~self.window.is_limit)

    @property
    def first_detection(self) -> float:
        """The day of the first visit that stands out of its baseline, with the next two."""
        window = self.window
        order = np.flatnonzero(~window.is_limit)[np.argsort(window.day[~window.is_limit])]
        signal = ((window.flux - self.model.baseline) / window.noise)[order]
        sure = (signal[:-2] > _DETECTED) & (np.minimum(signal[1:-1], signal[2:]) > _CONFIRMED)
        return float(window.day[order][:-2][sure].min(initial=np.inf))

    @property
    def stated_explosion(self) -> tuple[float, float] | None:
        """The user's prior on the explosion, in the window's days."""
        visits, priors = self.window.visits, self.priors
        day = (priors.explosion - visits.origin) / (1 + visits.z)
        return (day, priors.explosion_err / (1 + visits.z)) if np.isfinite(day) else None

    def seen_in(self, covered: np.ndarray | None) -> Window:
        """The window in which models are tried. Only the channels `covered` count.

        Its errors allow for the shape of this fit's excess, so no model gains by widening them.
        """
        noise = np.hypot(self.window.noise, SHAPE_DISCREPANCY * self.light)
        factor = 1.0 if covered is None else np.where(covered[self.window.channel], 1.0, _UNSEEN)
        return replace(self.window, noise=factor * noise)


class TrialFits(NamedTuple):
    """Of each light curve: its log likelihood over that of no excess, and the smooth rise's 10%."""

    log_likelihood: np.ndarray
    tenth: np.ndarray


class TrialFitter:
    """Tries many light curves of an excess on one supernova. They are (curves, visits) in size.

    Attributes:
        tenth_error: Of the day at 10% of the smooth peak, for a given excess.
    """

    def __init__(
        self, best: BestFit, form: int = POWER_LAW, covered: np.ndarray | None = None
    ) -> None:
        plain, population = best.seen_in(covered), default_population(form)
        self.best, self.form = best, form
        window = replace(plain, flux=plain.flux - best.light)
        self._fitter = fitter = Fitter([window] * _BLOCK, population, best.limit_sigma)
        self._errors = fitter.batch.error[fitter.rows(0)]
        smooth = Fitter([plain], population, best.limit_sigma)
        self._level = float(smooth.settle(smooth.smooth)[0])
        start = fitter.smooth
        self._around = expand(fitter, 0, fitter.batch, start, best.light, population)
        self.tenth_error = float(np.sqrt(self._around.covariance[-1, -1]))
        self._counted = ~window.is_limit & (covered is None or covered[window.channel])

    def roughly(self, light: np.ndarray) -> TrialFits:
        """To second order around the best fit, which is a hundred times quicker."""
        around = self._around
        response = light @ around.response
        norm = light**2 @ around.weight - np.square(response[:, TENTH + 1 :]).sum(axis=1)
        beyond = np.maximum(light - around.room, 0) / (LIMIT_WIDTH * self._errors)
        value = around.constant + response[:, SLOPE] - 0.5 * (norm + (beyond**2).sum(axis=1))
        return TrialFits(value - self._level, around.centre[-1] - response[:, TENTH])

    def exactly(self, light: np.ndarray) -> TrialFits:
        """The smooth rise is fitted again to what each light curve leaves."""
        evidence, parameters = self.refit(light)
        value = np.nan_to_num(evidence - self._level, nan=-1e9, neginf=-1e9)
        return TrialFits(value, np.nan_to_num(time_at_tenth(parameters)))

    def refit(self, light: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each one's log evidence, and the parameters of the smooth rise below it."""
        fitter, found = self._fitter, []
        for start in range(0, len(light), _BLOCK):
            block, parameters = light[start : start + _BLOCK], fitter.smooth.copy()
            batch = fitter.less(np.resize(block - self.best.light, len(fitter.owner)))
            evidence = fitter.settle(parameters, batch, np.arange(len(block)), rough=True)
            found.append((evidence, parameters.reshape(_BLOCK, -1)[: len(block)]))
        evidence, parameters = (np.concatenate(part) for part in zip(*found, strict=True))
        return evidence, parameters

    def draw_rises(self, light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each light curve, a draw of all the parameters of the smooth rise below it."""
        fitter, modes = self._fitter, self.refit(light)[1]
        for own, mode in zip(light, modes, strict=True):
            batch = fitter.less(np.resize(own - self.best.light, len(fitter.owner)))
            root = np.linalg.cholesky(fitter.covariance(0, mode, batch))
            mode += root @ rng.standard_normal(len(mode))
        return modes

    def assess(self, light: np.ndarray) -> tuple[float, np.ndarray]:
        """One light curve's mean squared pull in the `FIRST_DAYS`, and its whole fitted flux."""
        fitter, window = self._fitter, self.best.window
        model = fitter.model(np.tile(self.refit(light[None])[1][0], _BLOCK)).total[fitter.rows(0)]
        day = window.day - self.best.tenth
        rows = self._counted & (day > FIRST_DAYS[0]) & (day < FIRST_DAYS[1])
        pull = (window.flux - light - model) / self._errors
        return float(np.mean(pull[rows] ** 2)) if rows.any() else 0.0, model + light
