"""Every combination of revisit, exposure and bands, each over the area that the hours allow."""

from __future__ import annotations

import itertools
from typing import Any

from eexsim.analyses.forecast.cadence.settings import CadenceSettings
from eexsim.analyses.forecast.sweep import TIME_TOLERANCE, affordable_area, hours_a_day
from eexsim.config import Config
from eexsim.core.errors import EexsimError
from eexsim.surveys.load import plans_of
from eexsim.surveys.plan_settings import Plan

MOST_CANDIDATES = 500
_EXPOSURE_FACTORS = (0.5, 1.0, 3.0)


def only_plan(config: Config) -> Plan:
    """The plan to vary."""
    plans = plans_of(config.survey)
    if len(plans) != 1 or config.survey.opsim:
        raise EexsimError(
            f"{config.survey.log}: a cadence search needs exactly one cadence plan, and no "
            "survey.opsim. `eexsim logs list` names some plans; join a log to one with +."
        )
    return next(iter(plans.values()))


def candidates(plan: Plan, settings: CadenceSettings) -> list[dict[str, Any]]:
    """Changes to the plan's keys."""
    times = settings.exposure_times or [plan.exposure_time * k for k in _EXPOSURE_FACTORS]
    choices = dict.fromkeys(settings.revisits), dict.fromkeys(times), _sequences(plan, settings)
    if (count := len(choices[0]) * len(choices[1]) * len(choices[2])) > MOST_CANDIDATES:
        raise EexsimError(f"that makes {count:,} plans, and a search takes {MOST_CANDIDATES}")
    return [
        {"revisit": revisit, "exposure_time": seconds, **sequence}
        for revisit, seconds, sequence in itertools.product(*choices)
    ]


def _sequences(plan: Plan, settings: CadenceSettings) -> list[dict[str, tuple[str, ...]]]:
    options = [tuple(visit.strip() for visit in text.split(",")) for text in settings.bands]
    pairs: list[tuple[tuple[str, ...], tuple[str, ...]]]
    pairs = [(sequence, ()) for sequence in options] or [(plan.sequence, plan.bright_sequence)]
    if not options and plan.sequence:  # without one, the camera's filters are fixed
        usual = [name for name in plan.depth if name.removeprefix(plan.camera) in ("g", "r")]
        pairs += [((visit,), ()) for visit in (*usual, " ".join(usual)) if visit]
    return [{"sequence": a, "bright_sequence": b} for a, b in dict.fromkeys(pairs)]


def within_hours(config: Config, changes: dict[str, Any], hours: float) -> Config | None:
    """The changed plan, over the area that `hours` a day buy; None if not even one field."""
    config = config.replace({f"survey.plan.{key}": value for key, value in changes.items()})
    plan = only_plan(config)
    area = affordable_area(plan.replace({"area": None}), hours)
    if hours_a_day(plan.replace({"area": area})) > hours * (1 + 3 * TIME_TOLERANCE):
        return None
    return config.replace({"survey.plan.area": area})
