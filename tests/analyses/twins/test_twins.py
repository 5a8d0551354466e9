"""`eexsim twins`, with simulated supernovae as the real ones."""

import json

import numpy as np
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
from eexsim.analyses.twins.learning import SamplePopulation
from eexsim.campaign.engine import Engine, Task
from eexsim.config import load_config
from eexsim.core.errors import EexsimError
from eexsim.infer.excess_fraction import infer_rate
from eexsim.infer.settings import RateSettings
from eexsim.photometry.writer import write_lightcurves
from eexsim.rise.population import default_population
from eexsim.rise.stored import POPULATION_FILE, population_text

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
    return load_config("ztf-builtin", QUICK | {"n": 2000})


@pytest.fixture(scope="module")
def mock(config):
    engine = Engine(config.replace({"population.excess_fraction": TRUE_FRACTION, "seed": 5}))
    injections = engine.inject(Task(0, 1200))
    return injections.lightcurves, engine.run(Task(0, 1200), injections).table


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
    r_x = infer_rate(made, blind, RateSettings(), with_variants=False).r_x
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
    assert any("twins are models, as population.smooth_w" in text for text in summary["warnings"])
    assert any("detections only" in text for text in summary["warnings"])
    assert len(pd.read_csv(tmp_path / "out/twins.csv")) == 400
    assert pd.read_csv(tmp_path / "out/efficiencies.csv")["n_twins"].sum() == 400
    assert "Each supernova" in (tmp_path / "out/report.html").read_text()
    assert "not empty" in cli(*arguments).err
    assert "no effect" in cli(*arguments, "--set", "survey.depth_shift=1").err


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"n": 2}, {}, "raise --n"),
        ({}, {"z_min": 0.5}, "none can be twinned"),
        ({}, {"census": "folder"}, "smooth_weights needs whole models"),
    ],
)
def test_hopeless_requests_are_refused(config, mock, changes, options, message):
    with pytest.raises(EexsimError, match=message):
        twins(mock[0].take(range(20)), config=config.replace(changes), **options)


def test_a_sample_that_fails_cuts_which_its_twins_pass_is_reported():
    assert not CutCheck(137, 140.0, 5.0).warnings
    assert "twins predict 200" in CutCheck(137, 200.0, 5.0).warnings[0]


LEARNING = {"n": 600, "detector.methods": ["score"], "population.excess_weights": {"parametric": 1}}


def test_by_default_the_sample_teaches_its_twins_and_the_answer_is_one_interval(mock, tmp_path):
    real = mock[0].take(np.flatnonzero(mock[1]["status"] == "analysed")[:60])
    truth = mock[1].set_index("name")["has_excess"][real.meta["name"]].mean()
    result = twins(real, tmp_path, config=load_config("ztf-builtin", LEARNING), jobs=1)
    low, high = result.rate.r_x_wide.values()
    assert 0.05 < low < truth < high < 0.7
    assert "5% of peak" in result.answer() and "pulses" in result.answer()
    assert "arrow" not in str(result) and result.rate.settings.statistic == "score"
    assert set(result.table["family"]) == {"learned", "low excess", "parametric"}
    rates = pd.read_csv(tmp_path / "detector_rates.csv")
    assert set(rates["split"]) == {"all", "redshift", "cadence"}
    by_class = rates.query("family == 'all' and method == 'score'").groupby(["has_excess", "split"])
    assert by_class["flagged"].max()[False].max() < by_class["flagged"].min()[True].min()


def test_a_census_gives_the_rises_and_is_shown_if_it_disagrees(mock, tmp_path):
    (tmp_path / POPULATION_FILE).write_text(population_text([default_population(0)]))
    theirs = {"quotable": True, "r_x_lasting_above": {"0.1": {"lo95": 0.0, "hi95": 0.01}}}
    (tmp_path / "summary.json").write_text(json.dumps(theirs))
    lit = (mock[1]["status"] == "analysed") & mock[1]["has_excess"]
    config = load_config("ztf-builtin", LEARNING | {"n": 300})
    result = twins(
        mock[0].take(np.flatnonzero(lit)[:20]), config=config, census=tmp_path, height=0.1
    )
    assert set(result.table["model"][result.table["family"] == "learned"]) == {"rise 1"}
    assert result.summary()["census"].startswith("0% to 1%")
    assert any("disagrees" in text and "flashes" in text for text in result.warnings)


def test_a_sample_too_small_to_teach_gets_models_and_no_lower_limit(mock):
    real = mock[0].take(np.flatnonzero(mock[1]["status"] == "analysed")[:3])
    result = twins(real, config=load_config("ztf-builtin", LEARNING | {"n": 90}), effort=0.01)
    assert any("models' rises and noise, since" in text for text in result.warnings)
    assert result.rate.r_x_wide["lo95"] == 0 and "learned" not in set(result.table["family"])


def test_many_supernovae_with_unmeasured_noise_are_reported():
    learned = SamplePopulation([], dict.fromkeys("abc"))
    assert not learned.warnings(pd.Series(list("abc")))
    assert "leave out 1 of the 4" in learned.warnings(pd.Series(list("abcd")))[0]
