"""Rows of one table that measure the same exposure, of which only one may count.

Two rows of one band are one exposure if they are identical, or lie within 2 s. They are also one
within 17 s, if a column such as `pipeline` tells them apart or if many such pairs agree far better
than their errors allow. A measurement is kept before a limit, forced photometry before an alert,
and an uncorrected value before a corrected one.
"""

from __future__ import annotations

import functools
import re
from collections import Counter

import numpy as np
import pandas as pd

from eexsim.core.errors import Routine, first_few
from eexsim.core.tabular import key_of
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.curve import SAME_EXPOSURE, Curve, Rows, take
from eexsim.photometry.readers.limits import YES
from eexsim.photometry.readers.sheet import Sheet
from eexsim.photometry.readers.telescopes import FOLLOW_UP, telescope_of

REPEATED, MEASURED_TWICE = "repeated row", "measured twice"

_NEAR = 2e-4  # days: one pipeline gives the start of a 30 s exposure, and another its middle
_ROUNDINGS = (1e3, 256)  # steps in a day: three decimals, and single precision
_SHARED_NOISE = 0.2  # of the rms by which independent measurements would differ
_FEWEST_PAIRS = 4
_MOST_VERSIONS = 10
# The keys of columns that tell apart versions of one measurement.
_VERSION = re.compile(
    r".*(corr(ected)?|forced|pipeline|reduction|subtracted|method|version|aperture|origin)|"
    r"(phot|photometry|data)?(type|kind)|(mag|zp|phot)?sys(tem)?|stream"
)


