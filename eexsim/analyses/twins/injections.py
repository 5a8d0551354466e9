"""A campaign of twins: which supernovae get them, and their way through the pipeline.

A supernova is twinned whether or not it has a first detection and early data. Those two cuts depend
on the excess, so each twin faces them anew. Half of the twins get an excess above the height. Of
the rest, 15% get a lower one and count as smooth. Follow-up that a real excess set off gives its
twins better epochs too, and errors that already hold a floor overstate the sky noise near peak.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.analyses.twins.learning import SamplePopulation
from eexsim.campaign.engine import Engine, Task
from eexsim.campaign.runner import campaign_table
from eexsim.config import Config
from eexsim.core.errors import EexsimError
from eexsim.detect.prepare import reddening
from eexsim.detect.score.evidence import MEMORY
from eexsim.photometry.lightcurves import LightCurves
from eexsim.simulate.learned_population import LearnedPopulation
from eexsim.simulate.population import Population
from eexsim.simulate.reporting import Reporting
from eexsim.simulate.simulator import Injections
from eexsim.simulate.twins import TwinSimulator

# The last two cuts depend on the early light curve, so failing them is no reason to go untwinned.
TWINNED = ("no_first_detection", "no_early_data", "analysed")


def can_be_twinned(detections: pd.DataFrame) -> np.ndarray:
    """The supernovae with a fit, coverage and a flux scale."""
    return (detections["status"].isin(TWINNED) & detections["abs_mag"].notna()).to_numpy()


def make_twin_simulator(
    config: Config,
    lightcurves: LightCurves,
    detections: pd.DataFrame,
    chosen: np.ndarray,
    learned: SamplePopulation | None = None,
) -> TwinSimulator:
    """For the supernovae in the mask `chosen`; `detections` is the table of `lightcurves`.

    Without a `learned` population, the twins are the configuration's models in its noise.
    """
    real = lightcurves.take(chosen)
    mwebv = np.nan_to_num(reddening(real)) * config.population.milky_way_dust
    fitted = {key: detections[key].to_numpy()[chosen] for key in ("abs_mag", "c")}
    if learned is None:
        population = Population(config.population, config.excess)
    else:
        # Real noise has offsets, which the score finds in as long a baseline as the real one's.
        longer = config.population.replace(
            {"days_before": max(config.population.days_before, MEMORY)}
        )
        population = LearnedPopulation(longer, config.excess, learned.rises)
    return TwinSimulator(
        replace(real, meta=real.meta.assign(mwebv=mwebv, **fitted)),
        detections["t0"].to_numpy()[chosen],
        Reporting.of(lightcurves).take(np.flatnonzero(chosen)),
        population,
        config.noise,
        config.cosmology,
        learned.prepared if learned else None,
    )


def require_twinnable(config: Config, chosen: np.ndarray) -> None:
    """Refuse a hopeless request before the work."""
    if "catalog" in (config.detector.salt_fit.source, config.detector.coverage.source):
        raise EexsimError(
            "twins have no catalogue to take a fit or a coverage flag from. Set "
            'detector.salt_fit.source = "fit" and detector.coverage.source = "data".'
        )
    if not chosen.any():
        raise EexsimError(
            "no supernova in the redshift range has a SALT fit, enough coverage and a flux scale, "
            "so none can be twinned. `eexsim detect` shows which cut each one fails."
        )
    if config.n < chosen.sum():
        raise EexsimError(f"n = {config.n} twins cannot cover {chosen.sum()} supernovae: raise --n")


def detect_twins(
    config: Config, simulator: TwinSimulator, jobs: int | None = None, progress: bool = True
) -> pd.DataFrame:
    """Detections plus truth of `config.n` twins, the same for any number of `jobs`."""

    def inject(task: Task) -> Injections:
        return simulator.block(config.seed, task.number * config.block_size, task.size)

    return campaign_table(Engine(config), jobs, stored=inject, progress=progress)


class CutCheck(NamedTuple):
    """How many twinned supernovae pass the cuts, and how many their twins predict."""

    passed: int
    predicted: float
    error: float

    @property
    def warnings(self) -> list[str]:
        """One, if they differ by more than 3 sigma and by more than a tenth."""
        if abs(self.passed - self.predicted) <= max(3 * self.error, 0.1 * self.passed):
            return []
        return [
            f"{self.passed} supernovae pass the cuts where their twins predict "
            f"{self.predicted:.0f} +- {self.error:.0f}: the twins are unlike the sample."
        ]


def check_cuts(twins: pd.DataFrame, originals: pd.DataFrame) -> CutCheck:
    """On the last two cuts. The originals have passed the others, so only such twins count."""
    covered = twins[twins["status"].isin(TWINNED)]
    chance = (covered["status"] == "analysed").groupby(covered["twin_of"], observed=True).mean()
    passed = int((originals["status"][originals["name"].isin(chance.index)] == "analysed").sum())
    return CutCheck(passed, float(chance.sum()), float(np.sqrt(chance @ (1 - chance))))
