"""What a user should know about an analysed sample before trusting its flags."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.core.errors import Routine, first_few
from eexsim.detect.cuts.selection import MAX_REDSHIFT
from eexsim.detect.pipeline import Analysis
from eexsim.detect.power_law.sampler import CONVERGED_LENGTH
from eexsim.detect.prepare import reddening
from eexsim.detect.table import is_analysed, is_flagged
from eexsim.photometry.lightcurves import LightCurves

_POOR_FIT = 10
_LATE = 2  # days
_TYPE_IA_X1, _TYPE_IA_C = (-3, 3), (-0.3, 0.8)  # generous for normal ones, reddened or not
_PRECISE_SNR = 100  # beyond it, 5 sigma is a smaller misfit than any smooth model can promise
_RARE = 0.1  # of the analysed supernovae


class Trouble(NamedTuple):
    """A reason for doubt, without a full stop, and the mask of the table's rows that have it."""

    text: str
    rows: np.ndarray


def find_troubles(lightcurves: LightCurves, analysis: Analysis) -> list[Trouble]:
    """Those that at least one analysed supernova has."""
    table, settings = analysis.table, analysis.settings
    usual = table["x1"].between(*_TYPE_IA_X1) & table["c"].between(*_TYPE_IA_C)
    kinds = {
        "Not corrected for Milky Way dust; give mwebv, or ra and dec": (
            np.isnan(reddening(lightcurves)) & settings.correct_milky_way
        ),
        "No non-detection precedes the first detection, which may therefore be late": (
            table["n_non_detections"] == 0
        ),
        f"The first detection is over {_LATE} d after a 5-sigma night, so the window may miss the "
        "first days; see detector.first_detection.earliest_confirmed": (
            table["t_fd"] - table["t_first_5sigma"] > _LATE
        ),
        f"Nightly S/N exceeds {_PRECISE_SNR}, where a rule on pulls flags smooth supernovae too; "
        "judge by the residual's share of the peak": table["peak_snr"] > _PRECISE_SNR,
        f"The SALT fit has a chi-square above {_POOR_FIT} per degree of freedom, so check the time "
        "of maximum": table["chi2"] > _POOR_FIT * table["ndof"].clip(lower=1),
        "The stretch or colour is unlike a normal Type Ia's, which the methods assume; check the "
        "type": ~usual,
        "A night in excess is on another field or quadrant than the rest of the rise": (
            table.get("flag_other_chip", pd.Series(False, table.index)).fillna(False)
        ),
        f"An emcee chain is shorter than {CONVERGED_LENGTH} autocorrelation times; raise "
        "detector.posterior.steps": (
            table.filter(like="_chain_length").lt(CONVERGED_LENGTH).any(axis=1)
        ),
    }
    analysed = is_analysed(table)
    troubles = [Trouble(text, np.asarray(rows, bool) & analysed) for text, rows in kinds.items()]
    return [trouble for trouble in troubles if trouble.rows.any()]


def sample_warnings(table: pd.DataFrame, troubles: list[Trouble]) -> list[str]:
    """One sentence for each kind of trouble, naming a few supernovae, the candidates first.

    A trouble that is rare and that no candidate has is routine.
    """
    names, best = table["name"], is_flagged(table, "best")
    warnings: list[str] = []
    if len(lacking := names[table["status"] == "no_redshift"]):
        cure = f"(above 0, up to {MAX_REDSHIFT:g}); give --z or a catalogue"
        warnings.append(f"No usable redshift {cure} ({first_few(lacking)}).")
    for text, rows in troubles:
        warning = f"{text} ({first_few([*names[rows & best], *names[rows & ~best]])})."
        matters = (rows & best).any() or rows.sum() >= _RARE * is_analysed(table).sum()
        warnings.append(warning if matters else Routine(warning))
    return warnings
