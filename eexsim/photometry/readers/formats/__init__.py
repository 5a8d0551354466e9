"""One module per format, with `recognises(sheet)` and `translate(sheet)`."""

from __future__ import annotations

import numpy as np

from eexsim.photometry.readers.curve import Curve
from eexsim.photometry.readers.formats import atlas, dr1, dr2, fpbot, fritz, ipac, plain
from eexsim.photometry.readers.sheet import Sheet
from eexsim.photometry.readers.split import split_rows

_FORMATS = (dr2, dr1, ipac, fpbot, fritz, atlas)


def read_sheet(sheet: Sheet) -> list[Curve]:
    """The supernovae of a table, read by the first format that recognises its columns."""
    module = next((module for module in _FORMATS if module.recognises(sheet)), plain)
    with np.errstate(all="ignore"):  # rows that overflow are dropped and counted
        return split_rows(sheet, module.translate(sheet))
