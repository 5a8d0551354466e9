"""From curves and a catalogue to one batch, with an account of all that was left out."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.errors import first_few
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import LightCurves, complete_meta
from eexsim.photometry.readers.aliases import FACTS
from eexsim.photometry.readers.baseline import settle_baseline
from eexsim.photometry.readers.curve import Curve, count_reasons
from eexsim.photometry.readers.matching import UNMATCHED, match_catalog
from eexsim.photometry.readers.options import ReadOptions

NO_PHOTOMETRY = "in the catalogue, but without photometry"
_SAME_REDSHIFT = 1e-3


def assemble(
    curves: list[Curve],
    catalog: pd.DataFrame | None,
    z: float | None,
    options: ReadOptions,
    notes: list[str],
) -> LightCurves:
    """The catalogue's supernovae in its order, then the others in the order read."""
    entries: list[dict[str, Any]] = [] if catalog is None else catalog.to_dict("records")
    rows = [UNMATCHED] * len(curves)
    if catalog is not None:
        rows = match_catalog(curves, catalog, options.match_radius)
    parts: dict[int | str, list[Curve]] = defaultdict(list)
    for curve, row in zip(curves, rows, strict=True):
        if row == UNMATCHED and entries and not curve.problem:
            curve.notes.append("Not in the catalogue, by name or by position")
        parts[curve.name if row == UNMATCHED else row].append(curve)
    for row in _kept_without_photometry(entries, set(rows), options, notes):
        parts[row] = [Curve(entries[row]["name"] or f"row {row + 1}", "", problem=NO_PHOTOMETRY)]
    keys = sorted(parts, key=lambda key: key if isinstance(key, int) else len(entries))
    pairs = [
        _supernova(parts[k], entries[k] if isinstance(k, int) else {}, z, options) for k in keys
    ]
    if z is not None and (shared := sum(meta["z"] == z for _, meta in pairs)) > 1:
        notes.append(
            f"{shared} supernovae share the redshift of --z {z}; --catalog gives each its own"
        )
    return _batch([curve for curve, _ in pairs], pd.DataFrame([meta for _, meta in pairs]), notes)


def _kept_without_photometry(
    entries: list[dict[str, Any]], matched: set[int], options: ReadOptions, notes: list[str]
) -> list[int]:
    """A catalogue that is mostly matched defines the sample; any other is a look-up table."""
    missing = [row for row in range(len(entries)) if row not in matched]
    rule = options.without_photometry
    keep = rule == "keep" or (rule == "auto" and 2 * len(missing) <= len(entries))
    if missing:
        names = first_few([entries[row]["name"] or f"row {row + 1}" for row in missing])
        fate = "count as unreadable" if keep else "are left out"
        notes.append(
            f"{len(missing)} of {len(entries)} catalogue rows lack photometry and {fate}: {names}"
        )
    return missing if keep else []


def _supernova(
    parts: list[Curve], entry: dict[str, Any], z: float | None, options: ReadOptions
) -> tuple[Curve, dict[str, Any]]:
    """One supernova's curves as one, and its row of `meta`."""
    facts, notes = _facts(parts, entry, z)
    for part in parts:
        settle_baseline(part, facts["z"], options)
    curve = parts[0] if len(parts) == 1 else _merge(parts)
    curve.name = entry.get("name") or curve.name
    curve.notes += notes
    stated = entry.get("calibrated", True)
    record = {
        "problem": curve.problem,
        "source": curve.source,
        "n_dropped": curve.dropped.total(),
        "dropped": count_reasons(curve.dropped),
        "calibrated": curve.calibrated and str(stated).lower() not in ("false", "0", "0.0"),
    }
    if not curve.calibrated:
        curve.notes.append(
            "The flux scale is arbitrary, so methods that need a distance are skipped"
        )
    return curve, {"name": "", **facts, **entry} | {"name": curve.name, **facts, **record}


def _facts(
    parts: list[Curve], entry: dict[str, Any], z: float | None
) -> tuple[dict[str, float], list[str]]:
    """Each fact from the catalogue, else from a file; the redshift else from `z`."""
    facts, notes = {}, []
    for fact in FACTS:
        stated = [entry.get(fact, np.nan), *(part.facts.get(fact, np.nan) for part in parts)]
        known = [value for value in stated if value == value]
        facts[fact] = known[0] if known else np.nan
        if fact == "z" and known and max(known) - min(known) > _SAME_REDSHIFT:
            winner = "catalogue" if np.isfinite(stated[0]) else "first file"
            notes.append(f"The redshifts given disagree, and that of the {winner} was used")
    if z is not None and np.isnan(facts["z"]):
        facts["z"] = z
    elif z is not None and facts["z"] != z:
        notes.append(f"--z {z} was not used where the catalogue or the file gives a redshift")
    return facts, notes


def _merge(parts: list[Curve]) -> Curve:
    readable = [part for part in parts if not part.problem]
    merged = Curve(
        name=parts[0].name,
        source="; ".join(part.source for part in parts),
        points=np.concatenate([part.points for part in parts]),
        dropped=sum((part.dropped for part in parts), Counter()),
        notes=[note for part in parts for note in part.notes],
        problem="" if readable else parts[0].problem,
        calibrated=all(part.calibrated for part in parts),
    )
    merged.sort_and_drop_repeats()
    merged.notes.append("Several sources for one supernova were joined")
    merged.notes += [f"Left out {part.problem}" for part in parts if part.problem and readable]
    return merged


def _batch(curves: list[Curve], meta: pd.DataFrame, notes: list[str]) -> LightCurves:
    def column(name: str) -> np.ndarray:
        return np.concatenate([curve.points[name] for curve in curves])

    codes, bands = pd.factorize(column("band"), sort=True)
    stand_ins = [band for band in map(get_band, bands) if band.stand_in]
    notes = notes + _summaries(curves)
    notes += [f"The {band.name} curve is a stand-in: {band.stand_in}" for band in stand_ins]
    return LightCurves(
        meta=complete_meta(meta),
        bands=tuple(bands),
        offsets=np.cumsum([0, *(len(curve.points) for curve in curves)], dtype=np.int64),
        band=codes.astype(np.int16),
        warnings=tuple(note.rstrip(".") + "." for note in notes),
        mjd=column("mjd"),
        flux=column("flux"),
        fluxerr=column("fluxerr"),
        is_limit=column("is_limit"),
        chip=column("chip"),
    )


def _summaries(curves: list[Curve]) -> list[str]:
    """One line for each kind of caveat, however many supernovae it concerns."""
    concerned = defaultdict(list)
    dropped: Counter[str] = Counter()
    for curve in curves:
        dropped.update(curve.dropped)
        for note in dict.fromkeys(curve.notes):
            concerned[note].append(curve.name)
    lines = [f"{note} ({first_few(names)})" for note, names in concerned.items()]
    if dropped:
        total = dropped.total() + sum(len(curve.points) for curve in curves)
        lines.append(f"Dropped {dropped.total()} of {total} rows ({count_reasons(dropped)})")
    if problems := [c.problem for c in curves if c.problem not in ("", NO_PHOTOMETRY)]:
        lines.append(f"{len(problems)} of {len(curves)} could not be read. First: {problems[0]}")
    return lines
