import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from injecting import SALT_ONLY, simulator
from scipy import integrate, stats

from eexsim.core.cosmology import Cosmology
from eexsim.photometry.dust import milky_way_ebv
from eexsim.simulate.placement import draw_redshifts

ASTROPY = FlatLambdaCDM(H0=70, Om0=0.3)


@pytest.mark.parametrize(("z_min", "z_max"), [(0.0, 0.06), (0.2, 1.0)])
def test_redshifts_follow_volume_over_one_plus_z(z_min, z_max):
    z = draw_redshifts(np.random.default_rng(1), 100_000, z_min, z_max, Cosmology())
    grid = np.linspace(z_min, z_max, 500)
    density = ASTROPY.differential_comoving_volume(grid).value / (1 + grid)
    cdf = integrate.cumulative_trapezoid(density, grid, initial=0)
    assert stats.kstest(z, lambda x: np.interp(x, grid, cdf / cdf[-1])).pvalue > 0.01
    assert z_min <= z.min() and z.max() <= z_max


def test_one_redshift_can_be_asked_for():
    z = draw_redshifts(np.random.default_rng(1), 5, 0.03, 0.03, Cosmology())
    np.testing.assert_allclose(z, 0.03)


def test_the_volume_for_rates_has_the_sky_area_and_time_dilation():
    sim = simulator(SALT_ONLY | {"population.z_min": 0.1, "population.z_max": 0.5})
    steradians = sim.area * (np.pi / 180) ** 2

    def integral(power):
        density = ASTROPY.differential_comoving_volume
        return integrate.quad(lambda z: density(z).value / (1 + z) ** power, 0.1, 0.5)[0]

    assert sim.time_span == pytest.approx(985.4, abs=0.1)
    assert sim.volume == pytest.approx(steradians * integral(0), rel=1e-5)
    years = sim.time_span / 365.25
    assert sim.volume_time == pytest.approx(steradians * integral(1) * years, rel=1e-5)


def test_times_velocities_distances_and_dust():
    sim = simulator(SALT_ONLY)
    truth = sim.block(1, 0).truth
    assert (
        stats.kstest(truth["t_exp"], "uniform", (sim.survey.mjd_min, sim.time_span)).pvalue > 0.01
    )
    doppler = (1 + truth["z"]) / (1 + truth["true_z"])
    assert stats.kstest((doppler - 1) * 299_792.458 / 300, "norm").pvalue > 0.01
    expected = ASTROPY.distmod(truth["true_z"].to_numpy()).value + 10 * np.log10(doppler)
    np.testing.assert_allclose(truth["true_mu"], expected, atol=1e-5)
    np.testing.assert_array_equal(truth["mwebv"], milky_way_ebv(truth["ra"], truth["dec"]))


def test_dust_and_velocities_can_be_turned_off():
    off = {"milky_way_dust": False, "peculiar_velocity": 0, "host_ebv_mean": 0}
    truth = simulator({f"population.{k}": v for k, v in off.items()}, 50).block(1, 0).truth
    assert not truth[["mwebv", "true_host_ebv"]].any(axis=None)
    assert truth["z"].equals(truth["true_z"])
