"""The few full fits of each supernova, around which all other evidence is expanded.

One is smooth. One has the excess that suits the supernova best, if any does. One has a long tail,
if the data allow that, because so much light changes the smooth rise by more than a linear step.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eexsim.models.families.generic import LONGEST, search_family
from eexsim.models.family import AGES, Family
from eexsim.photometry.bands import get_band
from eexsim.rise.expansion import SLOPE, Expansion, expand
from eexsim.rise.fitter import Fitter
from eexsim.rise.laplace import LIMIT_WIDTH
from eexsim.rise.population import SmoothPopulation
from eexsim.rise.scan import ScanResult, scan
from eexsim.rise.shapes import time_at_tenth, ultraviolet_depth
from eexsim.rise.visits import Visits
from eexsim.rise.window import Batch

_SEARCHES, _LEAST_GAIN = 4, 1.0  # a new fit is kept if its log evidence is this much higher
_TAIL_HEIGHT, _TAIL_SHORTFALL = 0.16, 8.0  # of the third fit; and how far it may lie below the best
_NEARER = 0.6  # a little over half, so that a doubtful case takes the smooth fit
_WELL_MEASURED = 25.0  # a log Bayes factor
_EARLY = 4.0  # days after 10% of the peak: the end of the first days
_UNSEEN = 1e4  # the factor on the errors in bands that a family does not cover


class _AnchorFits(NamedTuple):
    """One fit of every supernova. Arrays of visits and parameters are flat, as in the fitter.

    Attributes:
        batch: The data less the `light`, with errors that allow for its shape.
        gain: Its log evidence over the smooth fit's; -inf for a supernova without this fit.
        judged: The visits by which other light is near to this, or not.
    """

    light: np.ndarray
    batch: Batch
    parameters: np.ndarray
    gain: np.ndarray
    judged: np.ndarray


class Anchors:
    """The fits of a fitter's supernovae.

    Attributes:
        gain: The log evidence of each one's best excess over none; at least 0.
    """

    def __init__(self, fitter: Fitter, search: Family, discrepancy: float, tails: bool) -> None:
        self.fitter, self._smooth_evidence = fitter, fitter.settle(fitter.smooth)
        self._g_peaks = [fitter.g_peak(i) for i in range(len(fitter))]
        self._start = _below_any_flash(fitter)
        since = fitter.batch.day - time_at_tenth(fitter.core(self._start))[fitter.owner]
        self._early, none = since < _EARLY, np.zeros(len(fitter))
        blue = ultraviolet_discrepancy(fitter.wavelength)
        # Later the optical light is a tail, for whose errors the smooth rise's own allow.
        self._discrepancy = discrepancy * (np.interp(since, (1, _EARLY), (1, 0)) + blue)
        best = self._fit(search, none, _SEARCHES, np.ones(len(since)))
        self.gain = np.maximum(best.gain, 0.0)
        self._fits = [_AnchorFits(0 * since, fitter.batch, fitter.smooth, none, 0 * since), best]
        self._tail = None
        if tails:
            self._tail = self._fit(_tail(), self.gain - _TAIL_SHORTFALL, 1, ~self._early)
            self._fits.append(self._tail)

    def expansions(
        self, i: int, prior: SmoothPopulation, covered: Sequence[bool] | None = None
    ) -> list[Expansion]:
        """Around each of supernova `i`'s fits, the smooth one first; in the channels `covered`."""
        fitter, rows, found = self.fitter, self.fitter.rows(i), []
        seen = np.ones(rows.stop - rows.start, bool)
        if covered is not None:
            seen = np.array(covered)[fitter.batch.channel[rows]]
        for light, batch, parameters, *_ in self._of(i):
            error = batch.error[rows].copy()
            batch.error[rows][~seen] *= _UNSEEN  # in place: a copy would cost the whole batch
            own = expand(fitter, i, batch, parameters, light[rows], prior)
            batch.error[rows] = error
            cost = np.log(error / fitter.batch.error[rows])[seen].sum()
            room = np.where(seen, own.room, np.inf)
            found.append(own._replace(constant=own.constant - cost, room=room))
        if self._tail is None or self._tail.gain[i] == -np.inf:
            return found
        # Under a tail the smooth rise is fainter, and so freer. An expansion holds that freedom
        # fixed, which would cost every tail about 0.3 in log evidence. So it is interpolated.
        slope = (found[-1].log_volume - found[0].log_volume) * self._part_of(self._tail, i, seen)
        for own in found:
            own.response[:, SLOPE] += slope
        return [
            own._replace(constant=own.constant - slope @ fits.light[rows])
            for own, fits in zip(found, self._of(i), strict=True)
        ]

    def scan(self, family: Family, i: int, expansions: Sequence[Expansion]) -> ScanResult:
        """Light is judged around the last fit of whose own light it has `_NEARER`."""
        divides = [self._part_of(fits, i) / _NEARER for fits in self._of(i)[1:]]
        return self._scan(family, i, expansions, divides, self.gain[i] > _WELL_MEASURED)

    def _part_of(self, fits: _AnchorFits, i: int, seen: np.ndarray | bool = True) -> np.ndarray:
        """Its product with any light says what part of this fit's own light that has."""
        rows = self.fitter.rows(i)
        weighed = seen * fits.judged[rows] * fits.light[rows] / self.fitter.batch.error[rows] ** 2
        return np.asarray(weighed / max(weighed @ fits.light[rows], 1e-30))

    def _of(self, i: int) -> list[_AnchorFits]:
        return [fits for fits in self._fits if fits.gain[i] > -np.inf]

    def _scan(
        self,
        family: Family,
        i: int,
        expansions: Sequence[Expansion],
        divides: Sequence[np.ndarray] = (),
        precise: bool = False,
    ) -> ScanResult:
        batch, rows = self.fitter.batch, self.fitter.rows(i)
        limits, curves = (batch.error[rows] * LIMIT_WIDTH, batch.core[i]), self._light(family, i)
        visits = batch.day[rows], batch.channel[rows]
        return scan(family, curves, *visits, expansions, divides, limits, precise)

    def _light(self, family: Family, i: int) -> np.ndarray:
        return channel_light(family, self.fitter.windows[i].visits, self._g_peaks[i])

    def _less(self, light: np.ndarray) -> Batch:
        error = np.hypot(self.fitter.batch.error, self._discrepancy * light)
        return self.fitter.less(light)._replace(error=error)

    def _fit(
        self, family: Family, floor: np.ndarray, searches: int, judged: np.ndarray
    ) -> _AnchorFits:
        """Search, fit, and search again around the new fit, while that gains on `floor`."""
        fitter, batch, members = self.fitter, self.fitter.batch, np.arange(len(self.fitter))
        light, parameters, gain = np.zeros(len(batch.day)), self._start.copy(), floor.copy()
        sign, shapes = np.sign(family.points["scale"].iat[0]), family.points["shape"].to_numpy()
        for _ in range(searches):
            # An outlier gets its full weight, or no excess would be seen to explain it.
            residual = batch.flux - light - fitter.model(parameters).total
            tails_from = np.where(self._early & (sign * residual > 0), np.inf, batch.tails_from)
            data, new_light, hopeful = (
                self._less(light)._replace(tails_from=tails_from),
                light.copy(),
                [],
            )
            for i in members.tolist():
                rows = fitter.rows(i)
                around = expand(fitter, i, data, parameters, light[rows], fitter.population)
                found = self._scan(family, i, [around])
                k = found.log_evidence.argmax()
                if found.log_evidence[k] > around.constant + min(floor[i], 0):
                    curves = self._light(family, i)[:, shapes[k]]
                    age = batch.day[rows] - found.onset[k]
                    new_light[rows] = found.scale[k] * at_visits(curves, age, batch.channel[rows])
                    hopeful.append(i)
            members, trial, data = (
                np.array(hopeful, np.int64),
                parameters.copy(),
                self._less(new_light),
            )
            cost = np.bincount(fitter.owner, np.log(data.error / batch.error), len(fitter))
            new_gain = fitter.settle(trial, data, members) - (cost + self._smooth_evidence)[members]
            better = new_gain > gain[members] + _LEAST_GAIN
            members = members[better]
            gain[members] = new_gain[better]
            for i in members.tolist():
                light[fitter.rows(i)] = new_light[fitter.rows(i)]
                fitter.own(parameters, i)[:] = fitter.own(trial, i)
        return _AnchorFits(
            light, self._less(light), parameters, np.where(gain > floor, gain, -np.inf), judged
        )


