import pytest
from astropy.io import fits

from eexsim.core.errors import EexsimError
from eexsim.models.sed import band_weights, rebin_spectra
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
        ours = flux_to_magnitude(spectrum @ band_weights(get_band(name)))
        assert ours == pytest.approx(offset, abs=0.004)


@pytest.mark.parametrize("name", ["ztfg", "lssty", "bessellb", "atlaso"])
def test_effective_wavelengths_agree_with_sncosmo(name):
    assert get_band(name).wave_eff == pytest.approx(to_bandpass(name).wave_eff, abs=1)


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
