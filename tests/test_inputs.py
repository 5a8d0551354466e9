from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eexsim import api, inputs
from eexsim.config import Config
from eexsim.core.errors import EexsimError


@pytest.fixture
def workers_used(monkeypatch):
    """The number of workers of each reading, which a few small files are made to be worth."""
    counts, stream = [], inputs.stream_from_workers

    def counting(function, items, workers):
        counts.append(workers)
        return stream(function, items, workers)

    monkeypatch.setattr(inputs, "_BYTES_PER_WORKER", 1)
    monkeypatch.setattr(inputs, "stream_from_workers", counting)
    return counts


def write_files(folder, level):
    folder.mkdir(parents=True)
    for k in range(7):
        rows = {"mjd": 59000.2 + np.arange(9 + k), "band": "ztfg" if k % 2 else "ztfr", "zp": 23.9}
        table = pd.DataFrame(rows | {"flux": level + k, "fluxerr": 2.0, "z": 0.03})
        table.to_csv(folder / f"sn{k}.csv", index=False)
    (folder / "sn3.csv").write_text("not a table")


def test_workers_read_what_one_process_reads(tmp_path, workers_used):
    write_files(tmp_path / "files", 10)
    (alone, sums), (shared, shared_sums) = (
        inputs.read_sample(tmp_path / "files", None, None, Config(), jobs) for jobs in (1, 2)
    )
    assert workers_used == [2] and sums == shared_sums
    assert list(np.flatnonzero(shared.meta["problem"] != "")) == [3]
    pd.testing.assert_frame_equal(shared.to_frame(), alone.to_frame(), check_exact=True)
    pd.testing.assert_frame_equal(shared.meta, alone.meta)
    assert shared.readings == alone.readings
    assert [(type(w), w) for w in shared.warnings] == [(type(w), w) for w in alone.warnings]


def test_workers_follow_a_change_of_folder(tmp_path, workers_used, monkeypatch):
    for level in (10, 500):
        write_files(tmp_path / str(level) / "files", level)
        monkeypatch.chdir(tmp_path / str(level))
        assert inputs.read_sample("files", None, None, Config(), 2)[0].flux[0] == level
    assert workers_used == [2, 2]


def test_an_open_file_of_this_process_is_read_here(tmp_path, workers_used):
    write_files(tmp_path / "files", 10)
    with (tmp_path / "files" / "sn0.csv").rename(tmp_path / "own.csv").open() as file:
        if not (own := Path(f"/dev/fd/{file.fileno()}")).exists():
            pytest.skip("no /dev/fd")
        read = inputs.read_sample([own, tmp_path / "files"], None, None, Config(), 2)[0]
    assert read.n_points[0] == 9 and not workers_used


def test_detect_refuses_no_jobs(tmp_path):
    with pytest.raises(EexsimError, match="jobs = 0"):
        api.detect(tmp_path, config="ztf-builtin", jobs=0)
