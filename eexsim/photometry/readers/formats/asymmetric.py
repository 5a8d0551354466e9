"""Errors given in two columns, such as `err_lo` and `err_hi`, averaged into one."""

from __future__ import annotations

import functools
import re

import numpy as np

from eexsim.core.errors import Routine
from eexsim.core.tabular import key_of
from eexsim.core.tabular.columns import UNIT
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.sheet import Sheet

_SIDES = (
    *(("minus", "plus"), ("lower", "upper"), ("low", "high"), ("low", "upp"), ("low", "up")),
    *(("lo", "hi"), ("lo", "up"), ("neg", "pos"), ("down", "up"), ("dn", "up"), ("-", "+")),
    *(("m", "p"), ("n", "p"), ("l", "u"), ("l", "h")),
)
_NONE = (9.99, 9.999, 99, 99.9, 99.99, 99.999, 999, 9999)


def with_mean_errors(sheet: Sheet) -> Sheet:
    """Each pair's mean size. For magnitudes, that is close to the symmetric error of the flux."""
    pairs = _pairs(tuple(map(str, sheet.dtypes)))
    if not pairs:
        return sheet
    table = sheet.table.copy(deep=False)
    for low, high, name in pairs:
        sides = np.abs([sheet.numbers(low), sheet.numbers(high)])
        if "mag" in name.lower():  # the faint side of a marginal detection has no end
            sides[np.isin(sides, _NONE)] = np.nan
        mean = np.where(np.isnan(sides).any(axis=0), np.fmax(*sides), sides.mean(axis=0))
        if (symmetric := sheet.find(name)) and symmetric not in (low, high):
            stated = sheet.numbers(symmetric)  # which counts where it is filled
            if not (np.isnan(stated) & np.isfinite(mean)).any():
                continue
            table = table.drop(columns=[low, high])
            name, mean = symmetric, np.where(np.isnan(stated), mean, stated)
        else:
            table = table.drop(columns=high).rename(columns={low: name})
        table[name] = mean
        sheet.units[name] = sheet.unit(low)
        sheet.notes.append(Routine(f"The errors {low} and {high} were averaged"))
    return sheet.rewritten(table)


@functools.lru_cache(maxsize=64)
def _pairs(names: tuple[str, ...]) -> list[tuple[str, str, str]]:
    """The columns of the two sides, and their name without a side."""
    pairs = [(x, f"E_{x[2:]}", x) for x in names if x.startswith("e_") and f"E_{x[2:]}" in names]
    bare = {name: _bare(name) for name in names}
    by_text = {text.lower(): name for name, text in bare.items()}
    for name, text in bare.items():
        for low, high in _SIDES:
            for found in re.finditer(re.escape(low), text, re.IGNORECASE):
                before, after = text[: found.start()], text[found.end() :]
                other, rest = by_text.get((before + high + after).lower()), before + after
                rest = re.sub("__+", "_", rest).strip(" _^")
                is_error = aliases.ERROR_WORD.search(key_of(rest)) or rest.startswith("e_")
                is_free = not any(name in pair or other in pair for pair in pairs)
                if other and is_error and is_free:
                    pairs.append((name, other, rest))
    return pairs


def _bare(name: str) -> str:
    """Without its unit. In `err (+)`, the brackets hold a side."""
    sides = "|".join(re.escape(side) for pair in _SIDES[:-4] for side in pair)
    return UNIT.sub("", re.sub(rf"(?i)\(({sides})\)", r"\1", name.replace("\u2212", "-")))
