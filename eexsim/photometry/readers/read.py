"""`read_lightcurves`: open each source, match the catalogue, settle baselines, assemble."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.progress import progress_bar
from eexsim.core.tabular.files import decode, parse_table, read_bytes
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.assemble import assemble
from eexsim.photometry.readers.catalog import read_catalog
from eexsim.photometry.readers.curve import Curve
from eexsim.photometry.readers.facts import RANGES
from eexsim.photometry.readers.formats import read_sheet, simulators, snana
from eexsim.photometry.readers.options import ReadOptions
from eexsim.photometry.readers.sheet import Sheet
from eexsim.photometry.readers.sources import as_frame, find_inputs
from eexsim.photometry.readers.split import curve_of_file

_DEFAULTS = ReadOptions()
_SNANA_HEADER = 30_000  # bytes


def read_lightcurves(
    sources: Any, catalog: Any = None, z: float | None = None, options: ReadOptions = _DEFAULTS
) -> LightCurves:
    """Read photometry in any supported format, which is recognised by content.

    Args:
        sources: One or a list of: files, folders, `"ztf-dr1"`, `"ztf-dr2"`, DataFrames, astropy
            tables, and simsurvey or skysurvey light curves. None reads `$ZTFCOSMODIR`.
        catalog: A file or table with one row per supernova. By default, a folder's own. Its values
            take precedence over those in the photometry files.
        z: The redshift of the supernovae for which neither the catalogue nor the file gives one.

    Returns:
        Every supernova, in the catalogue's order. One that could not be read has no rows, and the
        cause in `meta.problem`. `meta` also has `source`, `n_dropped`, `dropped` and `calibrated`.
        Caveats are in `warnings`.

    Raises:
        EexsimError: If nothing could be read, or the catalogue is broken.
    """
    if z is not None and not RANGES["z"][0] <= z <= RANGES["z"][1]:
        raise EexsimError(f"--z {z}: a redshift must be above 0 and at most {RANGES['z'][1]:g}")
    inputs = find_inputs(sources, catalog)
    tables = [read_catalog(item, inputs.notes) for item in inputs.catalogs]
    curves: list[Curve] = []
    used: set[str] = set()
    with progress_bar("Reading", len(inputs.photometry), len(inputs.photometry) > 100) as advance:
        for number, item in enumerate(inputs.photometry, 1):
            source = str(item) if isinstance(item, Path) else f"table {number}"
            curves += _read_source(item, source, options, used)
            advance(1)
    if all(curve.problem for curve in curves):
        others = f" None of the other {len(curves) - 1} could be read either." * (len(curves) > 1)
        raise EexsimError(curves[0].problem.rstrip(".") + "." + others)
    notes = inputs.notes + _unused_options(options, used)
    return assemble(
        curves, pd.concat(tables, ignore_index=True) if tables else None, z, options, notes
    )


def _read_source(item: Any, source: str, options: ReadOptions, used: set[str]) -> list[Curve]:
    try:
        table = _open_file(item) if isinstance(item, Path) else _open_object(item, source)
        sheet = Sheet(simulators.complete_saved_table(table), source, options)
        curves = read_sheet(sheet)
    except EexsimError as error:
        unreadable = curve_of_file(source)
        unreadable.problem = str(error)
        return [unreadable]
    used |= sheet.used
    return curves


def _open_file(path: Path) -> pd.DataFrame:
    content, source = read_bytes(path), str(path)
    if b"VARLIST:" in content[:_SNANA_HEADER].replace(b"\0", b"").upper():
        return snana.text_table(decode(content, source), source)
    table = parse_table(content, source, aliases.EXPECTED, aliases.TEXT)
    return snana.fits_table(table, path) if snana.is_head(table) else table


def _open_object(item: Any, source: str) -> pd.DataFrame:
    if isinstance(item, pd.DataFrame):
        return as_frame(item, source)
    if simulators.is_simsurvey(item):
        return simulators.simsurvey_table(item, source)
    if simulators.is_skysurvey(item):
        return simulators.skysurvey_table(item, source)
    return as_frame(item, source)


def _unused_options(options: ReadOptions, used: set[str]) -> list[str]:
    settling = ("band", "survey", "band_map", "zp", "mag_system", "time_system", "limit_sigma")
    return [
        f"input.{name} = {getattr(options, name)} had no effect: no file left that open"
        for name in (*settling, "dr2_flag_mask", "quality_cuts")
        if name not in used and getattr(options, name) != getattr(_DEFAULTS, name)
    ]
