"""Explosion time and distance of every model of a grid, for each supernova of a batch.

A scan over explosion times runs across all models at once, with the amplitude in closed form. Only
the models that can then still come near the best are refined one by one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eexsim.core.kernels import kernel, subkernel
from eexsim.core.lanes import aligned_zeros, filled, if_less, load, padded, store

_GOLDEN = 0.381966
_LOOKUP_STEP = 0.125  # days
_NEXT = np.uint32(1)
_WIDTH = 32  # models that are scanned at once


class Table(NamedTuple):
    """Band fluxes of a grid at one redshift."""

    phase: np.ndarray
    lookup: np.ndarray  # the phase node at or before each multiple of _LOOKUP_STEP
    flux: np.ndarray  # (bands, phases, models and zeros up to a multiple of _WIDTH) float32
    rows: np.ndarray  # the same, with bands and phases along one axis
    n_models: int


class Rules(NamedTuple):
    """Which fits are allowed, and which models are accepted."""

    times: np.ndarray  # increasing trial explosion times, days from t_fd
    amplitude_factor: float  # the amplitude lies within this factor of 1
    agreement_share: float
    agreement_sigma: float
    delta_chi2: float


class DataPoints(NamedTuple):
    """Data with fluxes in the table's units at the redshift's distance."""

    time: np.ndarray
    band: np.ndarray
    flux: np.ndarray
    weight: np.ndarray
    tested: np.ndarray  # whether the point counts towards the agreement


class _Scan(NamedTuple):
    """The scan of one supernova. A term is a point that follows a trial explosion."""

    ends: np.ndarray  # (times,) of each trial time's terms
    rows: np.ndarray  # (terms,) into `Table.rows`
    factors: np.ndarray  # (terms, 3): of that row, of the next, and the point's S/N
    chi2: np.ndarray  # (times, models), less the constant sum of the squared data
    lowest: np.ndarray  # (models,)
    node: np.ndarray  # (models,) the trial time of `lowest`, as a float


def make_table(phase: np.ndarray, flux: Sequence[np.ndarray]) -> Table:
    """A `Table` of each band's `flux` (phases, models)."""
    steps = np.arange(0, phase[-1], _LOOKUP_STEP)
    lookup = np.searchsorted(phase, steps, side="right") - 1
    n_models = flux[0].shape[1]
    stacked = aligned_zeros((len(flux), len(phase), padded(n_models, _WIDTH)), np.float32)
    np.stack(flux, out=stacked[:, :, :n_models])
    rows = stacked.reshape(-1, stacked.shape[2])
    return Table(np.array(phase), lookup.astype(np.uint32), stacked, rows, n_models)


@subkernel(inline="always")
def _locate(table: Table, phase: float) -> tuple[np.uint32, float]:
    """The node before `phase` and the way to the next; the last value holds beyond the table.

    Indices here are unsigned, which spares numba's test of each for counting from the end.
    """
    if phase >= table.phase[len(table.phase) - 1]:
        return np.uint32(len(table.phase) - 2), 1.0
    node = table.lookup[np.uint32(phase / _LOOKUP_STEP)]
    while phase > table.phase[node + _NEXT]:
        node = np.uint32(node + _NEXT)
    return node, (phase - table.phase[node]) / (table.phase[node + _NEXT] - table.phase[node])


@subkernel(allocates=False)
def _scan(table: Table, rules: Rules, points: DataPoints, scan: _Scan) -> None:
    """Fill `scan`, with so few models at a time that their fluxes stay in the fastest cache."""
    n, factors = 0, scan.factors
    for t in range(len(rules.times)):
        for j in range(len(points.time)):
            phase = points.time[j] - rules.times[t]
            if phase > 0:
                node, part = _locate(table, phase)
                root = np.sqrt(points.weight[j])
                scan.rows[n] = points.band[j] * len(table.phase) + node
                factors[n, 0], factors[n, 1] = root * (1 - part), root * part
                factors[n, 2] = root * points.flux[j]
                n += 1
        scan.ends[t] = n
    low = filled(np.float32(1 / rules.amplitude_factor), _WIDTH)
    high = filled(np.float32(rules.amplitude_factor), _WIDTH)
    for m in range(0, len(scan.lowest), _WIDTH):
        lowest, best = filled(np.float32(np.inf), _WIDTH), filled(np.float32(0), _WIDTH)
        for t in range(len(rules.times)):
            cross, square = filled(np.float32(0), _WIDTH), filled(np.float32(1e-30), _WIDTH)
            for term in range(scan.ends[t - 1] if t else 0, scan.ends[t]):
                k = np.uint64(term)
                before = load(table.rows, (scan.rows[k], m), _WIDTH)
                after = load(table.rows, (scan.rows[k] + 1, m), _WIDTH)
                model = factors[k, 0] * before + factors[k, 1] * after
                cross += factors[k, 2] * model
                square += model * model
            free = cross / square
            amplitude = if_less(free, low, low, if_less(high, free, high, free))
            chi2 = amplitude * (amplitude * square - 2.0 * cross)
            store(scan.chi2, (t, m), chi2)
            best = if_less(chi2, lowest, filled(np.float32(t), _WIDTH), best)
            lowest = if_less(chi2, lowest, chi2, lowest)
        store(scan.lowest, (m,), lowest)
        store(scan.node, (m,), best)


