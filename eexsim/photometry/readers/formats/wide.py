"""Tables with a column for each band, as journals print them, made into one row per measurement.

Examples are `B, EB` and `gmag, gerr`. A column such as `l_gmag`, `g_lim` or `g_flag` applies only
to its band.
"""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from eexsim.core.tabular import key_of
from eexsim.core.tabular.columns import UNIT
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.band_names import is_band_label
from eexsim.photometry.readers.brightness import read_cells
from eexsim.photometry.readers.limits import marked_as_limit
from eexsim.photometry.readers.sheet import Sheet

_KIND = re.compile(r"(?i)mag(nitude)?|flux")
_ERROR_WORD = r"err(or)?|sig(ma)?|unc(ert(ainty)?)?|[e\u03c3\u03b4]"
_LIMIT_WORD = r"(is|upper|up)?_?lim(it)?|ul"
_WHOSE_LIMIT = (
    "A column marks upper limits without saying in which band; in rows with several bands, "
    "values with an error were taken as measurements"
)
_FACTS = {key_of(name) for names in aliases.FACTS.values() for name in names} - {"z"}
_LIMIT_KEYS = {*map(key_of, (*aliases.IS_LIMIT, *aliases.LIMIT_MAG))}


def lengthened(sheet: Sheet) -> Sheet:
    """With `band` and a value with its error, if it has columns named after bands instead.

    A column such as `l_gmag` or `r_flag` goes only to its own band. Empty cells make no row.
    """
    if sheet.find(*aliases.BAND, *aliases.MAG, *aliases.FLUXES) or not (pairs := _pairs(sheet)):
        return sheet
    kinds = [_kind(sheet, name, error) for name, error in pairs.items()]
    with_errors = [kind for kind, error in zip(kinds, pairs.values(), strict=True) if error]
    if len({kind[:2] for kind in kinds}) > 1 or len(set(with_errors)) > 1:
        raise sheet.error("the bands' columns differ in unit. Give them all the same one.")
    kind, unit, error_unit = (with_errors or kinds)[0]
    taken = {*pairs, *pairs.values()}
    own = {name: _own_columns(sheet, name, taken) for name in pairs}
    sheet.meanings |= dict.fromkeys(taken.union(*(x.values() for x in own.values())), "")
    cells = {name: read_cells(sheet, name) for name in pairs}
    shared = marked_as_limit(sheet, kind == "flux")
    others = sheet.table[[name for name in sheet.table if name not in sheet.meanings]]
    is_alone = np.isfinite([x.values for x in cells.values()]).sum(axis=0) == 1
    parts = []
    for name, error in pairs.items():
        values, errors, marked = cells[name]
        errors = errors if error is None else sheet.numbers(error)
        part = others.assign(band=_label(name), **{kind: values, f"{kind}err": errors})
        part = part.assign(**{sheet.find(k) or k: sheet.table[x] for k, x in own[name].items()})
        if shared is not None:
            is_measured = (errors > 0) & np.isfinite(values) & ~is_alone
            marked = marked | (shared & ~is_measured)
            sheet.notes += [_WHOSE_LIMIT] * bool((shared & is_measured).any())
        part["is_limit"] = marked
        if kind == "mag" and (system := re.search(r"(?i)\b(ab|vega)", sheet.unit(name))):
            part["magsys"] = system[1]
        depths = [sheet.numbers(x) > 1 for word, x in own[name].items() if word == "limit"]
        parts.append(part[np.any([np.isfinite(values), *depths], axis=0)])
    table = pd.concat(parts, ignore_index=True)
    if not table["is_limit"].any():
        del table["is_limit"]
    listed = ", ".join(f"{name} +- {error}" if error else name for name, error in pairs.items())
    units = sheet.units | {kind: unit, f"{kind}err": error_unit}
    return sheet.rewritten(table, units=units, format=f"one column per band ({listed})")


def _own_columns(sheet: Sheet, name: str, taken: set[str | None]) -> dict[str, str]:
    """The columns named after this band, by the rest of their names: `flag` for `r_flag`."""
    band = rf"(?i:(mag|flux)_?)?{_band_pattern(sheet, _label(name))}(?i:_?(mag|flux))?"
    forms = (
        rf"{band}[_ ](?P<rest>.+)|(?P<before>.+)[_ ]{band}|"
        rf"{band}(?P<glued>(?i:{_LIMIT_WORD}|flag))|(?P<first>(?i:{_LIMIT_WORD}|flag)){band}"
    )
    columns = {}
    for other in sheet.dtypes:
        found = re.fullmatch(forms, UNIT.sub("", str(other)))
        if found and other not in taken and key_of(other) not in _FACTS:
            rest = next(filter(None, found.groupdict().values()))
            if rest.lower() == "l" or key_of(rest) in _LIMIT_KEYS:
                columns["limit" if (sheet.numbers(other) > 1).any() else "limit_flag"] = other
            elif not is_band_label(rest):  # else a colour
                columns[rest] = other
    return columns


def _band_pattern(sheet: Sheet, label: str) -> str:
    """In either case, unless the table has both `r` and `R`."""
    has_both = any(_label(name) == label.swapcase() for name in sheet.dtypes)
    return re.escape(label) if has_both else f"(?i:{re.escape(label)})"


def _label(name: object) -> str:
    """`g` of `g`, `gmag`, `mag_g`, `g_flux` or `g (mag)`."""
    return _KIND.sub("", UNIT.sub("", str(name))).strip(" _-.")


def _pairs(sheet: Sheet) -> dict[str, str | None]:
    """Each band's column, and that of its errors; None if they stand in the same cells."""
    names = sheet.table.columns.tolist()
    pairs: dict[str, str | None] = {}
    for name, following in zip(names, [*names[1:], ""], strict=True):
        if not is_band_label(label := _label(name)):
            continue
        band = _band_pattern(sheet, label)
        spelled = rf"(?i:{_ERROR_WORD}|[ds])[-_ .]*{band}|{band}[-_ .]*(?i:{_ERROR_WORD})"
        bare = re.sub(r"(\.1)+$", "", str(following))
        if errors := [other for other in names if re.fullmatch(spelled, _label(other))]:
            pairs[name] = errors[0]
        elif key_of(bare) in (*aliases.ERROR, "magerr", "dmag") or bare in (
            "\u00b1",
            "+/-",
            "\u03c3",
        ):
            pairs[name] = following
        elif _has_errors_or_limits(sheet, name):
            pairs[name] = None
    return pairs


def _has_errors_or_limits(sheet: Sheet, name: str) -> bool:
    """Whether a band's column without one of errors can still be read."""
    _, errors, marked = read_cells(sheet, name)
    has_limits = {"limit", "limit_flag"} & set(_own_columns(sheet, name, set()))
    return bool(np.isfinite(errors).any() or marked.any() or has_limits)


def _kind(sheet: Sheet, name: str, error: str | None) -> tuple[str, str, str]:
    """`mag` or `flux`, and the units of the value and of its error."""
    unit, error_unit = (
        re.sub(r"(?i)\b(ab|vega)|[()]", "", sheet.unit(x or "")).strip() for x in (name, error)
    )
    if "flux" in name.lower() or "jy" in unit.lower():
        return "flux", unit, error_unit
    return "mag", unit or "mag", error_unit or "mag"
