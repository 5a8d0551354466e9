"""One run of a `subtypes` or `template` command: what it read, its caveats and its folder."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import pandas as pd

from eexsim.analyses.diversity.fitted import FittedSample, fit_sample
from eexsim.analyses.diversity.tables import Result
from eexsim.analyses.folders import claim_folder, read_summary, write_results
from eexsim.config import Config
from eexsim.core.errors import EexsimError, issue_warnings
from eexsim.core.outputs import file_checksum, versions
from eexsim.core.settings import Settings
from eexsim.core.text_tables import read_csv
from eexsim.inputs import read_sample
from eexsim.photometry.readers.catalog import read_catalog

if TYPE_CHECKING:
    from eexsim.report.page import Page

Table: TypeAlias = str | Path | pd.DataFrame
Folder: TypeAlias = str | Path | None
AnyResult = TypeVar("AnyResult", bound=Result)

_OWN_TABLES = ("detections.csv", "fits.csv")


class Job:
    """One command's run: it notes what was read, gathers caveats and writes the folder `out`."""

    def __init__(self, command: str, out: Folder, overwrite: bool) -> None:
        self.command, self.out, self._overwrite = command, out and Path(out), overwrite
        self.config: Config | None = None
        self.checksums: dict[str, Any] = {"inputs": {}}
        self.caveats: list[str] = []
        # Refuse now what would be refused after the work, and leave no empty folder behind.
        if self.out and self.out.is_dir():
            claim_folder(self.out, command, overwrite)

    def note(self, *files: Path) -> None:
        """Record the checksums of input files."""
        self.checksums["inputs"] |= {str(file): file_checksum(file) for file in files}

    def fit(self, sources: Any, catalog: Any, z: float | None, config: Config) -> FittedSample:
        """Read light curves as `detect` does, and fit them."""
        lightcurves, inputs = read_sample(sources, catalog, z, config)
        sample = fit_sample(lightcurves, config.detector, config.cosmology)
        self.config, self.checksums["template"] = config, sample.model.checksum
        self.caveats += lightcurves.warnings
        self.checksums["inputs"] |= inputs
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
        folder = claim_folder(self.out, self.command, self._overwrite)
        record = {
            "settings": settings and settings.model_dump(mode="json"),
            "config": self.config and self.config.model_dump(mode="json"),
            "versions": versions(),
            "checksums": self.checksums,
        }
        summary = {"command": self.command, **findings, "warnings": result.warnings, **record}
        write_results(folder, tables, summary, page(result))
        return result


def source_name(source: Table) -> str:
    """What to call an input in messages."""
    return "the table" if isinstance(source, pd.DataFrame) else str(source)
