"""How often a smooth supernova, at these epochs and in this noise, looks as much like an excess."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eexsim.analyses.fit.evidence import FORMS, log_bayes_factor, lone_window, search
from eexsim.rise.prepare import PreparedSupernova, place_windows
from eexsim.rise.smooth_mocks import MAKERS, smooth_mock

_BLOCKS = (12, 28, 80)  # the first trials, after which a plainly smooth supernova needs no more
_ENOUGH = 6  # false alarms


class FalseAlarms(NamedTuple):
    """The statistic is the lesser of the two smooth forms' log Bayes factors."""

    log_bayes_factor: float
    false_alarm: float
    n_trials: int
    n_alarms: int


def calibrate(
    prepared: PreparedSupernova,
    observed: float,
    grid: str,
    most_trials: int,
    limit_sigma: float,
    rng: np.random.Generator,
) -> FalseAlarms:
    """Inject smooth rises until enough of them beat the `observed`, or `most_trials` are done."""
    trials = alarms = 0
    while trials < most_trials and alarms < _ENOUGH:
        n = min(next((end - trials for end in _BLOCKS if trials < end), 160), most_trials - trials)
        makers = [MAKERS[(trials + k) % len(MAKERS)] for k in range(n)]
        mocks = [smooth_mock(prepared, maker, limit_sigma, rng, grid) for maker in makers]
        places, noise = [prepared.window.location] * n, [prepared.noise] * n
        windows = [lone_window(own) for own in place_windows(mocks, places, noise, limit_sigma)]
        for form in FORMS:  # only those that beat it in one need the other
            if windows:
                beats = log_bayes_factor(search(windows, form, limit_sigma)) >= observed
                windows = [own for own, kept in zip(windows, beats, strict=True) if kept]
        trials, alarms = trials + n, alarms + len(windows)
    return FalseAlarms(float(observed), (alarms + 1) / (trials + 1), trials, alarms)
