"""Measure the intrinsic fraction of Type Ia supernovae with an early flux excess.

Everything public is in `eexsim.api`. Its jobs take light curves, a `Config` or other jobs' results,
and each returns a result with `summary()`, `figure()` and `write(folder)`. It is loaded when first
used, so that `--help` is quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from eexsim._version import __version__

if TYPE_CHECKING:
    from eexsim import api

__all__ = ["__version__", "api"]


def __getattr__(name: str) -> Any:
    if name == "api":
        return importlib.import_module("eexsim.api")
    raise AttributeError(f"module 'eexsim' has no attribute {name!r}; see eexsim.api")
