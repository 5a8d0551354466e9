"""Twins copy a supernova's observations, and nothing of its early light curve."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eexsim.campaign.engine import make_simulator
from eexsim.config import load_config
from eexsim.photometry.lightcurves import LightCurves
from eexsim.simulate.noise import add_noise
from eexsim.simulate.reporting import Reporting
from eexsim.simulate.settings import NoiseSettings
from eexsim.simulate.sky_term import measure_source_term, sky_from_errors
from eexsim.simulate.twins import TwinSimulator

NIGHTS = 59000.3 + np.arange(-40, 50.0)
PEAK = 59000.0


def observe(flux, sky, source_term=0.025, noisy=False, seed=0):
    """One light curve per row of `flux` and `sky`."""
    n, noise = len(flux), NoiseSettings(source_term=source_term)
    measured, error = add_noise(np.random.default_rng(seed), flux.ravel(), sky.ravel(), noise)
    meta = pd.DataFrame({"name": [f"sn{i}" for i in range(n)], "z": 0.03, "mwebv": 0.0})
    rows = np.repeat(np.arange(n), len(NIGHTS)), np.tile(NIGHTS, n), "ztfg"
    return LightCurves.from_rows(meta, *rows, measured if noisy else flux.ravel(), error)


def bell(height=500.0, centre=PEAK, width=7.0):
    return np.atleast_2d(height * np.exp(-0.5 * ((NIGHTS - centre) / width) ** 2))


def twins_of(real, n=40, seed=0, reporting=None, **changes):
    config = load_config("ztf-builtin", {k.replace("__", "."): v for k, v in changes.items()})
    population, t0 = make_simulator(config).population, np.full(len(real), PEAK)
    reporting = reporting or Reporting.of(real)
    simulator = TwinSimulator(real, t0, reporting, population, config.noise, config.cosmology)
    return simulator.block(seed, 0, n)


@pytest.fixture(scope="module")
def sky():
    return np.random.default_rng(1).lognormal(1.5, 0.4, (1, len(NIGHTS)))


def test_the_sky_term_inverts_the_error_law(sky):
    real = observe(bell(5000), sky, source_term=0.3)
    assert real.fluxerr.max() > 3 * sky.max() / 2
    assert sky_from_errors(real.flux, real.fluxerr, 0.3) == pytest.approx(sky[0], rel=1e-12)


def test_twins_cannot_tell_whether_their_original_had_an_excess(sky):
    smooth, bumped = (observe(bell() + bell(h, PEAK - 16, 1.0), sky) for h in (0, 300))
    assert (bumped.fluxerr / smooth.fluxerr).max() > 1.1
    one, other = twins_of(smooth), twins_of(bumped)
    pd.testing.assert_frame_equal(one.truth, other.truth)
    assert one.lightcurves.flux == pytest.approx(other.lightcurves.flux, abs=1e-9)
    assert one.lightcurves.fluxerr == pytest.approx(other.lightcurves.fluxerr, rel=1e-12)


def test_errors_are_the_sky_plus_the_injected_flux(sky):
    twins, truth = twins_of(observe(bell(5000), sky), noise__calibration=0.0)
    own_sky = sky[0, np.searchsorted(NIGHTS, twins.mjd)]
    dark = twins.mjd < truth["t_exp"].to_numpy()[twins.owner]
    assert twins.fluxerr[dark] == pytest.approx(own_sky[dark])
    assert np.std(twins.flux[dark] / twins.fluxerr[dark]) == pytest.approx(1, abs=0.08)
    injected = (twins.fluxerr**2 / own_sky - own_sky) * 5 / 0.025
    assert injected.max() > 300
    assert np.std((twins.flux - injected) / twins.fluxerr) == pytest.approx(1, abs=0.05)


def test_twins_take_the_place_and_the_peak_of_their_originals(sky):
    real = observe(np.repeat(bell(), 2, axis=0), np.repeat(sky, 2, axis=0))
    real = replace(real, meta=real.meta.assign(z=[0.02, 0.05], mwebv=[0.0, 0.3]))
    twins, truth = twins_of(real, n=6)
    assert list(truth["twin_of"]) == ["sn0", "sn1"] * 3
    assert list(twins.meta["z"]) == [0.02, 0.05] * 3
    assert list(twins.meta["mwebv"]) == [0.0, 0.3] * 3
    assert truth["true_t_peak"].to_numpy() == pytest.approx(PEAK, abs=1e-6)
    assert {"twin_of", "t_exp", "has_excess"}.isdisjoint(twins.meta.columns)


def test_twins_lose_the_faint_points_that_the_files_lose(sky):
    forced = observe(bell(), sky, noisy=True)
    faint = forced.flux < 5 * forced.fluxerr
    limits = replace(forced, flux=np.where(faint, 0, forced.flux), is_limit=faint)
    listed = forced.keep_rows(~faint)
    styles = [Reporting.of(real).detections_only[0] for real in (forced, limits, listed)]
    assert styles == [False, False, True]
    of_forced, of_limits, of_listed = (twins_of(real)[0] for real in (forced, limits, listed))
    assert not of_forced.is_limit.any() and of_forced.flux.min() < 0
    assert len(of_limits.mjd) == len(of_forced.mjd) and of_limits.is_limit.mean() > 0.2
    assert (of_limits.flux / of_limits.fluxerr)[~of_limits.is_limit].min() >= 5
    assert (of_listed.flux / of_listed.fluxerr).min() >= 5 and not of_listed.is_limit.any()


def test_one_late_start_does_not_make_forced_photometry_a_list_of_detections(sky):
    real = observe(np.repeat(bell(), 3, axis=0), np.repeat(sky, 3, axis=0), noisy=True)
    real = real.keep_rows((real.owner > 0) | (real.flux > 100))
    assert not Reporting.of(real).detections_only.any()


@pytest.mark.parametrize("true", [0.0, 0.025, 0.2])
@pytest.mark.parametrize("threshold", [-np.inf, 3])
def test_the_source_term_is_recovered(true, threshold):
    skies = np.random.default_rng(2).lognormal(1.5, 0.3, (200, len(NIGHTS)))
    real = observe(np.repeat(bell(), 200, axis=0), skies, true, noisy=True)
    found = measure_source_term(real.keep_rows(real.flux > threshold * real.fluxerr))
    assert found.value == pytest.approx(true, abs=0.003 + 0.12 * true)
    assert found.or_else(0.5) == found.value


def test_one_supernova_does_not_measure_the_source_term(sky):
    assert measure_source_term(observe(bell(), sky, 0.5)).or_else(0.025) == 0.025
