"""What a table says about a column: its unit, its description and a significance."""

from __future__ import annotations

import functools
import re
import unicodedata
import warnings

import pandas as pd

from eexsim.core.tabular.columns import UNIT

_SIGMAS = re.compile(r"(?<![\d.])(\d+(?:\.\d+)?)[\s_-]*(?:sigma|sig|\u03c3)", re.IGNORECASE)
_RESPELLED = (  # as astropy knows them
    (r"(?i)(micro|mu|\u03bc|u)[- ]?(jy|janskys?|janskies)\b", "uJy"),
    (r"(?i)\b(milli|m)[- ]?(jy|janskys?|janskies)\b", "mJy"),
    (r"(?i)\b(nano|n)[- ]?(jy|janskys?|janskies)\b", "nJy"),
    (r"(?i)\b(jy|janskys?|janskies)\b", "Jy"),
    (r"(?i)\b(nmgy|nanomagg(y|ies))\b", "3.6307805uJy"),
    (r"(?i)\b(mgy|magg(y|ies))\b", "3630.7805Jy"),
    (r"\b(A|AA|Ang|[aA]ngstroms?)\b|\u00c5", "Angstrom"),
    (r"\bergs\b", "erg"),
    (r"\u2212", "-"),
    (r"[{}]", ""),
)


def unit_of(table: pd.DataFrame, name: object) -> str:
    """A column's unit as it is written, in the table's metadata or in brackets in its name."""
    return table.attrs.get("units", {}).get(name) or bracketed(name)


def bracketed(name: object) -> str:
    """`uJy` of `flux (uJy)`."""
    found = UNIT.search(unicodedata.normalize("NFKC", str(name)))
    return found[1].strip() if found else ""


def sigmas_in(text: str) -> float | None:
    """3 of `3 sigma`, `mag3sig` or `3-sigma limit`."""
    found = _SIGMAS.search(text)
    return float(found[1]) if found and float(found[1]) > 0 else None


def without_sigmas(text: str) -> str:
    """`text` without what `sigmas_in` finds."""
    return _SIGMAS.sub("", text)


@functools.lru_cache(maxsize=256)
def size_of(unit: str, target: str) -> float | None:
    """One `unit` in the astropy unit `target`, or None if it is not of that kind."""
    text = unicodedata.normalize("NFKC", unit)
    for pattern, spelling in _RESPELLED:
        text = re.sub(pattern, spelling, text)
    if text == target:
        return 1.0
    from astropy import units

    for dialect in ("generic", "cds"):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about several slashes
                return float(f"{units.Unit(text, format=dialect).to(target):.15g}")
        except (ValueError, TypeError, OverflowError):
            continue
    return None
