"""The two forms of smooth rise, in terms of what a light curve measures.

In each band a smooth rise passes 10% of its peak at t50 - early, half of it at t50, and peaks at
t50 + late. With v = (t50 - t) / late, both forms are functions of

    Q = (1 + v)^2 exp[gamma v + bend max(v, 0)^2 + knee y (y - 1) / (1 + y^2)^1.5],

which is 0 at the peak and 1 at t50; y = (t50 - t) / early, and gamma is fixed by the time at 10%.
A positive knee slows the rise around t50. The forms differ in their foot:

    POWER_LAW:  f = (1 - c Q)^alpha,  c = 1 - 2^(-1/alpha), bend = 0.  It starts as age^alpha.
    ROUNDED:    f = 2^(-Q).  It has no first light, and the bend sets how fast it fades away.

Neither has a bump or a shoulder. The parameter FOOT is ln(alpha) or -ln(bend). t50, ln(early),
ln(late) and the knee are linear in a band's `tilt`, its log wavelength from rest-frame g.

Neither foot is exact. Two broad Gaussians, centred 3.9 and 1.7 d before the g rise passes 10%, are
therefore added to it, in per cent of the peak. They are nearly the same for all of a sample, which
learns them, so a low excess that every supernova has cannot be told from the foot.
"""

from __future__ import annotations

import math

import numpy as np

from eexsim.core.kernels import kernel, subkernel

POWER_LAW, ROUNDED = 0, 1
FORM_NAMES = ("power law", "rounded")

# A supernova's parameters. The first N_SHAPE belong to the population.
EARLY, LATE, FOOT, KNEE, T50_TILT, EARLY_TILT, LATE_TILT, KNEE_TILT = range(8)
EARLY_TERM, LATE_TERM, TERM_TILT, T50 = range(8, 12)
N_SHAPE, N_CORE = 11, 12

# What `set_band` works out once for all of a band's points.
_T50, _RATIO, _LATE, _KNEE, _FOOT, _GAMMA, _GAMMA_BY_RATIO, _GAMMA_BY_FOOT, _C, _C_BY_FOOT = range(
    10
)
N_BAND_TERMS = 10

G_WAVE, R_WAVE = 4800.0, 6400.0  # angstroms
_MOST_TILT = 0.35  # the rise changes little beyond r, and the shared correction takes the rest
_LN2, _LN10 = math.log(2), math.log(10)
_DARK = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
_TERM_DAYS, _TERM_WIDTH = (-3.9, -1.7), 1.1

# ln f_nu of a normal supernova's peak, relative to g: SALT2 and Swift's colours, rounded. The first
# is that of UVW2, which leaks red light; bands without a leak are fainter.
_PEAK_WAVE = (2080, 2150, 2250, 2600, 3000, 3500, 4000, 4800, 6400, 8000, 10000)
_PEAK_COLOUR = (-4.1, -4.7, -4.6, -2.6, -1.5, -0.5, 0.0, 0.0, -0.2, -0.7, -1.0)


def tilt_of(wavelength: np.ndarray) -> np.ndarray:
    """The variable in which a rise's times are linear, at rest-frame wavelengths."""
    return np.clip(np.log(wavelength / G_WAVE), -_MOST_TILT, _MOST_TILT)


def ultraviolet_depth(wavelength: np.ndarray) -> np.ndarray:
    """How far rest-frame wavelengths lie in the ultraviolet: 0 above 3200 A, and 1 at 2200 A."""
    return np.asarray(np.maximum(np.log(3200 / wavelength) / np.log(3200 / 2200), 0.0))


def peak_colour(wavelength: np.ndarray) -> np.ndarray:
    """The usual ln(peak flux) at rest-frame wavelengths, relative to g."""
    return np.asarray(np.interp(wavelength, _PEAK_WAVE, _PEAK_COLOUR))


def time_at_tenth(core: np.ndarray) -> np.ndarray:
    """When the smooth g rise passes 10% of its peak."""
    return core[..., T50] - np.exp(core[..., EARLY])


def time_of_peak(core: np.ndarray) -> np.ndarray:
    """When the smooth g rise peaks."""
    return core[..., T50] + np.exp(core[..., LATE])


@subkernel(allocates=False, forceinline=True)
def set_band(form: int, p: np.ndarray, tilt: float, terms: np.ndarray, b: int) -> None:
    """Fill row `b` of `terms` for a band."""
    log_late = p[LATE] + p[LATE_TILT] * tilt
    ratio = math.exp(p[EARLY] + p[EARLY_TILT] * tilt - log_late)
    if form == POWER_LAW:
        foot = math.exp(p[FOOT])
        half, tenth = math.exp(-_LN2 / foot), math.exp(-_LN10 / foot)
        terms[b, _C], terms[b, _C_BY_FOOT] = 1 - half, -half * _LN2 / foot
        log_q = math.log((1 - tenth) / (1 - half))
        by_foot = (half * _LN2 / (1 - half) - tenth * _LN10 / (1 - tenth)) / foot
        by_ratio = 0.0
    else:
        foot = math.exp(-p[FOOT])
        by_foot = foot * ratio**2
        log_q, by_ratio = math.log(_LN10 / _LN2) - by_foot, -2 * foot * ratio
    gamma = (log_q - 2 * math.log(1 + ratio)) / ratio
    terms[b, _T50], terms[b, _LATE] = p[T50] + p[T50_TILT] * tilt, math.exp(log_late)
    terms[b, _GAMMA], terms[b, _FOOT], terms[b, _RATIO] = gamma, foot, ratio
    terms[b, _KNEE] = p[KNEE] + p[KNEE_TILT] * tilt
    terms[b, _GAMMA_BY_RATIO] = by_ratio - 2 / (1 + ratio) - gamma
    terms[b, _GAMMA_BY_FOOT] = by_foot / ratio


