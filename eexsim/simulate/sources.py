"""What the families of a population have in common."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from eexsim.photometry.bands import LATEST_EDITION
from eexsim.photometry.lightcurves import rows_of
from eexsim.simulate.placement import Columns


class Sampling(NamedTuple):
    """Epochs and bands of a batch, laid out as in `LightCurves`."""

    offsets: np.ndarray
    mjd: np.ndarray
    band: np.ndarray
    bands: tuple[str, ...]
    edition: int = LATEST_EDITION

    @classmethod
    def regular(cls, days: np.ndarray, bands: tuple[str, ...] = ("ztfg",)) -> Sampling:
        """Every band at each supernova's row of `days`."""
        offsets = np.arange(len(days) + 1) * days.shape[1] * len(bands)
        band = np.tile(np.arange(len(bands), dtype=np.int16), days.size)
        return cls(offsets, np.repeat(days.ravel(), len(bands)), band, bands)

    def take(self, indices: np.ndarray) -> tuple[np.ndarray, Sampling]:
        """The rows of the supernovae `indices`, and their sampling."""
        rows, offsets = rows_of(self.offsets, indices)
        return rows, self._replace(offsets=offsets, mjd=self.mjd[rows], band=self.band[rows])

    def per_row(self, values: np.ndarray) -> np.ndarray:
        """One value per supernova, repeated for its rows."""
        return np.repeat(values, np.diff(self.offsets))


class SupernovaSource(Protocol):
    """Supernovae that share a way to draw their parameters and to compute their fluxes.

    Attributes:
        models: Names, which a draw's `model` indexes.
        groups: The (family, has_excess) pairs that it has models for.
    """

    models: list[str]
    groups: list[tuple[str, bool]]

    def draw(self, rng: np.random.Generator, group: tuple[str, bool], placed: Columns) -> Columns:
        """Truth columns for supernovae of `group` at `placed`; `t_end` is where the model stops."""

    def flux(self, truth: Columns, sampling: Sampling) -> np.ndarray:
        """Noise-free microjansky; NaN where a model does not span the band."""


def at_rest(n: int) -> Columns:
    """The places of `n` supernovae that explode at time 0, at 10 pc, behind no dust."""
    return {name: np.zeros(n) for name in ("z", "t_exp", "true_mu", "mwebv")}


def choose(rng: np.random.Generator, weights: np.ndarray, n: int) -> np.ndarray:
    """`n` indices drawn in proportion to `weights`."""
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative / cumulative[-1], rng.random(n), side="right")


def log_uniform(rng: np.random.Generator, low: float, high: float, n: int) -> np.ndarray:
    """`n` values that are even in their logarithm."""
    return np.asarray(low * (high / low) ** rng.random(n))
