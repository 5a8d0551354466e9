"""Upper limits: how tables mark them, and at which significance."""

from __future__ import annotations

import re

import numpy as np

from eexsim.core.tabular import key_of
from eexsim.core.tabular.columns import to_number
from eexsim.core.tabular.units import sigmas_in, without_sigmas
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.sheet import Sheet

YES = {"1", "true", "t", "yes", "y", "x", "*"}
NO = {"0", "false", "f", "no", "n"}

_LIMIT_WORD = re.compile(
    r"[<>\u2264\u2265]=?|ul|nd|(\d ?(sigma|sig)\W*)?(upper|upper\W?lim(it)?|uplim|lim(it)?)|"
    r"non\W?det(ection|ected)?|(not|un)\W?detected"
)
_NEITHER = {"", "=", "-", "--", "nan", "det", "detection", "detected"}
_SIGMAS = r"\d(?:\.\d)?[\s-]*(?:sigma|\u03c3)"
_IN_COMMENTS = re.compile(rf"(?i){_SIGMAS}\W+(?:\w+ )?limit|limit[^\n\d]{{0,30}}{_SIGMAS}")
_MAX_MARKERS = 50  # distinct cells


def marked_as_limit(sheet: Sheet, has_fluxes: bool) -> np.ndarray | None:
    """The rows that any column marks, by its name or by its words; None if there is no such."""
    marked = None
    limit_keys = {*map(key_of, aliases.IS_LIMIT)}
    # A measured flux stays a measurement even where it is no detection.
    detection_keys = set() if has_fluxes else {*map(key_of, aliases.IS_DETECTION)}
    for name, dtype in sheet.table.dtypes.items():
        key = key_of(without_sigmas(str(name)))
        is_named = key in limit_keys or key in detection_keys
        if name in sheet.meanings or not (is_named or dtype.kind == "O"):
            continue
        codes, cells = sheet.labels(name)
        if len(cells) > _MAX_MARKERS and not is_named:
            continue
        words = [cell.lower() for cell in cells]
        hits = [bool(_LIMIT_WORD.fullmatch(word)) for word in words]
        if is_named:
            if any(to_number(word) > 1 for word in words):  # magnitudes, not markers
                continue
            meant = YES if key in limit_keys else NO
            for word, hit in zip(words, hits, strict=True):
                if not hit and word not in YES | NO | _NEITHER:
                    raise sheet.error(
                        f"column {name!r} holds {word!r}, which may or may not mark an upper "
                        "limit. Write true or false."
                    )
            hits = [hit or word in meant for word, hit in zip(words, hits, strict=True)]
        elif not any(hits):
            continue
        sheet.meanings[name] = "marks upper limits"
        marked = np.array(hits, bool)[codes] | (False if marked is None else marked)
    return marked


def limit_column(sheet: Sheet) -> str | None:
    """The column of limiting magnitudes, such as `lim_mag`, `mag5sig` or a numeric `limit`."""
    names = [name for name in sheet.table.columns.tolist() if name not in sheet.meanings]
    by_key = {key_of(without_sigmas(str(name))): name for name in reversed(names)}
    for key in map(key_of, (*aliases.LIMIT_MAG, *aliases.IS_LIMIT, "mag")):
        if (name := by_key.get(key)) and (key != "mag" or sigmas_in(str(name))):
            return name
    return None


def limit_sigmas(sheet: Sheet, *columns: str | None) -> np.ndarray | float:
    """The significance that these columns or the comments state, else the option's."""
    markers = [name for name, meaning in sheet.meanings.items() if meaning == "marks upper limits"]
    names = [*filter(None, columns), *markers]
    texts = [f"{x} {sheet.unit(x)} {sheet.descriptions.get(x, '')}" for x in names]
    texts += [found[0] for found in _IN_COMMENTS.finditer(sheet.preamble)]
    sigmas = next(filter(None, map(sigmas_in, texts)), None) or sheet.option("limit_sigma")
    sheet.meanings["(upper limits)"] = f"at {sigmas:g} sigma"
    if sheet.find("upper_limit_sigma", "limit_sigma", "limit_nsigma"):
        own = sheet.numbers("upper_limit_sigma", "limit_sigma", "limit_nsigma", what="significance")
        return np.where(own > 0, own, sigmas)
    return sigmas


def amid_detections(
    sheet: Sheet, mjd: np.ndarray, band: np.ndarray, flux: np.ndarray, detected: np.ndarray
) -> np.ndarray:
    """The rows between two detections about as bright: even without an error, no limits."""
    order = np.lexsort((mjd, band, sheet.owner))
    place, series = np.arange(len(order)), (sheet.owner * 2**16 + band)[order]
    before = np.maximum.accumulate(np.where(detected[order], place, 0))
    after = np.minimum.accumulate(np.where(detected[order], place, len(order) - 1)[::-1])[::-1]
    amid = np.ones(len(order), bool)
    for side in (before, after):
        row = order[side]
        amid[order] &= detected[row] & (series[side] == series) & (flux[row] > 0.5 * flux[order])
    return amid
