"""Real supernovae from several telescopes, against the files' other columns and each other."""

import numpy as np
import pandas as pd
import pytest

from eexsim.photometry.lightcurves import flux_to_magnitude
from eexsim.photometry.readers import ReadOptions, read_lightcurves


def test_tess_count_rates_give_the_files_own_magnitudes(real_data):
    for name in ("SN2018exc", "SN2020tld"):  # whose zero points differ by 2.4 mag
        path = real_data(f"tess/lightcurves/{name}.csv")
        table, batch = pd.read_csv(path), read_lightcurves(path)
        bright = (table.CRate > 5 * table.e_CRate).to_numpy()
        np.testing.assert_allclose(batch.mjd, table.BJD + 56999.5, rtol=0, atol=1e-8)
        magnitudes = flux_to_magnitude(batch.flux[bright])
        np.testing.assert_allclose(magnitudes, table.Tmag[bright] + 0.37, atol=0.01)


def test_sousa_count_rates_give_the_files_own_magnitudes(real_data):
    path = real_data("famous/uvot/SN2017cbv_uvotB15.1.dat")
    table = pd.read_csv(path, sep=r"\s+", comment="#", header=None).dropna()
    rows = read_lightcurves(path).to_frame()
    for label, band, offset in [
        ("UVW2", "uvotw2", 1.73),
        ("UVM2", "uvotm2", 1.69),
        ("U", "uvotu", 1.02),
    ]:
        both = table[table[0] == label].merge(rows[rows.band == band], left_on=1, right_on="mjd")
        assert len(both) > 3
        np.testing.assert_allclose(flux_to_magnitude(both.flux), both[2] + offset, atol=0.012)


def test_every_famous_file_reads_and_joins_by_supernova(real_data):
    folders = sorted(path for path in real_data("famous").iterdir() if path.is_dir())
    batch = read_lightcurves(
        [*folders, real_data("kepler-tess")], options=ReadOptions(band="kepler")
    )
    assert len(batch) == 22 and not batch.meta.problem.any()
    rows = batch.to_frame(sources=True).assign(mag=flux_to_magnitude(batch.flux))
    rows["name"] = rows.name.str.removeprefix("SN")
    assert set(rows[~rows.calibrated].name) == {"2018oh", "2018agk", "KSN2011c_raw"}
    assert 55_915 < rows.query("name == 'KSN2011c_raw'").nlargest(50, "flux").mjd.median() < 55_940
    sources = rows.groupby("name").source.nunique()
    assert sources[["2017cbv", "2019yvq", "2022joj", "2018oh"]].tolist() == [3, 3, 2, 2]
    # Two reductions agree near the peak only if band codes and systems are right in both.
    peak = rows.query("name == '2017cbv' and 57838 < mjd < 57845")
    for band in ("bessellb", "bessellv", "sdssr", "sdssi"):
        medians = peak[peak.band == band].groupby("source").mag.median()
        assert len(medians) == 2 and np.ptp(medians) < 0.12


@pytest.mark.parametrize(
    ("sample", "pattern", "bands"),
    [
        ("sdss2", "1032.dat", {"sdssu", "sdssg", "sdssr", "sdssi", "sdssz"}),
        ("des3yr", "*01248677.dat", {"desg", "desr", "desi", "desz"}),
        ("atlas-controls", "2019vxm_i001.*", {"atlasc", "atlaso"}),
    ],
)
def test_a_supernova_of_each_survey(real_data, sample, pattern, bands):
    batch = read_lightcurves(real_data(f"{sample}/lightcurves").glob(pattern))
    assert len(batch) == 1 and set(batch.bands) == bands
    if sample == "atlas-controls":  # three templates, and the cameras on Mauna Loa and Haleakala
        assert set(batch.chip // 1000) == {1, 2, 3} and set(batch.chip % 1000) == {1, 2}
