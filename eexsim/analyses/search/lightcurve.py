"""One supernova with every method's fit, pulls and window."""

from __future__ import annotations

import itertools

import numpy as np
from numpy.typing import ArrayLike

from eexsim.analyses.search.wording import STATUS_NAMES
from eexsim.detect.measurements import nightly_colours
from eexsim.detect.pipeline import Analysis, Explanation
from eexsim.detect.registry import METHOD_NAMES, RESIDUAL_METHODS
from eexsim.detect.sample import Sample, choose_red_band
from eexsim.detect.verdict import Reason
from eexsim.report.labels import band_title
from eexsim.report.sketches import Box, Line, Panel, Range, Sketch, error_bars
from eexsim.report.style import COLOURS, DASHES, MARKERS, Figure, band_style

WHOLE_PHASES = (-30.0, 45.0)
EARLY_AGES = (-4.0, 9.0)  # rest-frame days around the first detection in the close-up
WINDOW_START = -0.3  # days: a window starts with the night of the first detection
_PHASE_LABEL = "Rest-frame days since maximum"
_AGE_LABEL = "Rest-frame days since first detection"
CURVE_NAMES = METHOD_NAMES | {"score": "score's smooth rise"}
METHOD_COLOURS = dict(zip(METHOD_NAMES, itertools.cycle(np.take(COLOURS, [0, 1, 3, 4, 5, 7, 2]))))
_LEFT, _RIGHT, _WIDTH = 0.07, 0.49, 0.33
_UPPER, _LOWER, _BOTH = (0.41, 0.5), (0.11, 0.26), (0.11, 0.8)  # bottom and height
_DOTS = {"linestyle": "none", "markersize": 3.5}
_BLACK = {"color": "k", "marker": "o"}


def lightcurve_figure(explanation: Explanation) -> Figure:
    """The whole light curve and its colour; if it was analysed, the early fits and their pulls."""
    return lightcurve_sketch(explanation).figure()


def lightcurve_sketch(explanation: Explanation) -> Sketch:
    """The content of `lightcurve_figure`."""
    analysis, row = explanation.analysis, explanation.row
    name, z, status = (analysis.table[key].iloc[row] for key in ("name", "z", "status"))
    title = f"{name}   z = {z:.4f}   {STATUS_NAMES[status]}"
    sample = analysis.selection.everything.take(np.array([row]))
    if row not in analysis.analysed:
        return Sketch(title, [_whole(sample, _box(_LEFT, _BOTH, width=0.88))])
    red = choose_red_band(sample, analysis.settings)[0]
    left = [_whole(sample, _box(_LEFT, _UPPER if red >= 0 else _BOTH))]
    if red >= 0:
        left[0].x_label = ""
        left.append(_colour(sample, analysis, red, left[0].x_range))
    index = int(np.searchsorted(analysis.analysed, row))
    return Sketch(title, [*left, *_early(sample, analysis, index)])


def is_calibrated(sample: Sample) -> np.ndarray:
    """Whether each supernova's fluxes are in microjansky."""
    return ~(np.isnan(sample.distance_modulus) & np.isfinite(sample.nightly.z))


def _flux_label(sample: Sample) -> str:
    return "Flux (µJy)" if is_calibrated(sample)[0] else "Flux (arbitrary units)"


def _box(left: float, rows: Range, width: float = _WIDTH) -> Box:
    return left, rows[0], width, rows[1]


def _points(x: np.ndarray, y: np.ndarray, error: np.ndarray, style: dict) -> list[Line]:
    return [error_bars(x, y, error, style["color"]), Line(x, y, style | _DOTS)]


def _around(*values: ArrayLike) -> Range:
    """A range that holds all finite values, with a margin."""
    finite = np.concatenate([np.ravel(part) for part in values])
    if not len(finite := finite[np.isfinite(finite)]):
        return -1, 1
    margin = 0.06 * np.ptp(finite) or 1
    return finite.min() - margin, finite.max() + margin


def _flux_range(flux: np.ndarray, error: np.ndarray, headroom: float) -> Range:
    """Limits that one clouded night cannot stretch."""
    if not len(flux):
        return -1, 1
    useful = (error <= 5 * np.median(error)) | (np.abs(flux) > 5 * error)
    low, high = min(np.min((flux - error)[useful]), 0), max(np.max((flux + error)[useful]), 0)
    return low - 0.05 * (high - low), headroom * high


