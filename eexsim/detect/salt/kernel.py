"""Levenberg-Marquardt fit of a SALT model to each supernova of a batch.

Parameters are ordered t0, ln x0, c, x1, x2, .... As in `sncosmo.fit_lc`, the fitted phases and the
model covariance are frozen during a minimisation and updated until the result stands still.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import kernel, subkernel
from eexsim.core.lanes import aligned_zeros, filled, load, store
from eexsim.models.sed import LOG_STEP, LOG_WAVE_MIN, N_BINS
from eexsim.models.synthesis import MAG_TO_LOG, Throughputs, fill_band_weights

T0, LOG_X0, COLOUR, SHAPE = 0, 1, 2, 3
_MOST_COMPONENTS = 3
_WIDTH = 8  # holds the parameters and the flux, or two numbers for each component
_UNIT = np.eye(_WIDTH)

_MIN_POINTS = 4
_MARGIN = 5.0  # days added to the fitted phases in the first round, while t0 is rough
_SCAN_STEP = 2.0  # days between trial times of maximum
_WALL = 1e4  # inverse variance that holds a parameter at its bound
_STILL = 0.02  # movement in sigma below which a round is the last


class Template(NamedTuple):
    """A `SaltModel` as the kernel takes it."""

    first_phase: float
    phase_step: float
    seds: np.ndarray
    steps: np.ndarray  # `phase_steps(seds)`
    daily: np.ndarray  # (bins, days): the first component at whole days from the first phase
    colour_law: np.ndarray
    covariance: np.ndarray
    relative_covariance: bool
    colour_dispersion: np.ndarray
    clipped: bool  # whether a negative flux counts as zero


class Constraints(NamedTuple):
    """What is fitted, and each parameter's bounds and prior (inverse variance, about zero)."""

    first_phase: float
    last_phase: float
    model_covariance: bool
    lower: np.ndarray
    upper: np.ndarray
    prior: np.ndarray


class _FitArrays(NamedTuple):
    time: np.ndarray  # rest-frame days
    band: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    weights: np.ndarray  # (bands, bins), with dust
    span: np.ndarray  # (bands, 2) bins in use
    weight: np.ndarray  # of each point in this round; zero leaves it out
    frozen: np.ndarray  # model flux at the start of the round
    coupling: np.ndarray  # per band, the colour scatter's rank-one term
    prior: np.ndarray
    model: np.ndarray  # (points, _WIDTH): the derivatives and then the flux, at the parameters
    trial_model: np.ndarray
    tinted: np.ndarray  # (2, bins) room for `_evaluate`
    projected: np.ndarray  # (bands, _WIDTH) room for `_normal_matrix`


def phase_steps(seds: np.ndarray) -> np.ndarray:
    """(phases - 1, bins, _WIDTH): each component's flux, then its change to the next phase."""
    steps = aligned_zeros((seds.shape[1] - 1, seds.shape[2], _WIDTH), np.float32)
    for k, component in enumerate(seds):
        steps[..., 2 * k], steps[..., 2 * k + 1] = component[:-1], np.diff(component, axis=0)
    return steps


@subkernel(allocates=False)
def _evaluate(template: Template, sn: _FitArrays, p: np.ndarray, out: np.ndarray) -> None:
    """Fill out[j] with the model's derivatives and then its flux; for points with weight."""
    n_components, n_phases, _ = template.seds.shape
    plain, sloped, x0 = sn.tinted[0], sn.tinted[1], np.exp(p[LOG_X0])
    for b in range(len(sn.span)):
        start, size = sn.span[b, 0], sn.span[b, 1] - sn.span[b, 0]
        for w in range(size):
            law = MAG_TO_LOG * template.colour_law[start + w]
            plain[w] = sn.weights[b, start + w] * np.exp(law * p[COLOUR])
            sloped[w] = plain[w] * law
        for j in range(len(sn.time)):
            if sn.band[j] != b or sn.weight[j] == 0:
                continue
            store(out, (j, 0), filled(0.0, _WIDTH))
            position = (sn.time[j] - p[T0] - template.first_phase) / template.phase_step
            if not position >= 0:
                continue
            node = int(min(position, n_phases - 2))
            part = min(position - node, 1.0)
            in_band = tilted = filled(np.float32(0), _WIDTH)
            for w in range(size):
                steps = load(template.steps, (node, start + w, 0), _WIDTH)
                in_band, tilted = in_band + steps * plain[w], tilted + steps * sloped[w]
            flux = by_time = by_colour = 0.0
            for k in range(_MOST_COMPONENTS):
                if k < n_components:
                    level, change = in_band[2 * k], in_band[2 * k + 1]
                    value = x0 * (level + part * change)
                    amount = 1.0 if k == 0 else p[SHAPE + k - 1]
                    flux += amount * value
                    by_time -= amount * x0 * change / template.phase_step
                    by_colour += amount * x0 * tilted[2 * k]
                    if k > 0:
                        out[j, SHAPE + k - 1] = value
            out[j, T0], out[j, COLOUR] = by_time, by_colour
            out[j, LOG_X0] = out[j, len(p)] = flux
            if template.clipped and flux < 0:
                store(out, (j, 0), filled(0.0, _WIDTH))


