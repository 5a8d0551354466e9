"""Photometry exported from Fritz (SkyPortal) in magnitudes."""

from __future__ import annotations

import numpy as np

from eexsim.photometry.readers.curve import Rows
from eexsim.photometry.readers.formats import plain
from eexsim.photometry.readers.sheet import Sheet


def recognises(sheet: Sheet) -> bool:
    return sheet.has("mjd", "filter", "mag", "magerr", "limiting_mag", "instrument_name")


def translate(sheet: Sheet) -> Rows:
    """A row without a magnitude is a limit, unless its `snr` shows a measured, negative flux."""
    rows = plain.translate(sheet)
    snr = sheet.optional("snr")
    measured = rows.is_limit & np.isfinite(snr)
    rows.flux = np.where(measured, snr * rows.fluxerr, rows.flux)
    rows.is_limit = rows.is_limit & ~measured
    rows.exact_times = True
    return rows
