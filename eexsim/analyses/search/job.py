"""Search users' light curves for early excesses, from files to a report."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from eexsim.analyses.folders import claim_folder, make_record, write_results
from eexsim.analyses.search import statistics
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.errors import EexsimError, issue_warnings
from eexsim.core.notebook import bullet_list
from eexsim.detect.caveats import caveats
from eexsim.detect.pipeline import Analysis, Explanation, Pipeline
from eexsim.detect.table import is_flagged
from eexsim.inputs import read_sample
from eexsim.photometry.bands import band_checksums

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_FIGURES = 200


@dataclass(frozen=True, eq=False, repr=False)
class Detections:
    """The result of `detect`.

    Attributes:
        table: One row per input supernova: the pipeline's columns, then the catalogue's.
        tables: The sample's statistics, by the names of their files under `tables/`.
        checksums: Of the models, the bands and every input file.
    """

    table: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    config: Config
    checksums: dict[str, Any]
    warnings: tuple[str, ...]
    analysis: Analysis

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        best = is_flagged(self.table, "best").sum()
        return f"{len(self)} read, {len(self.analysis.analysed)} analysed, {best} with flag_best"

    def __str__(self) -> str:
        from eexsim.analyses.search.report import plain_summary

        return f"{self!r}\n\n{plain_summary(self.table, self.tables)}"

    def _repr_html_(self) -> str:
        from eexsim.analyses.search.report import html_summary

        summary = html_summary(self.table, self.tables)
        return f"<p><b>{self!r}</b></p>{summary}{bullet_list(self.warnings)}"

    def figure(self, name: str | None = None) -> Figure:
        """A light curve with every method's fit and pulls. A lone supernova needs no name."""
        from eexsim.analyses.search.lightcurve import lightcurve_figure

        names = list(self.table["name"])
        if name is None and len(names) == 1:
            name = names[0]
        if name not in names:
            raise EexsimError(f"give a name from the table, such as {names[0]!r}, not {name!r}")
        return lightcurve_figure(Explanation(self.analysis, names.index(name)))

    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return {
            "n_supernovae": len(self),
            "n_analysed": len(self.analysis.analysed),
            "status": self.table["status"].value_counts(sort=False).to_dict(),
            "methods": self.tables["methods"].set_index("method").to_dict("index"),
            "warnings": self.warnings,
            **make_record(self.config, self.checksums),
            "seed": self.config.detector.posterior.seed,  # the only one that detection uses
        }

    def write(self, folder: Path, max_figures: int = MAX_FIGURES) -> None:
        """Write detections.csv, summary.json, tables/ and report.html into an existing folder."""
        from eexsim.analyses.search.report import detections_page

        z_max = self.config.population.z_max
        page = detections_page(
            self.analysis, self.table, self.tables, self.warnings, z_max, max_figures
        )
        tables = {f"tables/{name}": table for name, table in self.tables.items()}
        write_results(folder, {"detections": self.table, **tables}, self.summary(), page)


def detect(
    sources: Any,
    out: str | Path | None = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    overwrite: bool = False,
    max_figures: int = MAX_FIGURES,
) -> Detections:
    """Run the detectors on real light curves, and write the results if `out` is given.

    Args:
        sources: Files, folders, tables or a `LightCurves`; or `ztf-dr1` or `ztf-dr2` once fetched.
        catalog: A file or table with `name` and `z`, and optionally `ra, dec, mwebv, subtype, ...`.
        z: The redshift of supernovae that have none.
        config: A preset, a TOML file or a `Config`. `rate` needs that of the campaign.
        max_figures: How many candidates the report draws.
    """
    config = load_config(config)
    pipeline = Pipeline(config.detector, config.cosmology)
    lightcurves, inputs = read_sample(sources, catalog, z, config)
    folder = None if out is None else claim_folder(out, "detect", overwrite)
    analysis = pipeline.analyse(lightcurves, diagnostics=True)
    extra = lightcurves.meta.drop(columns=analysis.table.columns, errors="ignore")
    table = pd.concat([analysis.table, extra], axis=1)
    z_max = config.population.z_max
    result = Detections(
        table=table,
        tables={
            "selection": statistics.selection_table(table),
            "methods": statistics.method_table(table),
            "windows": statistics.window_table(table),
            "best_candidates": statistics.best_candidates(table),
            "subtype_limits": statistics.subtype_limits(table, z_max),
            "property_tests": statistics.property_tests(table, z_max),
            "model_parameters": statistics.accepted_parameters(analysis),
        },
        config=config,
        checksums={
            **pipeline.checksums,
            "bands": band_checksums(lightcurves.bands),
            "inputs": inputs,
        },
        warnings=(*lightcurves.warnings, *pipeline.warnings, *caveats(lightcurves, analysis)),
        analysis=analysis,
    )
    issue_warnings(result.warnings)
    if folder is not None:
        result.write(folder, max_figures)
    return result
