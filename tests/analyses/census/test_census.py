"""The census from files to a report. scripts/validate_census.py does this on many more mocks."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from census_mocks import Recipe, make_mock
from made_up import write_bumps

from eexsim import api
from eexsim.analyses.census.checks import Check
from eexsim.analyses.census.families import choose_families
from eexsim.analyses.census.sample import choose, name_samples
from eexsim.analyses.demo.census import mock_sample

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

CONFIG = api.load_config()
QUICK = {"injections": 200, "sweeps": 40, "grid": "builtin"}


def test_a_known_fraction_is_recovered(two_samples):
    out, result, truth = two_samples
    summary = json.loads((out / "summary.json").read_text())
    above = summary["r_x_above"]["0.05"]
    true = (truth["height"][result.supernovae["status"] == "used"] > 0.05).mean()
    assert summary["quotable"] and above["constrained"] and summary["n_used"] > 80
    assert above["lo95"] < true < above["hi95"] and above["hi68"] - above["lo68"] < 0.16
    assert list(summary["r_x_above"]) == ["0.02", "0.05", "0.1"]
    lasting = summary["r_x_lasting_above"]["0.05"]
    assert (
        lasting.keys() == above.keys() and lasting["lo95"] < true < lasting["hi95"] <= above["hi95"]
    )
    assert "last a day or more" in summary["answer"] and "Red-giant companions" in summary["answer"]


def test_a_users_families_are_measured_beside_the_others(two_samples):
    out, result, truth = two_samples
    true = (truth["height"][result.supernovae["status"] == "used"] > 0).mean()
    families = pd.read_csv(out / "tables/families.csv", index_col="family")
    assert list(families.index) == [
        *("companion", "circumstellar", "double_detonation_builtin", "clump_builtin"),
        *("bumps", "towers"),
    ]
    bumps = families.loc["bumps"]
    assert bumps["detected"] and true / 3 < bumps["share_lo95"] < true < bumps["share_hi95"]
    assert families.loc["towers", "share_upper95"] < 0.15
    assert not families["detected"][["towers", "companion"]].any()
    assert (families["share_lo95"][~families["detected"]] == 0).all()
    separations = pd.read_csv(out / "tables/by_parameter.csv").query("parameter == 'separation'")
    assert list(separations["value"]) == [5e11, 1e12, 2e12, 6e12, 2e13]
    assert separations["share_upper95"].iloc[0] > separations["share_upper95"].iloc[-1]


def test_the_map_excludes_what_is_absent_and_allows_what_is_there(two_samples):
    limits = pd.read_csv(two_samples[0] / "tables/exclusion.csv")
    limits = limits.set_index(["height_from", "duration"])["share_upper95"]
    assert limits[0.3, 3.0] < 0.1 and limits[0.1, 1.9] > 0.25
    assert limits[0.3, 0.37] > 2 * limits[0.3, 3.0]  # a flash can fall between the nights


def test_the_shares_per_volume_stand_beside_those_as_given(two_samples):
    out, result, _ = two_samples
    table = pd.read_csv(out / "tables/per_volume.csv").query("height == 0.05")
    assert table["median"].iloc[0] == pytest.approx(result.r_x_above["0.05"]["median"], abs=0.1)
    assert "Per volume" in str(result)


def test_the_early_light_follows_the_property_that_the_excesses_do(two_samples):
    trends = two_samples[1].early_light
    assert list(trends["by"]) == ["log host mass"] * 2
    assert (trends["sigma"] > 2.5).all() and (trends["p_value"] < 0.02).all()


def test_each_supernova_gets_its_probability_height_and_first_light(two_samples):
    out, _, truth = two_samples
    table = pd.read_csv(out / "supernovae.csv")
    assert list(table.columns[:6]) == ["name", "z", "status", "p_excess", "height", "t_first"]
    assert len(table) == 260
    sure, calm = table["p_excess"] > 0.95, table["p_excess"] < 0.05
    assert sure.sum() >= 10 and (truth["height"][sure] > 0).mean() > 0.9
    assert (truth["height"][calm] > 0).mean() < 0.1
    assert (table["height"] / truth["height"])[sure].median() == pytest.approx(1, abs=0.15)
    silent = table["height"].isna() & (table["status"] == "used")
    assert silent.sum() > 5 and table["log10_bayes_factor"][silent].abs().max() < 0.5
    assert (table["t_first"] - truth["t_exp"])[sure].abs().median() < 0.7


def test_the_samples_are_told_apart(two_samples):
    splits = two_samples[1].splits.query("height == 0.05").set_index(["by", "part"])
    assert splits.loc[("sample", "calm"), "lo95"] == 0
    assert splits.loc[("sample", "flashy"), "lo95"] > 0.3
    assert splits.loc["sample", "p_differ"].min() > 0.99 > splits.loc["z", "p_differ"].max()


def test_higher_injections_are_found_more_often(two_samples):
    result = two_samples[1]
    found = result.completeness.query("family == 'plain pulses'")["found"].to_numpy()
    assert found[0] < 0.2 and found[-1] > 0.5
    assert result.population["median"][0] == pytest.approx(18.5, abs=1.5)  # SALT2's rise time


def test_a_failed_check_comes_first_and_takes_the_number_away(two_samples, tmp_path):
    out, result, _ = two_samples
    assert "an early excess above 5%" in (out / "report.html").read_text()
    broken = replace(
        result, checks=[*result.checks[1:], Check("convergence", False, "It <drifts>.")]
    )
    assert (
        not broken.summary()["quotable"] and not broken.summary()["checks"]["convergence"]["passed"]
    )
    assert str(broken).startswith("Do not quote") and "%" not in str(broken).split("\n\n")[0]
    page = (broken.write(tmp_path) / "report.html").read_text()
    assert "It &lt;drifts&gt;." in page.split("<figure")[0]


def test_the_result_depends_on_neither_jobs_nor_dask(cli, tmp_path, scheduler):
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
        "--verbose",
        "--out",
        tmp_path / "o",
    )
    alone = api.census(given[0], catalog=given[2], z_max=0.048, settings=QUICK, scheduler=scheduler)
    assert outcome.code == 0 and "above_z_max" in outcome.out
    assert json.loads((tmp_path / "o/summary.json").read_text())["r_x_above"] == alone.r_x_above


@pytest.mark.slow
def test_foreign_rises_in_a_drifting_baseline_detect_nothing(real_data):
    for folder in ("ztf-91bg", "turtls"):
        real_data(folder)
    photometry, catalog = make_mock(Recipe(80, "nickel", fault="drift"))
    result = api.census(photometry, catalog=catalog[["name", "z"]], settings=QUICK, jobs=1)
    lasting = result.r_x_lasting_above["0.05"]
    assert lasting["lo95"] == 0 and lasting["median"] < 0.05 and not result.shares["detected"].any()


@pytest.mark.slow
def test_flashes_in_real_light_curves_are_not_excluded(real_data):
    for folder in ("ztf-dr1", "sncosmo"):
        real_data(folder)
    photometry, catalog = make_mock(Recipe(120, "ztf-dr1", "flash", 0.3, habit=0.3))
    result = api.census(photometry, catalog=catalog[["name", "z"]], settings=QUICK, jobs=1)
    above = result.r_x_above["0.05"]
    assert above["lo95"] < 0.3 < above["upper95"] and not above["constrained"]


def test_every_input_gets_a_status():
    curves = mock_sample(60).lightcurves
    usual = choose(curves, name_samples(curves, curves), None, CONFIG).meta["status"]
    a, b, c, d, e = np.flatnonzero(usual == "used")[:5]
    meta = curves.meta.assign(type="SNIa-91bg-like")
    meta.loc[a, "z"], meta.loc[b, "type"] = np.nan, "SN IIb"
    flux = curves.flux * np.where(curves.owner == e, 100, 1)  # in the wrong unit
    peak = curves.mjd[np.where(curves.owner == d, curves.flux, -np.inf).argmax()]
    kept = (curves.owner != c) & ((curves.owner != d) | (curves.mjd < peak - 25))
    changed = replace(curves, meta=meta, flux=flux).keep_rows(kept)
    status = choose(changed, name_samples(changed, changed), None, CONFIG).meta["status"]
    assert list(status[[a, b, c, d]]) == ["no_redshift", "not_type_ia", "unreadable", "no_peak"]
    assert status[e] == "implausible_luminosity"


def test_detections_alone_are_refused_and_with_their_limits_they_count():
    curves = mock_sample(60).lightcurves
    seen = curves.flux > 5 * curves.fluxerr
    with pytest.raises(api.EexsimError, match=r"detections only.*add the upper limits"):
        api.census(curves.keep_rows(seen))
    alerts = replace(curves, flux=curves.flux * seen, is_limit=~seen)
    assert len(choose(alerts, name_samples(alerts, alerts), None, CONFIG).prepared) >= 15


def test_a_band_of_detections_alone_counts_only_near_the_peak():
    curves = mock_sample(60).lightcurves
    g = curves.band == curves.bands.index("ztfg")
    mixed = curves.keep_rows(~g | (curves.flux > 5 * curves.fluxerr))
    sample = choose(mixed, name_samples(mixed, mixed), None, CONFIG)
    days = np.concatenate(
        [
            (window.day - window.location.tenth)[window.wavelength < 5300]
            for window, *_ in sample.prepared
        ]
    )
    assert len(days) > 50 and days.min() > 2
    assert "In ztfg, the sample all lists only detections" in sample.warnings[-1]


def test_the_ultraviolet_alone_is_no_sample():
    curves = mock_sample(20).lightcurves
    with pytest.raises(api.EexsimError, match="no band from 3200"):
        api.census(replace(curves, bands=("uvotw2", "uvotm2", "uvotw1")[: len(curves.bands)]))


def test_without_turtls_the_output_says_what_is_missing(monkeypatch, tmp_path):
    monkeypatch.setenv("EEXSIM_DATA_DIR", str(tmp_path))
    models = choose_families("auto", CONFIG.population)
    assert "double_detonation" not in [family.name for family in models.families]
    assert "eexsim data fetch turtls" in models.warnings[0]


def test_a_family_that_is_mostly_smooth_is_warned_of(tmp_path):
    folder = write_bumps(tmp_path / "faint", [0.005, 0.01, 0.1], "extra light")
    config = api.load_config("ztf", {"population.custom.faint.source": str(folder)})
    assert (
        "67% of the models of faint" in choose_families("builtin", config.population).warnings[-1]
    )


def test_a_family_may_not_take_a_built_in_name(tmp_path):
    with pytest.raises(api.EexsimError, match="Rename the folder"):
        api.census(
            mock_sample(10).lightcurves, family=write_bumps(tmp_path / "circumstellar", [0.1])
        )


def test_the_demo_recovers_the_fraction_that_it_says_it_gave(cli, tmp_path):
    outcome = cli("demo", "--census", "--n", 120, "--out", tmp_path, "--jobs", 1)
    given = int(re.search(r"(\d+)% were given an excess", outcome.out)[1]) / 100
    above = json.loads((tmp_path / "summary.json").read_text())["r_x_above"]["0.05"]
    assert outcome.code == 0 and 0 < above["lo95"] < given < above["hi95"]
    assert "unreadable" not in outcome.out
