"""The ATLAS forced photometry server's output, also as ATClean saves it."""

from __future__ import annotations

import numpy as np

from eexsim.photometry.lightcurves import CHIPS_PER_FIELD
from eexsim.photometry.readers.band_names import read_bands
from eexsim.photometry.readers.curve import Rows
from eexsim.photometry.readers.formats.plain import read_times
from eexsim.photometry.readers.sheet import Sheet

# The ranges that the server's FAQ advises keeping, by reason for dropping the rest.
_GOOD: dict[str, dict[str, tuple[float, float]]] = {
    "near the detector's edge (x, y)": {"x": (100, 10_460), "y": (100, 10_460)},
    "poor PSF (maj, min, apfit)": {"maj": (1.6, 5), "min": (1.6, 5), "apfit": (-1, -0.1)},
    "shallow image (mag5sig, Sky)": {"mag5sig": (17, np.inf), "sky": (17, np.inf)},
    "huge error (duJy)": {"dujy": (-np.inf, 10_000)},
}
_NEW_TEMPLATES = (58_417, 58_882)  # MJD; the flux level steps there, as it does between ZTF fields


def recognises(sheet: Sheet) -> bool:
    return sheet.has("mjd", "ujy", "dujy", "f")


def translate(sheet: Sheet) -> Rows:
    """Difference fluxes in microjansky; `m` is not used, as it is signed or clipped."""
    mjd = read_times(sheet, "mjd")
    rows = Rows(
        mjd=mjd,
        band=read_bands(sheet, "f", survey="atlas"),
        flux=sheet.numbers("ujy"),
        fluxerr=sheet.numbers("dujy"),
        chip=CHIPS_PER_FIELD * (1 + np.searchsorted(_NEW_TEMPLATES, mjd)),
        exact_times=True,
    )
    if sheet.option("quality_cuts"):
        rows.cuts["failed fit (err)"] = np.abs(sheet.optional("err")) > 0
        for reason, ranges in _GOOD.items():
            outside = [_outside(sheet.optional(name), *good) for name, good in ranges.items()]
            rows.cuts[reason] = np.any(outside, axis=0)
    return rows


def _outside(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return (values <= low) | (values >= high)
