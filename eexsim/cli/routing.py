"""From options and `--set` to a job's keywords, its own settings and the configuration."""

from __future__ import annotations

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any

from eexsim.cli.declaration import Command, Option, load
from eexsim.cli.options import signature
from eexsim.config import Config, load_config
from eexsim.core.errors import EexsimError
from eexsim.core.settings import read_toml

_OWN = "forecast."  # `forecast` and `cadence` document this before their own keys


def parse_assignments(assignments: Iterable[str] | None) -> dict[str, Any]:
    """`KEY=VALUE` texts as a mapping; a value is read as TOML if it can be, else as text."""
    changes = {}
    for assignment in assignments or []:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise EexsimError(f"--set {assignment}: expected KEY=VALUE, as in population.z_max=0.1")
        try:
            changes[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            changes[key] = text
    return changes


def job_keywords(
    command: Command, given: Mapping[Option, Any], assignments: Iterable[str]
) -> dict[str, Any]:
    """What to call the job with. A setting that it would ignore is an error."""
    parameters = signature(command).annotations
    own, changes = _divide(command, parse_assignments(assignments))
    values: dict[str, Any] = {}
    for key in command.implies.keys() & changes.keys():
        values |= command.implies[key](changes[key])
    for option, value in given.items():
        for key in option.config or (option.key,):
            if (changes if option.config else own).get(key, value) != value:
                raise EexsimError(f"{option.flag} and --set {key} disagree: give only one")
            (changes if option.config else values)[key] = value
    keywords = {key: value for key, value in values.items() if key in parameters}
    own |= {key: value for key, value in values.items() if key not in parameters}
    if own:
        file = keywords.get("settings")
        load(command.settings).resolve(file).replace(own)  # so that an error names the file
        keywords["settings"] = (read_toml(file) if file else {}) | own
    if "changes" in parameters:
        keywords["changes"] = changes
    elif changes:
        keywords["config"] = load_config(keywords.get("config", "ztf"), changes)
    return keywords


def _divide(command: Command, assigned: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Keys of the job's own settings, and those of the configuration."""
    fields = list(load(command.settings).model_fields) if command.settings else []
    own, changes = {}, {}
    for key, value in assigned.items():
        table = key.partition(".")[0]
        reasons = [why for start, why in command.ignores.items() if key.startswith(start)]
        if table not in Config.model_fields:  # whichever is likelier meant explains a typo
            is_own = key.startswith(_OWN) or difflib.get_close_matches(table, fields, cutoff=0.8)
            if fields and (is_own or not command.reads):
                own[key.removeprefix(_OWN)] = value
            else:
                changes[key] = value
        elif not reasons and any(_overlap(key, read) for read in command.reads):
            changes[key] = value
        elif table in fields:
            own[key] = value
        else:
            reasons.append(f"use {', '.join([*fields, *command.reads])}")
            raise EexsimError(f"--set {key} has no effect here: {reasons[0]}.")
    return own, changes


def _overlap(key: str, read: str) -> bool:
    return not read or f"{key}.".startswith(f"{read}.") or read.startswith(f"{key}.")