class Repeats:
    """Finds the repeats among the rows of each of a table's supernovae."""

    def __init__(self, sheet: Sheet, rows: Rows) -> None:
        self.sheet, self.rows = sheet, rows

    def each_once(self, chosen: np.ndarray, curve: Curve) -> np.ndarray:
        """`chosen` in order of time, with one row for each exposure; `curve` keeps the account."""
        mjd = self.rows.mjd[chosen]
        if (np.diff(mjd) > _NEAR).all():
            return chosen
        kept = self._without_copies(chosen)
        curve.dropped += Counter({REPEATED: len(chosen) - len(kept)})
        if len(self._neighbours(kept, 0, _NEAR)[0]):
            n_distinct, kept = len(kept), self._without_second_measurements(kept, curve)
            curve.dropped += Counter({MEASURED_TWICE: n_distinct - len(kept)})
        if (np.diff(mjd) >= 0).all():  # ties keep the file's order
            kept = np.sort(kept)
        return kept[np.argsort(self.rows.mjd[kept], kind="stable")]

    def _without_copies(self, chosen: np.ndarray) -> np.ndarray:
        """Identical rows, and in a format with exact times, those at one time."""
        rows = self.rows
        mjd, flux, fluxerr = rows.mjd[chosen], rows.flux[chosen], rows.fluxerr[chosen]
        series = take(rows.exposure, chosen) * 2**16 + rows.band[chosen]
        order = np.lexsort((fluxerr, flux, mjd, series))
        tolerance = SAME_EXPOSURE if rows.exact_times else 0.0
        repeats = (np.diff(series[order]) == 0) & (np.diff(mjd[order]) <= tolerance)
        if not rows.exact_times:
            repeats &= (np.diff(flux[order]) == 0) & (np.diff(fluxerr[order]) == 0)
        chosen = chosen[order]
        if not repeats.any():
            return chosen
        starts = np.concatenate([[True], ~repeats])
        best_first = take(rows.rank, chosen), take(rows.is_limit, chosen), np.cumsum(starts)
        return chosen[np.lexsort(best_first)[starts]]

    def _without_second_measurements(self, kept: np.ndarray, curve: Curve) -> np.ndarray:
        """Rounded times alone prove nothing, as several exposures may share one."""
        rows, n_unlabelled, differ = self.rows, 0, False
        if not rows.as_written:
            kept = self._best_versions(kept, curve)
            n_unlabelled = len(kept)
            first, second = self._neighbours(kept, self._cameras, SAME_EXPOSURE)
            exact = ~(is_rounded(rows.mjd[first]) | is_rounded(rows.mjd[second]))
            exact |= exact.sum() > 0.8 * len(exact)  # some exact times are round by chance
            differ = exact.any() and not self._scatter(first[exact], second[exact]) < _SHARED_NOISE
            kept = self._first_of(kept, first[exact], second[exact])
        first, second = self._neighbours(kept, 0, _NEAR)
        scatter, paired = self._scatter(first, second), 2 * len(first) / len(kept)
        # Fewer than eight pairs must agree better still, to keep chance at 1 in 40,000 or below.
        shares_noise = scatter < _SHARED_NOISE * min(len(first) / 8, 1) ** 2
        is_doubtful = paired > 0.8 or (paired > 0.3 and abs(np.log(scatter)) > np.log(2))
        if shares_noise and not rows.as_written:
            kept = self._first_of(kept, first, second)
        elif shares_noise or (is_doubtful and scatter > 0 and not rows.as_written):
            curve.notes.append(
                "Many rows share their time and band with another, and all were kept. If they "
                "measure the same exposures, the errors are too small: keep one set"
            )
        if len(kept) < n_unlabelled:
            text = (
                "Some exposures are in the table twice with different values, and the first row "
                "of each was kept"
            )
            # Where the two share their noise, it does not matter which.
            curve.notes.append(text if differ else Routine(text))
        return kept

    def _neighbours(
        self, chosen: np.ndarray, cameras: np.ndarray | int, within: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of consecutive rows of one band and camera that lie `within` days."""
        mjd, series = self.rows.mjd, take(cameras, chosen) * 2**16 + self.rows.band[chosen]
        order = np.lexsort((chosen, mjd[chosen], series))
        near = (np.diff(series[order]) == 0) & (np.diff(mjd[chosen[order]]) <= within)
        return chosen[order[:-1][near]], chosen[order[1:][near]]

    def _first_of(
        self,
        kept: np.ndarray,
        first: np.ndarray,
        second: np.ndarray,
        version: np.ndarray | None = None,
    ) -> np.ndarray:
        """Of each chain of pairs, the first row or those of the best version; limits come last."""
        if not len(first):
            return kept
        chain = np.cumsum(first != np.roll(second, 1))
        members, chain = np.concatenate([first, second]), np.tile(chain, 2)
        place = take(self.rows.is_limit, members) * 2**40
        place += members if version is None else version[members]
        best = np.full(chain[-1] + 1, place.max())
        np.minimum.at(best, chain, place)
        worse = members[place > best[chain]]
        return kept[~np.isin(kept, worse)] if len(worse) else kept

    def _best_versions(self, kept: np.ndarray, curve: Curve) -> np.ndarray:
        """Forced before alerts, as observed before corrected, and else the first in the table."""
        first, second = self._neighbours(kept, self._cameras, _NEAR)
        differing = [
            name for name, codes in self._versions.items() if (codes[first] != codes[second]).any()
        ]
        version = take(self.rows.rank, np.arange(len(self.sheet))).astype(np.int64)
        by_rank = (version[first] != version[second]).any()
        for name in differing[:6]:
            version = version * 2 * _MOST_VERSIONS + self._versions[name]
            self.sheet.meanings.setdefault(name, "tells apart two measurements of one exposure")
        if differing and not by_rank:
            curve.notes.append(
                "Some exposures are in the table twice, with a different "
                f"{first_few(differing)}, and one version of each was kept"
            )
        return self._first_of(kept, first, second, version)

    def _scatter(self, first: np.ndarray, second: np.ndarray) -> float:
        """The pairs' rms difference, which is 1 if they are independent; NaN if too few."""
        rows = self.rows
        measured = ~(take(rows.is_limit, first) | take(rows.is_limit, second))
        in_long_chain = np.isin(first, second) & np.isin(second, first)  # as at a high cadence
        first, second = first[measured], second[measured]
        pull = (rows.flux[first] - rows.flux[second]) / np.hypot(
            rows.fluxerr[first], rows.fluxerr[second]
        )
        if len(pull) < _FEWEST_PAIRS or in_long_chain.mean() > 0.5:
            return np.nan
        return float(np.sqrt(np.mean(pull**2)))

    @functools.cached_property
    def _cameras(self) -> np.ndarray:
        """Differs between rows that cannot be one exposure. A `source` may be a mere citation."""
        sheet, rows = self.sheet, self.rows
        cameras = take(rows.exposure, np.arange(len(sheet))).astype(np.int64)
        for name in sheet.find_all(*aliases.TELESCOPE, *sheet.telescopes, "camera"):
            if key_of(name) != "source":
                codes, labels = sheet.labels(name)
                surveys = [telescope_of(label).replace(FOLLOW_UP, "") or label for label in labels]
                own = pd.factorize(np.array(surveys, object))[0][codes]
                cameras = pd.factorize(cameras * len(labels) + own)[0]
        return cameras

    @functools.cached_property
    def _versions(self) -> dict[str, np.ndarray]:
        """For each column that may name a version, each row's place in the order of preference."""
        versions = {}
        for name in self.sheet.dtypes:
            key = key_of(name)
            if _VERSION.fullmatch(key) and len(self.sheet.labels(name)[1]) <= _MOST_VERSIONS:
                codes, labels = self.sheet.labels(name)
                worse = [not _is_preferred(key, label.lower()) for label in labels]
                versions[name] = codes + _MOST_VERSIONS * np.array(worse, int)[codes]
        return versions


def _is_preferred(key: str, label: str) -> bool:
    """Forced photometry keeps faint fluxes, and corrections are eexsim's to make."""
    if "corr" in key:
        return label not in YES
    said = key if label in YES else label
    return bool(re.search(r"(?<!un)forced|(?<![a-z])fp|(?<!un)subtracted|raw|observed", said))


def is_rounded(mjd: np.ndarray) -> np.ndarray:
    """The times that lie on a grid too coarse to tell one exposure from the next."""
    steps = np.multiply.outer(mjd, _ROUNDINGS)
    return (np.abs(steps - np.round(steps)) < 2e-3).any(axis=-1)
