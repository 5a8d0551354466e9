"""What the jobs of `subtypes` and `template` read: light curves, catalogues and other results."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from eexsim.analyses.diversity.fitted import FittedSample, fit_sample
from eexsim.analyses.diversity.tables import TableResult
from eexsim.analyses.rate.inputs import check_all_rows, read_detections_table
from eexsim.analyses.search.job import Detections
from eexsim.config import Config
from eexsim.core.cautions import recorded_warnings
from eexsim.core.errors import EexsimError
from eexsim.core.folders import read_summary
from eexsim.core.tabular import read_table
from eexsim.inputs import read_result_table
from eexsim.photometry.readers.catalog import read_catalog
from eexsim.results import Job

Supernovae: TypeAlias = str | Path | pd.DataFrame | Detections | TableResult

_OWN_TABLES = ("detections.csv", "fits.csv")
_OWN_COLUMNS = ["name", "z", "status"]  # with which they begin


def read_and_fit(job: Job, sources: Any, catalog: Any, z: float | None) -> FittedSample:
    """Read light curves as `detect` does, and fit them."""
    config = job.config or Config()
    sample = fit_sample(job.read_sample(sources, catalog, z), config.detector, config.cosmology)
    job.checksums["template"] = sample.model.checksum
    return sample


def read_result(job: Job, folder: str | Path, command: str, name: str) -> tuple[pd.DataFrame, dict]:
    """The table `name` and the summary that `command` wrote. Its warnings become the job's."""
    summary, path = read_summary(folder), Path(folder) / name
    if summary.get("command") != command:
        raise EexsimError(f"{folder} is not the --out folder of `eexsim {command}`")
    table = read_result_table(path, summary.get("n_supernovae"))
    job.note_inputs([path])
    job.warn(*recorded_warnings(summary))
    return table, summary


def read_supernovae(job: Job, source: Supernovae) -> tuple[pd.DataFrame, Config | None]:
    """The table of `detect` or `template fit`, with its configuration; or a catalogue."""
    if isinstance(source, pd.DataFrame):
        return source.reset_index(drop=True), None
    if isinstance(source, Detections | TableResult):
        job.warn(*notes_on_frame(source.warnings))
        recorded = source.record.get("config")
        return source.table, Config.parse(recorded) if recorded else None
    path = _table_in(Path(source))
    job.note_inputs([path])
    if list(read_table(path, expect=_OWN_COLUMNS, text=["name"]).columns[:3]) != _OWN_COLUMNS:
        return _read_catalog(job, path), None
    summary = read_summary(path.parent) if path.name in _OWN_TABLES else {}
    table = read_detections_table(path)
    job.warn(*check_all_rows(path, len(table), summary, as_folder=Path(source).is_dir()))
    job.warn(*notes_on_frame(recorded_warnings(summary)))
    recorded = summary.get("config")
    return table, Config.parse(recorded, str(path.parent)) if recorded else None


def notes_on_frame(warnings: Iterable[str]) -> list[str]:
    """The readers' notes that redshifts are not heliocentric, which a table does not show."""
    return [text for text in warnings if re.search("redshift (is )?in the CMB frame", text)]


def _table_in(path: Path) -> Path:
    if path.is_dir():
        own = [path / name for name in _OWN_TABLES if (path / name).is_file()]
        if not own:
            raise EexsimError(f"{path} holds no {' or '.join(_OWN_TABLES)}. Give a table.")
        return own[0]
    if not path.is_file():
        raise EexsimError(f"{path} does not exist. Give a folder of results or a catalogue.")
    return path


def _read_catalog(job: Job, path: Path) -> pd.DataFrame:
    warnings: list[str] = []
    table = read_catalog(path, warnings)
    job.warn(*warnings)
    plain = {name: name.removeprefix("catalog_") for name in table}
    return table.rename(columns={a: b for a, b in plain.items() if b not in table})


def source_name(source: object) -> str:
    """What to call an input in messages."""
    return str(source) if isinstance(source, str | Path) else "the table"
