"""Where in a light curve the supernova is: a matched filter that no few visits can dominate."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eexsim.rise.robust import median, median_flux
from eexsim.rise.shapes import peak_colour
from eexsim.rise.visits import Visits

# A typical light curve against rest-frame days from its peak. It only starts the fits.
_DAYS = (-18.0, -14.5, -10.0, -6.0, -3.0, 0.0, 5.0, 10.0, 15.0, 25.0, 40.0, 80.0, 150.0)
_FLUX = (0.0, 0.1, 0.5, 0.83, 0.96, 1.0, 0.9, 0.7, 0.5, 0.3, 0.13, 0.04, 0.0)
TENTH_TO_PEAK, HALF_TO_PEAK = 14.5, 10.0
OPTICAL = 3200.0  # angstroms, in the rest frame
_ENOUGH_OPTICAL = 4  # detections, to place the peak without the ultraviolet
_FLOOR = 0.15  # of the flux, so that a visit counts as 7 sigma at most
_QUIET = (-25.0, 150.0)  # days from the peak outside which a visit shows the baseline


class Location(NamedTuple):
    """A rise's times in `Visits.day`, and each channel's peak flux."""

    tenth: float
    half: float
    peak: float
    amplitude: np.ndarray


def locate(visits: Visits) -> Location | None:
    """The likeliest peak; None if nothing stands out of the noise."""
    seen = ~visits.is_limit
    flux = visits.flux.copy()
    for group in visits.groups:
        rows = group.rows[seen[group.rows]]
        if len(rows) >= 5:
            flux[rows] -= _rough_level(flux[rows], group.error)
    channels = np.eye(len(visits.bands))[visits.channel]
    peak = _best_peak(visits, flux, channels)
    if peak is None:
        return None
    quiet = seen & ((visits.day < peak + _QUIET[0]) | (visits.day > peak + _QUIET[1]))
    for rows, *_ in visits.groups:
        if len(own := rows[quiet[rows]]) >= 3:
            flux[rows] -= median_flux(flux[own], visits.error[own]) * seen[rows]
    peak = _best_peak(visits, flux, channels)
    if peak is None:
        return None
    model = np.interp(visits.day - peak, _DAYS, _FLUX) * (visits.day < peak + 25)
    weight = _weights(visits, flux)
    signal, power = (weight * model * flux) @ channels, (weight * model**2) @ channels
    measured = signal > 3 * np.sqrt(power)
    if not measured.any():
        return None
    amplitude = signal / np.where(measured, power, 1.0)
    colour = np.exp(peak_colour(visits.wavelength))
    amplitude[~measured] = (median((amplitude / colour)[measured]) * colour)[~measured]
    return Location(peak - TENTH_TO_PEAK, peak - HALF_TO_PEAK, peak, amplitude)


def _rough_level(flux: np.ndarray, error: float) -> float:
    """A group's flux without the supernova, before it is known where that is."""
    least, low, most = np.sort(flux)[[len(flux) // 50, len(flux) // 4, -1]]
    flat = max(3 * error, 0.04 * (most - least))
    if len(flux) >= 20:  # a flat stretch at the bottom, whether or not the sky was subtracted
        for level in (low, np.sort(flux[:10])[7]):
            if level - least < flat:
                return float(level)
    return float(min(low + error, 0))  # a reference image with supernova light leaves it negative


def _weights(visits: Visits, flux: np.ndarray) -> np.ndarray:
    """An upper limit counts as a zero with three times its error."""
    return 1 / ((visits.error * (1 + 2 * visits.is_limit)) ** 2 + (_FLOOR * flux) ** 2)


def _best_peak(visits: Visits, flux: np.ndarray, channels: np.ndarray) -> float | None:
    weight = _weights(visits, flux)
    detected = flux * np.sqrt(weight) > 3
    if detected.sum() < 2:
        return None
    # A stray visit may outshine the supernova, but not together with its neighbour in time.
    order = np.argsort(visits.day)
    ranked = (flux * detected / np.exp(peak_colour(visits.wavelength))[visits.channel])[order]
    optical = (visits.wavelength > OPTICAL)[visits.channel[order]]
    if (ranked * optical).any():  # an ultraviolet flash may far outshine the peak
        ranked *= optical
    if np.count_nonzero(ranked * optical) >= _ENOUGH_OPTICAL:
        weight = weight * np.where(visits.wavelength > OPTICAL, 1.0, 1e-9)[visits.channel]
    if not visits.calibrated.all():
        ranked /= np.maximum((channels[order] * ranked[:, None]).max(axis=0), 1e-300)[
            visits.channel[order]
        ]
    bright = order[np.argsort(-np.minimum(ranked[1:], ranked[:-1]))[:10]]
    bright = np.append(bright, order[np.argsort(-ranked)[:3]])
    trials = np.unique(np.round(visits.day[bright])[:, None] + np.arange(-15.0, 16.0))
    shape = np.interp(visits.day - trials[:, None], _DAYS, _FLUX)
    trust = np.broadcast_to(weight, shape.shape)
    for _ in range(3):  # amplitudes by reweighted least squares, with a floor that follows them
        scale = np.maximum((shape * trust * flux) @ channels, 0)
        model = (
            shape * (scale / np.maximum((shape**2 * trust) @ channels, 1e-300))[:, visits.channel]
        )
        variance = 1 / weight + (_FLOOR * model) ** 2
        misfit = 1 + (flux - model) ** 2 / variance / 4
        trust = 1 / (variance * misfit)
    return float(trials[np.argmin(np.log(misfit).sum(axis=1))])
