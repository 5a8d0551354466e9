import json
import pickle
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from eexsim.core.errors import EexsimError
from eexsim.surveys.camera import ztf_camera
from eexsim.surveys.load import load_survey
from eexsim.surveys.readers import cache, files, read_log
from eexsim.surveys.settings import SurveySettings
from eexsim.surveys.ztf import ztf_fields

MJD, RA, DEC = [60000.25, 60001.125, 60003.5], [150.1, 200.0, 310.0], [2.2, -30.0, -50.0]
TURN, DEPTH = [10.0, 200.0, 300.0], [24.5, 24.0, 23.5]
VISITS = pd.DataFrame({"mjd": MJD, "ra": RA, "dec": DEC, "band": ["g", "r", "i"], "m5": DEPTH})


def database(path, name, table):
    with closing(sqlite3.connect(path)) as connection:
        table.to_sql(name, connection, index=False)
    return path


def assert_visits(log):
    assert [log.bands[code] for code in log.band[:, 0]] == ["lsstg", "lsstr", "lssti"]
    found = [log.mjd, log.ra, log.dec, log.depth[:, 0]]
    np.testing.assert_allclose(found, [MJD, RA, DEC, DEPTH], rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "columns", "radians"),
    [
        ("Summary", "expMJD fieldRA fieldDec filter fiveSigmaDepth rotSkyPos", True),
        (
            "SummaryAllProps",
            "observationStartMJD fieldRA fieldDec filter fiveSigmaDepth rotSkyPos",
            False,
        ),
        (
            "observations",
            "observationStartMJD fieldRA fieldDec band fiveSigmaDepth rotSkyPos",
            True,
        ),
        ('on "sky"', "exp_midpt_mjd s_ra s_dec band magLim sky_rotation", False),
        ("Visit", "expMidptMJD ra dec band magLim skyRotation", False),
    ],
)
def test_every_generation_of_rubin_database(tmp_path, name, columns, radians):
    table = VISITS.assign(turn=TURN)
    if radians:
        table[["ra", "dec", "turn"]] = np.radians(table[["ra", "dec", "turn"]])
    table = table.set_axis(columns.split(), axis=1).assign(obsHistID=[1, 2, 3])
    path = database(tmp_path / "a run?#.dat", name, table.iloc[[0, 0, 1, 2]])
    before = path.read_bytes()
    log = read_log(path)
    assert_visits(log)
    assert (log.camera.name, log.rotation) == ("lsst", pytest.approx(TURN))
    assert "1 that repeat an exposure" in log.warnings[-1]
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_band_comes_before_a_physical_filter_which_also_serves():
    rubin = VISITS.rename(columns={"mjd": "observationStartMJD"})
    assert_visits(read_log(rubin.assign(filter="y_10")))
    assert_visits(read_log(rubin.drop(columns="band").assign(filter=["g_6", "r_57", "i_39"])))


def test_rows_by_detector_make_one_visit():
    visits = VISITS.rename(columns={"mjd": "expMidptMJD"})
    halves = [
        visits.assign(detector=k, dec=visits["dec"] + k, m5=visits["m5"] + k) for k in (-1, 1)
    ]
    assert_visits(read_log(pd.concat(halves)))


@pytest.mark.parametrize("column", ["note", "scheduler_note"])
def test_deep_fields_by_label(column):
    table = VISITS.assign(**{column: ["blob, gr", "DD:ECDFS", ""]}, target_name="ddf_cosmos")
    assert read_log(table, SurveySettings(visits="deep")).mjd.tolist() == [MJD[1]]
    assert read_log(table, SurveySettings(visits="wide")).mjd.tolist() == [MJD[0], MJD[2]]


def test_deep_fields_by_position_in_a_real_run(real_data):
    path = real_data("logs/baseline_v2.0_1yr.db")
    log = load_survey(SurveySettings(log="lsst-ddf", opsim=str(path))).logs[0]
    # Independently of position: a deep sequence is a run of visits without a slew.
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        visits = pd.read_sql("SELECT * FROM observations", connection)
    stayed = visits.loc[visits["fieldRA"].diff() == 0, "observationStartMJD"]
    assert np.isin(stayed, log.mjd).mean() > 0.9
    assert np.isin(log.mjd, stayed).mean() > 0.9


