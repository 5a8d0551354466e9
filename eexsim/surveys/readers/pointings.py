"""Tables with one row per exposure: OpSim, Rubin visits, skysurvey, simsurvey and plain ones."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular import find_column
from eexsim.core.tabular.times import Times
from eexsim.core.tabular.units import unit_of
from eexsim.photometry.bands import LATEST_EDITION
from eexsim.surveys.camera import NAMED_CAMERAS, Camera, get_camera
from eexsim.surveys.filters import band_of, full_band
from eexsim.surveys.index import unit_vectors
from eexsim.surveys.log import ExposureLog
from eexsim.surveys.readers import columns
from eexsim.surveys.readers.deep_fields import is_deep
from eexsim.surveys.settings import SurveySettings
from eexsim.surveys.ztf import DEPTH_CORRECTIONS, field_centres, ztf_fields

_RUBIN_COLUMNS = ("observationStartMJD", "exp_midpt_mjd", "rotSkyPos", "obsHistID", "expMJD")
_COMCAM_MJD = (60_607, 60_657)
_FORMATS = {
    "OpSim": ("fiveSigmaDepth",),
    "Rubin visit table": ("exp_midpt_mjd",),
    "skysurvey plan": ("mjd", "skynoise", "gain"),
    "simsurvey plan": ("time", "skynoise", "comment"),
    "plain table": (),
}


def read_pointings(
    table: pd.DataFrame, settings: SurveySettings, source: str, edition: int = LATEST_EDITION
) -> ExposureLog:
    """The log in `table`, with a warning for every row left out and every guess made."""
    times, depth = columns.times(table, source), columns.depths(table, settings, source)
    mjd = times.mjd
    codes, labels = columns.filter_labels(table, source)
    labels = [settings.band_names.get(label, label) for label in labels]
    ra, dec, rotation, meanings, warnings = _positions(table, labels, settings, source)
    warnings += [f"{source}: {times.caveat}."] * bool(times.caveat)
    if find_column(table, ["detector"]):
        ra, dec, depth = _mean_of_detectors(mjd, ra, dec, depth)
        warnings.append(f"{source}: each visit has the median depth of its detectors.")

    dropped = columns.Dropped(source)
    faults = {
        "without a time": np.isnan(mjd),
        "without a position": ~((np.abs(ra) <= 360) & (np.abs(dec) <= 90)),
        "without a filter": codes < 0,
        "without a depth between 5 and 35 mag": np.isnan(depth),
    }
    if (infobits := columns.numbers(table, ("infobits",))) is not None:
        faults["flagged in infobits"] = infobits > 0
    faults["that repeat an exposure"] = _repeats(table, mjd, np.any([*faults.values()], axis=0))
    is_older = edition == 1  # a campaign of the first release keeps its exposures
    if not is_older:
        faults["that repeat another row"] = _copies(mjd, ra, dec, codes, depth)
    kept = dropped.keep(table, faults)
    warnings += dropped.report()
    if (unturned := ~np.isfinite(rotation))[kept].any():
        warnings.append(
            f"{source}: {unturned[kept].sum():,} exposures have no rotation; 0 is used."
        )

    instrument, guess = _instrument(table, labels, ra[kept], dec[kept], settings, source)
    used, band = np.unique(codes[kept], return_inverse=True)
    names = [band_of(labels[code], instrument, source) for code in used]
    bands = tuple(dict.fromkeys(names))
    if instrument == "lsst" and not (settings.camera or is_older) and _is_comcam(table, mjd[kept]):
        instrument = "comcam"
    format = next(k for k, v in _FORMATS.items() if all(find_column(table, [c]) for c in v))
    meanings |= {"detector": "averaged over"}
    log = ExposureLog(
        name=source,
        camera=_camera(instrument, settings, source),
        mjd=mjd[kept],
        ra=ra[kept] % 360,
        dec=dec[kept],
        rotation=np.where(unturned, 0.0, rotation)[kept],
        band=np.array([bands.index(name) for name in names], np.int16)[band, None],
        depth=depth[kept, None],
        bands=bands,
        format=format,
        checksum="corrected" if _was_misread(table, times, meanings) else "",
        reading=columns.reading(table, source, f"a log ({format})", meanings).describe(12),
        corrections=DEPTH_CORRECTIONS if _is_real_ztf(table, ra[kept], dec[kept]) else {},
        warnings=(*warnings, *guess),
    )
    if settings.visits == "all":
        return log
    chosen = is_deep(table[kept], log.ra, log.dec) == (settings.visits == "deep")
    if not chosen.any():
        raise EexsimError(f"{source}: none of its visits is {settings.visits} (survey.visits)")
    return log.select(chosen)


def _positions(
    table: pd.DataFrame, labels: list[str], settings: SurveySettings, source: str
) -> columns.Angles:
    field = columns.numbers(table, columns.FIELD)
    is_ztf = settings.camera == "ztf" or {*map(full_band, labels)} <= {*DEPTH_CORRECTIONS}
    if find_column(table, columns.RA) is None and field is not None and is_ztf:
        meanings = dict.fromkeys(columns.FIELD, "ZTF field")
        return columns.Angles(*field_centres(field), np.zeros(len(table)), meanings, [])
    return columns.angles(table, settings, source)


def _mean_of_detectors(
    mjd: np.ndarray, ra: np.ndarray, dec: np.ndarray, depth: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's visit centre and median depth, where a visit has a row for each detector."""
    x, y, z = pd.DataFrame(unit_vectors(ra, dec)).groupby(mjd).transform("mean").to_numpy().T
    depth = pd.Series(depth).groupby(mjd).transform("median").to_numpy()
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y))), depth


