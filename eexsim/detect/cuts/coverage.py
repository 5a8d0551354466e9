"""The light-curve coverage cut of ZTF SN Ia DR2 (Dimitriadis et al. 2025, section 5.4)."""

from __future__ import annotations

import numpy as np

from eexsim.detect.nightly import NightlyMeans
from eexsim.detect.settings import CoverageSettings


def passes_coverage(
    nightly: NightlyMeans, t0: np.ndarray, settings: CoverageSettings
) -> np.ndarray:
    """Whether each supernova has enough nightly detections around its maximum at `t0`."""
    if not settings.enabled:
        return np.ones(len(nightly), dtype=bool)
    phase = nightly.days_since(t0)
    first, last = settings.phases
    detected = (nightly.snr >= settings.snr) & (first <= phase) & (phase <= last)
    by_band = nightly.count_by_band(detected)
    total, before = by_band.sum(axis=1), nightly.count(detected & (phase < 0))
    return (
        (total >= settings.min_detections)
        & (before >= settings.min_before)
        & (total - before >= settings.min_after)
        & (np.count_nonzero(by_band, axis=1) >= settings.min_bands)
    )
