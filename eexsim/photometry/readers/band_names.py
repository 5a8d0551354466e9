"""From a file's band labels to bands that eexsim knows, without guessing."""

from __future__ import annotations

import functools
import re

import numpy as np

from eexsim.core.errors import first_few
from eexsim.core.tabular import key_of
from eexsim.core.tabular.spelling import MISSING
from eexsim.photometry.bands import band_names
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.curve import NO_BAND
from eexsim.photometry.readers.sheet import Sheet, to_text
from eexsim.photometry.readers.telescopes import (
    FOLLOW_UP,
    SURVEYS,
    read_telescopes,
    stated_telescope,
    telescope_of,
)

_ULTRAVIOLET = {f"uv{band}": f"uvot{band}" for band in ("w1", "m2", "w2")}
_NICKNAMES = {
    **{"zg": "ztfg", "zr": "ztfr", "zi": "ztfi", "ztf1": "ztfg", "ztf2": "ztfr", "ztf3": "ztfi"},
    **{"cyan": "atlasc", "orange": "atlaso", "cyanatlas": "atlasc", "orangeatlas": "atlaso"},
    **{"kp": "kepler", "k2": "kepler", "bessellux": "bessellu", "rc": "bessellr", "ic": "besselli"},
    **{"tessred": "tess"},
    **{
        prefix + label: band
        for label, band in _ULTRAVIOLET.items()
        for prefix in ("", "uvot", "swift", "swiftuvot")
    },
}
_PRIMED = re.compile(r"([ugriz])(?:['\u2019\u2032`]|_?p(?:rime)?)")
_OF_SYSTEM = re.compile(r"(\w+?)[-:_ .]+([a-zA-Z])(?:/\w)?")  # SNANA's CSP-B/v
_USUAL_LETTERS = set("ugrizycowbvUBVRIYJHKGZCLT123")
_MAP_CURE = "--set input.band_map=LABEL=BAND,..."


