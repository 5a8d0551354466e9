import numpy as np
import pandas as pd
import pytest
import sncosmo
from injecting import SALT_ONLY, at_ten_parsecs, dense_flux, simulator
from scipy import stats

from eexsim.core.errors import EexsimError
from eexsim.models.excess import ExcessDefinition
from eexsim.models.load import load_grid
from eexsim.models.salt import read_salt_files
from eexsim.models.sed import WAVE, f_nu_to_f_lambda
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import flux_to_magnitude

PULSES = {"population.excess_fraction": 1, "population.excess_weights": {"parametric": 1}}


def population(changes=None):
    return simulator(changes).population


def sncosmo_band(name):
    return sncosmo.Bandpass(get_band(name).wave, get_band(name).response)


def test_groups_get_their_weights():
    changes = {
        "population.excess_fraction": 0.2,
        "population.smooth_weights": {"nickel": 3, "salt": 1},
        "population.excess_weights": {"companion": 1, "clump": 1},
    }
    counts = at_ten_parsecs(population(changes), 10_000).value_counts(["family", "has_excess"])
    groups = [("nickel", False), ("salt", False), ("companion", True), ("clump", True)]
    assert counts[groups].sum() == 10_000
    assert stats.chisquare(counts[groups], [6000, 2000, 1000, 1000]).pvalue > 0.01


@pytest.mark.parametrize("labelling", ["physical", "muller-bravo", "magee"])
def test_every_group_is_drawn_with_the_labelling_of_its_models(labelling):
    table = load_grid("builtin").table
    labels = ExcessDefinition(labelling=labelling).label(table).set_axis(table["model"])
    truth = at_ten_parsecs(population({"excess.labelling": labelling}), 4000)
    truth = truth[truth["family"] != "salt"]
    assert list(labels[truth["model"]].astype(object)) == list(truth["has_excess"])  # never NA
    possible = pd.DataFrame({"f": table["family"].to_numpy(), "l": labels.array}).dropna()
    drawn = truth.groupby(["family", "has_excess"], observed=True).size()
    assert set(drawn.index) == set(possible.itertuples(index=False, name=None))
    assert drawn.min() > 200


def test_viewing_angles_are_drawn_by_their_weights():
    changes = {"population.excess_fraction": 1, "population.excess_weights": {"companion": 1}}
    truth = at_ten_parsecs(population(changes | {"excess.labelling": "magee"}), 30_000)
    table = load_grid("builtin").table.query("family == 'companion'")
    assert table["weight"].nunique() > 1
    counts = truth["model"].value_counts()[table["model"]]
    assert stats.chisquare(counts, table["weight"] / table["weight"].sum() * 30_000).pvalue > 0.01


def test_weights_that_cannot_be_met_are_refused_or_announced():
    with pytest.raises(EexsimError, match="excess_weights: nickel has no model with an excess"):
        population({"population.excess_weights": {"nickel": 1}})
    with pytest.raises(EexsimError, match="every weight is 0"):
        population({"population.smooth_weights": {"salt": 0}})
    with pytest.raises(EexsimError, match="no family 'shell'"):
        population({"population.smooth_weights.shell": 1})
    assert "salt has no model with" in population({"population.excess_weights.salt": 1}).warnings[0]
    assert not population().warnings


def test_redshift_distance_and_both_dusts_agree_with_sncosmo():
    sim = simulator({"population.smooth_weights": {"nickel": 1}, "population.host_rv": 2.5}, 6)
    truth, grid, days = sim.block(4, 0).truth, load_grid("builtin"), np.arange(-3.0, 60, 0.7)
    ours = dense_flux(sim.population, truth, days, "ztfr")
    for row, flux in zip(truth.itertuples(), ours, strict=True):
        spectra = grid.seds.flux[list(grid.table["model"]).index(row.model)]
        source = sncosmo.TimeSeriesSource(
            grid.seds.phase, WAVE, f_nu_to_f_lambda(WAVE, spectra), True, time_spline_degree=1
        )
        dusts = [sncosmo.F99Dust(r_v=2.5), sncosmo.F99Dust(r_v=3.1)]
        model = sncosmo.Model(source, dusts, ["host", "mw"], ["rest", "obs"])
        model.set(z=row.z, t0=row.t_exp, hostebv=row.true_host_ebv, mwebv=row.mwebv)
        model.set(amplitude=10 ** (-0.4 * row.true_mu))
        theirs = model.bandflux(sncosmo_band("ztfr"), row.t_exp + days * (1 + row.z), 23.9, "ab")
        np.testing.assert_allclose(flux, theirs, atol=0.005 * theirs.max())


@pytest.mark.parametrize("changes", [{"population.host_ebv_mean": 0}, PULSES])
def test_the_truth_describes_the_light_curve(changes):
    drawn = population(changes)
    truth, days = at_ten_parsecs(drawn, 300), np.arange(-20, 40, 0.25)
    flux = dense_flux(drawn, truth, days)
    assert not flux[:, days <= 0].any() and flux.min() == 0
    main_peak = flux[:, days > 9].max(axis=1)
    np.testing.assert_allclose(flux_to_magnitude(main_peak), truth["true_peak_mag_g"], atol=0.03)
    for day in (1, 3):
        stated = 10 ** (-0.4 * (truth[f"mag_g_{day}d"].fillna(0) - 23.9))
        assert np.abs((flux[:, days == day][:, 0] - stated) / main_peak).max() < 0.005


