"""A user's light curves, with the checksums of the files that they came from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from eexsim.config import Config
from eexsim.core.outputs import file_checksum
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.readers import input_files, read_lightcurves


def read_sample(
    sources: Any, catalog: Any, z: float | None, config: Config
) -> tuple[LightCurves, dict[str, str]]:
    """The light curves, and each file's checksum by its path. The arguments are `detect`'s."""
    if isinstance(sources, LightCurves):
        if catalog is None:
            return replace(sources, meta=sources.meta.fillna({} if z is None else {"z": z})), {}
        sources = sources.to_frame(sources=True)
    if isinstance(sources, Iterator):  # such as Path.glob's; it is gone through twice
        sources = list(sources)
    lightcurves = read_lightcurves(sources, catalog, z, config.input)
    return lightcurves, {str(path): file_checksum(path) for path in input_files(sources, catalog)}
