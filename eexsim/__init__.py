"""Measure the intrinsic fraction of Type Ia supernovae with an early flux excess."""

from eexsim._version import __version__

__all__ = ["__version__"]
