"""What the census shows in the viewer: each supernova without and with its likeliest excess."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.census.measure import PLOTTED_DAYS, Measurement
from eexsim.analyses.census.sample import REASONS
from eexsim.analyses.census.tables import CensusTables
from eexsim.analyses.census.wording import Row
from eexsim.report.viewer.content import CloseUp, ListColumn, Viewer
from eexsim.report.viewer.plot_data import CurveKind, PlotData
from eexsim.rise.correction import correction_factor
from eexsim.rise.fitter import Fitter
from eexsim.rise.selection import USED
from eexsim.rise.shapes import N_CORE, smooth_flux

_SMOOTH = CurveKind("smooth rise alone", PLOTTED_DAYS, dash=(2, 3), hollow=True)
_EXCESS = CurveKind("with its likeliest excess", PLOTTED_DAYS)
_COLUMNS = {
    "sample": ListColumn("Sample"),
    "p_excess": ListColumn("P(height > 2%)", 2),
    "p_above_5": ListColumn("P(height > 5%)", 2),
    "log10_bayes_factor": ListColumn("Log10 Bayes factor", 1),
    "height_percent": ListColumn("Height (% of peak)", 1),
    "rise_time": ListColumn("Rise (d)", 1),
    "peak_abs_g": ListColumn("Peak g (mag)", 2),
}
_EXPLANATION = (
    "Probabilities allow for how common excesses are in this sample. The Bayes factor, for an "
    "excess above 2% against none, rests on the supernova's own data. A supernova whose data say "
    "little has no height, and still counts."
)
_FITTED = (
    "The fitted visits, until 12 d after the peak, less the baselines of the smooth fit. The fit "
    "with the likeliest excess above 2% has its own, and is drawn however unlikely it is. Open "
    "residuals are from the smooth rise alone. Their errors include the model's own."
)


def census_viewer(census: CensusTables) -> Viewer:
    """A rejected supernova is shown as the census with it found it."""
    whole, curves = census.with_rejected or census, census.lightcurves
    counts, fitted = ((own.supernovae["status"] == USED).to_numpy() for own in (census, whole))
    table = census.supernovae.combine_first(whole.supernovae)
    plots = PlotData(curves.bands, [_SMOOTH, _EXCESS], census.limit_sigma)
    _add_fits(plots, census.fits, counts, counts)
    _add_fits(plots, whole.fits, fitted, fitted & ~counts)
    plots.add_unfitted(curves, np.flatnonzero(~fitted))
    likely = table["p_excess"] > 0.5
    outcomes = {
        "likely excess": likely,
        "data say little": table["height"].isna(),
        "no clear excess": counts,
    }
    outcome = pd.Series(np.select(list(outcomes.values()), list(outcomes), ""), table.index)
    left_out = "left out: " + table["status"].str.replace("_", " ")
    odd = table["odd_peak"].eq(True).to_numpy()
    return Viewer(
        table=table.assign(
            **curves.meta.filter(items=["iau_name", "subtype"]),
            outcome=outcome.where(counts, left_out),
            verdict=[_verdict(row) for _, row in table.iterrows()],
            caption=np.where(fitted, _FITTED, "Its visits, as they were read."),
            t_early=table["t_first"],
            is_calibrated=np.bincount(curves.owner, curves.calibrated, len(curves)) > 0,
            is_notable=likely,
            height_percent=100 * table["height"],
        ),
        columns=_COLUMNS,
        order=np.argsort(-table["p_excess"].to_numpy(), kind="stable"),
        plots=plots,
        close_up=CloseUp("first light", (-4.0, 7.0)),
        groups={"counted": counts, "left out for any reason": ~counts},
        troubles={"Its peak is unusual for this sample. Check its type and redshift.": odd},
        explanation=_EXPLANATION,
        marks=census.marks.entries,
    )


def _verdict(row: Row) -> str:
    text = "counts." if row["status"] == USED else f"is left out: {REASONS[row['status']]}."
    if np.isnan(row["p_excess"]):
        return f"{text} {row['problem']}".strip()
    text += (
        f" The probability of an excess above 2% of its peak is {row['p_excess']:.2f}, and above "
        f"5% it is {row['p_above_5']:.2f}."
    )
    if np.isnan(row["height"]):
        return f"{text} Its own data say little, so these follow the sample's."
    if row["p_excess"] > 0.5:
        low, high = row["height_lo68"], row["height_hi68"]
        text += f" Its height is {row['height']:.1%} (68%: {low:.1%} to {high:.1%})."
    return text


def _add_fits(plots: PlotData, fits: Measurement, held: np.ndarray, shown: np.ndarray) -> None:
    """`held` and `shown` are masks of all supernovae: those in `fits`, and those to add."""
    fitter, excess = fits.fitter, fits.likeliest
    alone, beneath = fitter.model(fitter.smooth), fitter.model(excess.parameters)
    models = alone.total, beneath.total + excess.light
    pulls = [(fitter.batch.flux - model) / fitter.batch.error for model in models]
    for i, owner in enumerate(np.flatnonzero(held).tolist()):
        if shown[owner]:
            window, rows = fitter.windows[i], fitter.rows(i)
            # The points lack the baselines of one fit, which are not quite those of the other.
            own = window.channel == np.arange(len(window.visits.bands))[:, None]
            moved = own @ (beneath.baseline - alone.baseline)[rows] / own.sum(axis=1).clip(1)
            total = _rise(fitter, excess.parameters, i) + excess.curves[i] + moved[:, None]
            drawn = {
                _SMOOTH: (_rise(fitter, fitter.smooth, i), pulls[0][rows]),
                _EXCESS: (total, pulls[1][rows]),
            }
            plots.add_window(owner, window, alone.baseline[rows], window.location.tenth, drawn)


def _rise(fitter: Fitter, parameters: np.ndarray, i: int) -> np.ndarray:
    """(channels, `PLOTTED_DAYS`) supernova `i`'s smooth rise."""
    window, own, population = fitter.windows[i], fitter.own(parameters, i), fitter.population
    where = own[:N_CORE], window.visits.wavelength[:, None], window.location.tenth + PLOTTED_DAYS
    flux = smooth_flux(population.form, *where) * correction_factor(population.correction, *where)
    return np.asarray(np.exp(own[N_CORE:][: len(flux), None]) * flux)
