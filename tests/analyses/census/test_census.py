"""The census from files to a report. scripts/validate_census.py does this on many more mocks."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from census_mocks import Recipe, make_mock

from eexsim import api
from eexsim.analyses.census.checks import Check
from eexsim.analyses.census.sample import name_samples, select
from eexsim.analyses.demo.census import mock_sample

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

QUICK = {"injections": 200, "sweeps": 40, "grid": "builtin"}


@pytest.fixture(scope="module")
def two_samples(tmp_path_factory):
    """A folder without excesses, and one in which 60% have one and the errors are too small."""
    root, truths = tmp_path_factory.mktemp("samples"), []
    for name, fraction, understated in (("calm", 0.0, 1), ("flashy", 0.6, 2)):
        mock = mock_sample(130, seed=understated, fraction=fraction)
        table = mock.lightcurves.to_frame()
        table = table.assign(name=name + table["name"], fluxerr=table["fluxerr"] / understated)
        truths.append(mock.truth.assign(name=name + mock.truth["name"], folder=name))
        (root / name).mkdir()
        table.to_csv(root / name / "photometry.csv", index=False)
        truths[-1][["name", "z", "mwebv"]].to_csv(root / name / "catalog.csv", index=False)
    result = api.census([root / "calm", root / "flashy"], root / "out", settings=QUICK, jobs=1)
    truth = pd.concat(truths).set_index("name").loc[result.supernovae["name"]].reset_index()
    return root / "out", result, truth.assign(height=truth["true_excess_amplitude"].fillna(0))


def test_a_known_fraction_is_recovered(two_samples):
    out, result, truth = two_samples
    summary = json.loads((out / "summary.json").read_text())
    above = summary["r_x_above"]["0.05"]
    true = (truth["height"][result.supernovae["status"] == "used"] > 0.05).mean()
    assert summary["quotable"] and above["constrained"] and summary["n_used"] > 80
    assert above["lo95"] < true < above["hi95"] and above["hi68"] - above["lo68"] < 0.16
    assert list(summary["r_x_above"]) == ["0.02", "0.05", "0.1"]
    assert summary["calibration"]["share_counted"] == pytest.approx(1, abs=0.08)


def test_each_supernova_gets_its_probability_height_and_first_light(two_samples):
    out, _, truth = two_samples
    table = pd.read_csv(out / "supernovae.csv")
    assert list(table.columns[:6]) == ["name", "z", "status", "p_excess", "height", "t_first"]
    assert len(table) == 260
    sure, calm = table["p_excess"] > 0.95, table["p_excess"] < 0.05
    assert sure.sum() >= 10 and (truth["height"][sure] > 0).mean() > 0.9
    assert (truth["height"][calm] > 0).mean() < 0.1
    assert (table["height"] / truth["height"])[sure].median() == pytest.approx(1, abs=0.15)
    assert (table["t_first"] - truth["t_exp"])[sure].abs().median() < 0.7


def test_the_samples_are_told_apart(two_samples):
    splits = two_samples[1].splits.query("height == 0.05").set_index(["by", "part"])
    assert splits.loc[("sample", "calm"), "lo95"] == 0
    assert splits.loc[("sample", "flashy"), "lo95"] > 0.3
    assert splits.loc["sample", "p_differ"].min() > 0.99 > splits.loc["z", "p_differ"].max()


def test_higher_injections_are_found_more_often(two_samples):
    result = two_samples[1]
    found = result.calibration.completeness.query("family == 'plain pulses'")["found"].to_numpy()
    assert found[0] < 0.2 and found[-1] > 0.5
    assert result.population["median"][0] == pytest.approx(18.5, abs=1.5)  # SALT2's rise time


def test_a_failed_check_comes_first_and_takes_the_number_away(two_samples, tmp_path):
    out, result, _ = two_samples
    assert "have an early excess above 5%" in (out / "report.html").read_text()
    broken = replace(
        result, checks=[*result.checks[1:], Check("convergence", False, "It <drifts>.")]
    )
    assert (
        not broken.summary()["quotable"] and not broken.summary()["checks"]["convergence"]["passed"]
    )
    assert str(broken).startswith("Do not quote") and "%" not in str(broken).split("\n\n")[0]
    page = (broken.write(tmp_path) / "report.html").read_text()
    assert "It &lt;drifts&gt;." in page.split("<figure")[0]


def test_the_result_does_not_depend_on_jobs(cli, tmp_path):
    mock = mock_sample(40, seed=3).lightcurves
    mock.to_frame().to_csv(tmp_path / "photometry.csv", index=False)
    mock.meta[["name", "z", "mwebv"]].to_csv(tmp_path / "z.csv", index=False)
    (tmp_path / "quick.toml").write_text("injections = 200\nsweeps = 40\ngrid = 'builtin'")
    given = tmp_path / "photometry.csv", "--catalog", tmp_path / "z.csv", "--z-max", 0.048
    outcome = cli(
        "census",
        *given,
        "--settings",
        tmp_path / "quick.toml",
        "--jobs",
        2,
        "--out",
        tmp_path / "o",
    )
    alone = api.census(given[0], catalog=given[2], z_max=0.048, settings=QUICK, jobs=1)
    assert outcome.code == 0 and "above_z_max" in outcome.out
    assert json.loads((tmp_path / "o/summary.json").read_text())["r_x_above"] == alone.r_x_above


@pytest.mark.parametrize(
    ("recipe", "truth"),
    [(Recipe(100, "nickel", fault="drift"), 0.0), (Recipe(100, "hsiao", "shell", 0.3), 0.3)],
)
def test_foreign_rises_on_real_baselines(real_data, recipe, truth):
    for folder in ("ztf-91bg", "turtls", "sncosmo"):
        real_data(folder)
    photometry, catalog = make_mock(recipe)
    result = api.census(photometry, catalog=catalog[["name", "z"]], settings=QUICK, jobs=1)
    above, limits = result.r_x_above["0.05"], result.families.set_index("family")["share_upper95"]
    assert above["lo95"] <= truth <= above["hi95"] < truth + 0.15
    assert limits["nickel"] == 1 and (limits["double_detonation"] < 0.25) == (truth == 0)


def test_every_input_gets_a_status():
    curves = mock_sample(60).lightcurves
    usual = select(curves, name_samples(curves, curves), None, 5.0).meta["status"]
    a, b, c, d = np.flatnonzero(usual == "used")[:4]
    meta = curves.meta.assign(type="SNIa-91bg-like")
    meta.loc[a, "z"], meta.loc[b, "type"] = np.nan, "SN IIb"
    peak = curves.mjd[np.where(curves.owner == d, curves.flux, -np.inf).argmax()]
    kept = (curves.owner != c) & ((curves.owner != d) | (curves.mjd < peak - 25))
    changed = replace(curves, meta=meta).keep_rows(kept)
    status = select(changed, name_samples(changed, changed), None, 5.0).meta["status"]
    assert list(status[[a, b, c, d]]) == ["no_redshift", "not_type_ia", "unreadable", "no_peak"]


def test_detections_alone_are_refused_and_with_their_limits_they_count():
    curves = mock_sample(60).lightcurves
    seen = curves.flux > 5 * curves.fluxerr
    with pytest.raises(api.EexsimError, match=r"detections only.*add the upper limits"):
        api.census(curves.keep_rows(seen))
    alerts = replace(curves, flux=curves.flux * seen, is_limit=~seen)
    assert len(select(alerts, name_samples(alerts, alerts), None, 5.0).prepared) >= 15


def test_the_demo_recovers_the_fraction_that_it_says_it_gave(cli, tmp_path):
    outcome = cli("demo", "--census", "--n", 150, "--out", tmp_path, "--jobs", 1)
    given = int(re.search(r"(\d+)% were given an excess", outcome.out)[1]) / 100
    above = json.loads((tmp_path / "summary.json").read_text())["r_x_above"]["0.05"]
    assert outcome.code == 0 and 0 < above["lo95"] < given < above["hi95"]
    assert "unreadable" not in outcome.out
