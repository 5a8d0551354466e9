from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sncosmo
from diversity_samples import best_observed, salt_config

from eexsim.analyses.diversity.fitted import fit_sample
from eexsim.analyses.diversity.subtypes.job import shapes
from eexsim.analyses.diversity.subtypes.k_correction import k_correction, k_corrections
from eexsim.analyses.diversity.subtypes.peculiarity import normal_locus, peculiarity
from eexsim.analyses.diversity.subtypes.samples import PHASE_BINS, select_samples
from eexsim.analyses.diversity.subtypes.shapes import FEATURES, ShapeSettings, measure_shapes
from eexsim.core.errors import EexsimError
from eexsim.models.salt import read_salt_files
from eexsim.photometry.bands import get_band
from eexsim.photometry.readers import read_lightcurves


@pytest.fixture(scope="module")
def injected():
    lightcurves, truth = best_observed(salt_config(), 400, 16)
    return fit_sample(lightcurves), truth


def sncosmo_magnitudes(source, band, phase, z=0.0, **parameters):
    model = sncosmo.Model(source)
    model.set(z=z, **parameters)
    curve = sncosmo.Bandpass(get_band(band).wave, get_band(band).response)
    # sncosmo keeps the bolometric flux when it redshifts, as a K-correction must.
    return model.bandmag(curve, "ab", np.asarray(phase) * (1 + z))


def salt_spectra(x1=0.0):
    surfaces = read_salt_files().surfaces
    phase, wave, m0 = surfaces["template_0"]
    return phase, wave, 1e-12 * (m0 + x1 * surfaces["template_1"].values)


def test_k_corrections_match_sncosmo(injected, tmp_path):
    one = injected[0].take(np.arange(16) == 0)
    one = replace(one, fits=one.fits.assign(z=0.1, x1=0.0, c=0.0))
    one = one.keep_rows((one.phase > -10) & (one.phase < 40))
    phase, wave, flux = salt_spectra()
    source, curves = sncosmo.TimeSeriesSource(phase, wave, flux), one.lightcurves

    def expected(shift):
        pairs = zip(np.take(curves.bands, curves.band[::9]), one.phase[::9] + shift, strict=True)
        return [
            sncosmo_magnitudes(source, *pair, z=0.1) - sncosmo_magnitudes(source, *pair)
            for pair in pairs
        ]

    assert k_correction(one)[::9] == pytest.approx(expected(0), abs=0.004)

    # The same spectra as a user's file, with phases counted from explosion.
    sncosmo.write_griddata_ascii(phase + 20, wave[::2], flux[:, ::2], str(tmp_path / "sed.dat"))
    typed = replace(one, fits=one.fits.assign(subtype="91bg"))
    from_file = k_corrections(typed, "none", {"91bg-like": str(tmp_path / "sed.dat")})
    days = np.arange(-2, 2, 0.02)
    b_maximum = days[sncosmo_magnitudes(source, "bessellb", days).argmin()]
    assert from_file[::9] == pytest.approx(expected(b_maximum), abs=0.004)
    assert not k_corrections(one, "none", {"91bg-like": str(tmp_path / "sed.dat")}).any()
    with pytest.raises(EexsimError, match="no subtype '91gb'"):
        k_corrections(one, "salt", {"91gb": "none"})


def test_matern_fits_recover_the_rest_frame_light_curves(injected):
    sample, truth = injected
    table = measure_shapes(sample, ShapeSettings(kernel="matern"), jobs=1).table
    table, phase, pulls = table[table["in_gr"] & (table["c"] < 0.3)], np.arange(-3, 19, 0.25), []
    for row, true in zip(table.itertuples(), truth.loc[table.index].itertuples(), strict=True):
        days, wave, flux = salt_spectra(true.true_x1)
        flux *= true.true_x0 * 10 ** (-0.4 * true.true_c * colour_law(wave))
        source = sncosmo.TimeSeriesSource(days, wave, flux)
        g, r = (sncosmo_magnitudes(source, band, phase) for band in ("ztfg", "ztfr"))
        top = g.argmin()
        expected = {"peak_g": g[top], "dm15_g": g[top + 60] - g[top], "g_r_15": (g - r)[top + 60]}
        expected["t_peak_g"] = true.true_t_peak + phase[top] * (1 + true.z)
        pulls.append(
            {k: (getattr(row, k) - v) / getattr(row, f"{k}_err") for k, v in expected.items()}
        )
    rms = np.sqrt((pd.DataFrame(pulls) ** 2).mean())
    assert len(table) >= 8 and rms.between(0.4, 1.7).all(), rms
    assert table["dm15_g_err"].median() < 0.07 and table["peak_g_err"].median() < 0.02