@subkernel(allocates=False)
def _normal_matrix(
    sn: _FitArrays, limits: Constraints, p: np.ndarray, model: np.ndarray, out: np.ndarray
) -> None:
    """[J r]' C^-1 [J r] with priors: the Hessian, the gradient in the next column, then chi2."""
    size, projected = len(p), sn.projected
    out[:], projected[:] = 0.0, 0.0
    last = load(_UNIT, (size, 0), _WIDTH)
    for j in range(len(sn.time)):
        if sn.weight[j] > 0:
            vector = load(model, (j, 0), _WIDTH) * (1.0 - 2.0 * last) + sn.flux[j] * last
            place = sn.band[j], 0
            store(
                projected,
                place,
                load(projected, place, _WIDTH) + sn.weight[j] * sn.frozen[j] * vector,
            )
            for a in range(SHAPE + _MOST_COMPONENTS):
                store(out, (a, 0), load(out, (a, 0), _WIDTH) + sn.weight[j] * vector[a] * vector)
    for b in range(len(sn.span)):
        for a in range(size + 1):
            for c in range(size + 1):
                out[a, c] -= sn.coupling[b] * projected[b, a] * projected[b, c]
    for a in range(size):
        outside = p[a] - min(max(p[a], limits.lower[a]), limits.upper[a])
        out[a, a] += sn.prior[a] + (_WALL if outside != 0 else 0.0)
        out[a, size] -= sn.prior[a] * p[a] + _WALL * outside
        out[size, size] += sn.prior[a] * p[a] ** 2 + _WALL * outside**2


@subkernel(allocates=False)
def _invert(normal: np.ndarray, damping: float, out: np.ndarray) -> bool:
    """Gauss-Jordan inverse of the damped Hessian; False if it is not positive definite."""
    size = len(out)
    for a in range(size):
        for c in range(size):
            out[a, c] = normal[a, c]
        out[a, a] += damping * normal[a, a] + 1e-8
    for a in range(size):
        pivot = out[a, a]
        if not pivot > 0:
            return False
        out[a, a] = 1.0
        for c in range(size):
            out[a, c] /= pivot
        for r in range(size):
            if r != a:
                factor, out[r, a] = out[r, a], 0.0
                for c in range(size):
                    out[r, c] -= factor * out[a, c]
    return True


@subkernel()
def _minimise(
    template: Template, sn: _FitArrays, limits: Constraints, p: np.ndarray, covariance: np.ndarray
) -> float:
    """Move `p` to the minimum, and `sn.model` with it; return chi2, or NaN."""
    size = len(p)
    normal, tried = np.empty((_WIDTH, _WIDTH)), np.empty((_WIDTH, _WIDTH))
    trial = p.copy()
    chi2, damping = np.inf, 1e-3
    for attempt in range(60):
        model = sn.trial_model if attempt else sn.model
        if attempt:
            _evaluate(template, sn, trial, model)
        _normal_matrix(sn, limits, trial, model, tried)
        if tried[size, size] < chi2:
            chi2, normal, tried = tried[size, size], tried, normal
            for a in range(size):
                p[a] = trial[a]
            for j in range(len(model)):
                store(sn.model, (j, 0), load(model, (j, 0), _WIDTH))
            damping *= 0.1
        else:
            damping = max(10 * damping, 1e-2)
        if chi2 == np.inf or not _invert(normal, damping, covariance):
            return np.nan
        gain = 0.0
        for a in range(size):
            step = 0.0
            for c in range(size):
                step += covariance[a, c] * normal[c, size]
            gain += step * normal[a, size]
            reach = 0.7 if a in (LOG_X0, COLOUR) else 3.0  # the model is far from linear beyond it
            trial[a] = p[a] + min(max(step, -reach), reach)
            if limits.lower[a] < p[a] < limits.upper[a]:
                trial[a] = min(max(trial[a], limits.lower[a] - 1e-4), limits.upper[a] + 1e-4)
        if gain < 5e-4:
            break
    return chi2 if _invert(normal, 0.0, covariance) else np.nan


