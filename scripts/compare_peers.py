"""Compare eexsim with simsurvey and skysurvey, on the same supernovae and the real ZTF log.

    python -m venv sky && sky/bin/pip install -r scripts/peers/requirements-skysurvey.txt .
    python3.11 -m venv sim && sim/bin/pip install -r scripts/peers/requirements-simsurvey.txt
    python scripts/compare_peers.py --skysurvey sky/bin/python --simsurvey sim/bin/python

docs/validation/simulation.md holds the figures.
"""

from __future__ import annotations

import argparse
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from peer_jobs import (
    PEER_FLUX_UNIT,
    add_peer_options,
    hsiao_simulator,
    markdown,
    run_peer,
    write_job,
)

from eexsim.detect.cuts.selection import ANALYSED
from eexsim.detect.pipeline import detect
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.readers import read_lightcurves
from eexsim.simulate.simulator import Injections, Simulator
from eexsim.simulate.sources import Sampling
from eexsim.surveys.index import unit_vectors
from eexsim.surveys.log import ExposureLog
from eexsim.surveys.readers.files import read_log
from eexsim.surveys.settings import SurveySettings
from eexsim.surveys.survey import Survey

SURVEY = SurveySettings(log="ztf", mjd_max=58450, min_galactic_latitude=7)
BRIGHT = 0.01  # of a light curve's peak; fainter fluxes are compared in units of the peak
TOLERANCE = 0.005
SEAM = 4  # degrees: nearer to RA 0, a field's centre can lie on the other side
PLANS = {"skysurvey": "plan.parquet", "simsurvey": "plan.csv"}

_EPOCH = ["supernova", "mjd", "band", "repeat"]


def exact_fluxes(simulator: Simulator, injections: Injections) -> pd.DataFrame:
    """Our epochs and noise-free fluxes, with the flux at maximum in the same band as `peak`."""
    batch, truth = injections
    sampling = Sampling(batch.offsets, batch.mjd, batch.band, batch.bands)
    at_maximum = sampling._replace(mjd=sampling.per_row(truth["true_t_peak"].to_numpy()))
    return pd.DataFrame(
        {
            "supernova": batch.owner,
            "mjd": batch.mjd,
            "band": np.array(batch.bands)[batch.band],
            "chip": batch.chip,
            "flux": simulator.population.flux(truth, sampling),
            "peak": simulator.population.flux(truth, at_maximum),
        }
    )


