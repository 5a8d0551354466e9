"""The declared commands as a click application. Each is built only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import click

from eexsim._version import __version__
from eexsim.cli.commands import MENU
from eexsim.cli.declaration import Command, CommandGroup, Option, load
from eexsim.cli.options import options, signature
from eexsim.cli.printing import print_outcome, showing_warnings

_INTERRUPTED = 130


class Menu(click.Group):
    """Commands under their headings."""

    def __init__(self, sections: Mapping[str, Mapping[str, Any]], **keywords: Any) -> None:
        super().__init__(**keywords)
        self.sections = sections
        self.declared = {name: each for part in sections.values() for name, each in part.items()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.declared)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        declared = self.declared.get(cmd_name)
        if isinstance(declared, CommandGroup):
            return Menu({"Commands": declared.commands}, name=cmd_name, help=declared.summary)
        return declared and _command(cmd_name, declared)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.declared))
        for title, part in self.sections.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), c.summary) for name, c in part.items()])


def build_app() -> click.Group:
    """The application."""
    about = "Measure the intrinsic fraction of Type Ia supernovae with an early flux excess."
    app = Menu(MENU, name="eexsim", help=about, context_settings={"max_content_width": 100})
    return click.version_option(__version__, message="eexsim %(version)s")(app)


def _command(name: str, command: Command) -> click.Command:
    job, by_key = signature(command), {option.key: option for option in options(command)}
    first = by_key.get(next(iter(job.annotations), ""))
    argument = first if first and first.key != "out" else None
    required = {*job.annotations.keys() - job.defaults.keys(), *["out"] * command.needs_out}
    parameters = [
        (_argument if option is argument else _option)(option, option.key in required)
        for option in by_key.values()
    ]
    if command.settings or command.reads:
        text = "Change a key of the configuration or of --settings; may be repeated."
        parameters.append(click.Option(["--set"], metavar="KEY=VALUE", multiple=True, help=text))
    if "out" in by_key:
        text = "Also print the details, the routine notes and how files were read."
        parameters.append(click.Option(["--verbose", "-v"], is_flag=True, help=text))
        if not (command.printer or job.returns == "str") or job.returns.startswith("dict"):
            parameters.append(click.Option(["--json"], is_flag=True, help="Print the summary."))

    has_report = not job.returns.startswith(("dict", "Path"))

    def run(
        set: tuple[str, ...] = (), verbose: bool = False, json: bool = False, **values: Any
    ) -> None:
        from eexsim.cli.routing import job_keywords

        given = {by_key[key]: value for key, value in values.items() if value not in (None, ())}
        try:
            with showing_warnings(verbose, reported=has_report and values.get("out") is not None):
                keywords = job_keywords(command, given, set)
                keywords |= {"verbose": verbose} if "verbose" in job.annotations else {}
                outcome = load(command.job)(**keywords)
        except KeyboardInterrupt as stop:
            click.echo(" ".join(["Interrupted.", *getattr(stop, "__notes__", ())]), err=True)
            raise click.exceptions.Exit(_INTERRUPTED) from None
        print_outcome(command, outcome, values.get("out"), verbose, json)

    text = job.description
    if argument and argument.help:
        text += f"\n\n{argument.metavar or argument.key.upper()}: {argument.help}"
    return click.Command(name, callback=run, params=parameters, help=text)


def _argument(option: Option, required: bool) -> click.Parameter:
    shown = (option.metavar or option.key.upper()) + "..." * option.repeated
    return click.Argument(
        [option.key],
        required=required,
        nargs=-1 if option.repeated else 1,
        type=_type(option.kind),
        metavar=shown if required else f"[{shown}]",
    )


def _option(option: Option, required: bool) -> click.Parameter:
    if option.kind is bool:
        return click.Option([option.flag, option.key], is_flag=True, default=None, help=option.help)
    kind, repeated, default = option.kind, option.repeated, option.default
    shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
    shown = "" if shown is None else str(shown)
    metavar = option.metavar or ("N" if kind is int else "X" if kind is float else "TEXT")
    if repeated and kind in (int, float):
        kind, repeated, metavar = _numbers, False, "X1,X2,..."
    return click.Option(
        [option.flag, option.key],
        type=_type(kind),
        required=required,
        multiple=repeated,
        metavar=metavar,
        help=option.help + " May be repeated." * repeated + f" [default: {shown}]" * bool(shown),
    )


def _numbers(text: str) -> list[float]:
    """numbers, as in 1,2,3"""
    return [float(part) for part in text.split(",")]


def _count(text: str) -> int:
    """a whole number, 0 or more"""
    if int(text) < 0:
        raise ValueError
    return int(text)


def _type(kind: Callable[[str], Any] | None) -> Any:
    """What click converts with. A function's docstring says what it expects."""
    parse = _count if kind is int else kind or str

    def convert(text: str) -> Any:
        try:
            return parse(text)
        except ValueError:
            raise click.BadParameter(f"{text}: expected {parse.__doc__}") from None

    return float if kind is float else convert
