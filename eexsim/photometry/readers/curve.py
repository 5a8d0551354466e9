"""`Rows`, which a format makes of a table, and `Curve`, the rows of one supernova."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from eexsim.photometry.lightcurves import CHIPS_PER_FIELD, NO_CHIP

POINT = np.dtype(
    [
        ("mjd", "f8"),
        ("band", "O"),
        ("flux", "f8"),
        ("fluxerr", "f8"),
        ("is_limit", "?"),
        ("chip", "i4"),
    ]
)
SAME_EXPOSURE = 2e-5  # days

# Whether the flux level without the supernova is known to be zero, needs removing, or is unknown.
Baseline = Literal["zero", "raw", "unknown"]


@dataclass
class Rows:
    """A table's photometry in standard form: MJD, band names and AB microjansky.

    Attributes:
        cuts: The rows to drop, by reason; a row counts under the first that applies.
        exact_times: Times identify exposures, so two rows at one time in one band are a repeat.
        error_scale: By how much the errors seem too small, for use where no baseline can tell.
    """

    mjd: np.ndarray
    band: np.ndarray
    flux: np.ndarray
    fluxerr: np.ndarray
    is_limit: np.ndarray | bool = False
    chip: np.ndarray | int = NO_CHIP
    cuts: dict[str, np.ndarray] = field(default_factory=dict)
    baseline: Baseline = "unknown"
    calibrated: bool = True
    exact_times: bool = False
    error_scale: float = 1.0

    def points(self) -> np.ndarray:
        """All rows as one array of `POINT`."""
        points = np.zeros(len(self.mjd), POINT)
        for name in POINT.names or ():
            points[name] = getattr(self, name)
        return points


@dataclass
class Curve:
    """One supernova from one source.

    Attributes:
        aliases: Further names under which a catalogue may list it.
        facts: What the source says about it, under the standard names (`z`, `ra`, ...).
        problem: Why it could not be read.
    """

    name: str
    source: str
    points: np.ndarray = field(default_factory=lambda: np.zeros(0, POINT))
    aliases: tuple[str, ...] = ()
    facts: dict[str, Any] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    problem: str = ""
    baseline: Baseline = "unknown"
    calibrated: bool = True
    error_scale: float = 1.0

    def drop(self, mask: np.ndarray, reason: str) -> None:
        """Remove points and count them."""
        if mask.any():
            self.dropped[reason] += int(mask.sum())
            self.points = self.points[~mask]

    def sort_and_drop_repeats(self, exact_times: bool = False) -> None:
        """Sort by time and keep one of each repeated row, a measurement rather than a limit."""
        points = self.points
        tolerance = SAME_EXPOSURE if exact_times else 0.0
        if (np.diff(points["mjd"]) > tolerance).all():
            return
        band = np.unique(points["band"].astype(str), return_inverse=True)[1]
        order = np.lexsort((points["fluxerr"], points["flux"], points["mjd"], band))
        ranked = points[order]
        repeats = (np.diff(band[order]) == 0) & (np.diff(ranked["mjd"]) <= tolerance)
        if not exact_times:
            repeats &= (np.diff(ranked["flux"]) == 0) & (np.diff(ranked["fluxerr"]) == 0)
        exposure = np.concatenate([[0], np.cumsum(~repeats)])
        best_first = np.lexsort((ranked["is_limit"], exposure))
        kept = order[best_first[np.concatenate([[True], ~repeats])]]
        if (np.diff(points["mjd"]) >= 0).all():  # ties keep the file's order
            kept.sort()
        self.dropped += Counter({"repeated row": len(points) - len(kept)})
        self.points = points[kept[np.argsort(points["mjd"][kept], kind="stable")]]


def chip_of(ztf_field: np.ndarray, quadrant: np.ndarray) -> np.ndarray:
    """The `chip` of a field and a quadrant; `NO_CHIP` where the field is not known."""
    chip = ztf_field * CHIPS_PER_FIELD + np.nan_to_num(quadrant)
    return np.where((chip >= 0) & (chip < 2**31), chip, NO_CHIP).astype(np.int32)


def count_reasons(dropped: Counter[str]) -> str:
    """Such as `repeated row: 12; no flux: 3`."""
    return "; ".join(f"{reason}: {count}" for reason, count in dropped.most_common())
