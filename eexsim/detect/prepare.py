"""From exposures to nightly means: error floors first, then weighted means, then dust."""

from __future__ import annotations

import numpy as np

from eexsim.core.kernels import kernel
from eexsim.detect.nightly import NightlyMeans
from eexsim.detect.settings import DetectorSettings
from eexsim.models.synthesis import read_only
from eexsim.photometry.bands import get_band
from eexsim.photometry.dust import band_transmission, extinction_per_ebv, milky_way_ebv
from eexsim.photometry.lightcurves import LightCurves

_SLOTS = 48  # of the day, in which exposures are tallied to find the daytime
_DAYLIGHT = 5  # slots on either side of noon in which no telescope on the ground observes


def prepare(lightcurves: LightCurves, settings: DetectorSettings) -> NightlyMeans:
    """The nightly means on which every later step works."""
    lightcurves = lightcurves.on_one_scale()
    bands = [get_band(name, lightcurves.edition) for name in lightcurves.bands]
    floors = [settings.error_floors.get(b.name, settings.default_error_floor) for b in bands]
    offsets, mjd, night_start, band, flux, fluxerr, is_limit, chip = _average_nights(
        read_only(lightcurves.offsets, np.int64),
        read_only(lightcurves.mjd, np.float64),
        read_only(lightcurves.band, np.int16),
        read_only(lightcurves.flux, np.float64),
        read_only(lightcurves.fluxerr, np.float64),
        read_only(lightcurves.is_limit, np.bool_),
        read_only(lightcurves.chip, np.int32),
        np.array(floors, dtype=float),
        _night_starts(lightcurves, settings.night_start),
    )
    mwebv = np.nan_to_num(reddening(lightcurves)) * settings.correct_milky_way
    transmission = np.ones((len(mwebv), len(bands)))
    for column, each in enumerate(bands):
        if lightcurves.edition < 3:  # a stored campaign's new rows must match its old ones
            transmission[:, column] = 10 ** (-0.4 * mwebv * extinction_per_ebv(each.wave_eff)[0])
        else:
            transmission[:, column] = band_transmission(each, mwebv)
    dimming = transmission[np.repeat(np.arange(len(mwebv)), np.diff(offsets)), band]
    return NightlyMeans(
        bands=lightcurves.bands,
        z=lightcurves.meta["z"].to_numpy(dtype=float, na_value=np.nan, copy=True),
        mwebv=mwebv,
        transmission=transmission,
        offsets=offsets,
        mjd=mjd,
        night_start=night_start,
        band=band,
        flux=flux / dimming,
        fluxerr=fluxerr / dimming,
        is_limit=is_limit,
        chip=chip,
        edition=lightcurves.edition,
    )


def reddening(lightcurves: LightCurves) -> np.ndarray:
    """The catalogue's E(B-V), else the map's, else NaN."""
    mwebv, ra, dec = (
        lightcurves.meta[key].to_numpy(dtype=float, na_value=np.nan, copy=True)
        for key in ("mwebv", "ra", "dec")
    )
    from_map = np.isnan(mwebv) & np.isfinite(ra) & (np.abs(dec) <= 90)
    if from_map.any():
        mwebv[from_map] = milky_way_ebv(ra[from_map], dec[from_map])
    return mwebv


def _night_starts(lightcurves: LightCurves, fixed: float | None) -> np.ndarray:
    """(supernovae, bands) fraction of the MJD at which a night starts."""
    if fixed is not None:
        return np.full((len(lightcurves), len(lightcurves.bands)), fixed)
    longitudes = [get_band(name).longitude for name in lightcurves.bands]
    noon = (0.5 - np.array(longitudes, dtype=float) / 360) % 1
    sites = [
        name[:-1] if np.isnan(n) else n for name, n in zip(lightcurves.bands, noon, strict=True)
    ]
    return _find_daytime(
        read_only(lightcurves.offsets, np.int64),
        read_only(lightcurves.mjd, np.float64),
        read_only(lightcurves.band, np.int16),
        np.array([sites.index(site) for site in sites], dtype=np.int64),
        noon,
    )


@kernel()
def _find_daytime(
    offsets: np.ndarray, mjd: np.ndarray, band: np.ndarray, site: np.ndarray, noon: np.ndarray
) -> np.ndarray:
    """Local noon; or the widest daily gap, if the site is unknown or the times contradict it."""
    starts = np.zeros((len(offsets) - 1, len(noon)))
    busy = np.zeros((len(noon), _SLOTS), dtype=np.bool_)
    for i in range(len(starts)):
        busy[:] = False
        for j in range(offsets[i], offsets[i + 1]):
            busy[site[band[j]], min(int((mjd[j] - np.floor(mjd[j])) * _SLOTS), _SLOTS - 1)] = True
        for b in range(len(noon)):
            slots = busy[site[b]]
            trusted = not np.isnan(noon[b])
            if trusted:
                for step in range(-_DAYLIGHT, _DAYLIGHT + 1):
                    trusted &= not slots[(int(noon[b] * _SLOTS) + step) % _SLOTS]
            if trusted:
                starts[i, b] = noon[b]
                continue
            widest, gap = _DAYLIGHT, 0  # without such a gap, as from space, days start at 0 h UT
            for slot in range(2 * _SLOTS):
                gap = 0 if slots[slot % _SLOTS] else gap + 1
                if gap > widest:
                    widest = gap
                    starts[i, b] = ((slot + 1 - gap / 2) / _SLOTS) % 1
    return starts


@kernel()
def _average_nights(
    offsets: np.ndarray,
    mjd: np.ndarray,
    band: np.ndarray,
    flux: np.ndarray,
    fluxerr: np.ndarray,
    is_limit: np.ndarray,
    chip: np.ndarray,
    floors: np.ndarray,
    starts: np.ndarray,
) -> tuple:
    """Inverse-variance means; a night's upper limits count only if it has no measurement."""
    size = len(mjd)
    new_offsets = np.zeros(len(offsets), dtype=np.int64)
    noon, time, mean, weight = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    heaviest = np.empty(size)
    new_band, new_chip = np.empty(size, dtype=np.int16), np.empty(size, dtype=np.int32)
    new_limit = np.empty(size, dtype=np.bool_)
    latest = np.empty(len(floors), dtype=np.int64)
    n = 0
    for i in range(len(offsets) - 1):
        latest[:] = -1
        for j in range(offsets[i], offsets[i + 1]):
            b = band[j]
            start = np.floor(mjd[j] - starts[i, b]) + starts[i, b]
            k = latest[b]
            opens = k < 0 or noon[k] != start
            if opens:
                k = latest[b] = n
                n += 1
            if opens or (new_limit[k] and not is_limit[j]):
                noon[k], new_band[k], new_limit[k] = start, b, is_limit[j]
                time[k] = mean[k] = weight[k] = heaviest[k] = 0.0
            if is_limit[j] == new_limit[k]:
                w = 1 / (fluxerr[j] ** 2 + (floors[b] * flux[j]) ** 2)
                time[k] += w * (mjd[j] - start)
                mean[k] += w * flux[j]
                weight[k] += w
                if w > heaviest[k]:
                    heaviest[k], new_chip[k] = w, chip[j]
        new_offsets[i + 1] = n
    for k in range(n):
        time[k] = noon[k] + time[k] / weight[k]
        mean[k] /= weight[k]
        weight[k] = 1 / np.sqrt(weight[k])
    error = weight[:n]
    return (
        new_offsets,
        time[:n],
        noon[:n],
        new_band[:n],
        mean[:n],
        error,
        new_limit[:n],
        new_chip[:n],
    )
