"""What users' scripts rely on, as listed in public_interface.toml.

Optional additions pass; list them there to keep them. Removals and renamings fail.
"""

import functools
import importlib
import inspect
import operator
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from eexsim import api
from eexsim.cli.app import build_app

HERE = Path(__file__).parent
PINNED = tomllib.loads((HERE / "public_interface.toml").read_text())


def public(name):
    assert name.partition(".")[0] in api.__all__
    return operator.attrgetter(name)(api)


@pytest.mark.parametrize(("name", "pinned"), PINNED["python"].items(), ids=PINNED["python"])
def test_functions_keep_their_parameters(name, pinned):
    signature = inspect.signature(public(name))
    positional, _, keywords = (part.split() for part in pinned.partition("*"))
    names = [word.rstrip("=") for word in positional]
    required = [word for word in positional + keywords if not word.endswith("=")]

    assert list(signature.bind_partial(*names).arguments) == names
    assert {word.rstrip("=") for word in keywords} <= set(signature.parameters)
    signature.bind(**dict.fromkeys(required))
    assert all(p.kind != p.VAR_KEYWORD for p in signature.parameters.values())


@pytest.mark.parametrize("name", PINNED["defaults"])
def test_functions_keep_their_defaults(name):
    parameters, pinned = inspect.signature(public(name)).parameters, PINNED["defaults"][name]
    assert {key: parameters[key].default for key in pinned} == pinned


@pytest.mark.parametrize("name", PINNED["settings"])
def test_settings_keep_their_defaults(name):
    values, pinned = public(name)().model_dump(mode="json"), PINNED["settings"][name]
    assert {key: values[key] for key in pinned} == pinned


@pytest.mark.parametrize("name", PINNED["modules"])
def test_modules_that_the_docs_name_keep_their_members(name):
    assert set(PINNED["modules"][name].split()) <= set(dir(importlib.import_module(name)))


@pytest.mark.parametrize("name", [n for n in PINNED["python"] if n[0].islower()])
def test_functions_document_their_arguments_and_result_with_an_example(name):
    text = inspect.getdoc(public(name))
    assert all(f"\n{section}:\n" in text for section in ("Args", "Returns", "Example"))
    described = " ".join(re.findall(r"^    ([\w, ]+):", text, re.MULTILINE)).replace(",", " ")
    assert set(inspect.signature(public(name)).parameters) <= set(described.split())


@pytest.mark.parametrize("name", PINNED["attributes"])
def test_classes_and_namespaces_keep_their_members(name):
    assert set(PINNED["attributes"][name].split()) <= set(dir(public(name)))


@pytest.fixture(scope="module")
def app():
    return build_app()


def find_command(app, name):
    return functools.reduce(
        lambda group, word: group.get_command(None, word), name.split()[1:], app
    )


@pytest.mark.parametrize(("name", "pinned"), PINNED["commands"].items(), ids=PINNED["commands"])
def test_commands_keep_their_arguments_and_options(app, name, pinned):
    command = find_command(app, name)
    options = [p for p in command.params if p.param_type_name == "option"]
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    words = pinned.split()
    pinned_arguments = [word for word in words if not word.startswith("--")]

    assert {w.rstrip("!") for w in words if w.startswith("--")} <= {
        spelling for option in options for spelling in option.opts + option.secondary_opts
    }
    assert {f"{option.opts[0]}!" for option in options if option.required} <= set(words)
    assert len(arguments) >= len(pinned_arguments)
    assert sum(p.required for p in arguments) <= sum(w.endswith("!") for w in pinned_arguments)


def test_importing_the_package_and_its_commands_loads_no_science():
    code = "import sys, eexsim.cli.main as cli; cli.build_app().get_command(None, 'census')"
    code += "; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "eexsim.analyses.census.settings" in loaded
    assert not {"numpy", "pandas", "numba", "matplotlib", "astropy"} & set(loaded)


def test_the_api_is_an_attribute_of_the_package():
    subprocess.check_call([sys.executable, "-c", "import eexsim; eexsim.api.Config()"])
