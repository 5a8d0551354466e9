"""The options that say how photometry files are read, for every command that reads them."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Reading = dict[str, str | None]

# Each is short for --set input.NAME=VALUE.
_OPTIONS = {
    "band": "Band of files that name none.",
    "survey": "Survey of bare bands such as g.",
    "zp": "Zero point of files without one, or arbitrary.",
    "time_system": "mjd, jd, bkjd, btjd, ...",
    "baseline": "auto, remove or keep.",
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` these options in place of its parameter `reading`, which receives them.

    Example:
        @with_reading_options
        def fit(paths: Paths, reading: Reading, assignments: Assignments = None) -> None:
            config = configure("ztf", assignments, **reading)
    """

    @functools.wraps(command)
    def with_options(**given: Any) -> None:
        command(reading={f"input.{name}": given.pop(name) for name in _OPTIONS}, **given)

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = []
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if parameter.name != "reading":
            parameters.append(parameter.replace(kind=keyword))
            continue
        for name, text in _OPTIONS.items():
            kind = Annotated[str | None, typer.Option(help=text)]
            parameters.append(inspect.Parameter(name, keyword, default=None, annotation=kind))
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_options
