"""Columns that flag bad rows: cut where their meaning is sure, or where the user says.

A row is dropped if a column such as `bad`, `dq`, `poor_conditions`, `ignore` or `exclude` is true,
if one such as `pass`, `good` or `keep` is false, or if ASAS-SN's `Quality` is B.
"""

from __future__ import annotations

import numpy as np

from eexsim.core.tabular import key_of
from eexsim.core.tabular.spelling import MISSING
from eexsim.photometry.readers.limits import NO, YES
from eexsim.photometry.readers.sheet import Sheet

_TRUE_IF_BAD = (
    *("bad", "is_bad", "dq", "data_quality", "poor_conditions", "saturated", "is_saturated"),
    *("reject", "rejected", "is_rejected", "exclude", "excluded", "is_excluded", "ignore"),
    *("ignored", "is_ignored", "discard", "discarded", "skip", "omit", "masked", "is_masked"),
    *("do_not_use", "bad_data", "bad_point", "bad_flag"),
)
_TRUE_IF_GOOD = ("pass", "good", "is_good", "valid", "is_valid", "use", "usable", "keep", "include")
_IN_WORDS = ("tag", "status", "quality")
_BAD_WORDS = {"bad", "badquality", "rejected", "saturated"}
_GOOD_WORDS = {"", "g", "good", "ok", "fine", "clean", "pass", "valid", *NO}


def flagged_rows(sheet: Sheet) -> dict[str, np.ndarray]:
    """The rows to drop, by reason: those of `input.reject`, and those that are plainly bad."""
    cuts = {}
    for rule in filter(None, f"{sheet.options.reject or ''},{sheet.reject}".split(",")):
        column, sign, value = map(str.strip, rule.partition("=" if "=" in rule else "&"))
        if name := sheet.find(column):
            sheet.used |= {"reject"} if rule in (sheet.options.reject or "") else set()
            if sign == "=":
                codes, cells = sheet.labels(name)
                cut = np.array([cell.lower() == value.lower() for cell in cells], bool)[codes]
            else:
                cut = flag_bits(sheet, name) & (int(value) if value else -1) != 0
            cuts[f"flagged ({rule})"] = cut
            sheet.meanings[name] = f"quality cut: {rule.strip()}"
    cuts |= cuts_by(sheet, *_TRUE_IF_BAD)
    for name in sheet.find_all(*_TRUE_IF_GOOD, *_IN_WORDS):
        if sheet.meanings.get(name, "marks upper limits") != "marks upper limits":
            continue
        codes, cells = sheet.labels(name)
        words = [cell.lower() for cell in cells]
        bad = _BAD_WORDS
        if key_of(name) == "quality" and set(words) <= {"g", "b", ""}:  # ASAS-SN's
            bad = {"b"}
        elif key_of(name) not in _IN_WORDS and set(words) <= YES | NO | {""}:
            bad = NO
        if not sheet.option("quality_cuts") or bad.intersection(words):
            sheet.meanings.setdefault(name, _meaning(sheet))
        if sheet.options.quality_cuts and bad.intersection(words):
            cuts[f"flagged ({name})"] = np.array([word in bad for word in words], bool)[codes]
    return cuts


def cuts_by(sheet: Sheet, *flags: str) -> dict[str, np.ndarray]:
    """The rows in which these columns say yes, or hold a whole number above 0."""
    cuts = {}
    for name in sheet.find_all(*flags):
        if name in sheet.meanings:
            continue
        codes, cells = sheet.labels(name)
        words = [cell.lower() for cell in cells]
        bad = [x in YES or x in _BAD_WORDS or (x.isdigit() and int(x) > 0) for x in words]
        if any(bad):
            sheet.meanings[name] = _meaning(sheet)
        if sheet.option("quality_cuts") and any(bad):
            cuts[f"flagged ({name})"] = np.array(bad, bool)[codes]
    return cuts


def _meaning(sheet: Sheet) -> str:
    return "quality cut" if sheet.options.quality_cuts else "quality cut, turned off"


def flag_bits(sheet: Sheet, name: str) -> np.ndarray:
    """Whole numbers, also in hexadecimal; any other text but a no or a `good` is every bit."""
    codes, cells = sheet.labels(name)

    def bits(cell: str) -> int:
        try:
            return int(cell, 16 if cell.lower().startswith("0x") else 10) % 2**62
        except ValueError:
            return 0 if cell.lower() in _GOOD_WORDS or cell in MISSING else -1

    return np.array([bits(cell) for cell in cells], np.int64)[codes]
