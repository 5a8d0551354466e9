"""Columns that flag bad rows: cut where their meaning is sure, and reported where it is not."""

from __future__ import annotations

import numpy as np

from eexsim.photometry.readers.limits import NO, YES
from eexsim.photometry.readers.sheet import Sheet

_TRUE_IF_BAD = (
    *("bad", "is_bad", "dq", "data_quality", "poor_conditions", "rejected", "excluded"),
    *("psf_diff_flux_flag", "psf_flux_flag", "invalid_psf_flag", "saturated"),
    *("pixel_flags_saturated_center", "pixel_flags_cr_center"),
)
_TRUE_IF_GOOD = ("pass", "good", "is_good", "valid", "use")
_BAD_WORDS = {"bad", "badquality", "rejected", "saturated"}
_DOUBTFUL = ("photflag", "flag", "flags", "quality", "mask", "catflags", "qflag", "quality_flag")


def flagged_rows(sheet: Sheet) -> dict[str, np.ndarray]:
    """The rows to drop, by reason: those of `input.reject`, and those that are plainly bad."""
    cuts = {}
    for rule in filter(None, f"{sheet.options.reject or ''},{sheet.reject}".split(",")):
        column, _, mask = (part.strip() for part in rule.partition("&"))
        if name := sheet.find(column):
            sheet.used |= {"reject"} if rule in (sheet.options.reject or "") else set()
            flags = _flags(sheet, name)
            cuts[f"flagged ({rule})"] = flags & (int(mask) if mask else -1) != 0
            sheet.meanings[name] = f"quality cut: {rule.strip()}"
    names = (*_TRUE_IF_BAD, *_TRUE_IF_GOOD, "tag", "status", "quality")
    if not sheet.find(*names) or not sheet.option("quality_cuts"):
        return cuts
    for alias in names:
        name = sheet.find(alias)
        if name is None or (name in sheet.meanings and alias not in ("tag", "status")):
            continue
        if alias == "psf_flux_flag" and sheet.has("psf_diff_flux"):
            continue
        codes, cells = sheet.labels(name)
        words = [cell.lower() for cell in cells]
        bad = _BAD_WORDS | (YES if alias in _TRUE_IF_BAD else set())
        if alias in _TRUE_IF_GOOD and set(words) <= YES | NO | {""}:
            bad = NO
        if bad.intersection(words):
            cuts[f"flagged ({name})"] = np.array([word in bad for word in words], bool)[codes]
            sheet.meanings.setdefault(name, "quality cut")
    return cuts


def note_unused_flags(sheet: Sheet) -> None:
    """Say so if a column of flags, whose meaning differs by survey, marks some rows."""
    for name in filter(None, map(sheet.find, _DOUBTFUL)):
        if name not in sheet.meanings and len(np.unique(_flags(sheet, name))) > 1:
            sheet.notes.append(
                f"Column {name} flags some rows, which were kept; --set 'input.reject={name}' "
                f"drops them, and '{name}&BITS' those with certain bits"
            )


def _flags(sheet: Sheet, name: str) -> np.ndarray:
    """Whole numbers, also in hexadecimal; any other text but a no counts as every bit."""
    codes, cells = sheet.labels(name)

    def bits(cell: str) -> int:
        try:
            return int(cell, 16 if cell.lower().startswith("0x") else 10) % 2**62
        except ValueError:
            return 0 if cell.lower() in {"", "good", "ok", *NO} else -1

    return np.array([bits(cell) for cell in cells], np.int64)[codes]
