"""A campaign in redshift shells, weighted to one year of the sky.

Nearby supernovae are few, yet they give most of the candidates. Equal numbers of injections per
step in redshift measure them far better than a draw uniform in volume would.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.redshift import explosions_per_year
from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.campaign.columns import concatenate
from eexsim.campaign.engine import Engine
from eexsim.campaign.runner import campaign_table
from eexsim.config import Config
from eexsim.core.errors import EexsimError
from eexsim.simulate.simulator import COVERAGE_COLUMNS
from eexsim.surveys.load import load_survey
from eexsim.workers import count_workers

FEWEST_PER_SHELL = 20
_BLOCK = 500  # a deep field's light curves are long, and each shell should fill every worker
_KEPT = [
    *("z", "true_z", "status", "family", "model", "has_excess", "excess_removed", "weight"),
    *("t_exp", "t_first_5sigma", "n_5sigma", "n_points", "search_band", *COVERAGE_COLUMNS),
]


def shell_edges(config: Config, settings: ForecastSettings) -> np.ndarray:
    """From the population's lowest redshift to its highest."""
    return np.linspace(config.population.z_min, config.population.z_max, settings.shells + 1)


def inject_shells(
    config: Config,
    settings: ForecastSettings,
    jobs: int | None = None,
    advance: Callable[[float], None] = lambda amount: None,
) -> pd.DataFrame:
    """The campaigns' rows with `shell`, and `per_year`: the real supernovae that each stands for.

    `weight` is the same without the assumed R_x, as the inference wants it.
    """
    if jobs is None:  # the shells share their workers, so it is their sum that must repay them
        jobs = count_workers(None, config.n if config.n >= Engine.in_process_below else 1)
    area, tables = load_survey(config.survey).area, []
    seeds = np.random.SeedSequence(config.seed).generate_state(settings.shells)
    for shell, (low, high) in enumerate(itertools.pairwise(shell_edges(config, settings))):
        n = (config.n + shell) // settings.shells
        changes = {"population.z_min": low, "population.z_max": high, "seed": int(seeds[shell])}
        changes |= {"n": n, "block_size": min(config.block_size, _BLOCK, n)}
        table = campaign_table(Engine(config.replace(changes)), jobs, progress=False)
        table = table[[*_KEPT, f"flag_{settings.method}"]].assign(shell=shell)
        total = explosions_per_year(low, high, area, settings, config.cosmology)
        tables.append(_weighted(table, total, settings))
        advance(n)
    return concatenate(tables)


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
