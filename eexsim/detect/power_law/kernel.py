"""Posterior medians of a multi-band power law, by quadrature instead of sampling.

In each band f = A' 10^-alpha tau^(alpha (1 + beta tau)) with tau = t - t_fl. The priors are flat in
t_fl, ln A' and beta, and 10^-alpha for alpha >= 1. Given t_fl the bands separate, and with
gamma = alpha beta the logarithm of the model is linear in (ln A', alpha, gamma). So t_fl and alpha
are summed on adaptive grids, while A' and gamma are integrated as Gaussians in each cell.
"""

from __future__ import annotations

import numpy as np
from numba import njit

LN10 = float(np.log(10))
MIN_ALPHA = 1.0

_N_TIMES, _N_ALPHAS = 24, 16
_TIME_SCALE = 2.0  # days: the grid is even in ln(1 - t_fl / _TIME_SCALE), dense near t_fd
_DEPTH = 8.0  # ln(posterior) below its peak at which the grids end
_LOG_A, _ALPHA, _BETA = 0, 1, 2


@njit(cache=True, error_model="numpy")
def _locate_mode(
    x: np.ndarray, u: np.ndarray, flux: np.ndarray, weight: np.ndarray, curved: bool
) -> tuple[float, float, float, float, float]:
    """Gauss-Newton for ln f = a + alpha x + gamma u, from a fit to the detections' logarithms.

    Returns alpha and gamma at the mode, d gamma / d alpha along the ridge, and the centre and
    width of the Gaussian in alpha, whose centre may lie below `MIN_ALPHA`.
    """
    a = alpha = gamma = slope = centre = 0.0
    precision = 1.0
    for iteration in range(10):
        h00 = h01 = h02 = h11 = h12 = h22 = g0 = g1 = g2 = 0.0
        for j in range(len(x)):
            if iteration > 0:
                model = np.exp(min(a + alpha * x[j] + gamma * u[j], 40.0))
                w, r = weight[j] * model**2, weight[j] * model * (flux[j] - model)
            elif flux[j] > 0 and flux[j] ** 2 * weight[j] > 4:
                w = weight[j] * flux[j] ** 2
                r = w * np.log(flux[j])
            else:
                continue
            h00, h01, h02 = h00 + w, h01 + w * x[j], h02 + w * u[j]
            h11, h12, h22 = h11 + w * x[j] ** 2, h12 + w * x[j] * u[j], h22 + w * u[j] ** 2
            g0, g1, g2 = g0 + r, g1 + r * x[j], g2 + r * u[j]
        h00 = max(h00, 1e-100)
        g1 -= LN10 + (1 / max(alpha, MIN_ALPHA) if curved else 0.0)
        cross = h12 - h01 * h02 / h00
        gamma_precision = max(h22 - h02**2 / h00, 1e-12)
        gamma_pull = (g2 - h02 * g0 / h00) / gamma_precision
        slope = -cross / gamma_precision
        precision = max(h11 - h01**2 / h00 + cross * slope, 1e-6)
        centre = alpha + (g1 - h01 * g0 / h00 - cross * gamma_pull) / precision
        d_alpha = min(max(centre, MIN_ALPHA) - alpha, 20.0)
        d_gamma = gamma_pull + slope * d_alpha
        d_a = (g0 - h01 * d_alpha - h02 * d_gamma) / h00
        a, alpha, gamma = a + d_a, alpha + d_alpha, gamma + d_gamma
        if iteration > 0 and abs(g0 * d_a + g1 * d_alpha + g2 * d_gamma) < 0.3:
            break
    return alpha, gamma, slope, centre, 1 / np.sqrt(precision)


