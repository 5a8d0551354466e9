"""Observed band fluxes of redshifted, reddened spectral time series, for whole batches."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eexsim.core.kernels import kernel, subkernel
from eexsim.models.sed import LOG_STEP, LOG_WAVE_MIN, N_BINS, SedCube
from eexsim.photometry.bands import LATEST_EDITION, Band, get_band
from eexsim.photometry.dust import extinction_per_ebv

MAG_TO_LOG = -0.4 * np.log(10)

_SUBSTEPS = 16
_N_FINE = 340 * _SUBSTEPS  # observer-frame grid, to 36,000 A
_FINE_WAVE = np.exp(LOG_WAVE_MIN + LOG_STEP * np.arange(_N_FINE) / _SUBSTEPS)


class Throughputs(NamedTuple):
    """Bands and the Milky Way dust law on a fine observer-frame grid, as kernels take them."""

    share_below: np.ndarray  # (bands, fine)
    support: np.ndarray  # (bands, 2): first and last fine step with any response
    limits: np.ndarray  # (bands, 2) angstroms
    dust_law: np.ndarray  # (fine,) A / E(B-V)


def throughputs(names: Sequence[str], edition: int = LATEST_EDITION) -> Throughputs:
    """The kernel tables of the bands called `names`."""
    return _throughputs(tuple(get_band(name, edition) for name in names))


@functools.lru_cache(maxsize=32)
def _throughputs(bands: tuple[Band, ...]) -> Throughputs:
    shares = np.array([band.share_below(_FINE_WAVE) for band in bands]).reshape(-1, _N_FINE)
    support = np.stack([(shares <= 1e-6).sum(axis=1) - 1, (shares < 1 - 1e-6).sum(axis=1)], axis=1)
    limits = np.array([band.limits for band in bands]).reshape(-1, 2)
    return Throughputs(shares, support, limits, extinction_per_ebv(_FINE_WAVE))


@subkernel()
def fill_band_weights(
    weights: np.ndarray, bands: Throughputs, b: int, z: float, mwebv: float, tint: np.ndarray
) -> tuple[int, int]:
    """Write band `b`'s weight of each rest-frame bin, with dust; return the range written.

    `tint` is a further rest-frame extinction in magnitudes per bin.
    """
    shift = np.log1p(z) / LOG_STEP * _SUBSTEPS
    whole = int(np.floor(shift))
    part = shift - whole
    start = max(0, (bands.support[b, 0] - whole) // _SUBSTEPS - 1, -(whole // _SUBSTEPS))
    stop = min(N_BINS, (bands.support[b, 1] - whole) // _SUBSTEPS + 1)
    stop = min(stop, (_N_FINE - 2 - whole) // _SUBSTEPS)
    share = bands.share_below[b]
    for w in range(start, stop):
        at = w * _SUBSTEPS + whole
        low = share[at] + part * (share[at + 1] - share[at])
        top = at + _SUBSTEPS
        high = share[top] + part * (share[top + 1] - share[top])
        magnitudes = mwebv * bands.dust_law[at + _SUBSTEPS // 2] + tint[w]
        weights[w] = (high - low) * np.exp(MAG_TO_LOG * magnitudes)
    return start, max(start, stop)


@subkernel()
def _dot(spectrum: np.ndarray, weights: np.ndarray) -> float:
    """In four running sums, so that the processor need not wait for each addition."""
    a = b = c = d = np.float32(0.0)
    fours = len(weights) // 4
    for group in range(fours):
        w = 4 * group
        a, b = a + spectrum[w] * weights[w], b + spectrum[w + 1] * weights[w + 1]
        c, d = c + spectrum[w + 2] * weights[w + 2], d + spectrum[w + 3] * weights[w + 3]
    for w in range(4 * fours, len(weights)):
        a += spectrum[w] * weights[w]
    return float((a + b) + (c + d))


@kernel()
def _observe(
    phase: np.ndarray,
    cube: np.ndarray,
    wave_range: np.ndarray,
    rows: np.ndarray,
    amplitudes: np.ndarray,
    z: np.ndarray,
    t_ref: np.ndarray,
    mwebv: np.ndarray,
    tint_amounts: np.ndarray,
    tint_laws: np.ndarray,
    offsets: np.ndarray,
    mjd: np.ndarray,
    band: np.ndarray,
    bands: Throughputs,
) -> np.ndarray:
    n_bands = len(bands.limits)
    flux = np.zeros(len(mjd))
    tint = np.empty(N_BINS)
    weights = np.empty(N_BINS, dtype=np.float32)
    node_before = np.full(len(mjd), -1, dtype=np.int32)
    wanted_by = np.full((n_bands, len(phase)), -1)
    wanted = np.empty((n_bands, len(phase) + 1), dtype=np.int64)
    n_wanted = np.zeros(n_bands, dtype=np.int64)
    at_node = np.empty((n_bands, len(phase)))
    for i in range(len(z)):
        # List the phase nodes that each band needs, so that their spectra are fetched together.
        node = 0
        for j in range(offsets[i], offsets[i + 1]):
            b, p = band[j], (mjd[j] - t_ref[i]) / (1 + z[i])
            blue, red = bands.limits[b, 0] / (1 + z[i]), bands.limits[b, 1] / (1 + z[i])
            if not (wave_range[rows[i, 0], 0] <= blue and red <= wave_range[rows[i, 0], 1]):
                flux[j] = np.nan
                continue
            if p < phase[0] or p > phase[-1]:
                continue
            if p < phase[node]:
                node = 0
            while p > phase[node + 1]:
                node += 1
            node_before[j] = node
            flux[j] = (p - phase[node]) / (phase[node + 1] - phase[node])
            for at in range(node, node + 2):
                wanted[b, n_wanted[b]] = at
                n_wanted[b] += wanted_by[b, at] != i
                wanted_by[b, at] = i
        tint[:] = 0.0
        for law in range(len(tint_laws)):
            for w in range(N_BINS):
                tint[w] += tint_amounts[i, law] * tint_laws[law, w]
        for b in range(n_bands):
            if n_wanted[b] == 0:
                continue
            start, stop = fill_band_weights(weights, bands, b, z[i], mwebv[i], tint)
            for m in range(n_wanted[b]):
                at, total = wanted[b, m], 0.0
                for k in range(rows.shape[1]):
                    spectrum = cube[rows[i, k], at, start:stop]
                    total += amplitudes[i, k] * _dot(spectrum, weights[start:stop])
                at_node[b, at] = total
            n_wanted[b] = 0
        for j in range(offsets[i], offsets[i + 1]):
            b, node = band[j], node_before[j]
            if node >= 0:  # flux[j] holds the fraction of the way to the next node
                flux[j] = at_node[b, node] + flux[j] * (at_node[b, node + 1] - at_node[b, node])
    return flux


def observed_flux(
    cube: SedCube,
    *,
    rows: ArrayLike,
    amplitudes: ArrayLike,
    z: ArrayLike,
    t_ref: ArrayLike,
    offsets: np.ndarray,
    mjd: np.ndarray,
    band: np.ndarray,
    bands: Sequence[str],
    edition: int = LATEST_EDITION,
    mwebv: ArrayLike = 0.0,
    tints: Sequence[tuple[ArrayLike, np.ndarray]] = (),
) -> np.ndarray:
    """Noise-free flux in microjansky of n supernovae, at epochs laid out as in `LightCurves`.

    Supernova i has the rest-frame spectrum sum_k amplitudes[i, k] * cube.flux[rows[i, k]] at phase
    (mjd - t_ref[i]) / (1 + z[i]). The flux is NaN where its first series does not span the band,
    and is not clipped at zero.

    Args:
        rows, amplitudes: (n, k), or (n,) for one series each. An explosion model's amplitude is
            10^(-0.4 mu); SALT's are x0, x0 x1, ...
        tints: Rest-frame extinctions, each (amount per supernova, magnitudes per bin per amount):
            host dust, or SALT's colour law.
    """
    n = len(offsets) - 1

    def each(values: ArrayLike) -> np.ndarray:
        return np.array(np.broadcast_to(values, n), dtype=float)

    if n == 0:
        return np.zeros(0)
    z = each(z)
    return _observe(
        read_only(cube.phase, np.float64),
        read_only(cube.flux, np.float32),
        read_only(cube.wave_range, np.float64),
        np.array(rows, dtype=np.int64).reshape(n, -1),
        np.ascontiguousarray(np.reshape(amplitudes, (n, -1)) * (1 + z[:, None])),
        z,
        each(t_ref),
        each(mwebv),
        np.array([each(amount) for amount, _ in tints]).reshape(-1, n).T.copy(),
        np.array([law for _, law in tints], dtype=float).reshape(-1, N_BINS),
        read_only(offsets, np.int64),
        read_only(mjd, np.float64),
        read_only(band, np.int16),
        throughputs(bands, edition),
    )


def read_only(array: np.ndarray, dtype: type) -> np.ndarray:
    """Numba compiles a kernel anew for each mix of writable and memory-mapped arguments."""
    view: np.ndarray = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view
