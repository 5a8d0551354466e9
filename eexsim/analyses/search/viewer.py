"""What `detect` shows in the viewer. Curves are computed for all supernovae at once."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.search import wording
from eexsim.analyses.search.lightcurve import (
    CURVE_NAMES,
    EARLY_AGES,
    METHOD_COLOURS,
    WHOLE_PHASES,
    WINDOW_START,
    is_calibrated,
)
from eexsim.analyses.search.searched import SearchedSample
from eexsim.analyses.search.statistics import is_judged
from eexsim.detect.pipeline import Analysis
from eexsim.detect.registry import (
    METHOD_NAMES,
    MODEL_METHODS,
    OTHER_METHODS,
    RESIDUAL_METHODS,
    model_flags_note,
)
from eexsim.detect.sample import Sample
from eexsim.detect.settings import DetectorSettings
from eexsim.detect.table import ANALYSED, is_analysed, is_flagged
from eexsim.report.labels import band_title
from eexsim.report.viewer.content import CloseUp, ListColumn, Viewer
from eexsim.report.viewer.plot_data import CurveKind, PlotData

_SALT = CurveKind("SALT, all bands", np.arange(-22, WHOLE_PHASES[1] + 0.5), ("whole",))
_AGES = np.linspace(*EARLY_AGES, 66)
_DASHES = ((), (7, 3), (7, 3, 2, 3), (2, 3))
_COLUMNS = {
    "votes": ListColumn("Methods that flag", 0),
    **{f"pull_{m}": ListColumn(f"Pull, {METHOD_NAMES[m]}", 1) for m in RESIDUAL_METHODS},
    "score": ListColumn("Score", 1),
    "excess_percent": ListColumn("Residual (% of peak)", 1),
    "x1": ListColumn("Stretch x1", 2),
    "c": ListColumn("Colour c", 2),
    "abs_mag": ListColumn("Peak B (mag)", 2),
}


def vetting_order(detections: pd.DataFrame) -> np.ndarray:
    """The table's rows: candidates, then by flags and the highest pull, and last those cut."""
    flags = np.sum([is_flagged(detections, m) for m in (*RESIDUAL_METHODS, *OTHER_METHODS)], axis=0)
    pulls = detections.filter(items=[f"pull_{method}" for method in RESIDUAL_METHODS])
    highest = pulls.max(axis=1).fillna(-np.inf).to_numpy(float)
    return np.lexsort((-highest, -flags, ~is_analysed(detections), ~is_flagged(detections, "best")))


def detections_viewer(found: SearchedSample) -> Viewer:
    """Every supernova with its SALT fit, and each method's fit to its first days."""
    table, settings, analysis = found.table, found.config.detector, found.analysis
    rows: list[wording.Row] = [dict(zip(table, row, strict=True)) for row in table.to_numpy(object)]
    analysed, best = is_analysed(table), is_flagged(table, "best")
    vetoed = np.array([wording.is_vetoed(row, settings) for row in rows])
    outcomes = {
        "candidate": best,
        "cannot be judged": analysed & ~is_judged(table, settings.min_methods),
        "vetoed": vetoed,
        "no candidate": analysed,
    }
    cuts = "cut: " + table["status"].map(wording.STATUS_NAMES).astype(str)
    votes = np.sum([is_flagged(table, method) for method in RESIDUAL_METHODS], axis=0)
    flagged = {f"flagged by {METHOD_NAMES[m]}": is_flagged(table, m) for m in analysis.verdicts}
    return Viewer(
        table=table.assign(
            outcome=np.select(list(outcomes.values()), list(outcomes), cuts),
            verdict=[wording.verdict(row, settings) for row in rows],
            caption=[_caption(row) for row in rows],
            t_peak=table["t0"],
            t_early=table["t_fd"].where(analysed),
            is_calibrated=is_calibrated(analysis.selection.everything),
            is_notable=best,
            focus=table["search_band"].map(band_title, na_action="ignore"),
            votes=np.where(analysed, votes, np.nan),
            excess_percent=100 * table.get("excess_peak_share", np.nan),
        ),
        columns=_COLUMNS,
        order=vetting_order(table),
        plots=_plots(analysis, found.config.input.limit_sigma),
        close_up=CloseUp("first detection", EARLY_AGES, settings.min_pull),
        groups={"analysed": analysed, "cut for any reason": ~analysed}
        | flagged
        | {"with a vetoed flag": vetoed},
        troubles={f"{text}.": rows for text, rows in found.troubles},
        details=_methods(rows, settings),
        explanation=" ".join(
            [wording.candidate_rule(settings), *model_flags_note(settings.methods)]
        ),
        marks=found.marks.entries,
    )


