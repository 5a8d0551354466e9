"""One supernova with every method's fit, pulls and window."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from eexsim.detect.measurements import nightly_colours
from eexsim.detect.pipeline import Analysis, Explanation
from eexsim.detect.registry import METHOD_NAMES, RESIDUAL_METHODS
from eexsim.detect.sample import Sample, choose_red_band
from eexsim.detect.verdict import Reason
from eexsim.report.style import COLOURS, DASHES, MARKERS, Figure, band_style, plain_text

WHOLE_PHASES = (-30.0, 45.0)
EARLY_AGES = (-4.0, 9.0)  # rest-frame days around the first detection in the close-up
_PHASE_LABEL = "Rest-frame days since maximum"
_AGE_LABEL = "Rest-frame days since first detection"
_CURVE_NAMES = METHOD_NAMES | {"score": "score's smooth rise"}
METHOD_COLOURS = dict(zip(METHOD_NAMES, itertools.cycle(np.take(COLOURS, [0, 1, 3, 4, 5, 7, 2]))))


def lightcurve_figure(explanation: Explanation) -> Figure:
    """The whole light curve and its colour; if it was analysed, the early fits and their pulls."""
    analysis, row = explanation.analysis, explanation.row
    result = analysis.table.iloc[row]
    # A fixed layout, because reports hold hundreds of these and solving one takes longest.
    figure = Figure(figsize=(11, 4.8))
    grid = figure.add_gridspec(
        2,
        2,
        height_ratios=(2, 1),
        left=0.07,
        right=0.82,
        top=0.91,
        bottom=0.11,
        hspace=0.1,
        wspace=0.26,
    )
    figure.suptitle(
        plain_text(f"{result['name']}   z = {result['z']:.4f}   {result['status']}"),
        x=0.07,
        ha="left",
    )
    sample = analysis.selection.everything.take(np.array([row]))
    if row not in analysis.analysed:
        whole = figure.add_subplot(grid[:, :])
        whole.set_xlabel(_draw_whole(whole, sample))
        return figure
    red = choose_red_band(sample, analysis.settings)[0]
    whole = figure.add_subplot(grid[0, 0] if red >= 0 else grid[:, 0])
    whole.set_xlabel(_draw_whole(whole, sample))
    if red >= 0:
        _draw_colour(figure.add_subplot(grid[1, 0], sharex=whole), sample, analysis, red)
        whole.label_outer()
    early = figure.add_subplot(grid[0, 1])
    pulls = figure.add_subplot(grid[1, 1], sharex=early)
    _draw_early(early, pulls, sample, analysis, int(np.searchsorted(analysis.analysed, row)))
    early.tick_params(labelbottom=False)
    for panel in figure.axes:
        panel.yaxis.set_major_locator(MaxNLocator(4))
    return figure


def _draw_whole(panel: Any, sample: Sample) -> str:
    """Data and the SALT fit; returns the label of the time axis."""
    nightly, t0 = sample.nightly, sample.fit["t0"][0]
    fitted = np.isfinite(t0)
    time = sample.phase if fitted else nightly.mjd
    shown = ~((sample.phase < WHOLE_PHASES[0]) | (sample.phase > WHOLE_PHASES[1]))
    phases = np.linspace(-22, 45, 135)
    for b in np.unique(nightly.band[shown]):
        rows, style = shown & (nightly.band == b), band_style(nightly.bands[b])
        label = plain_text(nightly.bands[b])
        panel.errorbar(
            time[rows], nightly.flux[rows], nightly.fluxerr[rows], label=label, **_dots(style)
        )
        if fitted:
            owner, mjd = np.zeros(len(phases), dtype=int), t0 + phases * (1 + nightly.z[0])
            model = sample.fit.flux(nightly, owner, mjd, np.full(len(phases), b))
            panel.plot(phases, model, color=style["color"], lw=0.8)
    if shown.any():
        panel.legend(frameon=False, fontsize=8, loc="upper right")
        _fit_limits(panel, nightly.flux[shown], nightly.fluxerr[shown], headroom=1.1)
    panel.set_ylabel(flux_labels(sample)[0])
    return _PHASE_LABEL if fitted else "MJD"


def _fit_limits(panel: Any, flux: np.ndarray, error: np.ndarray, headroom: float) -> None:
    """Limits that one clouded night cannot stretch."""
    useful = (error <= 5 * np.median(error)) | (np.abs(flux) > 5 * error)
    low, high = min(np.min((flux - error)[useful]), 0), max(np.max((flux + error)[useful]), 0)
    panel.set_ylim(low - 0.05 * (high - low), headroom * high)


def flux_labels(sample: Sample) -> np.ndarray:
    """Each supernova's label of the flux axis."""
    arbitrary = np.isnan(sample.distance_modulus) & np.isfinite(sample.nightly.z)
    return np.where(arbitrary, "Flux (arbitrary units)", "Flux (µJy)")


