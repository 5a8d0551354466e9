"""Run a job with skysurvey, on its own ZTF field grid and quadrants."""

from __future__ import annotations

import pandas as pd
import skysurvey
from job import Job

job = Job()
model = job.model()
quadrants = job.log.drop(columns=["ra", "dec"]).merge(pd.Series(range(64), name="rcid"), "cross")
survey = skysurvey.ZTF.from_pointings(quadrants, level="quadrant")


def simulate(supernovae: pd.DataFrame, noise: bool = True) -> skysurvey.DataSet:
    targets = skysurvey.TSTransient.from_data(supernovae.copy(), template=model)
    # skysurvey takes distances from its own cosmology, so the difference goes into the magnitude.
    offset = supernovae["mu"] - targets.cosmology.distmod(supernovae["z"].to_numpy()).value
    targets.data["magabs"] = job.settings["peak_magnitude"] + offset
    return skysurvey.DataSet.from_targets_and_survey(
        targets, survey, incl_error=noise, phase_range=job.settings["phases"], seed=0
    )


def export(dataset: skysurvey.DataSet) -> None:
    dataset.data.to_parquet(job.folder / "data.parquet")
    dataset.data.to_csv(job.folder / "data.csv")
    dataset.targets.data.to_csv(job.folder / "targets.csv")
    survey.data.to_parquet(job.folder / "plan.parquet")
    try:
        from eexsim.detect.pipeline import detect
        from eexsim.photometry.readers import read_lightcurves
    except ImportError:
        return
    detect(read_lightcurves(dataset)).to_parquet(job.folder / "from_object.parquet")


if job.task == "time":
    job.time("skysurvey", simulate, lambda dataset: dataset.data.groupby("index").size())
elif job.task == "exact":
    table = simulate(job.supernovae, noise=False).data.reset_index()
    table = table.rename(columns={"index": "supernova", "rcid": "chip"}).astype({"mjd": float})
    table[["supernova", "mjd", "band", "chip", "flux"]].to_csv(
        job.folder / "exact.csv", index=False
    )
else:
    export(simulate(job.supernovae))
