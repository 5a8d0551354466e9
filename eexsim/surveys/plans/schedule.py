"""From a plan to its exposures, through seasons, airmass, Moon and weather.

A clock ticks on open nights only, so a closure delays every field and none is skipped. The sky
is cut into declination zones that take turns. A field is visited when its turn comes, if it is
up for long enough that night. There is no optimiser: a plan gets all the hours that it asks for.
In space every day is one open night of 24 hours, and only the seasons limit it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError, Routine
from eexsim.data.cache import fingerprint
from eexsim.photometry.bands import LATEST_EDITION, get_band
from eexsim.surveys.camera import Camera, get_camera
from eexsim.surveys.filters import band_of
from eexsim.surveys.index import camera_frames, unit_vectors
from eexsim.surveys.log import ExposureLog
from eexsim.surveys.plan_settings import Plan, Weather
from eexsim.surveys.plans import sky
from eexsim.surveys.plans.fields import lowest_altitude, plan_fields

_MAX_EXPOSURES = 10_000_000


class Nights(NamedTuple):
    """The open nights: MJD of midnight, half the dark time in days, and the depth lost in mag."""

    midnight: np.ndarray
    half_length: np.ndarray
    loss: np.ndarray


def open_nights(weather: Weather, draws: np.ndarray) -> np.ndarray:
    """A two-state Markov chain with the stated share of open nights and length of closures."""
    reopens = 1 / weather.spell
    stays_open = 1 - reopens * (1 - weather.open_share) / weather.open_share
    is_open, chance = np.empty(len(draws), dtype=bool), weather.open_share
    for night, draw in enumerate(draws):
        is_open[night] = draw < chance
        chance = stays_open if is_open[night] else reopens
    return is_open


def _nights(plan: Plan) -> Nights:
    start, days = plan.span[0], plan.days
    if plan.site == "space":
        return Nights(start + 0.5 + np.arange(days), np.full(days, 0.5), np.zeros(days))
    latitude, longitude = plan.site
    midnight = np.ceil(start + longitude / 360) - longitude / 360 + np.arange(days)
    x, y, z = sky.sun_vectors(midnight).T
    past_midnight = sky.sidereal_angle(midnight, longitude) - np.degrees(np.arctan2(y, x))
    midnight -= (past_midnight % 360 - 180) / 360  # the equation of time
    half_length = 0.5 - sky.half_arc(np.degrees(np.arcsin(z)), latitude, plan.twilight) / 360

    # Plans at one site share their weather.
    rng = np.random.default_rng([plan.seed, round(100 * (longitude % 360))])
    is_open = open_nights(plan.weather, rng.random(days)) & (half_length > 0)
    loss = rng.normal(0, plan.weather.scatter, days) + rng.exponential(plan.weather.cloud, days)
    return Nights(midnight[is_open], half_length[is_open], loss[is_open])


def _seasons(plan: Plan, ra: np.ndarray, mjd: np.ndarray) -> np.ndarray:
    """Counted from 0 at the plan's start. A field's season ends when the Sun passes it."""
    x, y, _ = sky.sun_vectors(np.array([plan.span[0]])).T
    passed = (np.degrees(np.arctan2(y, x)) - ra) % 360 / 360
    return np.floor(passed + (mjd - plan.span[0]) / 365.25).astype(int)


def _turns(plan: Plan, fields: pd.DataFrame, midnight: np.ndarray) -> tuple[np.ndarray, ...]:
    """Night, field and running number of every visit that falls due."""
    dec, fastest = fields["dec"].to_numpy(), max(plan.rolling, default=1.0)
    head_start, revisit = np.searchsorted(np.sort(dec), dec) / len(dec), plan.revisit / fastest
    number = np.arange(int(len(midnight) / revisit) + 1)[:, None]
    delay = plan.jitter * np.random.default_rng([plan.seed, 1]).random((len(number), len(dec)))
    night = np.floor((number + head_start + delay) * revisit).astype(int)
    due, number = night < len(midnight), np.broadcast_to(number, night.shape)
    if plan.rolling and len(midnight):
        # Of four stripes in declination, every other one is a season ahead.
        season = _seasons(plan, fields["ra"].to_numpy(), midnight.take(night, mode="clip"))
        season += (4 * head_start).astype(int) % 2
        owed = np.cumsum(np.take(plan.rolling, season, mode="wrap") / fastest, axis=0)
        number = np.floor(owed).astype(int)
        due &= np.diff(number, axis=0, prepend=0) > 0
    return night[due], np.nonzero(due)[1], number[due]


def _steps(plan: Plan, fields: pd.DataFrame, number: np.ndarray, mjd: np.ndarray) -> np.ndarray:
    """Which of `plan.visits` each visit is; `fields` has a row for each."""
    step, first = number % max(len(plan.sequence), 1), len(plan.sequence)
    if plan.bright_sequence:
        bright = sky.angle_between(sky.moon_vectors(mjd), sky.sun_vectors(mjd)) > 90
        step = np.where(bright, first + number % len(plan.bright_sequence), step)
    season, first = _seasons(plan, fields["ra"].to_numpy(), mjd), first + len(plan.bright_sequence)
    for turn, seasons in enumerate(plan.deep_seasons):
        deep = (fields.index % len(plan.deep_seasons) == turn) & np.isin(season, seasons)
        step = np.where(deep, first + number % len(plan.deep_sequence), step)
    return step


def _start_times(
    plan: Plan, visits: pd.DataFrame, length: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """When each visit of `length` days starts, preferring low airmass; NaN if it cannot be made."""
    ra, dec, midnight, dark = (visits[k].to_numpy() for k in ("ra", "dec", "midnight", "dark"))
    if plan.site == "space":
        x, y, _ = sky.sun_vectors(midnight).T
        from_opposition = (ra - np.degrees(np.arctan2(y, x))) % 360 - 180
        possible = (np.abs(from_opposition) / 360 * 365.25 <= plan.season / 2) & (length < 1)
        # A field keeps its hour of the day, so that its visits are evenly spaced.
        return np.where(possible, midnight - 0.5 + ra % 360 / 360 * (1 - length), np.nan)
    transit = (ra - sky.sidereal_angle(midnight, plan.site[1]) + 180) % 360 - 180
    arc = sky.half_arc(dec, plan.site[0], lowest_altitude(plan))
    arc[arc == 180] = np.inf
    earliest = np.maximum((transit - arc) / sky.SIDEREAL_RATE, -dark)
    latest = np.minimum((transit + arc) / sky.SIDEREAL_RATE, dark) - length
    best = np.clip(transit / sky.SIDEREAL_RATE - length / 2, earliest, latest)
    start = midnight + (best + earliest + rng.random(len(ra)) * (latest - earliest)) / 2
    possible = (latest >= earliest) & (np.abs(transit) / 360 * 365.25 <= plan.season / 2)
    if plan.moon:
        apart = sky.angle_between(sky.moon_vectors(start), unit_vectors(ra, dec))
        possible &= apart >= plan.moon_distance
    return np.where(possible, start, np.nan)


def _sequence(plan: Plan, camera: Camera, name: str) -> list[list[list[str]]]:
    """The bands of each exposure of each visit: one band, or one per chip."""
    if plan.visits if camera.bands else not plan.sequence:
        cure = "has fixed filters: remove" if camera.bands else "needs its filters in"
        raise EexsimError(f"{name}: the camera {camera.name} {cure} `sequence`")
    if camera.bands:
        return [[list(camera.bands)] * 2]
    return [[[band_of(label, camera.name, name)] for label in visit] for visit in plan.visits]


def _dark_depths(plan: Plan, camera: Camera, bands: tuple[str, ...], name: str) -> np.ndarray:
    depths = {band_of(label, camera.name, name): depth for label, depth in plan.depth.items()}
    if missing := [band for band in bands if band not in depths]:
        raise EexsimError(f"{name}: `depth` gives no value for {', '.join(missing)}")
    longer = plan.exposure_time / (plan.depth_time or plan.exposure_time)
    return np.array([depths[band] for band in bands]) + 1.25 * np.log10(longer)


def _dither(visits: pd.DataFrame, radius: float, rng: np.random.Generator) -> pd.DataFrame:
    """Move each visit to a random point of a disc, and turn it at random."""
    size, direction, rotation = rng.random((3, len(visits)))
    frames = camera_frames(visits["ra"].to_numpy(), visits["dec"].to_numpy(), 360 * direction)
    x, y, z = (frames[:, 0] + np.radians(radius) * np.sqrt(size)[:, None] * frames[:, 1]).T
    ra, dec = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    return visits.assign(ra=ra, dec=dec, rotation=360 * rotation)


def _step_quadrants(exposures: pd.DataFrame, camera: Camera) -> pd.DataFrame:
    """Give a source both filters of one row of quadrants, and of the other row next time.

    A visit's second exposure is half a field further east; every other visit is half a field north.
    """
    dec, height = exposures["dec"], camera.tile[1]
    east = exposures["place"] * exposures["area"] / height / 2 / np.cos(np.radians(dec))
    north = (exposures["number"] % 2 - 0.5) * height / 2
    return exposures.assign(ra=exposures["ra"] + east, dec=np.clip(dec + north, -90, 90))


def _spacing(plan: Plan) -> float:
    return max(60 * plan.gap, plan.exposure_time + plan.overhead) / 86_400


def _visits(
    plan: Plan, camera: Camera, nights: Nights, sizes: np.ndarray, name: str
) -> pd.DataFrame:
    """One row per visit; `step` says where it is in the sequence, whose visits have `sizes`."""
    fields = plan_fields(plan, camera)
    if len(fields) * len(nights.loss) / plan.revisit * sizes.mean() > 2 * _MAX_EXPOSURES:
        raise EexsimError(
            f"the plan makes over {_MAX_EXPOSURES:,} exposures: lower its area or duration"
        )
    night, field, number = _turns(plan, fields, nights.midnight)
    visits = fields.iloc[field].assign(
        midnight=nights.midnight[night],
        dark=nights.half_length[night],
        loss=nights.loss[night],
        number=number,
        step=_steps(plan, fields.iloc[field], number, nights.midnight[night]),
        rotation=0.0,
    )
    rng = np.random.default_rng(plan.seed)
    length = (sizes[visits["step"]] - 1) * _spacing(plan)
    visits = visits.assign(mjd=_start_times(plan, visits, length, rng)).dropna(subset="mjd")
    if visits.empty:
        raise EexsimError(
            f"{name}: no visit fits into an open night. Lower `gap`, or raise `max_airmass`, "
            "`season` or `duration`."
        )
    return _dither(visits, plan.dither, rng) if plan.dither else visits


def _exposures(plan: Plan, camera: Camera, visits: pd.DataFrame, sizes: np.ndarray) -> pd.DataFrame:
    """One row per exposure, with its `place` in its visit."""
    counts = sizes[visits["step"]]
    place = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    exposures = visits.iloc[np.repeat(np.arange(len(visits)), counts)].reset_index(drop=True)
    exposures = exposures.assign(place=place, mjd=exposures["mjd"] + place * _spacing(plan))
    return _step_quadrants(exposures, camera) if camera.bands else exposures


def schedule(plan: Plan, name: str = "plan", edition: int = LATEST_EDITION) -> ExposureLog:
    """The exposures that `plan` makes. The same plan always gives the same ones."""
    camera, nights = get_camera(plan.camera), _nights(plan)
    sequence = _sequence(plan, camera, name)
    slots = [chips for visit in sequence for chips in visit]
    used = dict.fromkeys(band for chips in slots for band in chips)
    bands = tuple(sorted(used, key=lambda band: get_band(band, edition).wave_eff))
    sizes = np.array([len(visit) for visit in sequence])
    exposures = _exposures(plan, camera, _visits(plan, camera, nights, sizes, name), sizes)
    codes = np.array([[bands.index(band) for band in chips] for chips in slots], np.int16)
    band = codes[(np.cumsum(sizes) - sizes)[exposures["step"]] + exposures["place"]]
    mjd, ra, dec, rotation = (
        exposures[k].to_numpy(float) for k in ("mjd", "ra", "dec", "rotation")
    )
    wave = np.array([get_band(band, edition).wave_eff for band in bands])[band]
    loss = exposures[["loss"]].to_numpy()
    if plan.site != "space":
        loss = sky.depth_loss(mjd, ra, dec, wave, plan.site, plan.moon) + loss
    depth = (_dark_depths(plan, camera, bands, name)[band] - loss).astype(np.float32)
    return ExposureLog(
        *(name, camera, mjd, ra % 360, dec, rotation, band, depth, bands),
        format="cadence plan",
        checksum=fingerprint(plan.identity),
        warnings=_warnings(plan, name, len(mjd), nights),
        plan=plan,
    )


def count_exposures(plan: Plan) -> int:
    """The length of its `schedule`, without the work on depths."""
    camera, name = get_camera(plan.camera), "plan"
    sizes = np.array([len(visit) for visit in _sequence(plan, camera, name)])
    return int(sizes[_visits(plan, camera, _nights(plan), sizes, name)["step"]].sum())


def telescope_hours(plan: Plan, n_exposures: int) -> float:
    """Open-shutter time and overheads."""
    return n_exposures * (plan.exposure_time + plan.overhead) / 3600


def _warnings(plan: Plan, name: str, n_exposures: int, nights: Nights) -> tuple[str, ...]:
    note = f"{name} is a plan, not a log of observations."
    warnings = [" ".join([note, *plan.stand_ins]) if plan.stand_ins else Routine(note)]
    if (load := telescope_hours(plan, n_exposures) / (48 * nights.half_length.sum())) > 1:
        warnings.append(f"{name} needs {load:.1f} times the open night hours of one telescope.")
    return tuple(warnings)
