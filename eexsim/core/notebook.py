"""Pieces of `_repr_html_`, which keep users' text as text."""

from __future__ import annotations

import html
from collections.abc import Iterable


def as_printed(result: object) -> str:
    """A result as the terminal shows it."""
    return f"<pre>{html.escape(str(result))}</pre>"


def bullet_list(texts: Iterable[str]) -> str:
    """A result's warnings, one to a line."""
    return "<ul>" + "".join(f"<li>{html.escape(text)}</li>" for text in texts) + "</ul>"
