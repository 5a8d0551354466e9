"""The `eexsim` entry point. Commands import the science only when they run, to keep help fast."""

from __future__ import annotations

import atexit
import gc
import sys
from collections.abc import Sequence

from eexsim.cli.app import build_app
from eexsim.core.errors import EexsimError


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A user's mistake ends in a message and exit status 2."""
    if arguments is None:  # as a program: a last search for garbage would take half a second
        atexit.register(gc.freeze)
    try:
        build_app()(args=arguments, prog_name="eexsim")
    except (EexsimError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
