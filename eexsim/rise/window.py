"""The part of a light curve that is fitted, with the priors of its baselines and amplitudes.

Beyond the core parameters of `shapes`, a supernova has a log amplitude for each channel and a
baseline for each group. A baseline that wanders is a broken line through several knots. All of
their priors are *ties*: a parameter, or the difference of two, has a target and a width.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eexsim.rise.locate import OPTICAL, Location
from eexsim.rise.noise import BASELINE_DAYS, Noise, follow_level
from eexsim.rise.robust import median, median_flux
from eexsim.rise.shapes import (
    EARLY,
    FOOT,
    LATE,
    N_CORE,
    POWER_LAW,
    T50,
    peak_colour,
    smooth_flux,
    tilt_of,
    ultraviolet_depth,
)
from eexsim.rise.visits import Visits

QUIET_LEAD = 8.5  # days before 10% of the peak, until which no supernova gives any light
AFTER_PEAK = 12.0  # days that are fitted
NO_PARAMETER = -1
BASELINE_TERMS = 2  # the knots on either side of a visit

# No closed form is exact. These errors are added: shares of the peak, and of the flux.
PEAK_SCATTER = 0.003
FLUX_SCATTER = 0.025
_SCATTER_AFTER_PEAK = 0.006  # more for each day

_ULTRAVIOLET_SCATTER = (0.05, 0.2)  # more at 2200 A, of the peak and of the smooth flux
_ULTRAVIOLET_LEAD = 6.0  # days before 10% of the peak, over which the first of those grows
_FADED, _IGNORED = 4.0, 100.0  # days before the peak; and an error, over the peak

_KNOT_STEPS = (1.25, 5.0)  # days: three visits, within these limits
# Of log amplitudes: between two telescopes in one band, and around the usual colour of two bands.
_SCALE_SCATTER, _COLOUR_SCATTER = 0.05, 0.35
_BAND_FREEDOM = {T50: 0.4, EARLY: 0.08, LATE: 0.1, FOOT: 0.2}
_BLUE_FREEDOM = 8.0  # more for each e-fold below 4000 A, where rises have other shapes


@dataclass(frozen=True, eq=False)
class Window:
    """One supernova's visits in the fit. Fluxes are over `location.amplitude` of their channel.

    Attributes:
        rows: The places of these visits in `visits`.
        noise: The measurement errors, rescaled; `errors` adds the model's.
        linear, linear_at: (visits, terms) factors on the parameters that enter linearly, and those
            parameters' places, in rising order. The first `BASELINE_TERMS` make the baseline.
        ties: Rows of (parameter, other parameter or NO_PARAMETER, target, width).
        start: A first guess of the parameters after the core ones.
        smooth: An estimate of the smooth flux, of which `flux_scatter` is a share.
        flux_scatter, peak_scatter: The model's own errors; the first is of each visit.
    """

    visits: Visits
    location: Location
    core: float
    rows: np.ndarray
    flux: np.ndarray
    noise: np.ndarray
    linear: np.ndarray
    linear_at: np.ndarray
    ties: np.ndarray
    start: np.ndarray
    smooth: np.ndarray
    flux_scatter: np.ndarray
    peak_scatter: float = PEAK_SCATTER

    @property
    def day(self) -> np.ndarray:
        """Of each visit."""
        return self.visits.day[self.rows]

    @property
    def channel(self) -> np.ndarray:
        """Of each visit."""
        return self.visits.channel[self.rows]

    @property
    def wavelength(self) -> np.ndarray:
        """Of each visit, in the rest frame."""
        return self.visits.wavelength[self.channel]

    @property
    def is_limit(self) -> np.ndarray:
        """Of each visit."""
        return self.visits.is_limit[self.rows]

    @property
    def may_flash(self) -> np.ndarray:
        """The ultraviolet visits in which a shock could outshine the supernova, and pass for it."""
        blue = self.wavelength < OPTICAL
        return np.asarray(blue & (self.day < self.location.peak - _FADED) & ~blue.all())

    def without_flash(self) -> Window:
        """With no weight on those visits."""
        return replace(self, noise=self.noise + _IGNORED * self.may_flash)

    def errors(self, flux_scatter: float | np.ndarray | None = None) -> np.ndarray:
        """The errors of a fit, with this window's `flux_scatter` or the one given."""
        flux_scatter = self.flux_scatter if flux_scatter is None else flux_scatter
        day, channel = self.day, self.channel
        # A model's error lasts a day or so, and must not average down over that day's visits.
        together = (np.abs(day[:, None] - day) < 0.5) & (channel[:, None] == channel)
        lit = np.clip((day - self.location.tenth + QUIET_LEAD) / 4, 0, 1)
        late = _SCATTER_AFTER_PEAK * np.maximum(day - self.location.peak, 0)
        model = (self.peak_scatter * lit) ** 2 + (flux_scatter * self.smooth) ** 2 + late**2
        rising = np.clip(1 + (day - self.location.tenth) / _ULTRAVIOLET_LEAD, 0, 1)
        blue = np.hypot(_ULTRAVIOLET_SCATTER[0] * rising, _ULTRAVIOLET_SCATTER[1] * self.smooth)
        model = model + (blue * ultraviolet_depth(self.wavelength)) ** 2
        return np.sqrt(self.noise**2 + together.sum(axis=1) * model)


