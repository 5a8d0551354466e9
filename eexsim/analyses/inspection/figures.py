"""The light curves as they were read, before any fit."""

from __future__ import annotations

from typing import Any

import numpy as np

from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import LightCurves, flux_to_magnitude
from eexsim.report.labels import band_title
from eexsim.report.style import Figure, new_figure, plain_text, series_style

MOST_DRAWN = 6
_SIGMAS = 3.0  # below which a point has no magnitude
_AROUND_PEAK = (-40.0, 60.0)  # days


def lightcurves_figure(lightcurves: LightCurves) -> Figure:
    """For each of the first few supernovae, all its fluxes and its magnitudes near the peak."""
    observed = np.flatnonzero(lightcurves.n_points)
    drawn = observed[:MOST_DRAWN]
    n = max(len(drawn), 1)
    figure, axes = new_figure(n, 2, size=(12, 0.5 + 3.5 * n), squeeze=False)
    for index, (left, right) in zip(drawn, axes, strict=False):
        _draw(lightcurves.take(index), left, right)
    if len(observed) > len(drawn):
        figure.suptitle(f"The first {len(drawn)} of {len(observed)} supernovae")
    return figure


def _draw(one: LightCurves, left: Any, right: Any) -> None:
    rows = one.to_frame(sources=True)
    rows["sure"] = rows["flux"] > _SIGMAS * rows["fluxerr"]
    steady = rows["flux"].where(rows["sure"], 0).rolling(3, center=True, min_periods=1).median()
    near = (rows["mjd"] - rows["mjd"][steady.idxmax()]).between(*_AROUND_PEAK)
    groups = sorted(rows.groupby(["band", "calibrated"]), key=lambda x: get_band(x[0][0]).wave_eff)
    for number, ((band, calibrated), own) in enumerate(groups):
        colour = series_style(number)["color"]
        marker = "osDPX*"[(number + number // 8) % 6]
        style = {"color": colour, "marker": marker, "ms": 3, "ls": "", "lw": 0.6}
        label = plain_text(band_title(band)) + " (arbitrary scale)" * (not calibrated)
        left.errorbar(own["mjd"], own["flux"], own["fluxerr"], label=label, **style)
        sure, faint = (own[near[own.index] & (own["sure"] == kind)] for kind in (True, False))
        error = 2.5 / np.log(10) * sure["fluxerr"] / sure["flux"]
        right.errorbar(sure["mjd"], flux_to_magnitude(sure["flux"]), error, **style)
        limit = flux_to_magnitude(_SIGMAS * faint["fluxerr"])
        right.plot(faint["mjd"], limit, "v", color=colour, ms=3, mfc="none", alpha=0.6)
    left.axhline(0, color="0.6", lw=0.6)
    left.set(title=plain_text(str(one.meta["name"][0])), xlabel="MJD", ylabel="flux (µJy)")
    left.legend(fontsize="small", frameon=False, ncols=1 + len(groups) // 9)
    right.set(xlabel="MJD", ylabel="AB magnitude")
    right.invert_yaxis()
