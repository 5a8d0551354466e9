"""Several files of one supernova as one curve."""

from __future__ import annotations

from collections import Counter

import numpy as np

from eexsim.core.errors import Routine
from eexsim.photometry.readers.curve import SAME_EXPOSURE, Curve

_SAME_TIME = 1e-3  # days, to which tables round their times


def join(parts: list[Curve]) -> Curve:
    """Each part keeps its sources. Of a measurement that two of them hold, the first is kept."""
    readable = [part for part in parts if not part.problem]
    starts = np.cumsum([0, *(len(part.sources) for part in parts)])
    sizes = [len(part.points) for part in parts]
    joined = Curve(
        name=parts[0].same_as or parts[0].name,
        source="; ".join(part.source for part in parts),
        points=np.concatenate([part.points for part in parts]),
        sources=tuple(source for part in parts for source in part.sources),
        dropped=sum((part.dropped for part in parts), Counter()),
        notes=[note for part in parts for note in part.notes],
        problem="" if readable else parts[0].problem,
    )
    joined.points["source"] += np.repeat(starts[:-1], sizes).astype(np.int32)
    exact = np.repeat([part.exact_times for part in parts], sizes)
    joined.drop(_repeats(joined.points, np.repeat(range(len(parts)), sizes), exact), "repeated row")
    joined.points = joined.points[np.lexsort((joined.points["band"], joined.points["mjd"]))]
    bands = [band for part in parts for band in np.unique(part.points["band"]).tolist()]
    if len({part.name for part in parts}) > 1 or len(set(bands)) < len(bands):  # not one per band
        joined.notes.append(Routine("Several sources for one supernova were joined"))
    joined.notes += [f"Left out {part.problem}" for part in parts if part.problem and readable]
    return joined


def _repeats(points: np.ndarray, part: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """Rows with the values of an earlier part's, or with the time of one of its exposures."""
    mjd, band, repeats = points["mjd"], points["band"], np.zeros(len(points), bool)
    flux, fluxerr = (points[name].astype(np.float32) for name in ("flux", "fluxerr"))
    for by_value in (True, False):
        order = np.lexsort((mjd, fluxerr, flux, band) if by_value else (mjd, band))
        a, b = order[:-1], order[1:]
        same = (band[a] == band[b]) & (part[a] != part[b])
        same &= np.abs(mjd[b] - mjd[a]) <= (_SAME_TIME if by_value else SAME_EXPOSURE)
        same &= (
            (flux[a] == flux[b]) & (fluxerr[a] == fluxerr[b]) if by_value else exact[a] & exact[b]
        )
        repeats[np.maximum(a, b)[same]] = True
    return repeats