def read_bands(sheet: Sheet, *columns: str, survey: str = "") -> np.ndarray:
    """Each row's index into `band_names()`, or `NO_BAND`. `survey` is the format's own."""
    column = sheet.find(*(columns or aliases.BAND))
    if not column:
        return every_row_in(sheet, _only_band(sheet))
    codes, labels = sheet.labels(column, what="band")
    labels = ["" if label in MISSING else label.removesuffix(".0") for label in labels]
    stated = survey or stated_telescope(sheet)
    telescope, named = (0, [""]) if survey else read_telescopes(sheet)
    surveys = [telescope_of(label) or stated for label in named]
    letters = {label for label in labels if len(label) == 1}
    if not any(set(surveys) - {FOLLOW_UP}):
        surveys = _surveys_by_letters(sheet, surveys, codes, labels)
    pairs = telescope * len(labels) + codes
    names, bands = band_names(), np.full(len(surveys) * len(labels), NO_BAND, np.int16)
    unknown: dict[str, None] = {}
    meanings = set()
    for pair in np.flatnonzero(np.bincount(pairs)).tolist():
        label = labels[pair % len(labels)]
        if band := _resolve(sheet, label, surveys[pair // len(labels)], letters):
            bands[pair] = names.index(band)
            meanings.add(f"{label} is {band}")
        elif label:
            unknown[label] = None
    if len(unknown) == len(labels) == 1 and sheet.options.band:
        return every_row_in(sheet, _only_band(sheet))
    if unknown:
        _report(sheet, list(unknown), bool(meanings))
    if survey:
        sheet.meanings[column] = f"band, of {survey.upper()}"
    elif renamed := [x for x in meanings if len(set(x.split(" is "))) > 1]:
        sheet.meanings[column] = f"band: {', '.join(sorted(renamed))}"
    return bands[pairs]


def every_row_in(sheet: Sheet, band: str) -> np.ndarray:
    """`read_bands` for a table in one band."""
    sheet.meanings["(every row)"] = f"band {band}"
    if sheet.options.band == band:
        sheet.used.add("band")
    return np.full(len(sheet), band_names().index(band), np.int16)


def known_band(label: str) -> str:
    """The band that `label` spells (`ZTF_g`, `p48g`, `g_PS1`, `ps1::g`), or an empty name."""
    return _known_band(label, tuple(band_names()))


@functools.lru_cache(maxsize=4096)
def _known_band(label: str, names: tuple[str, ...]) -> str:
    if label in names:
        return label
    key = key_of(re.sub(r"[()\[\]:]|/\w$", "", label))
    spellings = (
        key,
        _NICKNAMES.get(key, ""),
        *(SURVEYS.get(key[:-n], "?") + key[-n:] for n in (1, 2)),
        SURVEYS.get(key[1:], "?") + key[:1],
    )
    by_key = {key_of(name): name for name in names}
    return next((by_key[spelling] for spelling in spellings if spelling in by_key), "")


def _surveys_by_letters(
    sheet: Sheet, surveys: list[str], codes: np.ndarray, labels: list[str]
) -> list[str]:
    """What the labels themselves tell of a file that names no survey."""
    odd = [len(label) == 1 and label not in _USUAL_LETTERS for label in labels]
    if len(labels) > 1 and np.array(odd)[codes].mean() > 0.2 and not set(labels) & {*band_names()}:
        if not sheet.options.band_map:
            raise sheet.error(
                f"the band letters {first_few(sorted(labels), 16)} are codes, not filters' names. "
                f"Say what each is with {_MAP_CURE}"
            )
        return ["codes"] * len(surveys)
    ultraviolet = {label for label in labels if key_of(label) in _ULTRAVIOLET}
    others = {label.upper() for label in labels if label} - {x.upper() for x in ultraviolet}
    if ultraviolet and others & set("UBV") and not any(surveys):
        whose = "UVOT" if others <= set("UBV") else "Bessell"
        sheet.notes.append(f"U, B and V were taken as {whose}'s; a telescope column would tell")
        return ["uvot"] * len(surveys) if whose == "UVOT" else surveys
    return surveys


def _resolve(sheet: Sheet, label: str, survey: str, letters: set[str]) -> str:
    for pair in filter(None, sheet.options.band_map.split(",")):
        old, new = pair.split("=")
        if old.strip() == label:
            sheet.option("band_map")
            return _required(sheet, new.strip(), "input.band_map")
    if survey == "codes":
        return ""
    if survey == "uvot" and (band := known_band("uvot" + label)) and len(label) < 3:
        return band
    if primed := _PRIMED.fullmatch(label):
        return _of_survey(sheet, primed[1], survey) or "sdss" + primed[1]
    if len(label) != 1 or label in band_names():
        parts = _OF_SYSTEM.fullmatch(label)
        if parts and not known_band(label) and telescope_of(parts[1]) == FOLLOW_UP:
            is_v = parts[1].upper() == "CSP" and parts[2] in "mno"  # Swope's three V filters
            return _nearest_standard(sheet, "V" if is_v else parts[2])
        return known_band(label)
    capitals = {letter for letter in letters if letter.isupper()}
    is_johnson = capitals & {"B", "V"} and capitals <= set("UBVRIYJHKCL")
    if label in "UBVRI" and (is_johnson or survey == FOLLOW_UP):
        return "bessell" + label.lower()
    # Rubin's and DECam's y is often written Y. In Pan-STARRS files, Y may be a code for ZTF's r.
    is_y = (
        label == "Y" and "y" not in letters and (survey or sheet.options.survey) in ("lsst", "des")
    )
    if label in capitals and capitals != letters and not is_y:
        return ""  # R beside r is another band
    band = _of_survey(sheet, label, survey)
    return band or (_nearest_standard(sheet, label) if survey == FOLLOW_UP else "")


def _of_survey(sheet: Sheet, letter: str, stated: str) -> str:
    option = sheet.options.survey
    if stated in SURVEYS and (band := known_band(stated + letter)):
        if SURVEYS.get(option or "") == stated:
            sheet.used.add("survey")
        return band
    return known_band(sheet.option("survey") + letter) if option else ""


def _nearest_standard(sheet: Sheet, letter: str) -> str:
    if letter not in "UBVRIugriz":
        return ""
    sheet.notes.append("Follow-up telescopes' filters were taken as Bessell's and SDSS's")
    return ("bessell" if letter.isupper() else "sdss") + letter.lower()


def _only_band(sheet: Sheet) -> str:
    stated = to_text(sheet.keyword(*aliases.BAND))
    mission = to_text(sheet.keyword("mission", "telescop", "telescope"))
    band = known_band(stated) or known_band(mission)
    if band or (band := known_band((stated_telescope(sheet) or "?") + stated)):
        return band
    if sheet.options.band is None:
        raise sheet.error(
            "no band or filter column. If all rows are in one band, name it with --band, such as "
            "--band ztfg or --band kepler."
        )
    return _required(sheet, sheet.option("band"), "--band")


def _required(sheet: Sheet, label: str, option: str) -> str:
    band = known_band(label) or known_band((sheet.options.survey or "?") + label)
    if not band:
        raise sheet.error(f"{option} names {label!r}. Known bands: {', '.join(band_names())}.")
    return band


def _report(sheet: Sheet, unknown: list[str], others_known: bool) -> None:
    listed = first_few(sorted(unknown), 12)
    all_letters = not others_known and {label.lower() for label in unknown} <= set("ugrizyco123")
    is_open = not (sheet.options.survey or sheet.options.band_map)
    if is_open and (all_letters or {"g", "r"} & set(unknown)):
        raise sheet.error(
            f"the bands {listed} could be any survey's. Name it with --survey (ztf, ps1, sdss, "
            f"des, lsst, ls4, atlas, uvot or bessell), or each band with {_MAP_CURE}"
        )
    if not others_known:
        raise sheet.error(
            f"unknown bands {listed}. Say what each is with {_MAP_CURE} (and, for UBVRI, the "
            f"system with --set input.mag_system=vega or ab). Add your own curves under "
            f"[bands.NAME] in the configuration. Known bands: {', '.join(band_names())}."
        )
    sheet.notes.append(f"Rows in the unknown bands {listed} were dropped; see {_MAP_CURE}")
