"""A sample's smooth population, learned beside its excesses. No random numbers enter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eexsim.models.families.generic import coarse_family, search_family
from eexsim.rise.correction import improve_correction
from eexsim.rise.evidence import SMOOTH, Evidence, EvidenceTable, evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.pooling.merging import Merger
from eexsim.rise.pooling.profile import Profile
from eexsim.rise.population import SmoothPopulation
from eexsim.rise.robust import weights
from eexsim.rise.window import Window

_FIRST_SHARE = 0.1  # with an excess
_LOW, _MOST_LOW = 0.05, 0.15  # a low excess that more of a sample has belongs to its smooth rise
_SHARE_STEPS, _TURNS = 15, 2
_CORRECTION_STEPS = 3


def learn_population(
    windows: Sequence[Window], start: SmoothPopulation, limit_sigma: float, rounds: int = 2
) -> Fitter:
    """Smooth fits under the population that the sample teaches."""
    fitter = Fitter(windows, start, limit_sigma)
    for turn in range(rounds):
        (table,) = evidence(fitter, [search_family() if turn else coarse_family()])
        shares = np.append(1 - _FIRST_SHARE, _FIRST_SHARE * table.family.points["weight"])
        population, low = fitter.population, np.append(False, table.family.points["height"] < _LOW)
        for _ in range(_TURNS):
            shares = likeliest_shares(likelihoods(table, population), shares, _SHARE_STEPS)[0]
            shares[low] *= min(_MOST_LOW / shares[low].sum(), 1.0)
            shares[SMOOTH] += 1 - shares.sum()
            merger = Merger(table, population)
            both = merger.smooth(), merger.rows(np.append(0.0, shares[1:]))
            population = Profile(both, population).held([shares[SMOOTH], 1 - shares[SMOOTH]])
        _correct(table, population, shares)
    return fitter


def likelihoods(table: EvidenceTable, population: SmoothPopulation) -> np.ndarray:
    """(rows, supernovae), with each supernova's greatest at 1."""
    log_evidence = table.log_evidence(population)
    return np.asarray(np.exp(np.maximum(log_evidence - log_evidence.max(axis=0), -50)))


def likeliest_shares(
    likelihood: np.ndarray, start: np.ndarray, steps: int
) -> tuple[np.ndarray, float]:
    """Steps of expectation maximisation, and the log likelihood that they reach."""
    shares, likelihood = start / start.sum(), likelihood.astype(float)
    for _ in range(steps):
        shares = shares * (likelihood @ (1 / (shares @ likelihood))) / likelihood.shape[1]
    return shares, float(np.log(shares @ likelihood).sum())


def oddness(table: Evidence, population: SmoothPopulation, shares: np.ndarray) -> np.ndarray:
    """Each supernova's probability of lying outside the main population."""
    mixed = table.log_evidence(population)
    top, odd = mixed.max(axis=0), table.odd
    part, whole = (shares @ np.exp(np.maximum(own - top, -50)) for own in (odd, mixed))
    return np.asarray(population.odd_share * part / whole)


def _correct(table: Evidence, population: SmoothPopulation, shares: np.ndarray) -> None:
    """Give the table's fitter the population, with a correction for what its fits leave."""
    fitter, posterior = table.fitter, shares[:, None] * likelihoods(table, population)
    has_excess = posterior[SMOOTH] < 0.5 * posterior.sum(axis=0)
    light, parameters = table.refit(np.where(has_excess, 1 + posterior[1:].argmax(axis=0), SMOOTH))
    usable = (oddness(table, population, shares) < 0.5)[fitter.owner] & np.isnan(
        fitter.batch.ceiling
    )
    for _ in range(_CORRECTION_STEPS):
        fitter.adopt(population, parameters)
        batch = fitter.less(light)
        fitter.settle(parameters, batch)
        model = fitter.model(parameters)
        pull = (batch.flux - model.total) / batch.error
        trust = np.sqrt(weights(pull, batch.tails_from)) * usable
        visits = fitter.core(parameters)[fitter.owner], fitter.wavelength, batch.day
        signal = trust * model.smooth / batch.error
        correction = improve_correction(population.correction, *visits, signal, trust * pull)
        population = replace(population, correction=correction)
    fitter.adopt(population, parameters)
