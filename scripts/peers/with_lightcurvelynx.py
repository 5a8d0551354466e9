"""Time a job with LightCurveLynx. Its camera is one rectangle, which spares it the chip gaps."""

from __future__ import annotations

import numpy as np
import pandas as pd
from job import Job
from lightcurvelynx.astro_utils.detector_footprint import DetectorFootprint
from lightcurvelynx.astro_utils.passbands import Passband, PassbandGroup
from lightcurvelynx.math_nodes.given_sampler import TableSampler
from lightcurvelynx.models.sncosmo_models import SncosmoWrapperModel
from lightcurvelynx.obstable.ztf_obstable import ZTFObsTable
from lightcurvelynx.simulate import simulate_lightcurves
from lightcurvelynx.survey_info import SurveyInfo
from lightcurvelynx.utils.extrapolate import ZeroPadding

job = Job()
source, log = job.model().source, job.log
width, height = np.ptp(job.chips, axis=(0, 1))
exposures = log[["ra", "dec"]].assign(
    obsmjd=log["mjd"],
    filter=log["band"].str[-1],
    maglim=log["zp"] - 2.5 * np.log10(5 * log["skynoise"]),
    scibckgnd=150.0,
    fwhm=2.0,
    exptime=30.0,
)
survey = SurveyInfo(
    ZTFObsTable(
        exposures,
        detector_footprint=DetectorFootprint.from_sky_rect(width, height, pixel_scale=1.01),
        radius=np.hypot(width, height) / 2,
    ),
    passbands=PassbandGroup(
        [Passband(job.bands[band].T.copy(), "ZTF", band[-1]) for band in log["band"].unique()]
    ),
)


def simulate(supernovae: pd.DataFrame) -> pd.DataFrame:
    amplitude = source["amplitude"] * 10 ** (-0.4 * supernovae["mu"])
    given = TableSampler(supernovae.assign(amplitude=amplitude), in_order=True)
    model = SncosmoWrapperModel(
        source,
        amplitude=given.amplitude,
        t0=given.t0,
        redshift=given.z,
        ra=given.ra,
        dec=given.dec,
        time_extrapolation=ZeroPadding(),
    )
    window = tuple(job.settings["phases"])
    return simulate_lightcurves(
        model, len(supernovae), survey, rest_time_window_offset=window, progress_bar=False
    )


job.time("lightcurvelynx", simulate, lambda table: table["nobs"])