@pytest.mark.parametrize(
    "text",
    [
        "jd;RA;Dec;Filter;maglim\r\n2460000,75;150,1;2,2;LSST_g;24,5\r\n"
        "2460001,625;200;-30;LSST_r;24\r\n2460004;310;-50;LSST_i;23,5\r\n",
        "# my log\ndate ra dec band zp skynoise\n"
        "2023-02-25T06:00:00 10:00:24 +02:12:00 lsstg 27 2\n"
        "2023-02-26T03:00:00 13:20:00 -30:00:00 lsstr 29 20\n"
        "2023-02-28T12:00:00 20:40:00 -50:00:00 lssti 31 200\n",
    ],
)
def test_plain_tables_in_jd_or_dates_with_depth_or_noise(tmp_path, text):
    (tmp_path / "log").write_text(text)
    assert_visits(read_log(tmp_path / "log"))


def test_only_real_ztf_logs_get_the_depth_offsets():
    ra, dec = ztf_fields().loc[600]
    real = {"expMJD": [58300.2], "filter": "ztfg", "fiveSigmaDepth": 21.0}
    assert read_log(
        pd.DataFrame(real | {"_ra": np.radians(ra), "_dec": np.radians(dec)})
    ).corrections
    own = {"mjd": [58300.2], "band": "ztfg", "maglimit": 21.0, "ra": ra, "dec": dec}
    assert not read_log(pd.DataFrame(own)).corrections


def test_plans_of_simsurvey_and_skysurvey():
    pointings = Table(
        [[58300.2], ["ztfg"], [np.nan], [2000.0], [210.0], [33.0], [np.nan], [""]],
        names=["time", "band", "zp", "skynoise", "RA", "Dec", "field", "comment"],
    )
    with pytest.raises(EexsimError, match="zero point"):
        read_log(pointings)
    log = read_log(pointings, SurveySettings(zero_point=30))
    assert (log.format, log.depth.tolist(), log.corrections) == ("simsurvey plan", [[20.0]], {})
    data = {"mjd": [58300.2], "band": "ztfr", "skynoise": 200, "gain": 1, "zp": 30, "fieldid": 600}
    log = read_log(pd.DataFrame(data))
    assert (log.format, log.depth.tolist()) == ("skysurvey plan", [[22.5]])
    assert [log.ra[0], log.dec[0]] == ztf_fields().loc[600].tolist()


