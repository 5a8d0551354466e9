"""The keys of a cadence plan, and reading one from TOML."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from eexsim.core.settings import Settings, read_toml
from eexsim.data.locations import SURVEY_LOGS
from eexsim.photometry.bands import LATEST_EDITION

Dec = Annotated[float, Field(ge=-90, le=90)]
Ra = Annotated[float, Field(ge=-360, le=360)]

SITES = {  # latitude and east longitude
    "palomar": (33.357, -116.860),
    "cerro-pachon": (-30.245, -70.749),
    "la-silla": (-29.258, -70.736),
}
SPACE = "space"
_GROUND_KEYS = ("bright_sequence", "max_airmass", "twilight", "moon", "moon_distance", "weather")
_LATER_KEYS = ("rolling", "deep_sequence", "deep_seasons")
_EXPOSURES = re.compile(r"([^*]+)(?:\*([1-9]\d{0,2}))?")


class Weather(Settings):
    """Whole nights open or closed, in spells, and the conditions of an open night."""

    open_share: float = Field(0.8, gt=0, le=1, description="Share of the nights that are open.")
    spell: float = Field(2.5, ge=1, le=100, description="Mean length of a closure, nights.")
    scatter: float = Field(0.25, ge=0, le=3, description="Night-to-night scatter in depth, mag.")
    cloud: float = Field(0.0, ge=0, le=3, description="Mean loss to thin cloud (exponential), mag.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (shortest := (1 - self.open_share) / self.open_share) > self.spell:
            raise ValueError(f"with this open_share, spell must be at least {shortest:.2f} nights")
        return self


class Plan(Settings):
    """A strategy. Only `site`, `camera`, `sequence`, `revisit` and `depth` are needed."""

    description: str = Field("", description="One line that says what the plan is.")
    sources: tuple[str, ...] = Field((), description="Where its numbers come from.")
    stand_ins: tuple[str, ...] = Field((), description="What is assumed; shown with every result.")
    site: tuple[Dec, Ra] | Literal["space"] = Field(
        description="palomar, cerro-pachon, la-silla, [latitude, east longitude], or space."
    )
    camera: str = Field(description="ztf, lsst, ls4, a size in degrees (3x2) or circle:AREA.")
    sequence: tuple[str, ...] = Field(
        (), description='The filters of successive visits, such as ["g r", "g*3 i"].'
    )
    bright_sequence: tuple[str, ...] = Field(
        (), description="The visits that replace those while the Moon is over half lit."
    )
    deep_sequence: tuple[str, ...] = Field(
        (), description="The visits that replace both in a field's `deep_seasons`."
    )
    deep_seasons: tuple[tuple[int, ...], ...] = Field(
        (), description="For each field in turn, its deep seasons; the first season is 0."
    )
    revisit: float = Field(
        ge=1, le=365, description="Open nights between visits to a field; days in space."
    )
    rolling: tuple[Annotated[float, Field(gt=0, le=10)], ...] = Field(
        (), description="Factors on the rate of visits in successive seasons, such as [1.5, 0.5]."
    )
    jitter: float = Field(
        0.0, ge=0, le=1, description="Largest random delay of a visit, as a share of `revisit`."
    )
    depth: dict[str, Annotated[float, Field(ge=5, le=35)]] = Field(
        description="5-sigma AB depth of one exposure by filter, at the zenith without Moon."
    )
    exposure_time: float = Field(30.0, gt=0, le=36_000, description="One exposure, seconds.")
    depth_time: float | None = Field(
        None, gt=0, description="Exposure time that `depth` is for, s; by default the file's own."
    )
    overhead: float = Field(10.0, ge=0, le=3600, description="Slew and readout per exposure, s.")
    gap: float = Field(30.0, ge=0, le=600, description="Minutes between a visit's exposures.")
    fields: tuple[tuple[Ra, Dec], ...] = Field(
        (), description="[RA, Dec] of each field in degrees, or ZTF field numbers; else a tiling."
    )
    dec_range: tuple[Dec, Dec] = Field((-90, 90), description="Fields' declinations, degrees.")
    ra_range: tuple[Ra, Ra] = Field((0, 360), description="Fields' RA, degrees; may wrap at 0.")
    min_galactic_latitude: float = Field(
        0.0, ge=0, lt=90, description="Keep the fields centred at |b| above this, degrees."
    )
    area: float | None = Field(
        None, gt=0, le=41_253, description="Keep this many deg2 of fields, highest |b| first."
    )
    dither: float = Field(
        0.0,
        ge=0,
        le=10,
        description="Largest random offset of a visit, deg; also turns the camera.",
    )
    start: float | None = Field(
        None, ge=40_000, le=80_000, description="First MJD; by default 61000, or a combined log's."
    )
    duration: float | None = Field(
        None, ge=1, le=11_000, description="Days; by default three years, or a combined log's."
    )
    season: float = Field(
        366.0, gt=0, le=366, description="Longest season of a field, days around its opposition."
    )
    max_airmass: float = Field(2.0, gt=1, le=5, description="Highest airmass observed.")
    twilight: float = Field(-15.0, ge=-18, le=0, description="The Sun's highest altitude, deg.")
    moon: bool = Field(True, description="Whether the Moon brightens the sky and is avoided.")
    moon_distance: float = Field(25.0, ge=0, le=180, description="Closest approach to it, deg.")
    weather: Weather = Field(default_factory=Weather, description="Closures and conditions.")
    seed: int = Field(0, ge=0, description="Seed of the weather and the dithers.")
    opsim_visits: Literal["all", "wide", "deep"] | None = Field(
        None, description="The visits of `survey.opsim` that replace this plan."
    )

    @field_validator("site", mode="before")
    @classmethod
    def _named_site(cls, site: Any) -> Any:
        if not isinstance(site, str) or site == SPACE:
            return site
        if site.lower() not in SITES:
            raise ValueError(f"give {', '.join(SITES)}, {SPACE} or [latitude, east longitude]")
        return SITES[site.lower()]

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        for key in _GROUND_KEYS if self.site == SPACE else ():
            if getattr(self, key) != Plan.model_fields[key].get_default(call_default_factory=True):
                raise ValueError(f"a plan in space has no {key}: remove that key")
        if bool(self.deep_sequence) != bool(self.deep_seasons):
            raise ValueError("give deep_sequence and deep_seasons together")
        return self

    @field_validator("fields", mode="before")
    @classmethod
    def _numbered_fields(cls, fields: Any) -> Any:
        from eexsim.surveys.ztf import ztf_fields

        if not (isinstance(fields, list | tuple) and all(type(f) is int for f in fields)):
            return fields
        if unknown := sorted({*fields} - {*ztf_fields().index}):
            raise ValueError(f"{unknown[0]} is no ZTF field; give others as [[RA, Dec], ...]")
        return ztf_fields().loc[list(fields)].to_numpy().tolist()

    @field_validator("sequence", "bright_sequence", "deep_sequence")
    @classmethod
    def _readable_sequence(cls, sequence: tuple[str, ...]) -> tuple[str, ...]:
        if not all(v.split() and all(map(_EXPOSURES.fullmatch, v.split())) for v in sequence):
            raise ValueError('write each visit as filters with optional counts, such as "g*3 r"')
        return sequence

    @property
    def identity(self) -> str:
        """Its JSON, without the unused keys that stored campaigns' checksums do not know."""
        return self.model_dump_json(exclude={key for key in _LATER_KEYS if not getattr(self, key)})

    @property
    def span(self) -> tuple[float, float]:
        """The first and last MJD, whether or not any field is in season then."""
        start = self.start or 61_000.0
        return start, start + self.days

    @property
    def days(self) -> int:
        """The plan's length."""
        return round(self.duration or 3 * 365.25)

    @property
    def visits(self) -> list[list[str]]:
        """The filter of each exposure of each visit, in the order of the three sequences."""
        visits = (*self.sequence, *self.bright_sequence, *self.deep_sequence)
        return [[name for word in visit.split() for name in _repeated(word)] for visit in visits]


def _repeated(word: str) -> list[str]:
    name, _, count = word.partition("*")
    return [name] * int(count or 1)


def shipped_plans(edition: int = LATEST_EDITION) -> dict[str, Path]:
    """The plans that come with eexsim, by name. A stored campaign keeps those it was made with."""
    older = SURVEY_LOGS.glob("before_v5/*.toml") if edition < 3 else ()
    return {path.stem: path for path in (*sorted(SURVEY_LOGS.glob("*.toml")), *older)}


def read_plan(path: str | Path, changes: Mapping[str, Any] | None = None) -> Plan:
    """The plan in a TOML file, with `changes` to its keys."""
    plan = Plan.parse(read_toml(path), str(path))
    dotted = {"depth_time": plan.depth_time or plan.exposure_time}
    for key, value in (changes or {}).items():
        inner = value if isinstance(value, Mapping) else None
        dotted |= {f"{key}.{k}": v for k, v in inner.items()} if inner else {key: value}
    return plan.replace(dotted, "survey.plan")
