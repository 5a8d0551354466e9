"""Plain tables of fluxes or magnitudes, which include sncosmo's and SNANA's.

The Bright Transient Survey's files and ASAS-SN's Sky Patrol are read in this way too. Magnitudes
are used if there is no calibrated flux, and a table that has both must agree within 0.1 mag. A row
that is blank in one such column is read from the next. An offset such as `JD-2450000` may stand in
the time's name, its unit or a comment. HJD and BJD are taken as JD, which is wrong by up to 8
minutes. The filters of follow-up telescopes are taken as Bessell's and SDSS's.
"""

from __future__ import annotations

import numpy as np

from eexsim.core.tabular.times import TIME_OFFSETS, find_times
from eexsim.photometry.lightcurves import NO_CHIP
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.band_names import read_bands
from eexsim.photometry.readers.brightness import read_brightness
from eexsim.photometry.readers.curve import Rows, chip_of
from eexsim.photometry.readers.limits import NO
from eexsim.photometry.readers.sheet import Sheet
from eexsim.photometry.readers.telescopes import read_telescopes

NAME = "a plain table"
# SNANA's, and ZTF's accounts of an image.
PASSED_OVER = r"sim.*|zeropt|zpflux|photprob|detnum|zpdiff|nbad"
CHIP, CUT = "field and quadrant", "quality cut"


def translate(sheet: Sheet, survey: str = "") -> Rows:
    """Any table with a time, a band, and a flux or magnitude with its error."""
    mjd, telescopes = read_times(sheet), read_telescopes(sheet)
    band = read_bands(sheet, survey=survey)
    flux, fluxerr, is_limit, calibrated = read_brightness(sheet, mjd, band)
    if sheet.has("calibrated"):
        codes, cells = sheet.labels("calibrated", what="whether the flux scale is known")
        calibrated = calibrated & np.array([cell.lower() not in NO for cell in cells], bool)[codes]
    rows = Rows(mjd, band, flux, fluxerr, is_limit, _chips(sheet), calibrated=calibrated)
    rows.telescopes = telescopes
    if (name := sheet.find(*aliases.ZERO_POINT) or "") in sheet.meanings:
        rows.cuts["no zero point"] = np.isnan(flux) & ~(np.abs(sheet.numbers(name) - 25) < 25)
    if sheet.has("ignored_by_snana"):
        rows.cuts["in the .IGNORE list"] = sheet.numbers("ignored_by_snana", what="cut") > 0
    return rows


def read_times(sheet: Sheet, *columns: str) -> np.ndarray:
    """MJD, in the system that the table states, else the option's, else by value."""
    cure = f"Say what they are with --time-system: {', '.join(TIME_OFFSETS)}."
    system = sheet.options.time_system
    names = columns or (*sheet.find_all("mjd"), *aliases.TIME)
    times = find_times(sheet.table, names, sheet.source, sheet.attrs, system, cure)
    for name, meaning in times.meanings.items():
        sheet.column(name, what=meaning)
        if meaning.lower().replace(" ", "") == f"time,{system}":
            sheet.used.add("time_system")
    sheet.notes += filter(None, [times.caveat])
    return times.mjd


def _chips(sheet: Sheet) -> np.ndarray | int:
    if sheet.has("chip"):
        chip = sheet.numbers("chip", what=CHIP)
        return np.where((chip >= 0) & (chip < 2**31), chip, NO_CHIP).astype(np.int32)
    if sheet.has("fcqfid"):  # the Bright Transient Survey's: field, CCD, quadrant and filter
        field, rest = np.divmod(sheet.numbers("fcqfid", what=CHIP), 10_000)
        return chip_of(field, quadrant_of(rest // 100, rest // 10 % 10))
    name = sheet.find("field_id", "field")
    if not name or not np.isfinite(sheet.numbers(name)).any():
        return NO_CHIP
    if sheet.has("ccdid", "qid") and not sheet.has("rcid"):
        quadrant = quadrant_of(*(sheet.numbers(x, what=CHIP) for x in ("ccdid", "qid")))
    else:
        quadrant = sheet.optional("rcid", "ccd", "ccdid", what=CHIP)
    return chip_of(sheet.numbers(name, what=CHIP), quadrant)


def quadrant_of(ccd: np.ndarray, qid: np.ndarray) -> np.ndarray:
    """ZTF's `rcid`. Most of its products count a CCD's quadrants from 1, and some from 0."""
    return 4 * (ccd - 1) + qid - (0 if (qid == 0).any() else 1)
