import numpy as np
import pytest
from astropy.coordinates import SkyCoord

from eexsim.models.sncosmo_bridge import to_bandpass
from eexsim.photometry import dust
from eexsim.photometry.bands import get_band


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


@pytest.mark.parametrize("name", ["uvotw2", "uvotm2", "uvotw1", "ztfg", "tess"])
@pytest.mark.parametrize("slope", [0, 6])  # of f_nu: a Type Ia's ultraviolet is as steep
def test_a_bands_extinction_agrees_with_sncosmo(name, slope):
    import sncosmo

    wave, ebv = np.arange(1000.0, 12_000, 5), [0.0, 0.05, 0.5]
    source = sncosmo.TimeSeriesSource(np.arange(4.0), wave, np.tile(wave ** (slope - 2.0), (4, 1)))
    model = sncosmo.Model(source, [sncosmo.F99Dust()], ["mw"], ["obs"])
    flux = [model.update({"mwebv": each}) or model.bandflux(to_bandpass(name), 1) for each in ebv]
    ours = dust.band_extinction(get_band(name), ebv, lambda wave: wave**slope)
    assert ours == pytest.approx(2.5 * np.log10(flux[0] / np.array(flux)), rel=2e-3)
    assert ours[0] == 0
