"""The wheel is covered by its notices, the release has one version, and class names are unique."""

import collections
import re
import tomllib
from pathlib import Path

from rebuild_bundled_data import ARCHIVES, WHEELS

from eexsim import __version__

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
NOTICE = (ROOT / "NOTICE").read_text(encoding="utf-8")
ROWS = [line.split() for line in NOTICE.partition("\nfile  ")[2].splitlines()[1:]]
OUR_OWN = r".*\.(py|toml|html)|.*/assets/\w+\.(js|css)|.*_files\.csv|py\.typed"
WORDS_OF = {
    "MIT": "Permission is hereby granted, free of charge",
    "Apache-2.0": "Version 2.0, January 2004",
    "BSD-3-Clause": "endorse or promote",
    "BSD-3-Clause-Clear": "The Clear BSD License",
    "GPL-3.0-only": "Version 3, 29 June 2007",
}


def shipped_files():
    """By their paths within the installed package."""
    moved = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    return {
        Path(target, path.relative_to(ROOT / source)).relative_to("eexsim").as_posix()
        for source, target in ({"eexsim": "eexsim"} | moved).items()
        for path in (ROOT / source).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }


def test_every_bundled_file_is_our_own_or_has_a_notice():
    foreign = {path for path in shipped_files() if not re.fullmatch(OUR_OWN, path)}
    assert foreign == {row[0] for row in ROWS}


def test_every_licence_ships_in_full():
    patterns = PYPROJECT["project"]["license-files"]
    shipped = {path for pattern in patterns for path in ROOT.glob(pattern)}
    assert {ROOT / "LICENSE", ROOT / "NOTICE", *(ROOT / row[-1] for row in ROWS)} <= shipped
    for *_, licence, text in ROWS:
        assert WORDS_OF[licence] in (ROOT / text).read_text(encoding="utf-8")


def test_the_metadata_name_every_licence():
    assert set(PYPROJECT["project"]["license"].split(" AND ")) == {"MIT", *(r[3] for r in ROWS)}


def test_the_notice_and_the_credits_name_the_wheels_that_the_data_come_from():
    wheels = {f"{name.replace('_', '-')} {version}" for name, (version, _) in WHEELS.items()}
    wheels |= {f"{name} {version}" for name, version in ARCHIVES.items()}
    data = {(f"{row[1]} {row[2]}", row[3]) for row in ROWS if row[0].startswith("data/")}
    assert {wheel for wheel, _ in data} == wheels
    credits = (ROOT / "docs/reference/data-credits.md").read_text(encoding="utf-8")
    for wheel, licence in data:
        assert re.search(rf"\| {wheel}[^|]*\| {licence} \|", credits)


def test_the_citation_has_the_version():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")


def test_no_class_name_stands_for_two_things():
    homes = collections.defaultdict(list)
    for path in (ROOT / "eexsim").rglob("*.py"):
        for name in re.findall(r"^class _?(\w+)", path.read_text(encoding="utf-8"), re.MULTILINE):
            homes[name].append(path.relative_to(ROOT).as_posix())
    assert len(homes) > 100
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
