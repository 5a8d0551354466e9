"""What follows the answer in a terminal or a notebook."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Mapping

import pandas as pd

from eexsim.analyses.search import wording
from eexsim.detect.registry import model_flags_note
from eexsim.detect.settings import DetectorSettings
from eexsim.detect.table import ANALYSED
from eexsim.report.labels import in_words

Parts = list[str | pd.DataFrame]

_LISTED = 20  # candidates


def overview(
    detections: pd.DataFrame, tables: Mapping[str, pd.DataFrame], settings: DetectorSettings
) -> Parts:
    """Each method's verdict on a single supernova, or a sample's counts and best candidates."""
    methods = tables["methods"]
    notes = model_flags_note(methods["method"][methods["applicable"] > 0])
    if len(detections) == 1:
        result = detections.iloc[0]
        if result["status"] != ANALYSED:
            return []
        rows = wording.method_rows(result, settings).values()
        return [
            wording.describe_fit(result),
            pd.DataFrame(rows, columns=wording.METHOD_COLUMNS),
            *notes,
        ]
    best = tables["best_candidates"][["name", "z", "methods"]]
    shown = [tables["selection"], methods, best.head(_LISTED).round({"z": 4})]
    parts: Parts = [in_words(wording.with_names(t), wording.LABELS) for t in shown if len(t)]
    if len(best) > _LISTED:
        parts.append(f"The report has {len(best) - _LISTED} more candidates.")
    return [*parts, *notes]


def as_text(parts: Parts) -> str:
    """For a terminal."""
    return "\n\n".join(
        textwrap.fill(part, 100) if isinstance(part, str) else part.to_string(index=False)
        for part in parts
    )


def as_html(parts: Parts) -> str:
    """For a notebook."""
    return "".join(
        f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part.to_html(index=False)
        for part in parts
    )
