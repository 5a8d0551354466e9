"""The sample's smooth population and its distribution of heights, learned together.

Each round fits every component of every supernova (`Fitter.scan`), and then runs a Gibbs sampler
on the sites, over the shares of the heights, the shares of the pulses' forms, each supernova's
component, and the population's mean and covariance. Between rounds the shared correction is
refitted, and the next fits are made around the new population.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eexsim.analyses.census.shares import bins_above, draw_shares
from eexsim.rise.bank import EDGES, N_FORMS, Bank, make_bank
from eexsim.rise.correction import NO_CORRECTION, apply_correction, improve_correction
from eexsim.rise.fitter import Fitter
from eexsim.rise.laplace import Sites
from eexsim.rise.population import (
    Population,
    default_population,
    draw_population,
    log_evidence,
    odd_population,
)
from eexsim.rise.window import Window

BANK = make_bank()
N_BINS = len(EDGES)
# Low pulses mostly mend a rise's misfit, so their forms are counted apart from the real ones'.
_IS_HIGH = bins_above(0.032).astype(int)
_ODD_PRIOR = (1.0, 15.0)
_FORM_PRIOR = 0.7
_POPULATION_STEPS, _DRAWS_A_SWEEP = 5, 4
_WARM_SWEEPS = 25


class State(NamedTuple):
    """What a sample teaches: where a chain stands, or its mean."""

    population: Population
    correction: np.ndarray
    shares: np.ndarray
    forms: np.ndarray  # (low or high, forms)


@dataclass(frozen=True, eq=False)
class Learned:
    """The posterior in one smooth family.

    Attributes:
        state: Its mean.
        shares: (draws, bins), in the chain's order.
        earlier_shares: The same from the round before, which shows whether the rounds settled.
        likelihood: (supernovae, bins), averaged over the population's posterior.
        responsibility: (supernovae, components), each one's posterior probability.
        oddness: Each supernova's probability of lying outside the main population.
        populations: Draws of the population.
    """

    fitter: Fitter
    sites: Sites
    state: State
    shares: np.ndarray
    earlier_shares: np.ndarray
    likelihood: np.ndarray
    responsibility: np.ndarray
    oddness: np.ndarray
    populations: list[Population]


class Effort(NamedTuple):
    """How a sample is fitted: with how many threads, and whom to tell of each finished round."""

    limit_sigma: float
    jobs: int = 1
    advance: Callable[[float], None] = lambda amount: None


def initial_state(family: int) -> State:
    """Before a sample is seen."""
    shares = np.append(1.0, np.full(N_BINS - 1, 0.01))
    forms = np.full((2, N_FORMS), 1 / N_FORMS)
    return State(default_population(family), NO_CORRECTION, shares / shares.sum(), forms)


def fit_windows(windows: Sequence[Window], state: State, effort: Effort) -> Fitter:
    """Smooth fits with the state's population and correction."""
    fitter = Fitter(windows, state.population, effort.limit_sigma, effort.jobs)
    apply_correction(fitter, state.correction, fitter.smooth)
    return fitter


def learn(
    windows: Sequence[Window],
    state: State,
    effort: Effort,
    rng: np.random.Generator,
    rounds: int,
    sweeps: int,
) -> Learned:
    """Learn from `state` onwards. Only the last of the `rounds` gets all the `sweeps`."""
    fitter, earlier = fit_windows(windows, state, effort), state.shares[None]
    for remaining in reversed(range(rounds)):
        sites = fitter.scan(state.population, BANK)
        learned = _run_chain(
            fitter, sites, state, earlier, rng, _WARM_SWEEPS if remaining else sweeps
        )
        state, earlier = learned.state, learned.shares
        if remaining:
            state = _refit_correction(learned, rng)
            del learned, sites  # most of the memory, and the next round makes its own
        effort.advance(1)
    return learned


def likelihood_by_bin(sites: Sites, state: State) -> np.ndarray:
    """(supernovae, bins) under a population that is already known."""
    odd = log_evidence(sites, odd_population(state.population.family))
    evidence = _evidence(sites, state.population, odd)[0]
    return _by_bin(evidence, state.forms)


