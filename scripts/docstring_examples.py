"""Show each docstring's `Example:` as Python in the manual; mkdocs.yml loads this."""

from __future__ import annotations

from typing import Any

import griffe


class ExamplesAsCode(griffe.Extension):
    """Griffe takes `Example:` for prose, and would run its lines together."""

    def on_object(self, *, obj: griffe.Object, **_: Any) -> None:
        for section in obj.docstring.parsed if obj.docstring else ():
            if (
                isinstance(section, griffe.DocstringSectionAdmonition)
                and section.title == "Example"
            ):
                section.value.description = f"```python\n{section.value.description}\n```"
