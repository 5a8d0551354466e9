"""What real files do with faint points, so that injections can lose the same ones."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eexsim.photometry.lightcurves import LightCurves

_FAINT = 2.5  # no list of detections goes as low as this S/N
_THRESHOLDS = (3.0, 5.0)


class Reporting(NamedTuple):
    """Per supernova: points under S/N `threshold` become upper limits, or else go unlisted.

    Forced photometry lists every flux, and has a threshold of minus infinity.
    """

    threshold: np.ndarray
    has_limits: np.ndarray

    @classmethod
    def of(cls, lightcurves: LightCurves) -> Reporting:
        """Judged by the faintest fluxes that are listed.

        A light curve without faint points or limits may just have begun late. It counts as a
        list of detections only if most of the sample is without faint points.
        """
        owner, measured = lightcurves.owner, ~lightcurves.is_limit
        lowest = np.full(len(lightcurves), np.inf)
        np.minimum.at(lowest, owner[measured], (lightcurves.flux / lightcurves.fluxerr)[measured])
        has_limits = np.bincount(owner[~measured], minlength=len(lightcurves)) > 0
        forced, bright = lowest < _FAINT, (lowest >= _FAINT) & np.isfinite(lowest)
        censored = bright & (has_limits | (bright.sum() > forced.sum()))
        threshold = np.clip(lowest[censored].min(initial=np.inf), *_THRESHOLDS)
        return cls(np.where(censored, threshold, -np.inf), has_limits)

    @property
    def detections_only(self) -> np.ndarray:
        """Which supernovae have no record of the nights on which they were not seen."""
        return np.isfinite(self.threshold) & ~self.has_limits

    def take(self, indices: np.ndarray) -> Reporting:
        """The supernovae at `indices`."""
        return Reporting(self.threshold[indices], self.has_limits[indices])

    def apply(self, lightcurves: LightCurves) -> LightCurves:
        """Forced photometry, supernova for supernova, as these files would list it."""
        owner = lightcurves.owner
        faint = lightcurves.flux < self.threshold[owner] * lightcurves.fluxerr
        if not faint.any():
            return lightcurves
        limited = replace(lightcurves, flux=np.where(faint, 0.0, lightcurves.flux), is_limit=faint)
        return limited.keep_rows(~faint | self.has_limits[owner])
