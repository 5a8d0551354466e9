"""The night-by-night score: one supernova's history, and a survey's efficiency."""

from __future__ import annotations

from collections.abc import Container, Iterable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from eexsim.core.errors import first_few
from eexsim.detect.nightly import NightlyMeans
from eexsim.models.excess import EARLY_DAYS
from eexsim.report.labels import in_words
from eexsim.report.page import Page
from eexsim.report.pictures import render
from eexsim.report.style import band_style, new_figure, plain_text, series_style

_AGE_LABEL = "Rest-frame days since first detection"
_BEFORE = 6.0  # days drawn before the first detection
_SAMPLES = {"all": "all detected", "young": f"detected within {EARLY_DAYS:g} d of explosion"}
_SHARES = ("efficiency", "efficiency_err", "false_alarms", "false_alarms_err", "in_time")
_ROWS_SHOWN = 20
_LABELS = {
    "t_alert": "First alert (MJD)",
    "t_first": "First detection (MJD)",
    "age": "Days since detection",
    "score_peak_share": "Height",
    "days": "Days since detection",
    "n_excess": "With an excess",
    "n_smooth": "Without",
    "in_time": f"Within {EARLY_DAYS:g} d",
}


def alerts_in_words(latest: pd.DataFrame, threshold: float) -> str:
    """Which supernovae raise an alert."""
    scored, alerted = latest["highest_score"].count(), latest["name"][latest["t_alert"].notna()]
    if not scored:
        return "No supernova could be scored."
    if len(latest) > 1:
        names = f" ({first_few(alerted, 5)})" * bool(len(alerted))
        return (
            f"{scored} of {len(latest)} supernovae are scored, {len(alerted)} with an alert{names}."
        )
    own = latest.iloc[0]
    alert = f"an alert on MJD {own['t_alert']:.2f}" if len(alerted) else "no alert"
    return (
        f"{own['name']} raises {alert}. Its highest score is {own['highest_score']:.1f}, against a "
        f"threshold of {threshold:g}."
    )


def plain_scores(nights: pd.DataFrame, latest: pd.DataFrame) -> str:
    """For a terminal: one supernova's nights, or the last night of the highest scores."""
    one = len(latest) == 1 and len(nights)
    table = nights if one else latest.drop(columns="problem").head(_ROWS_SHOWN)
    table = table.drop(columns=["t_first", "score_peak_share"]).round(3)
    return in_words(table, _LABELS).to_string(index=False)


def history_figure(
    nightly: NightlyMeans, nights: pd.DataFrame, threshold: float, unit: str
) -> Figure:
    """One supernova's nightly fluxes up to its last scored night, over its scores."""
    figure, (fluxes, scores) = new_figure(2, 1, (6.5, 5), sharex=True, height_ratios=(3, 2))
    last = nights.iloc[-1]
    age = nightly.days_since(np.array([last["t_first"]]))
    ages = (nights["mjd"] - last["t_first"]) / (1 + nightly.z[0])
    shown = (age >= min(ages.min(), 0) - _BEFORE) & (nightly.night_start <= last["mjd"])
    for band in np.unique(nightly.band[shown]):
        rows, name = shown & (nightly.band == band), nightly.bands[band]
        style = {"linestyle": "none", "markersize": 4, "elinewidth": 0.8, **band_style(name)}
        fluxes.errorbar(
            age[rows], nightly.flux[rows], nightly.fluxerr[rows], label=plain_text(name), **style
        )
    fluxes.axhline(0, color="k", lw=0.5)
    fluxes.set(ylabel=f"Flux ({unit})", title=plain_text(str(last["name"])))
    fluxes.legend(frameon=False, loc="upper left")
    scores.plot(ages, nights["score"], **series_style(0))
    scores.axhline(threshold, color="k", lw=0.8, linestyle=":", label="threshold")
    scores.set(xlabel=_AGE_LABEL, ylabel="Score that night")
    scores.legend(frameon=False, loc="best")
    return figure


def efficiency_figure(rates: pd.DataFrame) -> Figure:
    """Efficiency and false alarms against days since first detection, from `alert_rates`."""
    figure, panels = new_figure(1, 2)
    titles = {"efficiency": "With an excess", "false_alarms": "Without (false alarms)"}
    for panel, (column, title) in zip(panels, titles.items(), strict=True):
        for number, (sample, label) in enumerate(_SAMPLES.items()):
            rows = rates[rates["sample"] == sample]
            errors = rows[f"{column}_err"]
            panel.errorbar(rows["days"], rows[column], errors, label=label, **series_style(number))
        panel.set(xlabel=_AGE_LABEL, ylabel="Share that has raised an alert", title=title)
        panel.set_ylim(bottom=0)
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False
    )
    return figure


def history_page(
    latest: pd.DataFrame, figures: Iterable[tuple[str, Figure]], dust_corrected: Container[str]
) -> Page:
    """The table of supernovae, then each of the named `figures`."""
    page = Page("Night-by-night scores", "Each score uses only the exposures taken by that night")
    page.section("Supernovae")
    page.table(
        latest,
        "Each supernova's last scored night, its highest score and the MJD of its first alert.",
        formats=dict.fromkeys(["age", "score", "highest_score"], ".1f")
        | {"score_peak_share": ".1%"},
        labels=_LABELS,
    )
    page.section("Histories")
    for name, figure in figures:
        dust = "corrected" if name in dust_corrected else "not corrected"
        caption = f"{name}: nightly means, {dust} for Milky Way dust, and the score."
        page.picture(render(figure, for_paper=len(latest) == 1), f"trigger_{name}", caption)
    return page


def efficiency_page(rates: pd.DataFrame, thresholds: pd.DataFrame, subtitle: str) -> Page:
    """The figure and tables of `trigger_efficiency`."""
    page = Page("Trigger efficiency", subtitle)
    formats = dict.fromkeys(_SHARES, ".1%") | {"threshold": ".2f"}
    page.section("Against time")
    caption = f"Injections whose score has reached {thresholds['threshold'].iloc[0]:g} by each day."
    page.figure(efficiency_figure(rates), "trigger_efficiency", caption)
    page.table(rates, formats=formats, labels=_LABELS)
    page.section("Against the threshold")
    caption = (
        "Shares of all detected supernovae that ever alert, and of the excesses that do so "
        f"within {EARLY_DAYS:g} d of explosion. The first row has the configured threshold."
    )
    page.table(thresholds, caption, formats, labels=_LABELS)
    return page


def plain_shares(table: pd.DataFrame) -> str:
    """A table of shares for a terminal."""
    formats = dict.fromkeys(_SHARES, "{:.1%}".format) | {"threshold": "{:.2f}".format}
    shown = table.filter(regex="^(?!.*_err$)")
    return shown.to_string(index=False, formatters=formats, header=list(in_words(shown, _LABELS)))
