"""A campaign in redshift shells, weighted to one year of the sky.

Nearby supernovae are few, yet they give most of the candidates. Equal numbers of injections per
step in redshift measure them far better than a draw uniform in volume would.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.engine import ForecastEngine
from eexsim.analyses.forecast.redshift import explosions_per_year
from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.analyses.forecast.spectroscopy import apply_typing
from eexsim.campaign.columns import concatenate
from eexsim.campaign.engine import Block, Task
from eexsim.campaign.plan import plan_tasks
from eexsim.campaign.runner import Work, portable
from eexsim.config import Config
from eexsim.core.errors import EexsimError
from eexsim.detect.registry import RESIDUAL_METHODS
from eexsim.surveys.load import load_survey
from eexsim.workers import Workers

FEWEST_PER_SHELL = 20
_BLOCK = 500  # a deep field's light curves are long, and each shell should fill every worker


def shell_edges(config: Config, settings: ForecastSettings) -> np.ndarray:
    """From the population's lowest redshift to its highest."""
    return np.linspace(config.population.z_min, config.population.z_max, settings.shells + 1)


def inject_shells(
    config: Config,
    settings: ForecastSettings,
    workers: Workers,
    kind: type[ForecastEngine] = ForecastEngine,
    advance: Callable[[float], None] = lambda amount: None,
) -> pd.DataFrame:
    """The campaigns' rows with `shell`, and `per_year`: the real supernovae that each stands for.

    `weight` is the same without the assumed R_x, as the inference wants it.
    """
    if workers.jobs is None and config.n < kind.in_process_below:  # too few to repay workers
        workers = workers._replace(jobs=1)
    area, shells = load_survey(config.survey).area, settings.shells
    edges = list(itertools.pairwise(shell_edges(config, settings)))
    totals = [explosions_per_year(*edge, area, settings, config.cosmology) for edge in edges]
    seeds, work = np.random.SeedSequence(config.seed).generate_state(shells), []
    for shell, seed in enumerate(map(int, seeds)):
        engine = _engine(kind, config, settings, shell, (config.n + shell) // shells, seed)
        run = portable(engine)
        work += [(shell, run, task) for task in plan_tasks(engine.config)]
    parts: list[list[pd.DataFrame]] = [[] for _ in edges]
    for shell, rows in workers.stream(_run, work):
        parts[shell].append(rows.assign(shell=shell))
        advance(len(rows))
    pairs = zip(parts, totals, strict=True)
    table = concatenate([_weighted(concatenate(rows), total, settings) for rows, total in pairs])
    return apply_typing(table, settings)


def _engine(
    kind: type[ForecastEngine],
    config: Config,
    settings: ForecastSettings,
    shell: int,
    n: int,
    seed: int,
) -> ForecastEngine:
    low, high = shell_edges(config, settings)[shell : shell + 2]
    changes = {"population.z_min": low, "population.z_max": high, "n": n, "seed": seed}
    changes |= {"block_size": min(config.block_size, _BLOCK, n)}
    voting = RESIDUAL_METHODS if settings.method == "best" else (settings.method,)
    changes |= {"detector.methods": [m for m in config.detector.methods if m in voting]}
    # Far shells hold most supernovae, and so most of the error.
    share = min(settings.fitted_share * 2 * (shell + 1) / (settings.shells + 1), 1.0)
    own = settings.replace({"fitted_share": share})
    return kind(config.replace(changes), own, config)


def _run(work: tuple[int, Callable[[Work], tuple[Task, Block]], Task]) -> tuple[int, pd.DataFrame]:
    shell, run, task = work
    return shell, run((task, None))[1].table


def _weighted(table: pd.DataFrame, total: float, settings: ForecastSettings) -> pd.DataFrame:
    if table["has_excess"].nunique() < 2:
        raise EexsimError(
            "a forecast needs injections with and without an excess at every redshift: raise --n, "
            "or bring population.excess_fraction nearer to 0.5 (the true share is forecast.r_x)"
        )
    weight = table["weight"] * (1 + table["true_z"]) ** settings.rate_evolution
    weight *= total / weight.groupby(table["has_excess"]).transform("sum")
    share = np.where(table["has_excess"], settings.r_x, 1 - settings.r_x)
    return table.assign(weight=weight, per_year=weight * share)
