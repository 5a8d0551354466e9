"""Commands as they are derived from jobs and settings. No job runs here."""

import inspect
import warnings
from pathlib import Path

import pytest
from pydantic import Field

from eexsim.analyses.census import settings as census_settings
from eexsim.cli import app
from eexsim.cli.commands import MENU
from eexsim.cli.declaration import CommandGroup, load
from eexsim.cli.options import options, signature
from eexsim.cli.printing import result_text
from eexsim.core.errors import EexsimNote, EexsimWarning, issue_warnings
from eexsim.core.tabular.reading import LOG

COMMANDS = {
    f"{name} {inner}".strip(): command
    for section in MENU.values()
    for name, entry in section.items()
    for inner, command in (
        entry.commands if isinstance(entry, CommandGroup) else {"": entry}
    ).items()
}


@pytest.fixture
def called(cli, monkeypatch):
    """The keywords that a command line would call its job with."""
    calls = []
    monkeypatch.setattr(app, "load", lambda job: lambda **keywords: calls.append(keywords))

    def run(line):
        outcome = cli(*line.split())
        assert outcome.code == 0, outcome.err
        return calls.pop()

    return run


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_described_once_and_reaches_the_job(name, cli):
    command = COMMANDS[name]
    parameters, found = inspect.signature(load(command.job)).parameters, options(command)
    fields = load(command.settings).model_fields if command.settings else {}
    assert list(signature(command).annotations) == list(parameters)
    assert [o.key for o in found[1:] if not o.help or o.help.startswith("As for")] == []
    assert len({o.flag for o in found}) == len(found)
    assert all(o.config or o.key in parameters or o.key in fields for o in found)
    assert ("settings" in parameters) == bool(fields)
    assert cli(*name.split(), "--help").code == 0


def test_a_new_setting_is_an_option_with_help_and_a_key_of_set(called, cli, monkeypatch):
    class Extended(census_settings.CensusSettings):
        moon_limit: float = Field(0.5, le=1, description="Leave out brighter moons.")

    monkeypatch.setattr(census_settings, "CensusSettings", Extended)
    assert "Leave out brighter moons. [default: 0.5]" in cli("census", "--help").out
    for words in ("--moon-limit 0.2", "--set moon_limit=0.2"):
        assert called(f"census a --out b {words}")["settings"] == {"moon_limit": 0.2}
    assert "moon_limit = 2.0" in cli("census", "a", "--out", "b", "--moon-limit", 2).err


def test_set_is_divided_between_the_job_and_the_configuration(called, tmp_path):
    (file := tmp_path / "own.toml").write_text("sweeps = 50\nseed = 1")
    found = called(
        f"census a b --out c --settings {file} --set seed=3 --set cosmology.h0=73 --zp 25"
    )
    assert found["sources"] == (Path("a"), Path("b"))
    assert found["settings"] == {"sweeps": 50, "seed": 3}
    assert (found["config"].cosmology.h0, found["config"].input.zp) == (73, 25)


def test_only_what_was_given_reaches_the_job(called):
    assert set(called("fit a --out b")) == {"sources", "out"}
    found = called("fit a --out b --distance 12:1 --z -0.001 --mask 1:2 --mask 4:5 --no-models")
    assert (found["distance"], found["z"], found["models"]) == ((12, 1), -0.001, False)
    assert found["mask"] == ((1, 2), (4, 5))


def test_a_forecast_gets_its_changes_apart_from_its_configuration(called):
    found = called("forecast ztf --out b --grid builtin --rx 0.1 --set forecast.years=2")
    assert found["changes"] == {"population.grid": "builtin", "detector.grid": "builtin"}
    assert found["settings"] == {"years": 2, "r_x": 0.1}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("census a --set detector.min_methods=3", "detector.min_methods has no effect here"),
        ("fit a --set population.z_max=0.1", "population.z_max has no effect here"),
        ("detect a --set n=5", "n has no effect here"),
        ("run ztf --set input.zp=25", "no photometry is read"),
        ("rate a --set noise.source_term=0", "noise.source_term has no effect here"),
        ("census a --set sweps=50", "did you mean sweeps?"),
        ("census a --set zp=25", "did you mean input.zp?"),
        ("census a --seed 1 --set seed=2", "--seed and --set seed disagree"),
        ("run ztf --n 1 --set n=2", "--n and --set n disagree"),
        ("detect a --max-figures -1", "a whole number, 0 or more"),
        ("cadence a --revisits 1,x", "numbers, as in 1,2,3"),
    ],
)
def test_a_setting_that_cannot_take_effect_is_an_error(line, message, cli, tmp_path):
    outcome = cli(*line.split(), "--out", tmp_path / "out")
    assert outcome.code == 2 and message in outcome.err
    assert not (tmp_path / "out").exists()


def test_notes_and_readings_wait_for_verbose_if_a_report_has_them(cli, monkeypatch):
    def job(**keywords):
        LOG.info("the columns")
        warnings.warn("routine", EexsimNote, stacklevel=1)
        warnings.warn("doubt", EexsimWarning, stacklevel=1)

    monkeypatch.setattr(app, "load", lambda name: job)
    assert cli("rate", "a", "--out", "b").err == "warning: doubt\n"
    assert cli("rate", "a").err == "note: routine\nwarning: doubt\n"
    assert cli("export", "a", "--out", "b").err == "note: routine\nwarning: doubt\n"
    assert (
        cli("rate", "a", "--out", "b", "-v").err == "the columns\nnote: routine\nwarning: doubt\n"
    )


def test_a_flood_of_warnings_is_counted(cli, monkeypatch):
    monkeypatch.setattr(app, "load", lambda _: lambda **_: issue_warnings(map(str, range(8))))
    lines = cli("rate", "a", "--out", "b").err.splitlines()
    assert len(lines) == 6 and "the report has 3 more" in lines[-1]
    assert len(cli("rate", "a").err.splitlines()) == 8


@pytest.mark.parametrize(
    ("lines", "out", "verbose", "shown"),
    [
        (3, "b", False, True),
        (30, "b", False, False),
        (30, "b", True, True),
        (30, None, False, True),
    ],
)
def test_long_details_are_left_to_the_report(lines, out, verbose, shown):
    class Outcome(str):
        def opening(self):
            return "The answer."

        def next_step(self, folder):
            return ""

    text = result_text(Outcome("The answer." + "\ndetail" * lines), out and Path(out), verbose)
    assert text.startswith("The answer.") and ("detail" in text) == shown
    assert text.endswith("report.html") == bool(out)
