"""Fill the manual's reference pages from the code; mkdocs.yml loads this.

A list item that only names source files, or a `FILE::function`, becomes their docstrings.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from eexsim.cli.app import build_app
from eexsim.config import Config
from eexsim.core.toml import tables
from eexsim.photometry.bands import band_names, get_band
from eexsim.photometry.readers import aliases

ROOT = Path(__file__).parents[1]
SOURCE_ITEM = re.compile(r"^- `(eexsim/\S+\.py)(?:::(\w+))?`$", re.MULTILINE)
COLUMNS = {
    "name": aliases.NAME,
    "time": aliases.TIME,
    "band": aliases.BAND,
    "telescope": aliases.TELESCOPE,
    "flux": aliases.FLUX,
    "zero point": aliases.ZERO_POINT,
    "magnitude": aliases.MAG,
    "error, alone or joined to one of those": aliases.ERROR,
    "unit": aliases.UNIT,
    "magnitude system": aliases.MAG_SYSTEM,
    "is an upper limit": aliases.IS_LIMIT,
    "limiting magnitude": aliases.LIMIT_MAG,
    **aliases.FACTS,
    **aliases.DISTANCES,
}


def docstring(path: Path, function: str | None) -> str:
    """With its first line in bold, and its file."""
    module = ast.parse(path.read_text(encoding="utf-8"))
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    text = ast.get_docstring(functions[function] if function else module) or ""
    first, _, rest = text.partition("\n")
    return f"**{first}** <small>`{path.relative_to(ROOT).as_posix()}`</small>\n{rest}\n\n"


def docstrings(item: re.Match[str]) -> str:
    paths = sorted(ROOT.glob(item[1]))
    if not paths:
        raise FileNotFoundError(f"the manual names {item[1]}, which does not exist")
    return "".join(docstring(path, item[2]) for path in paths)


def column_names() -> str:
    rows = (f"| {what} | `{'`, `'.join(names)}` |\n" for what, names in COLUMNS.items())
    return "| quantity | names |\n|---|---|\n" + "".join(rows)


def bands() -> str:
    rows = (
        f"| `{band.name}` | {band.wave_eff:.0f} | {band.stand_in} |\n"
        for band in map(get_band, band_names())
    )
    return "| band | mean wavelength, Å | approximated by |\n|---|---|---|\n" + "".join(rows)


def configuration() -> str:
    text = "## The configuration\n"
    for table in tables(Config()):
        text += f"\n### `[{table.name}]`\n\n{table.description}\n" if table.name else ""
        text += "\n| key | default | meaning |\n|---|---|---|\n"
        for key in table.keys:
            cells = f"`{key.name}`", f"`{key.value}`" if key.value else "unset", key.description
            text += "".join("| " + cell.replace("|", "\\|") + " " for cell in cells) + "|\n"
    return text


def help_pages(group: click.Group, context: click.Context) -> Iterator[str]:
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        inner = click.Context(command, context, name, terminal_width=100)
        if isinstance(command, click.Group):
            yield from help_pages(command, inner)
        else:
            yield f"### `{inner.command_path}`\n\n```text\n{command.get_help(inner)}\n```\n"


def commands() -> str:
    app = build_app()
    return "\n".join(["## The commands\n", *help_pages(app, click.Context(app, None, "eexsim"))])


def on_page_markdown(markdown: str, **_: Any) -> str:
    for part in (column_names, bands, configuration, commands):
        if (mark := f"<!-- {part.__name__.replace('_', ' ')} -->") in markdown:
            markdown = markdown.replace(mark, part())
    return SOURCE_ITEM.sub(docstrings, markdown)
