from dataclasses import replace

import numpy as np
import pytest
from family_tables import DAYS, magnitudes, supernova, write_family
from fit_cases import SETTINGS, fit, pulsed, with_ultraviolet
from made_up import PEAK, Z, salt_supernova
from scipy.stats import multivariate_normal

from eexsim import api
from eexsim.analyses.fit.causes import compare
from eexsim.analyses.fit.causes.flashes import emulate, grid_models
from eexsim.analyses.fit.sampler import sample
from eexsim.analyses.fit.wording import explanation
from eexsim.core.cosmology import Cosmology
from eexsim.models.families.physical import physical_families
from eexsim.models.families.shocks import circumstellar_family
from eexsim.models.families.tabulated import grid_families
from eexsim.models.family import AGES
from eexsim.models.sed import SedCube
from eexsim.models.shock import shock_seds, viewing_factor
from eexsim.photometry.bands import get_band

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")


@pytest.mark.parametrize(
    "approximation", [None, multivariate_normal([0.8, -0.6, 0.3], 0.03).logpdf]
)
def test_the_sampler_gives_a_gaussian_s_posterior_and_evidence(approximation):
    centre, covariance = np.array([1.0, -0.5, 0.3]), 0.01 * (np.eye(3) + 0.9)
    likelihood = multivariate_normal(centre, covariance).logpdf
    found = sample(likelihood, 3, 800, np.random.default_rng(0), approximation)
    posterior = np.linalg.inv(np.linalg.inv(covariance) + np.eye(3))
    assert found.log_evidence == pytest.approx(
        multivariate_normal(centre, covariance + np.eye(3)).logpdf(0), abs=0.3
    )
    assert found.points.mean(axis=0) == pytest.approx(
        posterior @ np.linalg.solve(covariance, centre), abs=0.02
    )
    assert np.cov(found.points.T) == pytest.approx(posterior, abs=0.003)


@pytest.mark.parametrize("name", ["builtin", "turtls"])
def test_the_emulator_predicts_shells_that_it_was_not_given(real_data, name):
    if name == "turtls":
        real_data(name)
    shells = grid_families(name)[0]
    light = shells.band_light(get_band("ztfg"), 0.0)[:, AGES <= 5]
    table, errors = grid_models(shells, name), []
    for k in range(0, len(table), 4):
        rest = table.index != k
        emulator = emulate(table[rest], light[rest])
        errors.append(
            np.abs(emulator.at(table.iloc[[k]])[0] ** 2 - light[k]).max() / light[k].max()
        )
    assert np.median(errors) < 0.4


def test_a_companion_is_recovered_and_mixing_does_not_fit(tmp_path, monkeypatch):
    listed = [*physical_families("builtin"), replace(circumstellar_family(), name="newly listed")]
    monkeypatch.setattr(compare, "physical_families", lambda grid: listed)
    bands, explosion = ("bessellu", "ztfg", "ztfr"), PEAK - 19.5
    curves = salt_supernova(days=np.arange(-30, 10, 0.5), bands=bands, model="salt3", sky=1.0)
    phase = np.arange(0, 12, 0.05)
    shock = SedCube(
        phase, shock_seds(phase, 8e12, 1.0) * viewing_factor(30), np.array([[1e3, 2e4]])
    )
    age, flux = (curves.mjd - explosion) / (1 + Z), curves.flux.copy()
    for b, band in enumerate(curves.bands):
        light = shock.band_flux(get_band(band), Z)[0] * 10 ** (
            -0.4 * Cosmology().distance_modulus(Z)
        )
        flux[curves.band == b] += np.interp(age[curves.band == b], phase, light, right=0)
    found = api.fit(replace(curves, flux=flux), tmp_path, settings=SETTINGS, jobs=1)

    own, models = found["sn"], found.models.set_index(["model", "parameter"])
    low, high = (
        next(c for c in own.causes if c.model == "companion")
        .draws["separation"]
        .quantile([0.02, 0.98])
    )
    assert low < 8e12 < high < 30 * low and "newly listed" in models.index
    assert models.loc[("companion", "t_explosion"), "median"] == pytest.approx(explosion, abs=0.4)
    assert models.loc["companion", "fits"].all() and not models.loc["nickel_builtin", "fits"].any()
    assert "companion" in explanation(own) and (tmp_path / "figures/sn_companion.pdf").exists()
    hopeless = replace(own, causes=[cause._replace(misfit=5.0) for cause in own.causes])
    assert explanation(hopeless).startswith("None of the models fits")
    assert "fetch turtls" in " ".join(found.warnings) and "clump_builtin" in models.index
    assert "Separation ($10^{12}$ cm)" in (tmp_path / "models.tex").read_text()
    tied = [cause._replace(log_evidence=10.0, misfit=1.0) for cause in own.causes[:2]]
    assert explanation(replace(own, causes=tied)).startswith("The data cannot choose")


def test_no_model_is_fitted_in_a_band_that_it_lacks(real_data):
    real_data("turtls")
    found = fit(with_ultraviolet(0.1), models=True, settings=SETTINGS | {"grid": "turtls"})
    models = found.models.groupby("model").first()
    assert models.loc["companion", "bands"] == "uvotm2 uvotw1 ztfg ztfr"
    assert (models.loc[["double_detonation", "clump", "nickel"], "bands"] == "ztfg ztfr").all()
    assert set(models.query("log_evidence != log_evidence_shared").index) == {
        "circumstellar",
        "companion",
    }
    assert "stay open" in found.answer()


def family_of_bumps(folder, heights, **options):
    bump = np.sin(np.pi * np.clip(DAYS / 4, 0, 1)) ** 2
    tables = {
        f"h{k}": magnitudes(supernova(DAYS) + h * bump, **options) for k, h in enumerate(heights)
    }
    index = "model,size,smooth\n" + "".join(f"h{k},{h},plain\n" for k, h in enumerate(heights))
    return write_family(folder, index, plain=magnitudes(supernova(DAYS), **options), **tables)


def test_a_user_s_family_is_fitted_or_excluded(tmp_path):
    bumps = family_of_bumps(tmp_path / "bumps", (0.03, 0.1, 0.4))
    found = fit(pulsed(0.1), family=bumps)
    row = found.models.iloc[0]
    assert (row["model"], row["parameter"], row["median"], row["fits"]) == (
        "bumps",
        "size",
        0.1,
        True,
    )
    assert "the family bumps" in found.answer()

    tall = family_of_bumps(tmp_path / "tall", (0.2, 0.4))
    config = api.load_config("ztf", {"population.custom": {"tall": {"source": str(tall)}}})
    assert "The family tall is excluded" in fit(pulsed(0.0), config=config).answer()
    unseen = fit(with_ultraviolet(0.0, ("uvotm2", "uvotw1")), family=tall)
    assert unseen.models.empty and any("covers none of the bands" in x for x in unseen.warnings)
