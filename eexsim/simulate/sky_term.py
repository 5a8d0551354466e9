"""The sky noise behind real errors: the inverse of the error law in `simulate.noise`."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.photometry.lightcurves import LightCurves
from eexsim.simulate.noise import DEPTH_SIGMAS
from eexsim.simulate.reporting import Reporting

_TRIALS = np.linspace(0, 1, 41) ** 2
_FAINT, _BRIGHT = 8.0, 100.0  # fluxes in units of a light curve's usual error
_FEWEST_SUPERNOVAE = 10  # with fewer, the Moon's phase at their peaks would decide
_RESAMPLINGS = 200


class SourceTerm(NamedTuple):
    """A measured `noise.source_term`; NaN if too few supernovae are bright enough to tell."""

    value: float
    error: float
    n_supernovae: int

    def or_else(self, assumed: float) -> float:
        """The measured value if it rules `assumed` out at 2 sigma."""
        return self.value if abs(self.value - assumed) > 2 * self.error else assumed


def sky_from_errors(flux: np.ndarray, fluxerr: np.ndarray, source_term: float) -> np.ndarray:
    """The root of error^2 = sky^2 + source_term flux sky / 5.

    `flux` is the measured one. A smooth fit in its place would leave the noise of a real excess
    in the sky term, and so tell the twins that there was one.
    """
    half = source_term / DEPTH_SIGMAS / 2 * np.maximum(flux, -3 * fluxerr)
    return fluxerr**2 / (half + np.hypot(half, fluxerr))


def measure_source_term(lightcurves: LightCurves, seed: int = 0) -> SourceTerm:
    """The source term that leaves the sky noise unrelated to the supernova's brightness.

    Brightness is that of the neighbouring points, since a point's own flux scatters with its own
    sky. Each light curve is compared with itself only. The error is a bootstrap over supernovae.
    """
    rows, brightness = _brightness_contrast(lightcurves)
    flux, fluxerr, owner = (
        values[rows] for values in (lightcurves.flux, lightcurves.fluxerr, lightcurves.owner)
    )
    telling, owner = np.unique(owner, return_inverse=True)
    if (n := len(telling)) < _FEWEST_SUPERNOVAE:
        return SourceTerm(np.nan, np.nan, n)
    log_skies = (np.log(sky_from_errors(flux, fluxerr, trial)) for trial in _TRIALS)
    trends = np.array([np.bincount(owner, brightness * log_sky) for log_sky in log_skies])
    picks = np.random.default_rng(seed).multinomial(n, np.full(n, 1 / n), _RESAMPLINGS)
    roots = [np.interp(0, -trends @ weights, _TRIALS) for weights in (np.ones(n), *picks)]
    return SourceTerm(float(roots[0]), float(np.std(roots[1:])), n)


def _brightness_contrast(lightcurves: LightCurves) -> tuple[np.ndarray, np.ndarray]:
    """The usable rows, and their log brightness less its mean over their light curve."""
    points = pd.DataFrame(
        {
            "curve": lightcurves.owner * len(lightcurves.bands) + lightcurves.band,
            "flux": lightcurves.flux,
            "fluxerr": lightcurves.fluxerr,
            # Where only detections are listed, faint points are there because their sky was dark.
            "censored": np.isfinite(Reporting.of(lightcurves).threshold)[lightcurves.owner],
        }
    )[~lightcurves.is_limit]
    curves = points.groupby("curve")
    neighbours = np.minimum(curves["flux"].shift(1), curves["flux"].shift(-1))
    height = neighbours / curves["fluxerr"].transform("median")
    usable = (height < _BRIGHT) & ((height > _FAINT) | ~points["censored"])
    level = np.log(height[usable].clip(lower=_FAINT)).groupby(points["curve"][usable])
    varies = level.transform("max") > level.transform("min")
    contrast = (level.obj - level.transform("mean"))[varies]
    return contrast.index.to_numpy(), contrast.to_numpy()
