import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import PEAK, from_rows, salt_supernova

from eexsim.analyses.trigger.alerts import alert_rates, thresholds
from eexsim.analyses.trigger.job import trigger
from eexsim.core.errors import EexsimWarning
from eexsim.core.text_tables import read_csv
from eexsim.detect.score.by_night import score_by_night
from eexsim.detect.settings import DetectorSettings
from eexsim.photometry.lightcurves import LightCurves


def test_no_night_depends_on_later_data():
    whole = salt_supernova(bump=0.06, bands=("ztfg", "ztfr", "lssti", "kepler"))
    nights = score_by_night(whole)
    assert len(nights) >= 8
    for mjd in nights["mjd"]:
        so_far = score_by_night(whole.keep_rows(whole.mjd <= mjd))
        pd.testing.assert_frame_equal(so_far, nights[nights["mjd"] <= mjd], check_exact=True)


def test_an_excess_raises_an_alert_while_it_lasts_and_a_smooth_rise_never():
    nights = score_by_night(salt_supernova(bump=0.1))
    assert nights["t_first"].to_numpy() == pytest.approx(PEAK - 19)
    assert nights["mjd"][nights["alert"]].min() < PEAK - 17
    assert not score_by_night(salt_supernova())["alert"].any()


def test_the_settings_choose_the_nights_and_the_alerts():
    changes = {"trigger_snr": 30, "trigger_days": 2.5, "trigger_threshold": 500}
    nights = score_by_night(salt_supernova(bump=0.1), DetectorSettings.parse({"score": changes}))
    assert len(nights) == 3 and nights["mjd"].min() > PEAK - 16
    assert not nights["alert"].any()


def test_a_stray_detection_does_not_hide_the_supernova():
    bumped = salt_supernova(bump=0.1, days=np.arange(-60, 30))
    stray = np.abs(bumped.mjd - PEAK + 40) < 0.5
    nights = score_by_night(replace(bumped, flux=bumped.flux + 20 * stray))
    later = nights[nights["mjd"] > PEAK - 30]
    assert later["t_first"].to_numpy() == pytest.approx(PEAK - 19) and later["alert"].any()


def test_a_supernova_seen_again_after_a_season_is_not_new():
    days = np.r_[-30:20, 150:160]
    whole = salt_supernova(days=days)
    nights = score_by_night(replace(whole, flux=whole.flux + 30 * (whole.mjd > PEAK + 100)))
    assert nights["mjd"].max() < PEAK


def test_every_supernova_gets_a_row_and_a_reason():
    smooth, bumped = salt_supernova("smooth"), salt_supernova("bumped", bump=0.1)
    early = salt_supernova("early", days=np.arange(-30, -22))
    unknown = replace(smooth, meta=smooth.meta.assign(name="unknown", z=np.nan))
    with pytest.warns(EexsimWarning, match="Not scored"):
        result = trigger(LightCurves.concatenate([early, smooth, unknown, bumped]))
    assert result.latest["name"].tolist() == ["bumped", "smooth", "early", "unknown"]
    assert result.latest["status"].tolist() == ["scored", "scored", "not_detected", "no_redshift"]
    assert result.latest["t_alert"].notna().tolist() == [True, False, False, False]
    with pytest.warns(EexsimWarning):
        assert trigger(early).nights.empty


def test_alerts_are_counted_by_age_and_never_before_the_explosion():
    truth = pd.DataFrame(
        {"has_excess": [True, True, True, False, False], "t_exp": 0.0, "z": 0.0, "weight": 1.0}
    )
    rows = [(0, 1, 0, 0), (0, 3, 2, 9), (1, -20, 0, 9), (1, 7, 0, 0), (3, -20, 0, 9), (4, 2, 0, 0)]
    nights = pd.DataFrame(rows, columns=["row", "mjd", "age", "score"]).set_index("row")
    rates = alert_rates(nights, truth, threshold=2, days=2).set_index("sample")
    assert rates.loc["all", "efficiency"].tolist() == [0, 0, 0.5]
    assert rates.loc["all", "false_alarms"].tolist() == [0.5] * 3
    assert rates.loc["young", "efficiency"].tolist() == [0, 0, 1]
    assert thresholds(nights, truth, 2)["in_time"].tolist() == [0.5]