def match_epochs(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """An outer join. The log's times are rounded, so two exposures can share one."""
    tables = [table.assign(mjd=table["mjd"].round(6)) for table in (ours, theirs)]
    tables = [table.sort_values("chip") for table in tables]
    ours, theirs = (t.assign(repeat=t.groupby(_EPOCH[:3]).cumcount()) for t in tables)
    return ours.merge(theirs, "outer", _EPOCH, suffixes=("", "_peer"), indicator="found")


def agreement(pairs: pd.DataFrame, truth: pd.DataFrame) -> dict[str, str]:
    """How well the epochs and fluxes of `match_epochs` agree."""
    found, matched = pairs["found"].value_counts(), pairs["found"] == "both"
    both = pairs[matched]
    peak = both["peak"]
    difference = (both["flux"] - both["flux_peer"] * PEER_FLUX_UNIT).abs()
    bright = both["flux"] > BRIGHT * peak
    relative = (difference / both["flux"])[bright]
    x, y, _ = unit_vectors(truth["ra"], truth["dec"]).T
    off_seam = ((x < 0) | (np.abs(y) > np.sin(np.radians(SEAM))))[pairs["supernova"]]
    return {
        "epochs in either": f"{len(pairs):,}",
        "in both": f"{matched.mean():.2%}",
        f"in both, {SEAM} deg or more from RA 0": f"{matched[off_seam].mean():.2%}",
        "only in eexsim, only in the peer": f"{found['left_only']:,}, {found['right_only']:,}",
        "on the same quadrant": f"{(both['chip'] == both['chip_peer']).mean():.2%}",
        f"fluxes above {BRIGHT:.0%} of the peak": f"{bright.sum():,}",
        f"within {TOLERANCE:.1%}": f"{(relative <= TOLERANCE).mean():.2%}",
        "median difference": f"{relative.median():.3%}",
        "largest difference": f"{relative.max():.2%}",
        "fainter: largest difference over the peak": f"{(difference / peak)[~bright].max():.3%}",
    }


def saved_lightcurves(peer: str, folder: Path) -> LightCurves:
    """What the peer saved, read as a user would."""
    if peer == "skysurvey":
        return read_lightcurves(folder / "data.parquet", folder / "targets.csv")
    with tarfile.open(folder / "lightcurves.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return read_lightcurves(folder / "lightcurves")


def handover(peer: str, folder: Path, simulator: Simulator, injections: Injections) -> dict:
    """`detect` on the peer's noisy light curves against ours, and its plan read as a log."""
    theirs, ours = detect(saved_lightcurves(peer, folder)), detect(injections.lightcurves)
    n_theirs, n_ours = ((table["status"] == ANALYSED).sum() for table in (theirs, ours))
    analysed = theirs[theirs["status"] == ANALYSED]
    twins = ours.iloc[analysed["name"].astype(int)]
    shift = np.nanmedian(analysed["peak_mag"].to_numpy() - twins["peak_mag"].to_numpy())
    plan = read_log(folder / PLANS[peer])
    return {
        "analysed by `detect`: the peer's light curves, ours": f"{n_theirs:,}, {n_ours:,}",
        "median fitted peak less ours, mag": f"{shift:+.4f}",
        "its object gives what its files give": _object_agrees(folder, theirs),
        "its plan gives our epochs and depths": _plan_agrees(plan, simulator.survey, injections),
    }


def _object_agrees(folder: Path, from_files: pd.DataFrame) -> str:
    if not (path := folder / "from_object.parquet").exists():
        return "not run: its environment lacks eexsim"
    tables = from_files.query("n_points > 0"), pd.read_parquet(path)
    saved, live = (
        t[["name", "status", "t0", "flag_best"]].round(4).to_csv(index=False) for t in tables
    )
    return "yes" if saved == live else "NO"


def _plan_agrees(plan: ExposureLog, survey: Survey, injections: Injections) -> str:
    where = injections.truth["ra"], injections.truth["dec"], survey.mjd_min, survey.mjd_max
    ours, read = survey.epochs(*where), Survey([plan]).epochs(*where)
    if not np.array_equal(ours.offsets, read.offsets):
        return f"NO: {len(read.mjd):,} epochs for {len(ours.mjd):,}"
    worst = np.abs(np.sort(ours.depth) - np.sort(read.depth)).max()
    return "yes" if worst < 1e-3 else f"NO: depths differ by {worst:.3f} mag"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_peer_options(parser)
    parser.add_argument("--n", type=int, default=1000, help="supernovae (at most 2,000)")
    options = parser.parse_args()
    peers = {peer: python for peer in PLANS if (python := getattr(options, peer))}
    if not peers:
        parser.error("give --skysurvey, --simsurvey or both")

    simulator = hsiao_simulator(options.hsiao, SURVEY, z_max=0.1)
    injections = simulator.block(seed=0, index=0).head(options.n)
    ours = exact_fluxes(simulator, injections)
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        for peer, python in peers.items():
            folder = Path(scratch, peer)
            write_job(folder, simulator, injections.truth, options.hsiao)
            for task in ("exact", "export"):
                run_peer(python, peer, task, folder)
            pairs = match_epochs(ours, pd.read_csv(folder / "exact.csv"))
            results[peer] = agreement(pairs, injections.truth)
            results[peer] |= handover(peer, folder, simulator, injections)
    print(markdown(pd.DataFrame(results).reset_index(names="").to_dict("records")))


if __name__ == "__main__":
    main()
