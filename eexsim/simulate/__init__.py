"""Populations of supernovae, observed by a survey with its noise."""
