from dataclasses import replace

import numpy as np
import pytest
from made_up import PEAK, salt_supernova
from slow_fits import salt_differences, sncosmo_fit

from eexsim.detect.pipeline import Pipeline, detect
from eexsim.detect.settings import DetectorSettings
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.readers import read_lightcurves

FIT_ONLY = DetectorSettings(methods=())


@pytest.mark.parametrize("model", ["salt2-t23", "salt3"])
@pytest.mark.parametrize("model_covariance", [True, False])
def test_values_and_errors_match_sncosmo(model, model_covariance):
    settings = FIT_ONLY.replace(
        {"salt_fit.model": model, "salt_fit.model_covariance": model_covariance}
    )
    bands = ("ztfg", "ztfr", "ztfi")
    supernova = salt_supernova(
        x1=-1.2, c=0.25, mwebv=0.15, days=np.arange(-18, 40, 3), bands=bands, model=model
    )
    one = Pipeline(settings).select(supernova).everything
    theirs = sncosmo_fit(one, settings)
    assert np.abs(salt_differences(one, theirs)).max() < 0.2
    ours = one.fit.columns()
    for name, error in theirs.errors.items():
        assert ours[f"{name}_err"][0] == pytest.approx(error, rel=0.05)


def test_real_light_curves_match_sncosmo(real_data):
    folder = real_data("ztf-dr1")
    files = sorted((folder / "lightcurves").glob("ZTF18ab*.csv"))[:10]
    selection = Pipeline(FIT_ONLY).select(read_lightcurves(files, folder / "catalog.csv"))
    assert len(selection.analysed) >= 4
    for index in selection.analysed:
        one = selection.everything.take(np.array([index]))
        assert np.abs(salt_differences(one, sncosmo_fit(one, FIT_ONLY))).max() < 0.2


def test_the_peak_is_found_among_years_of_baseline_with_an_outlier():
    supernova = salt_supernova(x1=1.5, c=0.8, days=np.arange(-700, 500, 3))
    supernova.flux[40] = 5 * supernova.flux.max()
    fit = detect(supernova, FIT_ONLY).iloc[0]
    assert (fit["t0"] - PEAK, fit["x1"], fit["c"]) == pytest.approx((0, 1.5, 0.8), abs=0.25)


def test_errors_are_honest():
    batch = LightCurves.concatenate(
        [salt_supernova(seed=seed, days=np.arange(-18, 40, 3), sky=25.0) for seed in range(150)]
    )
    changes = {"salt_fit.model_covariance": False, "error_floors": {}, "default_error_floor": 0.01}
    table = detect(batch, FIT_ONLY.replace(changes))
    for name, truth in {"t0": PEAK, "x0": 5e-3, "x1": 0, "c": 0}.items():
        pulls = (table[name] - truth) / table[f"{name}_err"]
        assert (pulls.mean(), pulls.std()) == pytest.approx((0, 1), abs=0.25)


def test_one_band_gives_no_colour():
    fit = detect(salt_supernova(bands=("ztfg",), x1=-1), FIT_ONLY).iloc[0]
    assert (fit["t0"] - PEAK, fit["x1"], fit["c"]) == pytest.approx((0, -1, 0), abs=0.15)
    assert np.isnan(fit["c_err"]) and fit["x1_err"] > 0


def test_a_plateau_does_not_drag_the_maximum_along():
    supernova = salt_supernova(bands=("ztfr",))
    plateau = np.maximum(supernova.flux, 0.65 * supernova.flux.max() * (supernova.mjd > PEAK))
    assert detect(replace(supernova, flux=plateau), FIT_ONLY)["t0"][0] == pytest.approx(
        PEAK, abs=0.5
    )


def test_a_prior_pulls_its_parameter():
    supernova = salt_supernova(x1=2.0)
    assert abs(detect(supernova, FIT_ONLY.replace({"salt_fit.x1_prior": 0.001}))["x1"][0]) < 0.01
