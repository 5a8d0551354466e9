"""R_x from how young supernovae are when first detected (Magee et al. 2022, section 6.2).

An excess makes a supernova bright sooner, so more are found within 1, 2 or 3 d of explosion. The
paper sets the real supernovae's fitted ages against the injections' true ones. But the fit makes
young supernovae too old, with an excess or without (`age_errors`), which drags R_x down.
`consistent_fraction` therefore puts the injections through the same fit.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp, softmax, xlogy

from eexsim.analyses.diversity.magee.young_sample import AGE_BINS, AGE_EDGES
from eexsim.detect.table import is_analysed
from eexsim.infer import checks
from eexsim.infer.comparison import Comparison
from eexsim.infer.posterior import Posterior
from eexsim.infer.settings import RateSettings
from eexsim.infer.trials import numbers

_FRACTIONS = (np.arange(400) + 0.5) / 400
_DRAWS = 500, 4  # as draws and chains


@dataclass(frozen=True)
class AgeBins:
    """The outcome that places a supernova by an age at first detection."""

    column: str = "age"
    size: int = len(AGE_BINS)

    def place(self, table: pd.DataFrame) -> np.ndarray:
        return np.digitize(numbers(table, self.column), AGE_EDGES).astype(float)


def count_chances(chances: np.ndarray) -> np.ndarray:
    """P(N | data) of shape (bins, N), from each supernova's chance of being in each bin.

    This is the limit of the paper's 10,000 draws of every explosion time.
    """
    either = np.stack([1 - chances.T, chances.T], axis=2).clip(0, 1)
    return np.array([functools.reduce(np.convolve, pairs) for pairs in either])


def yields(injections: pd.DataFrame, weight: np.ndarray, column: str) -> np.ndarray:
    """(smooth or excess, bins): the chance that an explosion is counted at that age.

    `weight` is each injection's chance of being listed if it passes the cuts.
    """
    bins, excess = AgeBins(column), injections["has_excess"].to_numpy(bool)
    counted = is_analysed(injections) & np.isfinite(numbers(injections, column))
    cell = excess * bins.size + bins.place(injections).astype(int)
    totals = np.bincount(cell, weight * counted, 2 * bins.size).reshape(2, -1)
    return totals / np.bincount(excess, minlength=2)[:, None]


def paper_fraction(
    chances: np.ndarray, expected: np.ndarray, free_total: bool = False
) -> Posterior:
    """P(R | data) = prod_bins sum_N Poisson(N | (1 - R) smooth + R excess) P(N | data).

    `expected` holds the counts by bin if no supernova, and if every one, had an excess. The paper
    fixes their scale by its volumetric rate; `free_total` marginalises over it instead.
    """
    mixed = np.outer(1 - _FRACTIONS, expected[0]) + np.outer(_FRACTIONS, expected[1]) + 1e-12
    scaled = [mixed]
    if free_total:
        totals = len(chances) * np.exp(np.linspace(-4, 4, 17) / np.sqrt(len(chances)))
        scaled = [total * mixed / mixed.sum(axis=1, keepdims=True) for total in totals]
    observed, n = count_chances(chances), np.arange(len(chances) + 1)
    log_likelihoods = []
    for mean in scaled:
        poisson = xlogy(n, mean[..., None]) - mean[..., None] - gammaln(n + 1)
        log_likelihoods.append(logsumexp(poisson + xlogy(1, observed), axis=2).sum(axis=1))
    return _as_posterior(softmax(logsumexp(log_likelihoods, axis=0)))


def _as_posterior(probability: np.ndarray) -> Posterior:
    """Evenly spaced quantiles in the place of draws."""
    levels = (np.arange(np.prod(_DRAWS)) + 0.5) / np.prod(_DRAWS)
    edges = np.linspace(0, 1, len(probability) + 1)
    r_x = np.interp(levels, np.append(0, probability.cumsum()), edges).reshape(_DRAWS)
    shares = np.stack([1 - r_x, r_x], axis=2)
    return Posterior(shares, np.zeros(shares.shape, dtype=int), np.array([False, True]))


def consistent_fraction(
    injections: pd.DataFrame, sample: pd.DataFrame, settings: RateSettings
) -> tuple[Posterior, float, list[str]]:
    """The posterior from the fitted ages of both, its predictive p-value, and its warnings.

    The median fitted age is treated as any other statistic of `eexsim rate`: the likelihood is
    multinomial at the sample's size, and the mix of families is marginalised. The injections
    carry the errors of the explosion times, so nothing is left to marginalise per supernova.
    """
    comparison = Comparison.prepare(_fitted_only(injections), _fitted_only(sample), settings)
    likelihood = comparison.likelihood(AgeBins())
    posterior = likelihood.fit(settings)
    p_value = checks.goodness_of_fit(likelihood, posterior, settings.seed)
    warnings = checks.warnings_about_posterior(likelihood, posterior, p_value, settings)
    return posterior, p_value, warnings + checks.warnings_about_size(comparison.trials)


def _fitted_only(table: pd.DataFrame) -> pd.DataFrame:
    status = np.where(table["age"].notna(), table["status"], "no_age")
    return table.assign(status=status)


def age_errors(injections: pd.DataFrame) -> pd.DataFrame:
    """Fitted minus true age in days, for smooth and excess injections by their true age."""
    fitted = injections[injections["age"].notna()]
    true_bin = pd.Categorical.from_codes(AgeBins("true_age").place(fitted).astype(int), AGE_BINS)
    cells = fitted.assign(true_bin=true_bin, error=fitted["age"] - fitted["true_age"])
    errors = cells.groupby(["has_excess", "true_bin"], observed=True)["error"]
    spread = {"lo68": lambda e: e.quantile(0.1587), "hi68": lambda e: e.quantile(0.8413)}
    return errors.agg(n="size", median="median", **spread).reset_index()
