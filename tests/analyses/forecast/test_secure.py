"""The census's fit in a forecast: its sampling, its threshold and its width."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from eexsim.analyses.forecast.engine import ForecastEngine, add_host_noise, excess_mix
from eexsim.analyses.forecast.follow_up import alert_dates
from eexsim.analyses.forecast.in_advance import MockCensus
from eexsim.analyses.forecast.job import forecast
from eexsim.analyses.forecast.mocks import MockEngine, fit_chances
from eexsim.analyses.forecast.secure import ScoredMocks, passes
from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.analyses.forecast.spectroscopy import apply_typing
from eexsim.campaign.engine import Task, make_simulator
from eexsim.config import load_config
from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.rise.selection import WAVELENGTHS, select
from eexsim.rise.visits import collect_visits
from eexsim.workers import Workers

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

CONFIG = load_config("ztf-builtin", {"block_size": 120, "detector.methods": []})


@pytest.fixture(scope="module")
def injections():
    return make_simulator(CONFIG).block(0, 0)


def test_every_supernova_that_the_census_uses_may_be_fitted():
    engine = MockEngine(CONFIG, ForecastSettings())
    mocks = engine.inject(Task(0, 120))
    chances = fit_chances(mocks, engine.simulator.population, 0.05)
    assert chances[mocks.truth["has_excess"]].max() > 4 * chances[~mocks.truth["has_excess"]].max()
    assert chances[list(select(collect_visits(mocks.lightcurves, WAVELENGTHS), 5.0).used)].min() > 0
    assert chances.mean() == pytest.approx(0.05)


def test_the_threshold_passes_one_smooth_supernova_in_a_hundred():
    score, weight = np.random.default_rng(0).random((2, 250))
    passed = passes(score, weight)
    assert np.average(passed, weights=weight) == pytest.approx(0.01)
    assert score[passed > 0].min() > score[passed == 0].max()


def gaussian_scores(rng, n=900):
    """1,000 supernovae a year, of which a tenth each have an excess of 1 and of 3 sigma."""
    means = np.array([0.0, 1, 3])
    score = rng.normal(means[np.arange(n) % 3])
    likelihood = stats.norm.pdf(score, means[:, None])
    kinds = pd.DataFrame({"per_year": [800, 100, 100]})
    return ScoredMocks(kinds, likelihood / likelihood.mean(axis=0), score, np.arange(n) % 2)


def test_secure_excesses_are_unbiased_and_their_errors_are_their_scatter():
    rng = np.random.default_rng(0)
    runs = pd.DataFrame([gaussian_scores(rng).yields() for _ in range(30)])
    truth = 100 * stats.norm.sf(stats.norm.isf(0.01), loc=[3.0, 1.0]).sum()
    assert runs["secure_excesses"].mean() == pytest.approx(truth, rel=0.03)
    assert 0.6 < runs["secure_excesses"].std() / runs["secure_excesses_err"].mean() < 1.4
    assert runs["false_alarms"].mean() == pytest.approx(8)


def test_the_secure_excesses_have_the_configured_families_that_a_census_knows():
    weights = {"population.excess_weights": {"clump": 3, "parametric": 1}}
    mix = excess_mix(CONFIG.replace(weights), ForecastSettings())
    assert mix == ({"clump_builtin": pytest.approx(0.75), "parametric": pytest.approx(0.25)}, [])


def test_a_survey_that_the_published_cuts_reject_still_has_secure_excesses(tmp_path):
    changes = {"n": 600, "population.z_max": 0.03, "survey.plan.duration": 365}
    own = {"shells": 1, "fitted_share": 0.3, "durations": []}
    result = forecast("ls4", tmp_path, CONFIG, changes, settings=own, jobs=1)
    row = pd.read_csv(tmp_path / "forecast.csv").iloc[0]
    assert row["true_candidates"] == 0
    assert row["secure_excesses"] > 5 * row["secure_by_chance"]
    assert 0 < row["census_width"] < 0.68
    assert 0 < row["companion_upper95"] < 1
    assert result.limits["right_cause"].between(0, 1).all()
    assert result.by_family["secure_excesses"].sum() == pytest.approx(row["secure_excesses"])
    assert result.by_height["secure_excesses"].is_monotonic_decreasing


def test_mocks_are_added_until_the_target_error():
    config = CONFIG.replace({"n": 300, "survey.log": "ztf-ii-public", "population.z_max": 0.04})

    def searched(target):
        settings = ForecastSettings(shells=1, fitted_share=0.25, target_error=target)
        return MockCensus(config, settings, Workers(1), rough=True).take(to_target=True).searched

    plain = searched(1.0)
    before = plain.yields()
    longer = searched(0.9 * before["secure_excesses_err"] / before["secure_excesses"])
    assert len(longer.score) > len(plain.score)
    assert longer.yields()["census_supernovae"] == pytest.approx(before["census_supernovae"], 0.3)


def test_typing_keeps_the_brightest():
    table = pd.DataFrame({"peak_flux": magnitude_to_flux(np.array([19.0, 17, 20, 18]))})
    table = table.assign(per_year=10.0, status="analysed", stands_for=2.0, flag_best=True)
    for limits, typed in [
        ({"typing_magnitude": 19.5}, [True, True, False, True]),
        ({"typing_magnitude": 19.5, "typed_per_year": 20}, [False, True, False, True]),
    ]:
        left = apply_typing(table, ForecastSettings(**limits))
        assert (left["status"] == "analysed").tolist() == typed
        mocks = apply_typing(table.drop(columns="flag_best"), ForecastSettings(**limits))
        assert left["flag_best"].tolist() == (mocks["stands_for"] > 0).tolist() == typed


def test_host_noise_is_in_the_fluxes_and_in_their_errors(injections):
    plain = injections.lightcurves
    noisy = add_host_noise(plain, 3.0, 0.025, np.random.default_rng(0))
    early = plain.mjd < injections.truth["t_exp"].to_numpy()[plain.owner]
    assert np.std((noisy.flux / noisy.fluxerr)[early]) == pytest.approx(1, abs=0.05)
    ratio = pd.Series((noisy.fluxerr / plain.fluxerr) ** 2)[early].groupby(plain.owner[early])
    assert ratio.mean().mean() == pytest.approx(4, rel=0.25)


def test_follow_up_starts_after_the_alert(injections):
    plan = {"depth": {"sdssu": 22, "ztfg": 22}, "visits": 3, "delay": 0.5, "spacing": 2}
    curves, truth = ForecastEngine(CONFIG, ForecastSettings(follow_up=plan)).inject(Task(0, 120))
    alert = alert_dates(injections.lightcurves, truth["t_exp"].to_numpy())
    added = np.array(curves.bands)[curves.band] == "sdssu"
    reference = added & (curves.mjd < truth["t_exp"].to_numpy()[curves.owner])
    assert reference.sum() == truth["followed"].sum()
    assert set((curves.mjd - alert[curves.owner])[added & ~reference].round(3)) == {0.5, 2.5, 4.5}
    assert set(curves.owner[added]) <= set(np.flatnonzero(truth["followed"]))
    assert np.median(curves.n_points - injections.lightcurves.n_points) == 8
    assert np.median((curves.flux / curves.fluxerr)[added]) > 10


def test_a_dithered_lsst_light_curve_has_one_baseline_a_band_and_its_own_noise():
    changes = {"survey.log": "lsst-ocean", "survey.plan.duration": 365, "block_size": 60}
    curves = make_simulator(CONFIG.replace(changes | {"population.z_max": 0.2})).block(0, 0)[0]
    used = select(collect_visits(curves, WAVELENGTHS), 5.0).used.values()
    assert len(set(curves.chip[curves.owner == curves.n_points.argmax()])) > 5
    assert all(len(own.window.visits.groups) == len(own.window.visits.bands) for own in used)
    assert np.median([own.noise.scale[0] for own in used]) == pytest.approx(1, abs=0.1)


def test_saturated_exposures_are_lost(injections):
    left = ForecastEngine(CONFIG, ForecastSettings(saturation=17.5)).inject(Task(0, 120))
    faint = injections.lightcurves.flux < magnitude_to_flux(17.5)
    assert not faint.all()
    assert left.lightcurves.mjd.tolist() == injections.lightcurves.mjd[faint].tolist()
    assert left.truth["peak_flux"].max() > magnitude_to_flux(17.5)
