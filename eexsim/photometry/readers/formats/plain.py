"""Plain tables of fluxes or magnitudes, which include sncosmo's, SNANA's and eexsim's own."""

from __future__ import annotations

import numpy as np

from eexsim.core.tabular import key_of, to_mjd
from eexsim.core.tabular.columns import TIME_OFFSETS
from eexsim.photometry.lightcurves import NO_CHIP
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.band_names import read_bands
from eexsim.photometry.readers.brightness import read_brightness
from eexsim.photometry.readers.curve import Rows, chip_of
from eexsim.photometry.readers.sheet import Sheet
from eexsim.photometry.writer import COLUMNS

_OFFSET_SYSTEMS = {key_of(system): system for system in TIME_OFFSETS if system not in ("mjd", "jd")}


def translate(sheet: Sheet) -> Rows:
    """Any table with a time, a band, and a flux or magnitude with its error."""
    mjd = read_times(sheet)
    band = read_bands(sheet)
    flux, fluxerr, is_limit, calibrated = read_brightness(sheet, band)
    rows = Rows(mjd, band, flux, fluxerr, is_limit, _chips(sheet), calibrated=calibrated)
    if sheet.has(*COLUMNS):
        rows.baseline = "zero"
    return rows


def read_times(sheet: Sheet, *columns: str) -> np.ndarray:
    """MJD, in the system that the column's name states, else the option's, else by value."""
    column = sheet.column(*(columns or aliases.TIME), what="time")
    stated = (key_of(column.name), sheet.unit(str(column.name)))
    system = next((_OFFSET_SYSTEMS[key] for key in stated if key in _OFFSET_SYSTEMS), None)
    cure = f"Say what they are with --time-system: {', '.join(TIME_OFFSETS)}."
    return to_mjd(column, sheet.source, system or sheet.option("time_system"), cure)


def _chips(sheet: Sheet) -> np.ndarray:
    if sheet.has("chip"):
        chip = sheet.numbers("chip")
        return np.where((chip >= 0) & (chip < 2**31), chip, NO_CHIP).astype(np.int32)
    return chip_of(sheet.optional("field_id", "field"), sheet.optional("rcid", "ccd"))
