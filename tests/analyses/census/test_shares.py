import numpy as np
import pytest
from scipy.stats import beta

from eexsim.analyses.census import checks
from eexsim.analyses.census.shares import PRIOR, bins_above, draw_shares, share_above
from eexsim.rise.laplace import Sites
from eexsim.rise.population import default_population, draw_population
from eexsim.rise.shapes import N_CORE, N_SHAPE, POWER_LAW

HIGH = bins_above(0.05)
LEVELS = [0.16, 0.5, 0.84]


def known(n_high, n_low, n_unseen=0):
    """Likelihoods of supernovae that are surely above 5%, surely below, or not observed."""
    rows = [HIGH] * n_high + [~HIGH] * n_low + [np.ones(len(HIGH))] * n_unseen
    return np.array(rows, dtype=float)


@pytest.mark.parametrize(("n_high", "n_low", "n_unseen"), [(12, 48, 0), (12, 48, 300), (0, 40, 0)])
def test_known_labels_give_a_beta_posterior_whatever_is_unobserved(n_high, n_low, n_unseen):
    shares = draw_shares(known(n_high, n_low, n_unseen), np.random.default_rng(0), 3000)
    exact = beta(n_high + PRIOR[HIGH].sum(), n_low + PRIOR[~HIGH].sum())
    found = np.quantile(share_above(shares, 0.05), LEVELS)
    assert found == pytest.approx(exact.ppf(LEVELS), abs=0.1 * exact.std())


def test_the_population_is_recovered_from_noisy_shapes():
    rng, n, population = np.random.default_rng(0), 600, default_population(POWER_LAW)
    mean, covariance = population.mean + 0.1, population.covariance / 4
    error = np.sqrt(np.diag(covariance))
    mode = np.zeros((n, 1, N_CORE))
    mode[:, 0, :N_SHAPE] = rng.multivariate_normal(mean, covariance, n) + rng.normal(
        0, error, (n, N_SHAPE)
    )
    curvature = np.tile(np.diag(error**-2), (n, 1, 1, 1))
    sites, chain = Sites(np.zeros((n, 1)), np.zeros((n, 1, N_SHAPE)), curvature, mode), []
    for _ in range(200):
        population = draw_population(sites, np.arange(n), np.zeros(n, int), population, rng)
        chain.append([population.mean, np.sqrt(np.diag(population.covariance))])
    found = np.mean(chain[50:], axis=0)
    assert (np.abs(found[0] - mean) < 0.2 * error).all()
    assert found[1] == pytest.approx(error, rel=0.2)


def test_excesses_that_only_odd_supernovae_have_fail_a_check():
    likelihood, names = known(20, 180), [f"sn{k}" for k in range(200)]
    rng, index = np.random.default_rng(0), np.arange(200)
    assert checks.odd_peaks(likelihood, index % 10 == 0, names, rng).passed
    suspect = checks.odd_peaks(likelihood, index < 20, names, rng)
    assert not suspect.passed and suspect.shift[1] == pytest.approx(-0.1, abs=0.02)


def test_the_most_influential_supernovae_are_the_rare_excesses():
    found = checks.influence(
        known(3, 200), [f"sn{k}" for k in range(203)], np.random.default_rng(0)
    )
    assert found.passed and all(f"sn{k}," in found.detail for k in range(3))
