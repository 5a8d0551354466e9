"""The evidence for an excess in one supernova alone, where no sample teaches a population."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from eexsim.rise.bank import EDGES, N_FORMS, Bank, make_bank
from eexsim.rise.fitter import Fitter
from eexsim.rise.laplace import Sites
from eexsim.rise.population import default_population, log_evidence, odd_population
from eexsim.rise.prepare import Prepared
from eexsim.rise.shapes import HEIGHT
from eexsim.rise.window import Window, loosen_bands

FINE = make_bank()
COARSE = make_bank(np.geomspace(EDGES[0], EDGES[-1], 7))  # quicker, and enough for a verdict
# Less than in a census: the injected smooth rises, not this floor, guard against false excesses.
_PEAK_SCATTER = 0.002


class Weighed(NamedTuple):
    """Fits in one smooth family. `log_evidence` is (supernovae, components)."""

    fitter: Fitter
    bank: Bank
    sites: Sites
    log_evidence: np.ndarray

    @property
    def log_posterior(self) -> np.ndarray:
        """Unnormalised, at even odds of an excess. Heights are even in their log up to 30%."""
        weight = np.minimum(0.3 / self.bank.mean[1:, HEIGHT], 1.0) ** 2
        return np.asarray(self.log_evidence + np.append(0.0, np.log(weight / weight.sum())))

    @property
    def best_pulse(self) -> int:
        """The first supernova's likeliest component with a pulse."""
        return 1 + int(self.log_posterior[0, 1:].argmax())

    @property
    def log_bayes_factor(self) -> np.ndarray:
        """For an excess of any height, against none."""
        pulsed = logsumexp(self.log_posterior[:, 1:], axis=1)
        return np.asarray(np.maximum(pulsed - self.log_evidence[:, 0], -20.0))

    @property
    def log_evidence_by_bin(self) -> np.ndarray:
        """(supernovae, bins), averaged over the pulses' forms."""
        pulsed = self.log_evidence[:, 1:].reshape(len(self.fitter), N_FORMS, -1)
        return np.column_stack([self.log_evidence[:, 0], logsumexp(pulsed, 1) - np.log(N_FORMS)])


def lone_window(prepared: Prepared) -> Window:
    """The window of a supernova that is fitted by itself."""
    return loosen_bands(replace(prepared.window, peak_scatter=_PEAK_SCATTER), prepared.core)


def weigh(
    windows: Sequence[Window], family: int, bank: Bank, limit_sigma: float, jobs: int = 1
) -> Weighed:
    """Every component's evidence under the default population."""
    usual = default_population(family)
    fitter = Fitter(windows, usual, limit_sigma, jobs)
    sites = fitter.scan(usual, bank)
    mixed = np.logaddexp(
        log_evidence(sites, usual) + np.log(1 - usual.odd_share),
        log_evidence(sites, odd_population(family)) + np.log(usual.odd_share),
    )
    return Weighed(fitter, bank, sites, mixed)
