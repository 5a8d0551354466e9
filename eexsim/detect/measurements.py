"""Descriptive columns: the sampling of each light curve, and the size of its excess."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from eexsim.detect.registry import RESIDUAL_METHODS
from eexsim.detect.sample import Sample, choose_red_band
from eexsim.detect.settings import DetectorSettings
from eexsim.detect.verdict import Reason, Verdict
from eexsim.photometry.lightcurves import NO_CHIP, flux_to_magnitude

_DISCOVERY_SNR = 5.0
_LASTING_PULL = 3.0  # nights at least this far above the model count towards the duration


def sampling(sample: Sample, settings: DetectorSettings) -> dict[str, np.ndarray]:
    """How well each supernova was observed, whether or not it passes the cuts."""
    nightly = sample.nightly
    recent = ~(sample.phase < settings.first_detection.earliest_phase)  # all rows, without a fit
    discovered = recent & (nightly.snr >= _DISCOVERY_SNR)
    t_first = nightly.smallest(nightly.mjd, discovered)
    before = nightly.mjd < t_first[nightly.owner]
    dark = (
        recent & ~sample.started & (sample.age < 0) & (nightly.snr < settings.first_detection.snr)
    )

    rising = np.flatnonzero(sample.searched & recent & (sample.phase <= 0))
    follows = rising[1:][np.diff(nightly.owner[rising]) == 0]
    gap, has_gap = np.zeros(len(recent)), np.zeros(len(recent), dtype=bool)
    gap[rising[1:]], has_gap[follows] = np.diff(nightly.mjd[rising]), True
    return {
        "pseudo_rise_time": (sample.fit["t0"] - sample.t_fd) / (1 + nightly.z),
        "n_non_detections": nightly.count(dark),
        "n_rise_nights": nightly.count(sample.searched & sample.started & (sample.phase <= 0)),
        "cadence": nightly.ranked(gap, has_gap, nightly.count(has_gap) // 2),
        "peak_snr": nightly.largest(nightly.snr, recent),
        "n_5sigma": nightly.count(discovered),
        "t_first_5sigma": t_first,
        "t_last_non_detection": nightly.largest(
            nightly.mjd, before & (nightly.snr < _DISCOVERY_SNR)
        ),
    }


def excess_size(
    sample: Sample, verdicts: Mapping[str, Verdict], settings: DetectorSettings
) -> dict[str, np.ndarray]:
    """The largest residual in the window and how long residuals stay high.

    Each is the median over the residual methods that apply, whether or not they flag.
    """
    nightly = sample.nightly
    early = sample.window(settings.first_detection.early_days)
    fluxes, durations = [], []
    for method in (method for method in RESIDUAL_METHODS if method in verdicts):
        verdict, window = verdicts[method], sample.window(getattr(settings, method).window)
        residuals = verdict.residuals(sample, (early | window) & verdict.applicable[nightly.owner])
        high = early & (residuals >= _LASTING_PULL * nightly.fluxerr)
        span = nightly.largest(sample.age, high) - nightly.smallest(sample.age, high)
        fluxes.append(nightly.largest(residuals, window))
        durations.append(np.where(verdict.applicable, np.nan_to_num(span), np.nan))
    flux, duration = (
        np.ma.median(np.ma.masked_invalid(values), axis=0).filled(np.nan)
        for values in (fluxes, durations)
    )
    return {
        "excess_peak_share": flux / sample.peak_flux,
        "excess_abs_mag": flux_to_magnitude(flux) - sample.distance_modulus,
        "excess_duration": duration,
    }


def nightly_colours(sample: Sample, settings: DetectorSettings) -> tuple[np.ndarray, np.ndarray]:
    """Search band minus red band, and its error, on each row's night; NaN unless both detect."""
    nightly = sample.nightly
    detected = nightly.snr >= settings.first_detection.snr
    red_band = choose_red_band(sample, settings)[nightly.owner]
    blue, red = (
        np.flatnonzero(detected & rows) for rows in (sample.searched, nightly.band == red_band)
    )
    night = nightly.owner * 10**6 + np.floor(nightly.night_start).astype(int)
    _, in_blue, in_red = np.intersect1d(night[blue], night[red], return_indices=True)
    blue, red = blue[in_blue], red[in_red]
    colour, error = np.full((2, len(detected)), np.nan)
    colour[blue] = -2.5 * np.log10(nightly.flux[blue] / nightly.flux[red])
    error[blue] = 2.5 / np.log(10) * np.hypot(1 / nightly.snr[blue], 1 / nightly.snr[red])
    return colour, error


def early_colour(sample: Sample, settings: DetectorSettings) -> dict[str, np.ndarray]:
    """The first of the `nightly_colours` within the early days: g - r for ZTF."""
    nightly = sample.nightly
    colour, error = nightly_colours(sample, settings)
    early = np.isfinite(colour) & sample.window(settings.first_detection.early_days)
    first = early & (nightly.mjd == nightly.smallest(nightly.mjd, early)[nightly.owner])
    return {
        "early_colour": nightly.largest(colour, first),
        "early_colour_err": nightly.largest(error, first),
    }


def on_other_chip(
    sample: Sample, verdicts: Mapping[str, Verdict], settings: DetectorSettings
) -> np.ndarray:
    """Whether a night in excess is on a field or quadrant that the rest of the rise is not on."""
    nightly = sample.nightly
    in_excess = np.zeros(len(nightly.mjd), dtype=bool)
    for method in set(RESIDUAL_METHODS) & set(verdicts):
        flagged = (verdicts[method].reason == Reason.excess)[nightly.owner]
        rows = flagged & sample.window(getattr(settings, method).window)
        in_excess |= verdicts[method].residuals(sample, rows) >= settings.min_pull * nightly.fluxerr
    known = sample.searched & (nightly.chip != NO_CHIP)
    rest = known & ~in_excess & sample.started & (sample.phase <= 0)
    place = (nightly.owner << 32) + nightly.chip
    suspects = known & in_excess
    suspects[suspects] = ~np.isin(place[suspects], place[rest])
    return (nightly.count(suspects) > 0) & (nightly.count(rest) > 0)
