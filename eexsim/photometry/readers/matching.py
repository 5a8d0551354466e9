"""Which catalogue row a light curve belongs to: by name, else by position on the sky."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np
import pandas as pd

from eexsim.core.errors import first_few
from eexsim.core.tabular import key_of
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.curve import Curve
from eexsim.photometry.readers.names import identity, is_designation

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
        names = tuple(filter(None, (curve.name, curve.same_as, *curve.aliases)))
        by_name = [exact[name] for name in names if name in exact]
        # A near miss must not take the row of a supernova that bears exactly that name.
        by_name += [
            loose[key]
            for name in names
            if (key := _loose(name)) in loose
            and (loose[key] not in claimed or is_designation(name))
        ]
        rows.append(by_name[0] if by_name else _nearest(curve, directions, radius))
    return rows


def join_catalogs(
    catalogs: list[pd.DataFrame], radius: float, notes: list[str]
) -> tuple[pd.DataFrame, list[list[int]]]:
    """One catalogue, and the rows of it that each adds. A supernova in several has one row."""
    joined, listed = catalogs[0], [list(range(len(catalogs[0])))]
    for catalog in catalogs[1:]:
        sky = catalog.reindex(columns=["ra", "dec"]).to_dict("records")
        stand_ins = [
            Curve(x, "", facts=place) for x, place in zip(catalog["name"], sky, strict=True)
        ]
        rows = np.array(match_catalog(stand_ins, joined, radius))
        is_new = rows == UNMATCHED
        if not is_new.all():
            again = catalog[~is_new].set_axis(rows[~is_new])
            again = again[~again.index.duplicated()]
            notes.append(
                f"Of supernovae in several catalogues, the first's values were used: "
                f"{first_few(again['name'])}"
            )
            others = joined.get("other_names", pd.Series("", joined.index)).fillna("")
            joined = joined.combine_first(again)[list(dict.fromkeys([*joined, *again]))]
            joined["other_names"] = (others + "," + again["name"]).str.strip(",").fillna(others)
        listed.append(list(range(len(joined), len(joined) + is_new.sum())))
        joined = pd.concat([joined, catalog[is_new]], ignore_index=True)
    return joined, listed


def _loose(name: str) -> str:
    return identity(name).casefold()


def _loose_index(catalog: pd.DataFrame) -> dict[str, int]:
    """The row of each name that only one row has, also among its other names."""
    keys = {"name", *map(key_of, aliases.OTHER_NAMES)}
    pairs = {
        (_loose(name), row)
        for column in catalog
        if key_of(column) in keys
        for row, cell in enumerate(catalog[column].tolist())
        if isinstance(cell, str)
        for name in ([cell] if column == "name" else re.split("[,;]", cell))
        if name.strip()
    }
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