def test_salt_parameters_follow_their_distributions():
    truth = at_ten_parsecs(population(SALT_ONLY), 5000)
    x1, c = truth["true_x1"], truth["true_c"]

    def two_modes(x):
        return 0.725 * stats.norm.cdf(x, 0.33, 0.64) + 0.275 * stats.norm.cdf(x, -1.5, 0.58)

    assert stats.kstest(x1, two_modes).pvalue > 0.01
    assert stats.kstest(c, "exponnorm", (0.14 / 0.05, -0.075, 0.05)).pvalue > 0.01
    residual = truth["true_abs_mag"] + 0.14 * x1 - 3.15 * c
    assert stats.kstest(residual, stats.norm(-19.23, 0.1).cdf).pvalue > 0.01


def test_salt_supernovae_have_their_absolute_magnitude_at_peak():
    drawn = population(SALT_ONLY)
    truth = at_ten_parsecs(drawn, 5)
    for k, row in enumerate(truth.itertuples()):
        # The first edition has the B curve that defines SALT's peak magnitude.
        flux = dense_flux(drawn, truth[k : k + 1], [row.true_t_peak], "bessellb", edition=1)
        assert flux_to_magnitude(flux) == pytest.approx(row.true_abs_mag, abs=1e-3)


def test_fast_salt_supernovae_start_at_their_last_zero_without_a_step():
    drawn = population(SALT_ONLY | {"population.salt.x1_modes": [[1, -2.5, 0.3]]})
    truth = at_ten_parsecs(drawn, 50)
    assert truth["true_t_peak"].between(12, 17).all()
    days = np.array([-4, -1, 0, 0.01, 0.1, 15])
    flux = np.array([dense_flux(drawn, truth, days, band) for band in ("ztfg", "ztfr")])
    assert not flux[..., :3].any()
    assert (flux[..., 4].max(axis=0) > 0).all()
    assert (flux[..., 3] < 5e-3 * flux[..., 5]).all()


def test_x2_needs_and_uses_a_third_component(tmp_path):
    changes = SALT_ONLY | {"population.salt.x2_sigma": 1, "population.salt.alpha2": 0.1}
    with pytest.raises(EexsimError, match="no x2 component"):
        population(changes)
    files = read_salt_files("salt3")
    for stem, (phase, wave, values) in list(files.surfaces.items()):
        files.surfaces[stem] = type(files.surfaces[stem])(phase[::2], wave[::30], values[::2, ::30])
    mean = files.surfaces["template_0"]
    late = mean._replace(values=0.1 * mean.values * (mean.phase[:, None] > 10))
    files.surfaces["template_2"] = late
    for stem in ("lc_variance_2", "lc_covariance_02", "lc_covariance_12"):
        files.surfaces[stem] = files.surfaces["lc_variance_1"]
    files.write_folder(tmp_path)
    plain = {"x1_modes": [[1, 0, 0]], "c_mean": 0, "c_sigma": 0, "c_tau": 0, "scatter": 0}
    plain["model"] = str(tmp_path)
    drawn = population(changes | {f"population.salt.{k}": v for k, v in plain.items()})
    truth = at_ten_parsecs(drawn, 20)
    np.testing.assert_allclose(truth["true_abs_mag"], -19.23 - 0.1 * truth["true_x2"])
    peak, later = dense_flux(drawn, truth, [20.0, 45.0]).T
    shape = later / peak / (1 + 0.1 * truth["true_x2"])
    assert truth["true_x2"].std() > 0.5 and shape.std() < 1e-4 * shape.mean()


def test_a_pulse_has_its_amplitude_duration_and_temperature():
    drawn, smooth = population(PULSES), population(PULSES | {"population.remove_excess": True})
    truth, days = at_ten_parsecs(drawn, 40), np.arange(0, 30, 0.02)
    plain = {b: dense_flux(smooth, at_ten_parsecs(smooth, 40), days, b) for b in ("ztfg", "ztfi")}
    extra = {b: dense_flux(drawn, truth, days, b) - flux for b, flux in plain.items()}
    share = extra["ztfg"][:, days <= 5].max(axis=1) / plain["ztfg"].max(axis=1)
    np.testing.assert_allclose(share, truth["true_excess_amplitude"], rtol=0.01)
    length = np.count_nonzero(extra["ztfg"], axis=1) * 0.02
    np.testing.assert_allclose(length, truth["true_excess_duration"], atol=0.05)
    wave = np.arange(3000.0, 11_000, 10)
    for k, temperature in enumerate(truth["true_excess_temperature"][:5]):
        spectrum = sncosmo.Spectrum(wave, wave**-5 / np.expm1(1.438777e8 / wave / temperature))
        g, i = (spectrum.bandflux(sncosmo_band(b), 23.9, "ab") for b in ("ztfg", "ztfi"))
        assert extra["ztfi"][k].max() / extra["ztfg"][k].max() == pytest.approx(i / g, rel=0.005)


def test_pulses_have_an_excess_exactly_when_they_pass_the_threshold():
    weights = {f"population.{side}_weights": {"parametric": 1} for side in ("smooth", "excess")}
    changes = weights | {"excess.threshold": 0.05, "population.excess_fraction": 0.3}
    truth = at_ten_parsecs(population(changes), 3000)
    assert truth["has_excess"].equals(truth["excess_share"] >= 0.05)
    assert truth["has_excess"].mean() == pytest.approx(0.3, abs=0.025)
    assert truth["excess_share"].between(0.005, 0.3).all()
