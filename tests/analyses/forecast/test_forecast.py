import json

import numpy as np
import pandas as pd
import pytest
from astropy.cosmology import FlatLambdaCDM
from scipy import integrate, stats

from eexsim.analyses.forecast.job import forecast
from eexsim.analyses.forecast.precision import posterior_widths
from eexsim.analyses.forecast.redshift import explosions_per_year, redshift_reach
from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.analyses.forecast.sweep import Sweep, sweep_points
from eexsim.analyses.forecast.wording import survey_answer, sweep_answer
from eexsim.analyses.forecast.yields import yields
from eexsim.campaign.runner import inject_and_detect
from eexsim.config import load_config
from eexsim.core.cosmology import Cosmology
from eexsim.surveys.load import load_survey

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

OPTIONS = ["--grid", "builtin", "--set", 'detector.methods=["salt","pl"]']
OPTIONS += ["--set", "forecast.shells=2", "--n", 120]


def test_counts_hold_the_area_the_rate_integral_and_time_dilation():
    cosmology = FlatLambdaCDM(70, 0.3)

    def per_deg2(z):
        volume = cosmology.differential_comoving_volume(z).to_value("Mpc3/deg2")
        return 2.43e-5 * (1 + z) ** 1.5 / (1 + z) * volume

    ours = explosions_per_year(0.1, 0.8, 9.6, ForecastSettings(), Cosmology())
    assert ours == pytest.approx(9.6 * integrate.quad(per_deg2, 0.1, 0.8)[0], rel=1e-5)


def test_deeper_surveys_reach_farther():
    def reach(log):
        return redshift_reach(load_config("ztf", {"survey.log": log}), ForecastSettings())

    assert 0.08 < reach("ztf-i-public") < 0.11
    assert 0.3 < reach("lsst-ocean") < 0.6 < reach("lsst-ocean-deep")


def coin_tosses(rng, n=4000):
    """1,000 supernovae a year, a fifth with an excess; half analysed; p_x = 0.3, p_0 = 0.05."""
    excess, analysed = np.arange(n) % 2 == 0, rng.random(n) < 0.5
    table = {
        "shell": 0, "z": 0.05, "t_exp": 0.0, "t_first_5sigma": 5.0, "n_5sigma": 9, "family": "a",
        "has_excess": excess,
        "status": np.where(analysed, "analysed", "no_coverage"),
        "flag_best": analysed & (rng.random(n) < np.where(excess, 0.3, 0.05)),
        "weight": 2000 / n,
        "per_year": np.where(excess, 400, 1600) / n,
    }  # fmt: skip
    return pd.DataFrame(table)


def test_yields_are_unbiased_and_their_errors_are_their_scatter():
    rng = np.random.default_rng(0)
    runs = pd.DataFrame([yields(coin_tosses(rng), "best") for _ in range(30)])
    truths = {"early_coverage": 500, "true_candidates": 30, "false_candidates": 20, "purity": 0.6}
    for name, truth in (truths | {"efficiency": 0.3, "false_positive_rate": 0.05}).items():
        pulls = (runs[name] - truth) / runs[f"{name}_err"]
        assert abs(pulls.mean()) < 0.6
        assert 0.65 < pulls.std() < 1.4


def test_the_counting_width_is_the_binomial_one():
    table = coin_tosses(np.random.default_rng(0), 200_000)
    widths = posterior_widths(table, 500, ForecastSettings(years=2), seed=0)
    expected = 2 * stats.binom.std(1000, 0.1) / 1000 / (0.3 - 0.05)
    assert widths["r_x_width_counting"] == pytest.approx(expected, rel=0.08)
    assert widths["r_x_width"] == pytest.approx(expected, rel=0.12)


def test_shells_agree_with_one_plain_campaign(tmp_path):
    changes = {"n": 1200, "population.z_max": 0.15, "detector.methods": []}
    own = {"forecast.r_x": 0.5, "forecast.rate_evolution": 0, "forecast.shells": 3}
    own |= {"forecast.fitted_share": 0}
    row = forecast("ztf-ii-public", tmp_path, "ztf-builtin", changes | own, jobs=1).table.iloc[0]
    assert row[["secure_excesses", "census_width"]].isna().all()  # not measured, which is not 0
    config = load_config("ztf-builtin", changes | {"survey.log": "ztf-ii-public"})
    share = (inject_and_detect(config, 1)["status"] == "analysed").mean()
    assert 0.05 < share < 0.5
    assert row["early_coverage"] / row["supernovae"] == pytest.approx(share, abs=0.05)


def test_a_sweep_holds_the_telescope_time():
    config = load_config("ztf", {"survey.log": "ztf-i-public", "survey.plan.duration": 60})
    points = {(p.trade, p.value): p for p in sweep_points(config, Sweep.parse("revisit=1,3,6"))}

    def seconds(config):
        log = load_survey(config.survey).logs[0]
        return len(log) * (log.plan.exposure_time + log.plan.overhead)

    for key in [("depth", 1), ("depth", 6), ("area", 1)]:
        assert seconds(points[key].config) == pytest.approx(seconds(config), rel=0.03)
    assert points["depth", 6].config.survey.plan["exposure_time"] == pytest.approx(70, rel=0.03)
    assert "no more sky" in points["area", 6].note


def forecast_rows(**columns):
    common = {"secure_excesses_err": 4.0, "false_alarms": 18.0, "census_width": 0.04, "z_max": 0.1}
    common |= dict.fromkeys(["companion_upper95", "companion_years"], np.nan)
    return pd.DataFrame(common | columns)


