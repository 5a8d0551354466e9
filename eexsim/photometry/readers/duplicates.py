"""Which curves are one supernova, so that it counts once whatever its files call it.

Light curves of different names are joined in three cases:

- They lie within `input.match_radius`, peak within 100 d, and agree in the bands that both have.
- Their names are spellings of one name, and their peaks and positions do not contradict that.
- They hold the same exposures, and agree better than independent noise could.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from eexsim.core.errors import Routine, first_few
from eexsim.photometry.readers.curve import Curve
from eexsim.photometry.readers.likeness import disagree, lookalikes, peak_time, share_noise
from eexsim.photometry.readers.matching import Listing, direction, is_apart, sky_tree
from eexsim.photometry.readers.names import designation_in, full_name, identity, is_designation
from eexsim.photometry.readers.options import ReadOptions

ROUGH_REDSHIFT = 0.01  # the error of one from a supernova's own spectrum

_ONE_EXPLOSION = 100.0  # days between peaks, since a file may hold only the tail
_TOLERANCES = {"z": ROUGH_REDSHIFT, "mwebv": 0.05}
_CROWD = 4  # more supernovae at one place are mocks, or have a placeholder for a position


@dataclass(eq=False)
class SupernovaRecords:
    """The curves of one supernova in the order read, and its catalogue rows by precedence."""

    parts: list[Curve]
    listings: list[Listing]

    @property
    def name(self) -> str:
        """A folder's own name for it, else the catalogue's, else the file's."""
        listings = sorted(self.listings, key=lambda x: x.catalog.folder is None)
        first = self.parts[0]
        unlisted = first.same_as if len(self.parts) > 1 else ""
        return next(filter(None, (x.entry["name"] for x in listings)), unlisted or first.name)

    def stated(self, fact: str) -> list[float]:
        """All values given for one of `FACTS`: the catalogues', then the files'."""
        tables = [*(x.entry for x in self.listings), *(part.facts for part in self.parts)]
        return [table[fact] for table in tables if np.isfinite(table.get(fact, np.nan))]

    @functools.cached_property
    def place(self) -> tuple[float, float]:
        """Right ascension and declination, or NaN."""
        return (*self.stated("ra"), np.nan)[0], (*self.stated("dec"), np.nan)[0]

    @functools.cached_property
    def points(self) -> np.ndarray:
        """Those of all its curves."""
        each = [part.points for part in self.parts]
        return np.concatenate(each) if len(each) > 1 else each[0]

    @functools.cached_property
    def peak(self) -> float | None:
        """The MJD of its brightest night, if that stands out."""
        return peak_time(self.points)

    @property
    def homes(self) -> set[int]:
        """The catalogues of its files' own folders that list it."""
        return {x.catalog.rank for x in self.listings if x.is_home}


def find_supernovae(
    curves: list[Curve], listings: list[list[Listing]], options: ReadOptions, notes: list[str]
) -> list[SupernovaRecords]:
    """Join the curves of one name or catalogue row, and then those that are evidently one."""
    single = [SupernovaRecords([curve], own) for curve, own in zip(curves, listings, strict=True)]
    if options.name:
        return _merge(single, itertools.pairwise(single), curves)
    links = [pair for same in _buckets(single, _own_names) for pair in itertools.pairwise(same)]
    links += _pairs(_buckets(single, lambda x: [y.key for y in x.listings]), _at_one_time)
    named = _merge(single, links, curves)
    if len(named) < 2:
        return named
    doubtful: list[tuple[SupernovaRecords, SupernovaRecords]] = []
    twice = list(_duplicates([x for x in named if len(x.points)], options.match_radius, doubtful))
    if options.keep_duplicates:
        notes += _note(twice, "Kept apart by input.keep_duplicates, though they seem to be one")
        return named
    joined = set(map(frozenset, twice))
    notes += _note(
        [pair for pair in doubtful if frozenset(pair) not in joined],
        "Counted as two supernovae, although they share a position and a date, or have similar "
        "fluxes in the same exposures. If they are one supernova, give them one name",
    )
    text = (
        "One supernova under several names was counted once; set input.keep_duplicates to keep "
        "them apart"
    )
    notes += _note([pair for pair in twice if not _of_two_samples(*pair)], text)
    between = [pair for pair in twice if _of_two_samples(*pair)]
    notes += map(Routine, _note(between, "Supernovae in several samples were counted once"))
    return _merge(named, twice, curves)


def _duplicates(
    supernovae: list[SupernovaRecords],
    radius: float,
    doubtful: list[tuple[SupernovaRecords, SupernovaRecords]],
) -> Iterator[tuple[SupernovaRecords, SupernovaRecords]]:
    """Pairs that are one by their names, their place or their noise. Near misses are `doubtful`."""
    yield from _pairs(_buckets(supernovae, _other_names), _may_be_one)
    yield from _pairs(_buckets(supernovae, _mentioned_name), _are_two_reductions)
    for a, b in _neighbours(supernovae, radius):
        if _at_one_time(a, b):
            # Two samples take their redshifts from different sources, some of them rough.
            if (_of_two_samples(a, b) or _facts_agree(a, b)) and not disagree(a.points, b.points):
                yield a, b
            else:
                doubtful.append((a, b))
    for i, j in lookalikes([x.points for x in supernovae]):
        a, b = supernovae[i], supernovae[j]
        if share_noise(a.points, b.points) and (a.peak or b.peak):
            # Rows that one table names apart, and gives no redshifts, are variants to compare.
            are_variants = a.parts[0].source == b.parts[0].source and not a.stated("z")
            if _facts_agree(a, b) and not is_apart(a.place, b.place) and not are_variants:
                yield a, b
            else:
                doubtful.append((a, b))
        elif _are_alike(a, b):
            doubtful.append((a, b))


