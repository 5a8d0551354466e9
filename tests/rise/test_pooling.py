"""The statistics of a sample, on tables whose posterior has a closed form."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, binom

from eexsim.models.families.generic import GENERIC, coarse_family
from eexsim.rise.evidence import EvidenceTable
from eexsim.rise.pooling import mixture, r_x
from eexsim.rise.pooling.merging import Merger
from eexsim.rise.pooling.pool import Question
from eexsim.rise.pooling.profile import Profile
from eexsim.rise.pooling.share import (
    SHARES,
    before_absorption,
    family_interval,
    interval,
    profile_share,
    quantiles,
)
from eexsim.rise.population import N_VARYING, default_population
from eexsim.rise.shapes import EARLY, N_SHAPE, POWER_LAW
from eexsim.rise.sites import Sites

USUAL, POINTS = default_population(POWER_LAW), coarse_family().points
WIDTH = np.sqrt(np.diag(USUAL.covariance))
HIGH = np.append(False, POINTS["height_from"] >= 0.05)


def merger(constant, shapes=None, error=1.0, shift=0.0):
    """Supernovae whose `shapes` are measured to `error` widths; an excess moves one by `shift`."""
    n = constant.shape[1]
    precision = np.diag((error * WIDTH) ** -2.0) * (shapes is not None)
    origin = np.tile(USUAL.mean, (n, 1)) if shapes is None else shapes
    gradient = np.zeros((len(constant), N_SHAPE, n), np.float32)
    gradient[1:, EARLY] = -precision[EARLY, EARLY] * shift * WIDTH[EARLY]
    constant = constant - 0.5 * (shift / error) ** 2 * (np.arange(len(constant)) > 0)[:, None]
    curvature = np.repeat(precision[..., None], n, axis=2)
    sites = Sites(constant.astype(np.float32, "C"), gradient, curvature, origin.T.copy())
    odd = sites.constant - 30 * (shapes is not None)
    return Merger(EvidenceTable(coarse_family(), sites, odd), USUAL)


def known(n_high, n_low, n_unseen=0):
    """Supernovae that are surely above 5%, surely below, or not observed."""
    columns = [HIGH] * n_high + [~HIGH] * n_low + [np.ones(len(HIGH))] * n_unseen
    return merger(np.where(np.transpose(columns), 0.0, -50.0))


@pytest.mark.parametrize(("n_high", "n_low", "n_unseen"), [(12, 48, 0), (12, 48, 200), (0, 40, 0)])
def test_known_labels_give_the_exact_posterior_whatever_is_unobserved(n_high, n_low, n_unseen):
    chain = mixture.Mixture(known(n_high, n_low, n_unseen))
    draws = chain.sample(500, np.random.default_rng(0))
    found = draws.total(r_x.above(chain.kinds, [0.05]))[:, 0]
    # Given how many kinds are high, the share is a beta variable.
    high = np.arange(mixture.N_KINDS + 1) * mixture.KIND_COUNT + 1e-9
    low = mixture.SMOOTH_COUNT + high[::-1]
    prior = binom(mixture.N_KINDS, POINTS["weight"] @ HIGH[1:]).pmf(np.arange(len(high)))
    weight = prior * beta(high, low).pdf(0.5) / beta(high + n_high, low + n_low).pdf(0.5)
    for level in (0.5, 0.84, 0.95):
        below = beta(high + n_high, low + n_low).cdf(np.quantile(found, level))
        assert np.average(below, weights=weight) == pytest.approx(level, abs=0.04)
    posterior = chain.responsibility(draws)
    assert (HIGH @ posterior)[: n_high + n_low] == pytest.approx(
        [1] * n_high + [0] * n_low, abs=1e-6
    )


@pytest.mark.parametrize(("n_high", "n_low"), [(12, 48), (0, 40), (40, 0)])
def test_a_share_with_known_labels_has_a_beta_posterior(n_high, n_low):
    table = known(n_high, n_low, 50)
    curve = profile_share(table.smooth(), table.points(HIGH[1:]), table.smooth(), USUAL)
    levels, exact = [0.025, 0.5, 0.95], beta(n_high + 1, n_low + 1)
    assert quantiles(curve, levels) == pytest.approx(exact.ppf(levels), abs=0.003)
    share = interval([curve])
    assert share.lo95 <= n_high / (n_high + n_low) <= share.hi95


def test_the_wider_form_sets_the_limit():
    narrow, wide = (n * np.log(1 - SHARES + 1e-12) for n in (100, 20))
    assert interval([narrow, wide]).upper95 == pytest.approx(beta(1, 21).ppf(0.95), abs=0.002)


def test_a_family_that_is_barely_excluded_in_all_supernovae_has_no_limit():
    weak, strong = -3.0 * SHARES, -60.0 * SHARES
    assert interval([weak]).upper95 < 0.8 and family_interval([weak]).upper95 == 1
    assert family_interval([strong]).upper95 == pytest.approx(interval([strong]).upper95, rel=0.01)


def test_a_limit_on_long_tails_is_the_share_that_would_look_like_it():
    true = np.array([0.01, 0.3, 1.0])
    assert before_absorption(true / (1 + true)) == pytest.approx(true)
    assert before_absorption(np.array([0.6, 1.0])) == pytest.approx(1)
    assert before_absorption(true, tailed=0.0) == pytest.approx(true)


def measured_shapes(n, error, seed=0):
    rng, varies = np.random.default_rng(seed), np.arange(N_SHAPE) < N_VARYING
    truth = replace(
        USUAL, mean=USUAL.mean + 0.5 * WIDTH, covariance=np.diag((WIDTH * (1 - 0.2 * varies)) ** 2)
    )
    shapes = rng.multivariate_normal(truth.mean, truth.covariance, n)
    return truth, shapes + error * WIDTH * rng.standard_normal(shapes.shape)


def test_the_population_is_recovered_from_noisy_shapes():
    truth, shapes = measured_shapes(600, 0.5)
    table = merger(np.zeros((len(HIGH), 600)), shapes, 0.5)
    drawn = mixture.Mixture(table).sample(40, np.random.default_rng(0)).populations[-1]
    for found in (Profile([table.smooth()], USUAL).held([1.0]), drawn):
        assert (found.mean - truth.mean) / WIDTH == pytest.approx(0, abs=0.2)
        assert np.diag(found.covariance) == pytest.approx(np.diag(truth.covariance), rel=0.3)


def test_an_excess_that_a_smooth_population_can_imitate_is_not_limited():
    table = merger(np.zeros((len(HIGH), 300)), measured_shapes(300, 0.5)[1], 0.5, shift=0.8)
    curve = profile_share(table.smooth(), table.points(), table.smooth(), USUAL)
    population = Profile([table.smooth()], USUAL).held([1.0])
    with_all = table.points().log_evidence(population) - table.smooth().log_evidence(population)
    assert with_all.sum() < -50  # a fixed population would exclude it
    assert interval([curve]).upper95 > 0.9


def test_no_limit_is_below_that_on_the_least_visible_duration():
    def limit(n):
        return [n * np.log(1 - SHARES + 1e-12)]

    cells = {
        (0.05, 0.07, 0.37): 8,
        (0.05, 0.07, 3.0): 60,
        (0.1, 0.14, 0.37): 30,
        (0.1, 0.14, 3.0): 200,
    }
    exclusion = r_x.exclusion_map(
        {Question(GENERIC, "cell", k): limit(n) for k, n in cells.items()}
    )
    draws = [np.full((100, 2), 0.001)]
    every, lasting = (r_x.r_x_interval(draws, exclusion, [0.05, 0.1], d, 300) for d in (0.0, 1.0))
    expected = beta(1, np.array([[9, 31], [61, 201]])).ppf(0.95)
    assert pd.concat([every, lasting])["upper95"].to_numpy() == pytest.approx(
        expected.ravel(), abs=0.003
    )
    assert (every["lo95"] == 0).all()


def test_the_map_allows_for_what_the_smooth_rises_take_of_a_long_tail():
    curve = [10 * np.log(1 - SHARES + 1e-12)]
    cells = {Question(GENERIC, "cell", (0.05, 0.07, duration)): curve for duration in (3.0, 7.8)}
    short, long = r_x.exclusion_map(cells)["share_upper95"]
    assert short == pytest.approx(beta(1, 11).ppf(0.95), abs=0.003)
    assert long / (1 + long) == pytest.approx(short)