def _whole(sample: Sample, box: Box) -> Panel:
    """Data and the SALT fit."""
    nightly, t0 = sample.nightly, sample.fit["t0"][0]
    fitted = np.isfinite(t0)
    time = sample.phase if fitted else nightly.mjd
    shown = ~((sample.phase < WHOLE_PHASES[0]) | (sample.phase > WHOLE_PHASES[1]))
    phases = np.linspace(-22, 45, 135)
    panel = Panel(
        box,
        _around(time[shown], phases if fitted else []),
        _flux_range(nightly.flux[shown], nightly.fluxerr[shown], headroom=1.1),
        _PHASE_LABEL if fitted else "MJD",
        _flux_label(sample),
        key_at=(box[0] + box[2] - 0.085, 0.875),
    )
    for b in np.unique(nightly.band[shown]):
        rows, style = shown & (nightly.band == b), band_style(nightly.bands[b])
        if fitted:
            owner, mjd = np.zeros(len(phases), dtype=int), t0 + phases * (1 + nightly.z[0])
            model = sample.fit.flux(nightly, owner, mjd, np.full(len(phases), b))
            panel.lines.append(Line(phases, model, {"color": style["color"], "lw": 0.8}))
        panel.lines += _points(time[rows], nightly.flux[rows], nightly.fluxerr[rows], style)
        panel.key[band_title(nightly.bands[b])] = style | _DOTS
    return panel


def _colour(sample: Sample, analysis: Analysis, red: int, phases: Range) -> Panel:
    colour, error = nightly_colours(sample, analysis.settings)
    rows = np.isfinite(colour) & sample.started & (sample.phase <= WHOLE_PHASES[1])
    colour, error, bands = colour[rows], error[rows], sample.nightly.bands
    return Panel(
        _box(_LEFT, _LOWER),
        phases,
        _around(colour - error, colour + error),
        _PHASE_LABEL,
        f"{band_title(bands[sample.search_band[0]])} - {band_title(bands[red])} (mag)",
        _points(sample.phase[rows], colour, error, _BLACK),
    )


def _early(sample: Sample, analysis: Analysis, index: int) -> tuple[Panel, Panel]:
    """The search band with each method's fit and window, and the pulls."""
    nightly, settings = sample.nightly, analysis.settings
    rows = sample.searched & (sample.age >= EARLY_AGES[0]) & (sample.age <= EARLY_AGES[1])
    age, flux, error = sample.age[rows], nightly.flux[rows], nightly.fluxerr[rows]
    low, high = _flux_range(flux, error, headroom=1.25)
    fits = Panel(_box(_RIGHT, _UPPER), EARLY_AGES, (low, high), "", _flux_label(sample))
    fits.key_at = (_RIGHT + _WIDTH + 0.01, 0.89)
    fits.key[band_title(nightly.bands[sample.search_band[0]])] = _BLACK | _DOTS
    pulls = [
        Line(EARLY_AGES, [0, 0], {"color": "k", "lw": 0.5}),
        Line(EARLY_AGES, [settings.min_pull] * 2, {"color": "k", "lw": 0.8, "linestyle": ":"}),
    ]
    ages = np.linspace(*EARLY_AGES, 131)
    mjd = np.concatenate([sample.t_fd[0] + ages * (1 + nightly.z[0]), nightly.mjd[rows]])
    for number, method in enumerate(m for m in METHOD_NAMES if m in analysis.verdicts):
        verdict, colour = analysis.verdicts[method], METHOD_COLOURS[method]
        model = verdict.curve(np.full(len(mjd), index), mjd)
        if not verdict.applicable[index] or np.isnan(model).all():
            continue
        style = {"color": colour, "linestyle": DASHES[number % len(DASHES)], "lw": 1.3}
        marked = style | {"marker": MARKERS[(number + 1) % len(MARKERS)], "markersize": 4}
        fits.lines.append(Line(ages, model[: len(ages)], style))
        fits.key[CURVE_NAMES[method] + " *" * int(verdict.reason[index] == Reason.excess)] = marked
        pulls.append(Line(age, (flux - model[len(ages) :]) / error, marked | {"linestyle": "none"}))
        if method in RESIDUAL_METHODS:
            window = WINDOW_START, getattr(settings, method).window
            fits.shaded.append(window)
            height = low + (0.97 - 0.035 * number) * (high - low)
            fits.lines.append(Line(window, [height] * 2, style))
    fits.lines += _points(age, flux, error, _BLACK)
    fits.key["* flagged; bars: windows"] = {"linestyle": "none"}
    limits = _around(*(line.y for line in pulls))
    box = _box(_RIGHT, _LOWER)
    return fits, Panel(box, EARLY_AGES, limits, _AGE_LABEL, "Pull", pulls, shaded=fits.shaded)


def corner_figure(samples: np.ndarray, curved: bool) -> Figure:
    """A power law's posterior in the search band, from a `Chain`'s samples."""
    import corner

    labels = ["t_fl - t_fd (d)", "ln(A' / peak flux)", "alpha", "beta (1/d)"][: 3 + curved]
    figure = Figure(figsize=(1.8 * len(labels) + 1,) * 2)
    corner.corner(samples[:, : len(labels)], labels=labels, quantiles=[0.5], fig=figure, quiet=True)
    figure.subplots_adjust(left=0.15, bottom=0.15)
    return figure
