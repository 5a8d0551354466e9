"""ZTF's alerts and their forced photometry, as Fink, ALeRCE and Lasair serve them.

Forced photometry is read where there is any, and otherwise `magpsf` and the limits. Fink's
`badquality` rows and failed forced fits are dropped.
"""

from __future__ import annotations

import numpy as np

from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.photometry.readers.band_names import read_bands
from eexsim.photometry.readers.brightness import difference_signs
from eexsim.photometry.readers.curve import Rows
from eexsim.photometry.readers.formats import plain
from eexsim.photometry.readers.formats.nested_json import is_forced
from eexsim.photometry.readers.limits import DEPTH, limit_sigmas
from eexsim.photometry.readers.repeats import is_rounded
from eexsim.photometry.readers.scales import FLUX_PER_MAGNITUDE, zero_points
from eexsim.photometry.readers.sheet import Sheet

NAME = "ZTF alerts"
# Magnitudes in apertures, with the reference's light or of neighbours, and an image's properties.
PASSED_OVER = (
    r"mag(psf)?corr.*|corrected|dubious|stellar|hasstamp|(mag(ap|nr|zp|diff|fromlim|gaia)|dcmag).*|"
    r"s[griz]mag\d|ssmagnr|nbad|programid|tooflag|nneg|ndethist|ncovhist|sgscore\d|diffmaglim|"
    r"zp.*|isdiffpos"
)

_NO_FLUX = -99_999
_NO_MAGNITUDE = 50  # ALeRCE writes 100


def recognises(sheet: Sheet) -> bool:
    if sheet.has("unforced_mag", "unforced_mag_status"):
        return True
    if sheet.has("magpsf", "sigmapsf") and sheet.find("fid", "isdiffpos"):
        return True
    is_brokers = _has_counts(sheet) or _has_signed_magnitudes(sheet) or sheet.has("diffmaglim")
    return is_brokers and sheet.has("fid") and not sheet.has("zpdiff")  # which IPAC's files have


def _has_counts(sheet: Sheet) -> bool:
    return sheet.has("forcediffimflux", "forcediffimfluxunc", "magzpsci")


def _has_signed_magnitudes(sheet: Sheet) -> bool:
    return sheet.has("mag", "e_mag", "isdiffpos")


def translate(sheet: Sheet) -> Rows:
    """An exposure can be in several alerts, and counts once: forced, if it can be."""
    rows = _lasair(sheet) if sheet.has("unforced_mag") else _with_forced(sheet)
    rows.exact_times = not is_rounded(rows.mjd).all()
    return rows


def _with_forced(sheet: Sheet) -> Rows:
    """A forced measurement that failed is no upper limit, though its row has the image's depth."""
    flux, fluxerr, is_given = _forced_fluxes(sheet)
    if sheet.has("magpsf") or not is_given.any():
        sheet.call(mag="magpsf")
        rows = plain.translate(sheet, survey="ztf")
    else:
        depth = magnitude_to_flux(sheet.optional("diffmaglim", what=DEPTH))
        mjd, band = plain.read_times(sheet), read_bands(sheet, survey="ztf")
        rows = Rows(mjd, band, 0 * depth, depth / limit_sigmas(sheet), np.isfinite(depth))
    forced = is_forced(sheet)
    taken = np.isfinite(flux) | ((is_given | forced) & np.isnan(sheet.optional("magpsf")))
    rows.flux, rows.fluxerr = np.where(taken, [flux, fluxerr], [rows.flux, rows.fluxerr])
    rows.is_limit = rows.is_limit & ~taken
    rows.rank = 1 - (forced if forced.any() else taken)
    return rows


def _forced_fluxes(sheet: Sheet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From counts, or from ALeRCE's signed magnitudes, whose errors are huge near zero flux.

    The last array marks the rows that have either, even one that stands for a failure.
    """
    flux = fluxerr = np.full(len(sheet), np.nan)
    is_given = np.zeros(len(sheet), bool)
    if _has_signed_magnitudes(sheet):
        mag = sheet.numbers("mag", what="magnitude, AB")
        size = magnitude_to_flux(np.where(mag < _NO_MAGNITUDE, mag, np.nan))
        flux, is_given = size * difference_signs(sheet), np.isfinite(mag)
        fluxerr = size * FLUX_PER_MAGNITUDE * sheet.numbers("e_mag", what="magnitude error, mag")
    if _has_counts(sheet):
        scale = magnitude_to_flux(zero_points(sheet, "magzpsci"))
        counts = sheet.numbers("forcediffimflux", what="flux, by each row's zero point")
        error = sheet.numbers("forcediffimfluxunc", what="flux error")
        measured = (counts != _NO_FLUX) & np.isfinite(counts * scale)
        flux, fluxerr = np.where(measured, [counts * scale, error * scale], [flux, fluxerr])
        is_given |= np.isfinite(counts)
    return flux, fluxerr, is_given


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
