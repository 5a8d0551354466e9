"""Posterior medians of a multi-band power law, by quadrature instead of sampling.

In each band f = A' 10^-alpha tau^(alpha (1 + beta tau)) with tau = t - t_fl. The priors are flat in
t_fl, ln A' and beta, and 10^-alpha for alpha >= 1. Given t_fl the bands separate, and with
gamma = alpha beta the logarithm of the model is linear in (ln A', alpha, gamma). So t_fl and alpha
are summed on adaptive grids, while A' and gamma are integrated as Gaussians in each cell.
`sampler.py` is the plain version that this is tested against.

With x = ln(tau / 10) and u = tau ln(tau), the model is ln f = ln A' + alpha x + gamma u.
"""

from __future__ import annotations

import numpy as np

from eexsim.core.kernels import kernel, subkernel
from eexsim.core.lanes import filled, if_less, load

LN10 = float(np.log(10))
MIN_ALPHA = 1.0

_N_TIMES, _N_ALPHAS = 24, 16
_TIME_SCALE = 2.0  # days: the grid is even in ln(1 - t_fl / _TIME_SCALE), dense near t_fd
_DEPTH = 8.0  # ln(posterior) below its peak at which the grids end
_LOG_A, _ALPHA, _BETA = 0, 1, 2
_T_FL, _FIRST_PARAMETER = 0, 1  # columns of the medians

_MODE_STEPS = 10
_MODE_TOLERANCE = 0.3  # gain in chi2 below which the mode is found
_DETECTION_SNR = 2.0  # of the points whose logarithms give the first guess
_LONGEST_ALPHA_STEP = 20.0
_ALPHA_REACH = 8.0  # above the mode, where the grid ends at the latest
_ZOOMS = 6  # of the grid in t_fl
_FILLED_SHARE = 0.6  # of that grid within _DEPTH of the peak, at which the zooming ends
_BISECTIONS = 22
_WIDTH = 8  # cells that are summed at once
_NEGLIGIBLE_MASS = 1e-7
_UNIFORM_VARIANCE = 12  # a uniform distribution's squared width over its variance
# Exponents are capped here, far from any fit, so that no sum overflows.
_MAX_LOG_MODEL, _MAX_LOG_SHAPE, _MAX_LOG_RATIO = 40.0, 30.0, 10.0


@subkernel(allocates=False)
def _locate_mode(
    x: np.ndarray, u: np.ndarray, flux: np.ndarray, weight: np.ndarray, curved: bool
) -> tuple[float, float, float, float, float]:
    """Gauss-Newton for ln f = a + alpha x + gamma u, from a fit to the detections' logarithms.

    Returns alpha and gamma at the mode, d gamma / d alpha along the ridge, and the centre and
    width of the Gaussian in alpha, whose centre may lie below `MIN_ALPHA`.
    """
    a = alpha = gamma = slope = centre = 0.0
    precision = 1.0
    for iteration in range(_MODE_STEPS):
        # The normal equations: weighted sums of 1, x, u and their products, and the gradient.
        sum_w = sum_x = sum_u = sum_xx = sum_xu = sum_uu = 0.0
        grad_a = grad_alpha = grad_gamma = 0.0
        for j in range(len(x)):
            if iteration > 0:
                model = np.exp(min(a + alpha * x[j] + gamma * u[j], _MAX_LOG_MODEL))
                w, residual = weight[j] * model**2, weight[j] * model * (flux[j] - model)
            elif flux[j] > 0 and flux[j] ** 2 * weight[j] > _DETECTION_SNR**2:
                w = weight[j] * flux[j] ** 2
                residual = w * np.log(flux[j])
            else:
                continue
            sum_w += w
            sum_x += w * x[j]
            sum_u += w * u[j]
            sum_xx += w * x[j] ** 2
            sum_xu += w * x[j] * u[j]
            sum_uu += w * u[j] ** 2
            grad_a += residual
            grad_alpha += residual * x[j]
            grad_gamma += residual * u[j]
        sum_w = max(sum_w, 1e-100)
        grad_alpha -= LN10 + (1 / max(alpha, MIN_ALPHA) if curved else 0.0)
        cross = sum_xu - sum_x * sum_u / sum_w
        gamma_precision = max(sum_uu - sum_u**2 / sum_w, 1e-12)
        gamma_pull = (grad_gamma - sum_u * grad_a / sum_w) / gamma_precision
        slope = -cross / gamma_precision
        precision = max(sum_xx - sum_x**2 / sum_w + cross * slope, 1e-6)
        centre = alpha + (grad_alpha - sum_x * grad_a / sum_w - cross * gamma_pull) / precision
        d_alpha = min(max(centre, MIN_ALPHA) - alpha, _LONGEST_ALPHA_STEP)
        d_gamma = gamma_pull + slope * d_alpha
        d_a = (grad_a - sum_x * d_alpha - sum_u * d_gamma) / sum_w
        a, alpha, gamma = a + d_a, alpha + d_alpha, gamma + d_gamma
        if (
            iteration > 0
            and abs(grad_a * d_a + grad_alpha * d_alpha + grad_gamma * d_gamma) < _MODE_TOLERANCE
        ):
            break
    return alpha, gamma, slope, centre, 1 / np.sqrt(precision)