@subkernel(allocates=False, forceinline=True)
def smooth_at(
    form: int, terms: np.ndarray, b: int, time: float
) -> tuple[float, float, float, float, float, float]:
    """The flux over the peak's; its derivatives by t50, ln(early), ln(late), FOOT and the knee."""
    late, gamma, foot = terms[b, _LATE], terms[b, _GAMMA], terms[b, _FOOT]
    v = (terms[b, _T50] - time) / late
    bend = foot * max(v, 0.0) if form == ROUNDED else 0.0
    steepness = 2 + (gamma + 2 * bend) * (1 + v)
    if v > 0 and (v > 3 or steepness < 0):  # long before the rise, where Q may turn back
        return _DARK
    y = v / terms[b, _RATIO]
    spread = 1 / (1 + y * y)
    damping = spread * math.sqrt(spread)
    kink = y * (y - 1) * damping
    growth = math.exp((gamma + bend) * v + terms[b, _KNEE] * kink)
    q = (1 + v) ** 2 * growth
    if form == POWER_LAW:
        base = 1 - terms[b, _C] * q
        if base < 1e-6:
            return _DARK
        log_flux = foot * math.log(base)
        flux = math.exp(log_flux)
        by_q = -terms[b, _C] * foot * flux / base
        by_foot = flux * (log_flux - foot * q * terms[b, _C_BY_FOOT] / base)
    else:
        if q > 20:
            return _DARK
        flux = math.exp(-_LN2 * q)
        by_q = -_LN2 * flux
        by_foot = -by_q * q * bend * v
    by_v, by_gamma = by_q * (1 + v) * growth * steepness, by_q * q * v
    by_early = by_gamma * terms[b, _GAMMA_BY_RATIO]
    by_foot += by_gamma * terms[b, _GAMMA_BY_FOOT]
    by_y = by_q * q * terms[b, _KNEE] * ((2 * y - 1) * damping - 3 * y * spread * kink)
    by_t50 = (by_v + by_y / terms[b, _RATIO]) / late
    return flux, by_t50, by_early - by_y * y, -by_v * v - by_early, by_foot, by_q * q * kink


@subkernel(allocates=False, forceinline=True)
def foot_at(p: np.ndarray, tilt: float, days: float) -> tuple[float, float, float, float]:
    """The foot's terms, `days` after 10% of the peak; their derivatives by that time and each."""
    x, y = (days - _TERM_DAYS[0]) / _TERM_WIDTH, (days - _TERM_DAYS[1]) / _TERM_WIDTH
    if x < -5 or y > 5:
        return 0.0, 0.0, 0.0, 0.0
    by_early, by_late = 0.01 * math.exp(-0.5 * x * x), 0.01 * math.exp(-0.5 * y * y)
    early = by_early * (p[EARLY_TERM] + p[TERM_TILT] * tilt)
    late = by_late * (p[LATE_TERM] + p[TERM_TILT] * tilt)
    return early + late, (early * x + late * y) / _TERM_WIDTH, by_early, by_late


@kernel()
def _smooth_rows(form: int, core: np.ndarray, tilt: np.ndarray, time: np.ndarray) -> np.ndarray:
    flux, terms = np.empty(len(time)), np.empty((1, N_BAND_TERMS))
    for i in range(len(time)):
        set_band(form, core[i], tilt[i], terms, 0)
        days = time[i] - core[i, T50] + math.exp(core[i, EARLY])
        flux[i] = smooth_at(form, terms, 0, time[i])[0] + foot_at(core[i], tilt[i], days)[0]
    return flux


def smooth_flux(
    form: int, core: np.ndarray, wavelength: np.ndarray | float, time: np.ndarray
) -> np.ndarray:
    """The smooth rise over its peak. `core[..., :]`, `wavelength` and `time` broadcast."""
    shape = np.broadcast_shapes(core.shape[:-1], np.shape(wavelength), np.shape(time))
    rows = np.array(np.broadcast_to(core[..., :N_CORE], (*shape, N_CORE)), dtype=float, order="C")
    tilt, times = (
        np.array(np.broadcast_to(x, shape), dtype=float).ravel()
        for x in (tilt_of(np.asarray(wavelength)), time)
    )
    return _smooth_rows(form, rows.reshape(-1, N_CORE), tilt, times).reshape(shape)
