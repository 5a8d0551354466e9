"""What the score expects of a smooth rise and of an excess, before it sees any data.

The smooth rise in a band at rest-frame wavelength w, with u = ln(w / 4800 A), is

    f = A x^alpha exp[-alpha (x^beta - 1) / beta],    x = (t - t_first) / T,

a power law that turns over to a peak A at T days after first light; ln T and ln alpha are linear
in u. Its logarithm is concave in time, so it has no bump and no shoulder. The excess is a pulse

    f = height A_g exp(slope u) sin^2[pi (s / duration)^skew],    0 < s < duration,

which starts `lead` days before first light. The numbers are round ones that span the SALT template
and the built-in grids; `scripts/tune_score.py` shows both, and what each number is worth.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eexsim.models.excess import DEFAULT_THRESHOLD

PIVOT = 4800.0  # angstroms
SPAN = 36.0  # rest-frame days of data that are fitted
NODE_STEP = 0.5  # days between the times of first light that are tried
PULSE_STEP = 0.05  # days between the tabulated values of a pulse

# The rise's parameters, in order: first light (days from its node), ln T, ln alpha, ln beta, and
# the slopes of ln T and ln alpha in u. Each band's ln A follows, from N_SHAPE on.
START, LOG_TIME, LOG_ALPHA, LOG_BETA, TIME_SLOPE, ALPHA_SLOPE = range(6)
N_SHAPE = 6

# ln f_nu of a normal supernova's peak in each band, relative to g: SALT2, rounded.
_PEAK_WAVE = (3000, 3500, 4000, 4800, 6400, 8000)
_PEAK_COLOUR = (-1.5, -0.5, 0.0, 0.0, -0.2, -0.7)


class Tables(NamedTuple):
    """A `Prior` as the kernel takes it."""

    mean: np.ndarray
    precision: np.ndarray
    colour_sigma: float
    pulses: np.ndarray  # (shapes, days since first light - `earliest`, in PULSE_STEP)
    earliest: float
    latest: float
    slopes: np.ndarray
    least_height: float
    height_sigma: float
    faint_share: float
    pulse_scatter: float
    core: float


@dataclass(frozen=True)
class Prior:
    """Pairs are the mean and sigma of a Gaussian; other tuples list equally likely values."""

    peak_mag: tuple[float, float] = (-19.1, 0.6)
    colour_sigma: float = 0.25  # of each band's own ln A
    log_rise_time: tuple[float, float] = (2.9, 0.13)
    log_alpha: tuple[float, float] = (1.0, 0.25)
    log_beta: tuple[float, float] = (0.0, 0.5)
    alpha_beta_correlation: float = -0.7
    rise_time_slope: tuple[float, float] = (0.2, 0.25)
    alpha_slope: tuple[float, float] = (-0.3, 0.25)
    leads: tuple[float, ...] = (-0.5, 1.0, 2.5)
    durations: tuple[float, ...] = (2.5, 4.0, 6.0)
    skew: float = 0.7
    slopes: tuple[float, ...] = (-2.0, 0.5)
    least_height: float = DEFAULT_THRESHOLD  # an excess's height is half-Gaussian, cut off here
    height_sigma: float = 0.1
    faint_share: float = 0.35  # of supernovae without an excess: those with a lower pulse
    peak_scatter: float = 0.004  # the closed forms' own errors: shares of the peak, flux and pulse
    flux_scatter: float = 0.03
    pulse_scatter: float = 0.15
    core: float = 2.0  # pulls are Gaussian up to here, and fall as pull^(-core^2) beyond

    def tables(self) -> Tables:
        """The shape's prior as a mean and a precision matrix, and the bank of pulses."""
        mean, sigma = np.transpose(
            [
                (0.0, NODE_STEP / 2),  # of first light from its node
                self.log_rise_time,
                self.log_alpha,
                self.log_beta,
                self.rise_time_slope,
                self.alpha_slope,
            ]
        )
        correlation = np.eye(len(mean))
        correlation[[LOG_ALPHA, LOG_BETA], [LOG_BETA, LOG_ALPHA]] = self.alpha_beta_correlation
        lead, duration = np.transpose(list(itertools.product(self.leads, self.durations)))
        earliest, latest = -lead.max(), (duration - lead).max()
        days = np.arange(earliest, latest + 2 * PULSE_STEP, PULSE_STEP)
        elapsed = np.clip((days + lead[:, None]) / duration[:, None], 0, 1)
        return Tables(
            mean=mean.copy(),
            precision=np.linalg.inv(correlation * np.outer(sigma, sigma)),
            colour_sigma=self.colour_sigma,
            pulses=np.sin(np.pi * elapsed**self.skew) ** 2,
            earliest=float(earliest),
            latest=float(latest),
            slopes=np.array(self.slopes, dtype=float),
            least_height=self.least_height,
            height_sigma=self.height_sigma,
            faint_share=self.faint_share,
            pulse_scatter=self.pulse_scatter,
            core=self.core,
        )


def peak_colour(wavelength: np.ndarray) -> np.ndarray:
    """The expected ln(peak flux) at these rest-frame wavelengths, relative to g."""
    return np.asarray(np.interp(wavelength, _PEAK_WAVE, _PEAK_COLOUR))
