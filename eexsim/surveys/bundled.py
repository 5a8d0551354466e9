"""The bundled ZTF log."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.data.cache import fingerprint
from eexsim.data.locations import SURVEY_LOGS
from eexsim.surveys.camera import ztf_camera
from eexsim.surveys.log import ExposureLog
from eexsim.surveys.ztf import DEPTH_CORRECTIONS, field_centres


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
