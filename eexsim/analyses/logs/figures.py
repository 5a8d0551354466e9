"""A survey's sky and cadence."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from eexsim.report.charts import (
    Panels,
    band_lines,
    chart,
    label_sky,
    sky_chart,
)
from eexsim.surveys.summary import SEASON_GAP, SurveySample
from eexsim.surveys.survey import Survey


@sky_chart
def sky_figure(panel: Axes, sample: SurveySample) -> None:
    """Exposures per position."""
    seen = sample.positions[sample.positions["exposures"] > 0].sort_values("exposures")
    most = max(seen["exposures"].max(), 2) if len(seen) else 2
    scale = LogNorm(min(seen["exposures"].quantile(0.02), most / 2) if len(seen) else 1, most)
    x, y = np.radians([180 - seen["ra"], seen["dec"]])
    dots = panel.scatter(x, y, 7, seen["exposures"], norm=scale, linewidths=0, rasterized=True)
    panel.figure.colorbar(dots, label="Exposures", shrink=0.7)
    label_sky(panel)


@chart(1, 2)
def cadence_figure(panels: Panels, survey: Survey, sample: SurveySample, bands: list[str]) -> None:
    """Exposures against time, and the gaps between a position's nights."""
    dates, gaps = panels
    step = max(round((survey.mjd_max - survey.mjd_min) / 150), 1)
    edges = np.arange(np.floor(survey.mjd_min), survey.mjd_max + step + 1, step)
    counts = sum(np.histogram(log.mjd, edges)[0] for log in survey.logs)
    dates.stairs(counts / step, edges, fill=True)
    dates.set(xlabel="MJD", ylabel="Exposures per night")
    dates.ticklabel_format(useOffset=False)
    dates.locator_params(axis="x", nbins=5)
    days = np.arange(SEASON_GAP + 1)
    lines = [*band_lines(bands).items(), (None, {"color": "grey", "label": "any band"})]
    for band, style in lines:
        if len(found := sample.gaps(band)):
            share = np.bincount(found, minlength=len(days)).cumsum() / len(found)
            gaps.step(days, share, where="post", **style)
    gaps.set(xlabel="Gap between nights (days)", xlim=(0, 25))
    gaps.set(ylabel="Cumulative share", ylim=(0, 1))
