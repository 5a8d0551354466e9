"""Run a job with simsurvey, which is given the field centres and the quadrants' corners."""

from __future__ import annotations

import numpy as np
import pandas as pd
import simsurvey
from job import Job

job = Job()
model, log = job.model(), job.log
fields = log.drop_duplicates("fieldid").sort_values("fieldid")  # unsorted, they are mixed up
exact = job.task == "exact"  # simsurvey always adds noise, so it is made negligible
plan = simsurvey.SurveyPlan(
    time=log["mjd"].to_numpy(),
    band=log["band"].to_numpy(str),
    skynoise=log["skynoise"].to_numpy() * (1e-12 if exact else 1),
    zp=log["zp"].to_numpy(),
    obs_field=log["fieldid"].to_numpy(),
    fields={
        "ra": fields["ra"].to_numpy(),
        "dec": fields["dec"].to_numpy(),
        "field_id": fields["fieldid"].to_numpy(),
    },
    ccds=list(job.chips),
)


def simulate(supernovae: pd.DataFrame) -> simsurvey.LightcurveCollection:
    parameters = {
        name: supernovae[name].to_numpy() for name in ("hostebv", "mwebv") if name in supernovae
    }
    parameters["amplitude"] = model["amplitude"] * 10 ** (-0.4 * supernovae["mu"].to_numpy())
    generator = simsurvey.get_transient_generator(
        (0.0, 0.1),
        ratefunc=lambda z: 3e-5,
        ntransient=len(supernovae),
        apply_mwebv=False,  # its own would need the SFD maps
        transientprop={"lcmodel": job.model(), "lcsimul_func": lambda *_, **__: parameters},
    )
    for theirs, ours in {"zcmb": "z", "mjd": "t0", "ra": "ra", "dec": "dec"}.items():
        generator.simul_parameters[theirs] = supernovae[ours].to_numpy()
    instruments = {
        band: {"gain": gain, "zp": log["zp"][0]}
        for band, gain in log.groupby("band")["gain"].first().items()
    }
    return simsurvey.SimulSurvey(
        generator,
        plan,
        instruments,
        phase_range=job.settings["phases"],
        n_det=1,
        threshold=5.0 if job.task == "export" else -np.inf,  # it discards the undetected
        sourcenoise=not exact,
        seed=0,
    ).get_lightcurves()


if job.task == "time":
    job.time("simsurvey", simulate, lambda collection: map(len, collection.lcs))
elif exact:
    collection = simulate(job.supernovae)
    table = pd.concat(map(pd.DataFrame, collection.lcs))
    table["supernova"] = np.repeat(collection.meta["idx_orig"], list(map(len, collection.lcs)))
    table = table.rename(columns={"time": "mjd", "ccd": "chip"})
    table[["supernova", "mjd", "band", "chip", "flux"]].to_csv(
        job.folder / "exact.csv", index=False
    )
else:
    simulate(job.supernovae).save_tar(str(job.folder / "lightcurves.tar.gz"))
    plan.pointings.write(job.folder / "plan.csv")
