"""All that is done for one supernova."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eexsim.analyses.fit.causes.compare import (
    SHARES_OF_ANGLES,
    Cause,
    fit_causes,
    least_excluded,
    separation_limits,
)
from eexsim.analyses.fit.evidence import FINE, Weighed, lone_window, weigh
from eexsim.analyses.fit.false_alarms import Verdict, calibrate
from eexsim.analyses.fit.posterior import BestFit, best_fit, draw_measurements, height_limit
from eexsim.analyses.fit.settings import FitSettings
from eexsim.core.cosmology import Cosmology
from eexsim.rise.locate import locate
from eexsim.rise.prepare import Prepared, prepare
from eexsim.rise.shapes import LAG, POWER_LAW, ROUNDED, time_at_tenth
from eexsim.rise.visits import Visits

FITTED = "fitted"
EXCESS, SMOOTH, UNDECIDED = "excess", "smooth", "undecided"
MOST_FALSE_ALARM, LEAST_LOG_BAYES_FACTOR = 0.005, np.log(10)
SMOOTH_BELOW = 0.1  # a supernova is smooth only if its data exclude this height
_HINT = 0.05  # a false-alarm probability below which it is not, either
# Days. The Earth and Moon brighten TESS's background around the breaks between its orbits.
_GAP, _SCATTERED_LIGHT = 1.0, 2.0


class Task(NamedTuple):
    """One supernova to fit."""

    name: str
    visits: Visits
    mwebv: float


@dataclass(frozen=True, eq=False)
class Supernova:
    """One supernova's fit.

    Attributes:
        draws: Of the measurements, from their posterior.
        height_limit: Above this height an excess is excluded; NaN if none is.
        beside_a_gap: Whether it would be an excess, but may be scattered light.
        limits: For a smooth one, a companion's likelihood against separation.
        causes: For an excess, the physical models, if they were fitted.
    """

    name: str
    verdict: str
    calibration: Verdict
    best: BestFit
    draws: pd.DataFrame
    height_limit: float
    beside_a_gap: bool = False
    limits: pd.DataFrame | None = None
    causes: list[Cause] = field(default_factory=list)

    def separation_limit(self, share_of_angles: float) -> float:
        """In cm; NaN where there is none."""
        return np.nan if self.limits is None else least_excluded(self.limits, share_of_angles)

    def row(self) -> dict[str, Any]:
        """Its part of fits.csv."""
        low, middle, high = (self.draws.quantile(level) for level in (0.15866, 0.5, 0.84134))
        row: dict[str, Any] = {"status": FITTED, "verdict": self.verdict}
        for name in self.draws:
            row |= {name: middle[name], f"{name}_lo68": low[name], f"{name}_hi68": high[name]}
        return row | {
            "false_alarm": self.calibration.false_alarm,
            "log10_bayes_factor": self.calibration.log_bayes_factor / np.log(10),
            "height_limit": self.height_limit,
            **{
                f"separation_limit_{s * 100:.0f}": self.separation_limit(s)
                for s in SHARES_OF_ANGLES
            },
            "peak_abs_g": self.best.peak_magnitude[0]
            if self.best.window.visits.calibrated.any()
            else np.nan,
        }


def prepare_alone(visits: Visits, limit_sigma: float) -> Prepared | None:
    """None if no rise is found. The second pass measures the noise up to a known explosion."""
    location = locate(visits)
    if location is None:
        return None
    first = prepare([visits], [location], [""], limit_sigma)[0]
    prepared = prepare([visits], [first.window.location], [""], limit_sigma, margin=-2.0)[0]
    lit = (prepared.window.smooth > 0.02) & ~prepared.window.is_limit
    return prepared if lit.sum() >= 3 else None


def _weigh_families(prepared: Prepared, limit_sigma: float) -> list[Weighed]:
    window = lone_window(prepared)
    return [weigh([window], family, FINE, limit_sigma) for family in (POWER_LAW, ROUNDED)]


def _beside_a_gap(best: BestFit) -> bool:
    """Whether only staring telescopes see the pulse, each near an end of a stretch of its data."""
    visits, window = best.window.visits, best.window
    lit = window.rows[best.model.pulse > window.noise]
    top = time_at_tenth(best.parameters) + best.parameters[LAG]
    for group in visits.groups:
        gaps = np.diff(visits.day[group.rows], prepend=-np.inf, append=np.inf) > _GAP
        ends = visits.day[group.rows][gaps[1:] | gaps[:-1]]
        suspect = group.stares and np.abs(ends - top).min() < _SCATTERED_LIGHT
        if np.isin(group.rows, lit).any() and not suspect:
            return False
    return any(group.stares for group in visits.groups)


def fit_one(
    task: Task, settings: FitSettings, limit_sigma: float, cosmology: Cosmology, threads: int = 1
) -> Supernova | None:
    """The result does not depend on which other supernovae are fitted. `settings.grid` is named."""
    prepared = prepare_alone(task.visits, limit_sigma)
    if prepared is None:
        return None
    rng = np.random.default_rng([settings.seed, zlib.crc32(task.name.encode())])
    found = calibrate(prepared, settings.grid, settings.trials, limit_sigma, rng, threads)
    families = _weigh_families(prepared, limit_sigma)
    limit, verdict = height_limit(families), UNDECIDED
    if found.false_alarm <= MOST_FALSE_ALARM and found.log_bayes_factor >= LEAST_LOG_BAYES_FACTOR:
        verdict = EXCESS
        # The first fit bent its smooth rise towards the excess; the bands depart from the new one.
        prepared = prepared._replace(core=families[0].sites.mode[0, families[0].best_pulse])
        families = _weigh_families(prepared, limit_sigma)
    elif limit <= SMOOTH_BELOW and (found.false_alarm > _HINT or found.log_bayes_factor < 0):
        verdict = SMOOTH
    best = best_fit(families[0], prepared.core, verdict == EXCESS, task.mwebv, cosmology)
    suspect = verdict == EXCESS and _beside_a_gap(best)
    verdict = UNDECIDED if suspect else verdict
    return Supernova(
        name=task.name,
        verdict=verdict,
        calibration=found,
        best=best,
        draws=draw_measurements(families, best, verdict == EXCESS, rng),
        height_limit=limit,
        beside_a_gap=suspect,
        limits=separation_limits(best, limit_sigma, rng) if verdict == SMOOTH else None,
        causes=fit_causes(best, settings.grid, limit_sigma, rng)
        if verdict == EXCESS and settings.models
        else [],
    )
