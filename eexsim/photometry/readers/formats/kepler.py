"""The Kepler light curves of Olling et al. (2015)."""

from __future__ import annotations

from eexsim.photometry.readers.band_names import every_row_in
from eexsim.photometry.readers.curve import Rows
from eexsim.photometry.readers.formats.plain import read_times
from eexsim.photometry.readers.sheet import Sheet

NAME = "Olling's Kepler light curve"


def recognises(sheet: Sheet) -> bool:
    return sheet.has("kjd", "lc_val-bck", "lc_err")


def translate(sheet: Sheet) -> Rows:
    """Fluxes above the background. The times since explosion and maximum are the authors' fits."""
    return Rows(
        mjd=read_times(sheet, "kjd"),
        band=every_row_in(sheet, "kepler"),
        flux=sheet.numbers("lc_val-bck", what="flux, on an arbitrary scale"),
        fluxerr=sheet.numbers("lc_err", what="flux error"),
        calibrated=False,
    )
