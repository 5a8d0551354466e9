"""IPAC's ZTF Forced Photometry Service (Masci et al. 2023, arXiv:2305.16279).

The PSF fluxes and the position are read. As the service's manual advises, images with a bad
calibration, high noise or poor seeing are dropped.
"""

from __future__ import annotations

import re

import numpy as np

from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.photometry.readers.band_names import read_bands
from eexsim.photometry.readers.curve import Rows, chip_of
from eexsim.photometry.readers.formats.plain import CHIP, CUT, read_times
from eexsim.photometry.readers.scales import zero_points
from eexsim.photometry.readers.sheet import Sheet

NAME = "IPAC forced photometry"
PASSED_OVER = (
    r"index|pid|zp.*|diffmaglim|programid|rfid|forcediffim.*|(d?nearestref|ref).*|procstatus|"
    r"(ncalmatches|clrcoeff|exptime|adpctdif|diffilename|aperturecorr).*"
)
BAD_CALIBRATION = 2**25  # of infobitssci
MAX_PIXEL_NOISE = 25.0  # DN
MAX_SEEING = 4.0  # as in the column sciinpseeing

_POSITION = re.compile(r"Requested input (R\.A|Dec)\. = (\S+)", re.IGNORECASE)


def recognises(sheet: Sheet) -> bool:
    return sheet.has("forcediffimflux", "forcediffimfluxunc")


def translate(sheet: Sheet) -> Rows:
    """PSF-fit difference fluxes, with the service's quality cuts."""
    for axis, value in _POSITION.findall(sheet.preamble):
        sheet.header[axis.lower().replace(".", "")] = value
    scale = magnitude_to_flux(zero_points(sheet, "zpdiff"))
    ccd, qid = (sheet.optional(name, what=CHIP) for name in ("ccdid", "qid"))
    # The service counts quadrants from 0, unlike IRSA's tables.
    from_one = (qid == 4).any() or bool(re.search(r"qid = .*\(1\.\.4\)", sheet.preamble))
    quadrant = 4 * (ccd - 1) + qid - from_one
    rows = Rows(
        mjd=read_times(sheet, "jd", "mjd"),
        band=read_bands(sheet, "filter", survey="ztf"),
        flux=sheet.numbers("forcediffimflux", what="flux, by each row's zero point") * scale,
        fluxerr=sheet.numbers("forcediffimfluxunc", what="flux error") * scale,
        chip=chip_of(sheet.optional("field", what=CHIP), quadrant),
        baseline="raw",
        exact_times=True,
    )
    if sheet.option("quality_cuts"):
        rows.cuts = {
            "bad calibration (infobitssci)": sheet.optional("infobitssci", what=CUT)
            >= BAD_CALIBRATION,
            "noisy image (scisigpix)": sheet.optional("scisigpix", what=CUT) > MAX_PIXEL_NOISE,
            "poor seeing (sciinpseeing)": sheet.optional("sciinpseeing", what=CUT) > MAX_SEEING,
        }
    chi_square = sheet.optional("forcediffimchisq", what="scales the errors, without a baseline")
    if np.isfinite(chi_square).any():  # it should be 1; the median passes over the bright epochs
        rows.error_scale = float(np.sqrt(max(np.nanmedian(chi_square), 1.0)))
    return rows
