"""Whether models with an excess fit better (Müller-Bravo et al. 2026, sections 3.4.2 and 4.2)."""

from __future__ import annotations

import numpy as np

from eexsim.detect.grids.fit import fit_family
from eexsim.detect.sample import Sample
from eexsim.detect.settings import DetectorSettings
from eexsim.detect.verdict import Reason, Verdict

FAMILY_OF = {"dd": "double_detonation", "ci": "companion"}


def detect_double_detonation(sample: Sample, settings: DetectorSettings) -> Verdict:
    """Among the helium-shell models."""
    return _detect(sample, settings, "dd")


def detect_companion(sample: Sample, settings: DetectorSettings) -> Verdict:
    """Among the companion-interaction models."""
    return _detect(sample, settings, "ci")


def _detect(sample: Sample, settings: DetectorSettings, method: str) -> Verdict:
    """P = n_x / (n_x + n_0), where n is the accepted share of the models with or without excess."""
    own = settings.grid_fit
    early = sample.window(settings.first_detection.early_days)
    tested = sample.started if own.agreement_range == "rise" else early
    fit = fit_family(
        sample, settings, FAMILY_OF[method], sample.rise(settings), tested, own.delta_chi2
    )

    accepted = np.isfinite(fit.model_chi2)
    has_excess = fit.family.table["label_muller_bravo"].to_numpy(dtype=bool)
    n_x, n_0 = (accepted[:, kind].mean(axis=1) for kind in (has_excess, ~has_excess))
    probability = n_x / np.where(fit.best >= 0, n_x + n_0, np.nan)
    reason = np.select(
        [fit.obstacle != Reason.no_excess, fit.best < 0, probability > own.probability],
        [fit.obstacle, int(Reason.no_model_fits), int(Reason.excess)],
        int(Reason.no_excess),
    )
    columns = {
        f"{method}_probability": probability,
        f"{method}_n_accepted": accepted.sum(axis=1).astype(float),
        **fit.columns(method),
    }
    return Verdict(reason, fit.curve, columns, {"accepted": accepted, "models": fit.family.table})
