"""One setting varied, with the telescope time held fixed by trading depth or area."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eexsim.config import Config
from eexsim.core.errors import EexsimError
from eexsim.surveys.camera import get_camera
from eexsim.surveys.load import plans_of
from eexsim.surveys.plan_settings import Plan
from eexsim.surveys.plans.fields import plan_fields
from eexsim.surveys.plans.schedule import count_exposures, telescope_hours

TRADES = {"depth": "exposure_time", "area": "area", "none": None}
TIME_TOLERANCE = 0.03

_SHORTEST_EXPOSURE = 1.0  # seconds
_PLAN = "survey.plan."


@dataclass(frozen=True)
class Sweep:
    """`key` is a plan's key, such as `revisit`, or any dotted key of the configuration.

    `trades` say what pays for a change in telescope time. By default both depth and area do, each
    in its own curve, if the key changes the time at all.
    """

    key: str
    values: Sequence[Any]
    trades: Sequence[str] = ()

    def __post_init__(self) -> None:
        if len({*map(repr, self.values)}) < max(len(self.values), 2):
            raise EexsimError(f"--sweep {self.key}: give two or more different values")
        for trade in self.trades:
            if trade not in TRADES:
                raise EexsimError(f"--trade {trade}: choose from {', '.join(TRADES)}")
            if self.path == f"{_PLAN}{TRADES[trade]}":
                raise EexsimError(f"--trade {trade} sets {self.key}, which is the swept key")

    @classmethod
    def parse(cls, text: str, trades: Sequence[str] = ()) -> Sweep:
        """From `KEY=VALUE,VALUE,...`; values are TOML if they can be, else text."""
        key, equals, values = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise EexsimError(f"--sweep {text}: expected KEY=VALUE,VALUE, as in revisit=1,2,3")
        try:
            return cls(key, tomllib.loads(f"values = [{values}]")["values"], trades)
        except tomllib.TOMLDecodeError:
            return cls(key, [value.strip() for value in values.split(",")], trades)

    @property
    def path(self) -> str:
        """The key within a configuration."""
        first = self.key.split(".")[0]
        return (
            self.key
            if first in Config.model_fields and first not in Plan.model_fields
            else _PLAN + self.key
        )


@dataclass(frozen=True)
class Point:
    """One configuration of a sweep. `config` is None if the telescope time does not allow it."""

    value: Any
    trade: str
    config: Config | None
    note: str = ""


def hours_a_day(plan: Plan) -> float:
    """The plan's telescope time."""
    return telescope_hours(plan, count_exposures(plan)) / plan.days


def sweep_points(config: Config, sweep: Sweep) -> list[Point]:
    """The configurations to run for one survey."""
    varied = [(value, config.replace({sweep.path: value}, "--sweep")) for value in sweep.values]
    trades = list(dict.fromkeys(sweep.trades))
    if trades == ["none"] or not (trades or sweep.path.startswith(_PLAN)):
        return [Point(value, "none", changed) for value, changed in varied]
    if len(plans_of(config.survey)) != 1 or config.survey.opsim:
        raise EexsimError(
            f"{config.survey.log}: holding the telescope time fixed needs a survey with exactly "
            "one cadence plan. Sweep a plan, or add --trade none."
        )
    budget = hours_a_day(_plan(config))
    if not trades:
        costs = [hours_a_day(_plan(changed)) / budget for _, changed in varied]
        paying = [t for t in ("depth", "area") if sweep.path != f"{_PLAN}{TRADES[t]}"]
        trades = paying if max(abs(cost - 1) for cost in costs) > TIME_TOLERANCE else ["none"]
    return [_pay(value, trade, changed, budget) for trade in trades for value, changed in varied]


def _plan(config: Config) -> Plan:
    return next(iter(plans_of(config.survey).values()))


def _pay(value: Any, trade: str, config: Config, budget: float) -> Point:
    """Change the exposure time or the area until the plan costs `budget` hours a day."""
    plan = _plan(config)
    cost = hours_a_day(plan) / budget
    if trade == "none" or abs(cost - 1) < 1e-3:
        return Point(value, trade, config)
    if trade == "depth":
        seconds = (plan.exposure_time + plan.overhead) / cost - plan.overhead
        if seconds < _SHORTEST_EXPOSURE:
            return Point(value, trade, None, f"{value} is left out: overheads use up all the time.")
        key, amount = "exposure_time", round(seconds, 2)
    else:
        key, amount = "area", affordable_area(plan, budget)
    cost = hours_a_day(plan.replace({key: amount})) / budget
    missed = bool(abs(cost - 1) > TIME_TOLERANCE)
    out_of_sky = trade == "area" and cost < 1 and amount >= _sky(plan)
    cause = ": the plan has no more sky" if out_of_sky else ""
    note = f"at {value}, the point paid in {trade} uses {cost:.0%} of the time{cause}." * missed
    return Point(value, trade, config.replace({_PLAN + key: amount}), note)


def _sky(plan: Plan) -> float:
    fields = plan_fields(plan.replace({"area": None}), get_camera(plan.camera))
    return min(float(fields["area"].sum()), 41_253.0)


def affordable_area(plan: Plan, budget: float) -> float:
    """The deg2 that `budget` hours a day buy, or all the plan's sky."""
    sky = _sky(plan)
    area = min(plan.area or sky, sky)
    for _ in range(4):  # time is nearly proportional to area
        before, area = area, min(area * budget / hours_a_day(plan.replace({"area": area})), sky)
        if abs(area / before - 1) < TIME_TOLERANCE / 6:
            break
    return area
