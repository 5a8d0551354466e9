"""ZTF's grid of fields, and the corrections to its logged depths."""

from __future__ import annotations

import functools

import numpy as np
import pandas as pd

from eexsim.data.locations import SURVEY_LOGS

# Forced photometry's real 5-sigma depth minus the logged one, from 56,637 epochs.
DEPTH_CORRECTIONS = {"ztfg": -0.40, "ztfr": -0.33, "ztfi": -0.41}


@functools.cache
def ztf_fields() -> pd.DataFrame:
    """`ra` and `dec` of each field's centre in degrees, indexed by field number."""
    return pd.read_csv(SURVEY_LOGS / "ztf_fields.csv", index_col="field")


def field_centres(fields: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """RA and Dec of ZTF fields by number; NaN for a number that is not in the grid."""
    centres = ztf_fields().reindex(fields)
    return centres["ra"].to_numpy(), centres["dec"].to_numpy()
