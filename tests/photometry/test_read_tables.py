"""Plain tables, catalogues and the round trip through `write_lightcurves`."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.table import QTable
from astropy.time import Time
from hypothesis import given
from hypothesis import strategies as st

from eexsim.core.errors import EexsimError
from eexsim.core.text_tables import write_csv
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.readers import ReadOptions, input_files, read_lightcurves
from eexsim.photometry.writer import write_lightcurves

NAMES = ["007", "NA", "=1+1", "../x", "a", "A", "catalog", "x_lc", 'q"uo,te', "@home", "1e5"]
FLUXES = "mjd,band,flux,fluxerr,zp\n58000.5,ztfg,100,10,23.9\n58001.5,ztfr,200,10,23.9\n"
JANSKY_AT_20 = (20 * u.ABmag).to_value(u.uJy)


@pytest.fixture
def read(tmp_path):
    def read_text(text, catalog=None, z=None, **options):
        (tmp_path / "sn.csv").write_text(text)
        return read_lightcurves(tmp_path / "sn.csv", catalog, z, ReadOptions(**options))

    return read_text


@given(st.integers(0, 2**32), st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True))
def test_written_light_curves_read_back_bit_for_bit(seed, names):
    rng = np.random.default_rng(seed)
    owner = np.repeat(np.arange(len(names)), rng.choice([0, 1, 30], len(names)))
    n, limit = len(owner), rng.random(len(owner)) < 0.2
    meta = pd.DataFrame({"name": names, "z": rng.random(len(names)), "mwebv": rng.random()})
    batch = LightCurves.from_rows(
        meta,
        owner,
        mjd=58000 + rng.integers(0, 40, n) / 3,
        band=rng.choice(["ztfg", "ztfr", "bessellb"], n),
        flux=np.where(limit, 0, rng.normal(0, 100, n)),
        fluxerr=rng.lognormal(size=n),
        is_limit=limit,
        chip=rng.choice([-1, 581039], n),
    )
    with tempfile.TemporaryDirectory() as folder:
        write_lightcurves(batch, Path(folder, "lightcurves"))
        write_csv(batch.meta.drop(columns="problem"), Path(folder, "catalog.csv"))
        again = read_lightcurves(folder)
        assert len(input_files(folder)) == len(names) + 1
    pd.testing.assert_frame_equal(again.to_frame(), batch.to_frame(), check_exact=True)
    pd.testing.assert_frame_equal(again.meta[batch.meta.columns], batch.meta, check_exact=True)
    assert again.warnings == ()


@given(st.permutations([0, 1, 2, 3, 1, 3]), st.booleans(), st.sampled_from(["ZTF_g", "p48g", "zg"]))
def test_order_repeats_and_spelling_do_not_matter(order, julian, band):
    mjd = 58000.25 + np.array(order)
    table = {"Time": mjd + 2400000.5 * julian, "FILTER": band, "Mag": 20.0, "e_mag": 0.1}
    batch = read_lightcurves(pd.DataFrame(table))
    assert batch.mjd.tolist() == sorted(set(mjd)) and batch.bands == ("ztfg",)
    assert batch.flux == pytest.approx(JANSKY_AT_20)
    assert batch.fluxerr == pytest.approx(JANSKY_AT_20 * 0.1 / 1.085736)
    assert batch.meta.dropped[0] == "repeated row: 2"


@pytest.mark.parametrize(
    ("text", "cure", "options", "flux"),
    [
        ("mjd,band,mag,dmag\n58000,g,20,.1", "--survey", {"survey": "ztf"}, JANSKY_AT_20),
        ("mjd,mag,dmag\n58000,20,.1", "--band", {"band": "ztfg"}, JANSKY_AT_20),
        ("mjd,band,mag,dmag\n58000,E,20,.1", "band_map", {"band_map": "E=ztfg"}, JANSKY_AT_20),
        ("mjd,band,flux,dflux\n58000,ztfg,1,.1", "--zp", {"zp": 20}, JANSKY_AT_20),
        ("t,band,ujy,dujy\n1000.5,ztfg,3,1", "--time-system", {"time_system": "btjd"}, 3),
        ("mjd,band,flux,dflux,zp\n58000,B,1,1,23.9", "mag_system", {"mag_system": "ab"}, 1),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(read, text, cure, options, flux):
    with pytest.raises(EexsimError, match=f"sn.csv.*{cure}"):
        read(text)
    batch = read(text, **options)
    assert (batch.mjd[0], batch.flux[0]) == pytest.approx((58000, flux))


@pytest.mark.parametrize("column", ["flux (mJy)", "flux_mjy", "Flux [mJy]"])
def test_units_give_the_zero_point(read, column):
    batch = read(f"mjd,band,{column},flux_err\n58000,ztfg,2,1")
    assert (batch.flux[0], batch.fluxerr[0]) == pytest.approx((2000, 1000))


def test_astropy_units_are_kept_apart():
    columns = {"time": Time([58000.5], format="mjd"), "band": ["ztfg"]}
    batch = read_lightcurves(QTable(columns | {"flux": [1] * u.mJy, "fluxerr": [100] * u.uJy}))
    assert (batch.mjd[0], batch.flux[0], batch.fluxerr[0]) == pytest.approx((58000.5, 1000, 100))
    in_ab = {"band": ["B"], "mag": [20] * u.ABmag, "magerr": [0.1]}
    assert read_lightcurves(QTable(columns | in_ab)).flux == pytest.approx(JANSKY_AT_20)


def test_a_negative_alert_is_a_negative_flux(read):
    batch = read("jd,fid,magpsf,sigmapsf,isdiffpos\n2458000.5,1,20,.1,f", survey="ztf")
    assert batch.flux == pytest.approx(-JANSKY_AT_20) and batch.bands == ("ztfg",)


def test_vega_magnitudes(read):
    batch = read("mjd,band,mag,magerr\n58000,B,20,.1\n58001,I,20,.1\n58002,ztfg,20,.1")
    # The customary values of AB - Vega
    expected = JANSKY_AT_20 * 10 ** (-0.4 * np.array([-0.09, 0.45, 0]))
    assert batch.flux == pytest.approx(expected, rel=0.02)
    assert "taken as Vega" in batch.warnings[0]


@pytest.mark.parametrize(
    "rows",
    [
        "mag,magerr\n58000,ztfg,>20,",
        "mag,magerr,limiting_mag\n58000,ztfg,99,99,20",
        "mag,magerr,upper_limit\n58000,ztfg,20,0,True",
        "mag,magerr,upper_limit\n58000,ztfg,,,20",
        "mag,magerr,detected\n58000,ztfg,20,,no",
        "flux,fluxerr,zp,is_limit\n58000,ztfg,1,,20,1",
    ],
)
def test_upper_limits(read, rows):
    batch = read("mjd,band," + rows, limit_sigma=3)
    assert batch.is_limit.tolist() == [True] and batch.flux[0] == 0
    assert batch.fluxerr[0] == pytest.approx(JANSKY_AT_20 / 3)


def test_dropped_rows_are_counted_by_reason(read):
    bad = "x,ztfg,1,1,25\n58002,ztfg,,1,25\n58003,ztfg,1,0,25\n58004,f200w,1,1,25\n1,2,3,4,5,6\n"
    batch = read(FLUXES + bad)
    assert batch.n_points[0] == 2 and batch.meta.n_dropped[0] == 5
    assert batch.meta.dropped[0].count(": 1") == 5


def test_one_bad_file_is_a_row_and_all_bad_is_an_error(tmp_path):
    (tmp_path / "bad.csv").write_text("")
    with pytest.raises(EexsimError, match=r"bad\.csv: the file is empty"):
        read_lightcurves(tmp_path)
    (tmp_path / "good.csv").write_text(FLUXES)
    batch = read_lightcurves(tmp_path)
    assert batch.n_points.tolist() == [0, 2] and "empty" in batch.meta.problem[0]


def test_the_catalogue_outranks_the_file_which_outranks_z(read):
    catalog = pd.DataFrame({"name": ["sn"], "redshift": [0.05], "t0": [2458000.5], "status": "x"})
    assert read(FLUXES, z=0.01).meta.z[0] == 0.01
    from_file = read("# z = 0.03\n" + FLUXES, z=0.01)
    assert from_file.meta.z[0] == 0.03 and "--z 0.01 was not used" in from_file.warnings[0]
    both = read("# z = 0.03\n" + FLUXES, catalog)
    assert "disagree" in both.warnings[0] and np.isnan(both.meta.mwebv[0])
    assert both.meta.loc[0, ["z", "catalog_t0", "catalog_status"]].tolist() == [0.05, 58000, "x"]


@pytest.mark.parametrize(("dec", "name"), [(-0.5002, "near"), (-0.502, "sn")])
def test_a_file_matches_by_position_across_ra_zero(read, dec, name):
    catalog = {"name": ["far", "near"], "ra": ["12:00:00", "23:59:59.99"], "dec": "-00:30:00"}
    batch = read(f"# ra: 0.0001\n# dec: {dec}\n{FLUXES}", catalog, without_photometry="skip")
    assert batch.meta.name.tolist() == [name]


@pytest.mark.parametrize(("others", "kept"), [(1, 2), (5, 1)])
def test_catalogue_rows_without_photometry_are_accounted_for(read, others, kept):
    batch = read(FLUXES, {"name": ["sn", *"abcde"[:others]], "z": 0.03})
    assert len(batch) == kept and f"{others} of {others + 1} catalogue rows" in batch.warnings[0]


def test_a_catalogue_that_contradicts_itself_is_refused(read):
    with pytest.raises(EexsimError, match="rows for sn disagree"):
        read(FLUXES, {"name": ["sn", "sn"], "z": [0.03, 0.04]})


def test_an_option_without_effect_and_a_stand_in_band_are_reported(read):
    assert "input.zp = 25.0 had no effect" in read(FLUXES, zp=25).warnings[0]
    assert "ls4g curve is a stand-in" in read(FLUXES.replace("ztfg", "ls4g")).warnings[0]


def difference_photometry(offsets):
    """A supernova at MJD 58300 on two fields, with noise twice the stated error."""
    rng, mjd = np.random.default_rng(1), np.arange(58000, 58400, 0.5)
    field, truth = np.arange(len(mjd)) % 2, 500 * np.exp(-0.5 * ((mjd - 58300) / 7) ** 2)
    flux = truth + np.array(offsets)[field] + rng.normal(0, 4, len(mjd))
    flux[50] = 5000  # a cosmic ray, brighter than the peak
    columns = {"mjd": mjd, "band": "ztfg", "ujy": flux, "dujy": 2.0, "field": field}
    return pd.DataFrame(columns), truth


def test_baselines_are_removed_per_field():
    table, truth = difference_photometry([-60, 25])
    assert (
        "--baseline remove"
        in read_lightcurves(table, options=ReadOptions(baseline="keep")).warnings[0]
    )
    batch = read_lightcurves(table, options=ReadOptions(baseline="remove"))
    for field in (0, 1):
        assert np.median((batch.flux - truth)[field::2]) == pytest.approx(0, abs=0.6)
    assert batch.fluxerr == pytest.approx(4, rel=0.12)


def test_a_clear_offset_is_subtracted_by_default_and_a_small_one_is_left():
    table, truth = difference_photometry([-60, 5])
    batch = read_lightcurves(table)
    left = [np.median((batch.flux - truth)[field::2]) for field in (0, 1)]
    assert left == pytest.approx([0, 5], abs=0.6) and "was subtracted" in batch.warnings[0]


def test_a_field_without_a_baseline_is_dropped_and_counted():
    table = difference_photometry([-60, 25])[0].query("field == 0 or mjd > 58290")
    batch = read_lightcurves(table, options=ReadOptions(baseline_until=58200, rescale_errors=False))
    assert batch.meta.dropped[0] == "field without a baseline: 110" and set(batch.fluxerr) == {2}
