"""Large logs are parsed once, and then memory-mapped by every worker."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np

from eexsim.core.outputs import file_checksum
from eexsim.core.tabular.reading import LOG
from eexsim.data.cache import Arrays, cached_arrays, fingerprint
from eexsim.photometry.bands import LATEST_EDITION, band_names
from eexsim.surveys.camera import Camera
from eexsim.surveys.log import PER_EXPOSURE, ExposureLog
from eexsim.surveys.readers.files import read_log
from eexsim.surveys.settings import FILE_KEYS, SurveySettings

_WORTH_CACHING = 5_000_000  # bytes
_PACKAGE = Path(__file__).parents[2]


def read_log_cached(
    path: Path, settings: SurveySettings, edition: int = LATEST_EDITION
) -> ExposureLog:
    """As `read_log`, and it logs how the file was read."""
    log = _read_or_recall(path, settings, edition)
    LOG.info(log.reading)
    return log


def _read_or_recall(path: Path, settings: SurveySettings, edition: int) -> ExposureLog:
    """The key holds the file's content, the settings and the readers' code."""
    if path.stat().st_size < _WORTH_CACHING:
        return read_log(path, settings, edition)
    code = [*_PACKAGE.glob("surveys/**/*.py"), *_PACKAGE.glob("core/tabular/*.py")]
    options = settings.model_dump_json(include={*FILE_KEYS})
    options += f" edition {edition}"
    key = fingerprint(file_checksum(path), str(path), options, *band_names(), code)
    arrays = dict(cached_arrays("log", key, lambda: _pack(read_log(path, settings, edition))))
    values = json.loads(arrays.pop("values").tobytes())
    values = {k: tuple(v) if isinstance(v, list) else v for k, v in values.items()}
    camera = Camera(values.pop("camera"), arrays.pop("chips").copy(), arrays.pop("outline").copy())
    fields: dict[str, Any] = values | arrays
    return ExposureLog(camera=camera, **fields)


def _pack(log: ExposureLog) -> Arrays:
    values = {field.name: getattr(log, field.name) for field in dataclasses.fields(log)}
    arrays = {name: values.pop(name) for name in PER_EXPOSURE}
    text = json.dumps(values | {"camera": log.camera.name}).encode()
    shapes = {"chips": log.camera.chips, "outline": log.camera.outline}
    return {**arrays, **shapes, "values": np.frombuffer(text, np.uint8)}
