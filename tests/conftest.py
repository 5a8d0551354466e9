"""Fixtures that every test may use."""

import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

from eexsim.cli.main import main
from eexsim.data.locations import data_dir

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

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
