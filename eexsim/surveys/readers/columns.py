"""The columns of a log under their usual names, as times, bands, depths and degrees."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular import find_column, key_of, require_column, to_numbers
from eexsim.core.tabular.angles import DEC as USUAL_DEC
from eexsim.core.tabular.angles import RA as USUAL_RA
from eexsim.core.tabular.angles import RADIAN, degrees_in, to_degrees
from eexsim.core.tabular.reading import Reading
from eexsim.core.tabular.times import Times, find_times
from eexsim.core.tabular.units import sigmas_in, unit_of, without_sigmas
from eexsim.surveys.settings import SurveySettings

# In order of preference; case and punctuation do not matter.
TIME = (
    *("mjd", "jd", "observationStartMJD", "expMJD", "exp_midpt_mjd", "obsmjd", "obsjd"),
    *("mjd_obs", "obs_start_mjd", "time", "date_obs", "obsdate", "datetime", "date"),
)
BAND = ("band", "filter", "filtercode", "flt", "passband", "bandpass", "physical_filter", "fid")
DEPTH = (
    *("depth", "maglim", "fiveSigmaDepth", "maglimit", "m5", "5sigma", "limmag"),
    *("limiting_mag", "limiting_magnitude", "stats_mag_lim_median", "diff_maglim", "mag5sig"),
)
NOISE = ("skynoise", "noise")
ZERO_POINT = ("zp", "zeropoint", "zpt", "magzp")
RA = ("ra", "fieldRA", "s_ra", "ra_deg", "ra_rad", *USUAL_RA)
DEC = ("dec", "fieldDec", "s_dec", "dec_deg", "dec_rad", *USUAL_DEC)
ROTATION = ("rotSkyPos", "sky_rotation", "rotation", "position_angle")
FIELD = ("fieldid", "field")
EXPOSURE_ID = ("expid", "observationId", "obsHistID", "visit_id", "visit")
LABELS = ("scheduler_note", "note", "observation_reason", "target_name")
CHIP = ("rcid", "ccdid", "qid", "detector")
KNOWN = (
    *(*TIME, *BAND, *DEPTH, *NOISE, *ZERO_POINT, *RA, *DEC, *ROTATION, *FIELD),
    *(*EXPOSURE_ID, *LABELS, *CHIP, "infobits", "ut", "utc", "time_obs"),
)

_DEPTH_RANGE = (5.0, 35.0)
_ZTF_FILTER_IDS = {"1": "ztfg", "2": "ztfr", "3": "ztfi"}
_FEW_POINTINGS = 3


def numbers(table: pd.DataFrame, aliases: tuple[str, ...]) -> np.ndarray | None:
    """The first of these columns that the table has, as floats."""
    column = find_column(table, aliases)
    return None if column is None else to_numbers(table[column])


def times(table: pd.DataFrame, source: str) -> Times:
    """MJD, from MJD, JD or dates."""
    return find_times(table, TIME, source, table.attrs)


def depth_column(table: pd.DataFrame) -> tuple[str | None, float]:
    """The column of depths, and the significance that it states, else 5."""
    name = find_column(table, DEPTH)
    keys = {"", "mag", "lim", *map(key_of, DEPTH)}
    at_other = (x for x in table if sigmas_in(str(x)) and key_of(without_sigmas(str(x))) in keys)
    if not (name := name or next(at_other, None)):
        return None, 5.0
    description = table.attrs.get("descriptions", {}).get(name, "")
    return name, sigmas_in(f"{name} {unit_of(table, name)} {description}") or 5.0


def reading(table: pd.DataFrame, source: str, format: str, own: dict[str, str]) -> Reading:
    """What the columns became. `own` are the meanings that only the caller knows, by alias."""
    meanings = dict(times(table.head(1000), source).meanings)
    depth, sigmas = depth_column(table)
    roles = {BAND: "band", EXPOSURE_ID: "exposure's number", ("infobits",): "quality cut"}
    roles |= (
        {(depth,): f"depth, AB, at {sigmas:g} sigma"}
        if depth
        else {NOISE: "sky noise", ZERO_POINT: "zero point"}
    )
    roles |= {(alias,): meaning for alias, meaning in own.items()}
    meanings |= {name: role for x, role in roles.items() if (name := find_column(table, x))}
    return Reading.of(source, format, table.columns, meanings)


def filter_labels(table: pd.DataFrame, source: str) -> tuple[np.ndarray, list[str]]:
    """Each row's place in the list of filter labels, or -1 if it has none."""
    column = require_column(table, BAND, "filter", source)
    codes, found = pd.factorize(table[column])
    labels = [str(label).strip().removesuffix(".0") for label in found]
    if key_of(column) == "fid":
        labels = [_ZTF_FILTER_IDS.get(label, label) for label in labels]
    named = [label for label in labels if label]
    places = [named.index(label) if label else -1 for label in labels]
    return np.array([*places, -1])[codes], named


