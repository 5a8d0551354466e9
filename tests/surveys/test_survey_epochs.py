import re

import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from astropy.wcs import WCS
from matplotlib.path import Path as Polygon

from eexsim.core.errors import EexsimError
from eexsim.data.locations import SURVEY_LOGS
from eexsim.surveys.camera import get_camera
from eexsim.surveys.load import load_survey
from eexsim.surveys.readers import read_log
from eexsim.surveys.settings import SurveySettings
from eexsim.surveys.survey import Survey
from eexsim.surveys.ztf import ztf_fields


def survey_of(ra, dec, camera="4x2", rotation=0.0, mjd=None, **settings):
    ra = np.atleast_1d(ra)
    mjd = 60000.0 + np.arange(len(ra)) if mjd is None else mjd
    table = {"mjd": mjd, "ra_deg": ra, "dec": dec, "rotation": rotation, "band": "lsstg", "m5": 24}
    options = SurveySettings(camera=camera, **settings)
    return Survey([read_log(pd.DataFrame(table), options)], options)


def seen(survey, ra, dec):
    return np.diff(survey.epochs(ra, dec, 0, 99_999).offsets)


@pytest.mark.parametrize("camera", ["ztf", "lsst"])
@pytest.mark.parametrize("centre", [(0, 10), (200, 88), (90, -89)])
def test_epochs_match_a_wcs_and_polygon_search(camera, centre):
    rng = np.random.default_rng(1)
    chips = get_camera(camera).chips
    size = np.abs(chips).max()

    def scatter(n):
        angle, reach = rng.uniform(0, 360, n), rng.uniform(0, 1.3 * size, n)
        sky = SkyCoord(*centre, unit="deg")
        moved = sky.directional_offset_by(angle * sky.ra.unit, reach * sky.ra.unit)
        return moved.ra.deg, moved.dec.deg

    (ra, dec), (sn_ra, sn_dec), rotation = scatter(8), scatter(200), rng.uniform(0, 360, 8)
    mjd, expected = 60000.0 + rng.permutation(8), []
    for i in range(8):
        wcs = WCS(naxis=2)
        wcs.wcs.ctype, wcs.wcs.crval = ["RA---TAN", "DEC--TAN"], [ra[i], dec[i]]
        cos, sin = np.cos(np.radians(rotation[i])), np.sin(np.radians(rotation[i]))
        wcs.wcs.cd = [[cos, sin], [-sin, cos]]  # y points `rotation` east of north
        xy = np.transpose(wcs.wcs_world2pix(sn_ra, sn_dec, 1))
        for chip, corners in enumerate(chips):
            inside = np.flatnonzero(Polygon(corners).contains_points(xy))
            expected += [(sn, mjd[i], chip) for sn in inside if 60001 <= mjd[i] <= 60006]
    epochs = survey_of(ra, dec, camera, rotation, mjd).epochs(sn_ra, sn_dec, 60001, 60006)
    owner = np.repeat(np.arange(200), np.diff(epochs.offsets))
    assert len(expected) > 100
    assert list(zip(owner, epochs.mjd, epochs.chip, strict=True)) == sorted(expected)


def test_a_field_reaches_across_ra_zero():
    assert seen(survey_of(1.8, 20, "ztf"), [359.3, 355], 20.5).tolist() == [1, 0]


def test_times_keep_double_precision_and_julian_dates_are_refused():
    survey = survey_of(50, 20, mjd=[60000.123456789])
    assert survey.epochs(50, 20, 60000, 60001).mjd.tolist() == [60000.123456789]
    with pytest.raises(EexsimError, match="Julian date"):
        survey.epochs(50, 20, 2460000, 2460010)
    assert survey.epochs([], [], [], []).offsets.tolist() == [0]


def test_overlapping_fields_count_once_in_area_and_draws_are_uniform():
    survey = survey_of([359.0, 1.0], 0.0)
    assert survey.area == pytest.approx(12, rel=0.005)
    ra, dec = survey.draw_positions(np.random.default_rng(0), 20_000)
    assert np.bincount(seen(survey, ra, dec)) / 20_000 == pytest.approx([0, 2 / 3, 1 / 3], abs=0.01)


def test_the_galactic_cut_leaves_its_share_of_the_sky():
    ra, dec = (grid.ravel() for grid in np.meshgrid(np.arange(0, 360, 20), np.arange(-80, 81, 20)))
    survey = survey_of(ra, dec, "40x40", min_galactic_latitude=30)
    assert survey.area == pytest.approx(41_253 / 2, rel=0.003)
    drawn = SkyCoord(*survey.draw_positions(np.random.default_rng(0), 500), unit="deg")
    assert np.abs(drawn.galactic.b.deg).min() > 29.999


def test_ztf_depth_offsets_apply_exactly_once():
    log = pd.read_parquet(SURVEY_LOGS / "ztf_exposures.parquet")
    logged = log.groupby("band", observed=True)["depth"].mean()

    def offsets(**settings):
        used = load_survey(SurveySettings(**settings)).logs[0]
        return [used.depth[used.band == i].mean() - logged[b] for i, b in enumerate(used.bands)]

    assert offsets() == pytest.approx([-0.40, -0.33, -0.41], abs=1e-3)
    assert offsets(depth_offsets={"ztfg": -0.1}) == pytest.approx([-0.1, -0.33, -0.41], abs=1e-3)
    assert offsets(correct_depths=False, depth_shift=1) == pytest.approx([1, 1, 1], abs=1e-3)


def test_the_span_and_the_depth_cut_remove_exposures():
    survey = load_survey(SurveySettings(mjd_min=58500, mjd_max=58520, min_depth=20.5))
    assert 58500 <= survey.mjd_min < survey.mjd_max <= 58520
    assert survey.logs[0].depth.min() == pytest.approx(20.5 - 0.40, abs=0.011)


def test_quadrants_agree_with_real_forced_photometry(real_data):
    agree = []
    for path in real_data("formats/zfps").iterdir():
        text = path.read_text()
        ra, dec = (float(re.search(rf"{name} = (\S+)", text)[1]) for name in ("R.A.", "Dec."))
        rows = pd.DataFrame(re.findall(r"(?m)^\s*\d+ (\d+) (\d+) (\d) ", text)).astype(int)
        for field, ccd, quadrant in rows.groupby(0).median().astype(int).itertuples():
            chips = survey_of(*ztf_fields().loc[field], "ztf").epochs(ra, dec, 0, 99_999).chip
            agree += [chip == 4 * (ccd - 1) + quadrant for chip in chips]
    assert len(agree) >= 20
    assert all(agree)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"log": "lsst-wdf"}, "Did you mean lsst-wfd"),
        ({"log": "ls4+ls4"}, "twice"),
        ({"mjd_min": 70_000}, "leave none"),
        ({"depth_offsets": {"lsstg": 1}}, "lsstg"),
        ({"plan": {"revisit": 2}}, "is a log"),
        ({"camera": "lsst"}, "is for log files"),
        ({"opsim": __file__}, "replaces lsst-wfd"),
    ],
)
def test_no_setting_is_ignored(settings, message):
    with pytest.raises(EexsimError, match=message):
        load_survey(SurveySettings(**settings))
