"""The report of `eexsim detect`: the sample's tables, and every candidate for vetting."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from eexsim.analyses.search import sample_figures as figures
from eexsim.analyses.search import wording
from eexsim.analyses.search.lightcurve import corner_figure, lightcurve_figure
from eexsim.analyses.search.statistics import PROPERTIES, comparison_sample, flagging_methods
from eexsim.detect.cuts.selection import ANALYSED
from eexsim.detect.pipeline import Analysis, Explanation
from eexsim.detect.registry import METHOD_NAMES, OTHER_METHODS, RESIDUAL_METHODS, model_flags_note
from eexsim.detect.table import is_flagged
from eexsim.report.page import Page
from eexsim.report.pictures import Picture, render_many

if TYPE_CHECKING:
    from eexsim.analyses.search.job import Detections

SMALL_SAMPLE = 12  # up to this many supernovae, all are drawn and sample statistics are left out

_CAPTIONS = {
    "windows": "Supernovae flagged with each length of window, and in the red band with the usual "
    "windows.",
    "subtype_limits": "Observed shares at z <= {z_max}: of the candidates, and of those together "
    "with the supernovae that have a DD or CI flag. They are not rates, since nothing is corrected "
    "for missed or invented excesses. The DD and CI flags are not evidence of an excess.",
    "property_tests": "KS tests of the flagged against the other supernovae at z <= {z_max}. "
    "The p-values are not corrected for the number of tests.",
}
_FORMATS = {
    **dict.fromkeys(["excess_peak_share", "lower", "upper_dd", "upper_ci"], ".1%"),
    **dict.fromkeys(["excess_abs_mag", "excess_duration"], ".1f"),
    **dict.fromkeys(["early_colour", "median_candidates", "median_others", "ks"], ".2f"),
    "p_value": ".2g",
    "z": ".4f",
}


def detections_page(found: Detections) -> Page:
    """The report, below its answer and warnings."""
    settings = found.config.detector
    subtitle = f"{settings.salt_fit.model} template, {settings.grid} models"
    page = Page("Early-excess search", subtitle, wording.LABELS)
    _add_candidates(page, found.analysis, found.table, found.max_figures)
    if len(found) > 1:
        _add_selection(page, found)
    if len(found) > SMALL_SAMPLE and len(found.analysis.analysed):
        _add_sample(page, found)
    return page


def _add_selection(page: Page, found: Detections) -> None:
    page.section("Selection")
    page.table(wording.with_names(found.tables["selection"]), "Supernovae removed by each cut.")
    notes = model_flags_note(found.config.detector.methods)
    caption = " ".join(["Analysed supernovae by method.", *notes])
    page.table(wording.with_names(found.tables["methods"]), caption)
    unreadable = found.table[found.table["status"] == "unreadable"]
    if len(unreadable):
        page.table(unreadable.filter(items=["name", "source", "problem"]), "Unreadable input.")


def _add_sample(page: Page, found: Detections) -> None:
    z_max, tables = found.config.population.z_max, found.tables
    page.section("The sample")
    caption = "Time from first detection to maximum, early colour, and excess probabilities."
    threshold = found.config.detector.grid_fit.probability
    page.figure(figures.overview_figure(found.table, threshold), "sample", caption)
    for name, caption in _CAPTIONS.items():
        if len(tables[name]):
            table = wording.with_names(tables[name]).replace({"property": PROPERTIES})
            page.table(table, caption.format(z_max=z_max), _FORMATS)
    if names := list(tables["property_tests"]["property"].unique()):
        figure = figures.property_figure(comparison_sample(found.table, z_max), names)
        caption = "Properties of the flagged supernovae, and of all that enter these tests."
        page.figure(figure, "properties", caption)
    if len(parameters := tables["model_parameters"]):
        caption = "Accepted models: with an excess for flagged supernovae, smooth for the others."
        page.figure(figures.parameter_figure(parameters), "model_parameters", caption)


def _add_candidates(page: Page, analysis: Analysis, detections: pd.DataFrame, limit: int) -> None:
    votes = np.sum([is_flagged(detections, m) for m in (*RESIDUAL_METHODS, *OTHER_METHODS)], axis=0)
    flagged = np.any([is_flagged(detections, method) for method in METHOD_NAMES], axis=0)
    small = len(detections) <= SMALL_SAMPLE
    pulls = detections.filter(items=[f"pull_{method}" for method in RESIDUAL_METHODS])
    order = np.lexsort((-pulls.max(axis=1).fillna(-np.inf).to_numpy(float), -votes))
    order = order[flagged[order] | small]
    listed = detections.iloc[order]

    page.section("Supernovae" if small else "Candidates")
    table = listed.assign(
        methods=flagging_methods(listed, tuple(METHOD_NAMES)) if len(listed) else ""
    )
    columns = ["name", "z", "subtype", "flag_best", "methods", *pulls.columns, "score"]
    sizes = ["excess_peak_share", "excess_abs_mag", "excess_duration", "flag_other_chip"]
    caption = "Click a heading to sort. A pull is the second highest in the method's window."
    caption = " ".join([caption, *model_flags_note(analysis.verdicts)])
    drawn = [row for row in order[:limit] if small or is_flagged(detections, "best")[row]]
    page.table(
        table.filter(items=columns + sizes),
        caption,
        formats=dict.fromkeys([*pulls.columns, "score", "excess_abs_mag", "excess_duration"], ".1f")
        | {"excess_peak_share": ".1%"},
        anchors=[f"supernova-{row}" if row in drawn else "" for row in order],
    )
    read = [row for row in drawn if detections["n_points"].iloc[row]]
    curves = (lightcurve_figure(Explanation(analysis, row)) for row in read)
    pictures = dict(zip(read, render_many(curves, [True] * len(read)), strict=True))
    for row in drawn:
        _add_supernova(page, analysis, detections.iloc[row], row, pictures.get(row), small)


def _add_supernova(
    page: Page,
    analysis: Analysis,
    result: pd.Series,
    row: int,
    picture: Picture | None,
    for_paper: bool,
) -> None:
    name, analysed = result["name"], result["status"] == ANALYSED
    page.subsection(name, f"supernova-{row}")
    if not analysed:
        page.text(wording.explain_status(result))
    if picture is not None:
        dust = "corrected" if result["mwebv"] else "with no correction"
        caption = f"{name}: nightly means, {dust} for Milky Way dust."
        page.picture(picture, f"lightcurve_{name}", caption)
    if not analysed:
        return
    if pd.notna(result.get("flag_other_chip")) and result["flag_other_chip"]:
        page.warnings(
            ["A night in excess is on another field or quadrant than the rest of the rise."]
        )
    notes = model_flags_note(m for m in analysis.verdicts if result[f"reason_{m}"] == "excess")
    page.table(
        wording.method_summary(result, analysis.settings),
        " ".join([wording.describe_fit(result), *notes]),
    )
    index = np.searchsorted(analysis.analysed, row)
    for method, verdict in analysis.verdicts.items():
        if chain := verdict.details.get("chains", {}).get(index):
            length = f"{chain.length:.0f} autocorrelation times"
            caption = f"Posterior of the {METHOD_NAMES[method]}: {length}."
            figure = corner_figure(chain.samples, curved=method == "mpl")
            page.figure(figure, f"corner_{method}_{name}", caption, for_paper)
