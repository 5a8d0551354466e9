"""Which catalogue row a light curve belongs to: by name, else by position on the sky."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np
import pandas as pd

from eexsim.photometry.readers.curve import Curve

UNMATCHED = -1


def match_catalog(curves: list[Curve], catalog: pd.DataFrame, radius: float) -> list[int]:
    """Each curve's row in `catalog`, or `UNMATCHED`; `radius` is in arcseconds."""
    if len(curves) == len(catalog) == 1 and re.fullmatch(r"table \d+", curves[0].name):
        return [0]  # a table in memory has not even a file name to go by
    exact = {name: row for row, name in enumerate(catalog["name"].tolist()) if name}
    loose = _loose_index(catalog)
    sky = catalog.reindex(columns=["ra", "dec"]).to_numpy(float)
    directions = _direction(sky[:, 0], sky[:, 1])
    claimed = {exact[curve.name] for curve in curves if curve.name in exact}
    rows = []
    for curve in curves:
        names = (curve.name, *curve.aliases)
        by_name = [exact[name] for name in names if name in exact]
        # A near miss must not take the row of a supernova that bears exactly that name.
        by_name += [loose[k] for k in map(_loose, names) if k in loose and loose[k] not in claimed]
        rows.append(by_name[0] if by_name else _nearest(curve, directions, radius))
    return rows


def _loose(name: str) -> str:
    """`SN 2018oh`, `sn2018oh` and `2018oh` are one name."""
    return re.sub(r"^(sn|at)[ _]?(?=\d{4}[a-z])", "", name.casefold())


def _loose_index(catalog: pd.DataFrame) -> dict[str, int]:
    columns = catalog.columns.intersection(["name", "iau_name"])
    pairs = {(_loose(x), row) for c in columns for row, x in enumerate(catalog[c].tolist()) if x}
    uses = Counter(key for key, _ in pairs)
    return {key: row for key, row in pairs if uses[key] == 1}


def _direction(ra: np.ndarray | float, dec: np.ndarray | float) -> np.ndarray:
    ra, dec = np.radians(ra), np.radians(dec)
    return np.stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)], axis=-1)


def _nearest(curve: Curve, directions: np.ndarray, radius: float) -> int:
    own = _direction(curve.facts.get("ra", np.nan), curve.facts.get("dec", np.nan))
    if np.isnan(own).any():
        return UNMATCHED
    arcseconds = 3600 * np.degrees(np.linalg.norm(directions - own, axis=1))
    close = np.flatnonzero(arcseconds <= radius)
    if len(close) > 1:
        curve.notes.append(
            "Several catalogue rows lie at the file's position; the nearest was used"
        )
    return int(close[np.argmin(arcseconds[close])]) if len(close) else UNMATCHED
