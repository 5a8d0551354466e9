"""How well a sample that is not yet observed would measure R_x."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.infer.comparison import choose_outcome, require_both_classes
from eexsim.infer.posterior import CountLikelihood, Posterior
from eexsim.infer.response import Response
from eexsim.infer.settings import RateSettings
from eexsim.infer.trials import Trials, class_shares


def expected_posteriors(
    trials: Trials, n: float, r_values: Iterable[float], settings: RateSettings
) -> list[Posterior]:
    """For each true R_x, the posterior of `n` analysed supernovae with just the expected counts."""
    require_both_classes(trials)
    response = Response.measure(trials, choose_outcome(settings.statistic, trials), settings.seed)
    posteriors = []
    for r_true in r_values:
        if not (0 <= r_true <= 1 and n >= 0):
            raise EexsimError(f"expected 0 <= R_x <= 1 and n >= 0, not {r_true} and {n}")
        rates = np.array([1 - r_true, r_true]) @ class_shares(trials.groups) @ response.central
        posteriors.append(CountLikelihood(response, n * rates / rates.sum()).fit(settings))
    return posteriors


def expected_width(
    campaign: pd.DataFrame,
    n: float,
    r_true: float,
    statistic: str = "best",
    mix: str = "marginalise",
) -> float:
    """The full width of the 68% interval that `n` analysed supernovae would give at `r_true`.

    It includes the campaign's Monte Carlo error and, unless `mix` is `fixed`, the unknown mix of
    families. The prior alone gives 0.68, which is also the answer if the campaign has no analysed
    injection of one class.
    """
    settings = RateSettings.parse({"statistic": statistic, "mix": mix})
    trials = Trials.of(campaign)
    if len(np.unique(trials.has_excess[trials.group])) < 2:
        return 0.6826
    return expected_posteriors(trials, n, [r_true], settings)[0].width68
