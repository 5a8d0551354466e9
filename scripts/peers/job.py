"""A peer's side of the exchange: the folder that `peer_jobs.write_job` filled.

Each worker is run as `python with_PEER.py TASK FOLDER`, where TASK is
    time: simulate with noise, and record the CPU time that follows the set-up;
    exact: write noise-free fluxes to exact.csv;
    export: save noisy light curves and the plan in the peer's own layouts.
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sncosmo

WARM_UP = 20  # supernovae simulated before the clock starts


class Job:
    """The log, the supernovae and the model, with eexsim's filter curves registered in sncosmo."""

    def __init__(self) -> None:
        self.task, self.folder = sys.argv[1], Path(sys.argv[2])
        self.settings = json.loads((self.folder / "settings.json").read_text())
        self.log = pd.read_csv(self.folder / "log.csv")
        self.supernovae = pd.read_csv(self.folder / "supernovae.csv")
        self.chips = np.load(self.folder / "chips.npy")
        self.bands = dict(np.load(self.folder / "bands.npz"))
        for name, curve in self.bands.items():
            sncosmo.register(sncosmo.Bandpass(*curve, name=name), force=True)

    def model(self) -> sncosmo.Model:
        """Hsiao at 10 pc, with dust only if the supernovae have any."""
        grid = sncosmo.read_griddata_fits(self.settings["hsiao"])
        source = sncosmo.TimeSeriesSource(*grid, zero_before=True, name="hsiao")
        source.set_peakmag(self.settings["peak_magnitude"], "bessellb", "ab")
        model = sncosmo.Model(source)
        if "mwebv" in self.supernovae:
            model.add_effect(sncosmo.F99Dust(self.settings["host_rv"]), "host", "rest")
            model.add_effect(sncosmo.F99Dust(3.1), "mw", "obs")
        return model

    def time(
        self, package: str, simulate: Callable[[pd.DataFrame], Any], count: Callable[[Any], Any]
    ) -> None:
        """Time `simulate` on the supernovae; `count` gives each light curve's points."""
        simulate(self.supernovae[:WARM_UP])
        start = time.process_time()
        result = simulate(self.supernovae)
        seconds = time.process_time() - start
        points = [int(n) for n in count(result)]
        timing = {"version": version(package), "seconds": seconds, "points": points}
        (self.folder / "timing.json").write_text(json.dumps(timing))