@subkernel()
def _add_model_errors(template: Template, sn: _FitArrays, p: np.ndarray, wave: np.ndarray) -> None:
    """Turn the weights and couplings into the inverse of data plus model covariance."""
    size, model = len(p), sn.model
    amounts = p[SHAPE - 1 :].copy()
    amounts[0] = 1.0
    for b in range(len(sn.span)):
        at = min(max((np.log(wave[b]) - LOG_WAVE_MIN) / LOG_STEP - 0.5, 0.0), N_BINS - 2.0)
        w, part = int(at), at - int(at)
        dimming, total = 0.0, 0.0
        if not template.relative_covariance:
            for bin_ in range(sn.span[b, 0], sn.span[b, 1]):
                tint = MAG_TO_LOG * p[COLOUR] * template.colour_law[bin_]
                dimming += sn.weights[b, bin_] * np.exp(p[LOG_X0] + tint)
        for j in range(len(sn.time)):
            if sn.band[j] != b or sn.weight[j] == 0:
                continue
            position = (sn.time[j] - p[T0] - template.first_phase) / template.phase_step
            node = int(min(max(position + 0.5, 0.0), template.seds.shape[1] - 1))
            variance, mean_flux = 0.0, model[j, size]
            for k in range(len(amounts)):
                mean_flux -= 0.0 if k == 0 else amounts[k] * model[j, SHAPE + k - 1]
                for m in range(len(amounts)):
                    blue = template.covariance[k, m, node, w]
                    red = template.covariance[k, m, node, w + 1]
                    variance += amounts[k] * amounts[m] * (blue + part * (red - blue))
            unit = mean_flux if template.relative_covariance else dimming
            sn.weight[j] = 1 / (sn.error[j] ** 2 + max(variance, 0.0) * unit**2)
            sn.frozen[j] = model[j, size]
            total += sn.weight[j] * sn.frozen[j] ** 2
        scatter = (1 - part) * template.colour_dispersion[w] + part * template.colour_dispersion[
            w + 1
        ]
        sn.coupling[b] = scatter**2 / (1 + scatter**2 * total)


@subkernel()
def _scan_peak_time(template: Template, sn: _FitArrays, p: np.ndarray) -> bool:
    """Set t0 and x0 where the mean template, scaled freely in each band, explains the most."""
    days = template.daily.shape[1] - 1
    curves = np.zeros((len(sn.span), days + 1))
    for b in range(len(sn.span)):
        for w in range(sn.span[b, 0], sn.span[b, 1]):
            for day in range(days + 1):
                curves[b, day] += template.daily[w, day] * sn.weights[b, w]
    cross, square = np.empty(len(sn.span)), np.empty(len(sn.span))
    best, first = 0.0, 0
    for step in range(int((sn.time[-1] - sn.time[0] + 40) / _SCAN_STEP)):
        start = sn.time[0] - 25 + step * _SCAN_STEP + template.first_phase
        while first < len(sn.time) and sn.time[first] < start:
            first += 1
        cross[:], square[:] = 0.0, 0.0
        for j in range(first, len(sn.time)):
            day = sn.time[j] - start
            if day >= days:
                break
            band, node = np.uint32(sn.band[j]), np.uint32(max(day, 0.0))
            before, after = curves[band, node], curves[band, node + np.uint32(1)]
            value = (before + (day - node) * (after - before)) / sn.error[j]
            cross[band] += value * sn.flux[j] / sn.error[j]
            square[band] += value**2
        explained, scale = 0.0, 0.0
        for b in range(len(sn.span)):
            if cross[b] > 0:
                explained += cross[b] ** 2 / square[b]
        if explained > best:
            for b in range(len(sn.span)):
                if cross[b] > 0:
                    scale += cross[b] ** 2 / square[b] * np.log(cross[b] / square[b])
            best, p[T0], p[LOG_X0] = explained, start - template.first_phase, scale / explained
    return best > 0