@subkernel(allocates=False)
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
    is_last: bool,
) -> float:
    """ln(evidence) of one band at `t_fl`; fills each alpha cell's share.

    The last band, whose parameters are reported, also fills in those and their widths.
    """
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
    high = min(centre + np.sqrt(max(MIN_ALPHA - centre, 0.0) ** 2 + reach**2), mode + _ALPHA_REACH)
    step = max(high - low, 1e-9) / _N_ALPHAS
    alpha = low + step / 2
    gamma = gamma_mode + slope * (alpha - mode)
    scale = alpha * x[n - 1] + gamma * u[n - 1]  # keeps the shape near 1, whatever t_fl is
    scale_step = step * (x[n - 1] + slope * u[n - 1])
    for j in range(n):
        shape[j] = np.exp(min(alpha * x[j] + gamma * u[j] - scale, _MAX_LOG_SHAPE))
        ratio[j] = np.exp(min(step * (x[j] + slope * u[j]) - scale_step, _MAX_LOG_RATIO))
    top = -1e300
    for k in range(_N_ALPHAS):
        # Sums of the shape with itself (norm) and with the flux (match), and their moments in u.
        norm = norm_u = norm_uu = match = match_u = 0.0
        for j in range(n):
            weighted = weight[j] * shape[j]
            norm += weighted * shape[j]
            norm_u += weighted * shape[j] * u[j]
            norm_uu += weighted * shape[j] * u[j] ** 2
            match += weighted * flux[j]
            match_u += weighted * flux[j] * u[j]
            shape[j] *= ratio[j]
        amplitude = max(match / norm, 1e-30)
        snr2 = max(amplitude * match, 1.0)
        lever, shift, variance, volume = norm_u / norm, 0.0, 0.0, 1 / snr2
        if curved:
            variance = 1 / max(amplitude**2 * (norm_uu - norm_u * lever), 1e-12)
            shift = amplitude * (match_u - match * lever) * variance
            snr2 += shift**2 / variance
            volume *= variance / alpha**2
        mass[k] = 0.5 * (snr2 + np.log(volume)) - LN10 * alpha
        top = max(top, mass[k])
        if is_last:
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


@subkernel()
def _median(mass: np.ndarray, value: np.ndarray, variance: np.ndarray) -> float:
    """The median over a grid of cells, each spread evenly over the values that it spans."""
    rows, columns = mass.shape
    size = mass.size + _WIDTH
    centre, scale, share = np.zeros(size), np.zeros(size), np.zeros(size)
    n, total, low, high = 0, 0.0, 1e300, -1e300
    for r in range(rows):
        for c in range(columns):
            if mass[r, c] > _NEGLIGIBLE_MASS:
                up, down = min(r + 1, rows - 1), max(r - 1, 0)
                right, left = min(c + 1, columns - 1), max(c - 1, 0)
                along = (value[up, c] - value[down, c]) / (up - down)
                across = (value[r, right] - value[r, left]) / max(right - left, 1)
                width = np.sqrt(along**2 + across**2 + _UNIFORM_VARIANCE * variance[r, c]) + 1e-12
                centre[n], scale[n], share[n] = value[r, c], 1 / width, mass[r, c]
                low, high = min(low, value[r, c] - width), max(high, value[r, c] + width)
                n, total = n + 1, total + mass[r, c]
    none, whole = filled(0.0, _WIDTH), filled(1.0, _WIDTH)
    for _ in range(_BISECTIONS):
        middle, sums, below = (low + high) / 2, none, 0.0
        for m in range(0, n, _WIDTH):
            part = (middle - load(centre, (m,), _WIDTH)) * load(scale, (m,), _WIDTH) + 0.5
            part = if_less(part, none, none, if_less(whole, part, whole, part))
            sums += load(share, (m,), _WIDTH) * part
        for lane in range(_WIDTH):
            below += sums[lane]
        if below < total / 2:
            low = middle
        else:
            high = middle
    return (low + high) / 2


@kernel()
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
        for _ in range(_ZOOMS):
            step, top = (high - low) / _N_TIMES, -np.inf
            for r in range(_N_TIMES):
                nodes[r, 0] = log_p[r] = low + (r + 0.5) * step  # also ln |d t_fl / d node|
                t_fl = -_TIME_SCALE * np.expm1(nodes[r, 0])
                for c in range(first_curve[i], first_curve[i + 1]):
                    rows = slice(offsets[c], offsets[c + 1])
                    cells = mass[r], value[:, r], spread[:, r], c == first_curve[i + 1] - 1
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
            if last - first >= _FILLED_SHARE * _N_TIMES:
                break
            low, high = max(low, nodes[first, 0] - step), min(high, nodes[last, 0] + step)
        if top == -np.inf:
            continue
        for r in range(_N_TIMES):
            share[r, 0] = np.exp(log_p[r] - top)
            for k in range(_N_ALPHAS):
                mass[r, k] = mass[r, k] * share[r, 0] if share[r, 0] > 0 else 0.0
        medians[i, _T_FL] = -_TIME_SCALE * np.expm1(_median(share, nodes, no_spread))
        for parameter in (_LOG_A, _ALPHA, _BETA):
            medians[i, _FIRST_PARAMETER + parameter] = _median(
                mass, value[parameter], spread[parameter]
            )
        if not curved:
            medians[i, _FIRST_PARAMETER + _BETA] = 0.0
    return medians
