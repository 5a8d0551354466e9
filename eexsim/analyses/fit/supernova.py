"""`Supernova`: one supernova's fit, as a user gets it."""

from __future__ import annotations

import functools
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eexsim.analyses.fit.causes.compare import Cause
from eexsim.analyses.fit.exclusion import NO_LIMIT, SHARES_OF_ANGLES, Exclusion, HeightLimit
from eexsim.analyses.fit.false_alarms import FalseAlarms
from eexsim.analyses.fit.posterior import PulsePosterior
from eexsim.analyses.fit.start import Start
from eexsim.analyses.fit.trials import BestFit, TrialFitter
from eexsim.core.errors import EexsimError
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import flux_to_magnitude
from eexsim.rise.locate import OPTICAL
from eexsim.rise.window import AFTER_PEAK

FITTED = "fitted"
EXCESS, SMOOTH, UNDECIDED = "excess", "smooth", "undecided"
SMOOTH_BELOW = 0.1  # a supernova is smooth only if its data exclude this height
WAVELENGTHS = (1800.0, 9200.0)  # angstroms, in the rest frame
LEVELS = (0.5, 0.15866, 0.84134)  # the median, and the ends of a 68% interval
_SHOWS = 4.5  # a log likelihood ratio: 3 sigma


@dataclass(frozen=True, eq=False)
class Supernova:
    """One supernova's fit.

    Attributes:
        flags: The checks that it failed.
        draws: Of the measurements, from their posterior.
        start: The colour of its first days.
        exclusion: Without an excess, the excesses and companions that it does not have.
        causes: The physical models that were fitted, the likeliest first.
    """

    name: str
    verdict: str
    flags: tuple[str, ...]
    calibration: FalseAlarms
    best: BestFit
    posterior: PulsePosterior
    draws: pd.DataFrame
    start: Start
    exclusion: Exclusion | None
    causes: list[Cause]

    @property
    def limit(self) -> HeightLimit:
        """The heights, durations and ages of the excesses that are excluded."""
        return self.exclusion.limit if self.exclusion else NO_LIMIT

    def separation_limit(self, share_of_angles: float) -> float:
        """In cm; NaN where there is none."""
        return self.exclusion.separation_limit(share_of_angles) if self.exclusion else np.nan

    @functools.cached_property
    def excess_bands(self) -> list[str]:
        """From blue to red, the bands that are fitted clearly worse without their excess."""
        if self.verdict != EXCESS:
            return []
        best, visits = self.best, self.best.window.visits
        names = sorted(set(visits.bands), key=lambda name: get_band(name).wave_eff)
        kept = np.array(visits.bands)[best.window.channel] != np.array(["", *names])[:, None]
        whole, *without = TrialFitter(best).exactly(best.light * kept).log_likelihood
        return [name for name, own in zip(names, without, strict=True) if whole - own > _SHOWS]

    @property
    def only_ultraviolet(self) -> bool:
        """Whether an excess shows, but in no optical band."""
        bands, z = self.excess_bands, self.best.window.visits.z
        return bool(bands) and get_band(bands[-1]).wave_eff / (1 + z) < OPTICAL

    def bands_of(self, cause: Cause) -> list[str]:
        """The bands in which a model was fitted, from blue to red."""
        bands = {*itertools.compress(self.best.window.visits.bands, cause.covered)}
        return sorted(bands, key=lambda name: get_band(name).wave_eff)

    def model_draws(self, mjd: ArrayLike, band: str) -> tuple[np.ndarray, np.ndarray]:
        """(draws, times) the smooth rise and the excess, for each row of `draws`. See `model`."""
        visits, band = self.best.window.visits, get_band(band).name
        if not WAVELENGTHS[0] <= get_band(band).wave_eff / (1 + visits.z) <= WAVELENGTHS[1]:
            raise EexsimError(f"the model has no {band}: it spans 1800 to 9200 A in the rest frame")
        day = (np.atleast_1d(np.asarray(mjd, dtype=float)) - visits.origin) / (1 + visits.z)
        fitted = np.where(day <= self.best.window.location.peak + AFTER_PEAK, 1.0, np.nan)
        smooth, excess = self.posterior.observed(band, day)
        return smooth * fitted, excess * fitted

    def model(self, mjd: ArrayLike, band: str) -> pd.DataFrame:
        """The fitted light curve as it would be observed, without a baseline.

        Fluxes are in microjansky, or in the data's own units if those are not calibrated. They are
        NaN later than 12 d after the peak, where nothing is fitted.

        Returns:
            A row for each time: `mjd`, `flux` with `flux_lo68` and `flux_hi68`, the AB `mag`, and
            the medians of the two parts, `smooth` and `excess`.
        """
        smooth, excess = self.model_draws(mjd, band)
        flux, low, high = np.quantile(smooth + excess, LEVELS, axis=0)
        columns = {"mjd": np.atleast_1d(mjd), "flux": flux, "flux_lo68": low, "flux_hi68": high}
        parts = {"smooth": np.median(smooth, axis=0), "excess": np.median(excess, axis=0)}
        return pd.DataFrame(columns | {"mag": flux_to_magnitude(flux)} | parts)

    def row(self) -> dict[str, Any]:
        """Its part of fits.csv."""
        middle, low, high = (self.draws.quantile(level) for level in LEVELS)
        row: dict[str, Any] = {"status": FITTED, "verdict": self.verdict}
        for name in self.draws:
            row |= {name: middle[name], f"{name}_lo68": low[name], f"{name}_hi68": high[name]}
        for share in SHARES_OF_ANGLES:
            row[f"separation_limit_{share * 100:.0f}"] = self.separation_limit(share)
        limit, calibrated = self.limit, self.best.window.visits.calibrated.any()
        return row | {
            "false_alarm": self.calibration.false_alarm,
            "log10_bayes_factor": self.calibration.log_bayes_factor / np.log(10),
            "height_limit": limit.height,
            "limit_duration_from": limit.durations[0],
            "limit_duration_to": limit.durations[1],
            "limit_age_from": limit.ages[0],
            "limit_age_to": limit.ages[1],
            "peak_abs_g": self.best.peak.magnitude if calibrated else np.nan,
            "excess_bands": " ".join(self.excess_bands),
            "start": self.start.kind,
            "start_colour": self.start.change,
            "start_colour_err": self.start.error,
            "flags": " ".join(self.flags),
        }
