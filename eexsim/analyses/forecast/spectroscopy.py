"""Limits on which supernovae get a type and a redshift."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.settings import ForecastSettings
from eexsim.photometry.lightcurves import LightCurves, magnitude_to_flux


def peak_flux(curves: LightCurves) -> np.ndarray:
    """The brightest exposure at 5 sigma or more; 0 without one."""
    peak = np.zeros(len(curves))
    np.maximum.at(peak, curves.owner, curves.flux * (curves.flux >= 5 * curves.fluxerr))
    return peak


def apply_typing(table: pd.DataFrame, settings: ForecastSettings) -> pd.DataFrame:
    """Supernovae without a type are still detected, but neither searched nor in the census."""
    if settings.typing_magnitude is None and settings.typed_per_year is None:
        return table
    peak = table["peak_flux"].to_numpy()
    typed = peak >= magnitude_to_flux(settings.typing_magnitude or 40.0)
    if settings.typed_per_year is not None:
        order = np.argsort(-peak, kind="stable")
        typed[order[table["per_year"].to_numpy()[order].cumsum() > settings.typed_per_year]] = False
    if (flag := f"flag_{settings.method}") not in table:  # the census's mocks
        return table.assign(stands_for=table["stands_for"] * typed)
    status = table["status"].astype(object).where(typed, "untyped")
    return table.assign(status=status, **{flag: table[flag] & typed})
