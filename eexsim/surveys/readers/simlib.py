"""SNANA's SIMLIB: sight lines, each with its own observations."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.tabular.reading import Reading
from eexsim.photometry.readers.telescopes import SURVEYS
from eexsim.surveys.camera import plain_camera, rectangle
from eexsim.surveys.filters import band_of
from eexsim.surveys.log import ExposureLog
from eexsim.surveys.readers.columns import Dropped
from eexsim.surveys.settings import SurveySettings

SIGNATURE = re.compile(rb"^\s*(BEGIN LIBGEN|LIBID:)", re.MULTILINE)

_KEY = re.compile(r"\b([A-Z_]+):\s*(\S+)")
_NUMBERS = ("mjd", "gain", "read_noise", "sky", "psf1", "psf2", "ratio", "zp")
_PSF_UNITS = ("PIXEL_SIGMA", "ARCSEC_FWHM", "NEA_PIXEL", "NEA_ARCSECSQ")
_SIGMA_PER_FWHM = 1 / 2.35482
_BEAM = 1e-4  # degrees: a sight line's width, and the step that parts those at one position


def read_simlib(text: str, settings: SurveySettings, source: str) -> ExposureLog:
    """Each LIBID is one sight line. Template noise and ZPTERR are not used."""
    table, header = _observations(text, source)
    depth = _depth(table, header, source)
    dropped = Dropped(source)
    faults = {
        "without a time": ~table["mjd"].between(15_000, 100_000).to_numpy(),
        "without a position": ~(table["ra"].notna() & table["dec"].between(-90, 90)).to_numpy(),
        "without a depth between 5 and 35 mag": ~((depth > 5) & (depth < 35)),
    }
    kept = dropped.keep(table, faults)
    warnings = dropped.report()
    table = table[kept]

    survey = header.get("SURVEY", "").lower()
    named = re.split(r"[_(-]", survey)[0]
    instrument = settings.camera or SURVEYS.get(named, named.removesuffix("md"))
    instrument = SURVEYS.get(instrument, instrument)
    codes, labels = pd.factorize(table["filter"])
    names = [band_of(settings.band_names.get(k, k), instrument, source) for k in labels]
    bands = tuple(dict.fromkeys(names))
    area = settings.area or _number(header.get("SOLID_ANGLE")) * np.degrees(1) ** 2
    if not area > 0:
        area = np.nan
        warnings.append(f"{source} gives no SOLID_ANGLE: counts per year need survey.area.")
    ra, dec = (np.round(table[k].to_numpy() / (10 * _BEAM)) * 10 * _BEAM for k in ("ra", "dec"))
    twin = table["entry"].groupby([ra, dec]).rank(method="dense").to_numpy() - 1
    meanings = {
        "MJD": "time, MJD",
        "FILTER": f"band: {', '.join(bands)}",
        "PSF": f"gives the depth, in {header.get('PSF_UNIT', 'PIXEL_SIGMA')}",
        "SKYSIG": f"gives the depth, in {header.get('SKYSIG_UNIT', 'ADU_PER_SQPIXEL')}",
        "GAIN, NOISE, ZPT": "give the depth",
    }
    return ExposureLog(
        name=source,
        camera=plain_camera("sight line", rectangle(-1, 1, -1, 1) * _BEAM / 4),
        mjd=table["mjd"].to_numpy(),
        ra=ra % 360,
        dec=dec - np.where(dec > 0, 1, -1) * twin * _BEAM * 1.0001,
        rotation=np.zeros(len(table)),
        band=np.array([bands.index(name) for name in names], np.int16)[codes, None],
        depth=depth[kept, None],
        bands=bands,
        format="SNANA SIMLIB",
        reading=Reading.of(source, "an SNANA SIMLIB", ["ZPTERR", "MAG"], meanings).describe(),
        warnings=tuple(warnings),
        sampled_area=float(area),
    )


def _number(text: str | None) -> float:
    try:
        return float(text or "nan")
    except ValueError:
        return np.nan


def _observations(text: str, source: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """The `S:` lines with their entries' keys, and the keys above the first entry."""
    header: dict[str, str] = {}
    entries: list[dict[str, str]] = []
    rows, malformed = [], []
    for number, line in enumerate(text.splitlines(), 1):
        line = line.partition("#")[0].strip()
        if line.startswith("END_OF_SIMLIB"):
            break
        if line.startswith("S:") and entries:
            cells = line[2:].split()
            if header.get("PSF_UNIT", "").startswith("NEA_"):
                cells[7:7] = ["0", "0"]
            if len(cells) < 10:
                malformed.append(number)
            else:
                rows.append((len(entries) - 1, cells[2], *map(_number, (cells[0], *cells[3:10]))))
            continue
        if line.startswith("LIBID:"):
            entries.append(dict(header))
        (entries[-1] if entries else header).update(_KEY.findall(line))
    if not rows:
        raise EexsimError(
            f"{source}: a SIMLIB without observations. Under each LIBID they read "
            "S: MJD ID FILTER GAIN NOISE SKYSIG PSF1 PSF2 RATIO ZPT ZPTERR MAG."
        )
    table = pd.DataFrame(rows, columns=["entry", "filter", *_NUMBERS])
    for column, keys in {"ra": ["RA"], "dec": ["DEC", "DECL"], "pixel": ["PIXSIZE"]}.items():
        values = [_number(next((e[k] for k in keys if k in e), None)) for e in entries]
        table[column] = np.array(values)[table["entry"]]
    table.attrs["malformed"] = tuple(malformed)
    return table, header


def _depth(table: pd.DataFrame, header: dict[str, str], source: str) -> np.ndarray:
    """ZPT - 2.5 log10(5 sigma), with sigma^2 = noise-equivalent area (NEA) x pixel variance.

    For a PSF of two Gaussians with flux shares w, 1/NEA = sum of w_i w_j / 2 pi (s_i^2 + s_j^2).
    """
    psf_unit, sky_unit = header.get("PSF_UNIT", "PIXEL_SIGMA"), header.get("SKYSIG_UNIT", "")
    if psf_unit not in _PSF_UNITS:
        raise EexsimError(f"{source}: PSF_UNIT must be one of {', '.join(_PSF_UNITS)}")
    if sky_unit not in ("", "ADU_PER_SQPIXEL", "ADU_PER_SQARCSEC"):
        raise EexsimError(f"{source}: SKYSIG_UNIT must be ADU_PER_SQPIXEL or ADU_PER_SQARCSEC")
    scale = _SIGMA_PER_FWHM / table["pixel"] if psf_unit == "ARCSEC_FWHM" else 1.0
    core, wing = (table["psf1"] * scale) ** 2, (table["psf2"] * scale) ** 2
    share = table["ratio"] * wing / (core + table["ratio"] * wing)
    overlap = (1 - share) ** 2 / (2 * core) + 2 * share * (1 - share) / (core + wing)
    area = 2 * np.pi / (overlap + (share**2 / (2 * wing)).fillna(0))
    if psf_unit.startswith("NEA_"):
        area = table["psf1"] / (table["pixel"] ** 2 if psf_unit == "NEA_ARCSECSQ" else 1.0)
    sky = table["sky"] * (table["pixel"] if sky_unit == "ADU_PER_SQARCSEC" else 1.0)
    variance = area * (sky**2 + (table["read_noise"] / table["gain"]) ** 2)
    return (table["zp"] - 1.25 * np.log10(25 * variance.where(variance > 0))).to_numpy()
