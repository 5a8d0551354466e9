"""Photometry exported from Fritz or another SkyPortal, in magnitudes or in fluxes.

Tables from SkyPortal's API need `--set input.limit_sigma=1`, unlike those from its web page.
"""

from __future__ import annotations

import numpy as np

from eexsim.photometry.lightcurves import ZERO_POINT
from eexsim.photometry.readers.curve import Rows
from eexsim.photometry.readers.formats import plain
from eexsim.photometry.readers.limits import limit_sigmas
from eexsim.photometry.readers.sheet import Sheet

NAME = "a SkyPortal export"


def recognises(sheet: Sheet) -> bool:
    has_values = sheet.has("mag", "magerr", "limiting_mag") or sheet.has("flux", "fluxerr")
    return sheet.has("mjd", "filter", "instrument_name") and has_values


def translate(sheet: Sheet) -> Rows:
    """A row without a value is a limit, unless its `snr` shows a measured, negative flux."""
    if sheet.has("flux") and not sheet.has("mag") and sheet.options.zp is None:
        sheet.header.setdefault("zp", ZERO_POINT)
    rows = plain.translate(sheet)
    if sheet.find("flux") in sheet.meanings:
        # The web page writes the whole limiting flux as the error of a row without a flux.
        is_limit = np.isnan(sheet.numbers("flux")) & ~np.asarray(rows.is_limit) & (rows.fluxerr > 0)
        is_limit &= np.isnan(rows.flux)
        if is_limit.any():
            rows.fluxerr = np.where(is_limit, rows.fluxerr / limit_sigmas(sheet), rows.fluxerr)
            rows.flux, rows.is_limit = np.where(is_limit, 0.0, rows.flux), rows.is_limit | is_limit
    snr = sheet.optional("snr", what="gives the flux of rows without a magnitude")
    measured = rows.is_limit & np.isfinite(snr)
    rows.flux = np.where(measured, snr * rows.fluxerr, rows.flux)
    rows.is_limit = rows.is_limit & ~measured
    if sheet.has("origin"):
        codes, origins = sheet.labels("origin", what="forced photometry is preferred to an alert")
        is_forced = ["fp" in origin.lower() or "forced" in origin.lower() for origin in origins]
        rows.rank = 1 - np.array(is_forced, int)[codes]
    rows.exact_times = True
    return rows
