"""ZTF forced photometry by fpbot (S. Reusch) and ztflc (M. Rigault)."""

from __future__ import annotations

from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.photometry.readers.band_names import read_bands
from eexsim.photometry.readers.curve import Rows, chip_of
from eexsim.photometry.readers.formats.plain import read_times
from eexsim.photometry.readers.sheet import Sheet


def recognises(sheet: Sheet) -> bool:
    return sheet.has("ampl", "ampl.err", "magzp")


def translate(sheet: Sheet) -> Rows:
    """The fitted amplitudes, which unlike `mag` keep faint and negative values."""
    scale = magnitude_to_flux(sheet.numbers("magzp"))
    return Rows(
        mjd=read_times(sheet, "obsmjd", "obsjd", "mjd"),
        band=read_bands(sheet, "filter", "filterid", survey="ztf"),
        flux=sheet.numbers("ampl") * scale,
        fluxerr=sheet.numbers("ampl.err") * scale,
        chip=chip_of(sheet.optional("fieldid"), sheet.optional("rcid")),
        baseline="raw",
        exact_times=True,
    )
