import numpy as np
import pytest
from made_up import from_rows
from scipy.integrate import quad
from scipy.stats import multivariate_normal

from eexsim.rise.noise import follow_level, measure_noise
from eexsim.rise.robust import log_normaliser, weigh
from eexsim.rise.visits import collect_visits


@pytest.mark.parametrize("core", [1.7, 2.5])
def test_the_law_of_pulls_is_normalised(core):
    area = 2 * quad(lambda pull: np.exp(-weigh(pull, core)[0]), 0, np.inf)[0]
    assert np.log(area) == pytest.approx(log_normaliser(core), abs=1e-5)


def test_the_filter_gives_the_likelihood_of_a_random_walk():
    rng = np.random.default_rng(0)
    day, error = np.sort(rng.uniform(0, 30, 12)), rng.uniform(0.5, 2, 12)
    flux = rng.normal(0, error)
    covariance = 0.3 * np.minimum.outer(day, day) + np.diag((1.2 * error) ** 2)
    differences = np.diff(np.eye(12), axis=0)
    exact = multivariate_normal(cov=differences @ covariance @ differences.T).logpdf(np.diff(flux))
    found = follow_level(day, flux, error, flux[0], 100.0, 1.2, 0.3)[2]
    assert found - 11 / 2 * np.log(2 * np.pi) == pytest.approx(exact)


def baseline(rng, scale, walk, n=120):
    flux = rng.normal(0, scale, n) + np.cumsum(rng.normal(0, np.sqrt(walk), n))
    return collect_visits(from_rows(59000.3 + np.arange(n), "ztfg", flux, 1.0), (3000, 9000))[0]


def test_each_sample_has_its_own_noise_and_lends_it_to_those_without_a_baseline():
    rng = np.random.default_rng(1)
    visits = [baseline(rng, *kind) for kind in [(1, 0)] * 10 + [(2, 0.3)] * 10]
    until = ([130] * 9 + [-1]) * 2
    noise = measure_noise(visits, until, ["still"] * 10 + ["wandering"] * 10)
    scale, walk = np.transpose([(own.scale[0], own.walk[0]) for own in noise])
    assert scale == pytest.approx([1] * 10 + [2] * 10, rel=0.2)
    assert walk[:10].max() < 0.02 and 0.1 <= np.median(walk[10:]) <= 1 and walk[-1] >= 0.1
