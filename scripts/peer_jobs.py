"""eexsim's side of the exchange with other simulators, which run in interpreters of their own."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import sncosmo
from markdown_tables import markdown_table

from eexsim.data.locations import data_dir
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import ZERO_POINT
from eexsim.simulate.noise import DEPTH_SIGMAS, sky_noise
from eexsim.simulate.settings import NoiseSettings, PopulationSettings
from eexsim.simulate.simulator import Simulator
from eexsim.surveys.index import unit_vectors
from eexsim.surveys.log import ExposureLog
from eexsim.surveys.settings import SurveySettings
from eexsim.surveys.ztf import ztf_fields

EXPLOSION_PHASE = -20.0  # where the Hsiao template starts
PEAK_MAGNITUDE = -19.3
PEER_ZERO_POINT = 30.0
PEER_FLUX_UNIT = 10 ** (0.4 * (ZERO_POINT - PEER_ZERO_POINT))  # microjansky

_WORKERS = Path(__file__).parent / "peers"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")


def add_peer_options(parser: argparse.ArgumentParser) -> None:
    """Where the peers and the template are."""
    parser.add_argument("--skysurvey", metavar="PYTHON", help="has skysurvey and lightcurvelynx")
    parser.add_argument("--simsurvey", metavar="PYTHON", help="has simsurvey")
    parser.add_argument(
        "--hsiao",
        type=Path,
        default=data_dir() / "sncosmo/models/hsiao/Hsiao_SED_V3.fits",
        help="the template file that sncosmo downloads (default: %(default)s)",
    )


def hsiao_simulator(hsiao: Path, survey: SurveySettings, **population: object) -> Simulator:
    """Injects the Hsiao template alone."""
    if not hsiao.is_file():
        sys.exit(f"{hsiao}: no such file. Give sncosmo's Hsiao_SED_V3.fits with --hsiao.")
    source = sncosmo.TimeSeriesSource(*sncosmo.read_griddata_fits(str(hsiao)))
    sncosmo.register(source, "hsiao-file", force=True)
    model = {
        "source": "sncosmo:hsiao-file",
        "has_excess": False,
        "explosion_phase": EXPLOSION_PHASE,
        "peak_magnitude": PEAK_MAGNITUDE,
    }
    alone = {"excess_fraction": 0, "smooth_weights": {"custom": 1}, "custom": {"hsiao": model}}
    settings = PopulationSettings.parse(alone | population)
    return Simulator(survey, settings, NoiseSettings(depth_scatter=0))


def write_job(folder: Path, simulator: Simulator, truth: pd.DataFrame, hsiao: Path) -> None:
    """The simulator's log, filter curves and camera, and the supernovae `truth`, as plain files."""
    folder.mkdir(parents=True)
    population, (log,) = simulator.population.settings, simulator.survey.logs
    supernovae = truth[["z", "ra", "dec"]].assign(
        t0=truth["t_exp"] - EXPLOSION_PHASE * (1 + truth["z"]), mu=truth["true_mu"]
    )
    if population.milky_way_dust or population.host_ebv_mean:
        supernovae = supernovae.assign(mwebv=truth["mwebv"], hostebv=truth["true_host_ebv"])
    supernovae.to_csv(folder / "supernovae.csv", index=False)
    _log_table(log, simulator.noise).to_csv(folder / "log.csv", index=False)
    np.save(folder / "chips.npy", log.camera.chips)
    bands = {name: get_band(name) for name in (*log.bands, "bessellb")}
    np.savez(folder / "bands.npz", **{k: [b.wave, b.response] for k, b in bands.items()})
    settings = {
        "hsiao": str(hsiao.resolve()),
        "peak_magnitude": PEAK_MAGNITUDE,
        "host_rv": population.host_rv,
        "phases": [
            EXPLOSION_PHASE - population.days_before,
            EXPLOSION_PHASE + population.days_after,
        ],
    }
    (folder / "settings.json").write_text(json.dumps(settings))


def _log_table(log: ExposureLog, noise: NoiseSettings) -> pd.DataFrame:
    grid = ztf_fields()
    centres, pointing = np.unique(log.ra + 1j * log.dec, return_inverse=True)
    cosines = unit_vectors(centres.real, centres.imag) @ unit_vectors(*grid.to_numpy().T).T
    sky = sky_noise(log.depth[:, 0].astype(float)) / PEER_FLUX_UNIT
    return pd.DataFrame(
        {
            "expid": np.arange(len(log)),
            "mjd": log.mjd,
            "band": np.array(log.bands)[log.band[:, 0]],
            "fieldid": grid.index[cosines.argmax(axis=1)[pointing]],
            "ra": log.ra,
            "dec": log.dec,
            "skynoise": sky,
            "zp": PEER_ZERO_POINT,
            "gain": DEPTH_SIGMAS / (noise.source_term * np.median(sky)),
        }
    )


def run_peer(python: str, peer: str, task: str, folder: Path) -> None:
    """Run a worker of scripts/peers on one thread; its output is shown only if it fails."""
    command = [python, str(_WORKERS / f"with_{peer}.py"), task, str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | _ONE_THREAD)
    if done.returncode:
        sys.exit(f"{peer} failed in {python}:\n{done.stderr}")


def markdown(rows: list[dict[str, object]]) -> str:
    """A table with the first row's keys as its header."""
    return markdown_table(list(rows[0]), (row.values() for row in rows))
