"""The recipes of docs/reference/architecture.md, with the page's own code put where it says."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from eexsim import analyses
from eexsim.cli.commands import MENU
from eexsim.cli.declaration import Command
from eexsim.photometry.readers import formats
from eexsim.surveys.readers import files

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "reference" / "architecture.md").read_text(encoding="utf-8")


@pytest.fixture
def recipes(tmp_path, monkeypatch):
    """The page's files, in a folder laid out as the package is. Commands run beside it."""
    for name, code in re.findall(r"^```python\n# eexsim/(\S+)\n(.*?)^```", PAGE, re.S | re.M):
        (path := tmp_path / "recipes" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(code, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "recipes"


def python(code, package=ROOT):
    """In a process of its own, since settings take their choices when they are imported."""
    environment = os.environ | {"PYTHONPATH": str(package)}
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_adding_a_detector(recipes):
    entry = re.search(r'`("early": .*?)`', PAGE)[1]
    listed = f"""
        from eexsim.detect import methods
        from eexsim.detect.detectors import DETECTORS, Detector
        methods.__path__.append({str(recipes / "detect/methods")!r})
        DETECTORS.update({{{entry}}})
    """
    code = """
        from eexsim import api
        changes = {"n": 300, "block_size": 300, "detector.methods": ["early"]}
        config = api.load_config("ztf-builtin", changes)
        campaign = api.run(config, "campaign", jobs=1)
        found = api.detect(campaign.lightcurves(range(60)), "found", config=config, max_figures=1)
        api.export(campaign, "table.csv")
        print(api.rate(campaign, found, statistic="early", effort=0.05).n_flagged)
    """
    flagged = int(python(listed + code))
    table = pd.read_csv("table.csv").query("status == 'analysed'")
    assert (
        list(table["flag_early"]) == list(table["lead"] > 16) and table["flag_early"].nunique() == 2
    )
    assert set(table["reason_early"]) == {"excess", "no_excess"}
    summary = json.loads(Path("found/summary.json").read_text())
    assert (
        summary["methods"]["early"]["flagged"] == table.loc[:59, "flag_early"].sum() >= flagged > 0
    )
    assert "early detection" in Path("found/report.html").read_text(encoding="utf-8")


def test_adding_a_model(recipes):
    code = f"""
        import runpy, typing
        from eexsim.models import grid
        grid.GRID_NAMES += ("bright",)
        grid.GridName = typing.Literal[grid.GRID_NAMES]
        from eexsim.models import load
        recipe = runpy.run_path({str(recipes / "models/bright.py")!r})["bright_recipe"]
        load._COMPUTED["bright"], load._DESCRIPTIONS["bright"] = recipe, "brighter models"
    """
    code += """
        from eexsim import api
        for grid in ("builtin", "bright"):
            population = {"grid": grid, "smooth_weights": {"nickel": 1}}
            changes = {"n": 5, "block_size": 5, "population": population}
            api.simulate(api.load_config("ztf-builtin", changes), grid)
    """
    python(code)
    plain, bright = (pd.read_csv(f"{grid}/truth.csv") for grid in ("builtin", "bright"))
    gain = plain["true_peak_mag_g"] - bright["true_peak_mag_g"]
    assert list(gain) == pytest.approx([2.5 * np.log10(2)] * 5, abs=1e-4)


def test_adding_a_kind_of_log(recipes, cli, monkeypatch):
    json_log = runpy.run_path(recipes / "surveys/readers/json_log.py")
    read = json_log["read_json_log"]
    monkeypatch.setattr(files, "_read_file", lambda path, settings, _: read(path, settings))
    log = {"mjd": 60000.2 + np.arange(7), "ra": 10, "dec": 20, "band": "ztfg", "depth": 20.5}
    pd.DataFrame(log).to_json("log.json", orient="records")
    arguments = "logs", "inspect", "log.json", "--json", "--set", "survey.camera=3x2"
    summary = json.loads(cli(*arguments).out)
    assert summary["by_band"]["ztfg"]["n_exposures"] == 7


@pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")
def test_adding_a_command_and_a_file_format(recipes, cli, monkeypatch):
    monkeypatch.setattr(analyses, "__path__", [*analyses.__path__, str(recipes / "analyses")])
    moonlit = runpy.run_path(recipes / "photometry/readers/formats/moonlit.py")
    monkeypatch.setattr(formats, "_FORMATS", (SimpleNamespace(**moonlit), *formats._FORMATS))
    rows = {"mjd": 60000 + np.arange(5), "flux": 9, "fluxerr": 1, "moonlit": [0, 1, 1, 0, 0]}
    pd.DataFrame(rows).to_csv("sn.csv", index=False)
    entry = re.search(r'`("count": .*?)`', PAGE)[1]
    monkeypatch.setitem(MENU, "New", eval(f"{{{entry}}}", {"Command": Command}))
    options = "--out", "counts", "--set", "input.band=ztfg", "--set", "input.zp=23.9"
    assert "Report:" in cli("count", "sn.csv", *options).out
    summary = json.loads(Path("counts/summary.json").read_text())
    assert (summary["command"], summary["n_points"]) == ("count", 3)
    assert "Count each supernova's points." in cli("--help").out


def test_a_kernel_follows_a_change_to_one_that_it_calls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "eexsim/core").mkdir(parents=True)
    (tmp_path / "eexsim/__init__.py").touch()
    shutil.copy(ROOT / "eexsim/core/kernels.py", tmp_path / "eexsim/core")
    head = "from eexsim.core.kernels import kernel\n"
    outer = "from eexsim.inner import inner\n@kernel()\ndef outer():\n    return inner()\n"
    (tmp_path / "eexsim/outer.py").write_text(head + outer)
    code = "from eexsim.outer import outer; print(outer(), sum(outer.stats.cache_hits.values()))"
    for value in (1, 22):
        (tmp_path / "eexsim/inner.py").write_text(
            f"{head}@kernel()\ndef inner():\n    return {value}\n"
        )
        assert python(code, tmp_path).split() == [str(value), "0"]
    assert python(code, tmp_path).split() == ["22", "1"]
