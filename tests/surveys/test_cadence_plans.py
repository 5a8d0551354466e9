import numpy as np
import pytest
from astropy.coordinates import get_body
from astropy.time import Time
from erfa import gmst82

from eexsim.core.errors import EexsimError
from eexsim.surveys.load import load_survey
from eexsim.surveys.plan_settings import Weather, read_plan, shipped_plans
from eexsim.surveys.plans import sky
from eexsim.surveys.plans.schedule import count_exposures, open_nights, schedule
from eexsim.surveys.settings import SurveySettings
from eexsim.surveys.summary import sample_survey

CLEAR = {"duration": 120, "moon": False, "weather": {"open_share": 1, "scatter": 0, "cloud": 0}}


def planned(name, **changes):
    return schedule(read_plan(shipped_plans()[name], changes))


def test_sun_and_moon_agree_with_astropy():
    mjd = np.linspace(58000, 60000, 12)
    for name, ours in {"sun": sky.sun_vectors(mjd), "moon": sky.moon_vectors(mjd)}.items():
        body = get_body(name, Time(mjd, format="mjd", scale="tt")).cartesian
        assert sky.angle_between(ours, (body.xyz / body.norm()).value.T).max() < 1


def test_exposures_are_at_night_and_within_the_airmass_limit():
    log = planned("lsst-wfd", duration=30, dither=0)
    time = Time(log.mjd[::500], format="mjd", scale="ut1")
    meridian = np.degrees(gmst82(time.jd1, time.jd2)) - 70.749
    zenith = sky.unit_vectors(meridian, np.full(len(time), -30.245))
    assert sky.angle_between(zenith, sky.sun_vectors(time.mjd)).min() > 104.5
    assert 45 < sky.angle_between(zenith, sky.unit_vectors(log.ra, log.dec)[::500]).max() < 60.1


def test_weather_has_the_stated_share_and_spells():
    is_open = open_nights(Weather(open_share=0.7, spell=4), np.random.default_rng(0).random(50_000))
    assert is_open.mean() == pytest.approx(0.7, abs=0.02)
    assert (~is_open).sum() / (np.diff(is_open.astype(int)) == -1).sum() == pytest.approx(
        4, abs=0.2
    )


def test_the_depth_model_explains_the_real_ztf_log():
    log = load_survey("ztf").logs[0]
    log = log.select(np.flatnonzero(log.band[:, 0] == 0)[::20])
    loss = sky.depth_loss(log.mjd, log.ra, log.dec, np.array([[4750.0]]), (33.357, -116.86))
    assert np.polyfit(loss[:, 0], log.depth[:, 0], 1)[0] == pytest.approx(-1, abs=0.25)


def test_longer_exposures_go_deeper_as_the_square_root():
    short, long = (planned("ztf-i-public", duration=10, exposure_time=t) for t in (30, 120))
    assert long.depth - short.depth == pytest.approx(2.5 * np.log10(2), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "gaps", "exposures"),
    [
        ("ztf-i-public", {"ztfg": 3, "ztfr": 3}, 1),
        ("ztf-ii-public", {"ztfg": 2, "ztfr": 2}, 1),
        ("ztf-high-cadence", {"ztfg": 1, "ztfr": 1}, 3),
        ("lsst-wfd", {None: 3}, 1),
        ("lsst-ddf", {None: 1, "lsstg": 2, "lsstr": 2}, 2),
        ("lsst-ocean", {None: 1, "lsstg": 2, "lsstz": 2}, 2),
        ("lsst-ocean-deep", {"lsstg": 1, "lsstz": 1}, 35),
        ("ls4", {"ls4g": 6, "ls4i": 3, "ls4z": 6}, 1),
        ("ls4-narrow", {"ls4g": 2, "ls4i": 1, "ls4z": 2}, 1),
    ],
)
def test_shipped_plans_give_their_cadence(name, gaps, exposures):
    survey = load_survey(SurveySettings(log=name, plan=CLEAR | {"jitter": 0, "rolling": []}))
    sample = sample_survey(survey, 250)
    assert {band: np.median(sample.gaps(band)) for band in gaps} == gaps
    assert sample.nights["exposures"].median() == exposures
    assert survey.logs[0].plan.sources
    assert "is a plan, not a log" in survey.warnings[0]


def test_jitter_spreads_the_gaps_and_keeps_their_mean():
    survey = load_survey(SurveySettings(log="ztf-i-public", plan=CLEAR | {"jitter": 1}))
    gaps = sample_survey(survey, 250).gaps()
    assert gaps.mean() == pytest.approx(3, abs=0.25)
    assert np.mean(gaps == 3) < 0.4


def test_lsst_keeps_its_blue_filters_for_dark_time():
    log = planned("lsst-wfd", duration=60)
    elongation = sky.angle_between(sky.moon_vectors(log.mjd), sky.sun_vectors(log.mjd))
    bands = np.array(log.bands)[log.band[:, 0]]
    assert elongation[bands == "lsstg"].max() < 95
    assert elongation[bands == "lssty"].min() > 85


