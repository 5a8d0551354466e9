from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from eexsim.data.cache import cached_arrays, fingerprint


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("EEXSIM_CACHE_DIR", str(tmp_path / "cache"))

    def build():
        load.builds += 1
        return {"x": np.arange(10_000)}

    def load(key="key"):
        return cached_arrays("test", key, build)["x"].sum()

    load.builds = 0
    return load


def test_arrays_are_built_once_per_key(load):
    assert load() == load() == load("other") == 49_995_000
    assert load.builds == 2


def test_a_damaged_entry_is_rebuilt(load, tmp_path):
    load()
    (tmp_path / "cache/test-key/x.npy").write_bytes(b"junk")
    assert load() == 49_995_000


def test_concurrent_first_uses_leave_one_sound_entry(load, tmp_path):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(load, ["key"] * 6)) == {49_995_000}
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["test-key"]


def test_an_unusable_cache_folder_is_no_error(load, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert load() == 49_995_000


def test_a_fingerprint_follows_the_contents(tmp_path):
    path = tmp_path / "file"
    path.write_text("a")
    before = fingerprint(path)
    path.write_text("b")
    assert fingerprint(path) != before
