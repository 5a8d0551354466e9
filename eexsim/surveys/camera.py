"""Cameras as convex chips on the tangent plane."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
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

    @property
    def tile(self) -> tuple[float, float]:
        """Width and height in degrees of the sky that one pointing of a tiling accounts for."""
        width, height = np.ptp(self.outline, axis=0)
        if len(self.outline) == 4:
            return float(width), float(height)
        return (self.area**0.5,) * 2  # round cameras overlap as much as they miss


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
    ew, latitude = np.radians(corners[["ew", "ns"]].to_numpy().T)
    longitude = ew / np.cos(latitude)  # about the field's centre, as ZTF's own tools read the table
    gnomonic = np.tan(longitude), np.tan(latitude) / np.cos(longitude)
    chips = np.degrees(np.transpose(gnomonic)).reshape(64, 4, 2)
    low, high = chips.min(axis=(0, 1)), chips.max(axis=(0, 1))
    return Camera("ztf", chips, rectangle(low[0], high[0], low[1], high[1]))


def lsst_camera() -> Camera:
    """189 sensors of 13.5 arcmin in 21 rafts of nine, idealised as equal squares: 9.5 deg2."""
    side, pitch, raft_pitch = 0.2245, 0.2347, 0.7056
    rafts = [(i, j) for j in range(-2, 3) for i in range(-2, 3) if abs(i * j) < 4]
    sensors = [(i, j) for j in range(-1, 2) for i in range(-1, 2)]
    centres = (np.array(rafts)[:, None] * raft_pitch + np.array(sensors) * pitch).reshape(-1, 1, 2)
    far, near = (n * raft_pitch + pitch + side / 2 for n in (2, 1))
    half = np.array([[far, -near], [far, near], [near, far], [-near, far]])
    return Camera("lsst", centres + rectangle(-1, 1, -1, 1) * side / 2, np.vstack([half, -half]))


def comcam_camera() -> Camera:
    """Rubin's commissioning camera: one raft, like the central one of the 21 in LSSTCam."""
    chips = lsst_camera().chips.reshape(21, 9, 4, 2)[10]
    return Camera("comcam", chips, rectangle(-1, 1, -1, 1) * chips.max())


def ls4_camera() -> Camera:
    """20 deg2 without gaps, under fixed filters: NE i, NW z, SE g, SW i."""
    half = 20**0.5 / 2
    corners = np.array([[0, 0], [-half, 0], [0, -half], [-half, -half]])[:, None]
    bands = ("ls4i", "ls4z", "ls4g", "ls4i")
    outline = rectangle(-half, half, -half, half)
    return Camera("ls4", corners + rectangle(0, half, 0, half), outline, bands)


def plain_camera(name: str, outline: np.ndarray) -> Camera:
    """A camera of one chip."""
    return Camera(name, outline[None], outline)


NAMED_CAMERAS: dict[str, Callable[[], Camera]] = {
    "ztf": ztf_camera,
    "lsst": lsst_camera,
    "comcam": comcam_camera,
    "ls4": ls4_camera,
}
_NUMBER = r"\s*(\d+\.?\d*|\.\d+)\s*"


def get_camera(name: str) -> Camera:
    """A named camera, a rectangle `WIDTHxHEIGHT` in degrees, or `circle:AREA` in deg2."""
    name = name.strip().lower()
    if name in NAMED_CAMERAS:
        return NAMED_CAMERAS[name]()
    outline = np.zeros((4, 2))
    if size := re.fullmatch(f"{_NUMBER}x{_NUMBER}", name):
        outline = rectangle(-0.5, 0.5, -0.5, 0.5) * [float(size[1]), float(size[2])]
    elif circle := re.fullmatch(f"circle:{_NUMBER}", name):
        angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
        outline = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        outline *= np.sqrt(float(circle[1]) / _signed_area(outline))
    if not 0.05 <= np.ptp(outline, axis=0).min() <= np.ptp(outline) <= 60:
        raise EexsimError(
            f"unknown camera {name!r}. Give {', '.join(NAMED_CAMERAS)}, a size such as 3x2 "
            "(0.05 to 60 degrees a side) or an area in deg2 such as circle:9.6."
        )
    return plain_camera(name, outline)
