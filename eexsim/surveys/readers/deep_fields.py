"""Which visits of a Rubin log belong to the deep drilling fields."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.core.tabular import find_column
from eexsim.surveys.index import unit_vectors
from eexsim.surveys.readers.columns import LABELS

_CENTRES = (
    *((9.45, -44.0), (35.71, -4.75), (53.13, -28.1), (150.1, 2.18), (58.9, -49.32), (63.6, -47.6)),
    # Runs on the fixed field grid used the nearest field centres, and a fifth field.
    *((0.0, -45.52), (34.39, -5.09), (53.01, -27.44), (150.36, 2.84), (349.39, -63.32)),
)
_RADIUS = 0.85  # degrees: the largest dither, 0.7, and the changes of centre between runs
_RINGS = (2.0, 4.5, 7.0)
_CONTRAST = 3


def is_deep(table: pd.DataFrame, ra: np.ndarray, dec: np.ndarray) -> np.ndarray:
    """By label, or by position in a table without labels."""
    deep, labelled = np.zeros(len(table), dtype=bool), False
    for alias in LABELS:
        if column := find_column(table, [alias]):
            codes, labels = pd.factorize(table[column])
            text = pd.Series([*map(str, labels), ""]).str.strip()
            # A wide visit that passes over a deep field has ddf_NAME among its target names.
            pattern = r"DD:" if alias == "target_name" else r"(?:DDF?(?:[^a-z]|$)|deep.?drill)"
            deep |= text.str.match(pattern, case=False).to_numpy()[codes]
            labelled |= bool((text != "").any()) and alias != "target_name"
    return deep if labelled or deep.any() else _near_a_deep_field(ra, dec)


def _near_a_deep_field(ra: np.ndarray, dec: np.ndarray) -> np.ndarray:
    """Within a dither of a known centre, where visits are far denser than around it."""
    vectors, deep = unit_vectors(ra, dec), np.zeros(len(ra), dtype=bool)
    for centre in unit_vectors(*np.transpose(_CENTRES)):
        distance = np.degrees(np.arccos(np.clip(vectors @ centre, -1, 1)))
        near = distance < _RADIUS
        counts, radii = np.histogram(distance, _RINGS)
        density = np.min(counts / np.diff(radii**2))  # one ring may hold a neighbouring deep field
        if near.sum() / _RADIUS**2 > _CONTRAST * density:
            deep |= near
    return deep
