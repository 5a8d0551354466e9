"""The columns of a log under their usual names, as times, bands, depths and degrees."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular import find_column, key_of, require_column, to_mjd, to_numbers
from eexsim.surveys.settings import SurveySettings

# In order of preference; case and punctuation do not matter.
TIME = (
    *("mjd", "jd", "observationStartMJD", "expMJD", "exp_midpt_mjd", "obsmjd", "obsjd"),
    *("mjd_obs", "obs_start_mjd", "time", "date_obs", "obsdate", "datetime", "date"),
)
BAND = ("band", "filter", "filtercode", "flt", "passband", "bandpass", "physical_filter", "fid")
DEPTH = (
    *("depth", "maglim", "fiveSigmaDepth", "maglimit", "m5", "5sigma", "limmag"),
    *("limiting_mag", "limiting_magnitude", "stats_mag_lim_median"),
)
NOISE = ("skynoise", "noise")
ZERO_POINT = ("zp", "zeropoint", "zpt", "magzp")
RA = ("ra", "fieldRA", "s_ra", "ra_deg", "ra_rad", "raj2000", "right_ascension")
DEC = ("dec", "fieldDec", "s_dec", "dec_deg", "dec_rad", "dej2000", "decl", "declination")
ROTATION = ("rotSkyPos", "sky_rotation", "rotation", "position_angle")
FIELD = ("fieldid", "field")
EXPOSURE_ID = ("expid", "observationId", "obsHistID", "visit_id", "visit")
LABELS = ("scheduler_note", "note", "observation_reason", "target_name")
CHIP = ("rcid", "ccdid", "qid", "detector")
KNOWN = (
    *(*TIME, *BAND, *DEPTH, *NOISE, *ZERO_POINT, *RA, *DEC, *ROTATION, *FIELD),
    *(*EXPOSURE_ID, *LABELS, *CHIP, "infobits"),
)

_DEPTH_RANGE = (5.0, 35.0)
_ZTF_FILTER_IDS = {"1": "ztfg", "2": "ztfr", "3": "ztfi"}
_FEW_POINTINGS = 3


def numbers(table: pd.DataFrame, aliases: tuple[str, ...]) -> np.ndarray | None:
    """The first of these columns that the table has, as floats."""
    column = find_column(table, aliases)
    return None if column is None else to_numbers(table[column])


def times(table: pd.DataFrame, source: str) -> np.ndarray:
    """MJD, from MJD, JD or dates."""
    return to_mjd(table[require_column(table, TIME, "time", source)], source)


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
    require_column(table, (*DEPTH[:4], *NOISE, *DEPTH[4:]), "depth or sky noise", source)
    depth, noise = numbers(table, DEPTH), numbers(table, NOISE)
    if depth is None:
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


def angles(
    table: pd.DataFrame, settings: SurveySettings, source: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """RA, Dec and rotation in degrees, and a warning if their unit was a guess."""
    ra_name = require_column(table, RA, "RA", source)
    dec_name = require_column(table, DEC, "Dec", source)
    ra, dec = to_numbers(table[ra_name]), to_numbers(table[dec_name])
    warnings: list[str] = []
    rotation = numbers(table, ROTATION)
    rotation = np.zeros(len(table)) if rotation is None else rotation
    if np.isnan(ra).all() and np.isnan(dec).all():
        return 15 * _sexagesimal(table[ra_name]), _sexagesimal(table[dec_name]), rotation, []

    header = f"{ra_name} {table.attrs.get('units', {}).get(ra_name, '')}".lower()
    stated = re.search(r"deg|rad|hour", header)
    unit = settings.angles[:3] if settings.angles != "auto" else stated[0] if stated else None
    small = not ((np.abs(ra) > 2 * np.pi + 1e-3).any() or (np.abs(dec) > np.pi / 2 + 1e-3).any())
    if unit is None and small and np.nansum(np.abs(ra) + np.abs(dec)) > 0:
        unit, warnings = _unit_of_small_angles(table, ra_name, ra + 1j * dec, source)
    if unit == "rad" and not small:
        raise EexsimError(f"{source}: {ra_name} and {dec_name} are too large to be in radians")
    if unit == "rad":
        ra, dec, rotation = np.degrees([ra, dec, rotation])
    return ra * (15 if unit == "hour" else 1), dec, rotation, warnings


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


def _sexagesimal(column: pd.Series) -> np.ndarray:
    pattern = r"^\s*([-+\u2212]?)(\d+)[:hd\xb0 ] ?(\d+)[:m' ] ?(\d+\.?\d*)"
    parts = column.astype(str).astype(object).str.extract(pattern)
    size = parts[[1, 2, 3]].astype(float).to_numpy() @ [1, 1 / 60, 1 / 3600]
    return np.where(parts[0].isin(["-", "\u2212"]), -size, size)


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
