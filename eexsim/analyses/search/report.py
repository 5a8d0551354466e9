"""The report of `eexsim detect`: the sample's tables, and every candidate for vetting."""

from __future__ import annotations

import html
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from eexsim.analyses.search import sample_figures as figures
from eexsim.analyses.search.lightcurve import corner_figure, lightcurve_figure
from eexsim.analyses.search.statistics import comparison_sample, flagging_methods
from eexsim.detect.cuts.selection import ANALYSED
from eexsim.detect.pipeline import Analysis, Explanation
from eexsim.detect.registry import (
    METHOD_NAMES,
    MODEL_METHODS,
    OTHER_METHODS,
    RESIDUAL_METHODS,
    model_flags_note,
)
from eexsim.detect.table import is_flagged
from eexsim.detect.verdict import REASON_TEXT
from eexsim.report.page import Page
from eexsim.report.pictures import Picture, render_many

SMALL_SAMPLE = 12  # up to this many supernovae, all are drawn and sample statistics are left out
_LISTED = 20  # candidates named in a terminal or a notebook

_STATUS_TEXT = {
    "unreadable": "Its photometry could not be read.",
    "no_redshift": "It has no redshift above 0 and up to 3: give --z or a catalogue.",
    "no_fit": "SALT could not be fitted: that takes four nights around maximum, two of them at "
    "5 sigma, in bands that the template spans. `eexsim fit` needs no such fit.",
    "no_coverage": "It fails the coverage cut; --set detector.coverage.enabled=false lifts it.",
    "no_first_detection": "No rule finds a first detection before maximum.",
    "no_early_data": "The search band has too few nights just after the first detection.",
}
_EVIDENCE = {
    **{method: ("pull", f"pull_{method}") for method in RESIDUAL_METHODS},
    **{method: ("probability", f"{method}_probability") for method in MODEL_METHODS},
}
_CAPTIONS = {
    "windows": "Flags against the excess window, and in the red band with the usual windows.",
    "best_candidates": "Supernovae with flag_best.",
    "subtype_limits": "Observed shares at z <= {z_max}: flag_best (lower), and flag_best or the "
    "dd or ci flag (upper). They are not corrected for efficiency or false positives; "
    "eexsim rate does that. The dd and ci flags are not evidence of an excess.",
    "property_tests": "KS tests of the candidates against the other supernovae at z <= {z_max}. "
    "The p-values are not corrected for the number of tests.",
}


def explain_status(result: pd.Series) -> str:
    """Why a row of the table was not analysed."""
    problem = result.get("problem") or ""
    if problem and result["status"] == "no_fit":
        return str(problem)
    return f"{_STATUS_TEXT[result['status']]} {problem}".strip()


def method_summary(result: pd.Series) -> pd.DataFrame:
    """What each method made of one analysed supernova, and why."""
    rows = []
    for method, name in METHOD_NAMES.items():
        if f"reason_{method}" in result:
            kind, key = _EVIDENCE.get(method, (method, method))  # such as the score
            evidence = "" if pd.isna(result.get(key)) else f"{kind} {result[key]:.2f}"
            model = result.get(f"{method}_model")
            rows.append([name, REASON_TEXT[result[f"reason_{method}"]], evidence, model])
    return pd.DataFrame(rows, columns=["method", "result", "evidence", "best model"])


def describe_fit(result: pd.Series) -> str:
    """The fitted values that show a wrong type, redshift or time of maximum at a glance."""
    keys = [key for key in ("t0", "t_fd", "x1", "c", "abs_mag") if pd.notna(result[key])]
    values = ", ".join(f"{key} = {result[key]:.2f}" for key in keys)
    return f"{values}, chi2/ndof = {result['chi2']:.0f}/{result['ndof']:.0f}"


