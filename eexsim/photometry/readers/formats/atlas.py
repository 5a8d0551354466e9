"""The ATLAS forced photometry server's output, also from ATClean and the transient server.

`uJy` is read, and ATClean's `Mask` is not used. As the server's FAQ advises, failed fits, detector
edges, poor PSFs and shallow images are dropped.
"""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from eexsim.photometry.lightcurves import CHIPS_PER_FIELD
from eexsim.photometry.readers.band_names import read_bands
from eexsim.photometry.readers.curve import Rows
from eexsim.photometry.readers.formats.plain import read_times
from eexsim.photometry.readers.sheet import Sheet

NAME = "ATLAS forced photometry"
PASSED_OVER = r"m|dm|mask|mag5sig|err|chin|phi|c\d.*|tmp.*|dujynew"  # also ATClean's

# The ranges that the server's FAQ advises keeping, by reason for dropping the rest.
_GOOD: dict[str, dict[str, tuple[float, float]]] = {
    "near the detector's edge (x, y)": {"x": (100, 10_460), "y": (100, 10_460)},
    "poor PSF (maj, min, apfit)": {"maj": (1.6, 5), "min": (1.6, 5), "apfit": (-1, -0.1)},
    "shallow image (mag5sig, Sky)": {"mag5sig": (17, np.inf), "sky": (17, np.inf)},
}
_HUGE_ERROR = 10_000  # microjansky
_NEW_TEMPLATES = (58_417, 58_882)  # MJD; the flux level steps there, as it does between ZTF fields
_CAMERA = re.compile(r"\d\d(?=[a-z])")  # an exposure's name starts with it, as in 02a57721o0523c


def recognises(sheet: Sheet) -> bool:
    by_server = sheet.has("filter") and bool(sheet.find("expname", "obs", "mag5sig"))
    return sheet.has("mjd", "ujy", "dujy") and (sheet.has("f") or by_server)


def template_of(mjd: np.ndarray) -> np.ndarray:
    """The `chip` of the reference images in use at these times."""
    return CHIPS_PER_FIELD * (1 + np.searchsorted(_NEW_TEMPLATES, mjd))


def translate(sheet: Sheet) -> Rows:
    """Difference fluxes in microjansky; `m` is not used, as it is signed or clipped."""
    mjd = read_times(sheet, "mjd")
    rows = Rows(
        mjd=mjd,
        band=read_bands(sheet, "f", "filter", survey="atlas"),
        flux=sheet.numbers("ujy", what="flux, uJy"),
        fluxerr=sheet.numbers("dujy", what="flux error, uJy"),
        chip=template_of(mjd),
        exact_times=True,
    )
    if sheet.find("obs", "expname"):
        names = sheet.column("obs", "expname", what="exposure and camera").astype(str)
        rows.exposure = pd.factorize(names)[0]
        codes, starts = pd.factorize(names.str[:3], use_na_sentinel=False)
        cameras = [int(x[:2]) if _CAMERA.match(str(x)) else 0 for x in starts]
        rows.chip = rows.chip + np.array(cameras, int)[codes]
    if sheet.option("quality_cuts"):
        rows.cuts["failed fit (err)"] = np.abs(sheet.optional("err", what="quality cut")) > 0
        for reason, ranges in _GOOD.items():
            values = {name: sheet.optional(name, what="quality cut") for name in ranges}
            outside = [
                (values[k] <= low) | (values[k] >= high) for k, (low, high) in ranges.items()
            ]
            rows.cuts[reason] = np.any(outside, axis=0)
        rows.cuts["huge error (duJy)"] = rows.fluxerr >= _HUGE_ERROR
    return rows
