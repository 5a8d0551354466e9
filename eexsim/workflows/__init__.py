"""Whole jobs, from inputs to output folders: what the commands and the public API call."""
