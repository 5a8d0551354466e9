"""ZTF SN Ia DR2 light curves (Rigault et al. 2025).

As in the release's `ztfcosmo` package, `flux` and `flux_err` are used as they stand: `flux_offset`
and `err_scale` only record corrections.

Rows with `flag & 31` are dropped. A whole folder also supplies its supernova and host tables.
"""

from __future__ import annotations

import numpy as np

from eexsim.photometry.lightcurves import magnitude_to_flux
from eexsim.photometry.readers.band_names import read_bands
from eexsim.photometry.readers.curve import Rows, chip_of
from eexsim.photometry.readers.formats.plain import CHIP, read_times
from eexsim.photometry.readers.scales import zero_points
from eexsim.photometry.readers.sheet import Sheet

NAME = "ZTF SN Ia DR2"
PASSED_OVER = "flag|mag|magerr|fluxoffset|offsetunc|errscale|inbaseline"


def recognises(sheet: Sheet) -> bool:
    return sheet.has("mjd", "filter", "flux", "flux_err", "zp", "flag", "field_id")


def translate(sheet: Sheet) -> Rows:
    """Fluxes, without the rows whose `flag` has a bit of the mask."""
    scale = magnitude_to_flux(zero_points(sheet, "zp"))
    rows = Rows(
        mjd=read_times(sheet, "mjd"),
        band=read_bands(sheet, "filter", survey="ztf"),
        flux=sheet.numbers("flux", what="flux, by each row's zero point") * scale,
        fluxerr=sheet.numbers("flux_err", what="flux error") * scale,
        chip=chip_of(sheet.numbers("field_id", what=CHIP), sheet.optional("rcid", what=CHIP)),
        baseline="zero" if len(sheet) else "unknown",
    )
    if sheet.option("quality_cuts"):
        flag, mask = sheet.numbers("flag", what="quality cut"), sheet.option("dr2_flag_mask")
        rows.cuts[f"DR2 flag & {mask}"] = np.isnan(flag) | (flag.astype(np.int64) & mask > 0)
    return rows
