"""`eexsim cadence`."""

import json

import pandas as pd
import pytest

from eexsim.analyses.forecast.cadence.candidates import candidates, only_plan
from eexsim.analyses.forecast.cadence.result import Cadences
from eexsim.analyses.forecast.cadence.settings import CadenceSettings
from eexsim.config import load_config

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

OPTIONS = ["--config", "ztf-builtin", "--jobs", 1, "--set", "survey.plan.duration=365"]


@pytest.mark.parametrize(
    ("survey", "sequences"),
    [("ztf-ii-public", {("g r",), ("g",), ("r",)}), ("ls4", {()})],
)
def test_the_default_candidates_suit_the_camera(survey, sequences):
    plan = only_plan(load_config("ztf", {"survey.log": survey}))
    tried = candidates(plan, CadenceSettings())
    assert {each["sequence"] for each in tried} == sequences
    assert len(tried) == 12 * len(sequences)


def test_every_plan_uses_the_hours_and_the_nightly_one_catches_most_young(tmp_path, cli):
    search = ["--hours", 100, "--revisits", "1,12", "--exposure-times", 30, "--bands", "g r"]
    small = [
        "--n",
        600,
        "--set",
        "forecast.shells=1",
        "--set",
        "population.z_max=0.04",
        "--set",
        "forecast.years=5",
    ]
    search += ["--limit-on", "companion:2e13", "--verbose"]
    outcome = cli("cadence", "ztf-ii-public", "--out", tmp_path, *search, *small, *OPTIONS)
    assert "the best plan for a limit on companion:2e13 is" in " ".join(outcome.out.split())
    assert "The best 2 of 2 plans for 100 hours" in outcome.out
    table = pd.read_csv(tmp_path / "cadences.csv")
    assert table["family_upper95"].is_monotonic_increasing
    assert table["hours_per_year"].tolist() == pytest.approx([100, 100], rel=0.05)
    nightly, sparse = table.sort_values("revisit").itertuples()
    assert sparse.area_deg2 == pytest.approx(12 * nightly.area_deg2, rel=0.2)
    shares = [row.infant_excesses / row.area_deg2 for row in (nightly, sparse)]
    assert shares[0] > 3 * shares[1]
    assert len(json.loads((tmp_path / "summary.json").read_text())["tried"]) == 2
    assert (tmp_path / "figures/trade-off.png").exists()


def test_an_ultraviolet_plan_is_ranked_by_its_limit_on_companions(tmp_path, cli):
    search = ["--hours", 500, "--revisits", 2, "--exposure-times", 900, "--n", 200, "--verbose"]
    small = ["--shells", 1, "--fitted-share", 0.3, "--set", "population.z_max=0.05"]
    outcome = cli("cadence", "ultrasat-low", "--out", tmp_path, *search, *small, *OPTIONS)
    assert "the best plan for a limit on companion:2e12 is" in " ".join(outcome.out.split())
    assert "limit, secure, young" in outcome.out


@pytest.mark.parametrize(
    ("error", "opening"), [(0.001, "With 100"), (0.02, "2 of 2 finalists tie")]
)
def test_a_tie_is_said_first(error, opening):
    plans = {"revisit": [1, 2], "area_deg2": 50, "exposure_time": 30, "bands": "g"}
    found = {"census_width": [0.1, 0.12], "census_width_err": error}
    table = pd.DataFrame(plans | found | {"infant_excesses": 5.0, "infant_excesses_err": 1.0})
    result = Cadences(table=table, tried=table, survey="a", hours=100, years=1, assumptions=())
    assert result.answer().startswith(opening)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ztf"], "exactly one cadence plan"),
        (["ls4", "--target-error", 0.5], "no effect on a cadence search"),
        (["ls4", "--revisits", "1,often"], "revisits"),
        (["ls4", "--limit-on", "giants"], "no family 'giants'"),
        (["ls4", "--bands", "g"], "fixed filters"),
        (["ztf-ii-public", "--bands", "g i*"], "filters with optional counts"),
        (["ls4", "--hours", 0.001, "--revisits", 1, "--exposure-times", 45], "raise --hours"),
    ],
)
def test_mistakes_name_their_cause(tmp_path, cli, arguments, message):
    outcome = cli("cadence", *arguments, "--out", tmp_path / "out", *OPTIONS[:4])
    assert (outcome.code, message in outcome.err) == (2, True)
    assert not (tmp_path / "out").exists()
