"""Rubin's forced sources and difference-image sources, whose fluxes are in nanojansky."""

from __future__ import annotations

from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.curve import Rows
from eexsim.photometry.readers.formats import plain
from eexsim.photometry.readers.sheet import Sheet

NAME = "Rubin's sources"


def recognises(sheet: Sheet) -> bool:
    is_rubin = sheet.find("midpoint_mjd_tai", "exp_midpt_mjd", "dia_object_id", "dia_source_id")
    return sheet.has("psf_diff_flux") or bool(is_rubin and sheet.has("psf_flux"))


def translate(sheet: Sheet) -> Rows:
    """`psfDiffFlux` if it is there: a forced source's `psfFlux` includes the host."""
    name = sheet.find("psf_diff_flux", "psf_flux") or ""
    if not (sheet.unit(name) or sheet.find(*aliases.ZERO_POINT)):
        sheet.units[name] = "nJy"
        sheet.used |= {"zp"} if sheet.options.zp == 31.4 else set()
    is_difference = sheet.find(
        "psf_diff_flux", "dia_source_id", "dia_forced_source_id", "science_flux"
    )
    if not is_difference:
        sheet.notes.append("psfFlux was read; in a table of forced sources it includes the host")
    return plain.translate(sheet, survey="lsst")
