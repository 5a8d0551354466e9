"""A survey's summary, sky map, cadence and depth."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from eexsim.core.outputs import to_json
from eexsim.report.page import Page
from eexsim.report.style import DASHES, band_style, new_figure, plain_text
from eexsim.surveys.summary import SEASON_GAP, SurveySample, exposure_depths
from eexsim.surveys.survey import Survey


def sky_map(sample: SurveySample) -> Figure:
    """Exposures per position, with RA growing to the left."""
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.add_subplot(projection="mollweide")
    seen = sample.positions[sample.positions["exposures"] > 0].sort_values("exposures")
    most = max(seen["exposures"].max(), 2) if len(seen) else 2
    scale = LogNorm(min(seen["exposures"].quantile(0.02), most / 2) if len(seen) else 1, most)
    x, y = np.radians([180 - seen["ra"], seen["dec"]])
    dots = axes.scatter(x, y, 7, seen["exposures"], norm=scale, linewidths=0, rasterized=True)
    ticks = np.arange(60, 360, 60)
    axes.set_xticks(np.radians(180 - ticks), [f"{tick}°" for tick in ticks])
    axes.tick_params(labelsize=8)
    for label in axes.get_xticklabels():
        label.set_bbox({"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1})
    axes.set(xlabel="right ascension", ylabel="declination")
    axes.grid(alpha=0.3)
    figure.colorbar(dots, label="exposures", shrink=0.7)
    return figure


def _lines(bands: list[str]) -> dict[str, dict[str, Any]]:
    """Bands of one colour, from different cameras, differ in their dashes."""
    colours = [band_style(band)["color"] for band in bands]
    return {
        band: {
            "color": colours[i],
            "linestyle": DASHES[colours[:i].count(colours[i]) % len(DASHES)],
            "label": plain_text(band),
        }
        for i, band in enumerate(bands)
    }


def cadence_figure(survey: Survey, sample: SurveySample, bands: list[str]) -> Figure:
    """Exposures against time, and the gaps between a position's nights."""
    figure, (dates, gaps) = new_figure(1, 2)
    step = max(round((survey.mjd_max - survey.mjd_min) / 150), 1)
    edges = np.arange(np.floor(survey.mjd_min), survey.mjd_max + step + 1, step)
    counts = sum(np.histogram(log.mjd, edges)[0] for log in survey.logs)
    dates.stairs(counts / step, edges, fill=True)
    dates.set(xlabel="MJD", ylabel="exposures per night")
    dates.ticklabel_format(useOffset=False)
    dates.locator_params(axis="x", nbins=5)
    days = np.arange(SEASON_GAP + 1)
    for band, style in [*_lines(bands).items(), (None, {"color": "grey", "label": "any band"})]:
        if len(found := sample.gaps(band)):
            gaps.step(
                days,
                np.bincount(found, minlength=len(days)).cumsum() / len(found),
                where="post",
                **style,
            )
    gaps.set(
        xlabel="gap between nights (days)", ylabel="cumulative share", xlim=(0, 25), ylim=(0, 1)
    )
    if gaps.lines:
        gaps.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def depth_figure(survey: Survey) -> Figure:
    """The distribution of single exposures' depths."""
    figure, axes = new_figure(size=(7, 3.5))
    depths = exposure_depths(survey)
    low, high = np.quantile(np.concatenate(list(depths.values())), [0.002, 1])
    edges = np.linspace(low - 0.2, high + 0.2, 70)
    for band, style in _lines(list(depths)).items():
        axes.stairs(np.histogram(depths[band], edges)[0], edges, linewidth=1.5, **style)
    axes.set(xlabel="5-sigma depth (AB mag)", ylabel="exposures")
    axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def survey_page(survey: Survey, sample: SurveySample, summary: dict[str, Any]) -> Page:
    """The report of `eexsim logs inspect`."""
    page = Page(survey.name, " + ".join(log["format"] for log in summary["logs"]))
    page.headline(
        {
            "exposures": f"{summary['n_exposures']:,}",
            "MJD": f"{survey.mjd_min:.0f} to {survey.mjd_max:.0f}",
            "area, deg2": f"{survey.area:,.0f}",
            "median gap, days": f"{summary['median_gap_days']:.0f}",
        }
    )
    for plan in filter(None, (log.plan for log in survey.logs)):
        page.text(". ".join(filter(None, [plan.description, *plan.sources])))
    table = pd.DataFrame(summary["by_band"].values(), index=pd.Index(summary["bands"], name="band"))
    table.columns = ["exposures", "median depth (mag)", "of a night (mag)", "median gap (days)"]
    page.table(table.reset_index(), "Depths are 5-sigma AB, with any offsets applied.")
    page.section("Sky")
    page.figure(sky_map(sample), "sky", "Random positions on the footprint, outside chip gaps.")
    page.section("Cadence")
    caption = f"Gaps over {SEASON_GAP:.0f} days lie between seasons and are left out."
    page.figure(cadence_figure(survey, sample, summary["bands"]), "cadence", caption)
    page.section("Depth")
    page.figure(depth_figure(survey), "depth", "Single exposures, with any offsets applied.")
    page.details("Settings and checksums", to_json(summary))
    return page
