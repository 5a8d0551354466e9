"""Inputs and output folders of the `subtypes` and `template` jobs."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import pandas as pd

from eexsim.campaign.config import Config
from eexsim.campaign.provenance import issue_warnings
from eexsim.campaign.store import STORE_NAME
from eexsim.core.errors import EexsimError
from eexsim.core.outputs import claim_output_folder, file_checksum, to_json, versions, write_json
from eexsim.core.settings import Settings
from eexsim.core.text_tables import read_csv, write_csv
from eexsim.diversity.fitted import FittedSample, fit_sample
from eexsim.diversity.tables import Result, numbers
from eexsim.models.salt import load_salt
from eexsim.photometry.readers.catalog import read_catalog
from eexsim.workflows.detect import _read as read_sample

if TYPE_CHECKING:
    from eexsim.report.page import Page

Table: TypeAlias = str | Path | pd.DataFrame
Folder: TypeAlias = str | Path | None
AnyResult = TypeVar("AnyResult", bound=Result)

_OWN_TABLES = ("detections.csv", "fits.csv")


def read_summary(folder: str | Path) -> dict[str, Any]:
    """A folder's summary.json, or nothing if it has none."""
    path = Path(folder) / "summary.json"
    try:
        summary = json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}
    except ValueError as error:
        raise EexsimError(f"{path} is not valid JSON ({error}). Write it again.") from None
    return summary if isinstance(summary, dict) else {}


class Job:
    """One command's run: it notes what was read, gathers caveats and writes the folder `out`."""

    def __init__(self, command: str, out: Folder, overwrite: bool) -> None:
        self.command, self.out, self._overwrite = command, out and Path(out), overwrite
        self.config: Config | None = None
        self.checksums: dict[str, Any] = {"inputs": {}}
        self.caveats: list[str] = []
        if self.out:
            self._check_folder(self.out)

    def _check_folder(self, out: Path) -> None:
        """Refuse now what would be refused after the work, and leave no empty folder behind."""
        if out.is_dir() and any(out.iterdir()):
            foreign = any((out / name).exists() for name in (STORE_NAME, "summary.json"))
            if foreign and read_summary(out).get("command") != self.command:
                raise EexsimError(f"{out} holds another command's results. Choose another --out.")
            claim_output_folder(out, self._overwrite)

    def note(self, *files: Path) -> None:
        """Record the checksums of input files."""
        self.checksums["inputs"] |= {str(file): file_checksum(file) for file in files}

    def fit(self, sources: Any, catalog: Any, z: float | None, config: Config) -> FittedSample:
        """Read light curves as `detect` does, and fit them."""
        lightcurves, files = read_sample(sources, catalog, z, config)
        sample = fit_sample(lightcurves, config.detector, config.cosmology)
        self.config, self.checksums["template"] = config, sample.model.checksum
        self.caveats += lightcurves.warnings
        self.note(*files)
        return sample

    def read_result(self, folder: str | Path, command: str, name: str) -> tuple[pd.DataFrame, dict]:
        """The table `name` and the summary that `command` wrote to `folder`."""
        summary = read_summary(folder)
        if summary.get("command") != command:
            raise EexsimError(f"{folder} is not the --out folder of `eexsim {command}`")
        table = read_csv(Path(folder) / name)
        self.note(Path(folder) / name)
        return table, summary

    def read_supernovae(self, source: Table) -> tuple[pd.DataFrame, Config | None]:
        """The table of `detect` or `template fit`, with its configuration; or a catalogue."""
        if isinstance(source, pd.DataFrame):
            return source.reset_index(drop=True), None
        path = Path(source)
        if path.is_dir():
            own = [path / name for name in _OWN_TABLES if (path / name).is_file()]
            if not own:
                raise EexsimError(f"{path} holds no {' or '.join(_OWN_TABLES)}. Give a table.")
            path = own[0]
        if not path.is_file():
            raise EexsimError(f"{path} does not exist. Give a folder of results or a catalogue.")
        self.note(path)
        with path.open("rb") as file:
            is_own = file.read(100).removeprefix(b"\xef\xbb\xbf").startswith(b"name,z,status,")
        if not is_own:
            table = read_catalog(path, self.caveats)
            plain = {name: name.removeprefix("catalog_") for name in table}
            return table.rename(columns={a: b for a, b in plain.items() if b not in table}), None
        recorded = read_summary(path.parent).get("config") if path.name in _OWN_TABLES else None
        return read_csv(path), Config.parse(recorded, str(path.parent)) if recorded else None

    def finish(
        self,
        result: AnyResult,
        settings: Settings | None,
        tables: Mapping[str, pd.DataFrame],
        findings: Mapping[str, Any],
        page: Callable[[AnyResult], Page],
    ) -> AnyResult:
        """`result` with the job's caveats, which are issued. With `out`, it is also written."""
        result = replace(result, warnings=tuple(dict.fromkeys([*self.caveats, *result.warnings])))
        issue_warnings(result.warnings)
        if not self.out:
            return result
        folder = claim_output_folder(self.out, self._overwrite)
        for name, table in tables.items():
            write_csv(table, folder / f"{name}.csv")
        record = {
            "settings": settings and settings.model_dump(mode="json"),
            "config": self.config and self.config.model_dump(mode="json"),
            "versions": versions(),
            "checksums": self.checksums,
        }
        summary = {"command": self.command, **findings, "warnings": result.warnings, **record}
        write_json(summary, folder / "summary.json")
        report = page(result)
        report.section("Record")
        for title, values in record.items():
            if values:
                report.details(title.capitalize(), to_json(values))
        report.write(folder / "report.html")
        return result


def with_peak_magnitudes(table: pd.DataFrame, model: str) -> pd.DataFrame:
    """A catalogue of x0, x1 and c with the `peak_mag` that the pipeline would give them."""
    if {"peak_mag", "abs_mag"} <= set(table):  # uncalibrated photometry has no absolute magnitude
        return table.assign(peak_mag=table["peak_mag"].where(table["abs_mag"].notna()))
    if "peak_mag" in table or not {"x0", "x1", "c"} <= set(table):
        return table
    values = (numbers(table, name) for name in ("x0", "x1", "c"))
    return table.assign(peak_mag=load_salt(model).peak_magnitude(*values))


def records(table: pd.DataFrame, key: str) -> dict[str, dict[str, Any]]:
    """A table for JSON, by its column `key`."""
    return table.set_index(key).to_dict("index")


def source_name(source: Table) -> str:
    """What to call an input in messages."""
    return "the table" if isinstance(source, pd.DataFrame) else str(source)
