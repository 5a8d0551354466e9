"""Where bundled tables, downloaded data sets and derived arrays live."""

from __future__ import annotations

import os
from pathlib import Path

from platformdirs import user_cache_path

_HERE = Path(__file__).parent
BUNDLED = _HERE / "bundled"


def _shipped(name: str) -> Path:
    """A top-level data folder: inside the package in a wheel, beside it in a checkout."""
    return _HERE / name if (_HERE / name).is_dir() else _HERE.parents[1] / name


SURVEY_LOGS = _shipped("survey_logs")
MODEL_GRIDS = _shipped("model_grids")


def data_dir() -> Path:
    """The folder of downloaded data sets. It may be read-only."""
    return Path(os.environ.get("EEXSIM_DATA_DIR") or user_cache_path("eexsim") / "data")


def cache_dir() -> Path:
    """The folder of arrays that eexsim derives and can derive again."""
    return Path(os.environ.get("EEXSIM_CACHE_DIR") or user_cache_path("eexsim") / "derived")
