"""Settings as commented TOML, generated from their fields."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from eexsim.core.settings import Settings


class Key(NamedTuple):
    """One setting; `value` is TOML, or None where the setting is unset."""

    name: str
    value: str | None
    description: str


class Table(NamedTuple):
    """One table of settings; the top level has an empty name."""

    name: str
    description: str
    keys: list[Key]


def toml_value(value: Any) -> str:
    """A value in TOML, with mappings as inline tables."""
    if isinstance(value, dict):
        items = (
            f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else toml_value(key)} = {toml_value(v)}"
            for key, v in value.items()
            if v is not None
        )
        return f"{{ {', '.join(items)} }}" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False)


def tables(settings: Settings, name: str = "", description: str = "") -> Iterator[Table]:
    """`settings` and the tables within it, each before its children."""
    values, keys, children = settings.model_dump(mode="json"), [], []
    for key, field in type(settings).model_fields.items():
        child = getattr(settings, key)
        if isinstance(child, Settings):
            about = field.description or (child.__doc__ or "").partition("\n")[0]
            children.append(tables(child, f"{name}.{key}".lstrip("."), about))
        else:
            value = None if values[key] is None else toml_value(values[key])
            keys.append(Key(key, value, field.description or ""))
    yield Table(name, description, keys)
    for descendants in children:
        yield from descendants


def to_toml(settings: Settings) -> str:
    """Commented TOML that loads back as `settings`."""

    def comment(text: str) -> list[str]:
        return textwrap.wrap(text, 100, initial_indent="# ", subsequent_indent="# ")

    lines = ["# An eexsim configuration. A key that is left out keeps its value in the preset ztf."]
    for table in tables(settings):
        lines += ["", *comment(table.description), f"[{table.name}]"] if table.name else [""]
        for key in table.keys:
            # An empty inline table could not be extended by a [table.key] section further down.
            unset = key.value is None or (key.value == "{}" and not _default(settings, table, key))
            line = f"{key.name} = {key.value or ''}".rstrip()
            lines += [*comment(key.description), f"# {line}" if unset else line]
    return "\n".join(lines) + "\n"


def _default(settings: Settings, table: Table, key: Key) -> Any:
    for name in filter(None, table.name.split(".")):
        settings = getattr(settings, name)
    return type(settings).model_fields[key.name].get_default(call_default_factory=True)
