"""The evidence for an excess in one supernova alone, where no sample teaches a population."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from eexsim.rise.bank import N_FORMS, make_bank
from eexsim.rise.fitter import Fitter
from eexsim.rise.kernel import Sites
from eexsim.rise.population import default_population, log_evidence, odd_population
from eexsim.rise.window import Window

BANK = make_bank()
# Each bin up to 30% of the peak is equally likely, and each of the two above it a fifth as much.
_BIN_PRIOR = np.append(np.ones(BANK.bin.max() - 2), [0.2, 0.2])
LOG_PRIOR = np.append(0.0, np.log(_BIN_PRIOR / _BIN_PRIOR.sum() / N_FORMS)[BANK.bin[1:] - 1])


class Weighed(NamedTuple):
    """Fits in one smooth family. `log_evidence` is (supernovae, components)."""

    fitter: Fitter
    sites: Sites
    log_evidence: np.ndarray

    @property
    def log_bayes_factor(self) -> np.ndarray:
        """For an excess of any height, against none."""
        pulsed = logsumexp((self.log_evidence + LOG_PRIOR)[:, 1:], axis=1)
        return np.asarray(np.maximum(pulsed - self.log_evidence[:, 0], -20.0))


def weigh_windows(windows: Sequence[Window], family: int, limit_sigma: float) -> Weighed:
    """Every component's evidence under the default population."""
    usual = default_population(family)
    fitter = Fitter(windows, usual, limit_sigma)
    sites = fitter.scan(usual, BANK)
    mixed = np.logaddexp(
        log_evidence(sites, usual) + np.log(1 - usual.odd_share),
        log_evidence(sites, odd_population(family)) + np.log(usual.odd_share),
    )
    return Weighed(fitter, sites, mixed)
