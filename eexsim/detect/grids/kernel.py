"""Explosion time and distance of every model of a grid, for each supernova of a batch.

A scan over explosion times runs across all models at once, with the amplitude in closed form. Only
the models that can then still come near the best are refined one by one.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import kernel

_GOLDEN = 0.381966
_LOOKUP_STEP = 0.125  # days


class Table(NamedTuple):
    """Band fluxes of a grid at one redshift."""

    phase: np.ndarray
    lookup: np.ndarray  # the phase node at or before each multiple of _LOOKUP_STEP
    flux: np.ndarray  # (bands, phases, models) float32


class Rules(NamedTuple):
    """Which fits are allowed, and which models are accepted."""

    times: np.ndarray  # increasing trial explosion times, days from t_fd
    amplitude_factor: float  # the amplitude lies within this factor of 1
    agreement_share: float
    agreement_sigma: float
    delta_chi2: float


class Points(NamedTuple):
    """Data with fluxes in the table's units at the redshift's distance."""

    time: np.ndarray
    band: np.ndarray
    flux: np.ndarray
    weight: np.ndarray
    tested: np.ndarray  # whether the point counts towards the agreement


def make_table(phase: np.ndarray, flux: np.ndarray) -> Table:
    """A `Table` of `flux` (bands, phases, models)."""
    steps = np.arange(0, phase[-1], _LOOKUP_STEP)
    lookup = np.searchsorted(phase, steps, side="right") - 1
    return Table(np.array(phase), lookup, np.ascontiguousarray(flux, dtype=np.float32))


@kernel(error_model="numpy", inline="always")
def _locate(table: Table, phase: float) -> tuple[int, float]:
    """The node before `phase` and the way to the next; the last value holds beyond the table."""
    if phase >= table.phase[-1]:
        return len(table.phase) - 2, 1.0
    node = table.lookup[int(phase / _LOOKUP_STEP)]
    while phase > table.phase[node + 1]:
        node += 1
    return node, (phase - table.phase[node]) / (table.phase[node + 1] - table.phase[node])


@kernel(error_model="numpy")
def _scan(table: Table, rules: Rules, points: Points, chi2: np.ndarray) -> None:
    """chi2[time, model], less the constant sum of the squared data."""
    n_models = table.flux.shape[2]
    cross, square = np.empty(n_models, dtype=np.float32), np.empty(n_models, dtype=np.float32)
    low, high = np.float32(1 / rules.amplitude_factor), np.float32(rules.amplitude_factor)
    for t in range(len(rules.times)):
        cross[:], square[:] = 0.0, 1e-30
        for j in range(len(points.time)):
            phase = points.time[j] - rules.times[t]
            if phase <= 0:
                continue
            node, part = _locate(table, phase)
            before, after = table.flux[points.band[j], node], table.flux[points.band[j], node + 1]
            root = np.sqrt(points.weight[j])
            stay, move = np.float32(root * (1 - part)), np.float32(root * part)
            snr = np.float32(root * points.flux[j])
            for m in range(n_models):
                model = stay * before[m] + move * after[m]
                cross[m] += snr * model
                square[m] += model * model
        row = chi2[t]
        for m in range(n_models):
            amplitude = cross[m] / square[m]
            amplitude = low if amplitude < low else high if amplitude > high else amplitude
            row[m] = amplitude * (amplitude * square[m] - np.float32(2) * cross[m])


@kernel(error_model="numpy")
def _fit_at(
    table: Table, rules: Rules, points: Points, m: int, t_exp: float, model: np.ndarray
) -> tuple[float, float]:
    """chi2 and amplitude of one model at one explosion time; `model` gets its unscaled fluxes."""
    cross, square, data = 0.0, 1e-30, 0.0
    for j in range(len(points.time)):
        model[j] = 0.0
        if points.time[j] > t_exp:
            node, part = _locate(table, points.time[j] - t_exp)
            before = table.flux[points.band[j], node, m]
            model[j] = before + part * (table.flux[points.band[j], node + 1, m] - before)
        cross += points.weight[j] * points.flux[j] * model[j]
        square += points.weight[j] * model[j] ** 2
        data += points.weight[j] * points.flux[j] ** 2
    amplitude = min(max(cross / square, 1 / rules.amplitude_factor), rules.amplitude_factor)
    return data + amplitude * (amplitude * square - 2 * cross), amplitude


@kernel(error_model="numpy")
def _agrees(
    points: Points, model: np.ndarray, amplitude: float, sigma: float, share: float
) -> bool:
    tested = matched = 0
    for j in range(len(points.time)):
        if points.tested[j]:
            tested += 1
            matched += points.weight[j] * (points.flux[j] - amplitude * model[j]) ** 2 <= sigma**2
    return matched >= share * tested


@kernel(error_model="numpy")
def _vertex(a: float, b: float, c: float, fa: float, fb: float, fc: float) -> tuple[float, float]:
    """Where and how low the parabola through three points is, within [a, c]."""
    slope = (fb - fa) / (b - a)
    bend = ((fc - fb) / (c - b) - slope) / (c - a)
    if not 0 < bend < np.inf:
        return (a, fa) if fa < fc else (c, fc)
    x = min(max((a + b - slope / bend) / 2, a), c)
    return x, fa + (x - a) * (slope + bend * (x - b))


@kernel(error_model="numpy")
def _refine(
    table: Table, rules: Rules, points: Points, m: int, node: int, guess: float, model: np.ndarray
) -> float:
    """Golden-section search between the trial times on either side of `node`."""
    low, high = rules.times[max(node - 1, 0)], rules.times[min(node + 1, len(rules.times) - 1)]
    best, lowest = rules.times[node], _fit_at(table, rules, points, m, rules.times[node], model)[0]
    trial = guess
    for _ in range(12):
        if trial != best:
            chi2 = _fit_at(table, rules, points, m, trial, model)[0]
            if chi2 < lowest:
                best, trial, lowest = trial, best, chi2
            low, high = (trial, high) if trial < best else (low, trial)
        trial = best + _GOLDEN * (high - best if high - best > best - low else low - best)
    return best


@kernel(error_model="numpy")
def fit_grid(
    table: Table, rules: Rules, offsets: np.ndarray, batch: Points
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Fit supernovae that share a redshift.

    Returns each one's best agreeing model (-1 if none), that fit's (chi2, t_exp, amplitude), and
    the chi2 and t_exp of every agreeing model within `delta_chi2` of it (else infinite and NaN).
    """
    n, n_models, n_times = len(offsets) - 1, table.flux.shape[2], len(rules.times)
    best, solution = np.full(n, -1), np.full((n, 3), np.nan)
    chi2, t_exp = np.full((n, n_models), np.inf), np.full((n, n_models), np.nan)
    scan = np.empty((n_times, n_models), dtype=np.float32)
    node, lowest = np.empty(n_models, dtype=np.int32), np.empty(n_models, dtype=np.float32)
    guess, bound, model = np.empty(n_models), np.empty(n_models), np.empty(len(batch.time))
    for i in range(n):
        rows = slice(offsets[i], offsets[i + 1])
        points = Points(
            batch.time[rows],
            batch.band[rows],
            batch.flux[rows],
            batch.weight[rows],
            batch.tested[rows],
        )
        _scan(table, rules, points, scan)
        lowest[:], node[:] = np.inf, 0
        for t in range(n_times):
            for m in range(n_models):
                node[m] = t if scan[t, m] < lowest[m] else node[m]
                lowest[m] = min(scan[t, m], lowest[m])
        data = 0.0
        for j in range(len(points.time)):
            data += points.weight[j] * points.flux[j] ** 2
        for m in range(n_models):
            t = min(max(node[m], 1), n_times - 2)
            times = rules.times[t - 1], rules.times[t], rules.times[t + 1]
            guess[m], depth = _vertex(*times, scan[t - 1, m], scan[t, m], scan[t + 1, m])
            guess[m] = min(max(guess[m], rules.times[max(node[m] - 1, 0)]), times[2])
            # The parabola is trusted only to a share of the rise that it spans.
            doubt = 0.05 * (max(scan[t - 1, m], scan[t + 1, m]) - lowest[m]) + 1 + 1e-6 * data
            bound[m] = data + min(depth, lowest[m]) - doubt
        record, leader = np.inf, int(np.argmin(bound))
        for turn in range(-1, n_models):  # the likeliest model first, so that the record prunes
            m = leader if turn < 0 else turn
            if turn == leader or bound[m] > record + rules.delta_chi2:
                continue
            amplitude = _fit_at(table, rules, points, m, guess[m], model)[1]
            if not _agrees(
                points, model, amplitude, rules.agreement_sigma + 1, rules.agreement_share
            ):
                continue
            time = _refine(table, rules, points, m, node[m], guess[m], model)
            value, amplitude = _fit_at(table, rules, points, m, time, model)
            if _agrees(points, model, amplitude, rules.agreement_sigma, rules.agreement_share):
                chi2[i, m], t_exp[i, m] = value, time
                if value < record:
                    record, best[i] = value, m
                    solution[i, 0], solution[i, 1], solution[i, 2] = value, time, amplitude
        for m in range(n_models):
            if not chi2[i, m] <= record + rules.delta_chi2 or best[i] < 0:
                chi2[i, m], t_exp[i, m] = np.inf, np.nan
    return best, solution, chi2, t_exp
