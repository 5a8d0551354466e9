"""The report of `eexsim detect`: every supernova for vetting, then the sample's tables."""

from __future__ import annotations

import numpy as np

from eexsim.analyses.search import sample_figures as figures
from eexsim.analyses.search import wording
from eexsim.analyses.search.lightcurve import corner_figure, lightcurve_sketch
from eexsim.analyses.search.searched import SearchedSample
from eexsim.analyses.search.statistics import PROPERTIES, comparison_sample
from eexsim.analyses.search.viewer import detections_viewer, vetting_order
from eexsim.detect.pipeline import Explanation
from eexsim.detect.registry import METHOD_NAMES, model_flags_note
from eexsim.detect.table import is_flagged
from eexsim.report.page import Page
from eexsim.report.sketches import render_sketches

SMALL_SAMPLE = 12  # up to this many supernovae, all get a figure, and statistics are left out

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
    **dict.fromkeys(["lower", "upper_dd", "upper_ci"], ".1%"),
    **dict.fromkeys(["median_candidates", "median_others", "ks"], ".2f"),
    "p_value": ".2g",
}


def detections_page(
    found: SearchedSample, max_figures: int, named: tuple[str, ...], jobs: int | None
) -> Page:
    """The report, with the light curves of `max_figures` candidates and of those `named`."""
    settings = found.config.detector
    subtitle = f"{settings.salt_fit.model} template, {settings.grid} models"
    page = Page("Early-excess search", subtitle, wording.LABELS)
    detections_viewer(found).add_to(page)
    if len(found) > 1:
        _add_selection(page, found)
    if len(found) > SMALL_SAMPLE and len(found.analysis.analysed):
        _add_sample(page, found)
    _add_figures(page, found, max_figures, named, jobs)
    return page


def _add_selection(page: Page, found: SearchedSample) -> None:
    page.section("Selection")
    page.table(wording.with_names(found.tables["selection"]), "Supernovae removed by each cut.")
    notes = model_flags_note(found.config.detector.methods)
    caption = " ".join(["Analysed supernovae by method.", *notes])
    page.table(wording.with_names(found.tables["methods"]), caption)


def _add_sample(page: Page, found: SearchedSample) -> None:
    z_max, tables = found.config.population.z_max, found.tables
    page.section("The sample")
    caption = "Time from first detection to maximum, early colour, and excess probabilities."
    threshold = found.config.detector.grid_fit.probability
    page.figure(figures.overview_figure(found.kept, threshold), "sample", caption)
    for name, caption in _CAPTIONS.items():
        if len(tables[name]):
            table = wording.with_names(tables[name]).replace({"property": PROPERTIES})
            page.table(table, caption.format(z_max=z_max), _FORMATS)
    if names := list(tables["property_tests"]["property"].unique()):
        figure = figures.property_figure(comparison_sample(found.kept, z_max), names)
        caption = "Properties of the flagged supernovae, and of all that enter these tests."
        page.figure(figure, "properties", caption)
    if len(parameters := tables["model_parameters"]):
        caption = "Accepted models: with an excess for flagged supernovae, smooth for the others."
        page.figure(figures.parameter_figure(parameters), "model_parameters", caption)


def _add_figures(
    page: Page, found: SearchedSample, max_figures: int, named: tuple[str, ...], jobs: int | None
) -> None:
    """Light curves as files for papers, and the corner plots of any emcee chains."""
    table, analysis = found.table, found.analysis
    small, order = len(found) <= SMALL_SAMPLE, vetting_order(table)
    wanted = order[((is_flagged(table, "best") | small) & ~found.marks.rejects(table))[order]]
    unasked = wanted[:max_figures]
    asked = np.flatnonzero(table["name"].isin(named))
    rows = [row for row in dict.fromkeys([*unasked, *asked]) if table["n_points"].iloc[row]]
    sketches = [lightcurve_sketch(Explanation(analysis, row)) for row in rows]
    for row, picture in zip(rows, render_sketches(sketches, jobs), strict=True):
        page.attach(picture, f"lightcurve_{table['name'].iloc[row]}")
    if len(unasked) < len(wanted) and not small:
        page.text(
            f"The folder figures/ has the light curves of {len(unasked)} of the {len(wanted):,} "
            "candidates. `--max-figures` and `--figure NAME` save more."
        )

    chains = [
        (row, method, chain)
        for row in rows
        if row in analysis.analysed
        for method, verdict in analysis.verdicts.items()
        if (chain := verdict.details.get("chains", {}).get(np.searchsorted(analysis.analysed, row)))
    ]
    if chains:
        page.section("Posteriors")
    for row, method, chain in chains:
        name, length = table["name"].iloc[row], f"{chain.length:.0f} autocorrelation times"
        caption = f"{name}: posterior of the {METHOD_NAMES[method]}, from {length}."
        figure = corner_figure(chain.samples, curved=method == "mpl")
        page.figure(figure, f"corner_{method}_{name}", caption, small or row in asked)