def _overview(
    detections: pd.DataFrame, tables: Mapping[str, pd.DataFrame]
) -> list[str | pd.DataFrame]:
    """Each method's verdict on a single supernova, or a sample's counts and best candidates."""
    notes = model_flags_note(tables["methods"].query("applicable > 0")["method"])
    if len(detections) > 1:
        best = tables["best_candidates"][["name", "z", "methods"]]
        parts: list[str | pd.DataFrame] = [tables["selection"], tables["methods"]]
        if len(best):
            parts.append(best.head(_LISTED))
        if len(best) > _LISTED:
            parts.append(f"The table best_candidates has {len(best) - _LISTED} more.")
        return [*parts, *notes]
    result = detections.iloc[0]
    if result["status"] != ANALYSED:
        return [f"{result['name']}: {result['status']}. {explain_status(result)}"]
    verdicts = method_summary(result).drop(columns="best model")
    return [f"{result['name']}: {describe_fit(result)}", verdicts, *notes]


def plain_summary(detections: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> str:
    """The overview for a terminal."""
    return "\n\n".join(
        part if isinstance(part, str) else part.to_string(index=False)
        for part in _overview(detections, tables)
    )


def html_summary(detections: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> str:
    """The overview for a notebook."""
    return "".join(
        f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part.to_html(index=False)
        for part in _overview(detections, tables)
    )


def detections_page(
    analysis: Analysis,
    detections: pd.DataFrame,
    tables: Mapping[str, pd.DataFrame],
    warnings: Sequence[str],
    z_max: float,
    max_figures: int,
) -> Page:
    """`detections` is the analysis's table with the catalogue's columns."""
    settings = analysis.settings
    page = Page(
        "Early-excess search", f"{settings.salt_fit.model} template, {settings.grid} models"
    )
    page.headline(
        {
            "Supernovae": f"{len(detections):,}",
            "Analysed": f"{len(analysis.analysed):,}",
            "flag_best": f"{is_flagged(detections, 'best').sum():,}",
        }
    )
    page.section("Selection")
    page.table(tables["selection"], "Supernovae removed by each cut.")
    notes = model_flags_note(settings.methods)
    page.table(tables["methods"], " ".join(["Analysed supernovae by method.", *notes]))
    unreadable = detections[detections["status"] == "unreadable"]
    if len(unreadable):
        page.table(unreadable.filter(items=["name", "source", "problem"]), "Unreadable input.")
    if len(detections) > SMALL_SAMPLE and len(analysis.analysed):
        _add_sample(page, detections, tables, z_max, settings.grid_fit.probability)
    _add_candidates(page, analysis, detections, max_figures)
    return page


def _add_sample(
    page: Page,
    detections: pd.DataFrame,
    tables: Mapping[str, pd.DataFrame],
    z_max: float,
    threshold: float,
) -> None:
    page.section("The sample")
    caption = "Time from first detection to maximum, early colour, and excess probabilities."
    page.figure(figures.overview_figure(detections, threshold), "sample", caption)
    for name, caption in _CAPTIONS.items():
        if len(tables[name]):
            page.table(tables[name], caption.format(z_max=z_max))
    if names := list(tables["property_tests"]["property"].unique()):
        figure = figures.property_figure(comparison_sample(detections, z_max), names)
        page.figure(figure, "properties", "Properties of the candidates and of all supernovae.")
    if len(parameters := tables["model_parameters"]):
        caption = (
            "Accepted models: those with an excess for candidates, smooth ones for the others."
        )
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
        page.text(explain_status(result))
    if picture is not None:
        caption = f"{name}: nightly means, corrected for Milky Way dust, with the fits."
        page.picture(picture, f"lightcurve_{name}", caption)
    if not analysed:
        return
    if pd.notna(result.get("flag_other_chip")) and result["flag_other_chip"]:
        page.warnings(
            ["A night in excess is on another field or quadrant than the rest of the rise."]
        )
    notes = model_flags_note(m for m in analysis.verdicts if result[f"reason_{m}"] == "excess")
    page.table(method_summary(result), ". ".join([describe_fit(result), *notes]))
    index = np.searchsorted(analysis.analysed, row)
    for method, verdict in analysis.verdicts.items():
        if chain := verdict.details.get("chains", {}).get(index):
            length = f"{chain.length:.0f} autocorrelation times"
            caption = f"Posterior of the {METHOD_NAMES[method]}: {length}."
            figure = corner_figure(chain.samples, curved=method == "mpl")
            page.figure(figure, f"corner_{method}_{name}", caption, for_paper)
