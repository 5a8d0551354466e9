"""What the evidence table says of light curves whose answer is plain."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import PEAK, Z, from_rows, prepared, prepared_supernova, salt_supernova

from eexsim.models.families.generic import generic_family
from eexsim.models.families.shocks import circumstellar_family, companion_family
from eexsim.rise.brightness import g_peak_units
from eexsim.rise.evidence import SMOOTH, evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.population import default_population
from eexsim.rise.shapes import EARLY, FOOT, N_SHAPE, POWER_LAW


def log_bayes_factors(supernova, family=None):
    family = family or generic_family()
    (table,) = evidence(Fitter([supernova.window], default_population(POWER_LAW), 5.0), [family])
    found = table.log_evidence(table.fitter.population)[:, 0]
    return family.points.assign(log=found[1:] - found[SMOOTH])


def odds(points):
    return np.average(np.exp(points["log"].astype(float)), weights=points["weight"])


def test_without_early_data_a_short_excess_is_as_likely_as_none():
    late = prepared_supernova(days=np.r_[-60:-35, -8:30])
    short = log_bayes_factors(late).query("duration < 2 and profile == 'bump'")
    assert short["log"].abs().max() < 0.01


def test_a_long_tail_s_bayes_factor_averages_one_among_smooth_supernovae():
    """As that of any true likelihood must. Less would make every limit on a share too tight."""
    window = prepared_supernova(days=np.arange(-50, 30, 2), bands=("atlaso",), sky=40.0).window
    usual, rng = default_population(POWER_LAW), np.random.default_rng(0)
    usual = replace(usual, mean=usual.mean - 0.6 * np.eye(N_SHAPE)[FOOT])  # a sharp start
    fitter, windows = Fitter([window], usual, 5.0), []
    for shape in rng.multivariate_normal(usual.mean, usual.covariance, 400):
        flux = fitter.model(np.append(shape, fitter.smooth[N_SHAPE:])).total
        windows.append(replace(window, flux=rng.normal(flux, fitter.batch.error)))
    family = companion_family()
    family = replace(family, points=family.points.query("separation == 6e12 and lead == 4.5"))
    (table,) = evidence(Fitter(windows, usual, 5.0), [family])
    found = table.log_evidence(table.fitter.population)
    assert np.exp(found[1:] - found[SMOOTH]).mean() == pytest.approx(1, abs=0.08)


def test_a_flash_on_one_night_in_two_bands_is_no_outlier():
    curves = salt_supernova(days=np.arange(-50, 30))
    curves.flux[np.abs(curves.mjd - PEAK + 18) < 0.3] += 0.1 * curves.flux.max()
    points = log_bayes_factors(prepared(curves))
    assert odds(points.query("duration < 1")) > 1e4 > odds(points.query("duration > 4"))


def test_a_flash_that_dates_the_rise_rewards_no_far_population():
    """Or the sampler's population runs away, as it would with ultraviolet data alone."""
    curves = salt_supernova(days=np.r_[-50:-18:0.5, -6:30])
    curves.flux[np.abs(curves.mjd - PEAK + 20) < 0.6] += 0.2 * curves.flux.max()
    usual, windows = default_population(POWER_LAW), [prepared(curves).window]
    usual = replace(usual, covariance=usual.covariance / 2)
    (table,) = evidence(Fitter(windows, usual, 5.0), [generic_family()])
    before = table.log_evidence(usual)[:, 0]
    likely = before > before.max() - 6
    slower = replace(usual, mean=usual.mean + 0.6 * np.eye(N_SHAPE)[EARLY])
    assert (table.log_evidence(slower)[likely, 0] < before[likely]).all()


def test_nightly_data_exclude_a_lasting_excess_but_not_a_flash():
    points = log_bayes_factors(prepared_supernova()).query("height_from == 0.07")
    assert odds(points.query("duration == 3")) < 0.01
    assert 0.1 < odds(points.query("duration < 0.4")) < 0.6  # it falls between two nights


def test_an_upper_limit_excludes_only_what_would_have_passed_it():
    curves = salt_supernova(days=np.arange(-50, 30), sky=25.0)
    unseen, peak = curves.mjd < PEAK - 15.5, curves.flux.max()
    limits = replace(curves, flux=curves.flux * ~unseen, is_limit=unseen)
    early = log_bayes_factors(prepared(limits)).query("duration == 1.25 and lead == 5.5")
    assert early[early["height"] < 45 / peak]["log"].abs().max() < 0.05
    assert early[early["height"] > 450 / peak]["log"].max() < -3


