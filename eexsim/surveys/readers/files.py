"""Choosing a log's reader by its first bytes and its columns."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.core.outputs import file_checksum
from eexsim.core.tabular import from_astropy, key_of
from eexsim.core.tabular.files import (
    decode,
    index_to_columns,
    memory_guard,
    parse_table,
    read_bytes,
)
from eexsim.data.cache import fingerprint
from eexsim.photometry.bands import LATEST_EDITION
from eexsim.surveys.log import ExposureLog
from eexsim.surveys.readers import columns, simlib, sqlite
from eexsim.surveys.readers.pointings import read_pointings
from eexsim.surveys.readers.quadrants import has_quadrants, read_quadrants
from eexsim.surveys.settings import SurveySettings

_BATCH = 1_000_000


def read_log(
    source: str | Path | Any, settings: SurveySettings | None = None, edition: int = LATEST_EDITION
) -> ExposureLog:
    """The log in a file, a DataFrame or an astropy table.

    The tables include a skysurvey `Survey.data` and a simsurvey `SurveyPlan.pointings`.
    """
    settings = settings or SurveySettings()
    if isinstance(source, str | Path):
        with memory_guard(source):
            log, checksum = _read_file(Path(source), settings, edition), file_checksum(source)
        checksum = fingerprint(checksum, log.checksum) if log.checksum else checksum
        return dataclasses.replace(log, name=Path(source).name, checksum=checksum)
    table = index_to_columns(source) if isinstance(source, pd.DataFrame) else from_astropy(source)
    log = _read_tables(iter([table]), settings, "table", edition)
    arrays = (log.mjd, log.ra, log.dec, log.rotation, log.band, log.depth)
    return dataclasses.replace(log, checksum=fingerprint(*(array.tobytes() for array in arrays)))


def _read_file(path: Path, settings: SurveySettings, edition: int) -> ExposureLog:
    source = str(path)
    try:
        with path.open("rb") as file:
            head = file.read(len(sqlite.MAGIC))
    except OSError as error:
        raise EexsimError(f"{path}: cannot be read ({error.strerror})") from None
    if head == sqlite.MAGIC:
        return _read_tables(iter([sqlite.read_visits(path)]), settings, source, edition)
    if head.startswith(b"PAR1"):
        return _read_tables(_parquet_batches(path), settings, source, edition)
    content = read_bytes(path)
    if simlib.SIGNATURE.search(content[:1_000_000].replace(b"\0", b"")):
        _refuse(settings, ("visits", "angles", "zero_point"), source, "a SIMLIB")
        return simlib.read_simlib(decode(content, source), settings, source)
    table = parse_table(content, source, expect=columns.KNOWN, text=columns.BAND)
    del content
    return _read_tables(iter([table]), settings, source, edition)


def _read_tables(
    batches: Iterator[pd.DataFrame], settings: SurveySettings, source: str, edition: int
) -> ExposureLog:
    first = next(batches, pd.DataFrame())
    if not len(first):
        raise EexsimError(f"{source}: the table has no rows")
    if has_quadrants(first):
        _refuse(settings, ("visits", "angles", "camera", "area"), source, "a ZTF log by quadrant")
        return read_quadrants(itertools.chain([first], batches), settings, source)
    _refuse(settings, ("area",), source, "a log of pointings, whose area is measured")
    rest = list(batches)
    return read_pointings(pd.concat([first, *rest]) if rest else first, settings, source, edition)


def _refuse(settings: SurveySettings, keys: tuple[str, ...], source: str, kind: str) -> None:
    if changed := settings.changed(keys):
        raise EexsimError(f"{source} is {kind}: survey.{changed[0]} does not apply. Remove it.")


def _parquet_batches(path: Path) -> Iterator[pd.DataFrame]:
    """Only the columns that a log can use, a million rows at a time."""
    import pyarrow as pa
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            known, names = {*map(key_of, columns.KNOWN)}, file.schema_arrow.names
            wanted = [name for name in names if key_of(name) in known]
            for batch in file.iter_batches(_BATCH, columns=wanted or names):
                yield batch.to_pandas(ignore_metadata=True, strings_to_categorical=True)
    except (pa.ArrowException, OSError) as error:
        raise EexsimError(f"{path}: a broken Parquet file ({error})") from None
