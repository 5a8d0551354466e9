"""What every named grid promises, and its fluxes against sncosmo."""

import extinction
import numpy as np
import pytest
import sncosmo

from eexsim.models.grid import FAMILIES
from eexsim.models.load import load_counterparts, load_grid
from eexsim.models.properties import g_flux
from eexsim.models.sed import WAVE
from eexsim.models.sncosmo_bridge import to_bandpass, to_source
from eexsim.models.synthesis import observed_flux
from eexsim.photometry.bands import get_band

BANDS = ("ztfg", "ztfr", "ztfi")


@pytest.fixture(scope="module", params=["builtin", "turtls"])
def grid(request, real_data):
    if request.param == "turtls":
        real_data("turtls/56Ni_distributions")
    return load_grid(request.param)


def observe(grid, row, days, band, bands=BANDS, **values):
    values = {"amplitudes": [1.0], "z": 0.0, "t_ref": 0.0} | values
    offsets = np.array([0, len(days)])
    return observed_flux(
        grid.seds, rows=[row], offsets=offsets, mjd=days, band=band, bands=bands, **values
    )


def test_table_and_cube_are_complete(grid):
    assert set(grid.table["family"]) == set(FAMILIES)
    assert grid.table["model"].is_unique
    assert np.isfinite(grid.seds.flux).all()
    assert grid.seds.flux.min() >= 0
    for z in (0, 0.2):
        assert all(grid.seds.covers(get_band(name), z).all() for name in BANDS)


def test_no_flux_until_the_explosion(grid):
    row = int(grid.table["mag_g_1d"].idxmin())
    flux = observe(grid, row, np.array([-45, -0.01, 0, 0.01, 0.25]), np.zeros(5))
    assert flux[:3].tolist() == [0, 0, 0]
    assert 0 < flux[3] < flux[4] / 10


def test_models_keep_their_own_luminosity(grid):
    faint, bright = grid.table["peak_mag_g"].agg(["idxmax", "idxmin"])
    peaks = [
        observe(grid, row, np.arange(8, 30, 0.25), np.zeros(88)).max() for row in (faint, bright)
    ]
    assert peaks[1] > 2 * peaks[0]


def test_the_tail_joins_smoothly_and_fades(grid):
    phase, flux = grid.seds.phase, g_flux(grid.seds)
    rows, last = np.arange(len(grid)), np.searchsorted(phase, grid.table["last_epoch"])
    slope = np.diff(np.log(flux[:, 1:]), prepend=0) / np.diff(phase)  # over the step to each node
    assert np.abs(slope[rows, last] - slope[rows, last - 1]).max() < 0.06
    assert phase[-1] > grid.table["rise_time_g"].max() + 50
    assert (flux[:, -1] / flux[rows, last]).max() < 0.07


def test_without_a_tail_models_end_at_their_last_epoch(grid):
    short = load_grid(grid.name, tail=False)
    assert short.checksum != grid.checksum
    for row in grid.table.drop_duplicates("last_epoch").index:
        days = grid.table["last_epoch"][row] + np.array([-3.1, 0, 0.01, 2])
        expected = observe(grid, row, days, np.zeros(4)) * [1, 1, 0, 0]
        np.testing.assert_allclose(observe(short, row, days, np.zeros(4)), expected)


def test_counterparts_differ_by_the_excess_share(grid):
    smooth = load_counterparts(grid.name)
    extra = (g_flux(grid.seds) - g_flux(smooth.seds))[:, grid.seds.phase <= 5].max(axis=1)
    peak = 10 ** (-0.4 * (grid.table["peak_mag_g"] - 23.9))
    np.testing.assert_allclose(extra / peak, grid.table["excess_share"], atol=1e-6)
    assert smooth.table["early_decline"].max() == 0
    assert not smooth.table["label_magee"].any()


def test_viewing_angles_are_weighted_by_solid_angle(grid):
    weights = grid.table.groupby("viewing_angle")["weight"].first() / 4
    cosines = np.linspace(-1, 1, 100_001)
    nearest = np.minimum(np.round(np.degrees(np.arccos(cosines)) / 45), 3).astype(int)
    np.testing.assert_allclose(weights, np.bincount(nearest) / len(cosines), atol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_fluxes_agree_with_sncosmo(grid, family):
    row = int(grid.table.loc[grid.table["family"] == family, "excess_share"].idxmax())
    dust = {"effects": [sncosmo.F99Dust()] * 2, "effect_frames": ["rest", "obs"]}
    model = sncosmo.Model(to_source(grid, row), effect_names=["host", "mw"], **dust)
    model.set(z=0.08, t0=59000, amplitude=1e-15, hostebv=0.2, mwebv=0.1)
    days = 59000 + np.arange(-3, 135, 0.7)
    tints = [(0.2, extinction.fitzpatrick99(WAVE, 3.1))]
    setting = {"z": 0.08, "t_ref": 59000, "amplitudes": [1e-15], "mwebv": 0.1, "tints": tints}
    for index, name in enumerate(BANDS):
        theirs = model.bandflux(to_bandpass(name), days, zp=23.9, zpsys="ab")
        ours = observe(grid, row, days, np.full(len(days), index), **setting)
        assert np.abs(ours - theirs).max() < 0.005 * theirs.max()


def test_a_band_beyond_the_model_is_nan_and_keeps_its_row(grid):
    flux = observe(grid, 0, np.array([50.0, 50.0]), np.arange(2), ("lsstu", "lssty"), z=1.9)
    assert np.isnan(flux[0])
    assert flux[1] > 0
