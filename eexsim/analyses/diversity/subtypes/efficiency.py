"""The share of SALT transients that pass the coverage cut (Dimitriadis et al. 2025, 5.4).

Transients are uniform in x1, c, M_B and the time of maximum, and in volume to `population.z_max`.
They meet the campaign's survey and noise, and the pipeline's coverage cut is applied about the true
time of maximum, as in the paper.
"""

from __future__ import annotations

import functools
import time
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from eexsim.analyses.diversity.labels import LABELS
from eexsim.analyses.diversity.subtypes import figures
from eexsim.analyses.diversity.subtypes.efficiency_grid import (
    AXES,
    PLATEAU_BRIGHTER_THAN,
    EfficiencyGrid,
)
from eexsim.analyses.diversity.tables import TableResult
from eexsim.campaign.engine import Injector, Task, make_simulator
from eexsim.campaign.plan import split_into_tasks
from eexsim.campaign.runner import compute_blocks
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.errors import EexsimError, Routine
from eexsim.core.settings import Range, Settings
from eexsim.detect.cuts.coverage import passes_coverage
from eexsim.detect.prepare import prepare
from eexsim.models.salt import load_salt
from eexsim.photometry.dust import milky_way_ebv
from eexsim.photometry.lightcurves import LightCurves
from eexsim.report.page import Page
from eexsim.results import Outputs
from eexsim.simulate.noise import add_noise, sky_noise
from eexsim.simulate.placement import draw_redshifts
from eexsim.simulate.simulator import Injections, Simulator, observable
from eexsim.simulate.sources import Sampling

_BLOCK = 10_000
_MAX_CELLS = 2_000_000
_Step = Annotated[float, Field(gt=0)]


class EfficiencySettings(Settings):
    """The simulated transients and the grid. The defaults are the paper's."""

    n: int = Field(6_840_000, ge=1, le=10**10, description="Transients to simulate.")
    seed: int = Field(0, ge=0, description="Random seed.")
    x1: Range = Field((-5.0, 5.0), description="Range of x1.")
    c: Range = Field((-0.4, 1.1), description="Range of c.")
    abs_mag: Range = Field((-21.0, -13.0), description="Range of the peak B magnitude, AB.")
    h0: float = Field(
        73.0, gt=0, description="The paper's Hubble constant, unless cosmology.h0 is changed."
    )
    steps: tuple[_Step, _Step, _Step] = Field(
        (0.25, 0.025, 0.2), description="Cell sizes in x1, c and M_B."
    )
    t0: Range = Field((58200.0, 59200.0), description="Range of the time of maximum, MJD.")
    dec: Range = Field((-30.0, 90.0), description="Range of declination, degrees; at every RA.")

    @property
    def ranges(self) -> np.ndarray:
        """(3, 2), in the order of the grid's axes."""
        return np.array([self.x1, self.c, self.abs_mag])

    @property
    def shape(self) -> tuple[int, ...]:
        """Cells along each axis."""
        return tuple(max(2, round(n)) for n in np.diff(self.ranges)[:, 0] / self.steps)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if max(map(abs, self.dec)) > 90:
            raise ValueError("dec must lie between -90 and 90")
        if np.prod(self.shape, dtype=float) > _MAX_CELLS:
            raise ValueError(f"these steps give more than {_MAX_CELLS:,} cells")
        return self


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Efficiency(TableResult):
    """`table` is the efficiency against M_B. `plateau` is its level for bright transients.

    `plateau_within_log` counts only those that peak between the log's first and last exposure.
    """

    grid: EfficiencyGrid
    config: Config
    plateau: float
    plateau_within_log: float
    cpu_seconds: float
    checksums: dict[str, str]

    def answer(self) -> str:
        return (
            f"The coverage cut keeps {self.plateau:.1%} of bright transients, or "
            f"{self.plateau_within_log:.1%} of those that peak within the log. That plateau is "
            f"from {self.grid.simulated.sum():,} transients."
        )

    def findings(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("plateau", "plateau_within_log", "cpu_seconds")}

    def outputs(self) -> Outputs:
        return {"grid.csv": self.grid.to_table(), "by_magnitude.csv": self.table}

    def page(self) -> Page:
        page = Page("Efficiency of the coverage cut", "In x1, c and peak magnitude", LABELS)
        page.headline(
            {
                "transients": self.grid.simulated.sum(),
                "plateau": f"{self.plateau:.3f}",
                "plateau, peaking within the log": f"{self.plateau_within_log:.3f}",
            }
        )
        caption = (
            f"The x1 and c panels pool the transients brighter than {PLATEAU_BRIGHTER_THAN:g}. "
            "The plateau of Dimitriadis et al. is for ZTF."
        )
        page.figure(figures.profiles_figure(self.grid), "efficiency", caption)
        page.figure(figures.map_figure(self.grid), "efficiency_map", "Pooled over colour.")
        page.table(self.table)
        return page


