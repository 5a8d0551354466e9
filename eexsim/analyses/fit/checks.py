"""What a fit must pass before its verdict and its numbers are trusted."""

from __future__ import annotations

import numpy as np
from scipy.optimize import isotonic_regression

from eexsim.analyses.fit.start import BLUE, RED, first_colour
from eexsim.analyses.fit.trials import BestFit
from eexsim.rise.locate import OPTICAL
from eexsim.rise.plausibility import DOUBTS, implausibility
from eexsim.rise.shapes import T50, time_of_peak
from eexsim.rise.window import QUIET_LEAD

HINT, MISSED, HUMPED, ODD_COLOUR = "hint", "missed_points", "humped", "unusual_colour"
OFFSET, NO_PEAK, BESIDE_A_GAP = "baseline_offset", "peak_not_observed", "beside_a_gap"
BEYOND_THE_MODEL, LATE_EXPLOSION = "beyond_the_model", "explosion_after_detection"
INVALIDATING = (*DOUBTS, LATE_EXPLOSION)
NOT_SMOOTH = (HINT, MISSED, HUMPED, ODD_COLOUR)

# Days. The Earth and Moon brighten TESS's background around the breaks between its orbits.
_GAP, _SCATTERED_LIGHT = 1.0, 2.0
_FAR_OFF, _TOGETHER, _LAST_EARLY = 4.0, 1.2, 4.0  # sigma; days apart; days after 10% of the peak
_CLEAR, _LEAST_DIP = 3.0, 0.1  # sigma; and a share of the flux
_NEAR_PEAK = (-4.0, 6.0)  # days
_LONGEST_RISE = 27.0  # days from the first detection to the peak


def failed(best: BestFit, has_excess: bool) -> list[str]:
    """The flags that the fit raises."""
    peak, stated = best.peak, best.stated_explosion
    by_redshift = bool(np.isnan(best.priors.distmod))
    doubt = implausibility(best.window, peak.measured, peak.colour, by_redshift)
    raised = {
        doubt: bool(doubt),
        LATE_EXPLOSION: stated is not None and stated[0] - 3 * stated[1] > best.first_detection,
        NO_PEAK: not has_peak(best),
        BESIDE_A_GAP: has_excess and _beside_a_gap(best),
        MISSED: not has_excess and _misses_points(best),
        HUMPED: not has_excess and _has_hump(best),
        ODD_COLOUR: first_colour(best).kind in (RED, BLUE),
    }
    flags = [flag for flag, is_raised in raised.items() if is_raised]
    return [flag for flag in flags if flag in INVALIDATING] or flags


def failed_by_excess(best: BestFit) -> list[str]:
    """The flags of the likeliest excess."""
    too_long = time_of_peak(best.parameters) - best.first_detection > _LONGEST_RISE
    return [BEYOND_THE_MODEL] * bool(too_long or _misses_points(best))


def has_peak(best: BestFit) -> bool:
    """Whether any visit lies near the peak."""
    day = best.window.day[~best.window.is_limit] - time_of_peak(best.parameters)
    return bool(((day > _NEAR_PEAK[0]) & (day < _NEAR_PEAK[1])).any())


def _misses_points(best: BestFit) -> bool:
    """Whether early visits agree in lying far off the fit. Robust errors would shrug them off."""
    day, pull = best.window.day - best.tenth, best.pull
    early = (day > -QUIET_LEAD) & (day < _LAST_EARLY)
    sides = (np.sort(day[early & (sign * pull > _FAR_OFF)]) for sign in (1, -1))
    return any((np.diff(days) < _TOGETHER).any() for days in sides)


def _has_hump(best: BestFit) -> bool:
    """Whether the smooth fit has a bump or a shoulder: a true rise slows down in magnitudes.

    The freedom of each band can bend it so, and thereby take an excess for its own.
    """
    window, smooth, errors = best.window, best.model.smooth, best.errors
    rising = (window.day < best.parameters[T50]) & (smooth > _CLEAR * window.noise)
    for channel in np.unique(window.channel[window.wavelength > OPTICAL]):
        rows = np.flatnonzero((window.channel == channel) & rising & ~window.is_limit)
        rows = rows[np.argsort(window.day[rows])]
        day, level = window.day[rows], np.log(smooth[rows])
        if len(rows) < 3:
            continue
        steps = np.maximum(np.diff(day), 1e-6)
        slowing = isotonic_regression(np.diff(level) / steps, weights=steps, increasing=False).x
        hull = np.exp(level[0] + np.append(0, np.cumsum(slowing * steps)))
        if (hull - smooth[rows] > np.maximum(_LEAST_DIP * hull, errors[rows])).any():
            return True
    return False


def _beside_a_gap(best: BestFit) -> bool:
    """Whether only staring telescopes see the excess, each near an end of a stretch of its data."""
    visits, window = best.window.visits, best.window
    lit, top = window.rows[best.light > window.noise], window.day[best.light.argmax()]
    for group in visits.groups:
        gaps = np.diff(visits.day[group.rows], prepend=-np.inf, append=np.inf) > _GAP
        ends = visits.day[group.rows][gaps[1:] | gaps[:-1]]
        suspect = group.stares and np.abs(ends - top).min() < _SCATTERED_LIGHT
        if np.isin(group.rows, lit).any() and not suspect:
            return False
    return any(group.stares for group in visits.groups)
