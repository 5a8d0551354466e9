"""The TURTLS grid against its own files and the papers' counts."""

import numpy as np
import pandas as pd
import pytest

from eexsim.core.errors import EexsimError
from eexsim.data.sets import get_data_set
from eexsim.models.excess import ExcessDefinition
from eexsim.models.load import load_counterparts, load_grid
from eexsim.models.sed import band_weights, rebin_spectra
from eexsim.models.shock import shock_seds, viewing_factor
from eexsim.models.turtls import build_turtls
from eexsim.models.turtls_files import read_magnitudes, read_spectra
from eexsim.photometry.bands import bundled_band, get_band
from eexsim.photometry.lightcurves import flux_to_magnitude

SHELL = "Helium_shell_detonations/Standard_distribution/{}/WD1.00_He0.04_BF0.50_BP52fe.dat"


@pytest.fixture(scope="module")
def grid(real_data):
    real_data("turtls/56Ni_distributions")
    return load_grid("turtls")


def row_of(grid, model):
    return grid.table["model"].tolist().index(model)


def test_every_model_returns_its_magnitudes(grid, real_data):
    fluxes, worst = {}, 0.0
    for row, file in enumerate(get_data_set("turtls").files()):
        time, bands, values = read_magnitudes(real_data("turtls") / file.path)
        for name, expected in zip(bands, values.T, strict=True):
            if name not in fluxes:
                fluxes[name] = grid.seds.band_flux(bundled_band(name))
            ours = flux_to_magnitude(np.interp(time, grid.seds.phase, fluxes[name][row]))
            worst = max(worst, np.abs(ours - expected)[expected < -12].max())
    assert 0 < worst < 0.01


def test_vega_magnitudes_agree_with_the_spectra(real_data):
    blue = "turtls/" + SHELL.replace("52fe", "32s")  # red models have a colour term
    time, bands, values = read_magnitudes(real_data(blue.format("LightCurves")))
    epochs, wave, flux = read_spectra(real_data(blue.format("Spectra")))
    for name in ("bessellb", "bessellv", "sdssg", "sdssr"):
        synthetic = flux_to_magnitude(rebin_spectra(wave, flux) @ band_weights(get_band(name)))
        tabulated = np.interp(epochs, time, values[:, bands.index(name)])
        assert abs(np.median(synthetic - tabulated)) < 0.05


def test_own_spectra_are_used_where_they_reach(grid, real_data):
    path = real_data("turtls/" + SHELL.format("Spectra"))
    files = [file.path for file in get_data_set("turtls").files()]
    few = [f for f in files if "WD1.00_He0.04_BF0.50" in f or "clumps" in f]
    few.append(files[30])  # a nickel model, for its columns
    table, seds, _ = build_turtls(real_data("turtls"), few, [SHELL.format("Spectra")])
    epochs, wave, flux = read_spectra(path)
    truth, at = rebin_spectra(wave, flux)[20, 120:175], np.searchsorted(seds.phase, epochs[20])
    with_spectra = seds.flux[table["model"].tolist().index(path.stem), at, 120:175]
    smooth = grid.seds.flux[row_of(grid, path.stem), at, 120:175]
    assert np.std(np.log(with_spectra / truth)) < 0.3 * np.std(np.log(smooth / truth))


def test_counts_and_labels_match_the_papers(grid):
    table = grid.table
    families = table.groupby("family")
    assert families.size().to_dict() == {
        "clump": 18,
        "companion": 96,
        "double_detonation": 350,
        "nickel": 259,
    }
    assert families["label_magee"].sum().tolist() == [18, 96, 150, 0]
    assert table.loc[table["nickel_scale"] >= 21, "label_magee"].isna().all()
    clumps, companions, shells, nickel = families["label_muller_bravo"].sum()
    assert (clumps, companions, nickel) == (0, 48, 0)
    assert shells == pytest.approx(157, abs=15)
    stable = table[table["shell_product"].isin(["32S", "36Ar", "40Ca"])]
    assert not stable["label_muller_bravo"].any()
    assert not ExcessDefinition().label(stable).any()
    assert families["rise_time_g"].mean()["companion"] == pytest.approx(18.9, abs=0.5)


def test_a_bump_brighter_than_the_peak_is_not_the_peak(grid):
    brightest = grid.table.loc[grid.table["excess_share"].idxmax()]
    assert brightest["excess_share"] > 1
    assert brightest["rise_time_g"] > 12
    assert brightest["magee_class"] == "bump"


def test_interpolation_adds_no_bump(grid):
    nickel = grid.table["family"] == "nickel"
    assert grid.table.loc[nickel, "early_decline"].max() == 0


def test_kasens_equations_give_the_shock_in_the_files(grid):
    row = row_of(grid, "Ni0.5_KE1.10_s9.7_a2.00e+12_Theta45.0")
    shock = grid.seds.flux[row] - load_counterparts("turtls").seds.flux[row]
    ours = viewing_factor(45) * shock_seds(grid.seds.phase, 2e12, 1.1)[0]
    weights, early = band_weights(get_band("ztfg")), slice(1, 20)
    np.testing.assert_allclose(ours[early] @ weights, shock[early] @ weights, rtol=0.15)


def test_extrapolation_is_known(grid):
    rows = [row_of(grid, "Ni0.5_KE1.10_s3_a2.00e+12_Theta0.0"), row_of(grid, "17cbv_Fiducial")]
    companion, nickel = get_band("ztfg").share_below(1.1 * grid.table["measured_wave_min"][rows])
    assert companion > 0.1
    assert nickel == pytest.approx(0, abs=1e-6)
    assert not grid.seds.covers(get_band("lsstg"), 0.5).any()


@pytest.mark.parametrize("junk", ["", "NaN", "inf", "-inf", "4.2"])
def test_junk_magnitudes_mean_no_signal(tmp_path, junk):
    path = tmp_path / "model.cat"
    path.write_text(f"Time,gZ,rZ,iZ\n0.75,{junk},-9,-9\n20.75,-19,-19,-19\n")
    assert read_magnitudes(path).values[0].tolist() == [-3, -9, -9]


@pytest.mark.parametrize("text", ["", "Time,gZ\n0.75,-9\n", "<html>"])
def test_a_damaged_file_names_the_cure(tmp_path, text):
    (tmp_path / "model.cat").write_text(text)
    with pytest.raises(EexsimError, match=r"model\.cat is damaged.*eexsim data fetch turtls"):
        read_magnitudes(tmp_path / "model.cat")


def test_missing_data_is_never_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("EEXSIM_DATA_DIR", str(tmp_path))
    with pytest.raises(EexsimError, match="eexsim data fetch turtls"):
        load_grid("turtls")
    with pytest.raises(EexsimError, match="Known grids"):
        load_grid("turtles")


def test_the_threshold_acts_and_is_refused_where_it_cannot():
    table = pd.DataFrame({"excess_share": [0.0, 0.03, 0.2]})
    assert ExcessDefinition().label(table).tolist() == [False, True, True]
    assert ExcessDefinition(threshold=0.05).label(table).tolist() == [False, False, True]
    assert "5% of peak" in ExcessDefinition(threshold=0.05).describe()
    with pytest.raises(EexsimError, match="no threshold"):
        ExcessDefinition.parse({"labelling": "magee", "threshold": 0.05})
