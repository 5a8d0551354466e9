"""`PlotData`: every supernova's points, fitted curves and residuals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eexsim.photometry.lightcurves import LightCurves
from eexsim.report.packing import rounded
from eexsim.rise.visits import collect_visits
from eexsim.rise.window import Window

KEPT_DAYS = 60  # on either side of each peak, if a sample has more points than the next
MOST_POINTS = 150_000

_TIME_STEP = 2.0**-10  # days
_FLUX_BITS, _CURVE_BITS, _ERROR_BITS = 13, 11, 10
_BRIGHTEST = 5  # points that show where the peak is, without a fit


@dataclass(frozen=True, eq=False)
class CurveKind:
    """A kind of curve, which the user can switch on and off.

    Attributes:
        days: Where its curves are given, in the rest frame.
        panels: Where it is drawn: in the `whole` light curve, the `early` close-up, or both.
        colour: By default each curve has that of its band.
        dash: The lengths of dashes and gaps, in pixels.
        hollow: Whether its residuals are open symbols.
        window: The days of the close-up that it judges, if any.
    """

    title: str
    days: np.ndarray
    panels: tuple[str, ...] = ("whole", "early")
    colour: str = ""
    dash: tuple[int, ...] = ()
    hollow: bool = False
    window: tuple[float, float] | None = None
    shown: bool = True


class PlotData:
    """Collects flat arrays in any order. An `owner` is a row of the viewer's table.

    Bands are indices into `bands`, and fluxes are in microjansky if they are calibrated.
    """

    def __init__(self, bands: Sequence[str], fits: Sequence[CurveKind], limit_sigma: float) -> None:
        self.bands, self.fits, self.limit_sigma = list(bands), list(fits), limit_sigma
        self._points: list[dict[Any, np.ndarray]] = []
        self._curves: dict[CurveKind, list[dict[Any, np.ndarray]]] = defaultdict(list)

    def add_points(
        self,
        owner: ArrayLike,
        mjd: np.ndarray,
        band: np.ndarray,
        flux: np.ndarray,
        error: np.ndarray,
        is_limit: np.ndarray,
        pulls: Mapping[CurveKind, np.ndarray] | None = None,
    ) -> None:
        """A limit is drawn at `limit_sigma` times its error. `pulls` may hold NaN."""
        flux = np.where(is_limit, self.limit_sigma * error, flux)
        columns = {"owner": np.broadcast_to(owner, len(mjd)), "mjd": mjd, "band": band}
        columns |= {"flux": flux, "error": error, "is_limit": is_limit}
        blank = np.broadcast_to(np.nan, len(mjd))
        self._points.append(columns | {fit: (pulls or {}).get(fit, blank) for fit in self.fits})

    def add_curves(
        self,
        fit: CurveKind,
        owner: ArrayLike,
        band: np.ndarray,
        origin: ArrayLike,
        flux: np.ndarray,
    ) -> None:
        """`flux` has a row for each curve, at the fit's `days` from the MJD `origin`."""
        owner, origin = (np.broadcast_to(values, len(band)) for values in (owner, origin))
        columns = {"owner": owner, "band": band, "origin": origin}
        self._curves[fit].append(columns | {"flux": rounded(flux, _CURVE_BITS)})

    def add_window(
        self,
        owner: int,
        window: Window,
        baseline: np.ndarray,
        origin: float,
        fits: Mapping[CurveKind, tuple[np.ndarray, np.ndarray]],
    ) -> None:
        """A supernova of `rise`, in its window's days and units.

        Each fit has its curves, as (channels, days from `origin`), and the visits' pulls.
        """
        visits, channel, unit = window.visits, window.channel, plotted_units(window)
        band = np.array([self.bands.index(name) for name in visits.bands])
        stated = visits.error[window.rows] / window.location.amplitude[channel]
        self.add_points(
            owner,
            visits.mjd(window.day),
            band[channel],
            unit[channel] * (window.flux - baseline),
            unit[channel] * np.where(window.is_limit, stated, window.noise),
            window.is_limit,
            {fit: np.where(window.is_limit, np.nan, pulls) for fit, (_, pulls) in fits.items()},
        )
        seen = np.unique(channel)
        # After its last visit, a band is free to go astray.
        last = np.array([[window.day[channel == c].max() + 1] for c in seen])
        for fit, (curves, _) in fits.items():
            flux = np.where(origin + fit.days > last, np.nan, (unit[:, None] * curves)[seen])
            self.add_curves(fit, owner, band[seen], visits.mjd(origin), flux)

    def add_unfitted(self, curves: LightCurves, owners: np.ndarray) -> None:
        """The visits of these supernovae, as they were read."""
        chosen = curves.take(owners)
        chosen.meta["z"] = 0.0  # some have none
        for owner, own in zip(owners, collect_visits(chosen, (0, np.inf)), strict=True):
            if own:
                band = np.array([self.bands.index(name) for name in own.bands])[own.channel]
                self.add_points(owner, own.mjd(own.day), band, own.flux, own.error, own.is_limit)

    def tables(self, t_peak: np.ndarray, z: np.ndarray) -> dict[str, dict[str, np.ndarray]]:
        """Columns for the page, each table with an `owner`. `span` says which times it holds."""
        points = _joined(self._points)
        owner, mjd = points["owner"], points["mjd"]
        centre = np.where(np.isfinite(t_peak), t_peak, _brightest(points, len(t_peak)))
        near = np.abs(mjd - centre[owner]) <= KEPT_DAYS * (1 + np.nan_to_num(z)[owner])
        kept = near | (len(mjd) <= MOST_POINTS)
        is_trimmed = np.bincount(owner[~kept], minlength=len(centre)) > 0
        points, origin = {key: values[kept] for key, values in points.items()}, np.floor(centre)
        days = points["mjd"] - origin[points["owner"]]  # float32 is too coarse for an MJD
        tables = {
            "span": {"owner": np.arange(len(origin)), "origin": origin, "is_trimmed": is_trimmed},
            "point": {
                **{key: points[key] for key in ("owner", "band", "is_limit")},
                "days": (np.round(days / _TIME_STEP) * _TIME_STEP).astype(np.float32),
                "flux": rounded(points["flux"], _FLUX_BITS),
                "error": rounded(points["error"], _ERROR_BITS),
            },
        }
        place = np.arange(len(days)) - np.searchsorted(points["owner"], points["owner"])
        for k, fit in enumerate(self.fits):
            rows = np.isfinite(points[fit])
            tables[f"pull{k}"] = {
                "owner": points["owner"][rows],
                "point": place[rows],
                "pull": rounded(points[fit][rows], _ERROR_BITS),
            }
            if fit in self._curves:
                tables[f"curve{k}"] = _joined(self._curves[fit])
        return tables


