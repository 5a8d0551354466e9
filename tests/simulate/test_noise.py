import numpy as np
import pytest
from injecting import SALT_ONLY, model_flux, simulator
from scipy import stats

from eexsim.photometry.lightcurves import flux_to_magnitude, magnitude_to_flux
from eexsim.simulate.noise import add_noise, sky_noise
from eexsim.simulate.settings import NoiseSettings


def measure(flux, sky, n=200_000, **settings):
    rng = np.random.default_rng(3)
    return add_noise(rng, np.full(n, flux), np.full(n, sky), NoiseSettings(**settings))


@pytest.mark.parametrize("depth", [17.0, 20.5, 26.0])
def test_a_source_at_the_depth_is_five_sky_sigmas(depth):
    flux, sky = magnitude_to_flux(depth), sky_noise(depth)
    assert flux / sky == pytest.approx(5)
    assert flux / measure(flux, sky, 1)[1][0] == pytest.approx(5 / np.sqrt(1.025))


def test_bright_sources_have_poisson_errors():
    errors = [measure(flux, 1.0, 1)[1][0] for flux in (1e6, 4e6)]
    assert errors[1] / errors[0] == pytest.approx(2, rel=1e-3)


def test_calibration_adds_in_quadrature_and_is_not_quoted():
    flux, error = measure(150.0, 4.0, source_term=0, calibration=0.02)
    assert (error == 4).all()
    assert flux.mean() == pytest.approx(150, abs=0.04)
    assert flux.std() == pytest.approx(5, rel=0.01)  # 3, 4, 5


def test_outliers_give_the_tails_of_ztf_forced_photometry():
    flux, error = measure(0.0, 2.0, outlier_fraction=0.085)
    assert (error == 2).all()
    assert np.mean(flux < -3 * error) == pytest.approx(0.016, abs=0.001)
    assert np.mean(flux < -5 * error) == pytest.approx(0.005, abs=0.0005)


def test_pulls_of_injected_light_curves_are_standard_normal():
    sim = simulator({"noise.calibration": 0}, 500)
    injections = sim.block(2, 0)
    batch = injections.lightcurves
    pulls = (batch.flux - model_flux(sim, injections)) / batch.fluxerr
    assert stats.kstest(pulls, "norm").pvalue > 0.01


@pytest.mark.parametrize(("setting", "expected"), [(None, 0.26), (0.0, 0.0), (0.5, 0.5)])
def test_depths_scatter_about_the_log(setting, expected):
    sim = simulator(SALT_ONLY | {"noise.depth_scatter": setting, "noise.source_term": 0}, 300)
    batch, truth = sim.block(2, 0)
    first, last = (truth["t_exp"] + days * (1 + truth["z"]) for days in (-30, 65))
    logged = sim.survey.epochs(truth["ra"], truth["dec"], first, np.minimum(last, truth["t_end"]))
    offsets = flux_to_magnitude(5 * batch.fluxerr) - logged.depth
    assert offsets.mean() == pytest.approx(0, abs=0.01)
    assert offsets.std() == pytest.approx(expected, abs=0.01)
