"""The bundled ZTF log and field grid."""

from __future__ import annotations

import functools

import numpy as np
import pandas as pd

from eexsim.data.cache import fingerprint
from eexsim.data.locations import SURVEY_LOGS
from eexsim.surveys.camera import ztf_camera
from eexsim.surveys.log import ExposureLog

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


def bundled_ztf_log() -> ExposureLog:
    """Every exposure of the ZTF SN Ia DR2 span (Rigault et al. 2025)."""
    table = pd.read_parquet(SURVEY_LOGS / "ztf_exposures.parquet")
    ra, dec = field_centres(table["field"].to_numpy())
    band = table["band"].cat.set_categories(list(DEPTH_CORRECTIONS))
    return ExposureLog(
        name="ztf",
        camera=ztf_camera(),
        mjd=table["mjd"].to_numpy(float),
        ra=ra,
        dec=dec,
        rotation=np.zeros(len(table)),
        band=band.cat.codes.to_numpy(np.int16)[:, None],
        depth=table["depth"].to_numpy(np.float32)[:, None],
        bands=tuple(DEPTH_CORRECTIONS),
        format="bundled ZTF log",
        checksum=fingerprint(SURVEY_LOGS.glob("ztf_*")),
        corrections=DEPTH_CORRECTIONS,
    )