def depths(table: pd.DataFrame, settings: SurveySettings, source: str) -> np.ndarray:
    """The 5-sigma depth, or zp - 2.5 log10(5 skynoise); NaN where that is no magnitude."""
    (name, sigmas), noise = depth_column(table), numbers(table, NOISE)
    if name:
        if re.search("(?i)vega|jy", unit := unit_of(table, name)):
            raise EexsimError(f"{source}: {name} is in {unit}. Give depths as AB magnitudes.")
        depth = to_numbers(table[name]) + 2.5 * np.log10(sigmas / 5)
    else:
        require_column(table, (*DEPTH[:4], *NOISE, *DEPTH[4:]), "depth or sky noise", source)
        assert noise is not None
        zero_point = numbers(table, ZERO_POINT)
        if zero_point is None:
            zero_point = np.full(len(table), np.nan)
        if settings.zero_point is not None:
            zero_point = np.where(np.isnan(zero_point), settings.zero_point, zero_point)
        if np.isnan(zero_point).all():
            raise EexsimError(
                f"{source}: the sky noise has no zero point. Add a zp column, or set "
                "survey.zero_point (simsurvey's default is 30)."
            )
        depth = zero_point - 2.5 * np.log10(5 * np.where(noise > 0, noise, np.nan))
    return np.where((depth > _DEPTH_RANGE[0]) & (depth < _DEPTH_RANGE[1]), depth, np.nan)


class Angles(NamedTuple):
    """Pointings in degrees, what their columns were taken for, and any warning of a guess."""

    ra: np.ndarray
    dec: np.ndarray
    rotation: np.ndarray
    meanings: dict[str, str]
    warnings: list[str]


def angles(table: pd.DataFrame, settings: SurveySettings, source: str) -> Angles:
    """In the unit that the settings or the columns state; one that states none follows RA."""
    ra_name = require_column(table, RA, "RA", source)
    dec_name = require_column(table, DEC, "Dec", source)
    turn_name = find_column(table, ROTATION)
    ra_size, dec_size, turn_size = (
        degrees_in(name, unit_of(table, name), source) if name else None
        for name in (ra_name, dec_name, turn_name)
    )
    if settings.angles != "auto":
        ra_size = dec_size = turn_size = RADIAN if settings.angles == "radians" else 1.0
    ra, dec = to_numbers(table[ra_name]), to_numbers(table[dec_name])
    warnings: list[str] = []
    small = not ((np.abs(ra) > 2 * np.pi + 1e-3).any() or (np.abs(dec) > np.pi / 2 + 1e-3).any())
    is_open = ra_size is None and dec_size is None and not np.isnan(ra).all()
    if is_open and small and np.nansum(np.abs(ra) + np.abs(dec)) > 0:
        unit, warnings = _unit_of_small_angles(table, ra_name, ra + 1j * dec, source)
        ra_size = RADIAN if unit == "rad" else 1.0
    common = RADIAN if (ra_size or dec_size) == RADIAN else None
    ra_size, dec_size, turn_size = (size or common for size in (ra_size, dec_size, turn_size))
    if ra_size == dec_size == RADIAN and not small:
        raise EexsimError(f"{source}: {ra_name} and {dec_name} are too large to be in radians")
    words = {None: "degrees or sexagesimal", RADIAN: "radians", 15.0: "hours", 1.0: "degrees"}
    meanings = {
        name: f"{what}, {words.get(size) or unit_of(table, name)}"
        for name, what, size in [
            (ra_name, "right ascension", ra_size),
            (dec_name, "declination", dec_size),
            (turn_name, "rotation", turn_size or 1.0),
        ]
        if name
    }
    return Angles(
        to_degrees(table[ra_name], True, ra_size),
        to_degrees(table[dec_name], False, dec_size),
        to_degrees(table[turn_name], False, turn_size) if turn_name else np.zeros(len(table)),
        meanings,
        warnings,
    )


def _unit_of_small_angles(
    table: pd.DataFrame, ra_name: str, positions: np.ndarray, source: str
) -> tuple[str, list[str]]:
    """For a log that, in degrees, would lie wholly within 7 degrees of RA 0, Dec 0."""
    doubt = f"{source}: RA and Dec could be in degrees or radians"
    if ra_name == "_ra" or find_column(table, ["expMJD"]):  # conventions of the older OpSim
        return "rad", []
    if key_of(ra_name) == "fieldra":
        return "rad", [f"{doubt}, and were read as radians. survey.angles says which."]
    if len(np.unique(positions)) <= _FEW_POINTINGS:
        return "deg", [f"{doubt}, and were read as degrees. survey.angles says which."]
    raise EexsimError(
        f"{doubt}. Say which with survey.angles, or name the column ra_deg or ra_rad."
    )


class Dropped:
    """Counts the rows that a reader leaves out, by the first reason that applies."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._counts: Counter[str] = Counter()
        self._rows = 0

    def keep(self, table: pd.DataFrame, faults: dict[str, np.ndarray]) -> np.ndarray:
        """The mask of the rows of `table` without a fault."""
        kept = np.ones(len(table), dtype=bool)
        for reason, faulty in faults.items():
            self._counts[reason] += int((kept & faulty).sum())
            kept &= ~faulty
        malformed = table.attrs.get("malformed", ())
        if malformed:
            self._counts[f"with the wrong number of cells (line {malformed[0]})"] += len(malformed)
        self._rows += len(table) + len(malformed)
        return kept

    def report(self) -> list[str]:
        """A warning if rows were left out, and an error if all were."""
        reasons = ", ".join(f"{n:,} {reason}" for reason, n in self._counts.items() if n)
        total = self._counts.total()
        if total == self._rows:
            raise EexsimError(f"{self._source}: no usable exposure ({reasons or 'no rows'})")
        return [f"{self._source}: left out {total:,} of {self._rows:,} rows: {reasons}."] * (
            total > 0
        )