def _repeats(table: pd.DataFrame, mjd: np.ndarray, unusable: np.ndarray) -> np.ndarray:
    """Older OpSim runs list a visit once for each proposal that it serves."""
    key = pd.DataFrame({"mjd": np.where(unusable, np.nan, mjd)})
    if find_column(table, ["detector"]):
        return key.duplicated().to_numpy()
    if number := find_column(table, columns.EXPOSURE_ID):
        repeated = key.assign(number=table[number].to_numpy()).duplicated()
        return repeated.to_numpy() & table[number].notna().to_numpy()
    return np.zeros(len(table), dtype=bool)


def _was_misread(table: pd.DataFrame, times: Times, angles: dict[str, str]) -> bool:
    """Whether the first release passed over a stated significance, clock time, offset or unit.

    The checksum then differs, so that a campaign made from the misreading is not continued.
    """
    in_hours = [f"{x} {unit_of(table, x)}" for x, meaning in angles.items() if "hours" in meaning]
    return (
        columns.depth_column(table)[1] != 5
        or len(times.meanings) > 1
        or any(" - " in meaning for meaning in times.meanings.values())
        or any("hour" not in header.lower() for header in in_hours)
    )


def _copies(mjd: np.ndarray, *values: np.ndarray) -> np.ndarray:
    """Rows that say all the same as an earlier one. Whole days may hide two real exposures."""
    if not (mjd % 1 > 0).any() or (np.diff(mjd) > 0).all():
        return np.zeros(len(mjd), dtype=bool)
    return pd.DataFrame(dict(enumerate((mjd, *values)))).duplicated().to_numpy()


def _is_comcam(table: pd.DataFrame, mjd: np.ndarray) -> bool:
    """Rubin's visits on the sky in late 2024, which are Data Preview 1, were ComCam's."""
    on_sky = find_column(table, ["exp_midpt_mjd", "obs_start_mjd"])
    return bool(on_sky and _COMCAM_MJD[0] <= mjd.min() and mjd.max() <= _COMCAM_MJD[1])


def _instrument(
    table: pd.DataFrame,
    labels: list[str],
    ra: np.ndarray,
    dec: np.ndarray,
    settings: SurveySettings,
    source: str,
) -> tuple[str, list[str]]:
    """Whose camera and filters the log means, and a warning if nothing in it says so."""
    if (camera := (settings.camera or "").lower()) in NAMED_CAMERAS:
        return "lsst" if camera == "comcam" else camera, []
    if named := {band[:-1] for band in map(full_band, labels) if band}:
        return named.pop() if len(named) == 1 else "", []
    if _on_ztf_grid(ra, dec):
        return "ztf", []
    if find_column(table, _RUBIN_COLUMNS):
        return "lsst", []
    guess = "ztf" if all(label[0].lower() in "gri" for label in labels) else "lsst"
    assumed = "filters" if camera else "filters and camera"
    return guess, [
        f"{source} names no instrument, so {guess.upper()}'s {assumed} stand in. "
        "Set survey.camera and survey.band_names if that is wrong."
    ]


def _on_ztf_grid(ra: np.ndarray, dec: np.ndarray) -> bool:
    step = max(len(ra) // 200, 1)
    cosines = unit_vectors(ra[::step], dec[::step]) @ unit_vectors(*ztf_fields().to_numpy().T).T
    return bool(np.mean(cosines.max(axis=1) > np.cos(np.radians(0.05))) > 0.9)


def _camera(instrument: str, settings: SurveySettings, source: str) -> Camera:
    if not settings.camera and instrument not in NAMED_CAMERAS:
        raise EexsimError(
            f"{source}: its filters do not tell the camera. Set survey.camera to ztf, lsst, a "
            "size in degrees such as 3x2, or an area such as circle:9.6."
        )
    camera = get_camera(settings.camera or instrument)
    if camera.bands:  # a row has one filter, so it stands for one quadrant
        width, height = camera.tile
        return get_camera(f"{width / 2:.3f}x{height / 2:.3f}")
    return camera


def _is_real_ztf(table: pd.DataFrame, ra: np.ndarray, dec: np.ndarray) -> bool:
    """The layout in which the real log is passed around, or the pipeline's own quality bits."""
    return ("_ra" in table or bool(find_column(table, ["infobits"]))) and _on_ztf_grid(ra, dec)
