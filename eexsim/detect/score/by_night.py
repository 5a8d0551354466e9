"""The score as it stood at the end of each night, from the exposures taken by then."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.core.cosmology import Cosmology
from eexsim.detect.cuts.selection import MAX_REDSHIFT
from eexsim.detect.nightly import NightlyMeans
from eexsim.detect.prepare import prepare
from eexsim.detect.score.drift import drifts, without_drift
from eexsim.detect.score.evidence import MEMORY, weigh_evidence
from eexsim.detect.settings import DetectorSettings
from eexsim.photometry.lightcurves import LightCurves

# Up to this many detections are forgotten once so many days and rows pass without another.
_STRAY_DETECTIONS, _QUIET_DAYS, _QUIET_ROWS = 3, 5.0, 3
_ESTABLISHED = 8  # detections in a row, after which the supernova is never taken for a new one
_DRIFT_MEMORY = 30.0  # days: from older nights the score would take a level that no longer holds
_MAX_ROWS = 2_000_000  # exposures copied at a time


def score_by_night(
    lightcurves: LightCurves,
    settings: DetectorSettings | None = None,
    cosmology: Cosmology | None = None,
) -> pd.DataFrame:
    """One row for each night from a supernova's first detection to `score.trigger_days` later.

    No row depends on a later exposure: there is no fitted maximum and no cut. A supernova without
    a redshift or a detection has no rows. The index is the supernova's place in `lightcurves`.

    Columns: `name`; `mjd` of the night's last exposure; `t_first` (MJD) and `age` (rest-frame days
    since it); `score`, `alert` and `score_peak_share`.
    """
    settings, cosmology = settings or DetectorSettings(), cosmology or Cosmology()
    nightly = prepare(lightcurves, settings)
    nightly = without_drift(nightly, settings.score.trigger_snr, as_of_last_night=False)
    owner, night_end = _candidate_nights(nightly, settings)
    n_parts = 1 + lightcurves.n_points[owner].sum() // _MAX_ROWS
    parts = np.array_split(np.arange(len(owner)), n_parts)
    table = pd.concat(
        _score_nights(lightcurves, owner[part], night_end[part], settings, cosmology)
        for part in parts
    )
    # Two telescopes' nights may end with the same exposure.
    return table[~pd.MultiIndex.from_arrays([table.index, table["mjd"]]).duplicated()]


def _candidate_nights(
    nightly: NightlyMeans, settings: DetectorSettings
) -> tuple[np.ndarray, np.ndarray]:
    """The supernova and the end of each night that follows a detection closely enough."""
    own, owner = settings.score, nightly.owner
    detected, place = nightly.snr >= own.trigger_snr, np.arange(len(owner))
    latest = np.maximum.accumulate(np.where(detected, place, 0))
    since = (nightly.mjd - nightly.mjd[latest]) / (1 + np.abs(nightly.z[owner]))
    follows = (owner[latest] == owner) & detected[latest]
    has_redshift = (nightly.z > 0) & (nightly.z <= MAX_REDSHIFT)
    run_start = np.maximum.accumulate(np.where(detected, nightly.offsets[owner], place + 1))
    established = nightly.smallest(nightly.mjd, place - run_start + 1 >= _ESTABLISHED)
    old = nightly.days_since(established) > own.trigger_days
    rows = follows & (since <= own.trigger_days) & ~old & has_redshift[owner]
    nights = np.unique(np.column_stack([owner, nightly.night_start + 1])[rows], axis=0)
    return nights[:, 0].astype(np.int64), nights[:, 1]


def _score_nights(
    lightcurves: LightCurves,
    owner: np.ndarray,
    night_end: np.ndarray,
    settings: DetectorSettings,
    cosmology: Cosmology,
) -> pd.DataFrame:
    """Copy each light curve as it stood at `night_end`, and score the young ones."""
    copies = lightcurves.take(owner)
    z = copies.meta["z"].to_numpy(dtype=float)
    days = (copies.mjd - night_end[copies.owner]) / (1 + z[copies.owner])
    copies = copies.keep_rows((days > -MEMORY - 1) & (days < 0))
    now = copies.mjd[copies.offsets[1:] - 1]
    nightly = prepare(copies, settings)
    nightly = nightly.keep_rows(nightly.days_since(now) > -MEMORY)
    nightly = without_drift(nightly, settings.score.trigger_snr, as_of_last_night=True)
    nightly = nightly.keep_rows(~drifts(nightly) | (nightly.days_since(now) > -_DRIFT_MEMORY))
    t_first = _first_detection(nightly, now, settings.score.trigger_snr)
    age = np.maximum(now - t_first, 0) / (1 + z)
    young = np.flatnonzero(age <= settings.score.trigger_days)

    meta = copies.meta.iloc[young]
    calibrated = meta["calibrated"].ne(False).to_numpy(bool) if "calibrated" in meta else True
    distance_modulus = np.where(calibrated, cosmology.distance_modulus(z[young]), np.nan)
    evidence = weigh_evidence(nightly.take(young), now[young], distance_modulus)
    columns = {
        "name": meta["name"].array,
        "mjd": now[young],
        "t_first": t_first[young],
        "age": age[young],
        "score": evidence.score,
        "alert": evidence.score >= settings.score.trigger_threshold,
        "score_peak_share": evidence.peak_share,
    }
    return pd.DataFrame(columns, index=owner[young])


def _first_detection(nightly: NightlyMeans, now: np.ndarray, snr: float) -> np.ndarray:
    """The MJD of the first detection that later nights have not shown to be a stray; or NaN."""
    detected = nightly.snr >= snr
    rows = np.flatnonzero(detected)
    owner = nightly.owner[rows]
    is_last = np.diff(owner, append=-1) != 0
    next_row = np.where(is_last, nightly.offsets[owner + 1], np.roll(rows, -1))
    next_mjd = np.where(is_last, now[owner], np.roll(nightly.mjd[rows], -1))
    stray = np.zeros(len(detected), dtype=bool)
    stray[rows] = (
        (np.arange(len(rows)) - np.searchsorted(owner, owner) < _STRAY_DETECTIONS)
        & (next_row - rows > _QUIET_ROWS)
        & (next_mjd - nightly.mjd[rows] > _QUIET_DAYS * (1 + nightly.z[owner]))
    )
    forgotten = nightly.mjd <= nightly.largest(nightly.mjd, stray)[nightly.owner]
    return nightly.smallest(nightly.mjd, detected & ~forgotten)
