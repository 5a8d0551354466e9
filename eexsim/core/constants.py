"""The numbers that a method's code fixes, for the record of a result.

They are found in the code, so that no list can fall behind it: a constant is recorded by having a
name in capitals at the top level of a module that the job imports.
"""

from __future__ import annotations

import dataclasses
import importlib
import re
from collections.abc import Iterator
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

_IMPORTED = re.compile(r"^( *)from (eexsim\S*) import (\([^)]*\)|.*)", re.MULTILINE)
_ASSIGNED = re.compile(r"^((?:_?[A-Z][A-Z0-9_]*,? ?)+)(?::.*)?= ", re.MULTILINE)
# Modules that only show, store or share out what others compute.
_PLUMBING = re.compile(
    r"^eexsim\.(cli|core|data|report|results|workers)\b|(figures?|report|latex)$"
)
_LONGEST = 30  # numbers of an array that are all listed


def constants_of(*modules: str) -> dict[str, dict[str, Any]]:
    """By module and name, the numerical constants of `modules` and of all that they import."""
    found: dict[str, dict[str, Any]] = {}
    waiting = [*modules]
    while waiting:
        if (name := waiting.pop()) in found or _PLUMBING.search(name):
            continue
        module = importlib.import_module(name)
        values, source = vars(module), Path(module.__file__ or "").read_text(encoding="utf-8")
        keys = re.findall(r"\w+", " ".join(_ASSIGNED.findall(source)))
        found[name] = {
            k.lstrip("_"): _shown(values[k]) for k in keys if _has_numbers(values.get(k))
        }
        waiting += _imports(name, source)
    return {name.removeprefix("eexsim."): own for name, own in sorted(found.items()) if own}


def _imports(module: str, source: str) -> Iterator[str]:
    for indent, parent, names in _IMPORTED.findall(source):
        if not (indent and parent.startswith("eexsim.analyses")):  # those put off only drawing
            yield parent
            yield from (
                f"{parent}.{x}" for x in _modules_in(parent) if x in re.findall(r"\w+", names)
            )
    if module == "eexsim.detect.pipeline":  # which finds the detectors by their names
        yield from (f"eexsim.detect.methods.{x}" for x in _modules_in("eexsim.detect.methods"))


def _modules_in(package: str) -> list[str]:
    folder = Path(__file__).parents[2].joinpath(*package.split("."))
    return [path.stem for path in folder.glob("[!_]*.py")]


def _fields(value: Any) -> dict[Any, Any] | None:
    if dataclasses.is_dataclass(value):
        return vars(value)
    return value if isinstance(value, dict) else getattr(value, "_asdict", lambda: None)()


def _has_numbers(value: Any) -> bool:
    if (fields := _fields(value)) is not None:
        value = [*fields.values()]
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "iuf"
    if isinstance(value, list | tuple):
        return any(map(_has_numbers, value))
    return isinstance(value, Real) and not isinstance(value, bool)


def _shown(value: Any) -> Any:
    """A number as it is, and anything larger as one line of text."""
    if (fields := _fields(value)) is not None:
        return "{" + ", ".join(f"{key}: {_shown(each)}" for key, each in fields.items()) + "}"
    if isinstance(value, np.ndarray):
        if value.size > _LONGEST:
            return f"{value.size} values from {value.min():.6g} to {value.max():.6g}"
        value = value.round(10).tolist()
    if isinstance(value, list | tuple):
        return "[" + ", ".join(str(_shown(each)) for each in value) + "]"
    return value
