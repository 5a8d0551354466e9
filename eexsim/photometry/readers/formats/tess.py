"""The TESS light curves of Fausnaugh et al. (2023): the journal's `CRate`, scaled by `Tmag`."""

from __future__ import annotations

import numpy as np

from eexsim.core.tabular.times import TIME_OFFSETS
from eexsim.photometry.bands import ab_minus_vega
from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.photometry.readers.band_names import every_row_in
from eexsim.photometry.readers.curve import Rows
from eexsim.photometry.readers.scales import arbitrary_scale
from eexsim.photometry.readers.sheet import Sheet

NAME = "Fausnaugh's TESS light curve"


def recognises(sheet: Sheet) -> bool:
    return sheet.has("bjd", "crate", "e_crate")


def translate(sheet: Sheet) -> Rows:
    """Count rates, at the zero point that `Tmag` implies: it differs between files by factors of 3.

    `t` counts from the authors' own fitted first light, and is not used.
    """
    time = sheet.numbers("bjd", what="time, BJD - 2457000")
    mjd = time + np.where(time > 2e6, TIME_OFFSETS["jd"], TIME_OFFSETS["btjd"])
    rate = sheet.numbers("crate", what="flux, counts/s")
    error = sheet.numbers("e_crate", what="flux error, counts/s")
    zp = sheet.optional("tmag", what="gives the zero point, Vega") + 2.5 * np.log10(rate)
    zp = zp[np.isfinite(zp) & (rate > 3 * error)]  # fainter rows hold a limit in Tmag
    if len(zp):
        scale = float(magnitude_to_flux(np.median(zp) + ab_minus_vega("tess")))
    else:
        scale = float(arbitrary_scale(sheet, sheet.find("crate") or "").factor)
    band = every_row_in(sheet, "tess")
    return Rows(mjd, band, rate * scale, error * scale, calibrated=bool(len(zp)))
