"""What `fit` shows in the viewer: each supernova's posterior curves and its measurements."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eexsim.analyses.fit import wording
from eexsim.analyses.fit.cautions import FLAGS, REASONS
from eexsim.analyses.fit.lightcurve_figure import EARLY, first_day
from eexsim.analyses.fit.supernova import EXCESS, FITTED, Supernova
from eexsim.marks import Marks
from eexsim.photometry.lightcurves import LightCurves
from eexsim.report.viewer.content import CloseUp, ListColumn, Viewer
from eexsim.report.viewer.plot_data import CurveKind, PlotData

_DAYS = np.append(np.linspace(-4, 9, 261), np.arange(10, 42))  # from first light
_SMOOTH = CurveKind("smooth rise", _DAYS, dash=(2, 3), hollow=True)
_TOTAL = CurveKind("with the excess", _DAYS)
_MOST_DRAWS = 100
_COLUMNS = {
    "false_alarm": ListColumn("False alarm (%)", 1),
    "height": ListColumn("Height (% of peak)", 1),
    "duration": ListColumn("Duration (d)", 1),
    "height_limit": ListColumn("Excluded above (%)", 1),
    "rise_time": ListColumn("Rise (d)", 1),
    "index": ListColumn("Early index", 2),
    "peak_abs_g": ListColumn("Peak g (mag)", 2),
}


def interest(own: Supernova) -> tuple[bool, float]:
    """Sorts the excesses first, and then the nearest misses."""
    return own.verdict != EXCESS, own.calibration.false_alarm


def fits_viewer(
    table: pd.DataFrame, supernovae: Sequence[Supernova], curves: LightCurves, marks: Marks
) -> Viewer:
    """`table` has a row for each of `curves`, and `supernovae` are those that were fitted."""
    is_fitted, has_excess = table["status"] == FITTED, table["verdict"] == EXCESS
    fitted = dict(zip(np.flatnonzero(is_fitted).tolist(), supernovae, strict=True))
    plots = PlotData(curves.bands, [_SMOOTH, _TOTAL], supernovae[0].best.limit_sigma)
    plots.add_unfitted(curves, np.flatnonzero(~is_fitted))
    verdicts = (
        "was not fitted: " + table["status"].map(REASONS).astype("string") + ". " + table["problem"]
    )
    for row, own in fitted.items():
        _add_fit(plots, row, own)
        verdicts[row] = wording.account(own).removeprefix(f"{own.name} ")
    details = pd.concat({row: wording.measurement_table(own) for row, own in fitted.items()})
    flags = table["flags"].fillna("").str.split()
    return Viewer(
        table=table.assign(
            **curves.meta.filter(items=["iau_name", "subtype"]),
            **100 * table[["false_alarm", "height_limit"]],
            height=100 * table["height"].where(has_excess),
            outcome=table["verdict"].where(
                is_fitted, "not fitted: " + table["status"].str.replace("_", " ")
            ),
            verdict=verdicts,
            caption=[_caption(fitted.get(row)) for row in table.index],
            t_early=table["t_first"],
            is_calibrated=np.bincount(curves.owner, curves.calibrated, len(curves)) > 0,
            is_notable=has_excess,
        ),
        columns=_COLUMNS,
        order=np.array(
            [*sorted(fitted, key=lambda row: interest(fitted[row])), *np.flatnonzero(~is_fitted)]
        ),
        plots=plots,
        close_up=CloseUp("first light", EARLY),
        troubles={
            f"{text}.": np.array([flag in own for own in flags]) for flag, text in FLAGS.items()
        },
        details=details.droplevel(1),
        explanation=wording.DEFINITIONS,
        marks=marks.entries,
    )


def _caption(own: Supernova | None) -> str:
    if own is None:
        return "Its visits, as they were read."
    found = own.calibration
    return (
        "The fitted visits, less their baselines, and the posterior's medians. First light is "
        "extrapolated, so a curve can have a faint tail before it. Residuals are over errors that "
        "include the model's own"
        + "; open ones are from the smooth rise" * (own.verdict == EXCESS)
        + f". {found.n_alarms} of {found.n_trials} smooth rises looked as much like an excess."
    )


def _add_fit(plots: PlotData, row: int, own: Supernova) -> None:
    best, first, posterior = own.best, first_day(own), own.posterior.thinned(_MOST_DRAWS)
    window, channels = best.window, range(len(best.window.visits.bands))
    smooth, excess = np.stack([posterior.curves(c, first + _DAYS) for c in channels], axis=1)
    drawn = {_SMOOTH: (np.median(smooth + excess, axis=1), best.pull)}
    if own.verdict == EXCESS:
        alone = np.median(smooth, axis=1), best.pull + best.light / best.errors
        drawn = {_SMOOTH: alone, _TOTAL: drawn[_SMOOTH]}
    plots.add_window(row, window, best.model.baseline, first, drawn)
