"""However a run stops, the same command ends with the table of an unbroken one."""

import os
import resource
import subprocess
import sys
import time

import h5py
import psutil
import pytest
from injecting import assert_same_points, assert_same_table, config, simulator

from eexsim.analyses.campaigns.job import run
from eexsim.campaign.journal import Journal
from eexsim.campaign.store import open_campaign
from eexsim.core.errors import EexsimError
from eexsim.core.toml import to_toml
from eexsim.surveys.load import load_survey

pytestmark = [
    pytest.mark.usefixtures("no_figures"),
    pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning"),
]

# The command, which stops where it stands once three blocks are on disk.
STOPPING = """
import os, signal
from eexsim.campaign.journal import Journal
from eexsim.cli.main import main
def add_then_stop(self, block, add=Journal.add):
    add(self, block)
    if block.task.number == 2:
        os.kill(os.getpid(), signal.SIGSTOP)
Journal.add = add_then_stop
main()
"""


def results(folder):
    return {path.name for path in folder.iterdir()} - {".lock", ".manifest.json"}


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def interrupt_after(monkeypatch, blocks):
    add = Journal.add

    def add_then_interrupt(self, block):
        add(self, block)
        if block.task.number + 1 == blocks:
            monkeypatch.setattr(Journal, "add", add)
            raise KeyboardInterrupt

    monkeypatch.setattr(Journal, "add", add_then_interrupt)


def test_ctrl_c_keeps_the_finished_blocks(tmp_path, serial, computed, monkeypatch, cli):
    (tmp_path / "c.toml").write_text(to_toml(config()))
    command = ("run", tmp_path / "c.toml", "--out", tmp_path / "out")
    interrupt_after(monkeypatch, 3)
    stopped = cli(*command)
    assert stopped.code == 130 and "repeat the command" in stopped.err
    with pytest.raises(EexsimError, match="not finished"):
        open_campaign(tmp_path / "out")
    assert cli(*command).code == 0
    assert computed == list(range(7))
    assert_same_table(open_campaign(tmp_path / "out").table(), serial)
    assert results(tmp_path / "out") == {"campaign.h5", "summary.json", "report.html"}


def test_kill_9_of_a_real_run_with_a_second_writer_refused(tmp_path, serial):
    (tmp_path / "c.toml").write_text(to_toml(config(n=240)))
    out = tmp_path / "out"
    command = [sys.executable, "-c", STOPPING, "run", tmp_path / "c.toml", "--out", out]
    process = subprocess.Popen([*command, "--jobs", "2"], stderr=subprocess.DEVNULL)
    try:
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        assert len(list(out.glob("unfinished/*.arrow"))) == 3
        workers = psutil.Process(process.pid).children()
        with pytest.raises(EexsimError, match="another process is writing"):
            run(config(n=240), out, overwrite=True)
    finally:
        process.kill()
        process.wait()
    assert not (out / "campaign.h5").exists()
    table = run(config(n=240), out, jobs=1).table()
    assert len(table) == 240 and table["name"].is_unique
    assert_same_table(table[:100], serial)
    deadline = time.monotonic() + 60
    while any(map(is_running, workers)):  # no orphan stays behind
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize(("room", "place"), [(20_000, "block-0"), (150_000, "campaign.h5")])
def test_a_full_disk_loses_nothing(tmp_path, serial, computed, room, place):
    wanted = config(store_lightcurves=True)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))  # writes beyond it fail
    try:
        with pytest.raises(EexsimError, match=f"cannot write .*{place}.*same command again"):
            run(wanted, tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.rglob("*.part"))
    campaign = run(wanted, tmp_path)
    assert len(computed) == (7 if place == "campaign.h5" else 8)
    assert_same_table(campaign.table(), serial)
    expected = simulator(None, 16).block(5, 1).lightcurves
    assert_same_points(campaign.lightcurves(range(16, 32)), expected)


