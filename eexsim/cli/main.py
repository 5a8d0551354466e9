"""The `eexsim` entry point. Commands import the science only when they run, to keep help fast."""

from __future__ import annotations

import atexit
import gc
import importlib
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from eexsim._version import __version__
from eexsim.cli import commands
from eexsim.cli.menu import Menu
from eexsim.core.errors import EexsimError, EexsimWarning


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"eexsim {__version__}")
        raise typer.Exit


def build_app() -> typer.Typer:
    """The application, with every module of `eexsim.cli.commands` registered."""
    app = typer.Typer(
        cls=Menu,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )

    @app.callback()
    def eexsim(
        version: Annotated[
            bool, typer.Option("--version", callback=_print_version, help="Print the version.")
        ] = False,
    ) -> None:
        """Measure the intrinsic fraction of Type Ia supernovae with an early flux excess."""

    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A user's mistake ends in a message and exit status 2."""
    if arguments is None:  # as a program: a last search for garbage would take half a second
        atexit.register(gc.freeze)
    show_other = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if issubclass(category, EexsimWarning):
            print(f"warning: {message}", file=sys.stderr)
        else:
            show_other(message, category, *place)

    with warnings.catch_warnings():
        warnings.simplefilter("default", EexsimWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        try:
            build_app()(args=arguments, prog_name="eexsim")
        except (EexsimError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2)
