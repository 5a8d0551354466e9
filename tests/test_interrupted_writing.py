"""Whichever step of writing fails, is interrupted or is killed, the old results or the new stay."""

import ast
import contextlib
import errno
import functools
import json
import os
import shutil
import signal
import sys
import threading
from pathlib import Path

import pytest
from injecting import config

import eexsim
from eexsim import api
from eexsim.analyses.campaigns import job, report
from eexsim.campaign.engine import Engine
from eexsim.campaign.provenance import campaign_record
from eexsim.campaign.store import Campaign
from eexsim.core.errors import EexsimError
from eexsim.core.folders import read_summary
from eexsim.results import Job, write_outputs
from eexsim.simulate.simulator import COVERAGE_COLUMNS

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

_watchers = []


def _audit(event, arguments):
    if not _watchers or event not in ("open", "os.rename", "os.remove", "os.mkdir", "os.rmdir"):
        return
    if threading.current_thread() is not threading.main_thread():  # one left by an earlier test
        return
    if event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR):
        watcher = _watchers.pop()  # its own steps do not count
        try:
            watcher()
        finally:
            _watchers.append(watcher)


@pytest.fixture(scope="module", autouse=True)
def _hooks():
    sys.addaudithook(_audit)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@contextlib.contextmanager
def before_each_step(watcher):
    """Call `watcher` before anything on disk is opened for writing, made, renamed or removed."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.clear()


def at_step(number, fault):
    steps = iter(range(10**6))
    return before_each_step(lambda: next(steps) == number and fault())


def full_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def results(folder):
    """What a user sees. A campaign's table stands for its file."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    seen = [name for name in names if not str(name).startswith((".", "unfinished"))]
    found = {name.as_posix(): (folder / name).read_bytes() for name in seen}
    if "campaign.h5" in found:
        found["campaign.h5"] = list(Campaign(folder / "campaign.h5").table("t_exp")["t_exp"])
    return found


def write_result(folder, version):
    with Job("any", folder, overwrite=True).writing() as staged:
        names = "summary.json", "a.csv", "figures/both.png", f"only{version}/b.csv"
        write_outputs(staged, dict.fromkeys(names, json.dumps({"version": version})))


def edited_result(folder):
    write_result(folder, 1)
    (folder / "a.csv").write_text("edited")
    (folder / "figures/mine.png").write_text("mine")


def run(folder, n=2, seed=1, overwrite=False):
    return api.run(small(n, seed), folder, 1, overwrite=overwrite, progress=False)


@functools.cache
def small(n, seed):
    return config(n=n, seed=seed, block_size=2)


def export(folder, columns):
    stored = Path(__file__).parent / "campaign/format_1.h5"
    api.export(stored, folder / "table.csv", columns, overwrite=True, progress=False)


# The old results, and what replaces them. `reanalyse` writes as `run` does, and `merge` as a copy.
WRITERS = {
    "a result": (edited_result, lambda folder: write_result(folder, 2)),
    "a file": (lambda folder: export(folder, ["z"]), lambda folder: export(folder, ["t_exp"])),
    "a campaign": (run, lambda folder: run(folder, seed=2, overwrite=True)),
    "an extension": (run, lambda folder: run(folder, n=3)),
    "a copy": (
        lambda folder: [run(folder), run(folder.parent / "source", seed=2)],
        lambda folder: api.open_campaign(folder.parent / "source").write(folder, overwrite=True),
    ),
}


@pytest.fixture
def quick_campaigns(monkeypatch):
    """Records and narrow blocks that are computed once, and no figures."""
    blocks, records, compute = {}, {}, Engine.run

    def recall(engine, task, injections=None):
        if (key := (engine.config.seed, task)) not in blocks:
            blocks[key] = compute(engine, task)
        return type(blocks[key])(task, blocks[key].table[["t_exp", *COVERAGE_COLUMNS]])

    def recall_record(engine, shard):
        if (key := (engine.config.seed, engine.config.n)) not in records:
            records[key] = campaign_record(engine, shard)
        return records[key]

    def write(campaign, folder):
        text = json.dumps({"n": len(campaign), "seed": campaign.config.seed})
        write_outputs(folder, dict.fromkeys(("summary.json", "report.html"), text))

    monkeypatch.setattr(Engine, "run", recall)
    monkeypatch.setattr(job, "campaign_record", recall_record)
    monkeypatch.setattr(report, "write_campaign_report", write)


@pytest.mark.usefixtures("quick_campaigns")
@pytest.mark.parametrize(("first", "second"), WRITERS.values(), ids=WRITERS)
def test_every_step_leaves_the_old_results_or_the_new(tmp_path, first, second):
    first(old := tmp_path / "old")
    new, killed = shutil.copytree(old, tmp_path / "new"), []
    with before_each_step(lambda: killed.append(shutil.copytree(new, tmp_path / str(len(killed))))):
        second(new)
    either = [results(old), results(new)]
    assert either[0] != either[1] and len(killed) > 3

    for state in killed:
        assert not (state / "summary.json").exists() or results(state) in either
        read_summary(state)  # as does any command that is given the folder
        assert results(state) in either
        second(state)
        assert results(state) == either[1]

    for fault in (full_disk, ctrl_c):
        outcomes = set()
        for step in range(len(killed)):
            state = shutil.copytree(old, tmp_path / f"{fault.__name__}-{step}")
            with at_step(step, fault):
                try:
                    second(state)
                    stopped = False
                except (EexsimError, OSError, KeyboardInterrupt):
                    stopped = True
            assert results(state) in (either if stopped else either[1:]), (fault, step)
            assert stopped or fault is full_disk  # which tidying up may shrug off
            outcomes.add(either.index(results(state)))
        assert outcomes == {0, 1}


_GUARDS = {"replacing_results", "writing", "replacing_file"}
_WRITES_TO_A_GIVEN_PLACE = {"write_campaign_report", "_write_csv", "_write_parquet", "_write_ecsv"}
_WRITES = _WRITES_TO_A_GIVEN_PLACE | {
    *("write", "write_text", "write_bytes", "write_csv", "write_json", "write_outputs"),
    *("write_result", "write_lightcurves", "write_folder", "to_parquet", "savefig", "unlink"),
    *("rmtree", "savez", "savetxt"),
}


def _called(node):
    function = getattr(node, "func", None)
    return getattr(function, "attr", None) or getattr(function, "id", None)


def _unguarded_writes(node):
    is_guard = isinstance(node, ast.With) and _called(node.items[0].context_expr) in _GUARDS
    if is_guard or getattr(node, "name", None) in _WRITES_TO_A_GIVEN_PLACE:
        return
    if _called(node) in _WRITES and not ast.unparse(node).startswith("Result.write("):
        yield ast.unparse(node)
    for child in ast.iter_child_nodes(node):
        yield from _unguarded_writes(child)


def test_every_command_writes_only_through_those_writers():
    root = Path(eexsim.__file__).parent
    sources = [*root.glob("analyses/**/*.py"), *root.glob("cli/*.py")]
    found = {p: [*_unguarded_writes(ast.parse(p.read_text(encoding="utf-8")))] for p in sources}
    assert len(found) > 50 and not {path: calls for path, calls in found.items() if calls}
    assert [*_unguarded_writes(ast.parse("def save(out): write_csv(table, out)"))]
