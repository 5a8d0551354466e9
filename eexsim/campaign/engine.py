"""One block of a campaign: inject, detect, and join the truth on afterwards."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from eexsim.config import Config
from eexsim.detect.pipeline import Pipeline
from eexsim.photometry.lightcurves import LightCurves
from eexsim.simulate.simulator import Injections, Simulator


class Task(NamedTuple):
    """The first `size` supernovae of block `number`."""

    number: int
    size: int


@dataclass(frozen=True, eq=False)
class Block:
    """A finished task: detections plus truth, and the light curves if they are to be stored."""

    task: Task
    table: pd.DataFrame
    lightcurves: LightCurves | None = None


def make_simulator(config: Config) -> Simulator:
    """The simulator that `config` describes."""
    return Simulator(
        config.survey,
        config.population,
        config.noise,
        config.excess,
        config.cosmology,
        config.block_size,
    )


class Engine:
    """The simulator and the pipeline of one configuration, each loaded when first needed."""

    def __init__(self, config: Config) -> None:
        self.config = config

    @functools.cached_property
    def simulator(self) -> Simulator:
        return make_simulator(self.config)

    @functools.cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline(self.config.detector, self.config.cosmology)

    def checksums(self, simulating: bool = True) -> dict[str, dict[str, str]]:
        """Of the data that the detectors read, and of the simulator's if it is in use."""
        simulation = {"simulation": self.simulator.checksums} if simulating else {}
        return {**simulation, "detection": dict(self.pipeline.checksums)}

    def inject(self, task: Task) -> Injections:
        """The task's supernovae, from the seed."""
        return self.simulator.block(self.config.seed, task.number).head(task.size)

    def run(self, task: Task, injections: Injections | None = None) -> Block:
        """Analyse the task's supernovae: `injections`, or else those that the seed gives."""
        lightcurves, truth = injections or self.inject(task)
        detections = self.pipeline.run(lightcurves).reset_index(drop=True)
        shared = [name for name in truth if name in detections]
        table = pd.concat([detections, truth.drop(columns=shared)], axis=1)
        for name in shared:
            table[name] = truth[name]
        for name, dtype in table.dtypes.items():
            if name != "name" and pd.api.types.is_string_dtype(dtype):
                table[name] = table[name].astype("category")
        return Block(task, table, lightcurves if self.config.store_lightcurves else None)