@njit(cache=True, error_model="numpy")
def _integrate_band(
    time: np.ndarray,
    flux: np.ndarray,
    weight: np.ndarray,
    t_fl: float,
    curved: bool,
    scratch: np.ndarray,
    mass: np.ndarray,
    value: np.ndarray,
    spread: np.ndarray,
) -> float:
    """ln(evidence) of one band at `t_fl`; fills each alpha cell's share, parameters and widths."""
    first = 0
    while time[first] <= t_fl:
        first += 1
    flux, weight = flux[first:], weight[first:]
    n = len(flux)
    x, u, shape, ratio = scratch[0, :n], scratch[1, :n], scratch[2, :n], scratch[3, :n]
    for j in range(n):
        tau = time[first + j] - t_fl
        x[j] = np.log(tau) - LN10
        u[j] = tau * (x[j] + LN10) if curved else 0.0
    mode, gamma_mode, slope, centre, width = _locate_mode(x, u, flux, weight, curved)
    reach = np.sqrt(2 * _DEPTH) * width
    low = max(MIN_ALPHA, min(centre, mode) - reach)
    high = min(centre + np.sqrt(max(MIN_ALPHA - centre, 0.0) ** 2 + reach**2), mode + 8)
    step = max(high - low, 1e-9) / _N_ALPHAS
    alpha = low + step / 2
    gamma = gamma_mode + slope * (alpha - mode)
    scale = alpha * x[n - 1] + gamma * u[n - 1]  # keeps the shape near 1, whatever t_fl is
    scale_step = step * (x[n - 1] + slope * u[n - 1])
    for j in range(n):
        shape[j] = np.exp(min(alpha * x[j] + gamma * u[j] - scale, 30.0))
        ratio[j] = np.exp(min(step * (x[j] + slope * u[j]) - scale_step, 10.0))
    top = -1e300
    for k in range(_N_ALPHAS):
        gg = fg = ggu = fgu = gguu = 0.0
        for j in range(n):
            wg = weight[j] * shape[j]
            gg, fg = gg + wg * shape[j], fg + wg * flux[j]
            ggu, fgu = ggu + wg * shape[j] * u[j], fgu + wg * flux[j] * u[j]
            gguu += wg * shape[j] * u[j] ** 2
            shape[j] *= ratio[j]
        amplitude = max(fg / gg, 1e-30)
        snr2 = max(amplitude * fg, 1.0)
        lever, shift, variance, volume = ggu / gg, 0.0, 0.0, 1 / snr2
        if curved:
            variance = 1 / max(amplitude**2 * (gguu - ggu * lever), 1e-12)
            shift = amplitude * (fgu - fg * lever) * variance
            snr2 += shift**2 / variance
            volume *= variance / alpha**2
        mass[k] = 0.5 * (snr2 + np.log(volume)) - LN10 * alpha
        top = max(top, mass[k])
        value[_LOG_A, k] = np.log(amplitude) - scale - lever * shift - 1 / snr2
        value[_ALPHA, k], value[_BETA, k] = alpha, (gamma + shift) / alpha
        spread[_LOG_A, k] = 1 / snr2 + lever**2 * variance
        spread[_ALPHA, k], spread[_BETA, k] = 0.0, variance / alpha**2
        alpha, gamma, scale = alpha + step, gamma + slope * step, scale + scale_step
    total = 0.0
    for k in range(_N_ALPHAS):
        mass[k] = np.exp(mass[k] - top)
        total += mass[k]
    for k in range(_N_ALPHAS):
        mass[k] /= total
    return top + np.log(total * step)


