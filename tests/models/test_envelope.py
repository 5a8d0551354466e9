"""Piro, Haynie & Yao's closed forms, against integrals over their density profile."""

import numpy as np
import pytest
from scipy.integrate import quad

from eexsim.models.envelope import envelope_light

MASS, RADIUS, OPACITY, LIGHT, DAY = 0.05 * 1.989e33, 1e12, 0.2, 2.998e10, 86400
ENERGY = 4e49 * 1.4**-0.7 * 5**0.7


def over_profile(power, start=0.0):
    """The integral of x^power times the density, with x the speed over that at the break."""
    inner = quad(lambda x: x ** (power - 1.1), min(start, 1), 1)[0]
    return inner + quad(lambda x: x ** (power - 10), max(start, 1), np.inf)[0]


SPEED = np.sqrt(2 * ENERGY / MASS * over_profile(2) / over_profile(4))


def optical_depth(radius, days):
    edge = SPEED * days * DAY
    return OPACITY * MASS / (4 * np.pi * over_profile(2) * edge**2) * over_profile(0, radius / edge)


DIFFUSION_DAYS = np.sqrt(3 * optical_depth(SPEED * DAY, 1) * SPEED / LIGHT)  # depth = c / 3v


def light(days, radius=RADIUS):
    return [x[0] for x in envelope_light(np.array(days, dtype=float), 0.05, radius)]


def test_the_luminosity_falls_as_a_power_law_and_then_as_a_gaussian():
    at_diffusion = 0.6 * np.pi * LIGHT * RADIUS * SPEED**2 / OPACITY
    luminosity, _ = light(DIFFUSION_DAYS * np.array([-1, 0, 0.25, 1, 2]))
    assert luminosity / at_diffusion == pytest.approx([0, 0, 2, 1, np.exp(-1.5)], rel=1e-3)


@pytest.mark.parametrize("days", [0.1, 1.0, 3.0, 5.0])
def test_the_photosphere_lies_at_an_optical_depth_of_two_thirds(days):
    (luminosity,), (temperature,) = light([days])
    photosphere = np.sqrt(luminosity / (4 * np.pi * 5.6704e-5 * temperature**4))
    assert optical_depth(photosphere, days) == pytest.approx(2 / 3, rel=1e-3)


def test_the_radius_scales_the_luminosity_and_not_the_times():
    days = [0.3, 1, 3]
    np.testing.assert_allclose(light(days, 3 * RADIUS)[0], 3 * light(days)[0])
