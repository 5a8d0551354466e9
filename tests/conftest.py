"""Fixtures that every test may use."""

import gc
import os
import re
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from eexsim.cli.main import main
from eexsim.data.locations import data_dir
from eexsim.report import page
from eexsim.report.pictures import render

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

# The tests already run side by side. Only one that asks for `jobs` starts workers.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"

# `pytest -m quick`: the interface, the folders, and every step from a model to a posterior.
QUICK = (
    "test_public_interface.py",
    "test_results.py",
    "core/test_folders.py",
    "core/test_settings.py",
    "photometry/test_lightcurves.py",
    "photometry/test_read_formats.py",
    "models/test_builtin.py",
    "models/test_identity.py",
    "simulate/test_simulator.py",
    "detect/test_selection.py",
    "detect/test_score.py",
    "infer/test_response.py",
    "campaign/test_released_campaign.py",
)


def pytest_itemcollected(item):
    if item.path.as_posix().endswith(tuple(f"/tests/{name}" for name in QUICK)):
        item.add_marker("quick")


def pytest_collection_modifyitems(items):
    """The longest file goes first. An audit hook slows all tests after it, so its file is last."""
    places = {"test_tutorials.py": -1, "test_interrupted_writing.py": 1}
    items.sort(key=lambda item: places.get(item.path.name, 0))


def pytest_collection_finish():
    threadpool_limits(1)  # for the libraries that the tests have imported
    gc.freeze()  # the modules hold no garbage
    gc.set_threshold(20_000)


def _outline(axes):
    """What could keep a panel from being rendered: its texts, its scales, and a lack of data."""
    texts = [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
    texts += axes.get_legend().texts if axes.get_legend() else []
    words = tuple(re.sub(r"\d", "", text.get_text()) for text in texts)
    has_data = tuple(np.isfinite([*axes.dataLim.extents, *axes.dataLim.minpos]))
    return words, axes.get_xscale(), axes.get_yscale(), has_data


@pytest.fixture(scope="session", autouse=True)
def _similar_figures_are_rendered_once():
    """Every report still draws its own figures, but may show the picture of an earlier one."""
    pictures = {}

    def render_once(figure, for_paper):
        key = for_paper, *map(_outline, figure.axes)
        if key not in pictures:
            pictures[key] = render(figure, for_paper)
        return pictures[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "render", render_once)
        yield


@pytest.fixture(scope="session")
def real_data():
    """`real_data("yao2019/catalog.csv")` is that path in the data folder, or skips the test."""
    root = data_dir()

    def locate(relative):
        if not (root / relative).exists():
            stop = pytest.fail if os.environ.get("EEXSIM_REQUIRE_DATA") else pytest.skip
            stop(f"{relative} is not in the data folder (EEXSIM_DATA_DIR)")
        return root / relative

    return locate


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """`cli("rate", folder, "--json")` runs a command in this process and gives its `Outcome`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def scheduler(tmp_path):
    """The address of a Dask scheduler on loopback, with one worker."""
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, local_directory=tmp_path, **loopback) as own:
        yield own.scheduler_address
