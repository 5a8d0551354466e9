"""The options and outputs of `fit`. scripts/validate_fit.py measures its error rates."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fit_cases import CASES, DAYS, ONSET, fit, pulsed, verdict_of
from made_up import PEAK, Z, from_rows

from eexsim import api
from eexsim.photometry.bands import get_band
from eexsim.photometry.dust import band_extinction
from eexsim.photometry.lightcurves import LightCurves, Source

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")


@pytest.fixture(scope="module")
def bump():
    return fit(pulsed(0.1))


def test_the_three_verdicts_from_the_command_line(cli, tmp_path):
    late = pulsed(0.1, "late", days=np.arange(-11, 14))
    dark = from_rows(
        PEAK + DAYS, "ztfg", np.random.default_rng(0).normal(0, 3, len(DAYS)), 3.0, "dark"
    )
    curves = LightCurves.concatenate([pulsed(0.1, "a_<b>&"), pulsed(0, "calm"), late, dark])
    curves.to_frame().to_csv(tmp_path / "all.csv", index=False)
    outcome = cli(
        "fit", tmp_path / "all.csv", "--z", Z, "--no-models", "--jobs", 1, "--out", tmp_path / "out"
    )
    table = pd.read_csv(tmp_path / "out/fits.csv")

    assert outcome.code == 0 and "verdict is an early excess for 1, a smooth" in outcome.out
    assert list(table.columns[:6]) == ["name", "z", "status", "verdict", "t_first", "height"]
    assert list(table["verdict"]) == ["excess", "smooth", "undecided", "undecided"]
    assert list(table["status"]) == ["fitted"] * 3 + ["no_rise"]
    excess, calm = table.iloc[0], table.iloc[1]
    assert excess["height"] == pytest.approx(0.1, abs=0.02)
    assert excess["t_first"] == pytest.approx(ONSET, abs=0.8)
    assert excess["duration"] == pytest.approx(2, abs=0.5)
    assert excess["colour"] == pytest.approx(0, abs=0.35)
    assert calm["height_limit"] < 0.06
    assert r"a\_<b>\&" in (tmp_path / "out/fits.tex").read_text()
    assert "a_<b>" not in (tmp_path / "out/report.html").read_text()
    assert (tmp_path / "out/figures/calm.pdf").exists()
    assert len(pd.read_csv(tmp_path / "out/draws/calm.csv")) == 400
    companions = (
        pd.read_csv(tmp_path / "out/limits/calm_companions.csv")
        .set_index(["separation", "viewing_angle"])["excluded"]
        .sort_index()
    )
    assert companions[1e14].iloc[0] and not companions.iloc[:20].any()
    assert json.loads((tmp_path / "out/summary.json").read_text())["n_fitted"] == 3


def test_the_luminosity_is_that_of_the_pulse(bump):
    row = bump.table.iloc[0]
    # A flat f_nu from 3200 to 8600 A, of a tenth of the peak, at 10 pc
    f_nu = 0.1 * 10 ** (-0.4 * (row["peak_abs_g"] + 48.6))
    flat = 4 * np.pi * 3.086e19**2 * f_nu * 2.998e18 * (1 / 3200 - 1 / 8600)
    assert row["luminosity"] == pytest.approx(flat, rel=0.3)
    assert row["energy"] == pytest.approx(row["luminosity"] * 2 * 86400, rel=0.25)


def test_the_model_at_any_time_and_band(bump):
    own, mjd = bump["sn"], np.array([ONSET + 2, PEAK - 5, PEAK + 30])
    for band in ("ztfr", "bessellv"):
        truth = pulsed(0.1, days=mjd - PEAK, bands=("ztfg", band), sky=1e-3).flux[1::2]
        model = own.model(mjd, band)
        assert model["flux"][1] == pytest.approx(truth[1], rel=0.08) and np.isnan(model["flux"][2])
        assert model["excess"][0] == pytest.approx(0.1 * pulsed(0).flux.max(), rel=0.25)
        assert (model["flux_lo68"] < model["flux_hi68"])[:2].all()
    assert own.model_draws(mjd, "ztfg")[0].shape == (len(own.draws), 3)
    with pytest.raises(api.EexsimError, match="the model has no"):
        fit(pulsed(0.0, z=0.2, sky=0.1))["sn"].model(PEAK, "uvotw2")


def test_a_distance_comes_from_the_catalogue_before_the_option():
    catalog = pd.DataFrame({"name": ["faint"], "z": -0.0005, "mu": 30.9})
    found = fit(CASES / "faint.csv", catalog=catalog, distance=40)
    row = found.table.iloc[0]
    assert row["z"] == -0.0005 and row["peak_abs_g"] == pytest.approx(-17.3, abs=0.1)
    assert row["luminosity"] == pytest.approx(1.7e41, rel=0.3)
    text = " ".join(found.warnings)
    assert "distance that was given is not used" in text and "impossible" not in text
    assert "not corrected for Milky Way dust" in text


def test_a_distance_stands_in_for_the_redshift_and_a_blueshift_needs_none():
    curves = pulsed(0.0)
    curves = replace(curves, meta=curves.meta.assign(z=np.nan))
    by_distance, blue = fit(curves, distance=(131.4, 3)).table, fit(curves, z=-0.0008).table
    assert by_distance["z"][0] == pytest.approx(Z, abs=1e-4)
    assert by_distance["peak_abs_g"][0] == pytest.approx(-19.33, abs=0.05)
    assert (blue["z"][0], blue["verdict"][0], blue["peak_abs_g"][0]) == (-0.0008, "smooth", -19.2)


def test_host_dust_is_taken_off_or_warned_of(bump):
    curves = pulsed(0.1)
    dust = np.array([band_extinction(get_band(name), 0.4) for name in curves.bands])
    passed = 10 ** (-0.4 * dust[curves.band])
    curves = replace(curves, flux=curves.flux * passed, fluxerr=curves.fluxerr * passed)
    row, clear = fit(curves, host_ebv=0.4).table.iloc[0], bump.table.iloc[0]
    assert row["peak_abs_g"] == pytest.approx(clear["peak_abs_g"], abs=0.08)
    assert row["colour"] == pytest.approx(clear["colour"], abs=0.08)
    assert any("--host-ebv" in text for text in fit(curves).warnings)


def test_a_stated_explosion_decides_which_ages_are_covered():
    curves = pulsed(0.0)
    curves = curves.keep_rows(curves.mjd > PEAK - 17.5)
    early, just_before, after = (
        verdict_of(curves, explosion=PEAK - days, explosion_err=0.2) for days in (24, 18.5, 10)
    )
    assert (early.verdict, just_before.verdict) == ("undecided", "smooth")
    assert after.flags == ("explosion_after_detection",)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--distance", "far"], "31.2:0.1"),
        (["--distmod", "5"], "distmod"),
        (["--host-ebv=-1"], "host_ebv"),
        (["--explosion", "2459000.5"], "explosion"),
        (["--z=-0.5"], "between -0.005 and 5"),
        (["--family", "nowhere"], "is no folder"),
    ],
)
def test_a_bad_option_is_named(cli, tmp_path, arguments, words):
    outcome = cli("fit", CASES / "smooth.csv", *arguments, "--out", tmp_path / "out")
    assert outcome.code == 2 and words in outcome.err


def test_a_bad_cell_of_the_catalogue_is_named():
    catalog = pd.DataFrame({"name": ["smooth"], "z": 0.03, "host_ebv": "lots"})
    with pytest.raises(api.EexsimError, match="row for smooth: host_ebv"):
        fit(CASES / "smooth.csv", catalog=catalog)


def test_a_second_telescope_has_its_own_offset_and_scale():
    ground = pulsed(0.0, days=DAYS[::3])
    space = pulsed(0.1, days=np.arange(-30, -3, 0.125), bands=("kepler",), seed=1)
    space = replace(space, flux=40 * space.flux + 9e4, fluxerr=40 * space.fluxerr)
    ground = ground.keep_rows(np.abs(ground.mjd - ONSET - 2) > 3)
    rows = pd.concat([ground.to_frame().assign(source=0), space.to_frame().assign(source=1)])
    columns = (rows[name] for name in ("mjd", "band", "flux", "fluxerr"))
    both = from_rows(*columns, source=rows["source"], sources=[Source("a"), Source("b", False)])
    alone, row = fit(ground).table.iloc[0], fit(both).table.iloc[0]
    assert (alone["verdict"], row["verdict"]) == ("undecided", "excess")
    assert row["height"] == pytest.approx(0.1, abs=0.04)
    assert row["peak_abs_g"] == pytest.approx(alone["peak_abs_g"], abs=0.05)


def test_a_mask_takes_the_excess_away_and_says_so(cli, tmp_path):
    found = fit(pulsed(0.1), mask=[(ONSET - 1, ONSET + 5)])
    assert found.table["verdict"][0] == "undecided" and "leaves out 12 rows" in found.warnings[0]
    outcome = cli("fit", tmp_path, "--mask", "58000-58001", "--out", tmp_path / "out")
    assert outcome.code == 2 and "58340.5:58342" in outcome.err


def test_without_a_redshift_the_error_names_the_cure():
    curves = pulsed(0.0)
    with pytest.raises(api.EexsimError, match="--z"):
        fit(replace(curves, meta=curves.meta.assign(z=np.nan)))


def test_the_result_depends_on_neither_workers_nor_company(scheduler):
    one, other = pulsed(0.0, "one"), pulsed(0.0, "other", seed=5)
    together = fit(LightCurves.concatenate([other, one]), jobs=2)
    pd.testing.assert_series_equal(
        together.table.iloc[1],
        fit(one, jobs=None, scheduler=scheduler).table.iloc[0],
        check_names=False,
    )
