"""The time of first detection, by the three rules of Müller-Bravo et al. (2026, section 2.2)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eexsim.detect.nightly import NightlyMeans
from eexsim.detect.settings import FirstDetectionSettings


class FirstDetection(NamedTuple):
    """Per supernova; NaN and rule 0 where no rule succeeds."""

    mjd: np.ndarray
    night_start: np.ndarray
    rule: np.ndarray


def find_first_detection(
    nightly: NightlyMeans, t0: np.ndarray, settings: FirstDetectionSettings
) -> FirstDetection:
    """The earliest time over the bands, by the first rule that succeeds in any band.

    Each rule looks at one band's nights from `earliest_phase` on, for a detection before `t0`:

    1. the first that follows two non-detections and is followed by a detection;
    2. the last that follows two non-detections;
    3. the first that is followed by a detection.
    """
    phase = nightly.days_since(t0)
    rows = np.flatnonzero(phase >= settings.earliest_phase)
    curve = nightly.owner[rows] * len(nightly.bands) + nightly.band[rows]
    order = np.argsort(curve, kind="stable")
    rows, curve = rows[order], curve[order]
    detected = nightly.snr[rows] >= settings.snr

    def neighbour(step: int, state: np.ndarray) -> np.ndarray:
        """Whether the night `step` places on in the same curve exists and has `state`."""
        other = np.arange(len(rows)) + step
        exists = (other >= 0) & (other < len(rows))
        other = np.where(exists, other, 0)
        return exists & (curve[other] == curve) & state[other]

    rising = detected & (phase[rows] <= 0)
    after_dark = rising & neighbour(-1, ~detected) & neighbour(-2, ~detected)
    confirmed = rising & neighbour(1, detected)
    candidates = np.flatnonzero(after_dark)
    last_after_dark = candidates[np.diff(curve[candidates], append=-1) != 0]

    mjd, rule = np.full(len(nightly), np.nan), np.zeros(len(nightly), dtype=np.int8)
    for number, found in enumerate([after_dark & confirmed, last_after_dark, confirmed], start=1):
        mask = np.zeros(len(phase), dtype=bool)
        mask[rows[found]] = True
        earliest = nightly.smallest(nightly.mjd, mask)
        new = np.isnan(mjd) & np.isfinite(earliest)
        if settings.earliest_confirmed and found is confirmed:
            new |= earliest < mjd
        mjd[new], rule[new] = earliest[new], number
    night_start = nightly.smallest(nightly.night_start, nightly.mjd == mjd[nightly.owner])
    return FirstDetection(mjd, night_start, rule)
