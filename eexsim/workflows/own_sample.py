"""What the jobs that start from users' light curves share: reading, the record, the folder."""

from __future__ import annotations

import html
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from eexsim.campaign.config import Config
from eexsim.core.errors import EexsimError
from eexsim.core.outputs import claim_output_folder, file_checksum, to_json, versions, write_json
from eexsim.core.text_tables import write_csv
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.readers import input_files, read_lightcurves

if TYPE_CHECKING:
    from eexsim.report.page import Page


def read_sample(
    sources: Any, catalog: Any, z: float | None, config: Config
) -> tuple[LightCurves, dict[str, str]]:
    """The light curves, and the checksum of every file behind them."""
    if isinstance(sources, LightCurves):
        if catalog is None and z is None:
            return sources, {}
        sources = sources.to_frame()
    lightcurves = read_lightcurves(sources, catalog, z, config.input)
    return lightcurves, {str(path): file_checksum(path) for path in input_files(sources, catalog)}


def make_record(config: Config, checksums: Mapping[str, Any]) -> dict[str, Any]:
    """The end of a summary.json."""
    resolved = config.model_dump(mode="json")
    return {"config": resolved, "seed": config.seed, "versions": versions(), "checksums": checksums}


def claim_folder(out: str | Path | None, overwrite: bool, own_file: str) -> Path | None:
    """The output folder, if any. Only results with `own_file`, this job's, may be overwritten."""
    if out is None:
        return None
    if (Path(out) / "summary.json").exists() and not (Path(out) / own_file).exists():
        raise EexsimError(f"{out} holds another command's results. Choose another --out.")
    return claim_output_folder(out, overwrite)


def write_results(
    folder: Path, tables: Mapping[str, pd.DataFrame], summary: dict[str, Any], page: Page
) -> None:
    """NAME.csv for each table, summary.json and report.html."""
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    write_json(summary, folder / "summary.json")
    page.section("Record")
    page.details("Configuration", to_json(summary["config"]))
    page.details("Versions", to_json(summary["versions"]))
    page.write(folder / "report.html")


def as_html(result: object) -> str:
    """A result's printed form, for notebooks."""
    return f"<pre>{html.escape(str(result))}</pre>"
