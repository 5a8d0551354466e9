"""From curves and a catalogue to one batch, with an account of all that was left out."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import Routine, first_few, reworded
from eexsim.photometry.bands import band_names, get_band
from eexsim.photometry.lightcurves import LightCurves, Source, complete_meta
from eexsim.photometry.readers.aliases import FACTS
from eexsim.photometry.readers.baseline import settle_baseline
from eexsim.photometry.readers.brightness import ONLY_LIMITS
from eexsim.photometry.readers.catalog import Catalog
from eexsim.photometry.readers.curve import Curve, count_reasons
from eexsim.photometry.readers.duplicates import ROUGH_REDSHIFT, SupernovaRecords, find_supernovae
from eexsim.photometry.readers.facts import RANGES
from eexsim.photometry.readers.join import join
from eexsim.photometry.readers.matching import Listing, look_up
from eexsim.photometry.readers.options import ReadOptions
from eexsim.photometry.readers.repeats import MEASURED_TWICE, REPEATED
from eexsim.photometry.readers.split import SAME_REDSHIFT
from eexsim.photometry.readers.transient_types import names_a_type

NO_PHOTOMETRY = "in the catalogue, but without photometry"
_USUALLY_DROPPED = 0.1  # of the rows, by a survey's own quality flags
_SAME_PLACE = 1 / 60  # degrees


def assemble(
    curves: list[Curve],
    catalogs: list[Catalog],
    z: float | None,
    options: ReadOptions,
    notes: list[str],
) -> LightCurves:
    """The catalogues' supernovae in their order, then the others in the order read."""
    listings = look_up(curves, catalogs, options.match_radius)
    supernovae = find_supernovae(curves, listings, options, notes)
    for one in supernovae if catalogs else ():
        _note_unlisted(one, catalogs)
    matched = {listing.key for own in listings for listing in own}
    for catalog in catalogs:
        supernovae += _kept_without_photometry(catalog, matched, options, notes)
    supernovae.sort(key=lambda one: one.listings[0].key if one.listings else (len(catalogs), 0))
    names = _distinct_names(supernovae, notes)
    pairs = [_supernova(*pair, z, options) for pair in zip(supernovae, names, strict=True)]
    if z is not None and (shared := sum(meta["z"] == z for _, meta in pairs)) > 1:
        notes.append(
            f"{shared} supernovae share the redshift of --z {z}; --catalog gives each its own"
        )
    return _batch([curve for curve, _ in pairs], pd.DataFrame([meta for _, meta in pairs]), notes)


def _note_unlisted(one: SupernovaRecords, catalogs: list[Catalog]) -> None:
    for part in one.parts:
        needs_row = len(catalogs) == 1 or np.isnan(part.facts.get("z", np.nan))
        if not one.listings and needs_row and not part.problem:
            part.notes.append("Not in the catalogue, by name or by position")
    if one.listings and catalogs[0].folder is None and one.listings[0].catalog.folder:
        one.parts[0].notes.append(
            Routine(
                "Supernovae that --catalog does not list take their values from their folder's "
                "own catalogue"
            )
        )


def _kept_without_photometry(
    catalog: Catalog, matched: set[tuple[int, int]], options: ReadOptions, notes: list[str]
) -> list[SupernovaRecords]:
    """A catalogue whose rows are mostly matched is a sample; others are look-up tables."""
    n_rows, rule = len(catalog.entries), options.without_photometry
    missing = {
        row: entry["name"] or f"row {row + 1}"
        for row, entry in enumerate(catalog.entries)
        if (catalog.rank, row) not in matched and not catalog.is_look_up
    }
    keep = rule == "keep" or (rule == "auto" and 2 * len(missing) <= n_rows)
    if missing:
        fate = "count as unreadable" if keep else "are left out"
        notes.append(
            f"{len(missing)} of {n_rows} catalogue rows lack photometry and {fate}: "
            f"{first_few(missing.values())}"
        )
    return [
        SupernovaRecords([Curve(name, "", problem=NO_PHOTOMETRY)], [Listing(catalog, row, True)])
        for row, name in missing.items()
        if keep
    ]


def _distinct_names(supernovae: list[SupernovaRecords], notes: list[str]) -> list[str]:
    """The second supernova called `sn1` becomes `sn1 (2)`."""
    uses: Counter[str] = Counter()
    names = []
    for name in (one.name for one in supernovae):
        uses[name] += 1
        names.append(f"{name} ({uses[name]})" if uses[name] > 1 else name)
    if shared := [name for name, count in uses.items() if count > 1]:
        notes.append(
            "Light curves of one name differ in place, time, redshift or flux, and were numbered "
            f"as different supernovae ({first_few(shared)})"
        )
    return names


def _entry(listings: list[Listing]) -> dict[str, Any]:
    """Each cell from the first catalogue row that fills it."""
    entry = dict(listings[0].entry) if listings else {}
    for listing in listings[1:]:
        for key, value in listing.entry.items():
            cell = entry.setdefault(key, value)
            is_vague = key == "type" and not names_a_type(cell) and names_a_type(value)
            if is_vague or pd.isna(cell) is True or (isinstance(cell, str) and not cell):
                entry[key] = value
    return entry


