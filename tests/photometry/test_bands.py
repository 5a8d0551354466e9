import pytest
from astropy.io import fits

from eexsim.core.errors import EexsimError
from eexsim.models.sed import WAVE_EDGES, band_weights, rebin_spectra
from eexsim.models.sncosmo_bridge import to_bandpass
from eexsim.photometry import bands
from eexsim.photometry.bands import AB_MINUS_VEGA, BandFile, bundled_band, get_band, register_band
from eexsim.photometry.lightcurves import flux_to_magnitude


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(bands, "_registered", {})


def test_vega_offsets_follow_from_its_spectrum(real_data):
    vega = fits.getdata(next(real_data("sncosmo/spectra").glob("alpha_lyr*")))
    spectrum = rebin_spectra(vega["WAVELENGTH"].astype(float), vega["FLUX"].astype(float))
    for name, offset in AB_MINUS_VEGA.items():
        ours = flux_to_magnitude(spectrum @ band_weights(bundled_band(name)))
        assert ours == pytest.approx(offset, abs=0.004)
    on_grid = (name for name in bands.band_names() if get_band(name).limits[1] < WAVE_EDGES[-1])
    for name in on_grid:
        ours = flux_to_magnitude(spectrum @ band_weights(get_band(name)))
        # UVOT's are the published offsets, so these also test its curves. Vega is steep in UVEX's.
        margin = 0.02 if name.startswith(("uvot", "uvex")) else 0.008
        assert ours == pytest.approx(bands.ab_minus_vega(name), abs=margin)


@pytest.mark.parametrize("name", ["bessellb", "bessellv", "bessellr", "besselli"])
def test_bessell_curves_are_those_that_sncosmo_ships(name):
    import sncosmo

    assert get_band(name).wave_eff == pytest.approx(sncosmo.get_bandpass(name).wave_eff, abs=7)


@pytest.mark.parametrize(
    ("name", "published"),  # mean wavelengths; for TESS the centre that NASA quotes
    [("ps1g", 4866), ("ps1r", 6215), ("ps1i", 7545), ("ps1z", 8679), ("tess", 7865)],
)
def test_real_curves_have_their_published_wavelengths(name, published):
    band = get_band(name)
    assert not band.stand_in and band.wave_eff == pytest.approx(published, rel=0.015)


@pytest.mark.parametrize("name", ["ztfg", "lssty", "bessellb", "atlaso"])
def test_effective_wavelengths_agree_with_sncosmo(name):
    assert get_band(name).wave_eff == pytest.approx(to_bandpass(name).wave_eff, abs=1)


@pytest.mark.parametrize("name", ["uvotw2", "uvotm2", "uvotw1", "uvotu", "uvotb", "uvotv"])
def test_no_uvot_curve_is_cut_off_where_it_still_leaks(name):
    response = get_band(name).response
    assert response[-1] < 1e-3 * response.max()


def test_an_older_edition_keeps_its_curves():
    assert get_band("uvotw2", 2).wave[-1] == 4310
    assert get_band("uvotw2").wave[-1] == 8000


def test_a_registered_band_takes_precedence(tmp_path):
    (tmp_path / "g.csv").write_text("# mine\n5000,1\n4000,1\n")
    BandFile(file=str(tmp_path / "g.csv")).register("ztfg")
    assert get_band("ztfg").wave_eff == pytest.approx(4500)
    assert bundled_band("ztfg").wave_eff > 4700


def test_mistakes_are_explained():
    with pytest.raises(EexsimError, match="Known bands"):
        get_band("ztfq")
    with pytest.raises(EexsimError, match="angstroms"):
        register_band("mine", [400, 500], [1, 1])
    with pytest.raises(EexsimError, match="not negative"):
        register_band("mine", [4000, 5000], [1, -1])
