"""The two smooth families and the pulse, in terms of what a light curve measures.

In each band a smooth rise passes 10% of its peak at t50 - early, half of it at t50, and peaks at
t50 + late. With v = (t50 - t) / late, both families are functions of

    Q = (1 + v)^2 exp[gamma v + bend max(v, 0)^2 + knee y (y - 1) / (1 + y^2)^1.5],

which is 0 at the peak and 1 at t50; y = (t50 - t) / early, and gamma is fixed by the time at 10%.
A positive knee slows the rise around t50. The families differ in their foot:

    POWER_LAW:  f = (1 - c Q)^alpha,  c = 1 - 2^(-1/alpha), bend = 0.  It starts as age^alpha.
    ROUNDED:    f = 2^(-Q).  It has no first light, and the bend sets how fast it fades away.

Neither has a bump or a shoulder. The parameter FOOT is ln(alpha) or -ln(bend). t50, ln(early),
ln(late) and the knee are linear in a band's `tilt`, its log wavelength from rest-frame g.

An excess is two half Gaussians that meet LAG days after the smooth g rise passes 10%. Its height
is a share of the g peak, and its spectrum a power law in wavelength. In the ultraviolet, where
lines blanket it, it has a factor of its own.
"""

from __future__ import annotations

import math

import numpy as np

from eexsim.core.kernels import kernel

POWER_LAW, ROUNDED = 0, 1
FAMILY_NAMES = ("power law", "rounded")

# A supernova's parameters. The first N_SHAPE belong to the population.
EARLY, LATE, FOOT, KNEE, T50_TILT, EARLY_TILT, LATE_TILT, KNEE_TILT = range(8)
T50, HEIGHT, LAG, WAXING, WANING, COLOUR, ULTRAVIOLET = range(8, 15)
N_SHAPE, N_SMOOTH, N_CORE = 8, 9, 15

# What `set_band` works out once for all of a band's points.
_T50, _RATIO, _LATE, _KNEE, _FOOT, _GAMMA, _GAMMA_BY_RATIO, _GAMMA_BY_FOOT, _C, _C_BY_FOOT = range(
    10
)
N_BAND_TERMS = 10

G_WAVE, R_WAVE = 4800.0, 6400.0  # angstroms
_MOST_TILT = 0.35  # the rise changes little beyond r, and the shared correction takes the rest
_LN2, _LN10 = math.log(2), math.log(10)
_DARK = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
_PULSE_REACH = 4.5  # widths

# ln f_nu of a normal supernova's peak, relative to g: SALT2 and Swift's colours, rounded.
_PEAK_WAVE = (2000, 2600, 3000, 3500, 4000, 4800, 6400, 8000, 10000)
_PEAK_COLOUR = (-4.2, -2.6, -1.5, -0.5, 0.0, 0.0, -0.2, -0.7, -1.0)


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


@kernel(error_model="numpy", inline="always")
def set_band(family: int, p: np.ndarray, tilt: float, terms: np.ndarray, b: int) -> None:
    """Fill row `b` of `terms` for a band."""
    log_late = p[LATE] + p[LATE_TILT] * tilt
    ratio = math.exp(p[EARLY] + p[EARLY_TILT] * tilt - log_late)
    if family == POWER_LAW:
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


@kernel(error_model="numpy", inline="always")
def smooth_at(
    family: int, terms: np.ndarray, b: int, time: float
) -> tuple[float, float, float, float, float, float]:
    """The flux over the peak's; its derivatives by t50, ln(early), ln(late), FOOT and the knee."""
    late, gamma, foot = terms[b, _LATE], terms[b, _GAMMA], terms[b, _FOOT]
    v = (terms[b, _T50] - time) / late
    bend = foot * max(v, 0.0) if family == ROUNDED else 0.0
    steepness = 2 + (gamma + 2 * bend) * (1 + v)
    if v > 0 and (v > 3 or steepness < 0):  # long before the rise, where Q may turn back
        return _DARK
    y = v / terms[b, _RATIO]
    spread = 1 / (1 + y * y)
    damping = spread * math.sqrt(spread)
    kink = y * (y - 1) * damping
    growth = math.exp((gamma + bend) * v + terms[b, _KNEE] * kink)
    q = (1 + v) ** 2 * growth
    if family == POWER_LAW:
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


@kernel(error_model="numpy", inline="always")
def pulse_at(days: float, waxing: float, waning: float) -> tuple[float, float, float]:
    """A pulse of unit height, `days` after its top; its derivatives by that top and ln(width)."""
    width = waxing if days < 0 else waning
    x = days / width
    if abs(x) > _PULSE_REACH:
        return 0.0, 0.0, 0.0
    flux = math.exp(-0.5 * x * x)
    return flux, flux * x / width, flux * x * x


@kernel(error_model="numpy")
def _smooth_rows(family: int, core: np.ndarray, tilt: np.ndarray, time: np.ndarray) -> np.ndarray:
    flux, terms = np.empty(len(time)), np.empty((1, N_BAND_TERMS))
    for i in range(len(time)):
        set_band(family, core[i], tilt[i], terms, 0)
        flux[i] = smooth_at(family, terms, 0, time[i])[0]
    return flux


def smooth_flux(
    family: int, core: np.ndarray, wavelength: np.ndarray | float, time: np.ndarray
) -> np.ndarray:
    """The smooth rise over its peak. `core[..., :]`, `wavelength` and `time` broadcast."""
    shape = np.broadcast_shapes(core.shape[:-1], np.shape(wavelength), np.shape(time))
    rows = np.array(np.broadcast_to(core[..., :N_SMOOTH], (*shape, N_SMOOTH)), dtype=float)
    tilt, times = (
        np.array(np.broadcast_to(x, shape), dtype=float).ravel()
        for x in (tilt_of(np.asarray(wavelength)), time)
    )
    return _smooth_rows(family, rows.reshape(-1, N_SMOOTH), tilt, times).reshape(shape)


def pulse_flux(core: np.ndarray, wavelength: np.ndarray | float, time: np.ndarray) -> np.ndarray:
    """The pulse over the peak of the band at `wavelength`. Arguments broadcast."""
    days = time - time_at_tenth(core) - core[..., LAG]
    width = np.exp(np.where(days < 0, core[..., WAXING], core[..., WANING]))
    wavelength = np.asarray(wavelength)
    spectrum = core[..., COLOUR] * np.log(wavelength / G_WAVE) - peak_colour(wavelength)
    spectrum = spectrum + core[..., ULTRAVIOLET] * ultraviolet_depth(wavelength)
    return core[..., HEIGHT] * np.exp(spectrum - 0.5 * (days / width) ** 2)
