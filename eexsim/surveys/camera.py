"""Cameras as convex chips on the tangent plane."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eexsim.data.locations import SURVEY_LOGS


@dataclass(frozen=True, eq=False)
class Camera:
    """`chips[i]` holds chip i's corners in order, as gnomonic (x, y) offsets in degrees.

    Unrotated, x points east and y north. `outline` is a convex polygon around all the chips.
    `bands` names each chip's filter where the filters are fixed to the chips.
    """

    name: str
    chips: np.ndarray
    outline: np.ndarray
    bands: tuple[str, ...] = ()

    @property
    def radius(self) -> float:
        """Degrees from the centre to the farthest corner."""
        return float(np.hypot(*self.outline.T).max())

    @property
    def area(self) -> float:
        """Square degrees of silicon."""
        return float(np.abs(_signed_area(self.chips)).sum())


def _signed_area(polygons: np.ndarray) -> np.ndarray:
    x, y = polygons[..., 0], polygons[..., 1]
    return (x * np.roll(y, -1, axis=-1) - y * np.roll(x, -1, axis=-1)).sum(axis=-1) / 2


def half_planes(polygons: np.ndarray) -> np.ndarray:
    """(a, b, c) for each edge of each convex polygon: inside, a x + b y + c >= 0 for all."""
    edge = np.roll(polygons, -1, axis=1) - polygons
    inward = np.sign(_signed_area(polygons))[:, None]
    a, b = -edge[..., 1] * inward, edge[..., 0] * inward
    return np.stack([a, b, -a * polygons[..., 0] - b * polygons[..., 1]], axis=-1)


def rectangle(west: float, east: float, south: float, north: float) -> np.ndarray:
    """The corners of an upright rectangle."""
    return np.array([[west, south], [east, south], [east, north], [west, north]], dtype=float)


@functools.cache
def ztf_camera() -> Camera:
    """ZTF's 64 quadrants; a chip's index is its `rcid`."""
    corners = pd.read_csv(SURVEY_LOGS / "ztf_quadrants.csv").sort_values("rcid", kind="stable")
    # EW grows eastwards: that gives the rcid of real forced photometry from position and field.
    chips = corners[["ew", "ns"]].to_numpy().reshape(64, 4, 2)
    low, high = chips.min(axis=(0, 1)), chips.max(axis=(0, 1))
    return Camera("ztf", chips, rectangle(low[0], high[0], low[1], high[1]))
