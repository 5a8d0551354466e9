"""`eexsim twins`, with simulated supernovae as the real ones."""

import json

import pandas as pd
import pytest

from eexsim.analyses.twins.injections import (
    CutCheck,
    can_be_twinned,
    check_cuts,
    detect_twins,
    make_twin_simulator,
)
from eexsim.analyses.twins.job import twins
from eexsim.analyses.twins.rates import infer_rate_from_twins
from eexsim.campaign.engine import Engine, Task
from eexsim.config import load_config
from eexsim.core.errors import EexsimError
from eexsim.infer.settings import RateSettings
from eexsim.photometry.writer import write_lightcurves

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

TRUE_FRACTION = 0.3
# Bright excesses on SALT light curves: quick to detect, and they constrain R_x well.
QUICK = {
    "population.smooth_weights": {"salt": 1},
    "population.excess_weights": {"parametric": 1},
    "population.parametric.amplitude": (0.15, 0.3),
    "population.z_max": 0.04,
    "detector.methods": ["salt"],
    "detector.min_methods": 1,
}


@pytest.fixture(scope="module")
def config():
    return load_config("ztf-builtin", QUICK | {"n": 4000})


@pytest.fixture(scope="module")
def mock(config):
    engine = Engine(config.replace({"population.excess_fraction": TRUE_FRACTION, "seed": 5}))
    injections = engine.inject(Task(0, 2000))
    return injections.lightcurves, engine.run(Task(0, 2000), injections).table


def test_a_known_fraction_is_recovered(config, mock):
    lightcurves, table = mock
    chosen = can_be_twinned(table)
    simulator = make_twin_simulator(config, lightcurves, table, chosen)
    made = detect_twins(config, simulator, jobs=1, progress=False)
    assert set(made["twin_of"]) == set(table["name"][chosen])
    assert "no_early_data" in set(table["status"][chosen]) & set(made["status"])
    cuts = check_cuts(made, table)
    assert cuts.predicted == pytest.approx(cuts.passed, rel=0.05)
    blind = table.drop(columns=["has_excess", "family", "model"])
    r_x = infer_rate_from_twins(made, blind, RateSettings(), with_variants=False).r_x
    assert r_x["lo95"] < TRUE_FRACTION < r_x["hi95"] < r_x["lo95"] + 0.25


def test_any_number_of_jobs_gives_the_same_twins(config, mock):
    config = config.replace({"n": 150, "block_size": 50})
    simulator = make_twin_simulator(config, *mock, can_be_twinned(mock[1]))
    serial, parallel = (detect_twins(config, simulator, jobs, False) for jobs in (1, 2))
    pd.testing.assert_frame_equal(serial, parallel, check_exact=True)
    assert serial["true_mu"].is_unique


def test_the_command_writes_its_results_and_warns_of_missing_non_detections(cli, mock, tmp_path):
    real = mock[0].take(range(40))
    real = real.keep_rows(real.flux > 5 * real.fluxerr)
    write_lightcurves(real.take(real.n_points > 0), tmp_path / "data")
    real.meta[["name", "z", "mwebv"]].to_csv(tmp_path / "catalog.csv", index=False)
    sets = ["detector.methods=['salt']", "population.smooth_weights={salt=1}"]
    sets += ["population.excess_weights={parametric=1}", "detector.min_methods=1"]
    arguments = ["twins", tmp_path / "data", "--catalog", tmp_path / "catalog.csv", "--n", 400]
    arguments += ["--config", "ztf-builtin", "--out", tmp_path / "out"]
    outcome = cli(*arguments, *(f"--set={text}" for text in sets), "--json")
    assert outcome.code == 0
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary == json.loads(outcome.out)
    assert any("detections only" in text for text in summary["warnings"])
    assert len(pd.read_csv(tmp_path / "out/twins.csv")) == 400
    assert pd.read_csv(tmp_path / "out/efficiencies.csv")["n_twins"].sum() == 400
    assert "Each supernova" in (tmp_path / "out/report.html").read_text()
    assert "not empty" in cli(*arguments).err
    assert "no effect" in cli(*arguments, "--set", "survey.depth_shift=1").err


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [({"n": 2}, {}, "raise --n"), ({}, {"z_min": 0.5}, "none can be twinned")],
)
def test_hopeless_requests_are_refused(config, mock, changes, options, message):
    with pytest.raises(EexsimError, match=message):
        twins(mock[0].take(range(20)), config=config.replace(changes), **options)


def test_a_sample_that_fails_cuts_which_its_twins_pass_is_reported():
    assert not CutCheck(137, 140.0, 5.0).warnings
    assert "twins predict 200" in CutCheck(137, 200.0, 5.0).warnings[0]
