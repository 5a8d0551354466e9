"""`Viewer`: all that the page's scripts are given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eexsim.report.labels import band_title, typeset
from eexsim.report.packing import pack
from eexsim.report.page import CHART_ASSETS, Page
from eexsim.report.style import band_styles
from eexsim.report.viewer.plot_data import KEPT_DAYS, PlotData

_FILES = ("viewer.css", "viewer.html", "sample.js", "marks.js", "list.js", "plots.js", "viewer.js")
_ASSETS = [Path(__file__).with_name("assets") / name for name in _FILES]
_USERS_WORDS = ("name", "iau_name", "subtype", "sample")


class ListColumn(NamedTuple):
    """One of the list's; text has no `decimals`."""

    label: str
    decimals: int | None = None


FIRST_COLUMNS = {
    "name": ListColumn("Name"),
    "iau_name": ListColumn("IAU name"),
    "outcome": ListColumn("Result"),
    "z": ListColumn("Redshift", 4),
    "subtype": ListColumn("Subtype"),
}


class CloseUp(NamedTuple):
    """The plot of the first days: what they count from, their range, and a pull to mark."""

    start: str
    days: tuple[float, float]
    threshold: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Viewer:
    """A report's supernovae.

    Attributes:
        table: A row for each, with `name`, `z`, the listed columns, and
            `outcome`: a few words, by which the list can be filtered;
            `verdict`: the sentences that follow its name;
            `caption`: what its plots show;
            `t_peak`, `t_early`: the MJDs from which the two plots count, or NaN;
            `is_calibrated`, and `is_notable` for one that should catch the eye;
            optionally `focus`: the band that stands out in the close-up.
        columns: Those of the list after `FIRST_COLUMNS`. Empty ones are left out.
        order: The rows, the most interesting first.
        groups: Masks of the rows, as further filters.
        troubles: Masks of the rows that a warning concerns, by its text.
        details: Texts for a table below the plots. Its index holds rows of `table`.
        explanation: Defines the list's columns.
        marks: The marks and notes that the job was given, by name.
    """

    table: pd.DataFrame
    columns: Mapping[str, ListColumn]
    order: np.ndarray
    plots: PlotData
    close_up: CloseUp
    groups: Mapping[str, np.ndarray] = field(default_factory=dict)
    troubles: Mapping[str, np.ndarray] = field(default_factory=dict)
    details: pd.DataFrame = field(default_factory=pd.DataFrame)
    explanation: str
    marks: Mapping[str, tuple[str, str]]

    def add_to(self, page: Page) -> None:
        """With a heading."""
        page.section("Supernovae" if len(self.table) > 1 else "Light curve")
        page.interactive("viewer-data", [*CHART_ASSETS, *_ASSETS], self._content())

    def _content(self) -> dict[str, Any]:
        table, plots = self.table.reset_index(drop=True), self.plots
        columns = {
            key: column
            for key, column in {**FIRST_COLUMNS, **self.columns}.items()
            if key in table and table[key].notna().any()
        }
        words = ["verdict", "caption", "t_peak", "t_early", "is_calibrated", "is_notable", "focus"]
        groups = {text: np.flatnonzero(rows) for text, rows in self.groups.items()}
        troubles = pd.DataFrame(
            [(row, text) for text, rows in self.troubles.items() for row in np.flatnonzero(rows)],
            columns=["row", "text"],
        )
        frames = {
            "supernova": table.filter(items=[*columns, *words]),
            "trouble": troubles.set_index("row"),
            "detail": self.details,
        }
        t_peak, z = (table[key].to_numpy(float, na_value=np.nan) for key in ("t_peak", "z"))
        tables: dict[str, Any] = plots.tables(t_peak, z)
        for name, frame in frames.items():
            frame = frame.sort_index(kind="stable")
            tables[name] = {"owner": frame.index.to_numpy(int), **dict(frame.items())}
        return {
            **_packed(tables, len(table)),
            "columns": [{"key": key, **column._asdict()} for key, column in columns.items()],
            "order": self.order.tolist(),
            "groups": [[text, rows.tolist()] for text, rows in groups.items()],
            "bands": _bands(plots.bands),
            "fits": [vars(fit) | {"days": fit.days.round(4).tolist()} for fit in plots.fits],
            "closeUp": self.close_up._asdict(),
            "limitSigma": plots.limit_sigma,
            "keptDays": KEPT_DAYS,
            "explanation": typeset(self.explanation),
            "marks": [[name, *entry] for name, entry in self.marks.items()],
        }


def _packed(tables: Mapping[str, Mapping[str, Any]], n: int) -> dict[str, Any]:
    """Texts become indices, and each table's `owner` the offsets of each supernova's rows."""
    arrays: dict[str, np.ndarray] = {}
    layout: dict[str, list[dict[str, Any]]] = {}
    for name, table in tables.items():
        arrays[name] = np.searchsorted(table["owner"], np.arange(n + 1))
        layout[name] = []
        for key, values in table.items():
            if key != "owner":
                arrays[f"{name}.{key}"], texts = _encoded(key, values)
                layout[name].append({"key": key, "texts": texts})
    return {"tables": layout, "arrays": pack(arrays)}


def _encoded(key: str, values: np.ndarray | pd.Series) -> tuple[np.ndarray, list[str] | None]:
    if isinstance(values, np.ndarray):
        return values, None
    if pd.api.types.is_numeric_dtype(values) and key not in _USERS_WORDS:
        return values.to_numpy(float, na_value=np.nan), None
    codes, texts = pd.factorize(values.astype("string"))
    return codes, list(texts if key in _USERS_WORDS else map(typeset, texts))


def _bands(names: Sequence[str]) -> list[dict[str, Any]]:
    styles = band_styles(names)
    return [
        {
            "name": band_title(name),
            "colour": styles[name]["color"],
            "rank": list(styles).index(name),
        }
        for name in names
    ]
