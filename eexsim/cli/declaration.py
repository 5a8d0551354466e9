"""What is declared of a command. The rest is read from its job and from the job's settings."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Option:
    """An option or argument. What it leaves empty comes from the keyword or setting of `key`.

    Attributes:
        key: A keyword of the job, or a key of the job's settings.
        config: Keys of the configuration, which the option sets in place of `key`.
        kind: `bool` for a switch, or what turns the text into the value.
        repeated: It may be given several times, and the job gets a list.
        default: For the help alone: the job is given only what the user gave.
    """

    key: str
    flag: str = ""
    metavar: str = ""
    help: str = ""
    kind: Callable[[str], Any] | None = None
    repeated: bool = False
    config: tuple[str, ...] = ()
    default: Any = None


@dataclass(frozen=True)
class Command:
    """A job as a command. Code is named as `module:name`, so that `--help` loads no science.

    Attributes:
        job: Its first parameter is the command's argument, and the others are options.
        summary: For the list of commands, where 56 characters fit.
        settings: The class of the job's own settings. Each key is an option too.
        reads: The keys and tables of the configuration that the job reads; `("",)` is all.
        ignores: Beginnings of keys among those that it does not read, each with the reason.
        options: Further options, and those that differ from what the job would give.
        implies: For a key of `--set`, the job's keywords or settings that its value decides.
        needs_out: Whether `--out` is required.
        printer: A function of the job's outcome and `out` that gives the text to print, where
            the outcome is neither text nor a `Result`.
    """

    job: str
    summary: str
    settings: str = ""
    reads: tuple[str, ...] = ()
    ignores: Mapping[str, str] = field(default_factory=dict)
    options: tuple[Option, ...] = ()
    implies: Mapping[str, Callable[[Any], dict[str, Any]]] = field(default_factory=dict)
    needs_out: bool = True
    printer: str = ""


@dataclass(frozen=True)
class CommandGroup:
    """Commands under one name."""

    summary: str
    commands: Mapping[str, Command]


def load(reference: str) -> Any:
    """The object that `module:name` names within eexsim."""
    module, _, name = reference.partition(":")
    return getattr(importlib.import_module(f"eexsim.{module}"), name)
