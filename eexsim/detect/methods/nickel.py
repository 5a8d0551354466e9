"""Data above the best 56Ni-distribution model (Müller-Bravo et al. 2026, section 3.4.1)."""

from __future__ import annotations

import numpy as np

from eexsim.detect.grids.fit import fit_family
from eexsim.detect.sample import Sample
from eexsim.detect.settings import DetectorSettings
from eexsim.detect.verdict import Reason, Verdict, judge_pulls, too_few_nights


def detect_nickel(sample: Sample, settings: DetectorSettings) -> Verdict:
    """Fit the baseline and the rise without the window, then compare the window with the fit."""
    window = settings.nd.window
    blind = too_few_nights(sample, window, settings)
    rows = sample.rise(settings) & ~sample.window(window) & ~blind[sample.nightly.owner]
    fit = fit_family(sample, settings, "nickel", rows, np.zeros_like(rows), delta_chi2=0.0)
    reason = np.where(blind, Reason.few_nights, fit.obstacle)
    reason, pull = judge_pulls(sample, fit.curve, window, reason, settings)
    return Verdict(reason, fit.curve, {"pull_nd": pull, **fit.columns("nd")})
