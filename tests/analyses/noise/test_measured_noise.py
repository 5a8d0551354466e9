"""`eexsim noise` returns the settings that a simulation was made with."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eexsim.analyses.noise.estimators import fit_tails
from eexsim.analyses.noise.job import noise
from eexsim.campaign.engine import make_simulator
from eexsim.config import load_config
from eexsim.core.errors import EexsimError

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

OFFSETS = {"ztfg": -0.7, "ztfr": 0.2, "ztfi": -0.1}
TRUE = {
    "survey.depth_offsets": OFFSETS,
    "noise.depth_scatter": 0.15,
    "noise.outlier_fraction": 0.05,
    "noise.outlier_scale": 4.0,
    "noise.source_term": 0.2,
}


@pytest.fixture(scope="module")
def photometry():
    population = {
        "population.excess_fraction": 0,
        "population.smooth_weights": {"salt": 1},
        "population.days_before": 400,
        "block_size": 300,
    }
    return make_simulator(load_config("ztf-builtin", TRUE | population)).block(0, 0).lightcurves


def test_known_settings_come_back_as_a_configuration(photometry, tmp_path):
    changes = {"survey.depth_shift": 1.0, "population.salt.scatter": 0.2}
    result = noise(photometry, tmp_path, config=load_config("ztf-builtin", changes))
    config = load_config(tmp_path / "noise.toml")
    assert config.survey.depth_offsets == pytest.approx(OFFSETS, abs=0.02)
    assert config.survey.depth_shift == 0
    assert config.noise.depth_scatter == pytest.approx(0.15, abs=0.015)
    assert config.noise.outlier_fraction == pytest.approx(0.05, abs=0.008)
    assert config.noise.outlier_scale == pytest.approx(4, abs=0.4)
    assert config.noise.source_term == pytest.approx(0.2, abs=0.05)
    assert config == load_config("ztf-builtin", changes | result.changes)
    assert not any("correlation" in text or "match no" in text for text in result.warnings)
    assert json.loads((tmp_path / "summary.json").read_text())["n_epochs"] == len(result.epochs)


def test_gaussian_pulls_have_no_outliers_and_one_wild_pull_adds_few():
    pulls = pd.Series(np.random.default_rng(0).standard_normal(20_000), np.arange(20_000) // 200)
    assert fit_tails(pulls).fraction == 0
    pulls.iloc[0] = 1e6
    assert fit_tails(pulls).fraction < 0.001


def test_baseline_offsets_are_reported_as_correlated_noise(photometry):
    real = photometry.take(range(60))
    offset = np.random.default_rng(0).normal(0, 1, len(real))[real.owner] * real.fluxerr
    result = noise(replace(real, flux=real.flux + offset))
    assert any("correlation" in text for text in result.warnings)


def test_without_positions_only_the_tails_are_measured(photometry):
    real = photometry.take(range(60))
    result = noise(replace(real, meta=real.meta.assign(ra=np.nan)))
    assert "survey.depth_offsets" not in result.changes
    assert result.changes["noise.outlier_fraction"] > 0.02
    assert any("lack ra and dec" in text for text in result.warnings)


def test_upper_limits_give_depths_but_no_tails(photometry):
    real = photometry.take(range(60))
    faint = real.flux < 5 * real.fluxerr
    real = replace(real, flux=np.where(faint, 0, real.flux), is_limit=faint)
    result = noise(real)
    assert result.tails is None
    assert result.changes["survey.depth_offsets"]["ztfg"] == pytest.approx(-0.7, abs=0.03)


def test_photometry_without_a_baseline_is_refused(photometry):
    with pytest.raises(EexsimError, match="forced photometry"):
        noise(photometry.take(range(10)), days_before_peak=2000)


def test_real_forced_photometry_is_shallower_than_the_log(cli, real_data, tmp_path):
    outcome = cli("noise", real_data("formats/zfps"), "--out", tmp_path, "--json")
    changes = json.loads(outcome.out)["changes"]
    other_files = {"ztfg": -0.40, "ztfr": -0.33, "ztfi": -0.41}
    assert changes["survey.depth_offsets"] == pytest.approx(other_files, abs=0.15)
    assert changes["noise.depth_scatter"] == pytest.approx(0.26, abs=0.05)
