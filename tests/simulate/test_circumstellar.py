import numpy as np
import pytest
import sncosmo
from astropy import units as u
from astropy.modeling.models import BlackBody
from injecting import assert_same_points, at_ten_parsecs, config, dense_flux, simulator

from eexsim import api
from eexsim.core.errors import EexsimError
from eexsim.models.envelope import envelope_light
from eexsim.photometry.bands import get_band

FLASHES = {"population.excess_fraction": 1, "population.excess_weights": {"circumstellar": 1}}
BOTH_SIDES = {f"population.{side}_weights": {"circumstellar": 1} for side in ("smooth", "excess")}


def matched_pair(changes=None):
    changes = FLASHES | (changes or {})
    return [simulator(changes | {"population.remove_excess": x}).population for x in (False, True)]


def test_the_truth_describes_the_light_curve():
    drawn, smooth = matched_pair()
    truth, plain_truth = at_ten_parsecs(drawn, 30), at_ten_parsecs(smooth, 30)
    days = np.arange(3000) / 100
    flux, plain = dense_flux(drawn, truth, days), dense_flux(smooth, plain_truth, days)
    share = (flux - plain)[:, days <= 5].max(axis=1) / plain.max(axis=1)
    np.testing.assert_allclose(share, truth["excess_share"], rtol=0.01)
    np.testing.assert_allclose(23.9 - 2.5 * np.log10(flux[:, 100]), truth["mag_g_1d"], atol=1e-3)
    assert not plain_truth["excess_share"].any() and plain_truth["true_x1"].equals(truth["true_x1"])


@pytest.mark.parametrize("band", ["ztfg", "ztfi"])
def test_a_flash_is_a_redshifted_blackbody_behind_the_hosts_dust(band):
    drawn, _ = matched_pair()
    z, day, wave = 0.05, 0.8, np.arange(3000.0, 10_000, 10)
    truth = at_ten_parsecs(drawn, 4).assign(z=z, true_mu=5.0, true_x0=0.0)
    found = dense_flux(drawn, truth, [day], band)[:, 0]
    for flux, row in zip(found, truth.itertuples(), strict=True):
        light = envelope_light(np.array([day]), row.true_envelope_mass, row.true_envelope_radius)
        luminosity, kelvin = (x.item() for x in light)
        planck = BlackBody(kelvin * u.K, scale=1 * u.Unit("erg / (cm2 s AA sr)"))(wave * u.AA).value
        diluted = planck * luminosity / (4 * 5.6704e-5 * kelvin**4 * (100 * 3.0857e18) ** 2)
        dust = sncosmo.F99Dust(r_v=2.0)
        dust.set(ebv=row.true_envelope_ebv)
        seen = sncosmo.Spectrum(wave * (1 + z), dust.propagate(wave, diluted) / (1 + z))
        response = sncosmo.Bandpass(get_band(band).wave, get_band(band).response)
        assert flux == pytest.approx(seen.bandflux(response, 23.9, "ab"), rel=0.01)


def test_flashes_have_an_excess_exactly_when_they_pass_the_threshold():
    ranges = {"mass": (0.01, 0.1), "radius": (1e11, 3e13)}
    changes = {"excess.threshold": 0.05, "population.circumstellar": ranges}
    truth = at_ten_parsecs(simulator(BOTH_SIDES | changes).population, 1000)
    assert truth["has_excess"].equals(truth["excess_share"] >= 0.05)
    assert truth["has_excess"].mean() == pytest.approx(0.5, abs=0.05)
    assert all(truth[f"true_envelope_{x}"].between(*ranges[x]).all() for x in ranges)


def test_matter_too_compact_for_an_excess_is_refused():
    with pytest.raises(EexsimError, match="circumstellar has no model with an excess"):
        simulator(FLASHES | {"population.circumstellar.radius": (1e9, 1e9)})


def test_other_campaigns_know_nothing_of_the_family():
    truth = at_ten_parsecs(simulator().population, 10)
    assert "true_envelope_mass" not in truth
    assert "circumstellar" not in {*truth["family"].cat.categories, *truth["model"].cat.categories}


@pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")
def test_a_campaign_of_flashes_is_stored_and_made_again(tmp_path):
    changes = BOTH_SIDES | {"population.excess_weights": {"circumstellar": 1, "parametric": 1}}
    campaign = api.run(config(changes, n=16), tmp_path)
    table = campaign.table()
    assert table["true_envelope_mass"].notna().equals(table["family"] == "circumstellar")
    again = simulator(changes, block_size=16).block(5, 0).lightcurves
    assert_same_points(campaign.lightcurves(range(16)), again)
