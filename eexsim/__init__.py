"""Measure the intrinsic fraction of Type Ia supernovae with an early flux excess.

Start with `from eexsim import api`. This module loads no science, so that `--help` is quick.
"""

from eexsim._version import __version__

__all__ = ["__version__"]
