"""Tables with a column for each band, as journals print them, made into one row per measurement."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from eexsim.core.tabular import key_of
from eexsim.core.tabular.columns import UNIT
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.band_names import known_band
from eexsim.photometry.readers.brightness import flux_column, read_cells
from eexsim.photometry.readers.sheet import Sheet, to_text

_KIND = re.compile(r"(?i)mag(nitude)?|flux")
_ERROR = re.compile(r"(?i:^(err(or)?|sig(ma)?|unc)|(err(or)?|sig(ma)?|unc)$)|^[ed]|_e$")
_LETTER = re.compile(r"[ugrizyUBVRIGZYJHKcow](['\u2032p])?")


def is_wide(sheet: Sheet) -> bool:
    """Whether it lacks a band column, and has columns named after bands, with errors."""
    is_long = sheet.find(*aliases.BAND, *aliases.MAG) or flux_column(sheet) in sheet.table
    return not is_long and bool(_pairs(sheet))


def long_table(sheet: Sheet) -> pd.DataFrame:
    """The other columns, then `band` and a value with its error. Empty cells make no row."""
    pairs = _pairs(sheet)
    markers = {name: f"l_{name}" for name in pairs if f"l_{name}" in sheet.table}
    taken = {*pairs, *pairs.values(), *markers.values()}
    others = sheet.table[[name for name in sheet.table if name not in taken]]
    kinds = {_kind(sheet, name, error) for name, error in pairs.items()}
    if len(kinds) > 1:
        raise sheet.error("the bands' columns differ in unit. Give them all the same one.")
    kind, unit, error_unit = kinds.pop()
    parts = []
    for name, error in pairs.items():
        cells = read_cells(sheet, name)
        part = others.assign(band=_label(name), **{kind: cells.values})
        part[f"{kind}err"] = cells.errors if error is None else sheet.table[error].to_numpy()
        marked = cells.marked
        if name in markers:
            marked = marked | sheet.table[markers[name]].isin([">", "<"]).to_numpy()
        part["is_limit"] = marked
        if kind == "mag" and (system := re.search(r"(?i)\b(ab|vega)", sheet.unit(name))):
            part["magsys"] = system[1]
        parts.append(part[np.isfinite(cells.values)])
    table = pd.concat(parts, ignore_index=True)
    if not table["is_limit"].any():
        del table["is_limit"]
    units = sheet.units | {kind: unit, f"{kind}err": error_unit}
    listed = ", ".join(f"{name} +- {error}" if error else name for name, error in pairs.items())
    table.attrs = {**sheet.attrs, "units": units, "format": f"one column per band ({listed})"}
    return table


def _label(name: object) -> str:
    """`g` of `g`, `gmag`, `mag_g`, `g_flux` or `g (mag)`."""
    return _KIND.sub("", UNIT.sub("", str(name))).strip(" _-.")


def _pairs(sheet: Sheet) -> dict[str, str | None]:
    """Each band's column, and that of its errors; None if they stand in the same cells."""
    names = sheet.table.columns.tolist()
    errors = {_label(_ERROR.sub("", _label(x), 1)): x for x in names if _ERROR.search(_label(x))}
    pairs: dict[str, str | None] = {}
    for name, following in zip(names, [*names[1:], ""], strict=True):
        label = _label(name)
        if not (_LETTER.fullmatch(label) or known_band(label)):
            continue
        bare = re.sub(r"(\.1)+$", "", str(following))
        if label in errors:
            pairs[name] = errors[label]
        elif key_of(bare) in (*aliases.ERROR, "magerr", "dmag") or bare in (
            "\u00b1",
            "+/-",
            "\u03c3",
        ):
            pairs[name] = following
        elif any(re.search(r"\u00b1|\+/?-|\(", to_text(x)) for x in sheet.table[name].tolist()):
            pairs[name] = None
    return pairs


def _kind(sheet: Sheet, name: str, error: str | None) -> tuple[str, str, str]:
    """`mag` or `flux`, and the units of the value and of its error."""
    unit, error_unit = (
        re.sub(r"(?i)\b(ab|vega)|[()]", "", sheet.unit(x or "")).strip() for x in (name, error)
    )
    if "flux" in name.lower() or "jy" in unit.lower():
        return "flux", unit, error_unit
    return "mag", unit or "mag", error_unit or "mag"
