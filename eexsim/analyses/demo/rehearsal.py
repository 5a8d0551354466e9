"""Compile the census's kernels on a second core, while the demo's mock is being made."""

from __future__ import annotations

import contextlib
import subprocess
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from eexsim.models.families.generic import coarse_family
from eexsim.photometry.lightcurves import LightCurves
from eexsim.rise.evidence import evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.pooling.merging import Merger
from eexsim.rise.pooling.mixture import Mixture
from eexsim.rise.population import default_population
from eexsim.rise.selection import WAVELENGTHS, select
from eexsim.rise.shapes import POWER_LAW
from eexsim.rise.visits import collect_visits
from eexsim.workers import count_workers


@contextlib.contextmanager
def rehearsing(jobs: int | None) -> Iterator[None]:
    """Run `rehearse` in another process meanwhile. This one finds the kernels in their cache."""
    if count_workers(jobs, 2) == 1:
        yield
        return
    # -P: the folder that we are in may hold the source of eexsim, which has another cache.
    command = [sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as helper:
        try:
            yield
        finally:
            helper.kill()


def rehearse() -> None:
    """Take one made-up supernova through the steps of a census that have kernels."""

    rng, day = np.random.default_rng(0), np.arange(-70.0, 20.0)
    flux = rng.normal(100 * np.exp(-((day / 10) ** 2)))
    meta = pd.DataFrame({"name": ["made up"], "z": [0.02]})
    curves = LightCurves.from_rows(meta, 0, 60000 + day, "ztfg", flux, 1.0)
    prepared = select(collect_visits(curves, WAVELENGTHS), limit_sigma=5.0).used[0]

    population = default_population(POWER_LAW)
    (table,) = evidence(Fitter([prepared.window], population, limit_sigma=5.0), [coarse_family()])
    Mixture(Merger(table, population)).sample(1, rng)


if __name__ == "__main__":
    rehearse()