@functools.lru_cache(maxsize=1)
def _simulator(config_json: str) -> Simulator:
    """For its survey, noise and checksums. It injects SALT alone, so it loads no model grid."""
    salt_only = {"population.excess_fraction": 0, "population.smooth_weights": {"salt": 1}}
    return make_simulator(Config.model_validate_json(config_json).replace(salt_only))


def draw_transients(
    config: Config, settings: EfficiencySettings, rng: np.random.Generator, n: int
) -> pd.DataFrame:
    """`name, z, ra, dec, mwebv, t0, x0, x1, c, abs_mag` from the grid's priors."""
    population = config.population
    z = draw_redshifts(rng, n, population.z_min, population.z_max, config.cosmology)
    x1, c, abs_mag = (rng.uniform(low, high, n) for low, high in settings.ranges)
    ra, t0 = rng.uniform(0, 360, n), rng.uniform(*settings.t0, n)
    south, north = np.sin(np.radians(settings.dec))
    dec = np.degrees(np.arcsin(rng.uniform(south, north, n)))
    mwebv = milky_way_ebv(ra, dec) if population.milky_way_dust else 0.0
    unit = load_salt(population.salt.model).peak_magnitude(1.0, x1, c)
    x0 = 10 ** (-0.4 * (abs_mag + config.cosmology.distance_modulus(z) - unit))
    placed = {"name": np.arange(n), "z": z, "ra": ra, "dec": dec, "mwebv": mwebv, "t0": t0}
    return pd.DataFrame(placed | {"x0": x0, "x1": x1, "c": c, "abs_mag": abs_mag})


def observe_transients(
    config: Config, transients: pd.DataFrame, rng: np.random.Generator
) -> LightCurves:
    """What the survey records of `transients`, over the phases that the coverage cut counts."""
    simulator = _simulator(config.model_dump_json())
    survey, scatter = simulator.survey, simulator.describe()["depth_scatter"]
    p = {name: transients[name].to_numpy() for name in ("t0", "x0", "x1", "c", "z", "mwebv")}
    start, stop = (p["t0"] + days * (1 + p["z"]) for days in config.detector.coverage.phases)
    epochs = survey.epochs(transients["ra"], transients["dec"], start, stop)
    sampling = Sampling(epochs.offsets, epochs.mjd, epochs.band, survey.bands)._asdict()
    model = load_salt(config.population.salt.model).flux(**p, **sampling)
    spread = np.array([scatter[band] for band in survey.bands])[epochs.band]
    sky = sky_noise(epochs.depth + spread * rng.standard_normal(len(model)))
    flux, fluxerr = add_noise(rng, np.fmax(model, 0), sky, config.noise)  # no model, no detection
    return LightCurves(
        meta=observable(transients),
        flux=flux,
        fluxerr=fluxerr,
        is_limit=np.zeros(len(flux), dtype=bool),
        chip=epochs.chip,
        **sampling,
    )


class _TransientCounts(NamedTuple):
    """Each transient's cell, whether it was selected, and its time of maximum."""

    cell: np.ndarray
    selected: np.ndarray
    t0: np.ndarray
    cpu_seconds: float = 0.0


