"""A result's headings, text, tables and figures, from which its report and its views are made."""

from __future__ import annotations

import base64
import functools
from collections.abc import Callable, Iterable, Mapping
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
import pandas as pd

from eexsim._version import __version__
from eexsim.core.cautions import Cautions
from eexsim.core.errors import EexsimError
from eexsim.core.outputs import safe_file_stem
from eexsim.report.labels import column_label, typeset
from eexsim.report.pictures import Picture, render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# What an `interactive` block needs for `Chart`, and for the arrays of `packing.pack`.
CHART_ASSETS = [
    Path(__file__).with_name("assets") / name
    for name in (
        *("uplot/LICENSE", "uplot/uPlot.min.css", "uplot/uPlot.iife.min.js"),
        *("chart.css", "chart.js", "unpack.js"),
    )
]


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("eexsim.report"), autoescape=True)
    environment.filters["typeset"] = typeset
    return environment.get_template("page.html")


def _cell(value: Any, spec: str | None) -> dict[str, Any]:
    if not isinstance(value, list | tuple | dict) and pd.isna(value):
        return {"text": "", "key": ""}
    if isinstance(value, bool | np.bool_):
        return {"text": "yes" if value else "no", "key": int(value)}
    if isinstance(value, int | np.integer):
        return {"text": format(value, spec or ","), "key": value}
    if isinstance(value, float | np.floating):
        default = ".4g" if abs(float(value)) < 1e4 else ".2f"
        return {"text": format(value, spec or default), "key": value}
    return {"text": str(value), "key": None}


class Page:
    """Collects blocks in order. All text is escaped, so users' names are safe anywhere."""

    def __init__(
        self, title: str, subtitle: str = "", labels: Mapping[str, str] | None = None
    ) -> None:
        self.title = title
        self.subtitle = subtitle
        self._labels = dict(labels or {})
        self.opening: tuple[str, Cautions] | None = None
        self._blocks: list[dict[str, Any]] = []
        self._files: dict[str, bytes] = {}
        self._figures: dict[str, Callable[[], Figure]] = {}

    def _add(self, kind: str, **content: Any) -> None:
        self._blocks.append({"kind": kind, **content})

    def section(self, title: str) -> None:
        """A heading that is listed in the page's menu."""
        self._add("section", text=title, anchor=f"section-{len(self._blocks)}")

    def subsection(self, title: str) -> None:
        """A lesser heading."""
        self._add("subsection", text=title)

    def text(self, *paragraphs: str) -> None:
        """Any number of paragraphs."""
        for text in paragraphs:
            self._add("text", text=text)

    def open_with(self, answer: str, cautions: Cautions) -> None:
        """Put the answer and its warnings before all else. An invalid one gets no `headline`."""
        self.opening = answer, cautions
        if cautions.invalidating:
            self._blocks = [block for block in self._blocks if block["kind"] != "headline"]

    def warnings(self, messages: Iterable[str]) -> None:
        """A box of one section's warnings; nothing if there are none."""
        if messages := list(messages):
            self._add("warnings", messages=messages)

    def headline(self, values: Mapping[str, str | int]) -> None:
        """A row of large key figures, by label."""
        self._add("headline", pairs=[(k, _cell(v, None)["text"]) for k, v in values.items()])

    def facts(self, facts: Mapping[str, str], caption: str = "") -> None:
        """A two-column table of labels and texts."""
        self.table(pd.DataFrame(facts.items(), columns=["item", "value"]), caption)

    def details(self, title: str, text: str) -> None:
        """Preformatted text, folded away."""
        self._add("details", title=title, text=text)

    def table(
        self,
        table: pd.DataFrame,
        caption: str = "",
        formats: Mapping[str, str] | str | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        """A sortable table, without its index.

        `formats` are by column, or one for all the floats. `labels` are headings by column, beside
        the page's own and those of `report/labels.py`.
        """
        if isinstance(formats, str):
            formats = dict.fromkeys(table.select_dtypes(float), formats)
        specs = [(formats or {}).get(column) for column in table.columns]
        rows = [
            [_cell(value, spec) for value, spec in zip(row, specs, strict=True)]
            for row in table.itertuples(index=False)
        ]
        known = self._labels | dict(labels or {})
        columns = [(column, column_label(column, known)) for column in table.columns]
        self._add("table", caption=caption, columns=columns, rows=rows)

    def figure(
        self, figure: Figure | Callable[[], Figure], name: str, caption: str, for_paper: bool = True
    ) -> None:
        """A figure, or what draws it when it is wanted, such as a `Chart`.

        With `for_paper`, `write` also saves it as figures/NAME.png and .pdf.
        """
        draw = self._figures[name] = figure if callable(figure) else lambda: figure
        self._add("figure", caption=caption, name=name, pending=lambda: render(draw(), for_paper))

    def interactive(self, name: str, assets: Iterable[Path], data: Mapping[str, Any]) -> None:
        """Our own .html, .css and .js files, and `data` as JSON in the element with the id `name`.

        Any other file, such as a library's licence, becomes a comment.
        """
        files = [(path.suffix, path.read_text(encoding="utf-8")) for path in assets]
        self._add("interactive", name=name, files=files, data=data)

    def attach(self, picture: Picture, name: str) -> None:
        """Have `write` save a picture for a paper under figures/, without showing it."""
        if picture.pdf is not None:
            self._files[f"{safe_file_stem(name)}.png"] = picture.png
            self._files[f"{safe_file_stem(name)}.pdf"] = picture.pdf

    def get_figure(self, name: str | None = None) -> Figure:
        """The first figure that was added, or the one of this name."""
        if (name := name or next(iter(self._figures), "")) not in self._figures:
            listed = ", ".join(self._figures) or "none"
            raise EexsimError(f"there is no such figure. Those of this result: {listed}")
        return self._figures[name]()

    def preview(self) -> str:
        """The first rows of the first table, as HTML for a notebook."""
        for block in (block for block in self._blocks if block["kind"] == "table"):
            rows = [[typeset(cell["text"]) for cell in row] for row in block["rows"]]
            table = pd.DataFrame(rows, columns=[label for _, label in block["columns"]])
            caption = escape(typeset(block["caption"]))
            return f"<p>{caption}</p>{table.to_html(index=False, max_rows=20)}"
        return ""

    def html(self) -> str:
        """The whole document."""
        for block in self._blocks:
            if "pending" in block:
                picture = block.pop("pending")()
                self.attach(picture, block["name"])
                block["png"] = base64.b64encode(picture.png).decode()
        return _template().render(page=self, blocks=self._blocks, version=__version__)

    def write(self, path: str | Path) -> Path:
        """Write the page, and its figures into `figures/` beside it."""
        path = Path(path)
        path.write_text(self.html(), encoding="utf-8")
        for name, content in self._files.items():
            (path.parent / "figures").mkdir(exist_ok=True)
            (path.parent / "figures" / name).write_bytes(content)
        return path
