"""Each supernova's redshift and `Priors`, from the catalogue and else from the options."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from eexsim.analyses.fit.priors import Priors
from eexsim.analyses.fit.settings import KnownProperties
from eexsim.core.cosmology import Cosmology
from eexsim.core.errors import EexsimError, Routine, first_few
from eexsim.core.tabular import find_column
from eexsim.detect.prepare import reddening
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.readers.aliases import DISTANCES
from eexsim.photometry.readers.facts import MOST_BLUESHIFT

_REDSHIFTS = np.geomspace(1e-5, 2.0, 200)


def read_priors(curves: LightCurves, options: KnownProperties, notes: list[str]) -> list[Priors]:
    """`mwebv` is NaN where neither it nor a position is known."""
    meta, stated = curves.meta, options.model_dump(include=set(KnownProperties.model_fields))
    columns = {key: find_column(meta, DISTANCES.get(key, (key,))) for key in stated}
    table = pd.DataFrame({key: meta[name] for key, name in columns.items() if name})
    table = table.reindex(columns=list(stated))
    if options.distance or options.distmod:  # two ways to state one thing
        unused = table[["distance", "distmod"]].notna().any(axis=1)
        _note_unused("distance", meta["name"][unused], notes)
    priors = []
    for name, row, from_map in zip(
        meta["name"], table.to_dict("records"), reddening(curves), strict=True
    ):
        listed = {key: value for key, value in row.items() if pd.notna(value) and value != ""}
        has_distance = bool({*listed} & {"distance", "distmod"})
        given = {
            key: value
            for key, value in stated.items()
            if value is not None and not (has_distance and key in DISTANCES)
        }
        own = KnownProperties.parse(given | listed, f"the catalogue's row for {name}")
        priors.append(_as_priors(own, from_map))
    for key in (key for key in stated if stated[key] is not None and key not in DISTANCES):
        _note_unused(key, meta["name"][table[key].notna() & (table[key] != stated[key])], notes)
    used = [name for key, name in columns.items() if name and key != "mwebv"]
    notes += [Routine(f"These columns of the catalogue were used: {', '.join(used)}.")] * bool(used)
    return priors


def _note_unused(key: str, names: pd.Series, notes: list[str]) -> None:
    if len(names):
        notes.append(
            f"The {key} that was given is not used where the catalogue or the file has its own "
            f"({first_few(names)})."
        )


def _as_priors(known: KnownProperties, mwebv: float) -> Priors:
    values = {"mwebv": mwebv} | known.model_dump(exclude_none=True)
    distance, error = values.pop("distance", None), values.pop("distance_err", None)
    if distance and not known.distmod:
        values["distmod"] = 5 * np.log10(distance) + 25
        values["distmod_err"] = 5 / np.log(10) * (error / distance if error else 0.05)
    return Priors(**values)


def check_blueshift(z: float) -> None:
    """No supernova's host approaches faster."""
    if not z > MOST_BLUESHIFT:
        raise EexsimError(f"--z {z}: a redshift must lie between {MOST_BLUESHIFT:g} and 5")


def with_redshifts(
    curves: LightCurves, priors: list[Priors], z: float | None, cosmology: Cosmology
) -> LightCurves:
    """Fill in those that the reader leaves out: a blueshift, else the distance's redshift."""
    meta, moduli = curves.meta, [own.distmod for own in priors]
    by_distance = np.interp(moduli, cosmology.distance_modulus(_REDSHIFTS), _REDSHIFTS)
    filled = meta["z"].astype(float).fillna(meta.get("blueshift", np.nan))
    filled = filled.fillna(np.nan if z is None else z).fillna(pd.Series(by_distance, meta.index))
    return replace(curves, meta=meta.assign(z=filled))