def _supernova(
    one: SupernovaRecords, name: str, z: float | None, options: ReadOptions
) -> tuple[Curve, dict[str, Any]]:
    """One supernova's curves as one, and its row of `meta`."""
    parts, entry = one.parts, _entry(one.listings)
    facts, notes = _facts(one, z)
    if is_photometric := np.isnan(facts["z"]) and 0 < entry.get("z_phot", 0) <= RANGES["z"][1]:
        facts["z"] = entry["z_phot"]
        notes.append(
            Routine("A photometric redshift sets times and wavelengths, but gives no distance")
        )
    for part in parts:
        settle_baseline(part, facts["z"], options)
    curve = parts[0] if len(parts) == 1 else join(parts)
    curve.name = name
    curve.notes += notes
    if ONLY_LIMITS in curve.notes and curve.points["is_limit"].all():
        curve.notes.append(
            "A file of upper limits matches no file of detections; --set input.name=NAME joins them"
        )
    stated = entry.get("calibrated", True) if not is_photometric else False
    used = np.flatnonzero(np.bincount(curve.points["source"]))
    scales = {curve.sources[code].calibrated for code in used}
    record = {
        "problem": curve.problem,
        "source": curve.source,
        "n_dropped": curve.dropped.total(),
        "dropped": count_reasons(curve.dropped),
        "calibrated": scales != {False} and str(stated).lower() not in ("false", "0", "0.0"),
    }
    if len(scales) > 1:
        curve.notes.append(
            "Some rows are on an arbitrary flux scale; methods that need one scale leave them out"
        )
    if scales == {False}:
        curve.notes.append(
            "The flux scale is arbitrary, so methods that need a distance are skipped"
        )
    return curve, {"name": "", **facts, **entry} | {"name": curve.name, **facts, **record}


def _facts(one: SupernovaRecords, z: float | None) -> tuple[dict[str, float], list[str]]:
    """Each fact from the first catalogue, else from a file; the redshift else from `z`."""
    facts, notes = {}, []
    for fact in FACTS:
        known = one.stated(fact)
        facts[fact] = known[0] if known else np.nan
        if fact == "z" and known and max(known) - min(known) > SAME_REDSHIFT:
            listed = sum(np.isfinite(x.entry.get("z", np.nan)) for x in one.listings)
            winner = ("first file", "catalogue", "first catalogue")[min(listed, 2)]
            note = f"The redshifts given disagree, and that of the {winner} was used"
            is_usual = listed == len(known) and max(known) - min(known) <= ROUGH_REDSHIFT
            notes.append(Routine(note.replace("disagree", "differ a little")) if is_usual else note)
        if fact == "dec" and known and max(known) - min(known) > _SAME_PLACE:
            notes.append("The positions given for one supernova lie arcminutes apart")
    if z is not None and np.isnan(facts["z"]):
        facts["z"] = z
    elif z is not None and facts["z"] != z:
        notes.append(f"--z {z} was not used where the catalogue or the file gives a redshift")
    return facts, notes


def _batch(curves: list[Curve], meta: pd.DataFrame, notes: list[str]) -> LightCurves:
    def column(name: str) -> np.ndarray:
        return np.concatenate([curve.points[name] for curve in curves])

    band, names = column("band"), band_names()
    used = np.flatnonzero(np.bincount(band, minlength=1))
    bands = tuple(names[code] for code in used)
    places: dict[Source, int] = {}
    for curve in curves:
        codes = curve.points["source"]
        new = np.zeros(len(curve.sources), np.int32)
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            new[code] = places.setdefault(curve.sources[code], len(places))
        codes[:] = new[codes]
    notes = notes + _summaries(curves)
    stand_ins = [band for band in map(get_band, bands) if band.stand_in]
    notes += [f"The {band.name} curve is a stand-in: {band.stand_in}" for band in stand_ins]
    return LightCurves(
        meta=complete_meta(meta),
        bands=bands,
        offsets=np.cumsum([0, *(len(curve.points) for curve in curves)], dtype=np.int64),
        band=np.searchsorted(used, band).astype(np.int16),
        warnings=tuple(dict.fromkeys(reworded(note, note.rstrip(".") + ".") for note in notes)),
        mjd=column("mjd"),
        flux=column("flux"),
        fluxerr=column("fluxerr"),
        is_limit=column("is_limit"),
        chip=column("chip"),
        source=column("source"),
        sources=tuple(places) or (Source(),),
    )


def _summaries(curves: list[Curve]) -> list[str]:
    """One line for each kind of caveat, however many supernovae it concerns."""
    concerned = defaultdict(list)
    dropped: Counter[str] = Counter()
    for curve in curves:
        dropped.update(curve.dropped)
        for note in dict.fromkeys(curve.notes):
            concerned[note].append(curve.name)
    lines = [reworded(note, f"{note} ({first_few(names)})") for note, names in concerned.items()]
    if dropped:
        total = dropped.total() + sum(len(curve.points) for curve in curves)
        text = f"Dropped {dropped.total()} of {total} rows ({count_reasons(dropped)})"
        lost = dropped.total() - dropped[REPEATED] - dropped[MEASURED_TWICE]
        lines.append(Routine(text) if lost < _USUALLY_DROPPED * total else text)
    if problems := [c.problem for c in curves if c.problem not in ("", NO_PHOTOMETRY)]:
        lines.append(f"{len(problems)} of {len(curves)} could not be read. First: {problems[0]}")
    return lines
