"""Fits of grids of explosion models."""
