"""Which of a user's supernovae count, and why the others do not."""

from __future__ import annotations

import itertools
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.config import Config
from eexsim.core.errors import EexsimError, Routine, first_few
from eexsim.detect.prepare import reddening
from eexsim.marks import REJECTED
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.readers import input_files
from eexsim.photometry.readers.transient_types import is_other_type
from eexsim.rise.brightness import rest_frame_peak
from eexsim.rise.locate import OPTICAL, locate
from eexsim.rise.plausibility import DOUBTS, implausibility
from eexsim.rise.prepare import PreparedSupernova
from eexsim.rise.selection import USED, WAVELENGTHS, select
from eexsim.rise.visits import Visits, collect_visits

REASONS = {
    "unreadable": "no photometry could be read",
    "no_redshift": "no redshift",
    "above_z_max": "beyond the redshift limit",
    "not_type_ia": "of another type, says the catalogue",
    "detections_only": "detections only, which would favour supernovae that are bright early",
    "no_bands": f"no band from {OPTICAL:.0f} to {WAVELENGTHS[1]:.0f} A in the rest frame",
    "no_peak": "no measured peak",
    "no_early_data": "no data near the explosion",
    **DOUBTS,
    REJECTED: "rejected in your marks",
}
FEWEST = 5
_MOSTLY_FORCED = 0.75  # of a sample's light curves have a non-detection
_FEW_FAINT, _ENOUGH_ROWS = 0.02, 100  # a band with fewer faint rows than this lists only detections
_WELL_DETECTED = 12.0  # the S/N at a peak whose upper half no cut at 5 sigma touches


@dataclass(frozen=True, eq=False)
class CensusSample:
    """Every input supernova's fate, and the ones that count.

    Attributes:
        meta: The catalogue, with `sample`, `status` and `has_distance`, and every `mwebv`.
        curves: Every input, as it was read.
        prepared: Those whose status is `USED`, in order.
    """

    meta: pd.DataFrame
    curves: LightCurves
    prepared: list[PreparedSupernova]
    warnings: tuple[str, ...]

    @property
    def used(self) -> pd.DataFrame:
        """The rows of `meta` that belong to `prepared`."""
        return self.meta[self.meta["status"] == USED]

    def without(self, rejected: np.ndarray) -> CensusSample:
        """The same, where the rows in a mask no longer count. The noise stays as it was learned."""
        counted = (self.meta["status"] == USED).to_numpy()
        meta = self.meta.assign(status=self.meta["status"].mask(counted & rejected, REJECTED))
        kept = list(itertools.compress(self.prepared, ~rejected[counted]))
        if len(kept) < FEWEST:
            raise EexsimError(_too_few(meta, len(kept)))
        return replace(self, meta=meta, prepared=kept)


def name_samples(curves: LightCurves, sources: Any) -> pd.Series:
    """The catalogue's column `sample`; else the folder that was given, of several."""
    given = sources if isinstance(sources, list | tuple) else [sources]
    paths = [Path(path) for path in given if isinstance(path, str | os.PathLike)]
    folders = [path for path in paths if not path.expanduser().is_file()]
    names = [Path(os.path.abspath(path)).name for path in folders]  # noqa: PTH100 (keeps links)
    names = names if len(set(names)) == len(names) else [str(path) for path in folders]
    by_file = {
        str(file): name
        for folder, name in zip(folders, names, strict=True)
        for file in input_files(folder)
    }
    files = curves.meta.get("source", pd.Series("", curves.meta.index)).fillna("")
    labels = files.map(lambda text: by_file.get(text.split("; ")[0], "other" if folders else "all"))
    if "sample" in curves.meta:
        labels = curves.meta["sample"].astype(object).where(curves.meta["sample"].notna(), labels)
    return labels.astype(str)


