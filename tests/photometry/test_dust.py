import numpy as np
import pytest
from astropy.coordinates import SkyCoord

from eexsim.photometry import dust


def test_galactic_coordinates_agree_with_astropy():
    rng = np.random.default_rng(1)
    ra, dec = rng.uniform(0, 360, 200), rng.uniform(-90, 90, 200)
    ours = SkyCoord(*dust.galactic_coordinates(ra, dec), unit="deg", frame="galactic")
    assert ours.separation(SkyCoord(ra, dec, unit="deg")).arcsec.max() < 0.1


def test_the_rescaling_is_applied_once(monkeypatch):
    monkeypatch.setattr(dust, "_sfd_map", lambda: np.ones(12 * 64**2))
    assert dust.milky_way_ebv(10.0, 20.0) == pytest.approx(0.86)


def test_the_map_has_the_galaxy_in_its_place():
    centre, pole = dust.milky_way_ebv([266.405, 192.86], [-28.936, 27.13])
    assert centre > 5
    assert pole == pytest.approx(0.86 * 0.015, abs=0.005)


def test_the_law_has_the_stated_total_to_selective_ratio():
    blue, visual = dust.extinction_per_ebv([4400, 5470])
    assert (visual, blue - visual) == pytest.approx((3.1, 1), abs=0.1)
