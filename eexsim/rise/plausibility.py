"""Whether a fitted light curve can be a Type Ia's at all.

The limits are wide, so that peculiar subtypes and dusty supernovae pass. None of them looks at the
first days, so an excess cannot decide the outcome.
"""

from __future__ import annotations

import numpy as np

from eexsim.rise.brightness import USUAL_PEAK_COLOUR
from eexsim.rise.robust import median, median_flux
from eexsim.rise.window import QUIET_LEAD, Window

WRONG_LUMINOSITY, UNLIKE_A_SUPERNOVA = "implausible_luminosity", "unlike_a_supernova"
DOUBTS = {
    WRONG_LUMINOSITY: "no Type Ia has such a peak; check the redshift, distance and flux units",
    UNLIKE_A_SUPERNOVA: "the light curve does not rise and fade as a Type Ia's does",
}
_BRIGHTEST, _FAINTEST = -21.0, -15.5  # absolute g, beyond 03fg-like and 91bg-like supernovae
_DUST_BY_COLOUR, _UNSEEN_DUST = 3.3, 1.0  # A_g over E(g - r); A_g where no colour is measured
_PECULIAR_VELOCITY = 0.002  # as a redshift: twice the usual
_CLEAR = 5.0  # sigma
_TAIL_DAYS, _MOST_TAIL, _REDDEST_TAIL = (30.0, 70.0), 0.7, 7000.0  # from the peak; of it; angstroms
_BASELINE_DAYS, _MOST_VARIATION, _MOST_VARYING = 120.0, 0.3, 0.25  # of the peak; of the visits


def implausibility(
    window: Window, magnitude: float, colour: float, by_redshift: bool = True
) -> str:
    """One of `DOUBTS`, or nothing.

    Args:
        window: As `prepare` leaves it, placed and scaled by a fit.
        magnitude, colour: Of the peak, as `rest_frame_peak` gives them. A NaN tests nothing.
        by_redshift: Whether the distance is the redshift's, which peculiar velocities blur.
    """
    if _stays_bright(window) or _varies_before(window):
        return UNLIKE_A_SUPERNOVA
    blur = _PECULIAR_VELOCITY / max(window.visits.z, 1e-6) * by_redshift
    dust = _DUST_BY_COLOUR * max(colour - USUAL_PEAK_COLOUR, 0.0)
    faintest = magnitude - 5 * np.log10(max(1 - blur, 1e-3))
    brightest = magnitude - 5 * np.log10(1 + blur) - np.nan_to_num(dust, nan=_UNSEEN_DUST)
    return WRONG_LUMINOSITY if faintest < _BRIGHTEST or brightest > _FAINTEST else ""


def _over_peak(window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every visit's flux above its baseline, its error, and whether its peak is well measured."""
    visits, place = window.visits, window.location
    amplitude = place.amplitude[visits.channel]
    flux, error = visits.flux / amplitude, visits.error / amplitude
    usable = np.zeros(len(flux), bool)
    for group in visits.groups:
        rows = group.rows[~visits.is_limit[group.rows]]
        day = visits.day[rows]
        quiet = rows[(day < place.tenth - QUIET_LEAD) & (day > place.tenth - _BASELINE_DAYS)]
        flux[rows] -= median_flux(flux[quiet], visits.error[quiet]) if len(quiet) >= 3 else 0.0
        usable[rows] = ((day > place.half) & (day < place.peak + 10)).sum() >= 2
    return flux, error, usable & (_CLEAR * error < 1)


def _stays_bright(window: Window) -> bool:
    """A Type Ia has lost most of its blue and visual light a month after its peak."""
    flux, error, usable = _over_peak(window)
    day = window.visits.day - window.location.peak
    rows = usable & (window.visits.wavelength[window.visits.channel] < _REDDEST_TAIL)
    rows &= (day > _TAIL_DAYS[0]) & (day < _TAIL_DAYS[1])
    return bool(rows.sum() >= 4 and median((flux - error)[rows]) > _MOST_TAIL)


def _varies_before(window: Window) -> bool:
    """Before its explosion a supernova has no light that could come and go."""
    flux, error, usable = _over_peak(window)
    day = window.visits.day - window.location.tenth
    rows = usable & (day < -QUIET_LEAD) & (day > -_BASELINE_DAYS)
    varying = np.abs(flux[rows]) > np.maximum(_MOST_VARIATION, _CLEAR * error[rows])
    return bool(varying.sum() >= 4 and varying.mean() > _MOST_VARYING)
