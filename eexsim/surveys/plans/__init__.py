"""Cadence plans: a few lines of TOML turned into a log."""
