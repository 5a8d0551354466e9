"""What a survey looks like from the positions that it covers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eexsim.photometry.bands import get_band
from eexsim.surveys.log import ExposureLog
from eexsim.surveys.plans.schedule import telescope_hours
from eexsim.surveys.survey import Survey

SEASON_GAP = 40.0  # days: a longer gap lies between seasons

_CHUNK = 250
_MAX_EPOCHS = 3_000_000


@dataclass(frozen=True, eq=False)
class SurveySample:
    """Random positions on a footprint, and the nights on which each was observed.

    `positions` has `ra, dec, exposures`. `nights` has a row for each position, night and band:
    `position, night, band, exposures` and the `depth` of the night's exposures together.
    """

    positions: pd.DataFrame
    nights: pd.DataFrame

    def gaps(self, band: str | None = None) -> np.ndarray:
        """Days between a position's successive nights in one season, in `band` or in any."""
        nights = self.nights if band is None else self.nights[self.nights["band"] == band]
        gaps = np.diff(nights["night"])[np.diff(nights["position"]) == 0]
        return gaps[(gaps > 0) & (gaps <= SEASON_GAP)]

    def nightly_depths(self) -> pd.Series:
        """The median depth of a night, by band."""
        return self.nights.groupby("band", observed=True)["depth"].median()


def night_of(mjd: np.ndarray, band: np.ndarray, bands: tuple[str, ...]) -> np.ndarray:
    """Nights run from noon to noon at the site of each band."""
    longitude = np.nan_to_num([get_band(name).longitude for name in bands])
    return np.floor(mjd + longitude[band] / 360 - 0.5).astype(np.int32)


def sample_survey(survey: Survey, n: int = 2000) -> SurveySample:
    """`n` positions, or fewer where each has very many exposures. Always the same ones."""
    ra, dec = survey.draw_positions(np.random.default_rng(0), n)
    counts: list[np.ndarray] = []
    nights = []
    for first in range(0, n, _CHUNK):
        some = slice(first, first + _CHUNK)
        epochs = survey.epochs(ra[some], dec[some], survey.mjd_min, survey.mjd_max)
        counts.append(np.diff(epochs.offsets))
        exposures = {
            "position": first + np.repeat(np.arange(len(counts[-1])), counts[-1]),
            "night": night_of(epochs.mjd, epochs.band, survey.bands),
            "band": epochs.band,
            "weight": 10 ** (0.8 * epochs.depth),
        }
        groups = pd.DataFrame(exposures).groupby(["position", "night", "band"])["weight"]
        nights.append(groups.agg(exposures="size", depth="sum").reset_index())
        if sum(map(np.sum, counts)) > _MAX_EPOCHS:
            break
    table, seen = pd.concat(nights, ignore_index=True), np.concatenate(counts)
    table["depth"] = 1.25 * np.log10(table["depth"])
    table["band"] = pd.Categorical.from_codes(table["band"], pd.Index(survey.bands))
    positions = {"ra": ra[: len(seen)], "dec": dec[: len(seen)], "exposures": seen}
    return SurveySample(pd.DataFrame(positions), table)


def exposure_depths(survey: Survey) -> dict[str, np.ndarray]:
    """The depth of every exposure by band, bluest first; of many chips, their mean."""
    found: dict[str, list[np.ndarray]] = {}
    for log in survey.logs:
        for code in np.unique(log.band):
            mine = (log.band == code) & ~np.isnan(log.depth)
            chips = mine.sum(axis=1)
            mean = np.sum(log.depth, axis=1, where=mine)[chips > 0] / chips[chips > 0]
            found.setdefault(survey.bands[code], []).append(mean)
    order = sorted(found, key=lambda band: get_band(band).wave_eff)
    return {band: np.concatenate(found[band]) for band in order}


def _median(values: np.ndarray | pd.Series) -> float:
    return float(np.median(values)) if len(values) else np.nan


def _describe_log(log: ExposureLog, offsets: dict[str, float]) -> dict[str, Any]:
    described = {
        "name": log.name,
        "format": log.format,
        "is_plan": log.plan is not None,
        "camera": log.camera.name,
        "camera_area_deg2": log.camera.area,
        "n_exposures": len(log),
        "n_nights": len(np.unique(night_of(log.mjd, log.band[:, 0], log.bands))),
        "depth_offsets": offsets,
        "checksum": log.checksum,
    }
    if log.plan is None:
        return described
    hours = telescope_hours(log.plan, len(log))
    return described | {"telescope_hours": hours, "plan": log.plan.model_dump(mode="json")}


def summarise(survey: Survey, sample: SurveySample) -> dict[str, Any]:
    """The figures that `eexsim logs inspect` prints. Depths have their offsets applied."""
    depths, nightly = exposure_depths(survey), sample.nightly_depths()
    by_band = {
        band: {
            "n_exposures": len(values),
            "median_depth": _median(values),
            "median_nightly_depth": nightly.get(band, np.nan),
            "median_gap_days": _median(sample.gaps(band)),
        }
        for band, values in depths.items()
    }
    return {
        "name": survey.name,
        "is_plan": any(log.plan is not None for log in survey.logs),
        "n_exposures": sum(map(len, survey.logs)),
        "mjd_min": survey.mjd_min,
        "mjd_max": survey.mjd_max,
        "bands": list(depths),
        "area_deg2": survey.area,
        "median_exposures_per_position": _median(sample.positions["exposures"]),
        "median_gap_days": _median(sample.gaps()),
        "by_band": by_band,
        "logs": list(map(_describe_log, survey.logs, survey.depth_offsets)),
        "warnings": list(survey.warnings),
    }
