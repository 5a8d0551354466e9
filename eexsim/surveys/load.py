"""From a name or a file to a survey."""

from __future__ import annotations

import dataclasses
import difflib
import functools
import os
import re
from pathlib import Path

from eexsim.core.errors import EexsimError
from eexsim.photometry.bands import LATEST_EDITION, registered_bands
from eexsim.surveys.bundled import bundled_ztf_log
from eexsim.surveys.log import ExposureLog
from eexsim.surveys.plan_settings import Plan, read_plan, shipped_plans
from eexsim.surveys.plans.schedule import schedule
from eexsim.surveys.readers.cache import read_log_cached
from eexsim.surveys.settings import FILE_KEYS, SurveySettings
from eexsim.surveys.survey import Survey

_PLAN_KEY = re.compile(rb"^\s*(site|camera|revisit|sequence)\s*=", re.MULTILINE)


def load_survey(
    settings: SurveySettings | str | Path = "ztf", edition: int = LATEST_EDITION
) -> Survey:
    """The survey that `settings` describe; a name or a path is short for its `log`."""
    if not isinstance(settings, SurveySettings):
        settings = SurveySettings.parse({"log": str(settings)}, "survey")
    states = [(path.resolve(), path.stat()) for path in input_files(settings)]
    edits = tuple((path, state.st_mtime_ns, state.st_size) for path, state in states)
    # A plan's depths depend on its bands' curves.
    return _load(settings.model_dump_json(), edition, (edits, registered_bands()))


@functools.lru_cache(maxsize=2)
def _load(settings_json: str, edition: int, edits: object) -> Survey:
    settings = SurveySettings.model_validate_json(settings_json)
    return Survey(_logs(settings, edition), settings)


def survey_names() -> list[str]:
    """The real ZTF log and the shipped plans."""
    return ["ztf", *shipped_plans()]


def _parts(log: str, edition: int = LATEST_EDITION) -> dict[str, Path | None]:
    """The file behind each part of `a+b`; the bundled log has none."""
    names = [log] if os.path.isfile(log) else [name.strip() for name in log.split("+")]  # noqa: PTH113
    if len({*names}) < len(names):
        raise EexsimError(f"survey {log!r} names one log twice, which would double its exposures")
    plans = shipped_plans(edition)
    return {name: None if name == "ztf" else plans.get(name) or _file(name) for name in names}


def _file(name: str) -> Path:
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if not os.path.isfile(path):  # noqa: PTH113
        close = difflib.get_close_matches(name.lower(), survey_names(), n=1)
        raise EexsimError(
            f"survey {name!r} is neither a file nor one of {', '.join(survey_names())}."
            + (f" Did you mean {close[0]}?" if close else "")
        )
    return path


def input_files(settings: SurveySettings) -> list[Path]:
    """The logs and plans that a survey reads."""
    opsim = [_file(settings.opsim)] if settings.opsim else []
    return [*filter(None, _parts(settings.log).values()), *opsim]


def _is_plan(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".toml" or len({*_PLAN_KEY.findall(file.read(20_000))}) > 1


def plans_of(settings: SurveySettings, edition: int = LATEST_EDITION) -> dict[str, Plan]:
    """The parts of a survey that are cadence plans, with `settings.plan` applied."""
    parts = _parts(settings.log, edition).items()
    return {name: read_plan(path, settings.plan) for name, path in parts if path and _is_plan(path)}


def uses_files(settings: SurveySettings) -> bool:
    """Whether any part of a survey is a log file."""
    return any(path and not _is_plan(path) for path in _parts(settings.log).values())


def _logs(settings: SurveySettings, edition: int) -> list[ExposureLog]:
    parts, plans = _parts(settings.log, edition), plans_of(settings, edition)
    logs = {
        name: read_log_cached(path, settings, edition) if path else bundled_ztf_log()
        for name, path in parts.items()
        if name not in plans
    }
    if settings.opsim:
        logs |= _from_opsim(_file(settings.opsim), plans, settings, edition)
    plans = {name: plan for name, plan in plans.items() if name not in logs}
    if settings.plan and not plans:
        raise EexsimError(f"survey.plan changes a cadence plan, and {settings.log} is a log")
    if (changed := settings.changed(FILE_KEYS)) and not {*logs} - {"ztf"}:
        cure = " Change a plan's keys under survey.plan." * bool(plans)
        raise EexsimError(
            f"survey.{changed[0]} is for log files, which {settings.log} is not.{cure}"
        )
    real = list(logs.values())
    for name, plan in plans.items():
        logs[name] = schedule(_alongside(plan, real), Path(name).stem, edition)
    return [logs[name] for name in parts]


def _from_opsim(
    path: Path, plans: dict[str, Plan], settings: SurveySettings, edition: int
) -> dict[str, ExposureLog]:
    wanted = {name: plan.opsim_visits for name, plan in plans.items() if plan.opsim_visits}
    if not wanted or len({*wanted.values()}) < len(wanted) or settings.visits != "all":
        raise EexsimError(
            "survey.opsim replaces lsst-wfd, and one of lsst-ddf and lsst-ocean, which choose "
            f"their own visits. To use {path.name} otherwise, give it as the survey itself."
        )
    logs = {
        k: read_log_cached(path, settings.replace({"visits": v}), edition)
        for k, v in wanted.items()
    }
    return {k: dataclasses.replace(log, name=f"{k} ({path.name})") for k, log in logs.items()}


def _alongside(plan: Plan, logs: list[ExposureLog]) -> Plan:
    """A plan without dates of its own runs while the logs that it is combined with do."""
    if not logs or plan.start is not None:
        return plan
    start, stop = min(log.mjd.min() for log in logs), max(log.mjd.max() for log in logs)
    return plan.replace({"start": int(start), "duration": plan.duration or int(stop - start) + 1})
