"""The built-in physics against closed forms and conservation laws."""

import numpy as np
import pytest
from scipy.integrate import quad

from eexsim.core.errors import EexsimError
from eexsim.models.blackbody import blackbody
from eexsim.models.builtin import diffusion
from eexsim.models.builtin.decay import CHAINS
from eexsim.models.builtin.explosion import EDGES, SOLAR_MASS, Ejecta, Explosion
from eexsim.models.builtin.grids import make_grid
from eexsim.models.load import load_grid
from eexsim.models.salt import load_salt
from eexsim.models.sed import band_weights
from eexsim.photometry.bands import get_band


def nadyozhin(days):
    """erg/s from a solar mass of 56Ni: the usual two-exponential formula."""
    return 6.45e43 * np.exp(-days / 8.8) + 1.45e43 * np.exp(-days / 111.3)


@pytest.mark.parametrize("days", [1, 20, 100])
def test_nickel_heating(days):
    assert CHAINS["56Ni"].power(days).sum() * SOLAR_MASS == pytest.approx(nadyozhin(days), rel=0.03)


def test_ejecta_hold_the_stated_mass_energy_and_nickel():
    clump = {"clump_mass": 0.02, "clump_centre": 1.35, "clump_width": 0.06}
    speed, mass, isotopes = Explosion(nickel_mass=0.5, kinetic_energy=1.1, **clump).ejecta()
    assert mass.sum() / SOLAR_MASS == pytest.approx(1.4)
    assert isotopes[0] @ mass / SOLAR_MASS == pytest.approx(0.52)
    assert mass @ (speed * (EDGES[1:] + EDGES[:-1]) / 2) ** 2 / 2 == pytest.approx(1.1e51, rel=0.01)


def test_diffusion_conserves_energy(monkeypatch):
    """With gamma rays trapped, the integral of t L equals that of t times the heating."""
    monkeypatch.setattr(diffusion, "GAMMA_RAY_OPACITY", 1e3)
    ejecta = Ejecta(*(part[None] for part in Explosion().ejecta()))
    days = np.arange(0.5, 80.1, 0.5)
    light = diffusion.diffuse(ejecta, np.full(ejecta.mass.shape, 0.02), days).luminosity[0]
    heat = quad(lambda t: t * CHAINS["56Ni"].power(t).sum() * 0.6 * SOLAR_MASS, 0, 80)[0]
    assert np.trapezoid(days * light, days) == pytest.approx(heat, rel=0.04)


def test_a_blackbody_like_the_sun_has_its_magnitude():
    flux = blackbody(np.array(3.828e33), np.array(5772.0)) @ band_weights(get_band("bessellv"))
    assert 23.9 - 2.5 * np.log10(flux) == pytest.approx(4.83, abs=0.06)


def test_a_typical_model_looks_like_salt():
    seds, salt = make_grid([Explosion()]).seds, load_salt().seds
    days = np.arange(-8, 30)
    g, r = (get_band(name) for name in ("ztfg", "ztfr"))
    ours = np.array([np.interp(days + 18, seds.phase, seds.band_flux(b)[0]) for b in (g, r)])
    mean = np.array([np.interp(days, salt.phase, salt.band_flux(b)[0]) for b in (g, r)])
    assert np.std(ours / ours.max() - mean / mean.max()) < 0.05


def test_models_between_grid_points_lie_between_their_neighbours():
    table = make_grid(Explosion.combinations(nickel_mass=[0.5, 0.55, 0.6])).table
    assert table["peak_mag_g"].diff()[1:].between(-0.15, -0.05).all()
    shipped = load_grid("builtin").table.set_index("model")
    assert shipped["peak_mag_g"][table["model"][2]] == pytest.approx(table["peak_mag_g"][2])


def test_physical_trends():
    table = load_grid("builtin").table
    nickel = table[table["family"] == "nickel"]
    assert nickel.groupby("nickel_scale")["mag_g_3d"].median().is_monotonic_increasing
    assert nickel.groupby("kinetic_energy")["rise_time_g"].mean().is_monotonic_decreasing
    assert nickel["early_decline"].max() == 0
    for key in ("separation", "clump_mass", "shell_mass"):
        assert table.groupby(key)["excess_share"].mean().is_monotonic_increasing
    assert table.groupby("viewing_angle")["excess_share"].mean().is_monotonic_decreasing


def test_the_ultraviolet_is_blanketed_except_in_the_shock():
    grid = make_grid(Explosion.combinations(separation=2e12, viewing_angle=[0, 180]))
    far_uv, blue = (grid.seds.band_flux(get_band("lsstg"), z) / (1 + z) for z in (1.2, 0))
    assert far_uv[0, 4] > 0.5 * blue[0, 4]
    assert far_uv[1].max() < 0.03 * blue[1].max()
    assert grid.warnings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"separation": 1e12}, "also needs viewing_angle"),
        ({"separation": 1e12, "clump_mass": 0.01}, "one family"),
        ({"clump_mass": 0.1, "clump_centre": 1.35, "clump_width": 0.01}, "does not fit"),
        ({"nickle_mass": 0.5}, "did you mean nickel_mass"),
    ],
)
def test_impossible_models_are_refused(values, message):
    with pytest.raises(EexsimError, match=message):
        Explosion.combinations(**values)
