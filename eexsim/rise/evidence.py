"""The one likelihood: each supernova's evidence for each point of each family of excesses.

`fit` reads one supernova's part of the table, `census` pools them all, and `forecast` pools
simulated ones. A full fit for every point would take minutes. So each supernova gets up to three,
its `Anchors`, and every point is judged by the `Expansion` around the nearest.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eexsim.models.families.generic import search_family
from eexsim.models.family import LEAD_ERROR, Family
from eexsim.photometry.bands import get_band
from eexsim.rise.anchors import Anchors, at_visits, channel_light
from eexsim.rise.expansion import Expansion
from eexsim.rise.fitter import Fitter
from eexsim.rise.population import SmoothPopulation, odd_population
from eexsim.rise.shapes import N_SHAPE
from eexsim.rise.sites import Sites

SMOOTH = 0  # the row of the table for no excess; row k + 1 is the family's point k
SHAPE_DISCREPANCY = 0.1  # of an excess at each visit: no model has quite its shape
_LIKELY = (
    4.0  # the log Bayes factor from which the sites take the curvature of the best excess's fit
)
_MAYBE_ODD = 0.5  # the log evidence ratio above which the odd population gets a scan of its own
_LONG_TAIL = 10.0  # days


@dataclass(frozen=True, eq=False)
class EvidenceTable:
    """One family's table. Rows are `SMOOTH` and then its points; columns are supernovae.

    Attributes:
        sites: They give the evidence under the smooth population of the fits and its neighbours.
            Each supernova's has a constant factor, the same for all the families of one call.
        odd: The log evidence if the supernova is one of the odd ones, with the same factor.
    """

    family: Family
    sites: Sites
    odd: np.ndarray

    @staticmethod
    def joined(parts: Sequence[EvidenceTable]) -> EvidenceTable:
        """Of the supernovae of all `parts`."""
        sites, odd = Sites.joined([own.sites for own in parts]), [own.odd for own in parts]
        return EvidenceTable(parts[0].family, sites, np.hstack(odd))

    def of_supernovae(self, which: np.ndarray) -> EvidenceTable:
        """Those picked by indices."""
        return EvidenceTable(self.family, self.sites.of_supernovae(which), self.odd.take(which, 1))

    def log_evidence(self, population: SmoothPopulation) -> np.ndarray:
        """The table, with the population's share of odd supernovae."""
        usual = self.sites.log_evidence(population) + math.log(1 - population.odd_share)
        return np.asarray(np.logaddexp(usual, self.odd + math.log(population.odd_share)))


@dataclass(frozen=True, eq=False)
class Evidence(EvidenceTable):
    """A table with the fits behind it.

    Attributes:
        onset, scale: Of each point's likeliest template; onsets are in the windows' days.
    """

    fitter: Fitter
    onset: np.ndarray
    scale: np.ndarray

    def light(self, i: int, row: int, day: np.ndarray, channel: np.ndarray) -> np.ndarray:
        """Supernova `i`'s likeliest extra light for a row of the table, in its window's units."""
        if row == SMOOTH:
            return np.zeros(len(day))
        light = channel_light(self.family, self.fitter.windows[i].visits, self.fitter.g_peak(i))
        curves = light[:, self.family.points["shape"].iat[row - 1]]
        return self.scale[row, i] * at_visits(curves, day - self.onset[row, i], channel)

    def refit(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Given a row for each supernova: its light at every visit, and the smooth fits below."""
        fitter, light = self.fitter, np.zeros(len(self.fitter.owner))
        for i in np.flatnonzero(rows != SMOOTH).tolist():
            window = fitter.windows[i]
            light[fitter.rows(i)] = self.light(i, rows[i], window.day, window.channel)
        parameters = fitter.smooth.copy()
        fitter.settle(parameters, fitter.less(light), np.flatnonzero(rows != SMOOTH))
        return light, parameters


def evidence(
    fitter: Fitter,
    families: Sequence[Family],
    search: Family | None = None,
    discrepancy: float = SHAPE_DISCREPANCY,
) -> list[Evidence]:
    """The table of each family, for the fitter's light curves and smooth population.

    Args:
        search: The family in which each supernova's best excess is sought; by default a few
            generic forms.
        discrepancy: That excess's error at each visit; 0 if the windows' errors hold it already.
    """
    tails = any(family.points["duration"].max() > _LONG_TAIL for family in families)
    anchors, n = Anchors(fitter, search or search_family(), discrepancy, tails), len(fitter)
    curvature, origin = np.empty((N_SHAPE, N_SHAPE, n)), np.empty((N_SHAPE, n))
    tables = [_empty(family, fitter, curvature, origin) for family in families]
    usual, odd = fitter.population, odd_population(fitter.population.form)
    for i, window in enumerate(fitter.windows):
        as_usual, as_odd = (anchors.expansions(i, prior) for prior in (usual, odd))
        smooth = as_usual[0]
        covariance = _timed(as_usual[1]) if anchors.gain[i] > _LIKELY else smooth.covariance
        precision = np.linalg.inv(covariance[:-1, :-1])
        curvature[..., i], origin[:, i] = precision - usual.precision, smooth.centre[:-1]
        away = usual.mean - origin[:, i]
        pull = usual.precision @ away
        volume = 0.5 * (pull @ away + np.linalg.slogdet(precision)[1]) + usual.log_volume
        level = -anchors.gain[i]  # keeps the numbers small
        oddness = [own.fitted - other.fitted for own, other in zip(as_odd, as_usual, strict=True)]
        for table in tables:
            visits = window.visits
            covered = [table.family.covers(get_band(name), visits.z) for name in visits.bands]
            seen = as_usual if all(covered) else anchors.expansions(i, usual, covered)
            found = anchors.scan(table.family, i, seen)
            moved = np.vstack([np.zeros(N_SHAPE), found.shape - seen[0].centre[:-1]])
            pushed, gain = moved @ precision, np.append(0.0, found.log_evidence - seen[0].constant)
            table.sites.constant[:, i] = level + gain + volume - 0.5 * (moved * pushed).sum(axis=1)
            table.sites.gradient[..., i] = pushed - pull
            if max(oddness) > _MAYBE_ODD:
                seen = as_odd if all(covered) else anchors.expansions(i, odd, covered)
                other = anchors.scan(table.family, i, seen)
                gain = np.append(0.0, other.log_evidence - seen[0].constant) + oddness[0]
                found = other if min(oddness) > -math.log(usual.odd_share) else found
            else:
                gain += min(oddness)
            table.odd[:, i] = level + gain
            table.onset[1:, i], table.scale[1:, i] = found.onset, found.scale
    return tables


def _timed(fit: Expansion) -> np.ndarray:
    """Its covariance, given that the excess's onset also dates the smooth rise.

    The gradients hold that. Without it here they would reward a population of ever earlier rises.
    """
    spread = LEAD_ERROR**2 + fit.with_tenth[-1]
    return np.asarray(fit.covariance - np.outer(fit.with_tenth, fit.with_tenth) / spread)


def _empty(family: Family, fitter: Fitter, curvature: np.ndarray, origin: np.ndarray) -> Evidence:
    constant, odd, onset, scale = np.zeros((4, 1 + len(family), len(fitter)), np.float32)
    gradient = np.zeros((1 + len(family), N_SHAPE, len(fitter)), np.float32)
    return Evidence(family, Sites(constant, gradient, curvature, origin), odd, fitter, onset, scale)