@njit(cache=True, error_model="numpy")
def _median(mass: np.ndarray, value: np.ndarray, variance: np.ndarray) -> float:
    """The median over a grid of cells, each spread evenly over the values that it spans."""
    rows, columns = mass.shape
    centre, scale, share = np.empty(mass.size), np.empty(mass.size), np.empty(mass.size)
    n, total, low, high = 0, 0.0, 1e300, -1e300
    for r in range(rows):
        for c in range(columns):
            if mass[r, c] > 1e-7:
                up, down = min(r + 1, rows - 1), max(r - 1, 0)
                right, left = min(c + 1, columns - 1), max(c - 1, 0)
                along = (value[up, c] - value[down, c]) / (up - down)
                across = (value[r, right] - value[r, left]) / max(right - left, 1)
                width = np.sqrt(along**2 + across**2 + 12 * variance[r, c]) + 1e-12
                centre[n], scale[n], share[n] = value[r, c], 1 / width, mass[r, c]
                low, high = min(low, value[r, c] - width), max(high, value[r, c] + width)
                n, total = n + 1, total + mass[r, c]
    for _ in range(22):
        middle, below = (low + high) / 2, 0.0
        for m in range(n):
            below += share[m] * min(max((middle - centre[m]) * scale[m] + 0.5, 0.0), 1.0)
        if below < total / 2:
            low = middle
        else:
            high = middle
    return (low + high) / 2


@njit(cache=True, error_model="numpy")
def posterior_medians(
    first_curve: np.ndarray,
    offsets: np.ndarray,
    time: np.ndarray,
    flux: np.ndarray,
    weight: np.ndarray,
    earliest: np.ndarray,
    curved: bool,
) -> np.ndarray:
    """(supernovae, 4) medians of t_fl and of the last band's ln A', alpha and beta.

    Supernova i has the single-band curves first_curve[i]:first_curve[i + 1], and curve c the rows
    offsets[c]:offsets[c + 1] in order of time. Times are rest-frame days from t_fd, and t_fl lies
    between earliest[i] and 0.
    """
    medians = np.full((len(earliest), 4), np.nan)
    scratch = np.empty((4, len(time)))
    mass = np.empty((_N_TIMES, _N_ALPHAS))
    value, spread = np.empty((3, _N_TIMES, _N_ALPHAS)), np.empty((3, _N_TIMES, _N_ALPHAS))
    nodes, log_p, no_spread = np.empty((_N_TIMES, 1)), np.empty(_N_TIMES), np.zeros((_N_TIMES, 1))
    share = np.empty((_N_TIMES, 1))
    for i in range(len(earliest)):
        if first_curve[i] == first_curve[i + 1]:
            continue
        low, high, top = 0.0, np.log1p(-earliest[i] / _TIME_SCALE), 0.0
        for _ in range(6):
            step, top = (high - low) / _N_TIMES, -np.inf
            for r in range(_N_TIMES):
                nodes[r, 0] = log_p[r] = low + (r + 0.5) * step  # also ln |d t_fl / d node|
                t_fl = -_TIME_SCALE * np.expm1(nodes[r, 0])
                for c in range(first_curve[i], first_curve[i + 1]):
                    rows = slice(offsets[c], offsets[c + 1])
                    cells = mass[r], value[:, r], spread[:, r]
                    log_p[r] += _integrate_band(
                        time[rows], flux[rows], weight[rows], t_fl, curved, scratch, *cells
                    )
                if not np.isfinite(log_p[r]):
                    log_p[r] = -np.inf
                top = max(top, log_p[r])
            first, last = 0, _N_TIMES - 1
            while log_p[first] < top - _DEPTH:
                first += 1
            while log_p[last] < top - _DEPTH:
                last -= 1
            if last - first >= 0.6 * _N_TIMES:
                break
            low, high = max(low, nodes[first, 0] - step), min(high, nodes[last, 0] + step)
        if top == -np.inf:
            continue
        for r in range(_N_TIMES):
            share[r, 0] = np.exp(log_p[r] - top)
            for k in range(_N_ALPHAS):
                mass[r, k] = mass[r, k] * share[r, 0] if share[r, 0] > 0 else 0.0
        medians[i, 0] = -_TIME_SCALE * np.expm1(_median(share, nodes, no_spread))
        for parameter in (_LOG_A, _ALPHA, _BETA):
            medians[i, 1 + parameter] = _median(mass, value[parameter], spread[parameter])
        if not curved:
            medians[i, 1 + _BETA] = 0.0
    return medians
