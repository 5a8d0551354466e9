"""The posterior against closed forms and against brute force."""

import numpy as np
import pandas as pd
import pytest
from mock_tables import FIVE_GROUPS, campaign_table
from scipy import stats

from eexsim.infer.expected import expected_width
from eexsim.infer.posterior import CountLikelihood
from eexsim.infer.response import Response
from eexsim.infer.settings import RateSettings

LEVELS = {"lo95": 0.025, "lo68": 0.1587, "median": 0.5, "hi68": 0.8413, "hi95": 0.975}


def known_response(a, p, has_excess):
    """`a` and `p` have a row per group, and a column per replicate."""
    a, p = np.broadcast_arrays(np.reshape(a, (len(a), -1)), np.reshape(p, (len(p), -1)))
    groups = pd.DataFrame({"family": "any", "has_excess": has_excess, "share": 1.0})
    groups["share"] /= groups.groupby("has_excess")["share"].transform("sum")
    joint = np.stack([a * (1 - p), a * p], axis=-1)
    return Response(groups, joint.mean(axis=1), joint, np.ones(len(groups), bool))


def fit(response, k, n, **options):
    return CountLikelihood(response, np.array([n - k, k])).fit(RateSettings.parse(options))


def assert_quantiles(posterior, r, weight, tolerance=0.04):
    wanted = np.quantile(r, list(LEVELS.values()), weights=weight, method="inverted_cdf")
    found = [posterior.summary[name] for name in LEVELS]
    np.testing.assert_allclose(found, wanted, atol=tolerance * (wanted[-1] - wanted[0]))


@pytest.mark.parametrize(
    ("prior", "a", "b"), [("uniform", 1, 1), ("jeffreys", 0.5, 0.5), ("beta:2,20", 2, 20)]
)
@pytest.mark.parametrize(("k", "n"), [(0, 10), (30, 100), (800, 4000)])
def test_a_perfect_detector_gives_the_beta_posterior(prior, a, b, k, n):
    posterior = fit(known_response([1, 1], [0, 1], [False, True]), k, n, prior=prior)
    r = stats.beta(a + k, b + n - k).ppf((np.arange(2000) + 0.5) / 2000)
    assert_quantiles(posterior, r, np.ones(len(r)))


@pytest.mark.parametrize("k", [3, 13, 60])
def test_selection_and_false_positives_enter_as_in_the_formula(k):
    a0, ax, p0, px = 0.2, 0.6, 0.02, 0.12
    r = np.linspace(0, 1, 4001)
    chance = (r * ax * px + (1 - r) * a0 * p0) / (r * ax + (1 - r) * a0)
    posterior = fit(known_response([a0, ax], [p0, px], [False, True]), k, 645)
    assert_quantiles(posterior, r, stats.binom.pmf(k, 645, chance))


@pytest.mark.parametrize(("k", "n"), [(40, 645), (1240, 20_000)])
def test_mix_and_monte_carlo_error_are_marginalised_as_by_brute_force(k, n):
    rng, draws = np.random.default_rng(0), 400_000
    a = np.array([0.2, 0.4, 0.6, 0.5, 0.3])
    p = np.array([[0.005], [0.05], [0.02], [0.3], [0.1]]) * rng.lognormal(0, 0.25, (5, 400))
    r = rng.random((draws, 1))
    mixes = [(1 - r) * rng.dirichlet([1, 1, 1], draws), r * rng.dirichlet([1, 1], draws)]
    selected = np.hstack(mixes) * a
    chance = (selected * p[np.arange(5), rng.integers(400, size=(draws, 5))]).sum(axis=1)
    chance /= selected.sum(axis=1)
    log_like = k * np.log(chance) + (n - k) * np.log1p(-chance)
    posterior = fit(known_response(a, p, [False] * 3 + [True] * 2), k, n)
    assert_quantiles(posterior, r[:, 0], np.exp(log_like - log_like.max()), 0.06)


def test_a_fixed_mix_weights_the_families_by_their_selection():
    mixed = known_response([0.1, 0.5, 0.6], [0.08, 0.02, 0.3], [False, False, True])
    merged = known_response([0.3, 0.6], [0.03, 0.3], [False, True])
    assert fit(mixed, 60, 645, mix="fixed").summary == pytest.approx(fit(merged, 60, 645).summary)


def test_a_useless_detector_returns_the_prior():
    posterior = fit(known_response([0.3, 0.6], [0.1, 0.1], [False, True]), 60, 645)
    assert posterior.summary == pytest.approx(LEVELS | {"upper95": 0.95}, abs=0.02)


def test_the_expected_width_is_the_binomial_one_and_grows_with_every_unknown():
    rng = np.random.default_rng(1)
    groups = (("salt", False, 0.5, 0.02, 0), ("clump", True, 0.5, 0.42, 2))
    table = campaign_table(rng, 100_000, groups)
    width = expected_width(table, 1000, 0.2)
    assert width == pytest.approx(2 * np.sqrt(0.1 * 0.9 / 1000) / 0.4, rel=0.07)
    assert expected_width(table[:400], 1000, 0.2) > 1.4 * width
    assert expected_width(table[~table["has_excess"]], 1000, 0.2) == pytest.approx(0.68, abs=0.01)
    mixed = campaign_table(rng, 50_000, FIVE_GROUPS)
    assert expected_width(mixed, 5000, 0.2) > 2 * expected_width(mixed, 5000, 0.2, mix="fixed")