def test_trigger_scores_a_file_that_ends_before_maximum(cli, tmp_path):
    path, out = tmp_path / "young.csv", tmp_path / "out"
    whole = salt_supernova(bump=0.1)
    young = whole.keep_rows(whole.mjd < PEAK - 16.5)
    young.to_frame().drop(columns="name").to_csv(path, index=False)
    result = cli("trigger", path, "--z", 0.03, "--out", out)
    assert result.code == 0 and result.out.startswith("young raises an alert")
    assert read_csv(out / "nights.csv")["score"].tolist() == pytest.approx(
        score_by_night(young)["score"].tolist()
    )
    assert list(json.loads((out / "summary.json").read_text())["checksums"]["inputs"]) == [
        str(path)
    ]
    assert (out / "figures/trigger_young.png").is_file()
    assert cli("trigger", path, "--z", 0.03, "--out", out).code == 2


def test_trigger_efficiency_rises_with_time_and_exceeds_the_false_alarms(cli, tmp_path):
    arguments = "ztf-builtin", "--n", 400, "--set", "block_size=200", "--out", tmp_path
    assert cli("trigger-efficiency", *arguments).code == 0
    rates = read_csv(tmp_path / "rates.csv").query("sample == 'all'")
    assert rates["efficiency"].is_monotonic_increasing
    assert rates["efficiency"].iloc[-1] > 0.12 > 0.04 > rates["false_alarms"].iloc[-1]
    assert (tmp_path / "figures/trigger_efficiency.png").is_file()
    assert cli("trigger-efficiency", *arguments[:-1], tmp_path / "two", "--jobs", 2).code == 0
    assert (tmp_path / "two/rates.csv").read_text() == (tmp_path / "rates.csv").read_text()


def drifting(seed, band="kepler"):
    """A baseline alone: an offset, a random walk and a trend, each far above a day's error."""
    rng, days = np.random.default_rng(seed), np.arange(0, 40, 0.125)
    level = 30 + np.cumsum(rng.normal(0, 3, len(days))) + rng.normal(0, 2) * days
    return from_rows(PEAK + days, [band] * len(days), rng.normal(level, 3), 3.0, f"sn{seed}")


@pytest.mark.parametrize("band", ["tess", "kepler"])
def test_a_drifting_baseline_from_space_raises_no_alert(band):
    def alerts(name):
        nights = score_by_night(LightCurves.concatenate([drifting(k, name) for k in range(30)]))
        return nights["name"][nights["alert"]].nunique()

    assert alerts(band) == 0 and alerts("ztfi") >= 5


@pytest.mark.parametrize("bump", [0.0, 0.1])
def test_an_excess_is_still_found_on_a_drifting_baseline(bump):
    curve = salt_supernova(bump=bump, z=0.01, bands=("kepler",), days=np.arange(-45, 0, 0.125))
    drift = 500 + np.cumsum(np.random.default_rng(1).normal(0, 3, len(curve.mjd)))
    nights = score_by_night(replace(curve, flux=curve.flux + drift))
    assert nights["t_first"].between(PEAK - 20, PEAK - 15).all() and len(nights) >= 7
    assert nights["alert"].any() == bool(bump)


def test_a_rise_from_space_without_a_baseline_is_not_scored_and_told_why():
    with pytest.warns(EexsimWarning) as caught:
        result = trigger(salt_supernova(bands=("kepler",), days=np.arange(-15, 0, 0.25)))
    assert result.nights.empty and any("days of baseline" in str(w.message) for w in caught)