def cut_window(
    visits: Visits, location: Location, noise: Noise, lead: float = QUIET_LEAD + 1.5
) -> Window:
    """The visits from `lead` days before 10% of the peak; earlier ones only inform baselines."""
    opening = location.tenth - lead
    inside = (visits.day >= opening) & (visits.day <= location.peak + AFTER_PEAK)
    amplitude = location.amplitude[visits.channel]
    flux, error = visits.flux / amplitude, visits.error / amplitude
    variance = (error * noise.scale[visits.channel]) ** 2
    knot, knot_share = np.zeros(len(flux), np.int64), np.zeros(len(flux))
    ties = [(T50, NO_PARAMETER, location.half, 6.0), *_amplitude_ties(visits, location)]
    start = [0.0] * len(visits.bands)
    for group in visits.groups:
        rows, channel = group.rows, group.channel
        if not inside[rows].any():
            continue
        unit = group.error / location.amplitude[channel]
        walk = noise.walk[channel] * unit**2
        measured = rows[~visits.is_limit[rows]]
        fitted, first = rows[inside[rows]], N_CORE + len(start)
        spacing = min(max(3 * group.cadence, _KNOT_STEPS[0]), _KNOT_STEPS[1])
        knots = np.arange(opening, location.tenth + 10.1, spacing)
        if walk * _KNOT_STEPS[1] < 0.1 * unit**2 + PEAK_SCATTER**2 / 4 or len(fitted) < 3:
            knots = np.array([location.tenth - 2.5])
        place = np.interp(visits.day[fitted], knots, np.arange(len(knots)))
        knot[fitted], knot_share[fitted] = first + place.astype(int), place % 1
        nearest = np.abs(visits.day[fitted, None] - knots).min(axis=1)
        variance[fitted] += walk * nearest / (1 + (len(knots) > 1))
        # A staring telescope shows its own baseline until first light, however short that is.
        quiet_until = location.tenth - (4.5 if group.stares else QUIET_LEAD)
        level, width = _level_prior(
            visits.day[measured] - knots[0],
            flux[measured],
            error[measured],
            (opening - knots[0], quiet_until - knots[0]),
            (noise.core, noise.scale[channel], walk),
            noise.level_scatter[channel] * unit if len(measured) else 1e-4,
        )
        ties.append((first, NO_PARAMETER, level, width))
        step = np.sqrt(walk * spacing)
        ties += [(first + k, first + k - 1, 0.0, step) for k in range(1, len(knots))]
        start += [level] * len(knots)
    return Window(
        visits=visits,
        location=location,
        core=noise.core,
        rows=np.flatnonzero(inside),
        flux=flux[inside],
        noise=np.sqrt(variance[inside]),
        linear=np.column_stack([1 - knot_share, knot_share])[inside],
        linear_at=np.column_stack([knot, knot + (knot_share > 0)])[inside],
        ties=np.array(ties),
        start=np.array(start),
        smooth=np.interp(visits.day[inside], location[:3], (0.1, 0.5, 1.0), left=0.0),
        flux_scatter=np.full(inside.sum(), FLUX_SCATTER),
    )


def _amplitude_ties(visits: Visits, location: Location) -> list[tuple[int, int, float, float]]:
    """Each amplitude is near its guess, and calibrated neighbours have about the usual colour."""
    ties = [(N_CORE + b, NO_PARAMETER, 0.0, 1.5) for b in range(len(visits.bands))]
    surplus = peak_colour(visits.wavelength) - np.log(location.amplitude)
    depth = ultraviolet_depth(visits.wavelength)
    ordered = [b for b in np.argsort(visits.wavelength) if visits.calibrated[b]]
    for blue, red in itertools.pairwise(ordered):
        apart = min(np.log(visits.wavelength[red] / visits.wavelength[blue]) / 0.25, 1.0)
        width = _SCALE_SCATTER + _COLOUR_SCATTER * (apart + 2 * depth[blue])
        ties.append((N_CORE + red, N_CORE + blue, surplus[red] - surplus[blue], width))
    return ties


