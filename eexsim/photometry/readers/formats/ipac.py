"""IPAC's ZTF Forced Photometry Service (Masci et al. 2023, arXiv:2305.16279)."""

from __future__ import annotations

import re

import numpy as np

from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.photometry.readers.band_names import read_bands
from eexsim.photometry.readers.curve import Rows, chip_of
from eexsim.photometry.readers.formats.plain import read_times
from eexsim.photometry.readers.sheet import Sheet

BAD_CALIBRATION = 2**25  # of infobitssci
MAX_PIXEL_NOISE = 25.0  # DN
MAX_SEEING = 4.0  # as in the column sciinpseeing

_POSITION = re.compile(r"Requested input (R\.A|Dec)\. = (\S+)", re.IGNORECASE)


def recognises(sheet: Sheet) -> bool:
    return sheet.has("forcediffimflux", "forcediffimfluxunc")


def translate(sheet: Sheet) -> Rows:
    """PSF-fit difference fluxes, with the service's quality cuts and error rescaling."""
    for axis, value in _POSITION.findall(sheet.preamble):
        sheet.header[axis.lower().replace(".", "")] = value
    scale = magnitude_to_flux(sheet.numbers("zpdiff"))
    quadrant = 4 * (sheet.optional("ccdid") - 1) + sheet.optional("qid") - 1
    rows = Rows(
        mjd=read_times(sheet, "jd", "mjd"),
        band=read_bands(sheet, "filter", survey="ztf"),
        flux=sheet.numbers("forcediffimflux") * scale,
        fluxerr=sheet.numbers("forcediffimfluxunc") * scale,
        chip=chip_of(sheet.optional("field"), quadrant),
        baseline="raw",
        exact_times=True,
    )
    if sheet.option("quality_cuts"):
        rows.cuts = {
            "bad calibration (infobitssci)": sheet.optional("infobitssci") >= BAD_CALIBRATION,
            "noisy image (scisigpix)": sheet.optional("scisigpix") > MAX_PIXEL_NOISE,
            "poor seeing (sciinpseeing)": sheet.optional("sciinpseeing") > MAX_SEEING,
        }
    if sheet.option("rescale_errors"):
        _rescale_by_chi_square(rows, sheet.optional("forcediffimchisq"))
    return rows


def _rescale_by_chi_square(rows: Rows, chi_square: np.ndarray) -> None:
    """The PSF fits' reduced chi-square should be 1; the median ignores the bright epochs."""
    good = np.isfinite(chi_square) & ~np.any([*rows.cuts.values()], axis=0)
    for band in set(rows.band[good]):
        typical = np.median(chi_square[good & (rows.band == band)])
        rows.fluxerr[rows.band == band] *= np.sqrt(max(typical, 1.0))
