"""The evidence with and without an excess, summed over the times of first light."""

from __future__ import annotations

import math

import numpy as np

from eexsim.core.kernels import kernel, subkernel
from eexsim.detect.score.prior import N_SHAPE, NODE_STEP, SPAN, START, Tables
from eexsim.detect.score.pulse_kernel import add_pulses, make_bank
from eexsim.detect.score.rise_kernel import (
    LENIENT,
    N_TERMS,
    PULSED,
    STRICT,
    WIDTH,
    Rise,
    fit,
    linearise,
)

_NEGLIGIBLE = 6.0  # fall in log evidence at which the walk over first light stops


@subkernel()
def _walk(rise: Rise, tables: Tables, guess: float, likeliest: np.ndarray) -> tuple[float, float]:
    """Walk both ways from `guess`, each fit starting from the last; see `weigh`."""
    size = len(rise.mean)
    jacobian, matrix = np.empty((len(rise.time), WIDTH)), np.empty((size + 1, size + 1))
    bank = make_bank(tables, len(rise.time), size)
    smooth = excess = highest = -np.inf
    mean_height, start = 0.0, rise.mean.copy()
    for direction in (1, -1):
        lenient, strict = start.copy(), start.copy()
        node = guess - NODE_STEP * (direction < 0)
        while -SPAN < node < -tables.earliest:
            fit(rise, tables, node, lenient, LENIENT, jacobian, matrix)
            if node == guess:
                start, strict = lenient.copy(), lenient.copy()
            bare = fit(rise, tables, node, strict, STRICT, jacobian, matrix)
            base = linearise(rise, tables, node, lenient, PULSED, jacobian, matrix)
            log_peak = 0.0
            for a in range(N_SHAPE, size):
                log_peak += (lenient[a] - rise.mean[a]) / (size - N_SHAPE)
            faint, factor, height = add_pulses(
                rise, tables, node, math.exp(log_peak), jacobian, matrix, bank
            )
            without = np.logaddexp(
                bare + math.log(1 - tables.faint_share), base + faint + math.log(tables.faint_share)
            )
            with_excess = base + factor
            smooth, excess = np.logaddexp(smooth, without), np.logaddexp(excess, with_excess)
            mean_height += math.exp(with_excess - excess) * (height - mean_height)
            if with_excess > highest:
                highest = with_excess
                for a in range(size):
                    likeliest[a] = lenient[a] + node * (a == START)
            if max(without - smooth, with_excess - excess) < -_NEGLIGIBLE:
                break
            node += direction * NODE_STEP
    return excess - smooth, mean_height


@kernel()
def weigh(
    offsets: np.ndarray,
    time: np.ndarray,
    flux: np.ndarray,
    error: np.ndarray,
    band: np.ndarray,
    u: np.ndarray,
    expected: np.ndarray,
    n_bands: np.ndarray,
    peak_sigma: np.ndarray,
    guess: np.ndarray,
    tables: Tables,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log Bayes factor; and given an excess, its mean height and the likeliest rise under it.

    Times are rest-frame days, none after 0, and fluxes are in units of the expected g peak.
    `band` indexes each supernova's own `n_bands` columns of `u` and `expected` (ln A).
    """
    scores, heights = np.full(len(guess), np.nan), np.full(len(guess), np.nan)
    fits = np.full((len(guess), N_SHAPE + u.shape[1]), np.nan)
    for s in range(len(guess)):
        rows, bands, size = slice(offsets[s], offsets[s + 1]), n_bands[s], N_SHAPE + n_bands[s]
        if bands == 0:
            continue
        mean, precision = np.empty(size), np.zeros((size, size))
        # Each ln A has its own variance plus a common one; this is the inverse of that matrix.
        own = tables.colour_sigma**-2
        common = own / (bands + 1 / (own * peak_sigma[s] ** 2))
        for a in range(size):
            mean[a] = tables.mean[a] if a < N_SHAPE else expected[s, a - N_SHAPE]
            for b in range(size):
                if a < N_SHAPE and b < N_SHAPE:
                    precision[a, b] = tables.precision[a, b]
                elif a >= N_SHAPE and b >= N_SHAPE:
                    precision[a, b] = own * (a == b) - common
        tints = np.empty((bands, len(tables.slopes)))
        for b in range(bands):
            for k in range(len(tables.slopes)):
                tints[b, k] = math.exp(tables.slopes[k] * u[s, b])
        data = time[rows], flux[rows], error[rows], band[rows]
        room = np.empty((N_TERMS, len(data[0]))), np.empty(bands), np.empty((size, WIDTH))
        rise = Rise(*data, u[s], mean, precision, tints, *room)
        scores[s], heights[s] = _walk(rise, tables, guess[s], fits[s])
    return scores, heights, fits
