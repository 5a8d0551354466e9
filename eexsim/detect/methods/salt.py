"""Data above the SALT fit (Müller-Bravo et al. 2026, section 3.2)."""

from __future__ import annotations

import numpy as np

from eexsim.detect.sample import Sample
from eexsim.detect.settings import DetectorSettings
from eexsim.detect.verdict import Reason, Verdict, first_obstacle, judge_pulls, too_few_nights


def detect_salt(sample: Sample, settings: DetectorSettings) -> Verdict:
    """Flag an excess over SALT, unless SALT also misses the data up to its fitted phases."""
    own = settings.salt
    floor = 0.0 if own.clip else -np.inf

    def curve(owner: np.ndarray, mjd: np.ndarray) -> np.ndarray:
        return np.maximum(sample.salt_flux(owner, mjd), floor)

    nightly = sample.nightly
    between = (sample.age > own.window) & (sample.phase < settings.salt_fit.phases[0])
    if own.veto_bands == "search":
        between &= sample.searched
    model = sample.fit.flux(
        nightly, nightly.owner[between], nightly.mjd[between], nightly.band[between]
    )
    misfit = np.zeros(len(between))
    misfit[between] = (
        np.abs(nightly.flux[between] - np.maximum(model, floor)) / nightly.fluxerr[between]
    )
    worst = nightly.largest(misfit, between)

    reason = first_obstacle(
        (too_few_nights(sample, own.window, settings), Reason.few_nights),
        (np.isnan(curve(np.arange(len(sample)), sample.t_fd)), Reason.band_not_covered),
        (worst > own.veto_sigma, Reason.vetoed),
    )
    reason, pull = judge_pulls(sample, curve, own.window, reason, settings)
    return Verdict(reason, curve, {"pull_salt": pull, "salt_veto_pull": worst})