def test_a_cloudy_night_in_a_short_baseline_does_not_shift_it():
    clear = salt_supernova(days=np.r_[-45, -35, -22:30:3])
    cloudy = (clear.band == 0) & (np.abs(clear.mjd - PEAK + 35) < 1)
    error = np.where(cloudy, 200 * clear.fluxerr, clear.fluxerr)
    clouded = replace(clear, flux=clear.flux - 1.5 * error * cloudy, fluxerr=error)
    found = [log_bayes_factors(prepared(own))["log"] for own in (clear, clouded)]
    assert (found[0] - found[1])[found[0] > -3].abs().max() < 1


def with_ultraviolet(extra):
    """A smooth supernova in the optical, and in UVM2 with `extra` times that band's peak."""
    curves = salt_supernova(days=np.arange(-50, 30, 2), sky=25.0)
    g = curves.band == curves.bands.index("ztfg")
    phase, flux = (curves.mjd[g] - PEAK) / (1 + Z), 0.02 * curves.flux.max()
    ultraviolet = flux * (np.exp(-0.5 * (phase / 6) ** 2) + extra * (np.abs(phase + 17) < 1.2))
    bands = np.append(np.take(curves.bands, curves.band), ["uvotm2"] * g.sum())
    errors = np.append(curves.fluxerr, np.full(g.sum(), 0.05 * flux))
    rows = np.append(curves.mjd, curves.mjd[g]), bands, np.append(curves.flux, ultraviolet), errors
    return prepared(from_rows(*rows))


def test_the_ultraviolet_counts_only_where_a_family_covers_it():
    family = circumstellar_family()
    optical = replace(family, seds=replace(family.seds, wave_range=np.array([[3000.0, 9400.0]])))
    bright, dark = with_ultraviolet(2.0), with_ultraviolet(0.0)
    assert odds(log_bayes_factors(bright, family)) > 5 * odds(log_bayes_factors(dark, family))
    blind = [odds(log_bayes_factors(own, optical)) for own in (bright, dark)]
    assert blind[0] == pytest.approx(blind[1], rel=0.3)


def test_an_ultraviolet_flash_is_not_taken_for_the_peak():
    window = with_ultraviolet(100.0).window
    assert window.visits.mjd(window.location.peak) == pytest.approx(PEAK, abs=2)


def test_the_ultraviolet_excludes_close_companions_that_the_optical_cannot():
    optical = prepared_supernova(days=np.arange(-50, 30, 2), sky=25.0)
    near = "separation == 1e12 and viewing_angle < 60"
    without, with_it = (
        odds(log_bayes_factors(own, companion_family()).query(near))
        for own in (optical, with_ultraviolet(0.0))
    )
    assert without > 0.3 and with_it < without / 3


def from_space(shock, peak=1.0, c=0.0):
    """ULTRASAT's light curve, with optical visits only near the peak. `shock` takes the age."""
    curves = salt_supernova(days=[-45, -7, -3, 1, 5, 9, 13], c=c)
    age, unit = np.arange(-25, 32, 0.35), 0.02 * curves.flux.max()
    ultraviolet = unit * (shock(age.clip(0)) + peak * np.exp(-0.5 * ((age - 16) / 5) ** 2))
    return prepared(
        from_rows(
            np.append(curves.mjd, PEAK + (age - 18.5) * (1 + Z)),
            np.append(np.take(curves.bands, curves.band), ["ultrasat"] * len(age)),
            np.append(curves.flux, ultraviolet),
            np.append(curves.fluxerr, np.full(len(age), 0.05 * unit)),
        )
    )


def test_a_long_ultraviolet_shock_is_not_taken_for_a_supernova_with_few_optical_visits():
    supernova = from_space(lambda age: 4 * age * np.exp(-age / 2.5))
    window = supernova.window
    assert window.visits.mjd(window.location.peak) == pytest.approx(PEAK, abs=2)
    assert supernova.misfit < 0.2
    found = log_bayes_factors(supernova, companion_family()).query("separation == 2e13")
    assert found["log"].max() > 50


def test_a_short_ultraviolet_flash_does_not_widen_its_own_errors():
    supernova = from_space(lambda age: 4 * age * np.exp(-age / 0.5))
    found = log_bayes_factors(supernova, companion_family()).query("separation == 5e11")
    assert found["log"].max() > 20


def test_the_ultraviolet_light_expected_of_a_shock_follows_the_dust_and_not_that_bands_peak():
    def expected(**choices):
        window = from_space(np.zeros_like, **choices).window
        fit = Fitter([window], default_population(POWER_LAW), 5.0).smooth
        flux = g_peak_units(window, fit) * window.location.amplitude
        return flux[window.visits.bands.index("ultrasat")] / flux[window.visits.bands.index("ztfg")]

    usual = expected()
    assert 0.5 < usual <= 1
    assert expected(peak=4.0) == pytest.approx(usual, rel=0.1)
    assert expected(c=0.3) < 0.7 * usual
