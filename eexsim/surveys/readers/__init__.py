"""Observing logs, recognised by their content."""

from eexsim.surveys.readers.files import read_log

__all__ = ["read_log"]
