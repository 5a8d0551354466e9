"""Explosion models and SALT templates as spectral time series."""
