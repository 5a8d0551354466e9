"""Why a supernova with enough bright nights may still have no SALT fit."""

from __future__ import annotations

import numpy as np

from eexsim.detect.pipeline import Analysis
from eexsim.detect.salt.fit import usable_bands

_LEAST_NIGHTS = 4


def obstacles_to_fit(analysis: Analysis) -> list[str]:
    """For each row a sentence, if its bands or its catalogue are why it has `no_fit`; else ""."""
    settings, sample = analysis.settings.salt_fit, analysis.selection.everything
    unfitted, nightly = np.asarray(analysis.selection.status == "no_fit"), sample.nightly
    if settings.source == "catalog":
        return ["The catalogue lacks its t0, x0, x1 or c." if row else "" for row in unfitted]
    nights = nightly.count_by_band(~nightly.is_limit)
    usable = usable_bands(nightly, sample.fit.model, settings)
    beyond = (nights > 0) & ~usable
    stopped = unfitted & beyond.any(axis=1) & ((nights * usable).sum(axis=1) < _LEAST_NIGHTS)
    texts = [""] * len(unfitted)
    for row in np.flatnonzero(stopped):
        bands = ", ".join(np.array(nightly.bands)[beyond[row]])
        texts[row] = (
            f"At its redshift, the data in {bands} reach beyond the wavelengths of the template "
            f"{settings.model} or of detector.salt_fit.wavelengths, which leaves too few nights. "
            "`eexsim fit` needs no SALT fit, and takes TESS and Kepler data."
        )
    return texts
