"""ZTF logs with one row per quadrant: DR2's observing_logs.parquet and IRSA's exposure table."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular import find_column, require_column, to_numbers
from eexsim.surveys.camera import ztf_camera
from eexsim.surveys.filters import band_of
from eexsim.surveys.log import ExposureLog
from eexsim.surveys.readers import columns
from eexsim.surveys.settings import SurveySettings
from eexsim.surveys.ztf import DEPTH_CORRECTIONS, field_centres, ztf_fields

_QUADRANTS = 64
_TICKS_PER_DAY = 86_400


def has_quadrants(table: pd.DataFrame) -> bool:
    """Whether rows are parts of ZTF's focal plane."""
    return find_column(table, ["rcid", "ccdid"]) is not None


def read_quadrants(
    batches: Iterable[pd.DataFrame], settings: SurveySettings, source: str
) -> ExposureLog:
    """One exposure per pointing, with a depth for each quadrant that has a good image.

    Images with `infobits` set are left out, as in DR2's light curves. Batches are reduced to
    24 bytes a row as they come.
    """
    dropped, bands = columns.Dropped(source), list(DEPTH_CORRECTIONS)
    parts, is_real, per_row, reading = [], False, 1, ""
    own = dict.fromkeys((*columns.FIELD, "rcid", "ccdid", "qid"), "field and quadrant")
    for table in batches:
        parts.append(_usable_rows(table, bands, dropped, settings, source))
        reading = reading or columns.reading(table, source, "a ZTF log", own).describe(12)
        is_real = find_column(table, ["maglimit", "infobits"]) is not None
        per_row = 1 if find_column(table, ["rcid", "qid"]) else 4
    warnings = dropped.report()

    firsts = pd.concat(part.drop_duplicates("key") for part in parts).drop_duplicates("key")
    exposures = pd.Index(firsts["key"])
    depth = np.full((len(firsts), _QUADRANTS), np.nan, np.float32)
    for part in parts:
        rows = exposures.get_indexer(part["key"])
        for quadrant in range(per_row):
            depth[rows, part["rcid"] + quadrant] = part["depth"]
    if repeats := sum(map(len, parts)) - np.count_nonzero(~np.isnan(depth)) // per_row:
        warnings.append(f"{source}: {repeats:,} rows repeat a quadrant's image, and count once.")
    used, band = np.unique(firsts["band"], return_inverse=True)
    ra, dec = field_centres(firsts["field"].to_numpy())
    return ExposureLog(
        *(source, ztf_camera(), firsts["mjd"].to_numpy(), ra, dec, np.zeros(len(ra))),
        band=band.astype(np.int16)[:, None],
        depth=depth,
        bands=tuple(bands[code] for code in used),
        format="ZTF log by quadrant",
        reading=reading,
        corrections=DEPTH_CORRECTIONS if is_real else {},
        warnings=tuple(warnings),
    )


def _usable_rows(
    table: pd.DataFrame,
    bands: list[str],
    dropped: columns.Dropped,
    settings: SurveySettings,
    source: str,
) -> pd.DataFrame:
    """Adds to `bands` those that it meets."""
    mjd, depth = columns.times(table, source).mjd, columns.depths(table, settings, source)
    field = to_numbers(table[require_column(table, columns.FIELD, "ZTF field", source)])
    codes, labels = columns.filter_labels(table, source)
    names = [band_of(settings.band_names.get(label, label), "ztf", source) for label in labels]
    bands.extend(name for name in dict.fromkeys(names) if name not in bands)
    rcid, infobits = _rcid(table, source), columns.numbers(table, ("infobits",))
    faults = {
        "without a time": np.isnan(mjd),
        "off the ZTF field grid": ~pd.Index(field).isin(ztf_fields().index),
        "without a quadrant from 0 to 63": ~((rcid >= 0) & (rcid < _QUADRANTS)),
        "without a filter": codes < 0,
        "flagged in infobits": np.zeros(len(table), bool) if infobits is None else infobits > 0,
        "without a depth between 5 and 35 mag": np.isnan(depth),
    }
    kept = dropped.keep(table, faults)
    band = np.array([bands.index(name) for name in names], np.int8)[codes[kept]]
    # Times may be single precision, good to minutes, so the exposure's number is the better key.
    number = columns.numbers(table, columns.EXPOSURE_ID)
    moment = np.round(mjd * _TICKS_PER_DAY)
    moment = moment if number is None else np.where(np.isnan(number), moment, number)
    field = field[kept].astype(np.int16)
    return pd.DataFrame(
        {
            "key": moment[kept].astype(np.int64) << 18 | field.astype(np.int64) << 7 | band,
            "mjd": mjd[kept],
            "field": field,
            "band": band,
            "rcid": rcid[kept].astype(np.int8),
            "depth": depth[kept].astype(np.float32),
        }
    )


def _rcid(table: pd.DataFrame, source: str) -> np.ndarray:
    """Of a table by CCD, the first of each CCD's four."""
    rcid, ccd, qid = (columns.numbers(table, (name,)) for name in ("rcid", "ccdid", "qid"))
    if rcid is not None:
        return rcid
    if ccd is None or (qid is not None and (qid == 0).any()):
        raise EexsimError(f"{source}: give rcid (0 to 63), or ccdid (1 to 16) and qid (1 to 4)")
    return 4 * (ccd - 1) + (0 if qid is None else qid - 1)
