"""Rubin's forced and difference-image sources, also from its brokers, and LS4's in that layout.

`psfDiffFlux` is read, or else `psfFlux`. Failed fits and dipoles are dropped, and so are sources
whose centre is saturated, hit by a cosmic ray or without data.
"""

from __future__ import annotations

import numpy as np

from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.curve import Rows
from eexsim.photometry.readers.formats import plain
from eexsim.photometry.readers.formats.nested_json import is_forced
from eexsim.photometry.readers.quality import cuts_by
from eexsim.photometry.readers.repeats import is_rounded
from eexsim.photometry.readers.sheet import Sheet
from eexsim.photometry.readers.telescopes import read_telescopes, stated_telescope, telescope_of

NAME = "sources in Rubin's layout"
# Other ways to measure the same image, and their flags.
PASSED_OVER = r"psfflux(flag.*)?|(science|template|ap|trail|dipole|forcedpsf|shape).*|isnegative"

_TIMES = ("midpoint_mjd_tai", "exp_midpt_mjd")
_ALERCE_BANDS = dict(zip("612345", "ugrizy", strict=True))
# Those that Rubin's guide to its flags advises for light curves, and cosmic rays.
_BAD = (
    *("invalid_psf_flag", "diff_pixel_flags_nodata_center", "pixel_flags_nodata_center"),
    *("pixel_flags_saturated_center", "pixel_flags_cr_center", "is_dipole"),
)


def recognises(sheet: Sheet) -> bool:
    is_rubin = sheet.find(*_TIMES, "dia_object_id", "dia_source_id", "measurement_id")
    return sheet.has("psf_diff_flux") or bool(is_rubin and sheet.has("psf_flux"))


def translate(sheet: Sheet) -> Rows:
    """`psfDiffFlux` if it is there: a forced source's `psfFlux` includes the host."""
    name = sheet.find("psf_diff_flux", "psf_flux") or ""
    if not (sheet.unit(name) or sheet.find(*aliases.ZERO_POINT)):
        sheet.units[name] = "nJy"
        sheet.used |= {"zp"} if sheet.options.zp == 31.4 else set()
    is_difference = sheet.find(
        "psf_diff_flux", "dia_source_id", "dia_forced_source_id", "science_flux", "in_forced_table"
    )
    if not is_difference:
        sheet.notes.append("psfFlux was read; in a table of forced sources it includes the host")
    if sheet.find("oid", "measurement_id"):
        sheet.spell_out("band", _ALERCE_BANDS)
    rows = plain.translate(sheet, survey=_survey(sheet))
    rows.cuts |= cuts_by(sheet, f"{name}_flag", *_BAD)
    rows.rank, rows.exact_times = 1 - is_forced(sheet), not is_rounded(rows.mjd).all()
    if sheet.has("visit") and np.isfinite(sheet.numbers("visit")).all():
        rows.exposure, rows.exact_times = sheet.labels("visit", what="exposure")[0], True
    return rows


def _survey(sheet: Sheet) -> str:
    """Empty if the table names it. LS4's alerts have a plain `MJD`, a zero point and UUIDs."""
    if stated_telescope(sheet) or any(map(telescope_of, read_telescopes(sheet)[1])):
        return ""
    if sheet.find(*_TIMES, "oid", "measurement_id"):
        return "lsst"
    has_uuids = sheet.has("dia_object_id") and "-" in "".join(sheet.labels("dia_object_id")[1])
    if has_uuids or sheet.has("flux_zero_point"):
        return "ls4"
    return sheet.options.survey if sheet.options.survey in ("ls4", "des") else "lsst"
