"""Search users' light curves for early excesses, from files to a report."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from eexsim.analyses.search import MAX_FIGURES, statistics, summary, wording
from eexsim.analyses.search.searched import SearchedSample
from eexsim.analyses.search.unfitted import obstacles_to_fit
from eexsim.analyses.search.warnings import find_troubles, sample_warnings
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.errors import EexsimError, Invalidating, first_few
from eexsim.detect.pipeline import Explanation, Pipeline
from eexsim.detect.table import is_flagged
from eexsim.marks import Marks, read_marks
from eexsim.photometry.bands import band_checksums
from eexsim.photometry.lightcurves import LightCurves
from eexsim.results import Job, Out, Outputs, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from eexsim.report.page import Page


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Detections(SearchedSample, Result):
    """The result of `detect`.

    Attributes:
        table: One row per input supernova: the pipeline's columns, then the catalogue's.
        tables: The sample's statistics, by the names of their files under `tables/`.
        checksums: Of the models, the bands and every input file.
        troubles: The reasons for doubt, each with the rows that it concerns.
        marks: Those that were given. The rejected supernovae are in `table`, but not in `tables`.
    """

    checksums: dict[str, Any]
    max_figures: int = MAX_FIGURES
    figures: tuple[str, ...] = ()
    jobs: int | None = None

    def __repr__(self) -> str:
        best = is_flagged(self.table, "best").sum()
        return f"{len(self)} read, {len(self.analysis.analysed)} analysed, {best} with flag_best"

    def answer(self) -> str:
        settings = self.config.detector
        if len(self) == 1:
            rejected = " You have rejected it." * self.kept.empty
            return wording.supernova_answer(self.table.iloc[0], settings) + rejected
        return wording.sample_answer(self.table, self.kept, settings)

    def details(self) -> str:
        return summary.as_text(summary.overview(self.table, self.tables, self.config.detector))

    def _details_html(self) -> str:
        return summary.as_html(summary.overview(self.table, self.tables, self.config.detector))

    def figure(self, name: str | None = None) -> Figure:
        """A light curve with every method's fit and pulls; with no name, the sample's overview."""
        from eexsim.analyses.search.lightcurve import lightcurve_figure
        from eexsim.analyses.search.sample_figures import overview_figure

        names = list(self.table["name"])
        if name is None and len(names) == 1:
            name = names[0]
        if name is None:
            return overview_figure(self.kept, self.config.detector.grid_fit.probability)
        if name not in names:
            raise EexsimError(f"give a name from the table, such as {names[0]!r}, not {name!r}")
        return lightcurve_figure(Explanation(self.analysis, names.index(name)))

    def findings(self) -> dict[str, Any]:
        return {
            "n_supernovae": len(self),
            "n_analysed": len(self.analysis.analysed),
            "n_judged": statistics.is_judged(self.table, self.config.detector.min_methods).sum(),
            "status": self.table["status"].value_counts(sort=False).to_dict(),
            "methods": self.tables["methods"].set_index("method").to_dict("index"),
            **self.marks.findings(),
        }

    def outputs(self) -> Outputs:
        tables = {f"tables/{name}.csv": table for name, table in self.tables.items()}
        return {"detections.csv": self.table, **tables}

    def page(self) -> Page:
        from eexsim.analyses.search.report import detections_page

        return detections_page(self, self.max_figures, self.figures, self.jobs)

    def write(
        self, folder: str | Path, max_figures: int | None = None, *, overwrite: bool = True
    ) -> Path:
        """As for any `Result`, saving the figures of up to `max_figures` candidates."""
        drawn = self if max_figures is None else replace(self, max_figures=max_figures)
        return Result.write(drawn, folder, overwrite=overwrite)


def detect(
    sources: Any,
    out: Out = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    overwrite: bool = False,
    max_figures: int = MAX_FIGURES,
    figures: str | Iterable[str] = (),
    marks: str | Path | None = None,
    jobs: int | None = None,
) -> Detections:
    """Run the published detectors and the score on real light curves.

    Args:
        sources: Files, folders, tables or a `LightCurves`; or `ztf-dr1` or `ztf-dr2` once fetched.
        out: A folder for the results. Without one, nothing is written.
        catalog: A file or table with `name` and `z`, and optionally `ra, dec, mwebv, subtype, ...`.
        z: The redshift of supernovae that have none.
        config: A preset, a TOML file or a `Config`. `rate` needs that of the campaign.
        overwrite: Replace this command's earlier results in `out`.
        max_figures: How many candidates' light curves are saved under figures/, for papers.
        figures: The names of further supernovae to save there.
        marks: A file of marks from a report. Rejected supernovae leave the sample's tables.
        jobs: Cores to use; by default all. The result does not depend on it.

    Returns:
        `Detections`, whose `table` has a row for every input.

    Example:
        found = api.detect("lightcurves/", catalog="catalog.csv")
        found.table[["name", "status", "flag_best"]]
    """
    config = load_config(config)
    job = Job("detect", out, overwrite, config=config)
    pipeline = Pipeline(config.detector, config.cosmology)
    lightcurves = job.read_sample(sources, catalog, z, jobs)
    figures = _known_names(figures, lightcurves)
    found = search(lightcurves, pipeline, config, read_marks(marks, lightcurves.meta, job))
    found = replace(found, figures=figures, jobs=jobs)
    job.checksums |= found.checksums
    job.warn(*map(Invalidating, config.detector.warnings))  # the count of candidates is then void
    record = {"seed": config.detector.posterior.seed}  # the only one that detection uses
    return job.finish(
        replace(found, checksums=job.checksums, max_figures=max_figures, record=record)
    )


def _known_names(names: str | Iterable[str], lightcurves: LightCurves) -> tuple[str, ...]:
    asked, known = (names,) if isinstance(names, str) else tuple(names), lightcurves.meta["name"]
    if unknown := sorted(set(asked) - set(known)):
        raise EexsimError(
            f"a figure is asked for {first_few(map(repr, unknown))}, but no supernova is named "
            f"so. There are {first_few(known)}"
        )
    return asked


def search(
    lightcurves: LightCurves, pipeline: Pipeline, config: Config, marks: Marks | None = None
) -> Detections:
    """The work of `detect`, for another job: nothing is recorded, and no warning is issued."""
    analysis = pipeline.analyse(lightcurves, diagnostics=True)
    extra = lightcurves.meta.drop(columns=analysis.table.columns, errors="ignore")
    table = pd.concat([analysis.table, extra], axis=1)
    obstacles = pd.Series(obstacles_to_fit(analysis), table.index)
    table["problem"] = table["problem"].mask(obstacles != "", obstacles)
    z_max, troubles = config.population.z_max, find_troubles(lightcurves, analysis)
    marks = marks or Marks()
    rejected = marks.rejects(table)
    kept = table[~rejected]
    return Detections(
        table=marks.label(table),
        tables={
            "selection": statistics.selection_table(table, rejected),
            "methods": statistics.method_table(kept, config.detector.min_methods),
            "windows": statistics.window_table(kept),
            "best_candidates": marks.label(statistics.best_candidates(kept)),
            "subtype_limits": statistics.subtype_limits(kept, z_max),
            "property_tests": statistics.property_tests(kept, z_max),
            "model_parameters": statistics.accepted_parameters(analysis, rejected),
        },
        marks=marks,
        config=config,
        checksums={
            **pipeline.checksums,
            "bands": band_checksums(lightcurves.bands, lightcurves.edition),
        },
        warnings=(
            *lightcurves.warnings,
            *pipeline.warnings,
            *sample_warnings(table, troubles),
            *(
                f"No SALT fit ({first_few(names)}). {text}"
                for text, names in table["name"].groupby(obstacles)
                if text
            ),
        ),
        analysis=analysis,
        troubles=tuple(troubles),
    )
