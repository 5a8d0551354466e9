"""Whatever a file states is used or refused: further forms of each kind, with the right values."""

import numpy as np
import pandas as pd
import pytest
import sncosmo
from astropy import units as u

from eexsim.core.errors import EexsimError
from eexsim.models.sncosmo_bridge import to_bandpass
from eexsim.photometry.readers import ReadOptions, read_lightcurves
from eexsim.photometry.writer import write_lightcurves

AT_20 = (20 * u.ABmag).to_value(u.uJy)
TENTH = AT_20 * 0.1 / 1.0857362  # the error of 0.1 mag
SNANA = "SURVEY: {}\nSNID: 7\nVARLIST: MJD FLT FLUXCAL FLUXCALERR PHOTFLAG\n" + "".join(
    f"OBS: {58000.5 + k} g 100 10 {flag}\n" for k, flag in enumerate([0, 4096, 16])
)


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "sn.txt").write_text(text, encoding="utf-8")
        return read_lightcurves(tmp_path / "sn.txt", options=ReadOptions(**options))

    return read_text


def write(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)
    return folder


@pytest.mark.parametrize(
    "text",
    [
        f"flux (1e-6 Jy),err\n{AT_20},{TENTH}",
        f"flux [µJy],flux_err [nJy]\n{AT_20},{TENTH * 1e3}",
        f"flux\uff08mJy\uff09,fluxerr,zp\n{AT_20 / 1e3},{TENTH / 1e3},30",
        f"flux (nanomaggies),fluxerr\n10,{10 * TENTH / AT_20}",
        f"flux (erg/s/cm2/Hz),fluxerr\n{AT_20 * 1e-29},{TENTH * 1e-29}",
        f"flux (zp=22.5),fluxerr\n10,{10 * TENTH / AT_20}",
        f"flux (uJy),fluxerr (3 sigma)\n{AT_20},{3 * TENTH}",
        f"flux (uJy),err (mag)\n{AT_20},0.1",
        f"flux_mjy,fluxerr_ujy\n{AT_20 / 1e3},{TENTH}",
        "mag\n20.00 ± 0.10",
        "mag\n20.00(10)",
        "mag (AB mag),err (0.01 mag)\n20,10",
        "flux,fluxerr,zp,mag,magerr\n,,25,20,0.1",
    ],
)
def test_units_and_errors(read, text):
    header, row = text.split("\n")
    batch = read(f"mjd,band,{header}\n58000.5,ztfg,{row}")
    assert (batch.flux[0], batch.fluxerr[0]) == pytest.approx((AT_20, TENTH), rel=1e-5)


def test_flux_per_wavelength_agrees_with_sncosmo(read):
    flat = sncosmo.Spectrum(np.arange(3000.0, 9000), np.full(6000, 1e-16))
    batch = read("mjd,band,flux (erg/s/cm2/A),err\n58000.5,ztfr,1e-16,1e-17")
    expected = flat.bandmag(to_bandpass("ztfr"), "ab")
    assert 23.9 - 2.5 * np.log10(batch.flux[0]) == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(
    "text",
    [
        "JD - 2450000 band mag err\n8001.0 ztfg 20 0.1",
        "# times are JD - 2,450,000\ntime,band,mag,err\n8001.0,ztfg,20,0.1",
        "time,band,mag,err\nBJD-2457000,,mag,mag\n1001.0,ztfg,20,0.1",
        "date,band,mag,err\n2017-09-04.5,ztfg,20,0.1",
        "date,band,mag,err\n2017 Sep. 04.5,ztfg,20,0.1",
        "date,band,mag,err\n04.09.2017 12:00,ztfg,20,0.1\n13.09.2017 12:00,ztfg,20,0.1",
        "date,band,mag,err\n9/4/2017 12:00,ztfg,20,0.1\n9/13/2017 12:00,ztfg,20,0.1",
        "date,band,mag,err\n20170904.5,ztfg,20,0.1",
        "date,time,band,mag,err\n2017/09/04,12:00,ztfg,20,0.1",
        "date,UT (h),band,mag,err\n2017-09-04,12.0,ztfg,20,0.1",
        "date,band,mag,err\n2017-09-04T14:00:00+02:00,ztfg,20,0.1",
    ],
)
def test_times(read, text):
    assert read(text).mjd[0] == pytest.approx(58000.5, abs=1e-8)


