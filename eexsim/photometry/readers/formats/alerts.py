"""ZTF's alerts as the brokers serve them: Fink, ALeRCE and Lasair."""

from __future__ import annotations

import numpy as np

from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.photometry.readers.band_names import read_bands
from eexsim.photometry.readers.curve import Rows
from eexsim.photometry.readers.formats import plain
from eexsim.photometry.readers.limits import limit_sigmas
from eexsim.photometry.readers.scales import FLUX_PER_MAGNITUDE
from eexsim.photometry.readers.sheet import Sheet

NAME = "ZTF alerts"


def recognises(sheet: Sheet) -> bool:
    return sheet.has("fid", "magpsf", "sigmapsf") or sheet.has(
        "unforced_mag", "unforced_mag_status"
    )


def translate(sheet: Sheet) -> Rows:
    """An exposure can be in several alerts, and counts once."""
    rows = _lasair(sheet) if sheet.has("unforced_mag") else plain.translate(sheet, survey="ztf")
    rows.exact_times = bool((rows.mjd * 1e3 % 1 > 1e-3).any())  # unless they were rounded
    return rows


def _lasair(sheet: Sheet) -> Rows:
    """The forced flux where there is one, else the alert's magnitude or limit."""
    mjd, band = plain.read_times(sheet), read_bands(sheet, survey="ztf")
    flux = sheet.optional("forced_ujy", what="flux, uJy")
    fluxerr = sheet.optional("forced_ujy_error", what="flux error, uJy")
    alert = magnitude_to_flux(sheet.numbers("unforced_mag", what="magnitude, AB, if not forced"))
    error = sheet.numbers("unforced_mag_error", what="magnitude error, mag")
    codes, cells = sheet.labels("unforced_mag_status", what="sign, or upper limit")
    status = np.array(cells, object)[codes]
    forced = np.isfinite(flux) & (fluxerr > 0)
    is_limit = ~forced & (status == "limit")
    error = np.where(is_limit, 1 / limit_sigmas(sheet), FLUX_PER_MAGNITUDE * error)
    sign = np.select([is_limit, status == "negative"], [0, -1], 1)
    flux, fluxerr = np.where(forced, flux, sign * alert), np.where(forced, fluxerr, error * alert)
    return Rows(mjd, band, flux, fluxerr, is_limit)
