"""Errors, settings, cosmology and output files: what every other package needs."""