@pytest.mark.parametrize(
    "header",
    [
        "# Redshift: 0.03\n# R.A.: 10:00:24\n# Dec.: -02:12:00\n# E(B-V) = 0.1",
        "# z = 0.03, RA = 150.1, Dec = -2.2, E(B-V) = 0.1",
        "# SN 2020abc, z=0.03\n# RA (h): 10.0066667\n# Declination: -2d12m00s\n# MW E(B-V): 0.1",
        "redshift,0.03\nra,150.1\ndec,-2.2\nmwebv,0.1",
    ],
)
def test_facts_in_headers(read, header):
    meta = read(f"{header}\nmjd,band,mag,err\n58000.5,ztfg,20,0.1\n58001.5,ztfg,20,0.1").meta
    assert meta.loc[0, ["z", "ra", "dec", "mwebv"]].tolist() == pytest.approx(
        [0.03, 150.1, -2.2, 0.1]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mjd,band,flux (erg/s),err,zp\n58000.5,ztfg,1,1,25", "'erg/s', which is no unit"),
        ("mjd,band,mag (absolute),err\n58000.5,ztfg,1,.1", "apparent magnitudes"),
        ("mjd,band,mag,err\n58000.5,ztfg,20,31\n58001,ztfg,20,32\n58002,ztfg,20,40", "mmag"),
        ("mjd,band,flux,err,zp,mag\n58000.5,ztfg,100,1,25,19", "1.00 mag fainter.*brightness"),
        ("mjd,band,mag,err,is_limit\n58000.5,ztfg,20,.1,maybe", "'maybe'"),
        ("mjd,band,mag,err,z\n58000.5,ztfg,20,.1,.02\n58001,ztfg,20,.1,.04", "several supernovae"),
        ("date (EST),band,mag,err\n2017-09-04 12:00,ztfg,20,.1", "not UTC"),
        ("time (s),band,mag,err\n58000.5,ztfg,20,.1", "are in s"),
        ("date,band,mag,err\n04/09/2017,ztfg,20,.1", "year first"),
        ("mjd,band,mag,err,RA (B1950)\n58000.5,ztfg,20,.1,10", "B1950"),
        ("mjd,band,mag,err\n58000,ztfg,20,.1\nmjd,band,flux,err\n58001,ztfg,9,1", "second header"),
        ("#\n" * 5001 + "mjd,band,mag,err\n58000.5,ztfg,20,.1", "limit of 5,000 lines"),
        ("A title\n" * 501 + "mjd,band,mag,err\n58000.5,ztfg,20,.1", "limit of 500 lines"),
        ('{"detections": [{"mjd": 1}], "non_detections": [{"mjd": 2}]}', "several tables"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(read, text, cause):
    with pytest.raises(EexsimError, match=cause):
        read(text)


def test_either_of_two_disagreeing_columns_can_be_chosen(read):
    text = "mjd,band,flux,fluxerr,zp,mag,magerr\n58000.5,ztfg,100,1,23.9,20,.1"
    assert read(text, brightness="flux").flux == pytest.approx(100)
    assert read(text, brightness="mag").flux == pytest.approx(AT_20)


def test_a_detection_that_lacks_its_error_is_no_limit(read):
    rows = ["20,", "18,.1", "17.9,", "17.8,.1"]
    text = "".join(f"{58000 + k},ztfg,{row}\n" for k, row in enumerate(rows))
    batch = read(f"# Upper limits are 3-sigma.\nmjd,band,mag,err\n{text}")
    assert batch.is_limit.tolist() == [True, False, False]
    assert batch.fluxerr[0] == pytest.approx(AT_20 / 3)
    assert batch.meta.dropped[0] == "no positive error: 1"


def test_a_journals_table_with_a_column_per_band(read):
    batch = read(
        r"""\begin{deluxetable*}{lccl}
\tablecaption{Photometry of SN~2020abc\label{tab:phot}}
\tablehead{\colhead{JD $-$ 2450000} & \colhead{$B$} & \colhead{$r'$} & \colhead{Telescope} \\
\colhead{(d)} & \colhead{(AB mag)} & \colhead{(AB mag)} & \colhead{}}
\startdata
8001.0 & $>$20.0 & \nodata & LCO \\ % cloudy
8002.0 & 20.00 (0.10) & 20.00$\pm$0.10\tablenotemark{a} & LCO \\
\enddata
\end{deluxetable*}"""
    )
    rows = batch.to_frame()
    assert rows.band.tolist() == ["bessellb", "bessellb", "sdssr"]
    assert rows.mjd.tolist() == [58000.5, 58001.5, 58001.5]
    assert rows.flux.tolist() == pytest.approx([0, AT_20, AT_20])
    assert rows.fluxerr.tolist() == pytest.approx([AT_20 / 5, TENTH, TENTH])


@pytest.mark.parametrize(
    "header", ["gmag,e_gmag,rmag,e_rmag", "g,err,r,err", "mag_g,dg,mag_r,dr", "G,GERR,R,RERR"]
)
def test_spellings_of_a_column_per_band(read, header):
    batch = read(f"mjd,{header}\n58000.5,20,.1,,\n58001.5,,,20,.2", survey="ztf")
    assert batch.bands == ("ztfg", "ztfr") and batch.fluxerr == pytest.approx([TENTH, 2 * TENTH])


def test_an_aligned_table_with_blank_cells_and_spaces(read):
    batch = read(
        "MJD      band  mag   err   limit  telescope\n"
        "58000.5  ztfg              20.0   P48\n"
        "58001.5  ztfg  20.0  0.10         Big Scope\n"
        "58002.5  ztfg  20.0  0.10  20.5   P48\n"
    )
    assert batch.fluxerr == pytest.approx([AT_20 / 5, TENTH, TENTH]) and len(batch.sources) == 2


def test_an_id_column_splits_only_what_differs(read):
    def table(factor):
        rows = [f"{k % 2 + 1},{58000 + k},ztfg,{(100 + k) * factor ** (k % 2)},1" for k in range(9)]
        return "id,mjd,band,ujy,dujy\n" + "\n".join(rows)

    assert read(table(3)).meta.name.tolist() == ["1", "2"]
    with pytest.raises(EexsimError, match="'id' may name 2 supernovae"):
        read(table(1))


def test_snana_flags_are_cut_where_their_meaning_is_known(read, tmp_path):
    assert read(SNANA.format("DES")).mjd.tolist() == [58000.5, 58001.5]
    assert "input.reject=PHOTFLAG" in read(SNANA.format("ZTF")).warnings[0]
    assert read(SNANA.format("ZTF"), reject="PHOTFLAG").mjd.tolist() == [58000.5]
    (tmp_path / "X.IGNORE").write_text("PHOTFLAG_MSKREJ: 4096\nIGNORE: 7 58000.500 g\n")
    assert read(SNANA.format("ZTF")).mjd.tolist() == [58002.5]


def test_ipac_counts_quadrants_from_zero(real_data):
    path = real_data("formats/zfps/forcedphotometry_req00381085_lc.txt")
    table = pd.read_csv(path, sep=r"\s+", comment="#").rename(columns=lambda c: c.strip(","))
    # An image's number holds its quadrant's.
    chips = set(table.field * 1000 + table.pid // 100 % 100)
    assert set(read_lightcurves(path).chip) <= chips


def test_files_of_one_supernova_join_and_keep_their_sources(tmp_path):
    ztf, kepler = "mjd,band,mag,err\n58000.5,ztfg,20,.1\n", "mjd,band,flux,err\n58001,K2,7,1\n"
    named = write(tmp_path / "a", SN2018oh_ztf=ztf, **{"2018oh": kepler, "SN2018oh_v2": ztf})
    assert read_lightcurves(named).n_points.tolist() == [2, 1]
    assert len(read_lightcurves(write(tmp_path / "2018oh", sim1=ztf, sim2=kepler))) == 2
    unnamed = write(tmp_path / "b", ground=ztf, copy=ztf, space=kepler)
    batch = read_lightcurves(unnamed, options=ReadOptions(name="mine"))
    assert batch.meta.loc[0, ["name", "calibrated", "dropped"]].tolist() == [
        "mine",
        True,
        "repeated row: 1",
    ]
    write_lightcurves(batch, tmp_path / "again")
    for own in (batch, read_lightcurves(tmp_path / "again")):
        assert own.calibrated.tolist() == [True, False] and own.flux[1] == 7
        assert own.sources[own.source[1]].name.endswith("space.csv")


def test_a_supernova_in_two_catalogues_is_one(tmp_path):
    rows = "mjd,band,mag,err\n58000.5,{},20,.1\n"
    first = write(tmp_path / "a", ZTF18aaaaaaa=rows.format("ztfg"))
    second = write(tmp_path / "b", **{"2018aa": rows.format("atlaso")})
    write(first, catalog="name,z,ra,dec\nZTF18aaaaaaa,0.031,10,20\n")
    write(second, catalog="name,z,ra,dec,type\n2018aa,0.03,10.0001,20,Ia\n")
    batch = read_lightcurves([first, second])
    assert batch.meta[["name", "z", "type"]].to_numpy().tolist() == [["ZTF18aaaaaaa", 0.031, "Ia"]]
    assert batch.bands == ("atlaso", "ztfg")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"baseline": "keep", "baseline_until": 58000}, "input.baseline is keep"),
        ({"match_radius": 5}, "there is no catalogue"),
        ({"rescale_errors": False}, "no baseline is removed"),
        ({"reject": "flag"}, "input.reject = flag had no effect"),
    ],
)
def test_an_option_that_needs_another_is_reported(read, options, cause):
    assert cause in read("mjd,band,mag,err\n58000.5,ztfg,20,.1", **options).warnings[0]


def test_a_lack_of_memory_is_a_message(read, monkeypatch):
    def exhausted(*arguments):
        raise MemoryError

    monkeypatch.setattr("eexsim.core.tabular.files.parse_text", exhausted)
    with pytest.raises(EexsimError, match="not enough memory"):
        read("mjd,band,mag,err\n58000.5,ztfg,20,.1")