def _evidence(
    sites: Sites, population: Population, odd: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each component's evidence, up to a factor for each supernova, and its part from `odd`."""
    usual = log_evidence(sites, population)
    top = np.maximum(usual.max(axis=1), odd.max(axis=1))[:, None]
    odd = population.odd_share * np.exp(odd - top)
    return (1 - population.odd_share) * np.exp(usual - top) + odd, odd


def _form_prior(forms: np.ndarray, bank: Bank = BANK) -> np.ndarray:
    return np.where(bank.bin > 0, forms[_IS_HIGH[bank.bin], bank.form], 1.0)


def _by_bin(evidence: np.ndarray, forms: np.ndarray) -> np.ndarray:
    weighted = evidence * _form_prior(forms)
    pulses = weighted[:, 1:].reshape(len(evidence), N_FORMS, N_BINS - 1).sum(axis=1)
    return np.column_stack([weighted[:, 0], pulses])


def draw_components(responsibility: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One for each supernova."""
    cumulative = responsibility.cumsum(axis=1)
    return (cumulative < rng.random((len(cumulative), 1)) * cumulative[:, -1:]).sum(axis=1)


def _run_chain(
    fitter: Fitter,
    sites: Sites,
    state: State,
    earlier: np.ndarray,
    rng: np.random.Generator,
    sweeps: int,
) -> Learned:
    population, correction, shares, forms = state
    everyone, burn = np.arange(len(fitter)), min(sweeps // 2, 15)
    log_odd = log_evidence(sites, odd_population(population.family))
    draws, populations = [], []
    sums = [np.zeros(1)] * 4
    for sweep in range(sweeps):
        evidence, odd = _evidence(sites, population, log_odd)
        likelihood = _by_bin(evidence, forms)
        new_shares = draw_shares(likelihood, rng, _DRAWS_A_SWEEP, shares)
        shares = new_shares[-1]
        total = (likelihood @ shares)[:, None]
        prior = shares[BANK.bin] * _form_prior(forms)
        responsibility = evidence * prior / total
        components = draw_components(responsibility, rng)
        is_odd = (
            rng.random(len(everyone)) * evidence[everyone, components] < odd[everyone, components]
        )
        members = np.flatnonzero(~is_odd)
        for _ in range(_POPULATION_STEPS):
            population = draw_population(sites, members, components, population, rng)
        odd_share = rng.beta(_ODD_PRIOR[0] + is_odd.sum(), _ODD_PRIOR[1] + len(members))
        population = population._replace(odd_share=odd_share)
        pulsed = components[components > 0]
        counts = np.full((2, N_FORMS), _FORM_PRIOR)
        np.add.at(counts, (_IS_HIGH[BANK.bin[pulsed]], BANK.form[pulsed]), 1)
        forms = np.array([rng.dirichlet(row) for row in counts])
        if sweep >= burn:
            draws.append(new_shares)
            populations.append(population)
            parts = likelihood / total, responsibility, odd @ prior / total[:, 0], forms
            sums = [before + part for before, part in zip(sums, parts, strict=True)]
    likelihood, responsibility, oddness, forms = (part / len(draws) for part in sums)
    mean = Population(
        population.family,
        np.mean([draw.mean for draw in populations], axis=0),
        np.mean([draw.covariance for draw in populations], axis=0),
        float(np.mean([draw.odd_share for draw in populations])),
    )
    all_shares = np.concatenate(draws)
    state = State(mean, correction, all_shares.mean(axis=0), forms)
    return Learned(
        fitter, sites, state, all_shares, earlier, likelihood, responsibility, oddness, populations
    )


def _refit_correction(learned: Learned, rng: np.random.Generator) -> State:
    """What nearly all supernovae share is smooth by definition, so low pulses are left out."""
    fitter, (population, correction, *_) = learned.fitter, learned.state
    components = draw_components(learned.responsibility, rng)
    components[~bins_above(0.02)[BANK.bin[components]]] = 0
    parameters = fitter.solve(population, BANK, learned.sites, components)
    for _ in range(3):
        correction = improve_correction(fitter, correction, parameters, learned.oddness < 0.5)
        apply_correction(fitter, correction, parameters)
        fitter.settle(population, BANK, components, parameters)
    return learned.state._replace(correction=correction)
