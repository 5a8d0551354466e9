"""The kernel against plain numpy, and the evidence table against importance sampling."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import prepared_supernova
from scipy.linalg import block_diag
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal, multivariate_t, norm

from eexsim.models.families.generic import generic_family
from eexsim.models.families.shocks import companion_family
from eexsim.rise import laplace, shapes
from eexsim.rise.anchors import channel_light
from eexsim.rise.evidence import SMOOTH, evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.population import default_population
from eexsim.rise.window import NO_PARAMETER, loosen_bands


def cost(fitter, parameters, light=0.0):
    """Minus the log likelihood with the ties, for each supernova of a fitter of copies."""
    batch, n = fitter.batch, len(fitter)
    each = np.column_stack([parameters.reshape(n, -1), np.zeros(n)])
    first, second, target, width = fitter.windows[0].ties.T
    assert NO_PARAMETER == -1
    ties = (each[:, first.astype(int)] - each[:, second.astype(int)] - target) / width
    pulls = ((batch.flux - light - fitter.model(parameters).total) / batch.error).reshape(n, -1)
    pull, core = np.abs(np.hstack([pulls, ties])), batch.core[0]
    tail = core**2 * (0.5 + np.log(np.maximum(pull, core) / core))
    return np.where(pull < core, pull**2 / 2, tail).sum(axis=1)


@pytest.mark.parametrize("form", [shapes.POWER_LAW, shapes.ROUNDED])
def test_the_gradient_is_that_of_the_plain_model(form):
    prepared = prepared_supernova(bump=0.06)
    fitter = Fitter([loosen_bands(prepared.window, prepared.core)], default_population(form), 5.0)
    point = fitter.smooth + np.random.default_rng(0).normal(0, 0.01, len(fitter.smooth))
    point[[shapes.EARLY_TERM, shapes.LATE_TERM, shapes.TERM_TILT]] = 0.5, 1.5, -1.0
    value = laplace.linearise(fitter.batch, 0, form, point, fitter.space)
    steps = 1e-6 * np.eye(len(point))
    numeric = [
        (cost(fitter, point - step) - cost(fitter, point + step))[0] / 2e-6 for step in steps
    ]
    assert value == pytest.approx(cost(fitter, point)[0], rel=1e-4)
    assert fitter.space.slope == pytest.approx(numeric, rel=2e-3, abs=0.02)


def sampled_evidence(table, row, copies):
    """Of the full model, with the onset and the scale among its parameters."""
    fitter, point = table.fitter, table.family.points.iloc[max(row - 1, 0)]
    window, population, rng = fitter.windows[0], fitter.population, np.random.default_rng(0)
    curves = channel_light(table.family, fitter.windows[0].visits, fitter.g_peak(0))
    curves = curves[:, int(point["shape"])] * (row != SMOOTH)
    light, mode = table.refit(np.array([row]))
    onset = table.onset[row, 0] if row != SMOOTH else shapes.time_at_tenth(mode) - point["lead"]
    mean, covariance = (
        np.append(mode, [onset, point["scale"]]),
        fitter.covariance(0, mode, fitter.less(light)),
    )
    covariance = block_diag(covariance, 0.3**2, point["scale_error"] ** 2)
    for _ in range(6):  # each round's draws improve the next one's proposal
        proposal = multivariate_t(mean, covariance, df=12)
        points = proposal.rvs(len(copies), random_state=rng)
        drawn, onset, scale = points[:, :-2], points[:, [-2]], points[:, [-1]]
        each = [np.interp(window.day - onset, table.family.seds.phase, c, 0) for c in curves]
        growth = np.exp(drawn - fitter.smooth)[:, shapes.N_CORE + window.channel]
        light = np.choose(window.channel, each) * scale * growth
        log_weight = (
            multivariate_normal(population.mean, population.covariance).logpdf(
                drawn[:, : shapes.N_SHAPE]
            )
            + norm(point["lead"], point["lead_error"]).logpdf(
                shapes.time_at_tenth(drawn) - onset[:, 0]
            )
            + norm(point["scale"], point["scale_error"]).logpdf(scale[:, 0])
            - cost(copies, drawn.ravel(), light.ravel())
            - proposal.logpdf(points)
        )
        weight = softmax(0.6 * log_weight)
        mean = weight @ points
        covariance = 0.3 * covariance + 0.7 * np.cov(points.T, aweights=weight)
    return logsumexp(log_weight)


@pytest.mark.parametrize(
    ("bump", "family", "rows"),
    [
        (0.06, generic_family, "height_from == 0.05 and duration == 1.9 and profile == 'bump'"),
        (0.0, companion_family, "separation == 2e13 and viewing_angle < 30 and lead == 4.5"),
    ],
)
def test_bayes_factors_agree_with_importance_sampling(bump, family, rows):
    window = prepared_supernova(
        bump=bump, sky=12.0 if bump else 40.0, days=np.arange(-50, 30, 2)
    ).window
    fitter = Fitter([window], default_population(shapes.POWER_LAW), 5.0)
    (table,) = evidence(fitter, [family()], discrepancy=0.0)
    found = pd.Series(table.sites.log_evidence(fitter.population)[:, 0])
    best = found[1 + table.family.points.query(rows).index].nlargest(2).index
    copies = Fitter([window] * 4000, fitter.population, 5.0)
    smooth, *exact = (sampled_evidence(table, row, copies) for row in (SMOOTH, *best))
    exact = np.array(exact) - smooth
    assert np.abs(exact).max() > 1
    assert (found[best] - found[SMOOTH]).to_numpy() == pytest.approx(exact, abs=0.7)


def test_sites_give_the_evidence_that_new_fits_would_under_another_population():
    usual, window = default_population(shapes.POWER_LAW), prepared_supernova(0.04, sky=8.0).window
    other = replace(usual, mean=usual.mean + 0.4 * np.sqrt(np.diag(usual.covariance)))
    other = replace(other, covariance=0.7 * usual.covariance)
    old, new = (
        evidence(Fitter([window], own, 5.0), [generic_family()])[0].sites.log_evidence(other)[:, 0]
        for own in (usual, other)
    )
    likely = new > new.max() - 5
    assert np.abs((old - old[SMOOTH]) - (new - new[SMOOTH]))[likely].mean() < 0.25
