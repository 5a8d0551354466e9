"""The excesses that are tried: bins of height, times a few timings and widths.

A *component* is one bin and one form, with a Gaussian prior on the pulse's parameters around it.
Component 0 is the smooth rise. Together the components span the pulses of shells, companion
shocks and clumps: tops from 5.5 d before the smooth rise passes 10% until it does, and full widths
at half height from 1 to 4.5 d.
"""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from eexsim.rise.shapes import COLOUR, HEIGHT, LAG, N_CORE, ULTRAVIOLET, WANING, WAXING

# Shares of the g peak. Bin 0 is no excess, and bin k lies between edges k - 1 and k.
EDGES = np.array([0.005, 0.01, 0.02, 0.032, 0.05, 0.07, 0.1, 0.14, 0.2, 0.3, 0.5, 1.0])
_LAGS, _LAG_SCATTER = (-4.8, -3.7, -2.6, -1.6, -0.7), 0.5
_WIDTHS = ((0.55, 0.8), (0.95, 1.5))  # days, waxing and waning
_WIDTH_SCATTER = (0.18, 0.25)
_COLOUR = (-0.6, 1.0)  # the index of f_nu against wavelength: -2 is Rayleigh-Jeans, 0 is 10,000 K
_ULTRAVIOLET = (-1.5, 1.5)  # the log of the flux at 2200 A, over that power law's
N_FORMS = len(_LAGS) * len(_WIDTHS)


class Bank(NamedTuple):
    """Each component's prior over the core parameters; only the pulse's columns are used.

    The components of one form follow each other, from the lowest bin to the highest.
    """

    mean: np.ndarray
    width: np.ndarray
    bin: np.ndarray
    form: np.ndarray


def make_bank(edges: np.ndarray = EDGES, sign: float = 1.0, delay: float = 0.0) -> Bank:
    """With `sign` -1 the pulses are dips, and `delay` moves them in time, in days."""
    n_bins = len(edges) - 1
    mean, width = np.zeros((1 + N_FORMS * n_bins, N_CORE)), np.ones((1 + N_FORMS * n_bins, N_CORE))
    lag, widths = zip(*itertools.product(_LAGS, _WIDTHS), strict=True)
    form, level = np.indices((N_FORMS, n_bins)).reshape(2, -1)
    mean[1:, HEIGHT] = sign * np.sqrt(edges[1:] * edges[:-1])[level]
    width[1:, HEIGHT] = np.diff(edges)[level] / 3
    mean[1:, LAG], width[1:, LAG] = np.array(lag)[form] + delay, _LAG_SCATTER
    mean[1:, [WAXING, WANING]] = np.log(widths)[form]
    width[1:, [WAXING, WANING]] = _WIDTH_SCATTER
    mean[1:, COLOUR], width[1:, COLOUR] = _COLOUR
    mean[1:, ULTRAVIOLET], width[1:, ULTRAVIOLET] = _ULTRAVIOLET
    return Bank(mean, width, np.append(0, level + 1), np.append(0, form))
