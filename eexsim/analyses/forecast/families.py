"""The families of excesses on which a forecast reports, and those that a survey cannot judge."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eexsim.config import Config
from eexsim.core.errors import EexsimError
from eexsim.data.cache import fingerprint
from eexsim.models.families.generic import GENERIC
from eexsim.models.families.physical import physical_families
from eexsim.models.families.shocks import COMPANIONS, companion_family
from eexsim.models.family import Family
from eexsim.models.sed import SedCube
from eexsim.photometry.bands import get_band
from eexsim.rise.noise_free import folder_family
from eexsim.rise.pooling.pool import Question
from eexsim.simulate.custom_source import custom_folders
from eexsim.simulate.family_population import PULSES, SMOOTH_FAMILY
from eexsim.simulate.settings import PopulationSettings
from eexsim.simulate.varied import ULTRAVIOLET

COMPANION = "companion"
MAIN_SEQUENCE = Question(COMPANION, "separation", 2e12)  # of the column `companion_upper95`

_MOST_SHAPES = 24

_known: dict[str, list[Family]] = {}


def all_families(population: PopulationSettings) -> list[Family]:
    """Those of a census: the built-in ones, and the user's own."""
    folders = custom_folders(population)
    key = fingerprint(population.grid, *(own.name + own.checksum for own in folders))
    if key not in _known:  # a user's models may need fits of their own
        own = map(folder_family, folders)
        found = [*physical_families(population.grid), *own]
        names = [GENERIC, SMOOTH_FAMILY, PULSES, *(family.name for family in found)]
        if taken := [name for name in names if names.count(name) > 1]:
            raise EexsimError(f"a built-in family is called {taken[0]} too. Rename the folder.")
        _known.clear()
        _known[key] = [*map(thinned, found)]
    return _known[key]


def thinned(family: Family) -> Family:
    """At most `_MOST_SHAPES` of its shapes, evenly spread in height: each one costs a scan."""
    if len(family.seds) <= _MOST_SHAPES:
        return family
    shapes = family.points.groupby("shape").agg({"height": "mean", "weight": "sum"})
    shapes, levels = shapes.sort_values("height"), (np.arange(_MOST_SHAPES) + 0.5) / _MOST_SHAPES
    picked = shapes.index[np.searchsorted(shapes["weight"].cumsum(), levels)]
    kept, counts = np.unique(picked, return_counts=True)
    points = family.points[family.points["shape"].isin(kept)]
    shape, within = np.searchsorted(kept, points["shape"]), points["shape"].map(shapes["weight"])
    points = points.assign(shape=shape, weight=points["weight"] / within * counts[shape])
    seds = SedCube(family.seds.phase, family.seds.flux[kept], family.seds.wave_range[kept])
    return Family.of(family.name, seds, points, family.parameters)


class Choice(NamedTuple):
    """The families that a survey's bands can judge, and the names of the rest."""

    families: list[Family]
    left_out: list[str]


def ultraviolet_bands(bands: Iterable[str]) -> list[str]:
    """Those in which only some models, and no plain SALT supernova, are known."""
    return [name for name in bands if get_band(name).wave_eff < ULTRAVIOLET]


def choose_families(config: Config, bands: Sequence[str]) -> Choice:
    """Halfway through the redshifts, a family must cover one band and every ultraviolet one."""
    z, ultraviolet = (
        (config.population.z_min + config.population.z_max) / 2,
        ultraviolet_bands(bands),
    )

    def is_known(family: Family) -> bool:
        covered = {name for name in bands if family.covers(get_band(name), z)}
        return bool(covered) and covered.issuperset(ultraviolet)

    families = all_families(config.population)
    return Choice(
        [*filter(is_known, families)], [own.name for own in families if not is_known(own)]
    )


def name_of(question: Question) -> str:
    """`FAMILY` or `companion:SEPARATION`."""
    value = f":{question.value:g}".replace("+", "") if question.parameter else ""
    return question.family + value


def parse_question(text: str, population: PopulationSettings) -> Question:
    """From a text like that of `name_of`."""
    name, _, value = text.partition(":")
    known = [own for family in all_families(population) for own, _ in asked_of(family)]
    with contextlib.suppress(ValueError):
        if (
            asked := Question(name, "separation", float(value)) if value else Question(name)
        ) in known:
            return asked
    raise EexsimError(f"no family {text!r}: choose from {', '.join(map(name_of, known))}")


def _separations() -> dict[Question, np.ndarray]:
    column = companion_family().points["separation"].to_numpy()
    return {Question(COMPANION, "separation", value): column == value for value in COMPANIONS}


def asked_of(family: Family) -> Iterator[tuple[Question, np.ndarray]]:
    """The whole family, and companions by separation too; each with the mask of its points."""
    yield Question(family.name), np.ones(len(family), bool)
    if family.name == COMPANION:
        yield from _separations().items()
