"""The list of commands in `eexsim --help`."""

from __future__ import annotations

from typing import Any

import typer
from typer.core import TyperGroup

_SECTIONS = {
    "Start here": ("demo", "census", "fit", "inspect", "detect"),
    "R_x from simulated campaigns": ("run", "rate", "twins", "init", "data"),
    "Campaigns": ("simulate", "export", "reanalyse", "merge", "recovery"),
    "Surveys": ("logs", "noise", "forecast", "cadence", "trigger", "trigger-efficiency"),
    "Populations": ("magee", "subtypes", "template"),
}


class Menu(TyperGroup):
    """Lists commands by topic, each with its docstring's first line; 56 characters fit."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        placed = {name for names in _SECTIONS.values() for name in names}
        others = tuple(name for name in self.commands if name not in placed)
        width = max(map(len, self.commands))
        for title, names in (_SECTIONS | {"Other commands": others}).items():
            found = {name: self.commands[name] for name in names if name in self.commands}
            if rows := [(n.ljust(width), c.get_short_help_str(200)) for n, c in found.items()]:
                with formatter.section(title):
                    formatter.write_dl(rows)


def add_group(app: typer.Typer, name: str, summary: str) -> typer.Typer:
    """A new group of commands under `app`."""
    commands = typer.Typer(help=summary, no_args_is_help=True, rich_markup_mode=None)
    app.add_typer(commands, name=name)
    return commands