@pytest.mark.parametrize("repeated_with", [{"overwrite": True}, {}])
def test_overwriting_keeps_the_old_campaign_until_the_new_is_whole(
    tmp_path, computed, repeated_with
):
    old = run(config(n=16, seed=6), tmp_path).table()
    wanted = config(n=32, store_lightcurves=True)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, limits[1]))  # the blocks fit
    try:
        with pytest.raises(EexsimError, match=r"cannot write campaign\.h5"):
            run(wanted, tmp_path, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_same_table(open_campaign(tmp_path).table(), old)
    assert (tmp_path / "summary.json").read_text() == '{"n": 16}'
    with pytest.raises(EexsimError, match=r"Or delete .*unfinished"):
        run(config(n=20, seed=6), tmp_path)
    assert run(wanted, tmp_path, **repeated_with).config == wanted
    assert computed == [0, 0, 1]
    assert results(tmp_path) == {"campaign.h5", "summary.json", "report.html"}


def test_an_edited_campaign_is_set_aside(tmp_path):
    run(config(n=2), tmp_path)
    (tmp_path / "report.html").unlink()
    with h5py.File(run(config(n=2), tmp_path).path, "a") as file:
        file["mine"] = [1, 2]
    run(config(n=3), tmp_path)
    assert [path.name for path in (tmp_path / "edited-1").iterdir()] == ["campaign.h5"]


def test_a_damaged_block_is_done_again(tmp_path, serial, computed, monkeypatch):
    interrupt_after(monkeypatch, 2)
    with pytest.raises(KeyboardInterrupt):
        run(config(n=40), tmp_path)
    os.truncate(min(tmp_path.glob("unfinished/*.arrow")), 1000)
    assert_same_table(run(config(n=40), tmp_path).table(), serial[:40])
    assert computed == [0, 1, 0, 2]


def test_a_larger_n_extends_and_the_same_n_touches_nothing(tmp_path, serial, computed):
    run(config(n=1), tmp_path)
    run(config(n=40), tmp_path)
    assert_same_table(run(config(), tmp_path).table(), serial)
    assert computed == [0, 0, 1, 2, 2, 3, 4, 5, 6]
    stamps = {name: (tmp_path / name).stat().st_mtime_ns for name in results(tmp_path)}
    assert len(run(config(), tmp_path)) == 100 and len(computed) == 9
    assert stamps == {name: (tmp_path / name).stat().st_mtime_ns for name in results(tmp_path)}


@pytest.mark.parametrize("finished", [True, False])
def test_another_campaign_is_refused_until_overwritten(tmp_path, monkeypatch, finished):
    if finished:
        run(config(n=20), tmp_path)
    else:
        interrupt_after(monkeypatch, 1)
        with pytest.raises(KeyboardInterrupt):
            run(config(n=20), tmp_path)
    for changes, message in [
        ({"seed": 6}, "seed was 5, now 6"),
        ({"detector.min_methods": 3}, "detector.min_methods was 2, now 3"),
        ({"n": 10}, "--n 20"),
    ]:
        with pytest.raises(EexsimError, match=message):
            run(config({"n": 20, **changes}), tmp_path)
    with pytest.raises(EexsimError, match="shard was '1/1', now '1/2'"):
        run(config(n=20), tmp_path, shard="1/2")
    with monkeypatch.context() as patch:
        patch.setattr(load_survey(config().survey), "checksum", "other")
        with pytest.raises(EexsimError, match=r"data have changed \(checksum.simulation.survey"):
            run(config(n=20), tmp_path)
    fresh = run(config(n=16, seed=6), tmp_path, overwrite=True).table()
    assert list(fresh["t_exp"]) == list(simulator(None, 16).block(6, 0).truth["t_exp"])


def test_a_campaign_that_recorded_fewer_checksums_is_extended(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("eexsim.campaign.provenance.band_checksums", lambda *_: {})
        first = run(config(n=16), tmp_path).table()
    longer = run(config(n=32), tmp_path).table()
    assert len(longer) == 32
    assert_same_table(longer[:16], first)


def test_a_foreign_folder_is_left_alone(tmp_path):
    (tmp_path / "unfinished").mkdir()
    for name in ("thesis.tex", "unfinished/chapter.tex"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(EexsimError, match="not empty"):
        run(config(n=5), tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"thesis.tex", "unfinished"}
    run(config(n=5), tmp_path, overwrite=True)
    assert [path.read_text() for path in tmp_path.rglob("*.tex")] == ["mine", "mine"]


@pytest.mark.parametrize("text", ['{\n  "', "", "{}"])
def test_a_damaged_record_of_unfinished_blocks(tmp_path, serial, text):
    (tmp_path / "unfinished").mkdir()
    (tmp_path / "unfinished/provenance.json").write_text(text)
    with pytest.raises(EexsimError, match=r"provenance\.json is .* --overwrite"):
        run(config(n=5), tmp_path)
    assert_same_table(run(config(n=5), tmp_path, overwrite=True).table(), serial[:5])


def test_a_users_report_is_refused_before_the_work(tmp_path, computed):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(EexsimError, match="did not write"):
        run(config(n=5), tmp_path, overwrite=True)
    assert not computed and (tmp_path / "report.html").read_text() == "mine"
