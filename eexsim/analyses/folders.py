"""Output folders: which command's results one holds, and how results are written into it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from eexsim.config import Config
from eexsim.core.errors import EexsimError
from eexsim.core.outputs import claim_output_folder, to_json, versions, write_json
from eexsim.core.text_tables import write_csv

if TYPE_CHECKING:
    from eexsim.report.page import Page

SUMMARY = "summary.json"

# A file that tells a command's folder. The first counts: `twins` also writes those of `detect`
# and `rate`. A new command needs no entry if its summary.json has the key `command`.
_OWNER_BY_FILE = {
    "campaign.h5": "run",
    "unfinished/provenance.json": "run",
    "truth.csv": "simulate",
    "twins.csv": "twins",
    "detections.csv": "detect",
    "posterior.csv": "rate",
    "forecast.csv": "forecast",
    "nights.csv": "trigger",
    "thresholds.csv": "trigger-efficiency",
    "counts.csv": "magee",
    "noise.toml": "noise",
    "sky.csv": "recovery",
}
_OWNER_BY_SUMMARY_KEY = {"shard": "run", "by_band": "logs inspect"}
_RECORD_TITLES = {
    "settings": "Settings",
    "config": "Configuration",
    "versions": "Versions",
    "checksums": "Checksums",
}


def read_summary(folder: str | Path) -> dict[str, Any]:
    """A folder's summary.json, or nothing if it has none."""
    path = Path(folder) / SUMMARY
    try:
        summary = json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}
    except ValueError as error:
        raise EexsimError(f"{path} is not valid JSON ({error}). Write it again.") from None
    return summary if isinstance(summary, dict) else {}


def _owner(folder: Path) -> str | None:
    for name, command in _OWNER_BY_FILE.items():
        if (folder / name).exists():
            return command
    if not (folder / SUMMARY).exists():
        return None
    summary = read_summary(folder)
    by_key = (command for key, command in _OWNER_BY_SUMMARY_KEY.items() if key in summary)
    return summary.get("command") or next(by_key, "unknown")


def refuse_foreign_results(out: str | Path, command: str) -> None:
    """Not even `--overwrite` lets `command` replace the results of another."""
    if _owner(Path(out)) not in (None, command):
        raise EexsimError(f"{out} holds another command's results. Choose another --out.")


def claim_folder(out: str | Path, command: str, overwrite: bool) -> Path:
    """The folder `out`, created if need be, if `command` may write there."""
    refuse_foreign_results(out, command)
    return claim_output_folder(out, overwrite)


def make_record(config: Config, checksums: Mapping[str, Any]) -> dict[str, Any]:
    """The end of a summary.json."""
    resolved = config.model_dump(mode="json")
    return {"config": resolved, "seed": config.seed, "versions": versions(), "checksums": checksums}


def write_results(
    folder: Path, tables: Mapping[str, pd.DataFrame], summary: Mapping[str, Any], page: Page
) -> None:
    """NAME.csv for each table, summary.json, and report.html, which ends with the record."""
    for name, table in tables.items():
        path = folder / f"{name}.csv"
        path.parent.mkdir(exist_ok=True)
        write_csv(table, path)
    write_json(summary, folder / SUMMARY)
    record = {title: summary[key] for key, title in _RECORD_TITLES.items() if summary.get(key)}
    if record:
        page.section("Record")
    for title, values in record.items():
        page.details(title, to_json(values))
    page.write(folder / "report.html")
