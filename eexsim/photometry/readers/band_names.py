"""From a file's band labels to bands that eexsim knows, without guessing."""

from __future__ import annotations

import re

import numpy as np

from eexsim.core.errors import first_few
from eexsim.core.tabular import key_of
from eexsim.photometry.bands import band_names
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.sheet import Sheet, to_text

_SURVEYS = {
    **dict.fromkeys(("ztf", "p48", "p48ztf"), "ztf"),
    **dict.fromkeys(("ps1", "ps", "panstarrs", "panstarrs1", "ps1md", "yse", "foundation"), "ps1"),
    **dict.fromkeys(("sdss", "sloan"), "sdss"),
    **dict.fromkeys(("lsst", "rubin"), "lsst"),
    **dict.fromkeys(("bessell", "bessel", "johnson", "cousins", "standard"), "bessell"),
    "atlas": "atlas",
    "ls4": "ls4",
}
_NICKNAMES = {
    **{"zg": "ztfg", "zr": "ztfr", "zi": "ztfi", "ztf1": "ztfg", "ztf2": "ztfr", "ztf3": "ztfi"},
    **{"cyan": "atlasc", "orange": "atlaso", "cyanatlas": "atlasc", "orangeatlas": "atlaso"},
    **{"kp": "kepler", "k2": "kepler", "bessellux": "bessellu"},
}
_MAP_CURE = "--set input.band_map=LABEL=BAND,..."


def read_bands(sheet: Sheet, *columns: str, survey: str = "") -> np.ndarray:
    """Each row's band, or an empty name. `survey` is the format's own, if it has one."""
    columns = columns or aliases.BAND
    if not sheet.find(*columns):
        return np.full(len(sheet), _only_band(sheet), object)
    codes, labels = sheet.labels(*columns)
    surveys = [survey or to_text(sheet.keyword("survey"))]
    pairs = codes
    if sheet.find(*aliases.INSTRUMENT) and not survey:
        instrument, surveys = sheet.labels(*aliases.INSTRUMENT)
        pairs = instrument * len(labels) + codes
    letters = {label for label in labels if len(label) == 1}
    bands = np.full(len(surveys) * len(labels), "", object)
    unknown: dict[str, None] = {}
    for pair in np.unique(pairs):
        label = labels[pair % len(labels)]
        bands[pair] = _resolve(sheet, label, surveys[pair // len(labels)], letters)
        if label and not bands[pair]:
            unknown[label] = None
    if len(unknown) == len(labels) == 1 and sheet.options.band:
        return np.full(len(sheet), _only_band(sheet), object)
    if unknown:
        _report(sheet, list(unknown), any(bands))
    return bands[pairs]


def known_band(label: str) -> str:
    """The band that `label` spells (`ZTF_g`, `p48g`, `g_PS1`, `ps1::g`), or an empty name."""
    names = band_names()
    if label in names:
        return label
    key = key_of(re.sub(r"[()\[\]]", "", label))
    spellings = (
        key,
        _NICKNAMES.get(key, ""),
        _SURVEYS.get(key[:-1], "?") + key[-1:],
        _SURVEYS.get(key[1:], "?") + key[:1],
    )
    by_key = {key_of(name): name for name in names}
    return next((by_key[spelling] for spelling in spellings if spelling in by_key), "")


def _resolve(sheet: Sheet, label: str, stated_survey: str, letters: set[str]) -> str:
    mapping = dict(pair.split("=") for pair in sheet.options.band_map.split(",") if pair)
    for old, new in mapping.items():
        if old.strip() == label:
            sheet.option("band_map")
            return _required(sheet, new.strip(), "input.band_map")
    if len(label) != 1 or label in band_names():
        return known_band(label)
    capitals = {letter for letter in letters if letter.isupper()}
    if label in "UBVRI" and capitals & {"B", "V"} and capitals <= set("UBVRIYJHK"):
        return "bessell" + label.lower()
    if label in capitals and capitals != letters:  # R beside r is another band
        return ""
    if band := known_band(_SURVEYS.get(key_of(stated_survey), "") + label):
        return band
    return known_band(sheet.option("survey") + label) if sheet.options.survey else ""


def _only_band(sheet: Sheet) -> str:
    if stated := known_band(to_text(sheet.keyword(*aliases.BAND))):
        return stated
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
    if not sheet.options.survey and (all_letters or {"g", "r"} & set(unknown)):
        raise sheet.error(
            f"the bands {listed} could be any survey's. Name it with --survey (ztf, ps1, sdss, "
            f"lsst, ls4, atlas or bessell), or each band with {_MAP_CURE}"
        )
    if not others_known:
        raise sheet.error(
            f"unknown bands {listed}. Say what each is with {_MAP_CURE} (and, for UBVRI, the "
            f"system with --set input.mag_system=vega or ab). Add your own curves under "
            f"[bands.NAME] in the configuration. Known bands: {', '.join(band_names())}."
        )
    sheet.notes.append(f"Rows in the unknown bands {listed} were dropped; see {_MAP_CURE}")