@subkernel()
def _fit_one(
    template: Template,
    sn: _FitArrays,
    limits: Constraints,
    wave: np.ndarray,
    p: np.ndarray,
    covariance: np.ndarray,
) -> tuple[float, int]:
    if not _scan_peak_time(template, sn, p):
        return np.nan, 0
    chi2, count, moved = np.nan, 0, np.inf
    for round_ in range(8):
        margin = _MARGIN if round_ == 0 else 0.0
        changed, count, a_band, single_band = round_ < 2, 0, -1, True
        has_new_points = False
        for j in range(len(sn.time)):
            phase = sn.time[j] - p[T0]
            inside = limits.first_phase - margin <= phase <= limits.last_phase + margin
            changed |= inside != (sn.weight[j] > 0)
            has_new_points |= inside and sn.weight[j] == 0
            sn.weight[j] = 1 / sn.error[j] ** 2 if inside else 0.0
            if inside:
                single_band &= a_band < 0 or a_band == sn.band[j]
                count, a_band = count + 1, sn.band[j]
        if count < _MIN_POINTS:
            return np.nan, count
        if not changed and (moved < _STILL or not limits.model_covariance):
            break
        sn.prior[COLOUR] = _WALL if single_band else limits.prior[COLOUR]  # one band has no colour
        if has_new_points:
            _evaluate(template, sn, p, sn.model)
        if limits.model_covariance and round_ > 0:
            _add_model_errors(template, sn, p, wave)
        previous = p.copy()
        chi2, moved = _minimise(template, sn, limits, p, covariance), 0.0
        if np.isnan(chi2):
            break
        for a in range(len(p)):
            moved = max(moved, abs(p[a] - previous[a]) / np.sqrt(covariance[a, a]))
    return chi2, count


@kernel()
def fit_batch(
    template: Template,
    limits: Constraints,
    bands: Throughputs,
    offsets: np.ndarray,
    time: np.ndarray,
    band: np.ndarray,
    flux: np.ndarray,
    error: np.ndarray,
    z: np.ndarray,
    mwebv: np.ndarray,
    transmission: np.ndarray,
    rest_wavelength: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Parameters, covariances, chi2 (NaN where the fit fails) and the number of fitted points."""
    n, size, n_bands = len(z), len(limits.prior), len(bands.limits)
    parameters, covariances = np.zeros((n, size)), np.zeros((n, size, size))
    chi2, counts = np.full(n, np.nan), np.zeros(n, dtype=np.int64)
    weights, no_tint = np.empty((n_bands, N_BINS), dtype=np.float32), np.zeros(N_BINS)
    span = np.empty((n_bands, 2), dtype=np.int64)
    for i in range(n):
        first, last = offsets[i], offsets[i + 1]
        if last - first < _MIN_POINTS:
            continue
        span[:] = 0
        for b in band[first:last]:
            if span[b, 1] == 0:
                span[b, 0], span[b, 1] = fill_band_weights(
                    weights[b], bands, int(b), z[i], mwebv[i], no_tint
                )
                for w in range(span[b, 0], span[b, 1]):
                    weights[b, w] *= (1 + z[i]) / transmission[i, b]
        sn = _FitArrays(
            time[first:last],
            band[first:last],
            flux[first:last],
            error[first:last],
            weights,
            span,
            np.zeros(last - first),
            np.zeros(last - first),
            np.zeros(n_bands),
            limits.prior.copy(),
            np.zeros((last - first, _WIDTH)),
            np.zeros((last - first, _WIDTH)),
            np.empty((2, N_BINS), dtype=np.float32),
            np.empty((n_bands, _WIDTH)),
        )
        chi2[i], counts[i] = _fit_one(
            template, sn, limits, rest_wavelength[i], parameters[i], covariances[i]
        )
    return parameters, covariances, chi2, counts
