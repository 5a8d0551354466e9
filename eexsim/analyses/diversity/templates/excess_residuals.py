"""Do supernovae with an early excess standardise differently?"""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.core.ks import ks_test
from eexsim.detect.registry import MODEL_METHODS, RESIDUAL_METHODS, model_flags_note

FLAGS = tuple(f"flag_{method}" for method in ("best", *RESIDUAL_METHODS, *MODEL_METHODS))


def _weighted_mean(rows: pd.DataFrame) -> tuple[float, float]:
    weight = rows["hubble_residual_err"] ** -2
    return np.average(rows["hubble_residual"], weights=weight), weight.sum() ** -0.5


def compare_residuals(supernovae: pd.DataFrame) -> pd.DataFrame:
    """For each flag, the weighted mean Hubble residual with and without it, and a KS test.

    Only supernovae to which the method applied take part. False flags dilute a true difference.
    """
    used, rows = supernovae.dropna(subset="hubble_residual"), []
    for flag in used.columns.intersection(FLAGS):
        flags = used[flag].astype("boolean")
        with_it, without = used[flags.fillna(False)], used[~flags.fillna(True)]
        if len(with_it) and len(without):
            (mean, error), (other, other_err) = _weighted_mean(with_it), _weighted_mean(without)
            test = ks_test(with_it["hubble_residual"], without["hubble_residual"])
            difference = mean - other, np.hypot(error, other_err)
            rows.append((flag, len(with_it), len(without), mean, other, *difference, test.pvalue))
    names = "flag n_with n_without mean_with mean_without difference difference_err ks_p_value"
    return pd.DataFrame(rows, columns=names.split())


def notes_on_flags(compared: pd.DataFrame) -> list[str]:
    """What must be said beside a table of `compare_residuals`."""
    return model_flags_note(flag.removeprefix("flag_") for flag in compared["flag"])
