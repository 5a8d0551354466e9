"""Upper limits: how tables mark them, and at which significance.

A limit becomes zero flux. If nothing else marks limits, a magnitude whose error is blank, 0,
negative or 99 is taken as one, unless it lies between two detections of similar brightness.
"""

from __future__ import annotations

import re

import numpy as np

from eexsim.core.tabular import key_of
from eexsim.core.tabular.units import sigmas_in, without_sigmas
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.sheet import Sheet

DEPTH = "limiting magnitude"
YES = {"1", "true", "t", "yes", "y", "x", "*"}
NO = {"0", "false", "f", "no", "n"}

_LIMIT_WORD = re.compile(
    r"[<>\u2264\u2265]=?|ul|nd|(\d ?(sigma|sig)\W*)?(upper|upper\W?lim(it)?|uplim|lim(it)?)|"
    r"non\W?det(ection|ected)?|(not|un)\W?detected"
)
_NEITHER = {"", "=", "-", "--", "nan", "det", "detection", "detected"}
_MARKERS = YES | NO | _NEITHER
_LIMIT_KEYS, _DETECTION_KEYS, _DEPTH_KEYS = (
    set(map(key_of, names)) for names in (aliases.IS_LIMIT, aliases.IS_DETECTION, aliases.LIMIT_MAG)
)
_SIGNIFICANCE = ("upper_limit_sigma", "limit_sigma", "limit_nsigma")
_SIGMAS = r"\d(?:\.\d)?[\s-]*(?:sigma|\u03c3)"
_IN_COMMENTS = re.compile(rf"(?i){_SIGMAS}\W+(?:\w+ )?limit|limit[^\n\d]{{0,30}}{_SIGMAS}")
_MAX_MARKERS = 50  # distinct cells


def marked_as_limit(sheet: Sheet, has_fluxes: bool) -> np.ndarray | None:
    """The rows that any column marks, by its name or by its words; None if there is no such."""
    marked = None
    # A measured flux stays a measurement even where it is no detection.
    detection_keys = set() if has_fluxes else _DETECTION_KEYS
    for name, dtype in sheet.dtypes.items():
        key = key_of(without_sigmas(str(name)))
        is_named = key in _LIMIT_KEYS or key in detection_keys
        if name in sheet.meanings or not (is_named or key in _DEPTH_KEYS or dtype.kind == "O"):
            continue
        if _marks_another_column(sheet, str(name)):
            continue
        if (is_named or key in _DEPTH_KEYS) and (sheet.numbers(name) > 1).any():
            continue  # magnitudes, not markers
        codes, cells = sheet.labels(name)
        if len(cells) > _MAX_MARKERS and not is_named:
            continue
        words = [cell.lower() for cell in cells]
        hits = [bool(_LIMIT_WORD.fullmatch(word)) for word in words]
        if is_named or (key in _DEPTH_KEYS and YES & set(words) and set(words) <= _MARKERS):
            meant = NO if key in detection_keys else YES
            for word, hit in zip(words, hits, strict=True):
                if not hit and word not in _MARKERS:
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


def _marks_another_column(sheet: Sheet, name: str) -> bool:
    """Journals put the `<` of any column `X` in `l_X`."""
    other = name[2:]
    is_brightness = key_of(other) in map(key_of, (*aliases.MAG, *aliases.FLUXES))
    return name[:2].lower() == "l_" and other in sheet.dtypes and not is_brightness


def limit_column(sheet: Sheet) -> str | None:
    """The column of limiting magnitudes, such as `lim_mag`, `mag5sig` or a numeric `limit`."""
    names = [name for name in sheet.dtypes if sheet.meanings.get(name, DEPTH) == DEPTH]
    if (name := sheet.find(*aliases.LIMIT_MAG)) in names:
        return name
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
    if sheet.find(*_SIGNIFICANCE):
        own = sheet.numbers(*_SIGNIFICANCE, what="significance")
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
