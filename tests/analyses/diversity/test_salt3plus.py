import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sncosmo
from diversity_samples import best_observed, salt_config
from made_up import from_rows
from salt3plus_surfaces import REFERENCE, coarse_salt3, differences, made_up_salt3plus

from eexsim.analyses.diversity.fitted import fit_sample
from eexsim.analyses.diversity.templates import component_likelihood as likelihood
from eexsim.analyses.diversity.templates import job as template
from eexsim.analyses.diversity.templates.second_component import learn_second_component
from eexsim.config import load_config
from eexsim.core.errors import EexsimError
from eexsim.detect.settings import DetectorSettings
from eexsim.models.salt import load_salt
from eexsim.photometry.bands import standard_blue

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    made_up_salt3plus().write_folder(root / "plus")
    coarse_salt3().write_folder(root / "base")
    return root


def inject(models, x2_sigma, drawn, kept):
    config = salt_config(
        population__salt={"model": str(models / "plus"), "x2_sigma": x2_sigma, "alpha2": 0.06},
        detector__salt_fit__model=str(models / "plus"),
    )
    return config, best_observed(config, drawn, kept)


@pytest.fixture(scope="module")
def learnt(models):
    config, (lightcurves, truth) = inject(models, 1, 1200, 200)
    template.learn(lightcurves, models / "learnt", config=config, base=str(models / "base"))
    config = load_config(models / "learnt" / "config.toml")
    fits = fit_sample(lightcurves, config.detector).fits.assign(true_x2=truth["true_x2"])
    return config, fits[fits["status"] != "no_coverage"].dropna(subset="x2")


def test_flux_errors_and_fits_match_saltshaker(models):
    found = differences(models / "plus", json.loads(REFERENCE.read_text()))
    assert found.pop("fitted parameters, in sigma") < 0.25
    assert max(found.values()) < 0.015


def test_a_negative_model_is_fitted_as_zero(models):
    model, days = load_salt(str(models / "plus")), np.arange(-19.0, 30)
    mjd, band = np.repeat(59000 + days, 2), np.tile([0, 1], len(days))
    true = {"t0": 59000, "x0": 0.01, "x1": -3.0, "c": 0.0, "z": 0.03}
    bands = ("ztfg", "ztfr")
    flux = model.flux(**true, offsets=np.array([0, len(mjd)]), mjd=mjd, band=band, bands=bands)
    assert flux.min() < -5
    curve = from_rows(mjd, np.take(bands, band), np.maximum(flux, 0), 1.0, z=0.03)
    salt_fit = {"model": model.name, "phases": (-20, 40), "model_covariance": False}
    detector = DetectorSettings.parse({"salt_fit": salt_fit})
    assert fit_sample(curve, detector).fits["chi2"][0] < 0.1
    assert fit_sample(replace(curve, edition=2), detector).fits["chi2"][0] > 10


def test_marginal_likelihood_matches_a_dense_gaussian():
    from scipy.stats import multivariate_normal

    rng = np.random.default_rng(0)
    jacobian, basis, residual = (
        rng.normal(size=(12, 4)),
        rng.normal(size=(12, 3)),
        rng.normal(size=12),
    )
    noise, (mean, component) = np.diag(rng.uniform(0.5, 2, 12)) + 0.1, rng.normal(size=(2, 3))
    entries = likelihood.project(residual, jacobian, basis, noise)
    projections = likelihood.Projections(*(entry[None] for entry in entries))
    free, shape = noise + 1e6 * jacobian @ jacobian.T, basis @ component
    expected = multivariate_normal(basis @ mean, free + np.outer(shape, shape)).logpdf(residual)
    expected -= multivariate_normal(0 * residual, free).logpdf(residual)
    assert likelihood.log_likelihoods(projections, mean, component)[0] == pytest.approx(
        expected, 1e-4
    )


def test_learnt_component_recovers_x2(learnt):
    _, fits = learnt
    assert fits["x2"].corr(fits["true_x2"]) > 0.9
    assert np.polyfit(fits["x2"], fits["true_x2"], 1)[0] == pytest.approx(1, abs=0.15)


def test_learnt_component_meets_the_definitions(learnt, models):
    config, fits = learnt
    model = load_salt(config.detector.salt_fit.model)
    assert np.array_equal(model.seds.flux[:2], load_salt(str(models / "base")).seds.flux)
    m0, _, m2 = model.seds.band_flux(standard_blue())
    assert abs(np.interp(0, model.seds.phase, m2 / m0.max())) < 1e-4
    assert np.interp(15, model.seds.phase, m2) > 0
    assert fits["x2"].var() + (fits["x2_err"] ** 2).mean() == pytest.approx(1, abs=0.15)
    assert fits[["x1", "c"]].corrwith(fits["x2"]).abs().max() < 0.1
    assert sncosmo.SALT3Source(config.detector.salt_fit.model).maxphase() == 50


def test_no_component_is_claimed_where_there_is_none(models):
    config, (lightcurves, _) = inject(models, 0, 500, 100)
    detector = config.detector.replace({"salt_fit.model": str(models / "base")})
    sample = fit_sample(lightcurves, detector)
    assert "does not establish" in learn_second_component(sample).warnings[0]
    with pytest.raises(EexsimError, match="needs 20 well-observed"):
        learn_second_component(sample.take(np.arange(100) < 5))
    with pytest.raises(EexsimError, match="Use salt3"):
        learn_second_component(replace(sample, detector=config.detector))


def test_tripp_recovers_the_injected_population_with_x2(models):
    config, (lightcurves, _) = inject(models, 1, 3000, 1500)
    fits = template.fit(lightcurves, config=config)
    assert fits.summary()["config"]["detector"]["salt_fit"]["x1_prior"] == 1
    result = template.standardise(fits, settings={"to_cmb_frame": False})  # mocks have no dipole
    true, found = (
        pd.Series(s.model_dump()) for s in (config.population.salt, result.population.salt)
    )
    for name in ("abs_mag", "alpha", "alpha2", "beta"):
        assert abs(found[name] - true[name]) < 3.5 * result.fit.errors[name] < 0.12
    assert found["x2_sigma"] == pytest.approx(1, abs=0.1)
    for name in ("c_mean", "c_sigma", "c_tau", "scatter"):
        assert found[name] == pytest.approx(true[name], abs=0.02)
    assert np.allclose(found["x1_modes"], true["x1_modes"], atol=0.2)
