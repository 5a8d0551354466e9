"""One camera's exposures, whatever they were read or planned from."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from eexsim.surveys.camera import Camera
from eexsim.surveys.plan_settings import Plan

PER_EXPOSURE = ("mjd", "ra", "dec", "rotation", "band", "depth")


@dataclass(frozen=True, eq=False)
class ExposureLog:
    """Exposures as parallel arrays. Angles are in degrees, and depths are 5-sigma AB magnitudes.

    `rotation` is the position angle of the camera's y axis, east of north. `band` and `depth`
    have one column, or one per chip; `band` indexes `bands`, and a NaN depth is a chip without
    data. `corrections` are the measured depth offsets by band, which are not applied here.
    `sampled_area` is set, in deg2, where the pointings are only sight lines that sample an area.
    `reading` tells what became of a file's columns.
    """

    name: str
    camera: Camera
    mjd: np.ndarray
    ra: np.ndarray
    dec: np.ndarray
    rotation: np.ndarray
    band: np.ndarray
    depth: np.ndarray
    bands: tuple[str, ...]
    format: str = "table"
    checksum: str = ""
    corrections: Mapping[str, float] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    sampled_area: float | None = None
    plan: Plan | None = None
    reading: str = ""

    def __len__(self) -> int:
        return len(self.mjd)

    def select(self, rows: np.ndarray) -> ExposureLog:
        """The exposures that a mask or index array picks."""
        return dataclasses.replace(self, **{k: getattr(self, k)[rows] for k in PER_EXPOSURE})
