"""A command's options, from its job's signature and docstring and from its settings' fields.

The job's file is parsed and not imported, so that help and usage errors come at once.
"""

from __future__ import annotations

import ast
import importlib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from eexsim.cli.declaration import Command, Option, load

# Keywords that mean the same in every job.
_SHARED = (
    Option("sources", "", "PATH", "Photometry files or folders, or a data set's name.", Path, True),
    Option("out", "", "DIR", "Folder for the results.", Path),
    Option("overwrite", help="Replace results already in --out."),
    Option("catalog", "", "FILE", "A table of names, redshifts, positions and subtypes.", Path),
    Option("marks", metavar="FILE", kind=Path),
    Option("z", "", "Z", "The redshift of supernovae that have none."),
    Option("config", "", "CONFIG", "A TOML file, or a preset: ztf or ztf-builtin.", str),
    Option("settings", "", "FILE", "This command's own settings, as TOML.", Path),
    Option("family", "", "PATH", "A folder of your own models, as a family.", Path, True),
    Option("jobs", help="Cores to use; by default all."),
    Option("scheduler", "", "ADDRESS", "Compute on this Dask scheduler."),
    Option("run_dir", "", "RUN_DIR", "The folder of a campaign.", Path),
    Option("campaign", "", "RUN_DIR", "The folder of a campaign.", Path),
    Option("detections", "", "DIR_OR_CSV", "The sample, as `detect` wrote it.", Path),
)
_NO_OPTIONS = ("progress", "changes", "verbose")  # the application supplies the last two
_KINDS = {"bool": bool, "int": int, "float": float, "str": str}


class Signature(NamedTuple):
    """A job as its source has it. `described` holds its docstring's `Args`."""

    description: str
    returns: str
    annotations: dict[str, str]
    defaults: dict[str, Any]
    described: dict[str, str]


def signature(command: Command) -> Signature:
    """Of the command's job. A default that has a name is sought in the job's package."""
    module, _, name = command.job.partition(":")
    folder, _, file = f"eexsim.{module}".rpartition(".")
    package = importlib.import_module(folder)
    body = ast.parse(Path(package.__path__[0], f"{file}.py").read_bytes()).body
    job = next(node for node in body if isinstance(node, ast.FunctionDef) and node.name == name)
    positional, keywords = job.args.args, job.args.kwonlyargs
    optional = [*positional[len(positional) - len(job.args.defaults) :], *keywords]
    description, _, rest = (ast.get_docstring(job) or "").partition("\n\nArgs:\n")
    entries = re.findall(r"^    ([\w, ]+): (.*(?:\n {8}.*)*)", rest.partition("\n\n")[0], re.M)
    return Signature(
        description,
        ast.unparse(job.returns or ast.Name("Result")),
        {p.arg: ast.unparse(p.annotation or ast.Name("str")) for p in [*positional, *keywords]},
        {
            p.arg: vars(package).get(node.id)
            if isinstance(node, ast.Name)
            else ast.literal_eval(node)
            for p, node in zip(optional, [*job.args.defaults, *job.args.kw_defaults], strict=True)
            if node
        },
        {key: " ".join(text.split()) for keys, text in entries for key in keys.split(", ")},
    )


def options(command: Command) -> list[Option]:
    """The job's parameters in their order, and then its other settings and the declared options."""
    job = signature(command)
    found = {
        key: _typed(
            Option(key, help=job.described.get(key, ""), default=job.defaults.get(key)), annotation
        )
        for key, annotation in job.annotations.items()
        if key not in _NO_OPTIONS
    }
    found |= {o.key: _amended(found[o.key], o) for o in _SHARED if o.key in found}
    found |= {option.key: option for option in _of_settings(command)}
    for option in command.options:
        found[option.key] = _amended(found.get(option.key, option), option)
    return [replace(o, flag=o.flag or f"--{_dashed(o.key)}") for o in found.values()]


def _of_settings(command: Command) -> Iterator[Option]:
    """An option for each key but the tables, which only `--set` and `--settings` reach."""
    defaults = load(command.settings)().model_dump() if command.settings else {}
    for key, default in defaults.items():
        field = load(command.settings).model_fields[key]
        if not isinstance(default, dict):
            option = Option(key, help=field.description, default=default)
            option, name = _typed(option, str(field.annotation)), _dashed(key)
            yield replace(option, flag=f"--{name}/--no-{name}") if option.kind is bool else option


def _dashed(key: str) -> str:
    return key.replace("_", "-")


def _typed(option: Option, annotation: str) -> Option:
    """`option` with the first plain type that `annotation` names."""
    choices = re.findall(r"'([\w-]+)'", annotation) if "Literal" in annotation else []
    words = re.findall(r"\w+", annotation.partition(" | ")[0])
    return replace(
        option,
        metavar="|".join(choices),
        kind=next((_KINDS[word] for word in words if word in _KINDS), str),
        repeated=bool({"Sequence", "tuple"} & set(words)),
    )


def _amended(option: Option, declared: Option) -> Option:
    changes: dict[str, Any] = {key: value for key, value in vars(declared).items() if value}
    if declared.kind:
        changes["repeated"] = declared.repeated
    return replace(option, **changes)