@dataclass(eq=False)
class _TransientInjector(Injector[_TransientCounts]):
    config: Config
    settings: EfficiencySettings

    label = "Transients"
    in_process_below = 100_000

    @functools.cached_property
    def simulator(self) -> Simulator:
        return _simulator(self.config.model_dump_json())

    def inject(self, task: Task) -> Injections:
        stream = np.random.SeedSequence(self.settings.seed, spawn_key=(task.number,))
        rng = np.random.default_rng(stream)
        truth = draw_transients(self.config, self.settings, rng, task.size)
        return Injections(observe_transients(self.config, truth, rng), truth)

    def analyse(self, task: Task, injections: Injections) -> _TransientCounts:
        (lightcurves, truth), detector, shape = (
            injections,
            self.config.detector,
            self.settings.shape,
        )
        t0 = truth["t0"].to_numpy()
        selected = passes_coverage(prepare(lightcurves, detector), t0, detector.coverage)
        low, high = self.settings.ranges.T
        place = (truth[list(AXES)].to_numpy() - low) / (high - low)
        cell = np.ravel_multi_index(tuple((place * shape).astype(int).T), shape, "clip")
        return _TransientCounts(cell, selected, t0)

    def run(self, task: Task, injections: Injections | None = None) -> _TransientCounts:
        started = time.process_time()
        return super().run(task, injections)._replace(cpu_seconds=time.process_time() - started)


def _warnings(simulator: Simulator, settings: EfficiencySettings) -> list[str]:
    survey, (first, last) = simulator.survey, settings.t0
    span = f"{survey.name} runs from MJD {survey.mjd_min:.0f} to {survey.mjd_max:.0f}"
    inside = (min(last, survey.mjd_max) - max(first, survey.mjd_min)) / (last - first)
    if inside <= 0:
        raise EexsimError(
            f"{span}, but the transients peak from {first:.0f} to {last:.0f}. Give the sample's "
            "own span and sky, as in --set 't0=[60800, 61100]' --set 'dec=[-90, 10]'."
        )
    warnings = list(survey.warnings)
    if inside < 0.99:
        warnings.append(
            Routine(
                f"{span}, so {1 - inside:.0%} of the transients peak outside it. That lowers every "
                "efficiency alike and leaves subtype fractions as they are."
            )
        )
    if (per_cell := settings.n / np.prod(settings.shape)) < 5:
        warnings.append(f"With {per_cell:.2g} transients a cell the grid is noisy. Raise --n.")
    return warnings


def simulate_efficiency(
    config: ConfigLike = "ztf", settings: EfficiencySettings | None = None, jobs: int | None = None
) -> Efficiency:
    """The efficiency grid of the survey, noise, template and coverage cut of `config`.

    Each block of transients has its own random stream, so `jobs` does not change the result.
    """
    config, settings = load_config(config), settings or EfficiencySettings()
    injector = _TransientInjector(config, settings)
    simulator = injector.simulator
    warnings, survey = _warnings(simulator, settings), simulator.survey
    edges = [
        np.linspace(a, b, n + 1) for (a, b), n in zip(settings.ranges, settings.shape, strict=True)
    ]
    centres = tuple(np.round((edge[1:] + edge[:-1]) / 2, 10) for edge in edges)
    bright = centres[2] < max(PLATEAU_BRIGHTER_THAN, edges[2][1])

    tasks = split_into_tasks(settings.n, _BLOCK)
    counts = np.zeros((2, 2, np.prod(settings.shape)), dtype=np.int64)  # within the log?, selected?
    cpu_seconds = 0.0
    for block in compute_blocks(injector, tasks, jobs):
        within = (block.t0 >= survey.mjd_min) & (block.t0 <= survey.mjd_max)
        np.add.at(counts, (within.astype(int), block.selected.astype(int), block.cell), 1)
        cpu_seconds += block.cpu_seconds
    cells = counts.reshape(2, 2, *settings.shape)
    grid = EfficiencyGrid(centres, cells.sum(axis=(0, 1)), cells[:, 1].sum(axis=0))
    plateau = cells[..., bright].sum(axis=(2, 3, 4))
    return Efficiency(
        table=grid.profile("abs_mag"),
        grid=grid,
        config=config,
        plateau=float(plateau[:, 1].sum() / max(plateau.sum(), 1)),
        plateau_within_log=float(plateau[1, 1] / max(plateau[1].sum(), 1)),
        cpu_seconds=cpu_seconds,
        checksums=simulator.checksums,
        warnings=tuple(warnings),
    )
