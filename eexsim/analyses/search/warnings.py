"""What a user should know about an analysed sample before trusting its flags."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.core.errors import first_few
from eexsim.detect.cuts.selection import MAX_REDSHIFT
from eexsim.detect.pipeline import Analysis
from eexsim.detect.power_law.sampler import CONVERGED_LENGTH
from eexsim.detect.prepare import reddening
from eexsim.photometry.lightcurves import LightCurves

_POOR_FIT = 10
_LATE = 2  # days
_TYPE_IA_X1, _TYPE_IA_C = (-3, 3), (-0.3, 0.8)  # generous for normal ones, reddened or not
_PRECISE_SNR = 100  # beyond it, 5 sigma is a smaller misfit than any smooth model can promise


def sample_warnings(lightcurves: LightCurves, analysis: Analysis) -> list[str]:
    """One sentence for each kind of trouble, naming the first few supernovae that have it."""
    table, settings = analysis.table, analysis.settings
    analysed = table["status"] == "analysed"
    no_dust = np.isnan(reddening(lightcurves)) & settings.correct_milky_way
    short_chains = table.filter(like="_chain_length").lt(CONVERGED_LENGTH).any(axis=1)
    other_chip = table.get("flag_other_chip", pd.Series(False, table.index)).fillna(False)
    usual = table["x1"].between(*_TYPE_IA_X1) & table["c"].between(*_TYPE_IA_C)
    troubles = [
        (
            table["status"] == "no_redshift",
            f"No usable redshift (above 0, up to {MAX_REDSHIFT:g}); give --z or a catalogue",
        ),
        (analysed & no_dust, "Not corrected for Milky Way dust; give mwebv, or ra and dec"),
        (
            analysed & (table["n_non_detections"] == 0),
            "No non-detection precedes the first detection, which may therefore be late",
        ),
        (
            analysed & (table["t_fd"] - table["t_first_5sigma"] > _LATE),
            f"t_fd is over {_LATE} d after a 5-sigma night, so the window may miss the first days; "
            "see detector.first_detection.earliest_confirmed",
        ),
        (
            analysed & (table["peak_snr"] > _PRECISE_SNR),
            f"Nightly S/N exceeds {_PRECISE_SNR}, where a rule on pulls flags smooth supernovae "
            "too; judge by excess_peak_share",
        ),
        (
            analysed & (table["chi2"] > _POOR_FIT * table["ndof"].clip(lower=1)),
            f"The SALT fit has chi2 above {_POOR_FIT} per degree of freedom, so check t0",
        ),
        (
            analysed & ~usual,
            "x1 or c is unlike a normal Type Ia's, which the methods assume; check the type",
        ),
        (other_chip, "A night in excess is on another field or quadrant than the rest of the rise"),
        (
            short_chains,
            f"An emcee chain is shorter than {CONVERGED_LENGTH} autocorrelation times; "
            "raise detector.posterior.steps",
        ),
    ]
    return [f"{text} ({first_few(table['name'][rows])})." for rows, text in troubles if rows.any()]
