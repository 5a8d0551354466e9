import shutil

import numpy as np
import pytest
import sncosmo
from injecting import at_ten_parsecs, dense_flux, simulator

from eexsim.campaign.engine import make_simulator
from eexsim.config import load_config
from eexsim.core.errors import EexsimError
from eexsim.core.toml import to_toml
from eexsim.photometry.lightcurves import magnitude_to_flux

PHASE, WAVE = np.arange(-20.0, 51), np.arange(2500.0, 10_001, 100)
CONFIG = """
block_size = 400
[population]
host_ebv_mean = 0
smooth_weights = { custom = 1 }
excess_weights = { custom = 1 }
[population.custom]
bright = { source = "flat.dat", has_excess = true, explosion_phase = -20, peak_magnitude = -20 }
[population.custom.faint]
source = "flat.dat"
has_excess = true
explosion_phase = -20
peak_magnitude = -19.25
weight = 3
[population.custom.registered]
source = "sncosmo:eexsim-test"
has_excess = false
explosion_phase = -20
peak_magnitude = -18
"""


def shape(phase):
    return np.where(phase < 0, 1 + phase / 20, 1 - phase / 60)


def test_files_and_sncosmo_sources_keep_their_own_luminosities(tmp_path):
    flat = shape(PHASE)[:, None] / WAVE**2  # the same AB magnitude in every band
    sncosmo.write_griddata_ascii(PHASE, WAVE, flat, str(tmp_path / "flat.dat"))
    source = sncosmo.TimeSeriesSource(PHASE, WAVE, flat, time_spline_degree=1)
    sncosmo.register(source, "eexsim-test", force=True)
    (tmp_path / "c.toml").write_text(CONFIG)
    sim = make_simulator(load_config(tmp_path / "c.toml"))
    truth, days = at_ten_parsecs(sim.population, 2000), np.array([5.0, 20, 50])
    shares = truth["model"].value_counts(normalize=True)[["bright", "faint", "registered"]]
    np.testing.assert_allclose(shares, [0.125, 0.375, 0.5], atol=0.03)
    assert list(truth["has_excess"]) == list(truth["model"] != "registered")
    peak = truth["model"].map({"bright": -20, "faint": -19.25, "registered": -18}).to_numpy(float)
    expected = np.outer(magnitude_to_flux(peak), shape(days - 20))
    np.testing.assert_allclose(
        dense_flux(sim.population, truth, days, "ztfr"), expected, rtol=0.005
    )
    batch, truth = sim.block(0, 0)
    assert set(truth["family"]) == {"custom"} and (batch.flux > 20 * batch.fluxerr).any()


def test_a_source_is_never_downloaded(tmp_path, monkeypatch):
    monkeypatch.setattr(sncosmo.builtins.DATADIR, "rootdir", lambda: str(tmp_path))
    monkeypatch.setattr(sncosmo, "get_source", None)
    model = {"source": "sncosmo:nugent-sn91t", "has_excess": False}
    with pytest.raises(EexsimError, match="has not downloaded nugent-sn91t"):
        simulator({"population.custom.mine": model})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "absent.dat"),
        ({"population.remove_excess": True}, "mine has none"),
        ({"population.excess_weights": {"clump": 1}}, "would never be drawn"),
    ],
)
def test_unusable_models_are_refused(changes, message):
    with pytest.raises(EexsimError, match=message):
        simulator(
            {"population.custom.mine": {"source": "absent.dat", "has_excess": True}} | changes
        )


def flat_spectra(phase, wave):
    return shape(phase).clip(0) / wave**2


def in_python(source, **changes):
    model = {"source": source, "has_excess": True, "explosion_phase": -20, "peak_magnitude": -19}
    population = {"custom": {"mine": model}, "excess_weights": {"custom": 1}, "host_ebv_mean": 0}
    return load_config("ztf-builtin", {"population": population | {"excess_fraction": 1}} | changes)


def test_python_objects_are_models_and_a_dictionary_is_a_set(tmp_path, monkeypatch):
    flat = flat_spectra(PHASE[:, None], WAVE)
    source = sncosmo.TimeSeriesSource(PHASE, WAVE, flat, time_spline_degree=1)
    models = {"arrays": (PHASE, WAVE, flat), "function": flat_spectra, "sncosmo": source}
    with monkeypatch.context() as patch:
        patch.setenv("EEXSIM_CACHE_DIR", str(tmp_path))
        config = in_python(models)
        assert in_python(models) == config
    assert sum(model.weight for model in config.population.custom.values()) == pytest.approx(1)

    (tmp_path / "c.toml").write_text(to_toml(config))  # all that a worker or a later run has
    population = make_simulator(load_config(tmp_path / "c.toml")).population
    truth, days = at_ten_parsecs(population, 60), np.array([5.0, 20, 50])
    assert set(truth["model"]) == {f"mine/{name}" for name in models}
    expected = np.tile(magnitude_to_flux(-19) * shape(days - 20), (60, 1))
    np.testing.assert_allclose(dense_flux(population, truth, days, "ztfr"), expected, rtol=0.01)

    shutil.rmtree(tmp_path / "custom-models")
    with pytest.raises(EexsimError, match="load that configuration again"):
        make_simulator(config)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (3.0, "source must be a file"),
        ((PHASE, WAVE), "source must be a file"),
        ((PHASE, WAVE, np.ones((len(WAVE), len(PHASE)))), r"flux must be \(phases, wavelengths\)"),
        ({"bad": lambda phase, wave: phase * np.nan}, "mine/bad.*finite"),
        ({}, "empty set"),
    ],
)
def test_objects_that_are_no_model_are_refused(source, message):
    with pytest.raises(EexsimError, match=message):
        in_python(source)
