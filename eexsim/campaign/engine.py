"""One block of supernovae: inject them, analyse them, and join the truth on afterwards."""

from __future__ import annotations

import abc
import functools
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import pandas as pd

from eexsim.config import Config
from eexsim.detect.pipeline import Pipeline
from eexsim.photometry.bands import LATEST_EDITION
from eexsim.photometry.lightcurves import LightCurves
from eexsim.simulate.simulator import Injections, Simulator

Outcome = TypeVar("Outcome")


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


def make_simulator(config: Config, edition: int = LATEST_EDITION) -> Simulator:
    """The simulator that `config` describes."""
    return Simulator(
        config.survey,
        config.population,
        config.noise,
        config.excess,
        config.cosmology,
        config.block_size,
        edition,
    )


class Injector(abc.ABC, Generic[Outcome]):
    """A kind of work for `runner.compute_blocks`: how to make a block, and what to do with it.

    It goes to workers without its cached properties, which each loads when first needed.
    """

    label = "Supernovae"  # of the progress bar
    in_process_below = 8000  # supernovae: fewer are done before workers would have started

    def __init__(self, config: Config, edition: int = LATEST_EDITION) -> None:
        self.config, self.edition = config, edition

    def __getstate__(self) -> dict[str, Any]:
        def is_cached(name: str) -> bool:
            return isinstance(getattr(type(self), name, None), functools.cached_property)

        return {name: value for name, value in vars(self).items() if not is_cached(name)}

    @functools.cached_property
    def simulator(self) -> Simulator:
        return make_simulator(self.config, self.edition)

    def checksums(self, simulating: bool = True) -> dict[str, dict[str, str]]:
        """Of the data in use, which must be the same in every worker."""
        return {"simulation": self.simulator.checksums} if simulating else {}

    def inject(self, task: Task) -> Injections:
        """The task's supernovae, from the seed."""
        return self.simulator.block(self.config.seed, task.number).head(task.size)

    @abc.abstractmethod
    def analyse(self, task: Task, injections: Injections) -> Outcome:
        """What is kept of a block."""

    def run(self, task: Task, injections: Injections | None = None) -> Outcome:
        """Analyse the task's supernovae: `injections`, or else those that the seed gives."""
        return self.analyse(task, injections or self.inject(task))


class PipelineInjector(Injector[Outcome]):
    """An injector whose analysis needs the detection path."""

    @functools.cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline(self.config.detector, self.config.cosmology)

    def checksums(self, simulating: bool = True) -> dict[str, dict[str, str]]:
        return super().checksums(simulating) | {"detection": dict(self.pipeline.checksums)}


class Engine(PipelineInjector[Block]):
    """A campaign's injector: the detectors' table, with the truth beside it."""

    def analyse(self, task: Task, injections: Injections) -> Block:
        lightcurves, truth = injections
        detections = self.pipeline.run(lightcurves).reset_index(drop=True)
        shared = [name for name in truth if name in detections]
        table = pd.concat([detections, truth.drop(columns=shared)], axis=1)
        for name in shared:
            table[name] = truth[name]
        for name, dtype in table.dtypes.items():
            if name != "name" and pd.api.types.is_string_dtype(dtype):
                table[name] = table[name].astype("category")
        return Block(task, table, lightcurves if self.config.store_lightcurves else None)
