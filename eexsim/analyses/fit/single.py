"""All that is done for one supernova."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eexsim.analyses.fit import checks
from eexsim.analyses.fit.causes.compare import fit_causes
from eexsim.analyses.fit.evidence import FORMS, log_bayes_factor, log_posterior, lone_window, search
from eexsim.analyses.fit.exclusion import Exclusion, exclude
from eexsim.analyses.fit.false_alarms import FalseAlarms, calibrate
from eexsim.analyses.fit.posterior import draw_posterior, measure
from eexsim.analyses.fit.priors import Priors, measure_peak
from eexsim.analyses.fit.settings import FitSettings
from eexsim.analyses.fit.start import first_colour
from eexsim.analyses.fit.supernova import EXCESS, SMOOTH, SMOOTH_BELOW, UNDECIDED, Supernova
from eexsim.analyses.fit.trials import BestFit
from eexsim.core.cosmology import Cosmology
from eexsim.models.family import Family
from eexsim.rise.fitter import Fitter
from eexsim.rise.locate import locate
from eexsim.rise.population import default_population
from eexsim.rise.prepare import PreparedSupernova, place_windows, prepare
from eexsim.rise.shapes import N_CORE, POWER_LAW
from eexsim.rise.visits import Visits

MOST_FALSE_ALARM, LEAST_LOG_BAYES_FACTOR = 0.005, float(np.log(10))
_HINT = 0.05  # a false-alarm probability below which a supernova is not called smooth
_AGAINST, _FOR = -1.0, 0.5  # log Bayes factors that overrule such a hint; and bear it out
_OFFSET, _OFFSET_ODDS = 0.05, 0.1  # of a baseline that is wrong: its share of the peak, its prior


class FitTask(NamedTuple):
    """One supernova to fit."""

    name: str
    visits: Visits
    priors: Priors

    def rng(self, seed: int) -> np.random.Generator:
        """Seeded by the data, so that their name does not matter."""
        values = np.sort(self.visits.flux / self.visits.error).astype(np.float32)
        return np.random.default_rng([seed, zlib.crc32(values.tobytes())])


class Judgement(NamedTuple):
    """A verdict and its grounds. `flags` are among those of `checks`."""

    verdict: str
    flags: tuple[str, ...]
    calibration: FalseAlarms
    best: BestFit
    exclusion: Exclusion | None


def prepare_alone(visits: Visits, limit_sigma: float) -> PreparedSupernova | None:
    """None if no rise is found. The second pass measures the noise up to a known explosion."""
    location = locate(visits)
    if location is None:
        return None
    first = prepare([visits], [location], [""], limit_sigma)[0]
    prepared = prepare([visits], [first.window.location], [""], limit_sigma, margin=-2.0)[0]
    lit = (prepared.window.smooth > 0.02) & ~prepared.window.is_limit
    return prepared if lit.sum() >= 3 else None


def _with_offsets(
    prepared: PreparedSupernova, log_odds: float, limit_sigma: float
) -> PreparedSupernova | None:
    """With baselines that may lie far from zero, if those do as well as an excess's `log_odds`."""
    window, noise, visits = prepared.window, prepared.noise, prepared.window.visits
    errors = [np.median(visits.error[visits.channel == c]) for c in range(len(visits.bands))]
    wide = np.maximum(noise.level_scatter, _OFFSET * window.location.amplitude / errors)
    noise = noise._replace(level_scatter=wide)
    loose = place_windows([visits], [window.location], [noise], limit_sigma)[0]
    # The evidence leaves out the widths of the errors and priors, so both must be compared alike.
    tight = place_windows([visits], [window.location], [prepared.noise], limit_sigma)[0]
    windows = [lone_window(tight), lone_window(loose)]
    fitter = Fitter(windows, default_population(POWER_LAW), limit_sigma)
    if len(windows[0].rows) != len(windows[1].rows):
        return None
    widths = [np.log(own.ties[:, 3]).sum() + np.log(own.errors()).sum() for own in windows]
    gain = np.diff(fitter.settle(fitter.smooth) - widths)[0]
    return (
        loose if gain + np.log(_OFFSET_ODDS) > max(log_odds - LEAST_LOG_BAYES_FACTOR, 0) else None
    )


