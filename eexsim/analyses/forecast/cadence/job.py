"""A rough forecast for every candidate plan, then a better one for those that lead."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from eexsim.analyses.forecast import best
from eexsim.analyses.forecast.cadence.candidates import candidates, only_plan, within_hours
from eexsim.analyses.forecast.cadence.result import Cadences, goals_of, ranked
from eexsim.analyses.forecast.cadence.settings import INJECTIONS, CadenceSettings
from eexsim.analyses.forecast.families import MAIN_SEQUENCE, name_of, parse_question
from eexsim.analyses.forecast.in_advance import MockCensus
from eexsim.analyses.forecast.injections import FEWEST_PER_SHELL, inject_shells
from eexsim.analyses.forecast.job import (
    FARTHEST,
    Z_MAX,
    assumptions,
    left_open,
    require_grids,
    split_changes,
)
from eexsim.analyses.forecast.mocks import lacks_optical
from eexsim.analyses.forecast.redshift import redshift_reach
from eexsim.analyses.forecast.survey import YEAR, check_forecast, hours_per_year
from eexsim.analyses.forecast.sweep import hours_a_day
from eexsim.analyses.forecast.yields import yields
from eexsim.config import Config, ConfigLike, FamilyPaths, load_config, with_families
from eexsim.core.errors import EexsimError
from eexsim.core.settings import SettingsLike
from eexsim.results import Job, Out
from eexsim.surveys.load import load_survey
from eexsim.workers import Workers, check_workers, map_in_workers

_ROUGH = 9  # the first round gets this many times fewer injections


def cadence(
    survey: str | Path,
    out: Out = None,
    config: ConfigLike = "ztf",
    changes: Mapping[str, Any] | None = None,
    *,
    hours: float | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
    settings: SettingsLike = None,
    family: FamilyPaths = None,
) -> Cadences:
    """Search revisit, area, depth and bands together, at a fixed telescope time.

    Args:
        survey: A plan's name or file, which gives the telescope, site and sky.
        out, config, changes, jobs, overwrite, progress, family: As for `forecast`.
        hours: Hours a year, overheads included; by default the plan's own.
        settings: A `CadenceSettings`, or its keys as a dictionary or a TOML file.

    Returns:
        `Cadences`, whose `table` holds the finalists and `tried` every plan.

    Example:
        api.cadence("ztf-ii-public", hours=500, settings={"revisits": [1, 2]}).table
    """
    changes, own = split_changes(changes)
    chosen = CadenceSettings.resolve(settings, hours=hours).replace(own, "forecast")
    if idle := chosen.changed(("durations", "target_error")):
        raise EexsimError(f"{idle[0]} has no effect on a cadence search: use --years and --n.")
    check_workers(jobs)
    find_reach = left_open(Z_MAX, config, changes)
    fixed: dict[str, Any] = {"survey.log": str(survey), "detector.methods": []}
    fixed |= {"n": INJECTIONS} if left_open("n", config, changes) else {}
    base = load_config(config, changes | fixed | ({Z_MAX: FARTHEST} if find_reach else {}))
    base = with_families(base, family)
    if lacks_optical(base) and not chosen.limit_on:  # it cannot measure R_x
        chosen = chosen.replace({"limit_on": name_of(MAIN_SEQUENCE)})
    job = Job("cadence", out, overwrite, config=base, settings=chosen, code=__name__)
    plan = only_plan(base)
    require_grids(base, "--config ztf-builtin")
    check_forecast(base, chosen)
    if chosen.limit_on:
        parse_question(chosen.limit_on, base.population)
    budget = chosen.hours or YEAR * hours_a_day(plan)
    tried = candidates(plan, chosen)

    def measure(plans: list[dict[str, Any]], run: Config, rough: bool) -> pd.DataFrame:
        one = functools.partial(_measure, run, chosen, budget / YEAR, find_reach, rough)
        rows = map_in_workers(one, plans, jobs, "Plans" if rough else "Finalists", progress)
        return pd.DataFrame.from_dict({i: row for i, row in enumerate(rows) if row}, orient="index")

    few = max(base.n // _ROUGH, FEWEST_PER_SHELL * chosen.shells)
    # Another seed, or a plan would keep the luck that made it a finalist.
    rough = measure(tried, base.replace({"n": few, "seed": base.seed ^ 1}), rough=True)
    if rough.empty:
        raise EexsimError(f"{budget:,g} hours a year do not cover one field: raise --hours")
    if lost := len(tried) - len(rough):
        job.warn(f"{lost} of {len(tried)} plans are left out: the hours do not cover one field.")
    goals = goals_of(rough)
    leaders = sorted({i for goal in goals for i in ranked(rough, goal).index[: chosen.finalists]})
    final = measure([tried[i] for i in leaders], base, rough=False)
    result = Cadences(
        table=ranked(final, next(iter(goals))).reset_index(drop=True),
        tried=rough.reset_index(drop=True),
        survey=Path(survey).name,
        hours=budget,
        years=chosen.years,
        limit_on=chosen.limit_on,
        assumptions=tuple(assumptions(chosen, base, published=False)),
        warnings=load_survey(base.survey).warnings,
    )
    return job.finish(result)


def _within_reach(config: Config, settings: CadenceSettings) -> Config:
    return config.replace({Z_MAX: redshift_reach(config, settings)})


def _measure(
    base: Config,
    settings: CadenceSettings,
    hours: float,
    find_reach: bool,
    rough: bool,
    changes: dict[str, Any],
) -> dict[str, Any] | None:
    base.register_bands()
    if (config := within_hours(base, changes, hours)) is None:
        return None
    config = _within_reach(config, settings) if find_reach else config
    table, survey = inject_shells(config, settings, Workers(1)), load_survey(config.survey)
    counts = yields(table, settings.method)
    asked = parse_question(settings.limit_on, base.population) if settings.limit_on else None
    answers = MockCensus(config, settings, Workers(1), asked or MAIN_SEQUENCE, rough).take()
    found = best.totals(answers, settings.years)
    if asked:
        found |= best.limit_on(answers, asked, settings.years, "family_upper95")
    bright = ", ".join(changes["bright_sequence"])
    return {
        "revisit": changes["revisit"],
        "exposure_time": changes["exposure_time"],
        "bands": (", ".join(changes["sequence"]) or "fixed") + f"; bright: {bright}" * bool(bright),
        "area_deg2": config.survey.plan["area"],
        "hours_per_year": hours_per_year(survey),
        "z_max": config.population.z_max,
        **found,
        "beyond_chance": found["secure_excesses"] - found["secure_by_chance"],
        "beyond_chance_err": found["secure_excesses_err"],
        **{key: counts[key] for key in ("infant_excesses", "infant_excesses_err")},
    }
