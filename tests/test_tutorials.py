"""The tutorials' code blocks are run, without downloads, and the manual's other commands parsed.

The census takes only the nearest supernovae, except in `pytest -m slow`.
"""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def words(text):
    """Without the numbers, whose last digits differ between processors."""
    return re.sub(r"[-\d.\s]", "", text)


@pytest.fixture
def follow(cli, real_data, tmp_path, monkeypatch):
    """`follow(name)` runs a tutorial, checks the output that it shows, and gives its variables.

    Options that make the job `smaller` change the output, which is then not checked.
    """
    monkeypatch.chdir(tmp_path)

    def run_command(line, smaller):
        command, _, target = line.partition(" > ")
        program, *arguments = shlex.split(command, comments=True)
        assert program == "eexsim"
        if arguments[:2] == ["data", "fetch"]:
            real_data(arguments[2])
            return ""
        if "--out" in arguments:
            arguments += ["--jobs", 1, *smaller]  # the last of a repeated option counts
        outcome = cli(*arguments)
        assert outcome.code == 0, outcome.err
        if target:
            Path(target).write_text(outcome.out)
        return outcome.out

    def run_page(name, smaller=()):
        page = ROOT / "docs" / "tutorials" / f"{name}.md"
        lines = "".join(blocks(page, "sh")).splitlines()
        printed = "".join(run_command(line, smaller) for line in lines)
        for shown in [] if smaller else blocks(page, "text"):
            assert words(shown) in words(printed)
        variables = {}
        for block in blocks(page, "python"):
            exec(block, variables)
        return variables

    return run_page


def test_one_supernova(follow):
    python = follow("one-supernova")

    bump, smooth = (pd.read_csv(f"{name}/fits.csv").iloc[0] for name in ("2017cbv", "2011fe"))
    assert bump["height"] == pytest.approx(0.035, abs=0.004)
    assert smooth["height_limit"] == pytest.approx(0.029, abs=0.004)
    assert smooth["separation_limit_50"] == pytest.approx(1.9e13, rel=0.3)
    evidence = pd.read_csv("2017cbv/models.csv").groupby("model")["log_evidence"].first()
    shown = {"clump": 9.3, "companion": 10.1, "circumstellar": 5.7, "double_detonation": 2.2}
    assert evidence.to_dict() == pytest.approx(shown | {"nickel": -0.6}, abs=1.5)
    assert python["fits"].table["t_first"][0] == pytest.approx(smooth["t_first"])
    assert Path("2011fe.pdf").exists()


def test_excess_fraction_of_the_nearest(follow, tmp_path):
    (tmp_path / "short.toml").write_text("sweeps = 40\ninjections = 200")
    follow("excess-fraction", smaller=["--z-max", 0.04, "--settings", "short.toml"])

    shares = pd.read_csv("dr1/tables/by_parameter.csv").query("parameter == 'separation'")
    assert {2e12, 2e13} <= set(shares["value"]) and not shares["detected"].any()
    assert Path("dr1/report.html").exists()


@pytest.mark.slow
def test_excess_fraction(follow):
    follow("excess-fraction")

    summary = json.loads(Path("dr1/summary.json").read_text())
    assert summary["n_used"] == 241 and summary["quotable"]
    assert summary["r_x_lasting_above"]["0.05"]["upper95"] == pytest.approx(0.192, abs=0.02)
    giants = pd.read_csv("dr1/tables/by_parameter.csv").query("value == 2e13").iloc[0]
    assert giants["share_upper95"] == pytest.approx(0.123, abs=0.015) and not giants["detected"]


def test_cadences(follow):
    follow("cadences", smaller=["--n", 120])

    table = pd.read_csv("compared/forecast.csv")
    assert table["survey"].tolist() == ["ztf", "lsst-wfd", "lsst-ddf", "ls4", "ultrasat-high"]
    assert "companion_years" in table and Path("compared/limits.csv").exists()
    plans = pd.read_csv("best/cadences.csv")
    assert sorted(plans["area_deg2"]) == pytest.approx([3566, 10595], rel=0.02)


def shown_commands():
    for page in PAGES:
        for line in "".join(blocks(page, "sh")).splitlines():
            if found := re.search(r"(?:^|&& )eexsim ([^>]*)", line):
                yield pytest.param(found[1], id=f"{page.stem}: {found[1].split('#')[0].strip()}")


@pytest.mark.parametrize("line", list(shown_commands()))
def test_every_command_in_the_manual_has_known_options(cli, line):
    """An unknown command or option is refused before --help is obeyed."""
    arguments = shlex.split(line, comments=True)
    assert cli(*arguments, "--help").code == 0
    assert cli(*arguments, "--no-such-option", "--help").code == 2