def test_a_rolling_field_has_high_low_and_average_seasons():
    fields = {"fields": [[60, dec] for dec in (-50, -40, -30, -20)], "dither": 0, "start": 61_182}
    log = planned("lsst-wfd", **fields)  # the Sun passes these fields at the start
    seasons = ((log.mjd - 61_182) // 365.25).astype(int)
    south, north = (np.bincount(seasons[log.dec == dec]) for dec in (-50, -40))
    assert sorted(south) == pytest.approx([25, 80, 125], rel=0.25)
    assert south.argmax() != north.argmax()


def test_cosmos_has_three_deep_seasons():
    log = planned("lsst-ddf")
    cosmos = np.abs(log.ra - 150.11) < 1
    assert np.abs(log.dec[cosmos] - 2.23).max() == pytest.approx(0.2, abs=0.01)
    visits = np.bincount(((log.mjd[cosmos] - 60_910) // 365.25).astype(int))
    assert np.flatnonzero(visits > 10_000).tolist() == [1, 2, 3]


def test_a_stored_campaign_keeps_the_plans_that_it_was_made_with():
    assert read_plan(shipped_plans(2)["lsst-ddf"]).dither == 0.7
    assert "rolling" not in read_plan(shipped_plans(2)["lsst-wfd"]).identity


def test_ultrasat_stares_at_one_field_at_a_time_for_21_hours_a_day():
    log = planned("ultrasat-high", duration=365)
    assert len(log) * log.plan.exposure_time / 3600 / 365 == pytest.approx(21, rel=0.01)
    assert np.mean(log.dec > 0) == pytest.approx(0.5, abs=0.01)
    assert np.mean(np.diff(log.dec[np.argsort(log.mjd)]) == 0) > 0.98
    assert log.depth == pytest.approx(22.5 + 1.25 * np.log10(7))
    with pytest.raises(EexsimError, match="a plan in space has no weather"):
        planned("ultrasat-high", weather={"open_share": 0.5})


def test_ultrasats_wide_survey_has_40_fields_in_4_days():
    log = planned("ultrasat-low", duration=365)
    assert len(log) * 4 / 365 == pytest.approx(40, rel=0.05)
    one_field = (log.ra == log.ra[0]) & (log.dec == log.dec[0])
    assert np.median(np.diff(log.mjd[one_field])) == pytest.approx(4)


def test_shared_sky_is_where_both_surveys_look():
    def shared(log):
        return load_survey(SurveySettings(log=log, sky="shared", plan={"duration": 365}))

    assert shared("ultrasat-high+ztf-i-public").area == pytest.approx(201, rel=0.05)
    with pytest.raises(EexsimError, match="share no sky"):
        shared("lsst-ocean-deep+ultrasat-high")


def test_ls4_sees_a_source_in_g_and_i_or_in_i_and_z():
    nights = sample_survey(load_survey(SurveySettings(log="ls4", plan=CLEAR)), 100).nights
    letters = nights["band"].astype(str).str[-1].groupby([nights["position"], nights["night"]])
    assert letters.sum().isin(["gi", "iz"]).mean() > 0.85  # tiles overlap a little


def test_a_combination_has_the_epochs_of_both_parts():
    def epochs(log):
        survey = load_survey(SurveySettings(log=log, plan={"duration": 60}))
        found = survey.epochs(52.98, -28.12, 0, 99_999)
        return list(zip(found.mjd, np.array(survey.bands)[found.band], found.depth, strict=True))

    parts = epochs("ls4"), epochs("lsst-ocean")
    assert all(parts)
    assert epochs("ls4+lsst-ocean") == sorted(parts[0] + parts[1])


def test_a_plan_runs_while_the_log_beside_it_does():
    real, plan = load_survey("ztf+lsst-ocean").logs
    assert plan.mjd[[0, -1]] == pytest.approx(real.mjd[[0, -1]], abs=15)


PLAN = 'site = [20, -155]\ncamera = "circle:7"\nfields = [[150, 2]]\nsequence = ["sdssg sdssr"]\n'
PLAN += "revisit = 2\ndepth = { sdssg = 22, sdssr = 22 }\n"


def test_a_users_plan_has_seasons_and_follows_its_file(tmp_path):
    path = tmp_path / "mine"
    path.write_text(PLAN)
    survey = load_survey(path)
    assert survey.area == pytest.approx(7, rel=0.01)
    assert survey.mjd_max - survey.mjd_min == pytest.approx(1096, abs=1)  # off-seasons count
    assert 100 < np.diff(survey.logs[0].mjd).max() < 160
    path.write_text(PLAN + "season = 100\n")
    assert 260 < np.diff(load_survey(path).logs[0].mjd).max() < 290


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("revisit", "revist", "did you mean revisit"),
        ("= 2\n", "= 0\n", "revisit = 0"),
        ("sdssr = 22", "sdssi = 22", "no value for sdssr"),
        ("[[150, 2]]", "[[150, -80]]", "no field that rises"),
        ("sdssg sdssr", "sdssg*x", "optional counts"),
        ("circle:7", "big", "unknown camera"),
        ("[20, -155]", "[20", "TOML"),
    ],
)
def test_bad_plans_are_explained(tmp_path, old, new, message):
    (tmp_path / "plan.toml").write_text(PLAN.replace(old, new))
    with pytest.raises(EexsimError, match=message):
        load_survey(tmp_path / "plan.toml")


@pytest.mark.parametrize("name", ["ls4", "ztf-ii-public", "ultrasat-low"])
def test_exposures_are_counted_as_they_are_scheduled(name):
    plan = read_plan(shipped_plans()[name], {"duration": 40})
    assert count_exposures(plan) == len(schedule(plan))