@subkernel(allocates=False, forceinline=True)
def _fit_at(
    table: Table, rules: Rules, points: DataPoints, m: int, t_exp: float, model: np.ndarray
) -> tuple[float, float]:
    """chi2 and amplitude of one model at one explosion time; `model` gets its unscaled fluxes."""
    cross, square, data = 0.0, 1e-30, 0.0
    for j in range(len(points.time)):
        model[j] = 0.0
        data += points.weight[j] * points.flux[j] ** 2
        if points.time[j] > t_exp:
            node, part = _locate(table, points.time[j] - t_exp)
            band, column = np.uint32(points.band[j]), np.uint32(m)
            before = table.flux[band, node, column]
            model[j] = value = before + part * (table.flux[band, node + _NEXT, column] - before)
            cross += points.weight[j] * points.flux[j] * value
            square += points.weight[j] * value**2
    amplitude = min(max(cross / square, 1 / rules.amplitude_factor), rules.amplitude_factor)
    return data + amplitude * (amplitude * square - 2 * cross), amplitude


@subkernel(allocates=False)
def _agrees(
    points: DataPoints, model: np.ndarray, amplitude: float, sigma: float, share: float
) -> bool:
    tested = matched = 0
    for j in range(len(points.time)):
        if points.tested[j]:
            tested += 1
            matched += points.weight[j] * (points.flux[j] - amplitude * model[j]) ** 2 <= sigma**2
    return matched >= share * tested


@subkernel()
def _vertex(a: float, b: float, c: float, fa: float, fb: float, fc: float) -> tuple[float, float]:
    """Where and how low the parabola through three points is, within [a, c]."""
    slope = (fb - fa) / (b - a)
    bend = ((fc - fb) / (c - b) - slope) / (c - a)
    if not 0 < bend < np.inf:
        return (a, fa) if fa < fc else (c, fc)
    x = min(max((a + b - slope / bend) / 2, a), c)
    return x, fa + (x - a) * (slope + bend * (x - b))


@subkernel(allocates=False)
def _refine(
    table: Table,
    rules: Rules,
    points: DataPoints,
    m: int,
    node: int,
    guess: float,
    model: np.ndarray,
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


@kernel()
def fit_grid(
    table: Table, rules: Rules, offsets: np.ndarray, batch: DataPoints
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Fit supernovae that share a redshift.

    Returns each one's best agreeing model (-1 if none), that fit's (chi2, t_exp, amplitude), and
    the chi2 and t_exp of every agreeing model within `delta_chi2` of it (else infinite and NaN).
    """
    n, n_models, n_times = len(offsets) - 1, table.n_models, len(rules.times)
    best, solution = np.full(n, -1), np.full((n, 3), np.nan)
    chi2, t_exp = np.full((n, n_models), np.inf), np.full((n, n_models), np.nan)
    width, most_terms, node = table.rows.shape[1], 0, np.empty(n_models, np.int32)
    for i in range(n):
        most_terms = max(most_terms, n_times * (offsets[i + 1] - offsets[i]))
    scan, lowest = np.empty((n_times, width), np.float32), np.empty(width, np.float32)
    terms = np.empty(most_terms, np.int64), np.empty((most_terms, 3), np.float32)
    scanned = _Scan(np.empty(n_times, np.int64), *terms, scan, lowest, np.empty(width, np.float32))
    guess, bound, model = np.empty(n_models), np.empty(n_models), np.empty(len(batch.time))
    for i in range(n):
        rows = slice(offsets[i], offsets[i + 1])
        points = DataPoints(
            batch.time[rows],
            batch.band[rows],
            batch.flux[rows],
            batch.weight[rows],
            batch.tested[rows],
        )
        _scan(table, rules, points, scanned)
        data = 0.0
        for j in range(len(points.time)):
            data += points.weight[j] * points.flux[j] ** 2
        for m in range(n_models):
            node[m] = scanned.node[m]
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