def _best_fit(
    prepared: PreparedSupernova,
    light: np.ndarray,
    priors: Priors,
    limit_sigma: float,
    cosmology: Cosmology,
) -> BestFit:
    """Below some extra `light`. The bands depart from this smooth rise, not from an earlier one."""
    for _ in range(2):
        window, reference = lone_window(prepared), prepared.core
        less = replace(window, flux=window.flux - light)
        fitter = Fitter([less], default_population(POWER_LAW), limit_sigma)
        prepared = prepared._replace(core=fitter.smooth[:N_CORE])
    return BestFit(
        window=window,
        parameters=fitter.smooth,
        model=fitter.model(fitter.smooth),
        light=light,
        reference=reference,
        ceiling=fitter.batch.ceiling,
        peak=measure_peak(window, fitter.smooth, priors, cosmology),
        priors=priors,
        limit_sigma=limit_sigma,
    )


def judge(
    task: FitTask, settings: FitSettings, limit_sigma: float, cosmology: Cosmology
) -> Judgement | None:
    """None if no rise is found. `settings.grid` is named."""
    prepared = prepare_alone(task.visits, limit_sigma)
    if prepared is None:
        return None
    tables, flags = [search([lone_window(prepared)], form, limit_sigma) for form in FORMS], []
    if loose := _with_offsets(prepared, log_bayes_factor(tables[0])[0], limit_sigma):
        prepared, flags = loose, [checks.OFFSET]
        tables = [search([lone_window(prepared)], form, limit_sigma) for form in FORMS]
    observed = min(float(log_bayes_factor(table)[0]) for table in tables)
    rng = task.rng(settings.seed)
    found = calibrate(prepared, observed, settings.grid, settings.trials, limit_sigma, rng)
    has_excess = found.false_alarm <= MOST_FALSE_ALARM and observed >= LEAST_LOG_BAYES_FACTOR
    window, row = prepared.window, has_excess * (1 + int(log_posterior(tables[0]).argmax()))
    light = tables[0].light(0, row, window.day, window.channel)
    best = _best_fit(prepared, light, task.priors, limit_sigma, cosmology)
    flags += checks.failed(best, has_excess)
    if {*flags} & {*checks.INVALIDATING}:
        return Judgement(UNDECIDED, tuple(flags), found, best, None)
    if has_excess:
        verdict = UNDECIDED if checks.BESIDE_A_GAP in flags else EXCESS
        return Judgement(verdict, tuple(flags), found, best, None)
    exclusion = exclude(best)
    is_covered = exclusion.limit.height <= SMOOTH_BELOW
    if found.false_alarm <= _HINT and observed > (_AGAINST if is_covered else _FOR):
        flags.append(checks.HINT)
    is_smooth = is_covered and not {*flags} & {*checks.NOT_SMOOTH}
    return Judgement(SMOOTH if is_smooth else UNDECIDED, tuple(flags), found, best, exclusion)


def fit_one(
    task: FitTask,
    settings: FitSettings,
    limit_sigma: float,
    cosmology: Cosmology,
    families: Sequence[Family] = (),
) -> Supernova | None:
    """The result does not depend on which other supernovae are fitted."""
    if (found := judge(task, settings, limit_sigma, cosmology)) is None:
        return None
    rng, has_excess, best = task.rng(settings.seed), found.verdict == EXCESS, found.best
    log_odds = np.inf if has_excess else found.calibration.log_bayes_factor
    posterior, flags = draw_posterior(best, log_odds, rng), found.flags
    draws = measure(posterior, has_excess, rng)
    if has_excess:  # the table's best point gives way to the best draw
        best = posterior.refitted()
        flags += tuple(checks.failed_by_excess(best))
    grid = settings.grid if has_excess and settings.models else None
    return Supernova(
        name=task.name,
        verdict=found.verdict,
        flags=flags,
        calibration=found.calibration,
        best=best,
        posterior=posterior,
        draws=draws,
        start=first_colour(best),
        exclusion=found.exclusion,
        causes=fit_causes(best, grid, families, rng) if grid or families else [],
    )
