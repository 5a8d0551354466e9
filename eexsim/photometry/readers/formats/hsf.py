"""Hawai'i Supernova Flows DR1 (Do et al.): its photometry files and its list of targets.

ATLAS's c and o are forced photometry, while ZTF and ASAS-SN list only detections. WFCAM's J is
dropped.
"""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError, Routine
from eexsim.core.tabular.files import decode, read_bytes
from eexsim.photometry.bands import band_names
from eexsim.photometry.lightcurves import NO_CHIP, magnitude_to_flux
from eexsim.photometry.readers.curve import NO_BAND, Rows
from eexsim.photometry.readers.facts import fact_values
from eexsim.photometry.readers.formats import atlas, plain
from eexsim.photometry.readers.sheet import Sheet

NAME = "Hawai'i Supernova Flows"
TARGETS = "targets.dat"
PASSED_OVER = "mag|zpsys"

_COLUMNS = ["mjd", "bandpass", "flux", "fluxerr", "mag", "magerr", "zp", "zpsys"]
_CHANNELS = {
    "c": ("atlasc", "ATLAS"),
    "o": ("atlaso", "ATLAS"),
    "ztfg": ("ztfg", "ZTF"),
    "ztfr": ("ztfr", "ZTF"),
    "g": ("sdssg", "ASAS-SN"),
    **dict.fromkeys(("J_0D", "J_1D3", "J_2D"), ("", "WFCAM")),
}
_HEADER = b"TNS_name classification RA Dec MW_EBV gal_PGC gal_RA gal_Dec z_hel z_cmb z_flag"
_NUMBER = r"-?\d[\d.e-]*"
# Types hold spaces, and a target without a host lacks the last six cells and the line's end.
_TARGET = re.compile(
    rf"(?<!\S)(\S+) (\S+(?: [A-Za-z]\S*)*) ({_NUMBER}) ({_NUMBER}) ({_NUMBER})"
    rf"(?: (?:\d+|None)(?: (?:{_NUMBER}|None)){{2}} ({_NUMBER}|None) \S+ (\S+))?"
)


def recognises(sheet: Sheet) -> bool:
    if list(sheet.table) != _COLUMNS:
        return False
    labels = set(sheet.labels("bandpass")[1])
    mapped = {pair.split("=")[0].strip() for pair in sheet.options.band_map.split(",")}
    return labels <= set(_CHANNELS) - mapped and labels != {"g"}


def translate(sheet: Sheet) -> Rows:
    """Nightly fluxes. Only ATLAS's are forced; ZTF's and ASAS-SN's are detections."""
    codes, labels = sheet.labels("bandpass", what="band and telescope; g is ASAS-SN's")
    bands, telescopes = ([_CHANNELS[label][k] for label in labels] for k in (0, 1))
    band = np.array([band_names().index(x) if x else NO_BAND for x in bands], np.int16)[codes]
    if "WFCAM" in telescopes:
        sheet.notes.append(Routine("WFCAM's J was dropped, as eexsim has no near-infrared band"))
    telescope, names = pd.factorize(np.array(telescopes, object)[codes])
    mjd = plain.read_times(sheet, "mjd")
    scale = magnitude_to_flux(sheet.numbers("zp", what="zero point, AB"))
    return Rows(
        mjd=mjd,
        band=band,
        flux=scale * sheet.numbers("flux", what="flux"),
        fluxerr=scale * sheet.numbers("fluxerr", what="flux error"),
        chip=np.where(names[telescope] == "ATLAS", atlas.template_of(mjd), NO_CHIP),
        telescopes=(telescope, list(names)),
    )


def is_targets(path: Path) -> bool:
    """Whether this is the release's list of all that it observed."""
    return path.name == TARGETS and path.is_file() and read_bytes(path).startswith(_HEADER)


def read_targets(path: Path) -> pd.DataFrame:
    """The list as a catalogue, in which a photometric redshift is `z_phot`."""
    found = _TARGET.findall(decode(read_bytes(path)[len(_HEADER) :], str(path)))
    table = pd.DataFrame(found, columns=["name", "type", "ra", "dec", "mwebv", "z", "z_flag"])
    table = table[table["name"].str.fullmatch(r"\d\d[a-zA-Z]{1,4}")]  # the rest are calibrators
    if table.empty:
        raise EexsimError(f"{path}: no supernova is listed")
    z = pd.Series(fact_values("z", table["z"]), table.index)
    is_photometric = table["z_flag"].isin(["p", "pu"])
    return table.assign(
        iau_name="20" + table["name"], z=z.mask(is_photometric), z_phot=z.where(is_photometric)
    ).reset_index(drop=True)