def test_the_answer_leads_with_the_best_survey_and_says_what_a_second_adds():
    table = forecast_rows(survey=["a", "a+b", "c"], secure_excesses=[40, 60, np.nan])
    answer = survey_answer(table, r_x=0.2, years=3)
    assert answer.startswith("If R_x is 20%, a+b finds 60 +- 4 secure excesses a year, beside 18")
    assert "to +-2.0 points in 3 years" in answer and "for c" not in answer
    assert answer.endswith("Adding b to a takes it from 40 +- 4 to 60 +- 4 a year.")
    assert "Adding" not in survey_answer(table.assign(z_max=[0.1, 0.2, 0.1]), 0.2, 1)
    slow = table.assign(companion_upper95=[0.6, 0.1, 0.1], companion_upper95_err=0.01)
    said = survey_answer(slow.assign(companion_years=np.nan), 0.2, 1)
    assert "No duration tried brings the limit down to 20% for a." in said
    limited = table.assign(companion_upper95=0.1, companion_years=[0.5, 0.25, np.nan])
    assert "20% of supernovae takes 0.5 yr for a, 0.25 yr for a+b." in survey_answer(
        limited, 0.2, 1
    )


def test_follow_up_is_forecast_beside_its_survey_and_dask_changes_nothing(scheduler):
    changes = {"n": 60, "detector.methods": [], "survey.plan.duration": 120}
    own = {"shells": 1, "follow_up": {"depth": {"sdssg": 22}, "visits": 2}}
    arguments = "ztf-ii-public", None, "ztf-builtin", changes
    local = forecast(*arguments, settings=own, jobs=1).table
    assert local["survey"].tolist() == ["ztf-ii-public", "ztf-ii-public+follow-up"]
    assert local["follow_ups"][0] == 0 < local["detected"][0] <= local["follow_ups"][1]
    remote = forecast(*arguments, settings=own, scheduler=scheduler).table
    pd.testing.assert_frame_equal(local, remote)


def test_cores_that_take_whole_surveys_change_nothing():
    changes = {"n": 40, "detector.methods": [], "survey.plan.duration": 60}
    own = {
        "settings": {"shells": 1, "fitted_share": 0},
        "sweep": "revisit=1,2,3,4",
        "trade": ["none"],
    }
    one, two = (forecast("ls4", None, "ztf-builtin", changes, jobs=jobs, **own) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.table, two.table)
    assert one.warnings == two.warnings


def test_a_sweeps_answer_counts_the_points_that_tie():
    table = forecast_rows(survey="a", trade="area", value=[1, 2, 3], secure_excesses=[50, 55, 20])
    answer = sweep_answer(table, "revisit", r_x=0.2, years=1)
    assert "With revisit = 2 (paid in area), a finds 55" in answer and "1 of 2 others tie" in answer


def test_the_command_works_offline_and_writes_one_report(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("EEXSIM_DATA_DIR", str(tmp_path))
    refused = cli("forecast", "ztf", "--out", tmp_path / "out")
    assert (refused.code, "--grid builtin" in refused.err) == (2, True)
    outcome = cli("forecast", "ztf", "lsst-ocean", "--out", tmp_path / "out", "-v", *OPTIONS)
    assert "builtin injected" in outcome.out
    table = pd.read_csv(tmp_path / "out/forecast.csv")
    assert table[["survey", "kind"]].values.tolist() == [["ztf", "log"], ["lsst-ocean", "plan"]]
    shells = pd.read_csv(tmp_path / "out/by_redshift.csv").groupby("survey", sort=False)
    assert shells["early_coverage"].sum().tolist() == pytest.approx(
        table["early_coverage"].tolist()
    )
    runs = json.loads((tmp_path / "out/summary.json").read_text())["runs"]
    assert [run["config"]["population"]["z_max"] for run in runs] == table["z_max"].tolist()
    assert "is a plan, not a log" in (tmp_path / "out/report.html").read_text()
    assert cli("forecast", "ztf", "--out", tmp_path / "out", *OPTIONS).code == 2


def test_a_sweep_is_one_command_and_one_figure(tmp_path, cli):
    sweep = ["--sweep", "revisit=1,8", "--trade", "none", "--z-max", 0.05, "--json"]
    outcome = cli("forecast", "ztf-i-public", "--out", tmp_path, *sweep, *OPTIONS)
    nightly, weekly = json.loads(outcome.out)["surveys"]
    assert nightly["early_coverage"] > 3 * weekly["early_coverage"]
    assert nightly["hours_per_year"] == pytest.approx(8 * weekly["hours_per_year"], rel=0.03)
    assert [path.name for path in (tmp_path / "figures").glob("*.png")] == ["sweep.png"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ztf", "--sweep", "revisit=1,2"], "exactly one cadence plan"),
        (["ls4", "--sweep", "revisit=1"], "two or more"),
        (["ls4", "--sweep", "revist=1,2"], "did you mean revisit"),
        (["ls4", "--trade", "area"], "belongs to a sweep"),
        (["ztf", "--opsim", __file__], "applies to none"),
        (["ztf", "--rx", 2], "r_x"),
        (["ztf", "--set", "forecast.follow_up.visits=2"], "bands and their depths"),
        (["ztf", "--set", "forecast.follow_up.depth={swift=20}"], "unknown band"),
        (["ztf", "--jobs", 1, "--scheduler", "tcp://127.0.0.1:1"], "exclude each other"),
        (["ztf", "--set", "forecast.method=dd"], "detector.methods"),
        (["ztf", "--set", "population.excess_fraction=0"], "--rx"),
    ],
)
def test_mistakes_stop_before_any_work(tmp_path, cli, arguments, message):
    outcome = cli("forecast", *arguments, "--out", tmp_path / "out", *OPTIONS)
    assert (outcome.code, message in outcome.err) == (2, True)
    assert not (tmp_path / "out").exists()
