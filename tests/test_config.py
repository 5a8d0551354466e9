import runpy
from pathlib import Path

import pytest

from eexsim.config import PRESETS, Config, load_config
from eexsim.core.toml import tables, to_toml
from eexsim.photometry import bands

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def forget_bands(monkeypatch):
    monkeypatch.setattr(bands, "_registered", {})


@pytest.mark.parametrize("preset", PRESETS)
def test_init_loads_back_identically(cli, tmp_path, preset):
    (tmp_path / "c.toml").write_text(cli("init", preset).out, encoding="utf-8")
    assert load_config(tmp_path / "c.toml") == load_config(preset)


def test_changed_settings_load_back_identically(tmp_path):
    curve = tmp_path / 'a "bänd".dat'
    curve.write_text("4000 0\n5000 1\n6000 0\n")
    changes = {
        "bands": {"my.band": {"file": str(curve)}},
        "population.smooth_weights": {},
        "population.z_min": 1e-5,
        "survey.mjd_max": 58500.5,
        "detector.methods": [],
    }
    config = load_config("ztf", changes)
    (tmp_path / "c.toml").write_text(to_toml(config), encoding="utf-8")
    assert load_config(tmp_path / "c.toml") == config


def test_paths_are_relative_to_the_file_and_changes_to_the_working_folder(tmp_path, monkeypatch):
    home = tmp_path / "project"
    for folder in ("template", "ztf", "salt3"):  # folders that share a name with a bundled thing
        (home / folder).mkdir(parents=True)
    (home / "band.dat").write_text("4000 0\n5000 1\n6000 0\n")
    (home / "c.toml").write_text(
        'survey.log = "ztf+logs/mine.csv"\npopulation.salt.model = "template"\n'
        'detector.salt_fit.model = "salt3"\n[bands.mine]\nfile = "band.dat"\n'
    )
    monkeypatch.chdir(tmp_path)
    config = load_config("project/c.toml", {"survey.opsim": "baseline.db"})
    assert config.survey.log == f"ztf+{home / 'logs/mine.csv'}"
    assert config.survey.opsim == str(tmp_path / "baseline.db")
    assert config.population.salt.model == str(home / "template")
    assert config.detector.salt_fit.model == "salt3"
    assert bands.get_band("mine").wave_eff == pytest.approx(5000)
    assert load_config(config) == config


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[population]\nz_mx = 0.1", "unknown key population.z_mx (did you mean z_max?)"),
        ("population.excess_fraction = 1.5", "population.excess_fraction = 1.5"),
        ("population.z_min = 0.2", "z_min = 0.2 is above z_max"),
        ("population.parametric.duration = [5, 2]", "lower bound first"),
        ("noise.calibration = nan", "noise.calibration"),
        ("n = = 3", "line 1"),
    ],
)
def test_mistakes_name_the_file_and_the_key(cli, tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text)
    outcome = cli("run", tmp_path / "c.toml", "--out", tmp_path / "out")
    assert outcome.code == 2 and "c.toml" in outcome.err and message in outcome.err
    assert not (tmp_path / "out").exists()


def test_mistakes_on_the_command_line(cli, tmp_path, monkeypatch):
    def error(*arguments):
        outcome = cli("run", *arguments, "--out", tmp_path / "out")
        assert outcome.code == 2 and not (tmp_path / "out").exists()
        return outcome.err

    assert "neither a file nor a preset (ztf, ztf-builtin)" in error("ztff")
    assert "unknown key noise.gain" in error("ztf", "--set", "noise.gain=1")
    assert "disagree" in error("ztf", "--n", 5, "--set", "n=6")
    monkeypatch.setenv("EEXSIM_DATA_DIR", str(tmp_path))
    assert "eexsim data fetch turtls" in error("ztf")


def test_every_setting_is_described():
    undescribed = [
        f"{table.name}.{key.name}"
        for table in tables(Config())
        for key in table.keys
        if not key.description
    ]
    assert not undescribed


def test_the_reference_page_is_filled_with_every_key_and_command():
    fill = runpy.run_path(str(ROOT / "scripts" / "manual_from_code.py"))["on_page_markdown"]
    page = fill((ROOT / "docs" / "reference" / "configuration.md").read_text(encoding="utf-8"))
    assert all(f"| `{key.name}` |" in page for table in tables(Config()) for key in table.keys)
    assert "Usage: eexsim subtypes hosts" in page and "--magnitude-limit" in page


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_a_file_saved_on_windows(tmp_path, encoding):
    text = "# Müller-Bravo\r\nn = 12\r\n[population]\r\nz_max = 0.04\r\n"
    (tmp_path / "c.toml").write_bytes(text.encode(encoding))
    assert load_config(tmp_path / "c.toml") == load_config(
        "ztf", {"n": 12, "population.z_max": 0.04}
    )
