"""Which supernova each row of a table belongs to."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from eexsim.core.errors import Routine
from eexsim.core.tabular import key_of
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.curve import Curve, Rows
from eexsim.photometry.readers.names import curve_of_file, identity, is_designation
from eexsim.photometry.readers.sheet import Sheet, to_text
from eexsim.photometry.readers.telescopes import telescope_of

_SURE_KEYS = {*map(key_of, aliases.NAME)}


def find_owners(sheet: Sheet) -> list[Curve]:
    """The table's supernovae, still empty. Sets `sheet.owner`, which is -1 for a nameless row."""
    if column := sheet.find(*aliases.NAME) or _unlabelled_names(sheet):
        codes, labels = sheet.labels(column)
        keys = [identity(label) or None for label in labels]
        owner, distinct = pd.factorize(np.array(keys, object))
        if len(distinct):
            sheet.meanings[column] = "name"
            spelling = dict(zip(keys[::-1], labels[::-1], strict=True))
            curves = [Curve(spelling[key], sheet.source) for key in distinct]
            if len(curves) == 1:
                curves[0].aliases = curve_of_file(sheet.source).aliases[1:]
            sheet.owner = np.maximum(owner[codes], 0 if len(curves) == 1 else -1)
            return curves
    curve = curve_of_file(sheet.source)
    if stated := to_text(sheet.keyword(*aliases.NAME, "sn")):
        curve = Curve(stated, sheet.source, aliases=(curve.name, *curve.aliases))
    others = [to_text(sheet.keyword(name)) for name in aliases.OTHER_NAMES if sheet.header]
    if designations := list(filter(is_designation, others)):
        curve.aliases += tuple(designations)
        curve.same_as = curve.same_as or ("" if is_designation(curve.name) else designations[0])
    return [curve]


def _unlabelled_names(sheet: Sheet) -> str | None:
    """A column of designations; or one such as `id`, if its values repeat and may be names."""
    for name, dtype in sheet.dtypes.items():
        first = to_text(sheet.column(name).array[0]) if dtype.kind == "O" and len(sheet) else ""
        if is_designation(first) and all(map(is_designation, filter(None, sheet.labels(name)[1]))):
            return name
    for name in filter(None, map(sheet.find, aliases.MAYBE_NAME)):
        labels = sheet.labels(name)[1]
        if all(map(telescope_of, filter(None, labels))):
            sheet.telescopes.append(name)
        elif 2 * len(labels) <= len(sheet) and not any(re.match(r"-?\d+[.,]\d", x) for x in labels):
            return name
    return None


def check_owners(sheet: Sheet, rows: Rows, curves: list[Curve]) -> None:
    """Refuse to split by a column such as `id` what looks like one light curve."""
    column = next((name for name, meaning in sheet.meanings.items() if meaning == "name"), None)
    if len(curves) < 2 or key_of(column) in _SURE_KEYS or is_designation(curves[0].name):
        return
    bright = np.flatnonzero(rows.flux > 10 * rows.fluxerr)
    bright = bright[np.lexsort((rows.mjd[bright], rows.band[bright]))]
    a, b = bright[:-1], bright[1:]
    near = (sheet.owner[a] != sheet.owner[b]) & (rows.band[a] == rows.band[b])
    near &= rows.mjd[b] - rows.mjd[a] < 2.5
    if near.sum() >= 3 and np.median(np.abs(np.log(rows.flux[a] / rows.flux[b]))[near]) < 0.15:
        raise sheet.error(
            f"column {column!r} may name {len(curves)} supernovae, but their rows look like one "
            "light curve. Call it 'name' if they are several, else 'telescope', 'snr' or the like."
        )
    sheet.notes.append(Routine(f"Column {column!r} was taken to name the supernovae"))