def _caption(row: wording.Row) -> str:
    text = "Nightly means, with no correction for Milky Way dust."
    if row["mwebv"] > 0:
        text = f"Nightly means, corrected for Milky Way dust with E(B-V) = {row['mwebv']:.3f}."
    if row["status"] == ANALYSED:
        text += (
            f" The close-up has each method's fit to the search band, {row['search_band']}. Bars "
            "mark the windows, and the dotted line is the threshold."
        )
    return f"{text} {wording.describe_fit(row)}" if np.isfinite(row["t0"]) else text


def _methods(rows: list[wording.Row], settings: DetectorSettings) -> pd.DataFrame:
    lines = [
        (k, *cells, row.get(f"{method}_model"))
        for k, row in enumerate(rows)
        if row["status"] == ANALYSED
        for method, cells in wording.method_rows(row, settings).items()
    ]
    table = pd.DataFrame(lines, columns=["row", *wording.METHOD_COLUMNS, "Best model"])
    return table.set_index("row").astype("string")


def _plots(analysis: Analysis, limit_sigma: float) -> PlotData:
    everything, sample = analysis.selection.everything, analysis.sample
    fits = {
        method: CurveKind(
            CURVE_NAMES[method],
            _AGES,
            ("early",),
            colour=METHOD_COLOURS[method],
            dash=_DASHES[k % len(_DASHES)],
            window=(WINDOW_START, getattr(analysis.settings, method).window)
            if method in RESIDUAL_METHODS
            else None,
            shown=method not in MODEL_METHODS,
        )
        for k, method in enumerate(analysis.verdicts if len(sample) else ())
    }
    nightly = everything.nightly
    plots = PlotData(nightly.bands, [_SALT, *fits.values()], limit_sigma)
    residuals = {_SALT: _add_salt(plots, everything)}
    early = sample.searched & (sample.age >= _AGES[0]) & (sample.age <= _AGES[-1])
    searched, owner = np.isin(nightly.owner, analysis.analysed), np.arange(len(sample))
    mjd = sample.t_fd[:, None] + _AGES * (1 + sample.nightly.z[:, None])
    for method, fit in fits.items():
        verdict = analysis.verdicts[method]
        flux = verdict.curve(owner.repeat(len(_AGES)), mjd.ravel()).reshape(mjd.shape)
        drawn = verdict.applicable & np.isfinite(flux).any(axis=1)
        curves = analysis.analysed, sample.search_band, sample.t_fd, flux
        plots.add_curves(fit, *(values[drawn] for values in curves))
        residuals[fit] = np.full(len(nightly.mjd), np.nan)
        residuals[fit][searched] = verdict.residuals(sample, early & drawn[sample.nightly.owner])
    points = nightly.owner, nightly.mjd, nightly.band, nightly.flux, nightly.fluxerr
    pulls = {fit: values / nightly.fluxerr for fit, values in residuals.items()}
    plots.add_points(*points, nightly.is_limit, pulls)
    return plots


def _add_salt(plots: PlotData, sample: Sample) -> np.ndarray:
    """Its curve in each band of each supernova that has a fit. Returns the nights' residuals."""
    nightly, t0, size = sample.nightly, sample.fit["t0"], len(_SALT.days)
    drawn = (nightly.count_by_band(nightly.band >= 0) > 0) & np.isfinite(t0)[:, None]
    owner, band = np.nonzero(drawn)
    residuals = np.full(len(nightly.mjd), np.nan)
    if len(owner):
        mjd = t0[owner, None] + _SALT.days * (1 + nightly.z[owner, None])
        flux = sample.fit.flux(nightly, owner.repeat(size), mjd.ravel(), band.repeat(size))
        plots.add_curves(_SALT, owner, band, t0[owner], flux.reshape(mjd.shape))
        rows = sample.phase <= _SALT.days[-1]
        model = sample.fit.flux(nightly, nightly.owner[rows], nightly.mjd[rows], nightly.band[rows])
        residuals[rows] = nightly.flux[rows] - model
    return residuals