def _dots(style: dict[str, Any]) -> dict[str, Any]:
    return {**style, "linestyle": "none", "markersize": 3.5, "elinewidth": 0.7}


def _draw_colour(panel: Any, sample: Sample, analysis: Analysis, red: int) -> None:
    colour, error = nightly_colours(sample, analysis.settings)
    rows = np.isfinite(colour) & sample.started & (sample.phase <= WHOLE_PHASES[1])
    panel.errorbar(
        sample.phase[rows], colour[rows], error[rows], **_dots({"color": "k", "marker": "o"})
    )
    blue, bands = sample.search_band[0], sample.nightly.bands
    panel.set_ylabel(plain_text(f"{bands[blue]} - {bands[red]} (mag)"), fontsize=9)
    panel.set_xlabel(_PHASE_LABEL)


def _draw_early(panel: Any, pulls: Any, sample: Sample, analysis: Analysis, index: int) -> None:
    nightly, settings = sample.nightly, analysis.settings
    rows = sample.searched & (sample.age >= EARLY_AGES[0]) & (sample.age <= EARLY_AGES[1])
    age, flux, error = sample.age[rows], nightly.flux[rows], nightly.fluxerr[rows]
    label = plain_text(nightly.bands[sample.search_band[0]])
    panel.errorbar(age, flux, error, label=label, zorder=5, **_dots({"color": "k", "marker": "o"}))
    ages = np.linspace(*EARLY_AGES, 131)
    mjd = np.concatenate([sample.t_fd[0] + ages * (1 + nightly.z[0]), nightly.mjd[rows]])
    for number, method in enumerate(m for m in METHOD_NAMES if m in analysis.verdicts):
        verdict, colour = analysis.verdicts[method], METHOD_COLOURS[method]
        model = verdict.curve(np.full(len(mjd), index), mjd)
        if not verdict.applicable[index] or np.isnan(model).all():
            continue
        flagged = verdict.reason[index] == Reason.excess
        label = _CURVE_NAMES[method] + (" *" if flagged else "")
        style = {"color": colour, "linestyle": DASHES[number % len(DASHES)], "lw": 1.3}
        panel.plot(ages, model[: len(ages)], **style)
        marker = MARKERS[(number + 1) % len(MARKERS)]
        panel.plot([], [], label=label, marker=marker, markersize=4, **style)
        pulls.plot(age, (flux - model[len(ages) :]) / error, marker, color=colour, markersize=4)
        if method in RESIDUAL_METHODS:
            window = getattr(settings, method).window
            for axes in (panel, pulls):
                axes.axvspan(-0.3, window, color="k", alpha=0.05, lw=0)
            height = 0.97 - 0.035 * number
            panel.plot([-0.3, window], [height] * 2, transform=panel.get_xaxis_transform(), **style)
    if rows.any():
        _fit_limits(panel, flux, error, headroom=1.25)
    panel.set(xlim=EARLY_AGES, ylabel=flux_labels(sample)[0])
    title = "* flagged; bars: windows"
    panel.legend(
        frameon=False,
        fontsize=8,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        title=title,
        title_fontsize=8,
    )
    pulls.axhline(0, color="k", lw=0.5)
    pulls.axhline(settings.min_pull, color="k", lw=0.8, linestyle=":")
    pulls.set(xlabel=_AGE_LABEL, ylabel="Pull")


def corner_figure(samples: np.ndarray, curved: bool) -> Figure:
    """A power law's posterior in the search band, from a `Chain`'s samples."""
    import corner

    labels = ["t_fl - t_fd (d)", "ln(A' / peak flux)", "alpha", "beta (1/d)"][: 3 + curved]
    figure = Figure(figsize=(1.8 * len(labels) + 1,) * 2)
    corner.corner(samples[:, : len(labels)], labels=labels, quantiles=[0.5], fig=figure, quiet=True)
    figure.subplots_adjust(left=0.15, bottom=0.15)
    return figure