def choose(
    curves: LightCurves, samples: pd.Series, z_max: float | None, config: Config
) -> CensusSample:
    """Give every supernova a status, and prepare those that count."""
    meta = curves.meta.assign(sample=samples)
    status = np.full(len(meta), USED, dtype=object)

    def reject(which: Any, reason: str) -> None:
        status[np.asarray(which, dtype=bool) & (status == USED)] = reason

    z = meta["z"].to_numpy(dtype=float, na_value=np.nan)
    reject(curves.n_points == 0, "unreadable")
    reject(~(z > 0), "no_redshift")
    reject(z > (z_max or np.inf), "above_z_max")
    if "type" in meta:
        reject(meta["type"].map(is_other_type), "not_type_ia")
    faint = curves.is_limit | (curves.flux < 2 * curves.fluxerr)
    reject(_detections_only(curves, faint, samples, status == USED), "detections_only")
    censored, alive = _censored_bands(curves, faint, samples), np.flatnonzero(status == USED)
    names, everyone = list(samples.iloc[alive]), collect_visits(curves, WAVELENGTHS)
    visits = [
        _uncensored(everyone[i], censored[name]) for i, name in zip(alive, names, strict=True)
    ]
    found = select(visits, config.input.limit_sigma, names)
    status[alive] = found.status
    mwebv = np.nan_to_num(reddening(curves))
    has_distance = ~meta.get("calibrated", pd.Series(True, meta.index)).eq(False).fillna(False)
    meta = meta.assign(mwebv=mwebv, has_distance=has_distance.astype(bool))
    for k, own in found.used.items():
        status[alive[k]] = _doubt(own, mwebv[alive[k]], has_distance.iat[alive[k]], config) or USED
    kept = [own for k, own in found.used.items() if status[alive[k]] == USED]
    meta = meta.assign(status=status)
    if len(kept) < FEWEST:
        raise EexsimError(_too_few(meta, len(kept)))
    return CensusSample(meta, curves, kept, (*_warnings(meta), *_notes(censored)))


def _doubt(prepared: PreparedSupernova, mwebv: float, has_distance: bool, config: Config) -> str:
    """Why it can be no Type Ia, if so. A photometric redshift gives no distance."""
    at_location = np.append(prepared.core, np.zeros(len(prepared.window.start)))
    magnitude, colour = rest_frame_peak(prepared.window, at_location, mwebv, config.cosmology)
    return implausibility(prepared.window, magnitude if has_distance else np.nan, colour)


def _detections_only(
    curves: LightCurves, faint: np.ndarray, samples: pd.Series, alive: np.ndarray
) -> np.ndarray:
    """In forced photometry a few light curves lack non-detections because they start late."""
    has_faint = pd.Series(np.bincount(curves.owner[faint], minlength=len(curves)) > 0)
    share = has_faint.astype(float).where(alive).groupby(samples.to_numpy()).transform("mean")
    return (~has_faint & (share < _MOSTLY_FORCED)).to_numpy()


def _censored_bands(
    curves: LightCurves, faint: np.ndarray, samples: pd.Series
) -> defaultdict[str, list[str]]:
    """By sample, the bands that list only detections. Their early points are the bright ones."""
    codes, names = pd.factorize(samples)
    rows = pd.Series(faint).groupby([codes[curves.owner], curves.band]).agg(["mean", "size"])
    censored = defaultdict(list)
    for sample, band in rows.index[(rows["mean"] < _FEW_FAINT) & (rows["size"] >= _ENOUGH_ROWS)]:
        censored[names[sample]].append(curves.bands[band])
    return censored


def _uncensored(visits: Visits | None, bands: Sequence[str]) -> Visits | None:
    """Bands that list only detections keep the visits that they could not have missed."""
    if visits is None or not set(bands) & set(visits.bands) or not (place := locate(visits)):
        return visits
    bright = place.amplitude[visits.channel] > _WELL_DETECTED * visits.error
    kept = ~np.isin(visits.bands, bands)[visits.channel] | (bright & (visits.day > place.half))
    return visits.keep(kept) if kept.any() else None


def _notes(censored: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for sample, bands in censored.items():
        if bands:
            yield Routine(
                f"In {', '.join(bands)}, the sample {sample} lists only detections, which favour "
                "supernovae that are bright early. Those bands count only near the peak."
            )


def count_reasons(status: Sequence[str] | pd.Series) -> str:
    """Such as `12 with no measured peak`, for every reason that applies."""
    counts = pd.Series(status).value_counts()
    return "; ".join(
        f"{counts[key]} {key} ({text})" for key, text in REASONS.items() if key in counts
    )


def _too_few(meta: pd.DataFrame, n: int) -> str:
    cures = {
        "no_redshift": " Give redshifts with --catalog.",
        "detections_only": " Use forced photometry, or add the upper limits before discovery.",
        "above_z_max": " Raise --z-max.",
    }
    left_out = count_reasons(meta["status"])
    return (
        f"a census needs {FEWEST} supernovae with a peak and data near their explosion, and has "
        f"{n} of {len(meta)}. {f'Left out: {left_out}.' if left_out else ''}"
        + "".join(cure for key, cure in cures.items() if (meta["status"] == key).any())
        + " For single supernovae, use eexsim fit."
    )


def _warnings(meta: pd.DataFrame) -> tuple[str, ...]:
    """Of supernovae that are left out for a reason that the user can mend or should see."""
    names = meta.groupby("status")["name"].agg(list)
    return tuple(
        f"{len(names[key])} left out: {REASONS[key]} ({first_few(names[key])})."
        for key in (
            "no_redshift",
            "not_type_ia",
            "detections_only",
            "no_bands",
            *DOUBTS,
        )
        if key in names
    )
