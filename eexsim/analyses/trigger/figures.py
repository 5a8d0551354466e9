"""The night-by-night score: one supernova's history, and a survey's efficiency."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.detect.nightly import NightlyMeans
from eexsim.models.excess import EARLY_DAYS
from eexsim.report.charts import (
    Panels,
    chart,
)
from eexsim.report.labels import band_title
from eexsim.report.style import (
    band_style,
    plain_text,
    series_style,
)

_AGE_LABEL = "Rest-frame days since first detection"
_BEFORE = 6.0  # days drawn before the first detection
_SAMPLES = {"all": "all detected", "young": f"detected within {EARLY_DAYS:g} d of explosion"}


@chart(2, 1, size=(6.5, 5), sharex=True, height_ratios=(3, 2))
def history_figure(
    panels: Panels, nightly: NightlyMeans, nights: pd.DataFrame, threshold: float, unit: str
) -> None:
    """One supernova's nightly fluxes up to its last scored night, over its scores."""
    (fluxes, scores), last = panels, nights.iloc[-1]
    age = nightly.days_since(np.array([last["t_first"]]))
    ages = (nights["mjd"] - last["t_first"]) / (1 + nightly.z[0])
    shown = (age >= min(ages.min(), 0) - _BEFORE) & (nightly.night_start <= last["mjd"])
    for band in np.unique(nightly.band[shown]):
        rows, name = shown & (nightly.band == band), nightly.bands[band]
        style = {"linestyle": "none", "markersize": 4, "elinewidth": 0.8, **band_style(name)}
        fluxes.errorbar(
            age[rows],
            nightly.flux[rows],
            nightly.fluxerr[rows],
            label=plain_text(band_title(name)),
            **style,
        )
    fluxes.axhline(0, color="k", lw=0.5)
    fluxes.set(ylabel=f"Flux ({unit})", title=plain_text(str(last["name"])))
    scores.plot(ages, nights["score"], **series_style(0))
    scores.axhline(threshold, color="k", lw=0.8, linestyle=":", label="threshold")
    scores.set(xlabel=_AGE_LABEL, ylabel="Score that night")


@chart(1, 2, percent="y")
def efficiency_figure(panels: Panels, rates: pd.DataFrame) -> None:
    """Efficiency and false alarms against days since first detection, from `alert_rates`."""
    titles = {"efficiency": "With an excess", "false_alarms": "Without (false alarms)"}
    for panel, (column, title) in zip(panels, titles.items(), strict=True):
        for number, (sample, label) in enumerate(_SAMPLES.items()):
            rows = rates[rates["sample"] == sample]
            errors = rows[f"{column}_err"]
            panel.errorbar(rows["days"], rows[column], errors, label=label, **series_style(number))
        panel.set(xlabel=_AGE_LABEL, ylabel="Share that has raised an alert", title=title)
        panel.set_ylim(bottom=0)
