"""The tutorials' code blocks, run as they stand but for a smaller `n` and no downloads."""

import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from eexsim import api

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

DOCS = Path(__file__).parents[1] / "docs" / "tutorials"


def blocks(page, language, n):
    text = re.sub(r'(--n |"n": )\d+', rf"\g<1>{n}", (DOCS / f"{page}.md").read_text())
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture
def follow(cli, real_data, tmp_path, monkeypatch):
    """`follow(page)` gives what the page's commands print, and the variables of its Python."""
    monkeypatch.chdir(tmp_path)

    def run_command(line):
        command, _, target = line.partition(" > ")
        program, *arguments = shlex.split(command, comments=True)
        assert program == "eexsim"
        if arguments[:2] == ["data", "fetch"]:
            real_data(arguments[2])
            return ""
        outcome = cli(*arguments)
        assert outcome.code == 0, outcome.err
        if target:
            Path(target).write_text(outcome.out)
        return outcome.out

    def run_page(page, n=1):
        lines = "".join(blocks(page, "sh", n)).splitlines()
        printed = "".join(run_command(line) for line in lines)
        variables = {}
        for block in blocks(page, "python", n):
            exec(block, variables)
        return printed, variables

    return run_page


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def test_one_supernova(follow, real_data):
    shutil.copy(real_data("formats/zfps/forcedphotometry_req00381113_lc.txt"), "sn.txt")
    printed, python = follow("one-supernova")

    (shown,) = blocks("one-supernova", "text", n=1)
    assert re.sub(r"[-\d.\s]", "", shown) in re.sub(r"[-\d.\s]", "", printed)
    for folder, name in [("vetting", "result"), ("as-delivered", "as_delivered")]:
        row = pd.read_csv(f"{folder}/detections.csv").iloc[0]
        assert row["status"] == "analysed" and not row["flag_best"]
        assert row["t0"] == pytest.approx(58695, abs=1.5)  # the brightest g night
        assert python[name].table["score"][0] == pytest.approx(row["score"])
    assert python["result"].table["score"][0] != python["as_delivered"].table["score"][0]
    assert Path("sn.pdf").exists() and list(Path("vetting/figures").glob("*.pdf"))
    assert "modified power law" in python["result"]._repr_html_()
    assert python["figure"]._repr_png_().startswith(b"\x89PNG")


def test_excess_fraction(follow):
    printed, python = follow("excess-fraction", n=1200)

    assert "305 supernovae read" in printed and len(python["found"]) == 305
    for folder, result in [("result", python["result"]), ("twins", python["twins"].rate)]:
        r_x = summary(folder)["r_x"]
        assert 0 < r_x["lo68"] < r_x["median"] < r_x["hi68"] < 1
        assert result.r_x == pytest.approx(r_x, abs=0.01)
        assert result.efficiency > 3 * result.false_positive_rate
    assert list(python["result"].warnings) == summary("result")["warnings"]
    assert any("does not resemble" in text for text in python["result"].warnings)
    other = api.load_config("ztf", {"detector.min_pull": 4})
    with pytest.raises(api.EexsimError, match=r"detector\.min_pull is 4"):
        api.rate(python["campaign"], replace(python["found"], config=other))


def test_cadences(follow):
    _, python = follow("cadences", n=600)

    for folder in ("compared", "swept"):
        written = pd.read_csv(f"{folder}/forecast.csv")
        assert list(python[folder].table["young"]) == pytest.approx(list(written["young"]))
    assert "is a plan, not a log" in python["compared"]._repr_html_()
    three_nights, two_nights = python["compared"].table.itertuples()
    assert two_nights.supernovae == pytest.approx(three_nights.supernovae, rel=0.01)
    assert two_nights.efficiency > three_nights.efficiency
    nightly, alternate = python["swept"].table.itertuples()
    assert nightly.hours_per_year == pytest.approx(alternate.hours_per_year, rel=0.05)
    assert nightly.area_deg2 < 0.7 * alternate.area_deg2
    assert nightly.efficiency > alternate.efficiency