def _level_prior(
    day: np.ndarray,
    flux: np.ndarray,
    error: np.ndarray,
    until: tuple[float, float],
    noise: tuple[float, float, float],
    usual: float,
) -> tuple[float, float]:
    """The baseline at day 0 and its error, from the visits before the window.

    `until` holds the days on which the window opens and the quiet time ends. A baseline is near
    zero, as is `usual` for the sample, unless its own visits show otherwise.
    """
    opening, quiet_until = until
    recent = day > quiet_until - BASELINE_DAYS
    last = np.flatnonzero(recent & (day < quiet_until))[-10:]
    own = median_flux(flux[last], error[last]) if len(last) else 0.0
    precision = 1 / max(usual, 2 * abs(own)) ** 2
    earlier = recent & (day < opening)
    if not earlier.any():
        return (own if precision < usual**-2 / 100 else 0.0), precision**-0.5
    start = median_flux(flux[earlier][:5], error[earlier][:5])
    level, variance, _ = follow_level(day[earlier], flux[earlier], error[earlier], start, *noise)
    variance += -noise[2] * day[earlier][-1] + (0.1 * median(error)) ** 2
    precision += 1 / variance
    return level / variance / precision, precision**-0.5


def band_departures(
    core: np.ndarray, wavelength: np.ndarray | float, day: np.ndarray
) -> np.ndarray:
    """(days, ways) by which one band's rise may depart from `core`'s, at one sigma."""
    moved = np.vstack([core, core + np.eye(N_CORE)[list(_BAND_FREEDOM)] * 1e-4])
    flux = smooth_flux(POWER_LAW, moved[:, None], wavelength, day)
    bluer = 1 + _BLUE_FREEDOM * np.maximum(np.log(4000 / np.asarray(wavelength)), 0)
    return np.asarray(((flux[1:] - flux[0]) * bluer).T / 1e-4 * list(_BAND_FREEDOM.values()))


def loosen_bands(window: Window, core: np.ndarray) -> Window:
    """Let each band's rise depart a little from the smooth fit `core`, and from its neighbours'.

    A sample learns how the bands differ beyond their tilt. One supernova alone must allow for it.
    The new parameters come last, band by band in alphabetical order.
    """
    bands = np.unique(window.visits.bands, return_inverse=True)[1]
    departures = band_departures(core, window.wavelength, window.day) * (bands.max() > 0)
    ways = departures.shape[1]
    first, size = N_CORE + len(window.start), ways * (bands.max() + 1)
    places = first + ways * bands[window.channel, None] + np.arange(ways)
    return replace(
        window,
        linear=np.hstack([window.linear, departures]),
        linear_at=np.hstack([window.linear_at, places]),
        ties=np.vstack([window.ties, [(first + k, NO_PARAMETER, 0, 1) for k in range(size)]]),
        start=np.append(window.start, np.zeros(size)),
    )


class Batch(NamedTuple):
    """Windows as flat arrays, for the kernels. Each `*_at` holds where a supernova's rows begin."""

    rows_at: np.ndarray
    day: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    tails_from: np.ndarray  # the pull at which a visit starts to count as an outlier
    ceiling: np.ndarray  # the flux that an upper limit allows; NaN for a measurement
    correction: np.ndarray  # the factor on the smooth rise that the sample shares
    channel: np.ndarray
    linear: np.ndarray
    linear_at: np.ndarray
    channels_at: np.ndarray
    tilt: np.ndarray
    ties_at: np.ndarray
    ties: np.ndarray
    parameters_at: np.ndarray
    core: np.ndarray


def pack(windows: Sequence[Window], limit_sigma: float) -> Batch:
    """The windows, without a correction. An upper limit lies at `limit_sigma` times its error."""

    def starts(sizes: list[int]) -> np.ndarray:
        return np.cumsum([0, *sizes], dtype=np.int64)

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(window, name) for window in windows])

    wavelength = np.concatenate([window.visits.wavelength for window in windows])
    stated = [w.visits.error[w.rows] / w.location.amplitude[w.channel] for w in windows]
    return Batch(
        rows_at=starts([len(window.rows) for window in windows]),
        day=joined("day"),
        flux=joined("flux"),
        error=np.concatenate([window.errors() for window in windows]),
        tails_from=np.concatenate([np.full(len(w.rows), w.core) for w in windows]),
        ceiling=np.where(joined("is_limit"), limit_sigma * np.concatenate(stated), np.nan),
        correction=np.ones(sum(len(window.rows) for window in windows)),
        channel=joined("channel").astype(np.int64),
        linear=joined("linear"),
        linear_at=joined("linear_at"),
        channels_at=starts([len(window.visits.bands) for window in windows]),
        tilt=tilt_of(wavelength),
        ties_at=starts([len(window.ties) for window in windows]),
        ties=joined("ties"),
        parameters_at=starts([N_CORE + len(window.start) for window in windows]),
        core=np.array([window.core for window in windows]),
    )