def plotted_units(window: Window) -> np.ndarray:
    """Each channel's peak. One without calibration gets that of the others, or 1."""
    amplitude, calibrated = window.location.amplitude, window.visits.calibrated
    return np.where(calibrated, amplitude, np.median(amplitude[calibrated].tolist() or 1.0))


def _joined(parts: list[dict[Any, np.ndarray]]) -> dict[Any, np.ndarray]:
    order = np.argsort(np.concatenate([part["owner"] for part in parts]), kind="stable")
    return {key: np.concatenate([part[key] for part in parts])[order] for key in parts[0]}


def _brightest(points: Mapping[Any, np.ndarray], n: int) -> np.ndarray:
    """Each supernova's middle time among its most significant points; an outlier cannot move it."""
    signal = np.where(points["is_limit"], 0, points["flux"] / points["error"])
    rows = np.flatnonzero(signal > 3)
    first = np.flatnonzero(np.diff(points["owner"], prepend=-1))  # for one with no such point
    rows = np.append(rows[np.argsort(-signal[rows])], first)
    table = pd.DataFrame({key: points[key][rows] for key in ("owner", "mjd")})
    times = table.groupby("owner").head(_BRIGHTEST).groupby("owner")["mjd"]
    return times.quantile(0.5, "higher").reindex(range(n)).to_numpy()
