"""The rise of each supernova as single-band curves, and the power law that is fitted to them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eexsim.detect.sample import Sample

EARLIEST_FIRST_LIGHT = -100.0  # rest-frame days from maximum: the paper's prior


class RiseCurves(NamedTuple):
    """The arguments of `posterior_medians`. Each supernova's search band comes last."""

    first_curve: np.ndarray
    offsets: np.ndarray
    time: np.ndarray
    flux: np.ndarray
    weight: np.ndarray
    earliest: np.ndarray


def rise_curves(sample: Sample, rows: np.ndarray) -> RiseCurves:
    """The rows in the mask `rows`, grouped by supernova and band, in units of the peak flux."""
    nightly = sample.nightly
    slots = len(nightly.bands) + 1
    key = (nightly.owner * slots + np.where(sample.searched, slots - 1, nightly.band))[rows]
    order = np.argsort(key, kind="stable")
    picked, key = np.flatnonzero(rows)[order], key[order]
    starts = np.flatnonzero(np.diff(key, prepend=-1))
    peak = sample.peak_flux[nightly.owner[picked]]
    rise_time = (sample.fit["t0"] - sample.t_fd) / (1 + nightly.z)
    return RiseCurves(
        first_curve=np.searchsorted(key[starts] // slots, np.arange(len(sample) + 1)),
        offsets=np.append(starts, len(key)),
        time=sample.age[picked],
        flux=nightly.flux[picked] / peak,
        weight=(peak / nightly.fluxerr[picked]) ** 2,
        earliest=np.minimum(EARLIEST_FIRST_LIGHT + rise_time, -1.0),
    )


def power_law(
    time: np.ndarray, t_fl: np.ndarray, log_a: np.ndarray, alpha: np.ndarray, beta: np.ndarray
) -> np.ndarray:
    """A' 10^-alpha tau^(alpha (1 + beta tau)) with tau = time - t_fl, and zero before t_fl."""
    tau = np.maximum(time - t_fl, 1e-30)
    exponent = log_a + alpha * ((1 + beta * tau) * np.log(tau) - np.log(10))
    return np.exp(np.minimum(exponent, 100.0)) * (time > t_fl)
