"""Each format, against values worked out from the files by other means."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import sncosmo
from astropy.io import fits
from astropy.table import Table
from dr2_mock import write_dr2

from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.readers import ReadOptions, input_files, read_lightcurves

TWO_POINTS = {"time": [58000.5, 58001.5], "band": ["ztfg", "ztfr"], "flux": [1.0, 2.0]}
TWO_POINTS |= {"fluxerr": [0.1, 0.1], "zp": [21.4, 21.4], "zpsys": ["ab", "ab"]}


def read(source, **options):
    return read_lightcurves(source, options=ReadOptions(**options))


def microjansky(flux, zp):
    return np.asarray(flux * 3630.78e6 * 10 ** (-0.4 * zp))


def assert_rows(batch, mjd, flux, fluxerr):
    order = np.argsort(np.asarray(mjd), kind="stable")
    np.testing.assert_allclose(batch.mjd, np.asarray(mjd)[order], rtol=0, atol=1e-8)
    np.testing.assert_allclose(batch.flux, np.asarray(flux)[order], rtol=1e-6)
    np.testing.assert_allclose(batch.fluxerr, np.asarray(fluxerr)[order], rtol=1e-6)


def test_dr2_folder(tmp_path, monkeypatch):
    meta = pd.DataFrame({"name": ["ZTF18a", "ZTF18b", "ZTF18c"], "z": 0.03, "mwebv": 0.02})
    meta = meta.assign(subtype="91T", host_logmass=[9.0, 10, 11], local_colour=0.5, d_dlr=1.5)
    rows = ([0, 0, 0, 2], 58000.5 + np.arange(4), "ztfg", [1.0, 2, 3, 40], 1.0)
    write_dr2(tmp_path, LightCurves.from_rows(meta, *rows, chip=581039), np.array([0, 16, 32, 0]))
    monkeypatch.setenv("ZTFCOSMODIR", str(tmp_path))
    for source in (tmp_path, None):
        batch = read(source)
        assert_rows(batch, [58000.5, 58002.5, 58003.5], [1, 3, 40], [1, 1, 1])
        pd.testing.assert_frame_equal(batch.meta[meta.columns], meta)
    assert "without photometry" in batch.meta.problem[1] and set(batch.chip) == {581039}
    assert len(input_files(tmp_path)) == 5 and len(read(tmp_path, dr2_flag_mask=63).mjd) == 2
    assert read(tmp_path / "lightcurves" / "ZTF18c_lc.csv").meta.host_logmass.tolist() == [11]


@pytest.mark.parametrize("kind", ["memory", "ascii", "ecsv", "fits"])
def test_sncosmo_tables(tmp_path, kind):
    source = table = Table(TWO_POINTS, meta={"z": 0.03})
    if kind != "memory":
        source = str(tmp_path / f"sn.{kind}")
        sncosmo.write_lc(table, source) if kind == "ascii" else table.write(source)
    batch = read(source)
    assert_rows(batch, table["time"], [10, 20], [1, 1])
    assert batch.meta.z[0] == 0.03


def test_snana_fits(tmp_path):
    head = {"SNID": ["01", "02"], "PTROBS_MIN": [1, 4], "PTROBS_MAX": [2, 4]}
    head |= {"REDSHIFT_HELIO": [0.02, -9], "REDSHIFT_FINAL": [0.021, 0.05]}
    phot = {"MJD": [60000.5, 60001.5, -777, 60002.5], "BAND": ["g ", "r ", "- ", "g "]}
    phot |= {"FLUXCAL": [100.0, 200, 0, 300], "FLUXCALERR": [10.0] * 4, "ZEROPT": [31.0] * 4}
    for name, columns in (("X_HEAD.FITS.gz", head), ("X_PHOT.FITS.gz", phot)):
        primary = fits.PrimaryHDU(header=fits.Header({"SURVEY": "LSST"}))
        fits.HDUList([primary, fits.table_to_hdu(Table(columns))]).writeto(tmp_path / name)
    batch = read(tmp_path)
    flux = microjansky(np.array([100, 200, 300]), 27.5)
    assert_rows(batch, [60000.5, 60001.5, 60002.5], flux, [flux[0] / 10] * 3)
    assert batch.meta[["name", "z"]].to_numpy().tolist() == [["01", 0.02], ["02", 0.05]]
    assert batch.bands == ("lsstg", "lsstr") and len(input_files(tmp_path)) == 2


def test_simsurvey_collection():
    meta = Table({"z": [0.02, 0.03], "idx_orig": [4, 9]}).as_array()
    batch = read(SimpleNamespace(lcs=[Table(TWO_POINTS).as_array()] * 2, meta=meta))
    assert batch.meta[["name", "z"]].to_numpy().tolist() == [["4", 0.02], ["9", 0.03]]
    assert batch.flux == pytest.approx([10, 20, 10, 20])


def test_skysurvey_data_set_and_its_saved_table(tmp_path):
    one = pd.DataFrame(TWO_POINTS).assign(skynoise=0.1)
    data = pd.concat({4: one, 9: one}, names=["index", "index_obs"])
    targets = SimpleNamespace(data=pd.DataFrame({"z": np.arange(10) / 100}))
    assert read(SimpleNamespace(data=data, targets=targets)).meta.z.tolist() == [0.04, 0.09]
    data.to_parquet(tmp_path / "data.parquet")
    targets.data.to_csv(tmp_path / "targets.csv")
    batch = read_lightcurves(tmp_path / "data.parquet", tmp_path / "targets.csv")
    assert batch.meta.z.tolist() == [0.04, 0.09] and batch.flux == pytest.approx([10, 20, 10, 20])


def test_simulated_light_curves_have_only_the_dust_that_they_state(tmp_path):
    """Else the dust map would correct them for a reddening that they never had."""
    place = {"z": 0.02, "ra": 65.5, "dec": 51.3}
    for number, more in enumerate([{"idx_orig": 4}, {"idx_orig": 9, "mwebv": 0.1}]):
        Table(TWO_POINTS, meta=place | more).write(tmp_path / f"lc_{number:06d}.fits")
    assert read(tmp_path).meta[["name", "mwebv"]].to_numpy().tolist() == [["4", 0], ["9", 0.1]]
    collection = SimpleNamespace(lcs=[Table(TWO_POINTS).as_array()], meta=Table([place]).as_array())
    assert read(collection).meta.mwebv.tolist() == [0]
    data = pd.concat([pd.DataFrame(TWO_POINTS).assign(skynoise=0.1)], keys=[0])
    for more, expected in ({}, 0), ({"mwebv": 0.1}, 0.1):
        targets = pd.DataFrame([place | more])
        dataset = SimpleNamespace(data=data, targets=SimpleNamespace(data=targets))
        assert read(dataset).meta.mwebv.tolist() == [expected]
        assert read_lightcurves(data, targets.assign(name=0)).meta.mwebv.tolist() == [expected]


def test_ipac_files(real_data):
    folder = real_data("formats/zfps")
    raw, corrected = read(folder, baseline="keep", rescale_errors=False), read(folder)
    assert len(raw) == 12
    for index, path in enumerate(sorted(folder.iterdir())):
        table = pd.read_csv(path, sep=r"\s+", comment="#").rename(columns=lambda c: c.strip(","))
        table = table.query("infobitssci < 2**25 and scisigpix <= 25 and sciinpseeing <= 4")
        table = table.dropna(subset="forcediffimflux")
        values = (microjansky(table[f"forcediffimflux{x}"], table.zpdiff) for x in ("", "unc"))
        assert_rows(raw.take(index), table.jd - 2400000.5, *values)
        assert raw.meta.ra[index] == float(re.search(r"R.A. = (\S+)", path.read_text())[1])
    assert raw.meta.problem.str.contains("no usable rows").sum() == 1
    # The reference image of this field holds supernova light.
    before, after = (b.take(0).to_frame().query("chip // 1000 == 1848") for b in (raw, corrected))
    assert before.query("band == 'ztfr'").flux.median() < -15
    assert abs(after.query("band == 'ztfr'").flux.median()) < 3


@pytest.mark.parametrize("name", ["2018oh_i000.c.lc", "2018oh_i000.o.lc", "2022abqw_FPS_output"])
def test_atlas_files(real_data, name):
    path = real_data(f"formats/atlas/{name}.txt")
    table = pd.read_csv(path, sep=r"\s+").rename(columns={"###MJD": "MJD", "min": "minor"})
    assert_rows(read(path, quality_cuts=False), table.MJD, table.uJy, table.duJy)
    good = table.query(
        "100 < x < 10460 and 100 < y < 10460 and 1.6 < maj < 5 and 1.6 < minor < 5 "
        "and -1 < apfit < -0.1 and mag5sig > 17 and Sky > 17 and duJy < 10000"
    )
    assert_rows(read(path), good.MJD, good.uJy, good.duJy)


def test_fpbot_file(real_data):
    path = real_data("formats/fpbot/ZTF19aaejtoy_SNT_5.0.csv")
    table, batch = pd.read_csv(path), read(path, baseline="keep")
    assert_rows(
        batch, table.obsmjd, table.Fratio * 3630.78e6, microjansky(table["ampl.err"], table.magzp)
    )
    assert batch.meta.name[0] == "ZTF19aaejtoy" and set(batch.chip) == {480047}


def test_fritz_file(real_data):
    path = real_data("formats/fritz/api_fritz_lightcurve_ZTF19aadyppr.csv")
    table, rows = pd.read_csv(path), read(path).to_frame()
    assert len(rows) == len(table.round({"mjd": 5}).drop_duplicates(["mjd", "filter"]))
    both = table.merge(rows.round({"mjd": 7}), left_on=table.mjd.round(7), right_on="mjd")
    both = both.drop_duplicates("mjd", keep=False)
    found, limits = both[both.mag.notna()], both[both.is_limit]
    assert len(found) > 590 and len(limits) > 470
    np.testing.assert_allclose(found.flux, microjansky(1, found.mag), rtol=1e-6)
    np.testing.assert_allclose(limits.fluxerr, microjansky(0.2, limits.limiting_mag), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "z"), [("2019pmd", 0.022019), ("2019szh", None), ("2019tvv", 0.025664)]
)
def test_snana_text_files(real_data, name, z):
    path = real_data(f"formats/snana/{name}.dat")
    lines = [line.split() for line in path.read_text().splitlines() if line.startswith("OBS:")]
    batch = read(path)
    magnitudes = sorted(float(line[6]) for line in lines)
    assert sorted(23.9 - 2.5 * np.log10(batch.flux)) == pytest.approx(magnitudes, abs=1e-3)
    assert batch.meta.z[0] == (z or float(re.search(r"HELIO: (\S+)", path.read_text())[1]))
    assert set(batch.bands) == {"ps1" + line[2][0] for line in lines}


def test_loss_file_has_band_codes_of_two_telescopes(real_data):
    batch = read(real_data("formats/snana/LOSS__2011fe.dat"))
    rows = batch.to_frame(sources=True).query("band == 'bessellb'")
    counts = rows.source.str.split(": ").str[-1].value_counts().to_dict()
    assert counts == {"KAIT4": 32, "Nickel2": 37} and batch.meta.name[0] == "2011fe"
    assert batch.flux[0] == pytest.approx(microjansky(1, 15.156 - 0.105), rel=1e-3)


def test_dr2_excerpt(real_data):
    path = real_data("formats/ztf-dr2/ZTF18aaqfziz_first50rows.csv")
    table = pd.read_csv(path).query("flag % 32 == 0")
    catalog, keep = path.with_name("snia_data_one_row.csv"), ReadOptions(without_photometry="keep")
    batch = read_lightcurves(path, catalog, options=keep)
    assert_rows(batch, table.mjd, microjansky(table.flux, 30), microjansky(table.flux_err, 30))
    listed = batch.meta.loc[0, ["name", "z", "subtype", "iau_name", "catalog_x1"]].tolist()
    assert listed == ["ZTF19aakrnqh", 0.10811564, "norm", "2019bns", 0.5816385740765595]
    assert batch.n_points[0] == 0 and np.isnan(batch.meta.z[1])


def test_dr1_and_yao(real_data):
    path = real_data("ztf-dr1/lightcurves/ZTF18abcdzyc.csv")
    table = pd.read_csv(path).drop_duplicates()
    batch = read_lightcurves(path, real_data("ztf-dr1/catalog.csv"))
    values = (microjansky(table[name], table.zp) for name in ("flux", "flux_err"))
    assert_rows(batch, table.time - 2400000.5, *values)
    assert batch.mjd[0] < batch.meta.catalog_t0[0] < batch.mjd[-1]
    yao = read(real_data("yao2019"))
    assert (len(yao), (yao.n_points > 0).sum(), len(yao.mjd)) == (127, 121, 11439)


def test_kepler_files(real_data):
    batch = read(real_data("kepler-tess"), band="kepler", baseline="remove")
    assert batch.meta.dropped.tolist() == ["", "no valid time: 11"]
    assert not batch.meta.calibrated.any()
    published = pd.read_csv(real_data("kepler-tess/2018agk.csv"))
    slope, zero = np.polyfit(published.norm_flux, batch.take(0).flux, 1)
    assert abs(zero) < 0.005 * slope
