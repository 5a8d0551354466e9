"""The score as a detector: evidence for an excess in all bands, from the baseline to maximum."""

from __future__ import annotations

import numpy as np

from eexsim.detect.sample import Sample
from eexsim.detect.score.evidence import weigh_evidence
from eexsim.detect.settings import DetectorSettings
from eexsim.detect.verdict import Reason, Verdict, first_obstacle

LAST_PHASE = 3.0  # rest-frame days after maximum up to which the data are used


def detect_score(sample: Sample, settings: DetectorSettings) -> Verdict:
    """Flag where the score reaches its threshold. The SALT fit only says where the data end."""
    nightly = sample.nightly
    until = sample.fit["t0"] + LAST_PHASE * (1 + nightly.z)
    evidence = weigh_evidence(nightly, until, sample.distance_modulus)

    def curve(owner: np.ndarray, mjd: np.ndarray) -> np.ndarray:
        return evidence.smooth_flux(owner, mjd, sample.search_band[owner])

    reason = first_obstacle(
        (np.isnan(evidence.score), Reason.band_not_covered),
        (evidence.score >= settings.score.threshold, Reason.excess),
    )
    columns = {"score": evidence.score, "score_peak_share": evidence.peak_share}
    return Verdict(reason, curve, columns)