def _own_names(one: SupernovaRecords) -> list[Hashable]:
    """A name such as `sn001` holds only within its own sample."""
    name = one.parts[0].same_as or one.parts[0].name
    sample = None if is_designation(name) else min(one.homes, default=None)
    return [(identity(name), sample), *(x.key for x in one.listings if x.by_name)]


def _other_names(one: SupernovaRecords) -> list[Hashable]:
    names = [part.same_as or part.name for part in one.parts]
    names += filter(is_designation, (name for part in one.parts for name in part.aliases))
    return [*map(full_name, names), *(full_name(y) for x in one.listings for y in x.designations)]


def _mentioned_name(one: SupernovaRecords) -> list[Hashable]:
    return [*filter(None, (designation_in(part.name) for part in one.parts))]


def _buckets(
    supernovae: list[SupernovaRecords], keys_of: Callable[[SupernovaRecords], list[Any]]
) -> list[list[SupernovaRecords]]:
    buckets = defaultdict(list)
    for one in supernovae:
        for key in dict.fromkeys(keys_of(one)):
            buckets[key].append(one)
    return [bucket for bucket in buckets.values() if len(bucket) > 1]


def _pairs(
    buckets: list[list[SupernovaRecords]],
    are_one: Callable[[SupernovaRecords, SupernovaRecords], bool],
) -> Iterator[tuple[SupernovaRecords, SupernovaRecords]]:
    """Each member is tried against a few others only, which keeps the work linear."""
    for bucket in buckets:
        distinct: list[SupernovaRecords] = []
        for one in bucket:
            if match := next((x for x in distinct[:_CROWD] if are_one(x, one)), None):
                yield match, one
            else:
                distinct.append(one)


def _neighbours(
    supernovae: list[SupernovaRecords], radius: float
) -> list[tuple[SupernovaRecords, SupernovaRecords]]:
    """The pairs within `radius` arcseconds, except in crowds."""
    uses = Counter(x.place for x in supernovae)
    placed = [x for x in supernovae if np.isfinite(x.place).all() and uses[x.place] <= _CROWD]
    if len(placed) < 2:
        return []
    sky = direction(*np.transpose([x.place for x in placed]))
    distance, near = sky_tree(sky).query(sky, _CROWD + 1, distance_upper_bound=radius)
    close = np.isfinite(distance) & np.isinf(distance[:, -1:])
    return [
        (placed[i], placed[j])
        for i, j in zip(close.nonzero()[0], near[close], strict=True)
        if i < j
    ]


def _at_one_time(a: SupernovaRecords, b: SupernovaRecords) -> bool:
    """By their peaks; a light curve without one may have peaked at any of its dates."""
    if not (len(a.points) and len(b.points)):
        return True
    first, second = (x.points["mjd"] if x.peak is None else np.array(x.peak) for x in (a, b))
    return bool(max(first.min() - second.max(), second.min() - first.max()) < _ONE_EXPLOSION)


def _facts_agree(a: SupernovaRecords, b: SupernovaRecords) -> bool:
    return all(
        abs(x - y) <= tolerance
        for fact, tolerance in _TOLERANCES.items()
        for x, y in zip(a.stated(fact)[:1], b.stated(fact), strict=False)
    )


def _of_two_samples(a: SupernovaRecords, b: SupernovaRecords) -> bool:
    return bool(a.homes and b.homes) and a.homes.isdisjoint(b.homes)


def _may_be_one(a: SupernovaRecords, b: SupernovaRecords) -> bool:
    fits = _facts_agree(a, b) and not is_apart(a.place, b.place) and _at_one_time(a, b)
    return fits and not disagree(a.points, b.points)


def _are_alike(a: SupernovaRecords, b: SupernovaRecords) -> bool:
    """As a few alerts and their forced photometry are. Mocks on one grid of times have one size."""
    is_open = a.parts[0].source != b.parts[0].source and np.isnan([a.place, b.place]).any()
    return bool(is_open and len(a.points) != len(b.points) and _may_be_one(a, b))


def _are_two_reductions(a: SupernovaRecords, b: SupernovaRecords) -> bool:
    """Not a host, a blank position or one of a numbered series that is named after a supernova."""
    is_series = re.sub(r"\d+$", "", a.name) == re.sub(r"\d+$", "", b.name)
    return not is_series and None not in (a.peak, b.peak) and _may_be_one(a, b)


def _merge(
    supernovae: list[SupernovaRecords],
    links: Iterable[tuple[SupernovaRecords, SupernovaRecords]],
    order: list[Curve],
) -> list[SupernovaRecords]:
    """One supernova for each set that `links` connect, with its parts in `order`."""
    leader: dict[SupernovaRecords, SupernovaRecords] = {}

    def root(one: SupernovaRecords) -> SupernovaRecords:
        while one in leader:
            leader[one] = leader.get(leader[one], leader[one])  # which halves the next walk
            one = leader[one]
        return one

    for a, b in links:
        if (first := root(a)) is not (second := root(b)):
            leader[second] = first
    sets = defaultdict(list)
    for one in supernovae:
        sets[root(one)].append(one)
    place = {id(curve): index for index, curve in enumerate(order)}
    merged = []
    for members in sets.values():
        parts = sorted((x for one in members for x in one.parts), key=lambda x: place[id(x)])
        listings = {x.key: x for one in members for x in one.listings}
        merged.append(SupernovaRecords(parts, [listings[key] for key in sorted(listings)]))
    return merged


def _note(pairs: list[tuple[SupernovaRecords, SupernovaRecords]], text: str) -> list[str]:
    names = dict.fromkeys(f"{a.name} and {b.name}" for a, b in pairs)
    return [f"{text} ({first_few(names)})"] if names else []
