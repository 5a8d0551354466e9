"""The population on which the census's width is forecast: SALT supernovae, some with a pulse.

A mix of explosion models will not do. Their rises differ so much, from each other and from the
census's smooth families, that a real census of them can fail its own checks.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.census.hierarchy import Effort, State, initial_state, learn
from eexsim.analyses.census.sample import FEWEST
from eexsim.analyses.forecast.census_width import census_widths
from eexsim.analyses.forecast.fits import UNTAUGHT, usable_windows
from eexsim.analyses.forecast.injections import inject_shells
from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.campaign.engine import make_simulator
from eexsim.config import Config
from eexsim.rise.shapes import POWER_LAW

PULSES_ON_SALT = {
    "population.smooth_weights": {"salt": 1.0},
    "population.excess_weights": {"parametric": 1.0},
    "population.custom": {},
    "detector.methods": [],
    "detector.grid": "builtin",
}
_MOST_INJECTIONS, _MORE_FITS = 8000, 1.5
_PILOT, _PILOT_REACH = 500, 0.6  # injections, and the share of the redshift range that they fill
_ROUNDS, _SWEEPS = 3, 40


def learn_rises(config: Config, settings: ForecastSettings) -> State:
    """What the census learns of the smooth rises from the survey's nearer supernovae."""
    low, high = config.population.z_min, config.population.z_max
    changes = {"population.z_max": low + _PILOT_REACH * (high - low)}
    changes |= {"block_size": min(_PILOT, config.n), "population.excess_fraction": settings.r_x}
    curves = make_simulator(config.replace(PULSES_ON_SALT | changes)).block(config.seed, 0)[0]
    limit_sigma, rng = config.input.limit_sigma, np.random.default_rng(config.seed)
    windows = list(usable_windows(curves, limit_sigma).values()) if settings.fitted_share else []
    if len(windows) < FEWEST:
        return UNTAUGHT
    learned = learn(windows, initial_state(POWER_LAW), Effort(limit_sigma), rng, _ROUNDS, _SWEEPS)
    return learned.state._replace(forms=UNTAUGHT.forms)


def reference_widths(
    config: Config, settings: ForecastSettings, rises: State, jobs: int | None
) -> pd.DataFrame:
    """`census_widths` for `settings.years` of the survey."""
    config = config.replace(PULSES_ON_SALT | {"n": min(config.n, _MOST_INJECTIONS)})
    share = min(_MORE_FITS * settings.fitted_share, 1.0)
    table = inject_shells(
        config, settings.replace({"fitted_share": share, "method": "best"}), jobs, rises=rises
    )
    table = table[table["stands_for"] > 0]
    numbers = settings.years * table["per_year"] * table["stands_for"]
    return census_widths(table, numbers.to_numpy(), config.seed)
