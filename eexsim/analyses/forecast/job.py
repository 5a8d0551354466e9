"""Forecast surveys side by side, or sweep one setting."""

from __future__ import annotations

import functools
import operator
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.engine import ForecastEngine
from eexsim.analyses.forecast.redshift import redshift_reach
from eexsim.analyses.forecast.result import Forecast
from eexsim.analyses.forecast.settings import INJECTIONS, FollowUp, ForecastSettings
from eexsim.analyses.forecast.survey import SurveyForecast, check_forecast, forecast_survey
from eexsim.analyses.forecast.sweep import Point, Sweep, sweep_points
from eexsim.campaign.provenance import GRIDS_NOTE
from eexsim.config import Config, ConfigLike, FamilyPaths, load_config, with_families
from eexsim.core.errors import EexsimError
from eexsim.core.progress import progress_bar
from eexsim.core.settings import SettingsLike, read_toml
from eexsim.data.sets import require
from eexsim.detect.registry import model_flags_note
from eexsim.results import Job, Out
from eexsim.surveys.load import plans_of, uses_files
from eexsim.surveys.settings import FILE_KEYS, SurveySettings
from eexsim.workers import Workers, check_workers, count_workers

_OWN = "forecast."
Z_MAX = "population.z_max"
FARTHEST = 2.0  # lets any z_min pass until the survey's own reach is known

Run = tuple[Point, Config]
Case = tuple[Config, ForecastSettings]


def forecast(
    surveys: Sequence[str | Path] | str | Path,
    out: Out = None,
    config: ConfigLike = "ztf",
    changes: Mapping[str, Any] | None = None,
    *,
    sweep: Sweep | str | None = None,
    trade: Sequence[str] = (),
    jobs: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
    settings: SettingsLike = None,
    family: FamilyPaths = None,
    scheduler: str | None = None,
) -> Forecast:
    """What each survey finds in a year.

    Args:
        surveys: Names, log files, plan files or `a+b`.
        out, overwrite: As for `detect`.
        config: The population, noise and detectors; `ztf-builtin` needs no download.
        changes: Dotted keys of the configuration, and `forecast.KEY` for those of `settings`.
            Unless `population.z_max` is given, each survey gets its own redshift range.
        sweep: A `Sweep`, or text such as `"revisit=1,2,3"`.
        trade: What keeps that sweep's telescope time fixed; by default depth and area, in turn.
        jobs, scheduler, progress, family: As for `run`.
        settings: A `ForecastSettings`, or its keys as a dictionary or a TOML file.

    Returns:
        A `Forecast`, whose `table` has a row per survey or per point of the sweep.

    Example:
        api.forecast(["ztf", "ls4"], config="ztf-builtin", settings={"r_x": 0.1}).table
    """
    changes, own = split_changes(changes)
    if trade and not isinstance(sweep, str):
        raise EexsimError("--trade belongs to a sweep: add, say, --sweep revisit=1,2,3")
    sweep = Sweep.parse(sweep, trade) if isinstance(sweep, str) else sweep
    settings = ForecastSettings.resolve(settings).replace(own, "forecast")
    if "survey.log" in {*changes, sweep and sweep.path}:
        raise EexsimError("a forecast takes its surveys as arguments, not from survey.log")
    check_workers(jobs, scheduler)
    job = Job("forecast", out, overwrite, settings=settings, code=__name__)
    if to_target := left_open("n", config, changes):
        changes["n"] = INJECTIONS
    find_reach = left_open(Z_MAX, config, changes) and not (sweep and sweep.path == Z_MAX)
    base = load_config(config, {Z_MAX: FARTHEST} | changes if find_reach else changes)
    base = with_families(base, family)
    require_grids(base)
    runs, notes = [], []
    for each in _per_survey([surveys] if isinstance(surveys, str | Path) else surveys, base):
        points = sweep_points(each, sweep) if sweep else [Point(None, "none", each)]
        notes += [f"{Path(each.survey.log).name}: {point.note}" for point in points if point.note]
        possible = [(point, point.config) for point in points if point.config]
        own_runs = _within_reach(possible, settings) if find_reach and possible else possible
        for _, run in own_runs:  # while its log is still loaded
            check_forecast(run, settings)
        runs += own_runs
    if not runs:
        raise EexsimError(f"no point of the sweep can be run: {' '.join(notes)}")

    # A survey with follow-up is forecast without it too, to show what that adds.
    alone = [settings.replace({"follow_up.visits": 0})] * bool(settings.follow_up.visits)
    cases = [(run, own) for run in runs for own in (*alone, settings)]
    keys = [(run[1].model_dump_json(), own.follow_up.visits) for run, own in cases]
    distinct = {key: (run[1], own) for key, (run, own) in zip(keys, cases, strict=True)}
    results = _forecast_all(list(distinct.values()), Workers(jobs, scheduler), to_target, progress)
    done = dict(zip(distinct, results, strict=True))
    runs, found = [run for run, _ in cases], [done[key] for key in keys]
    return job.finish(_collect(runs, found, settings, sweep, notes))


