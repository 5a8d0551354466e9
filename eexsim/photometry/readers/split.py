"""From a table's rows to one `Curve` per supernova, with unusable rows counted."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import PurePath

import numpy as np
import pandas as pd

from eexsim.core.errors import first_few
from eexsim.photometry.lightcurves import is_measurement
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.curve import Curve, Rows, count_reasons
from eexsim.photometry.readers.facts import fact_value, fact_values
from eexsim.photometry.readers.sheet import Sheet, to_text

_EXTENSION = re.compile(r"(\.[a-z]\w{0,6})?(\.gz)?$", re.IGNORECASE)
_PIPELINE_SUFFIX = re.compile(r"(?<=.)(_lc|_SNT_[\d.]+|_i000\.[co]\.lc|_FPS_output)$")
_ZTF_NAME = re.compile(r"ZTF\d\d[a-z]{7}")


def curve_of_file(source: str) -> Curve:
    """An empty curve that is named after its file."""
    stem = _EXTENSION.sub("", PurePath(source).name, count=1)
    name = _PIPELINE_SUFFIX.sub("", stem)
    return Curve(name, source, aliases=(stem, *_ZTF_NAME.findall(stem)))


def split_rows(sheet: Sheet, rows: Rows) -> list[Curve]:
    """The supernovae of a table, in order of appearance."""
    owner, curves = _owners(sheet)
    reasons, reason = _reasons_to_drop(rows)
    points, facts = rows.points(), _fact_columns(sheet)
    order = np.argsort(owner, kind="stable")
    bounds = np.searchsorted(owner[order], np.arange(len(curves) + 1))
    _note_strays(sheet, curves, n_nameless=int(bounds[0]))
    for curve, start, stop in zip(curves, bounds, bounds[1:], strict=False):
        own = order[start:stop]
        counts = np.bincount(reason[own], minlength=len(reasons) + 1)[1:].tolist()
        curve.dropped += Counter(dict(zip(reasons, counts, strict=True)))
        curve.points = points[own[reason[own] == 0]]
        curve.sort_and_drop_repeats(rows.exact_times)
        curve.facts = _facts(sheet, {fact: values[own] for fact, values in facts.items()})
        curve.baseline, curve.calibrated = rows.baseline, rows.calibrated
        curve.error_scale = rows.error_scale
        curve.notes = list(dict.fromkeys(sheet.notes))
        # Only eexsim's own files use a table without rows to say "never observed".
        if len(curve.points) == 0 and (curve.dropped or rows.baseline != "zero"):
            causes = f" ({count_reasons(curve.dropped)})" if curve.dropped else ""
            curve.problem = f"{sheet.source}: no usable rows{causes}"
    return curves


def _owners(sheet: Sheet) -> tuple[np.ndarray, list[Curve]]:
    """Each row's index into the curves; -1 for a row without a name."""
    column = sheet.find(*aliases.NAME) or _repeating_column(sheet)
    if column:
        codes, labels = sheet.labels(column)
        owner, names = pd.factorize(np.array([label or None for label in labels], object))
        if len(names):
            curves = [Curve(name, sheet.source) for name in names]
            if len(curves) == 1:
                curves[0].aliases = curve_of_file(sheet.source).aliases[1:]
            return np.maximum(owner[codes], 0 if len(curves) == 1 else -1), curves
    curve = curve_of_file(sheet.source)
    if stated := to_text(sheet.keyword(*aliases.NAME)):
        curve.name, curve.aliases = stated, (curve.name, *curve.aliases)
    return np.zeros(len(sheet), int), [curve]


def _repeating_column(sheet: Sheet) -> str | None:
    """A column such as `id` names supernovae if its values repeat and are no measurements."""
    for alias in filter(sheet.has, aliases.MAYBE_NAME):
        labels = sheet.labels(alias)[1]
        if 2 * len(labels) <= len(sheet) and not any(re.match(r"-?\d+[.,]\d", x) for x in labels):
            return alias
    return None


def _reasons_to_drop(rows: Rows) -> tuple[list[str], np.ndarray]:
    """The reasons, and for each row 1 + the index of the first that applies, or 0."""
    cuts = {
        "no valid time": ~np.isfinite(rows.mjd),
        "no known band": rows.band == "",
        "no flux or magnitude": ~np.isfinite(rows.flux),
        **rows.cuts,
        "no positive error": ~(np.isfinite(rows.fluxerr) & (rows.fluxerr > 0)),
        "absurd flux or error": ~is_measurement(rows.flux, rows.fluxerr),
    }
    return list(cuts), np.select(list(cuts.values()), list(range(1, len(cuts) + 1)), 0)


def _note_strays(sheet: Sheet, curves: list[Curve], n_nameless: int) -> None:
    """Account for rows that cannot be assigned to a supernova by name."""
    if sheet.malformed and len(curves) == 1:
        curves[0].dropped["wrong number of cells"] = len(sheet.malformed)
    if sheet.malformed:
        lines = first_few(sheet.malformed)
        sheet.notes.append(f"{sheet.source}: dropped line {lines}, with the wrong number of cells")
    if n_nameless:
        sheet.notes.append(f"{sheet.source}: dropped {n_nameless} rows without a name")


def _fact_columns(sheet: Sheet) -> dict[str, np.ndarray]:
    found = {fact: sheet.find(*names) for fact, names in aliases.FACTS.items()}
    return {
        fact: fact_values(fact, sheet.column(name), sheet.unit(name))
        for fact, name in found.items()
        if name
    }


def _facts(sheet: Sheet, columns: dict[str, np.ndarray]) -> dict[str, float]:
    facts = {}
    for fact, names in aliases.FACTS.items():
        values = columns.get(fact, np.zeros(0))
        values = np.sort(values[np.isfinite(values)])
        stated = (fact_value(fact, sheet.keyword(name)) for name in names if sheet.header)
        candidates = values[len(values) // 2 :] if len(values) else filter(np.isfinite, stated)
        facts[fact] = float(next(iter(candidates), np.nan))
    return facts