def ultraviolet_discrepancy(wavelength: np.ndarray) -> np.ndarray:
    """More error in an excess's shape, over that in the optical. There even its tail is bright."""
    return 1.5 * ultraviolet_depth(wavelength)


def _below_any_flash(fitter: Fitter) -> np.ndarray:
    """Smooth fits that no ultraviolet flash has drawn towards itself."""
    parameters = fitter.smooth.copy()
    if members := [i for i, window in enumerate(fitter.windows) if window.may_flash.any()]:
        calm = [fitter.windows[i].without_flash() for i in members]
        found = Fitter(calm, fitter.population, fitter.limit_sigma)
        for k, i in enumerate(members):
            fitter.own(parameters, i)[:] = found.own(found.smooth, k)
    return parameters


@functools.cache
def _tail() -> Family:
    """The search's shock, at one height."""
    family = search_family()
    point = family.points[family.points["duration"] == LONGEST].head(1)
    seds = replace(family.seds, flux=family.seds.flux[point["shape"]])
    return replace(
        family, seds=seds, points=point.assign(shape=0, scale=_TAIL_HEIGHT, scale_error=0.0)
    )


def channel_light(family: Family, visits: Visits, g_peak: np.ndarray) -> np.ndarray:
    """(channels, shapes, `AGES`) in the window's units, given its `Fitter.g_peak`."""
    light = np.array([family.band_light(get_band(name), visits.z) for name in visits.bands])
    return np.asarray(light * g_peak.astype(np.float32)[:, None, None])


def at_visits(curves: np.ndarray, age: np.ndarray, channel: np.ndarray) -> np.ndarray:
    """One shape's `channel_light`, at each visit's age and in its channel."""
    light = np.array([np.interp(age, AGES, curve, left=0.0) for curve in curves])
    return np.asarray(light[channel, np.arange(len(age))])