def _forecast_all(
    cases: list[Case], workers: Workers, to_target: bool, progress: bool
) -> list[SurveyForecast]:
    """With two surveys or more for each core, a core takes whole ones: it then never waits."""
    with progress_bar("Supernovae", sum(config.n for config, _ in cases), progress) as advance:
        cores = count_workers(workers.jobs, len(cases))
        if workers.scheduler or not 1 < cores <= len(cases) / 2:
            return [forecast_survey(*case, workers, advance, to_target) for case in cases]
        found: list[SurveyForecast] = []
        for outcome in workers.stream(functools.partial(_on_one_core, to_target), cases):
            advance(cases[len(found)][0].n)
            found.append(outcome)
        return found


def _on_one_core(to_target: bool, case: Case) -> SurveyForecast:
    return forecast_survey(*case, Workers(1), to_target=to_target)


def split_changes(changes: Mapping[str, Any] | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of the configuration, and those of the forecast's own settings."""
    rest = dict(changes or {})
    return rest, {k.removeprefix(_OWN): rest.pop(k) for k in list(rest) if k.startswith(_OWN)}


def left_open(key: str, config: ConfigLike, changes: Mapping[str, Any]) -> bool:
    """Whether the user has not chosen `key`, for which a forecast has a default of its own."""
    if key in changes:
        return False
    loaded = load_config(config)
    if isinstance(config, Config) or not Path(config).is_file():
        return operator.attrgetter(key)(loaded) == operator.attrgetter(key)(Config())
    table, _, name = key.rpartition(".")
    values = read_toml(config)
    return name not in (values.get(table, {}) if table else values)


def _within_reach(runs: list[Run], settings: ForecastSettings) -> list[Run]:
    """One redshift range for all the points of a survey, so that they can be compared."""
    reach = max(redshift_reach(config, settings) for _, config in runs)
    source = f"{runs[0][1].survey.log} reaches z = {reach:g} (--z-max overrides that)"
    return [(point, config.replace({Z_MAX: reach}, source)) for point, config in runs]


def require_grids(config: Config, offline: str = "--grid builtin") -> None:
    """Refuse a grid that has not been fetched, and name the way round that."""
    if "turtls" in (config.population.grid, config.detector.grid):
        try:
            require("turtls")
        except EexsimError as error:
            raise EexsimError(f"{error} Or forecast offline with {offline}.") from None


def _per_survey(surveys: Sequence[str | Path], base: Config) -> list[Config]:
    """Each survey with those [survey] settings that concern it; each must concern one."""
    if not surveys or len({*map(str, surveys)}) < len(surveys):
        raise EexsimError("give one or more surveys, each once; `eexsim logs list` names some")
    unused, configs = {*base.survey.changed(("opsim", "plan", *FILE_KEYS))}, []
    for name in surveys:
        config = load_config(base, {"survey.log": str(name)})
        plans = plans_of(config.survey).values()
        replaced = [bool(config.survey.opsim and plan.opsim_visits) for plan in plans]
        applies = {"opsim": any(replaced), "plan": not all(replaced)}
        applies |= dict.fromkeys(FILE_KEYS, any(replaced) or uses_files(config.survey))
        unused -= {key for key, used in applies.items() if used}
        default = SurveySettings()
        reset = {f"survey.{k}": getattr(default, k) for k, used in applies.items() if not used}
        configs.append(config.replace(reset))
    if unused:
        raise EexsimError(f"survey.{min(unused)} applies to none of {', '.join(map(str, surveys))}")
    return configs


def _collect(
    runs: list[Run],
    found: list[SurveyForecast],
    settings: ForecastSettings,
    sweep: Sweep | None,
    notes: list[str],
) -> Forecast:
    labels = [_label(point, run) if sweep else {} for point, run in runs]
    pairs = list(zip(found, labels, strict=True))
    warnings = dict.fromkeys([*notes, *(text for each in found for text in each.warnings)])
    grids = [text for text in warnings if text.startswith(GRIDS_NOTE)]

    def stacked(name: str) -> pd.DataFrame:
        tables = [getattr(each, name).assign(**label) for each, label in pairs]
        return pd.concat(tables, ignore_index=True)

    return Forecast(
        table=pd.DataFrame([each.totals | label for each, label in pairs]),
        by_redshift=stacked("by_redshift"),
        by_height=stacked("by_height"),
        by_family=stacked("by_family"),
        limits=pd.concat([_limits(each, label) for each, label in pairs], ignore_index=True),
        model_coverage=pd.concat([each.coverage for each in found]).drop_duplicates(
            ["survey", "band"], ignore_index=True
        ),
        settings=settings,
        sweep=sweep,
        assumptions=(*assumptions(settings, runs[0][1]), *grids),
        records=tuple(each.record for each in found),
        warnings=tuple(text for text in warnings if text not in grids),
    )


def _limits(found: SurveyForecast, label: Mapping[str, Any]) -> pd.DataFrame:
    """`value` is the family's parameter here, so a sweep's is `swept`."""
    return found.limits.assign(**{"swept" if key == "value" else key: label[key] for key in label})


def _label(point: Point, config: Config) -> dict[str, Any]:
    times = [plan.exposure_time for plan in plans_of(config.survey).values()]
    value = point.value if isinstance(point.value, int | float | str) else str(point.value)
    return {
        "value": value,
        "trade": point.trade,
        "exposure_time": times[0] if len(times) == 1 else np.nan,
    }


def assumptions(settings: ForecastSettings, config: Config, published: bool = True) -> list[str]:
    """What the figures rest on, in sentences."""
    shares = pd.Series(ForecastEngine(config, settings).simulator.population.shares)

    def mix(has_excess: bool) -> str:
        weights = shares.xs(has_excess, level=1)
        return ", ".join(f"{name} {weight / weights.sum():.0%}" for name, weight in weights.items())

    rate = f"{settings.rate:.3g} (1 + z)^{settings.rate_evolution:g}"
    return [
        f"Assumed: R_x = {settings.r_x:.0%}, and {rate} supernovae per Mpc3 and year.",
        _restrictions(settings),
        "Secure excesses are found by the census's fit, at 1% false positives. They are the "
        "census's families, on SALT rises that vary as real ones do.",
        "The census width is for R_x above 5%, if the excesses are pulses on smooth rises.",
        "A limit is the census's mean 95% limit on a family from any angle, if there are none.",
        f"The published method's candidates have flag_{settings.method}. " * published
        + "Errors are Monte Carlo.",
        *model_flags_note([settings.method]),
        f"Widths are of the 68% interval from {settings.years:g} yr of data; the prior's is 68%.",
        f"Excess: {config.excess.describe()}.",
        f"Families with an excess: {mix(True)}."
        + f" The published method's smooth ones: {mix(False)}." * published,
        *_follow_up(settings.follow_up),
    ]


def _follow_up(plan: FollowUp) -> list[str]:
    depths = ", ".join(f"{band} {depth:g} mag" for band, depth in plan.depth.items())
    return [
        f"Follow-up: {plan.visits} visits ({depths}), {plan.spacing:g} d apart, from "
        f"{plan.delay:g} d after every first detection."
    ] * bool(plan.visits)


def _restrictions(settings: ForecastSettings) -> str:
    bright, most = settings.typing_magnitude, settings.typed_per_year
    typed = [f"at most {most:,g} a year"] if most else []
    typed += [f"those brighter than {bright:g} mag"] if bright else []
    host = f"{settings.host_noise:g} of the sky's variance" if settings.host_noise else "none"
    saturation = "none" if settings.saturation is None else f"at {settings.saturation:g} mag"
    return f"Typed: {' of '.join(typed) or 'all'}. Host noise: {host}. Saturation: {saturation}."
