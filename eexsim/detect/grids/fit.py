"""Fits of one family of explosion models, redshifted to each supernova."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eexsim.detect.grids import kernel as grid_kernel
from eexsim.detect.sample import Sample
from eexsim.detect.settings import DetectorSettings
from eexsim.detect.verdict import Reason, first_obstacle
from eexsim.models.load import load_grid
from eexsim.models.sed import SedCube
from eexsim.photometry.bands import Band
from eexsim.photometry.lightcurves import rows_of

REDSHIFT_STEP = 0.0025  # in ln(1 + z): K-corrections are taken at the nearest multiple
_LAST_PHASE = 60.0  # days after explosion; later than any maximum that a fit could want
_MIN_DETECTIONS = 3  # explosion time, distance and the choice of model


@dataclass(frozen=True, eq=False)
class GridFamily:
    """The models of one family, with their band fluxes at any redshift."""

    table: pd.DataFrame
    seds: SedCube
    rows: np.ndarray

    @functools.lru_cache(maxsize=1024)  # noqa: B019  (families live as long as the process)
    def band_flux(self, band: Band, node: int) -> np.ndarray | None:
        """(phases, models) flux at 10 pc, or None if some model does not span the band."""
        z = np.expm1(node * REDSHIFT_STEP)
        span = slice(self.rows[0], self.rows[-1] + 1)
        cube = SedCube(
            self.phase, self.seds.flux[span, : len(self.phase)], self.seds.wave_range[span]
        )
        rows = self.rows - self.rows[0]
        if not cube.covers(band, z)[rows].all():
            return None
        return np.ascontiguousarray(cube.band_flux(band, z)[rows].T, dtype=np.float32)

    @property
    def phase(self) -> np.ndarray:
        """Days since explosion."""
        return self.seds.phase[self.seds.phase <= _LAST_PHASE]


@functools.cache
def load_family(grid_name: str, family: str) -> GridFamily:
    """One family of `load_grid(grid_name)`."""
    grid = load_grid(grid_name)
    rows = np.flatnonzero(grid.table["family"] == family)
    return GridFamily(grid.table.iloc[rows].reset_index(drop=True), grid.seds, rows)


@dataclass(frozen=True, eq=False)
class GridFit:
    """Per supernova: the best model (-1 if none) and its fit, then every accepted model's.

    `obstacle` holds the `Reason` why there was no fit, else `no_excess`. Times are MJD.
    """

    sample: Sample
    family: GridFamily
    nodes: np.ndarray  # the redshift of the fitted table, in units of REDSHIFT_STEP
    obstacle: np.ndarray
    best: np.ndarray
    chi2: np.ndarray
    t_exp: np.ndarray
    amplitude: np.ndarray
    model_chi2: np.ndarray  # (supernovae, models), infinite unless accepted
    model_t_exp: np.ndarray

    def curve(self, owner: np.ndarray, mjd: np.ndarray) -> np.ndarray:
        """The best model's search-band flux, from the table that was fitted."""
        sample, nodes = self.sample, self.family.phase
        phase = np.clip((mjd - self.t_exp[owner]) / (1 + sample.nightly.z[owner]), 0, nodes[-1])
        after = np.clip(np.searchsorted(nodes, phase), 1, len(nodes) - 1)
        part = (phase - nodes[after - 1]) / (nodes[after] - nodes[after - 1])
        curves = self._best_curves
        return (1 - part) * curves[owner, after - 1] + part * curves[owner, after]

    @functools.cached_property
    def _best_curves(self) -> np.ndarray:
        sample, nodes = self.sample, self.nodes
        curves = np.full((len(sample), len(self.family.phase)), np.nan)
        fitted = self.best >= 0
        for band, node in set(zip(sample.search_band[fitted], nodes[fitted], strict=True)):
            group = fitted & (sample.search_band == band) & (nodes == node)
            flux = self.family.band_flux(sample.nightly.curves[band], int(node))
            assert flux is not None
            curves[group] = flux[:, self.best[group]].T
        return curves * (self.amplitude * 10 ** (-0.4 * sample.distance_modulus))[:, None]

    def columns(self, method: str) -> dict[str, np.ndarray | pd.Categorical]:
        """The best fit as table columns."""
        return {
            f"{method}_model": pd.Categorical.from_codes(self.best, self.family.table["model"]),
            f"{method}_chi2": self.chi2,
            f"{method}_t_exp": self.t_exp,
            f"{method}_mu": self.sample.distance_modulus - 2.5 * np.log10(self.amplitude),
        }