def colour_law(wave):
    files = read_salt_files()
    return sncosmo.salt2utils.SALT2ColorLaw(list(files.colour_range), list(files.colour_law))(wave)


def test_a_late_red_supernova_is_peculiar_and_a_blue_early_one_is_not():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal([-1.95, -0.51], [0.94, 0.4], (200, 2)), [[6.5, 1.59], [-6, -2]]])
    table = pd.DataFrame(points, columns=["dt_i_g", "g_i_15"])  # the paper's normal and Iax
    table = table.assign(dt_i_g_err=0.3, g_i_15_err=0.05, in_gri=True, subtype="untyped")
    distance = peculiarity(table, "gri", normal_locus(table, "gri"))
    assert distance[200] > 3.44 and distance[201] < 0 and np.sum(distance[:200] > 3.44) <= 2
    assert normal_locus(table[:5], "gri") is None


@pytest.mark.parametrize(
    ("change", "failed"),
    [
        ({}, ""),
        ({"n_g_rise": 0, "n_r_fall": 0}, ""),
        ({"n_g_rise": 0, "n_r_rise": 0}, "gr coverage"),
        ({"n_r_day15": 0}, "gr coverage"),
        ({"dm15_r_err": 5.0}, "gr fit quality"),
        ({"c": 0.3}, "colour"),
        ({"c": 0.6, "subtype": "91bg-like"}, ""),
        ({"n_i_fall": 0}, "i coverage"),
        ({"dt_i_g_err": np.nan}, "i fit quality"),
    ],
)
def test_sample_rules(change, failed):
    good = {f"n_{band}_{name}": 1 for band in "gri" for name in PHASE_BINS}
    good |= {f"{name}_err": 0.125 for name in FEATURES} | {
        "c": 0,
        "subtype": "normal",
        "problem": "",
    }
    row = select_samples(pd.DataFrame([good | change] + [good] * 30), 0.3)[0].iloc[0]
    assert (row["failed_cut"], row["in_gri"]) == (failed, failed == "")
    assert row["in_gr"] == (failed == "" or failed.startswith("i "))


@pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")
def test_every_supernova_keeps_its_row_and_its_name(injected, tmp_path):
    curves = injected[0].lightcurves.take(np.arange(3))
    meta = curves.meta.assign(name=["<b>$x_{", "b", "c"], z=[curves.meta["z"][0], np.nan, 0.05])
    curves = replace(curves, meta=meta).keep_rows(curves.owner != 2)
    table = shapes(curves, tmp_path).table
    assert table["problem"].tolist() == ["", "no_redshift", "no_fit"]
    assert "<b>$x" not in (tmp_path / "report.html").read_text()
    with pytest.raises(EexsimError, match="Name your g, r and i"):
        shapes(curves, settings=ShapeSettings(gri=("lsstg", "lsstr", "lssti")))


def test_declines_agree_with_yao_et_al(real_data):
    curves = read_lightcurves(real_data("yao2019/photometry.csv"), real_data("yao2019/catalog.csv"))
    sample = fit_sample(curves.take(np.arange(18)))
    table = measure_shapes(sample, jobs=1).table
    difference = (table["dm15_g"] - sample.fits["dm15_g"].replace(0, np.nan))[table["in_gr"]]
    assert difference.count() > 10 and abs(difference.median()) < 0.1
