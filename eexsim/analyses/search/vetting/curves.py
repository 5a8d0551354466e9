"""Every supernova's nights and fitted curves as flat arrays, computed for all of them at once.

The browser only draws: it evaluates no model.
"""

from __future__ import annotations

import numpy as np

from eexsim.analyses.search.lightcurve import EARLY_AGES
from eexsim.detect.measurements import nightly_colours
from eexsim.detect.pipeline import Analysis
from eexsim.detect.sample import Sample
from eexsim.report.packing import rounded

SALT_PHASES = np.arange(-22.0, 45.5, 1.0)
AGES = np.linspace(*EARLY_AGES, 66)
KEPT_PHASES = (-60.0, 60.0)  # of a sample with more nights than the next
MOST_NIGHTS = 150_000

_TIME_STEP = 2.0**-10  # days
_FLUX_BITS, _CURVE_BITS, _PULL_BITS = 13, 11, 10


def is_trimmed(sample: Sample) -> bool:
    """Whether the page leaves out the nights beyond `KEPT_PHASES`."""
    return len(sample.nightly.mjd) > MOST_NIGHTS


def curve_arrays(analysis: Analysis) -> dict[str, np.ndarray]:
    """An array `X_offsets` says which of the rows in the arrays `X_*` are each supernova's."""
    sample = analysis.selection.everything
    return _nights(sample, analysis) | _salt_curves(sample) | _early_fits(analysis)


def _offsets(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts)])


def _nights(sample: Sample, analysis: Analysis) -> dict[str, np.ndarray]:
    """Times are observer days from `origin`, since float32 is too coarse for an MJD."""
    nightly, phase = sample.nightly, sample.phase
    kept = ~(is_trimmed(sample) & ((phase < KEPT_PHASES[0]) | (phase > KEPT_PHASES[1])))
    origin = np.floor(nightly.smallest(nightly.mjd, kept))
    days = (nightly.mjd - origin[nightly.owner])[kept]

    modelled = kept & (phase <= SALT_PHASES[-1])
    model = np.full(len(kept), np.nan)
    model[modelled] = sample.fit.flux(
        nightly, nightly.owner[modelled], nightly.mjd[modelled], nightly.band[modelled]
    )
    colour, colour_error = np.full((2, len(kept)), np.nan)
    analysed = np.isin(nightly.owner, analysis.analysed)
    if analysed.any():
        colour[analysed], colour_error[analysed] = nightly_colours(
            analysis.sample, analysis.settings
        )
    return {
        "origin": origin,
        "night_offsets": _offsets(nightly.count(kept)),
        "night_days": (np.round(days / _TIME_STEP) * _TIME_STEP).astype(np.float32),
        "night_band": nightly.band[kept],
        "night_is_limit": nightly.is_limit[kept],
        "night_flux": rounded(nightly.flux[kept], _FLUX_BITS),
        "night_error": rounded(nightly.fluxerr[kept], _PULL_BITS),
        "night_pull": rounded(((nightly.flux - model) / nightly.fluxerr)[kept], _PULL_BITS),
        "night_colour": rounded(np.where(sample.started, colour, np.nan)[kept], _PULL_BITS),
        "night_colour_error": rounded(colour_error[kept], _PULL_BITS),
    }


def _salt_curves(sample: Sample) -> dict[str, np.ndarray]:
    """A row of `SALT_PHASES` for each band of each supernova that has a fit."""
    nightly, t0 = sample.nightly, sample.fit["t0"]
    drawn = (nightly.count_by_band(nightly.band >= 0) > 0) & np.isfinite(t0)[:, None]
    owner, band = np.nonzero(drawn)
    mjd = t0[owner, None] + SALT_PHASES * (1 + nightly.z[owner, None])
    size = len(SALT_PHASES)
    flux = (
        sample.fit.flux(nightly, owner.repeat(size), mjd.ravel(), band.repeat(size))
        if len(owner)
        else np.empty(0)
    )
    return {
        "salt_offsets": _offsets(drawn.sum(axis=1)),
        "salt_band": band,
        "salt_flux": rounded(flux, _CURVE_BITS),
    }


def _early_fits(analysis: Analysis) -> dict[str, np.ndarray]:
    """For the analysed supernovae: each method's curve at `AGES`, and its pulls on those days."""
    sample, nightly = analysis.sample, analysis.sample.nightly
    early = sample.searched & (sample.age >= AGES[0]) & (sample.age <= AGES[-1])
    place = np.full(len(analysis.table), -1)
    place[analysis.analysed] = np.arange(len(sample))
    arrays = {
        "place_among_analysed": place,
        "early_offsets": _offsets(nightly.count(early)),
        "early_age": sample.age[early].astype(np.float32),
    }
    owner = np.arange(len(sample)).repeat(len(AGES))
    mjd = (sample.t_fd[:, None] + AGES * (1 + nightly.z[:, None])).ravel()
    for method, verdict in analysis.verdicts.items() if len(sample) else ():
        curve = np.where(verdict.applicable[owner], verdict.curve(owner, mjd), np.nan)
        pulls = verdict.residuals(sample, early & verdict.applicable[nightly.owner])
        arrays[f"curve_{method}"] = rounded(curve, _CURVE_BITS)
        arrays[f"early_pull_{method}"] = rounded((pulls / nightly.fluxerr)[early], _PULL_BITS)
    return arrays