def _redshift_nodes(sample: Sample, k_corrections: bool) -> np.ndarray:
    if not k_corrections:
        return np.zeros(len(sample), dtype=int)
    return np.rint(np.log1p(sample.nightly.z) / REDSHIFT_STEP).astype(int)


def trial_times(days: float) -> np.ndarray:
    """Explosion times in days from t_fd, dense where the sharp early features meet the data."""
    spans = np.arange(0, 6, 0.25), np.arange(6, 14, 0.5), np.arange(14, days, 1.0)
    before = np.concatenate(spans)
    return -np.append(before[before < days], days)[::-1]


def fit_family(
    sample: Sample,
    settings: DetectorSettings,
    family_name: str,
    rows: np.ndarray,
    tested: np.ndarray,
    delta_chi2: float,
) -> GridFit:
    """Fit the rows in the mask `rows`; a model must agree with those in the mask `tested`."""
    nightly, own = sample.nightly, settings.grid_fit
    family = load_family(settings.grid, family_name)
    nodes = _redshift_nodes(sample, own.k_corrections)
    wanted = nightly.count_by_band(rows) > 0
    wanted[np.arange(len(sample)), sample.search_band] = True
    tables = {
        node: [
            family.band_flux(band, int(node)) if wanted[nodes == node, b].any() else None
            for b, band in enumerate(nightly.curves)
        ]
        for node in np.unique(nodes)
    }
    covered = np.zeros_like(wanted)
    for node, fluxes in tables.items():
        covered[nodes == node] = [flux is not None for flux in fluxes]
    rows = rows & covered[nightly.owner, nightly.band]
    detections = nightly.count(rows & (nightly.snr >= settings.first_detection.snr))
    obstacle = first_obstacle(
        (np.isnan(sample.distance_modulus), Reason.uncalibrated),
        (~covered[np.arange(len(sample)), sample.search_band], Reason.band_not_covered),
        (detections < _MIN_DETECTIONS, Reason.few_points),
    )

    order = np.flatnonzero(obstacle == Reason.no_excess)
    order = order[np.argsort(nodes[order], kind="stable")]
    packed, offsets = rows_of(np.concatenate([[0], np.cumsum(nightly.count(rows))]), order)
    picked = np.flatnonzero(rows)[packed]
    to_10pc = 10 ** (0.4 * sample.distance_modulus[nightly.owner[picked]])
    points = grid_kernel.DataPoints(
        sample.age[picked],
        nightly.band[picked],
        nightly.flux[picked] * to_10pc,
        (nightly.fluxerr[picked] * to_10pc) ** -2,
        tested[picked],
    )
    rules = grid_kernel.Rules(
        trial_times(own.explosion_days),
        10 ** (0.4 * own.distance_tolerance),
        own.agreement_share,
        own.agreement_sigma,
        delta_chi2,
    )
    shape = len(sample), len(family.table)
    best, solution = np.full(len(sample), -1), np.full((len(sample), 3), np.nan)
    model_chi2, model_t_exp = np.full(shape, np.inf), np.full(shape, np.nan)
    absent = np.zeros((len(family.phase), shape[1]), dtype=np.float32)
    for node in np.unique(nodes[order]):
        first, last = np.searchsorted(nodes[order], [node, node + 1])
        flux = [absent if table is None else table for table in tables[node]]
        group = order[first:last]
        best[group], solution[group], model_chi2[group], model_t_exp[group] = grid_kernel.fit_grid(
            grid_kernel.make_table(family.phase, flux), rules, offsets[first : last + 1], points
        )
    stretch = 1 + nightly.z
    return GridFit(
        sample=sample,
        family=family,
        nodes=nodes,
        obstacle=obstacle,
        best=best,
        chi2=solution[:, 0],
        t_exp=sample.t_fd + solution[:, 1] * stretch,
        amplitude=solution[:, 2],
        model_chi2=model_chi2,
        model_t_exp=sample.t_fd[:, None] + model_t_exp * stretch[:, None],
    )
