"""The kernel against plain numpy: its derivatives, and its evidence by importance sampling."""

import numpy as np
import pytest
from made_up import salt_supernova
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, multivariate_t, norm

from eexsim.rise import laplace, shapes
from eexsim.rise.bank import make_bank
from eexsim.rise.fitter import Fitter
from eexsim.rise.locate import locate
from eexsim.rise.population import default_population, log_evidence
from eexsim.rise.prepare import prepare
from eexsim.rise.visits import collect_visits
from eexsim.rise.window import NO_PARAMETER, loosen_bands

BANK = make_bank()


@pytest.fixture(scope="module")
def prepared():
    (visits,) = collect_visits(salt_supernova(bump=0.06, days=np.arange(-50, 30)), (3000, 9000))
    return prepare([visits], [locate(visits)], [""], 5.0)[0]


def cost(fitter, parameters):
    """Minus the log likelihood with the ties, for each supernova of a fitter of copies."""
    batch, n = fitter.batch, len(fitter)
    each = np.column_stack([parameters.reshape(n, -1), np.zeros(n)])
    first, second, target, width = fitter.windows[0].ties.T
    assert NO_PARAMETER == -1
    ties = (each[:, first.astype(int)] - each[:, second.astype(int)] - target) / width
    pulls = ((batch.flux - fitter.model(parameters).total) / batch.error).reshape(n, -1)
    pull, core = np.abs(np.hstack([pulls, ties])), batch.core[0]
    tail = core**2 * (0.5 + np.log(np.maximum(pull, core) / core))
    return np.where(pull < core, pull**2 / 2, tail).sum(axis=1)


@pytest.mark.parametrize("family", [shapes.POWER_LAW, shapes.ROUNDED])
def test_the_gradient_is_that_of_the_plain_model(prepared, family):
    fitter = Fitter([loosen_bands(prepared.window, prepared.core)], default_population(family), 5.0)
    point = fitter.smooth.copy()
    point[shapes.N_SMOOTH : shapes.N_CORE] = BANK.mean[27, shapes.N_SMOOTH :]
    point += np.random.default_rng(0).normal(0, 0.01, len(point))
    space = laplace.make_space(fitter.batch)
    value = laplace.linearise(fitter.batch, 0, family, point, space)
    steps = 1e-6 * np.eye(len(point))
    numeric = [
        (cost(fitter, point - step) - cost(fitter, point + step))[0] / 2e-6 for step in steps
    ]
    assert value == pytest.approx(cost(fitter, point)[0], rel=1e-4)
    assert space.slope == pytest.approx(numeric, rel=2e-3, abs=0.02)


def test_bayes_factors_agree_with_importance_sampling(prepared):
    population, n = default_population(shapes.POWER_LAW), 6000
    fitter = Fitter([prepared.window], population, 5.0)
    sites = fitter.scan(population, BANK)
    found = log_evidence(sites, population)[0]
    copies = Fitter([prepared.window] * n, population, 5.0)

    def sampled(c):
        mode = fitter.solve(population, BANK, sites, np.array([c]))
        proposal = multivariate_t(
            mode, fitter.covariance(0, population, BANK, c, mode), df=8, seed=1
        )
        points = proposal.rvs(n)
        pulse = slice(shapes.N_SMOOTH, shapes.N_CORE)
        log_weight = norm(BANK.mean[c, pulse], BANK.width[c, pulse]).logpdf(points[:, pulse]).sum(1)
        shape_prior = multivariate_normal(population.mean, population.covariance)
        log_weight += shape_prior.logpdf(points[:, : shapes.N_SHAPE]) - proposal.logpdf(points)
        points[:, shapes.HEIGHT] *= c > 0
        return logsumexp(log_weight - cost(copies, points.ravel()))

    best = np.argsort(-found)[:3]
    exact = np.array([sampled(c) for c in best]) - sampled(0)
    assert exact.min() > 3
    assert found[best] - found[0] == pytest.approx(exact, abs=0.8)