@pytest.mark.parametrize("layout", ["dr2", "irsa"])
def test_logs_by_quadrant(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(files, "_BATCH", 50)
    monkeypatch.setattr(cache, "_WORTH_CACHING", 0)
    monkeypatch.setenv("EEXSIM_CACHE_DIR", str(tmp_path))
    rcid, expid = np.tile(np.arange(64), 2), np.repeat([7, 8], 64)  # at one rounded time
    rows = pd.DataFrame({"expid": expid, "maglimit": 20 + rcid / 100, "infobits": 0})
    rows.loc[64 + 5, "infobits"] = 2**25
    path = tmp_path / "log"
    if layout == "dr2":
        rows = rows.assign(mjd=np.float32(58500.25), band="ztfg", fieldid=448, rcid=rcid)
        rows.drop(index=[9, 73]).sample(frac=1, random_state=0).to_parquet(path)
    else:
        rows = rows.assign(obsjd=2458500.75, filtercode="zg", field=448, ra=1, dec=1)
        rows.assign(ccdid=rcid // 4 + 1, qid=rcid % 4 + 1).drop(index=[9, 73]).to_csv(path)
    survey = load_survey(path)
    x, y = ztf_camera().chips[[40, 5, 9]].mean(axis=1).T
    ra, dec = ztf_fields().loc[448]
    epochs = survey.epochs(ra + x, dec + y, 58500, 58501)
    assert epochs.chip.tolist() == [40, 40, 5]
    assert epochs.depth == pytest.approx([20.0, 20.0, 19.65], abs=1e-5)
    assert "1 flagged in infobits" in survey.warnings[0]


SIMLIB = """SURVEY: LSST  FILTERS: gr
SOLID_ANGLE: 0.01
{units}
BEGIN LIBGEN
LIBID: 1
RA: 30.0  DECL: -20.0  NOBS: 2  PIXSIZE: 0.2
S: 60000.1 1*2 g 2.0 8.0 {noise} 30.0 0.005 99
S: 60002.1 2 r 2.0 8.0 {noise} 31.0 0.005 99
END_LIBID: 1
LIBID: 2  # the same place, observed otherwise
RA: 30.0  DEC: -20.0  NOBS: 1  PIXSIZE: 0.2
S: 60005.1 3 LSST-g 2.0 8.0 {noise} 30.0 0.005 99
END_LIBID: 2
END_OF_SIMLIB:
"""


@pytest.mark.parametrize(
    ("units", "noise", "wing"),
    [
        ("", "3 2 0 0", 0),
        ("", "3 2 4 0.1", 0.1),
        ("PSF_UNIT: ARCSEC_FWHM SKYSIG_UNIT: ADU_PER_SQARCSEC", "15 0.94193 0 0", 0),
        ("PSF_UNIT: NEA_PIXEL", "3 50.2655", 0),
    ],
)
def test_simlib_depths_match_a_summed_psf(tmp_path, units, noise, wing):
    (tmp_path / "lib").write_text(SIMLIB.format(units=units, noise=noise))
    survey = load_survey(tmp_path / "lib")
    radius2 = np.sum(np.mgrid[-40:41, -40:41] ** 2, axis=0)
    psf = np.exp(-radius2 / 8) + wing * np.exp(-radius2 / 32)
    sigma = np.hypot(3, 8 / 2) * psf.sum() / np.linalg.norm(psf)
    epochs = survey.epochs(*survey.draw_positions(np.random.default_rng(0), 50), 60000, 60010)
    assert set(np.diff(epochs.offsets)) == {1, 2}
    assert epochs.depth[epochs.band == 0] == pytest.approx(30 - 2.5 * np.log10(5 * sigma), abs=1e-3)
    assert survey.area == pytest.approx(32.828, abs=1e-3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"mjd,ra,dec,band,depth\n", "no rows"),
        (b"mjd,ra,dec,band\n60000,20,20,g\n", "no depth or sky noise column"),
        (b"mjd,ra,dec,band,depth\n60000,20,20,g,99\n", "no usable exposure"),
        (b"mjd,ra,dec,band,depth\n60000,20,20,Halpha,20\n", "survey.band_names"),
        (b"mjd,ra,dec,band,depth\n60000,20,20,sdssg,20\n", "survey.camera"),
        (
            b"mjd,ra,dec,band,depth\n" + b"".join(b"60000,%d,1,g,20\n" % k for k in range(5)),
            "radians",
        ),
        (b"SQLite format 3\0" + b"x" * 200, "broken SQLite"),
        (b"PAR1 and no more", "broken Parquet"),
        (b"BEGIN LIBGEN\n", "without observations"),
        (pickle.dumps([1]), "pickle"),
    ],
)
def test_bad_logs_name_the_file_and_the_cause(tmp_path, cli, content, message):
    (tmp_path / "bad.log").write_bytes(content)
    outcome = cli("logs", "inspect", tmp_path / "bad.log")
    assert outcome.code == 2
    assert "bad.log" in outcome.err
    assert message in outcome.err


def test_inspect_reports_what_it_read_dropped_and_assumed(tmp_path, cli):
    path = tmp_path / "<b>a+b.csv"
    nights = pd.DataFrame({"mjd": 60000.3 + 3 * np.arange(5), "ra": 50, "dec": 20, "band": "g"})
    nights.assign(depth=[20, 21, 22, 23, None]).to_csv(path, index=False)
    outcome = cli("logs", "inspect", path, "--json", "--out", tmp_path / "out")
    summary = json.loads(outcome.out)
    assert (summary["n_exposures"], summary["bands"]) == (4, ["ztfg"])
    assert (summary["mjd_min"], summary["mjd_max"], summary["median_gap_days"]) == (
        60000.3,
        60009.3,
        3,
    )
    assert summary["by_band"]["ztfg"]["median_depth"] == 21.5
    assert "left out 1 of 5 rows" in outcome.err
    assert "names no instrument" in outcome.err
    assert "<b>a" not in (tmp_path / "out/report.html").read_text()
    assert {p.stem for p in (tmp_path / "out/figures").iterdir()} == {"sky", "cadence", "depth"}
    assert cli("logs", "inspect", path, "--out", tmp_path / "out").code == 2


def test_rubins_visits_of_late_2024_are_comcams():
    def area(mjd, **settings):
        visit = {"expMidptMJD": [mjd], "ra": 53.1, "dec": -28.1, "band": "g", "magLim": 24.5}
        return read_log(pd.DataFrame(visit), SurveySettings(**settings)).camera.area

    assert area(60630.2) == area(60900.2, camera="comcam") == pytest.approx(area(60900.2) / 21)
    assert area(60630.2, camera="lsst") == area(60900.2)
