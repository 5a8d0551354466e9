"""Forecasts side by side, and a sweep in one figure."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from eexsim.analyses.forecast.best import rows_of, years_to_exclude
from eexsim.analyses.forecast.families import MAIN_SEQUENCE
from eexsim.analyses.forecast.result import Forecast
from eexsim.analyses.forecast.settings import CHECKED_SIZE
from eexsim.analyses.forecast.wording import LABELS, PAID_IN, readable, with_unit
from eexsim.core.outputs import to_json
from eexsim.report.page import Page
from eexsim.report.style import new_figure, plain_text, series_style

_COUNTS = ("supernovae", "census_supernovae", "secure_excesses", "true_candidates")
_UNMEASURED = 0.06  # a share with a larger error would only hide the others
_HEADINGS = {
    "census_excesses": "Excesses in the census",
    "z_min": "Redshift from",
    "z_max": "Redshift to",
    "epochs_uncovered": "Epochs that no model spans",
    "bluest_rest_wavelength": "Bluest rest wavelength (Å)",
    "extrapolated_share": "Extrapolated",
    "extrapolated_from_z": "From redshift",
    "extrapolated_to_z": "To redshift",
    "stand_in": "Stand-in curve",
}
_TERMS = (
    "Supernovae are all that explode over the footprint within the redshift range. Detected ones "
    "have two 5-sigma nights. The census uses those with a measured peak and any data near the "
    "explosion, in all bands together. Its fit flags 1% of the smooth ones, the false alarms, and "
    "so would flag 1% of the excesses by chance. The census width is that of its 68% interval for "
    "R_x above 5% of the peak.",
    "In the published method, "
    "those with early coverage pass every cut and are searched. Purity is "
    "the share of candidates that have an excess. Efficiency and the false-positive rate are the "
    "shares flagged among the searched supernovae with and without one. The R_x width allows for "
    "the unknown mix of families and for this campaign's size; with counting only, the "
    "efficiencies are taken as known.",
)


def _legend(figure: Figure, panel: Any) -> None:
    handles, labels = panel.get_legend_handles_labels()
    figure.legend(
        handles, labels, loc="outside lower center", ncols=min(len(labels), 3), frameon=False
    )


def counts_figure(table: pd.DataFrame) -> Figure:
    """Counts per year and the width of the posterior, by survey."""
    size = (10, 1.8 + 0.55 * len(table))
    figure, (counts, widths) = new_figure(1, 2, size, sharey=True, width_ratios=[2, 1])
    y = np.arange(len(table))
    for i, name in enumerate(_COUNTS):
        style = series_style(i) | {"linestyle": "", "label": LABELS[name]}
        values = table[name].where(table[name] > 0)
        counts.errorbar(values, y + 0.14 * (i - 1.5), xerr=table.get(f"{name}_err"), **style)
    counts.set(xscale="log", xlabel="per year", ylim=(len(table) - 0.5, -0.5))
    counts.set_yticks(y, list(map(plain_text, table["survey"])))
    counts.grid(axis="x", alpha=0.3)
    widths.barh(y, table["r_x_width"], 0.6, color="lightgrey", label="published method's width")
    name = "census_width"
    widths.errorbar(table[name], y, xerr=table[f"{name}_err"], fmt="ko", label=LABELS[name])
    widths.set(xlabel="width of the 68% interval", xlim=(0, 0.75))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def limits_figure(limits: pd.DataFrame, share: float) -> Figure:
    """The limit on main-sequence companions against the years of data."""
    figure, panel = new_figure(size=(7.5, 4.8))
    for i, (survey, rows) in enumerate(
        rows_of(limits, MAIN_SEQUENCE).groupby("survey", sort=False)
    ):
        percent = 100 * rows[["share_upper95", "share_upper95_err"]].to_numpy(float).T
        style, floors = series_style(i), rows["census_supernovae"].to_numpy() > CHECKED_SIZE
        crossing = years_to_exclude(rows, share)
        label = plain_text(str(survey)) + f": {crossing:.2g} yr" * bool(crossing > 0)
        panel.errorbar(rows["years"], *percent, label=label, markersize=5, **style)
        hollow = style | {"linestyle": "", "markerfacecolor": "white", "markersize": 5, "zorder": 3}
        panel.plot(rows["years"][floors], percent[0, floors], **hollow)
    if share:
        panel.axhline(100 * share, color="grey", linewidth=0.8)
    label = "95% limit on companions at 2e12 cm (%)"
    panel.set(xscale="log", yscale="log", xlabel="years of data", ylabel=label)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
    panel.grid(alpha=0.3)
    _legend(figure, panel)
    return figure


def _limits_table(limits: pd.DataFrame, years: float) -> pd.DataFrame:
    rows = limits[limits["years"] == years]
    named = rows[[name for name in ("survey", "trade", "swept", "family") if name in rows]]
    shown = {
        "Separation (cm)": rows["value"].map("{:.0e}".format).str.replace("+", ""),
        "Limit if none": rows["share_upper95"].map("{:.1%}".format),
        "Width if some": rows["share_width95"].map("{:.1%}".format),
        "Right cause": rows["right_cause"].map("{:.0%}".format),
    }
    return named.assign(**shown).replace({"nan": "any", "nan%": "-"})


def _add_limits(page: Page, result: Forecast) -> None:
    share, years = result.settings.r_x, result.settings.years
    page.section("Limits and causes")
    if not result.sweep and len(rows_of(result.limits, MAIN_SEQUENCE)):
        caption = (
            f"If there are none. The legend says when each rules out a share of {share:.0%}, "
            f"the grey line. Open points hold over {CHECKED_SIZE:,} supernovae, and are floors."
        )
        page.figure(limits_figure(result.limits, share), "limits", caption)
    page.table(
        _limits_table(result.limits, years),
        f"From {years:g} yr of data. If {share:.0%} of the supernovae have the family's excess: "
        "the width of the 95% interval on that share, and how often the family fits decisively "
        "better than every other and than none.",
    )


def redshift_figure(by_redshift: pd.DataFrame) -> Figure:
    """Early coverage, efficiency and false positives against redshift."""
    figure, panels = new_figure(1, 3, (11, 4), sharex=True)
    for i, (survey, rows) in enumerate(by_redshift.groupby("survey", sort=False)):
        z = (rows["z_min"] + rows["z_max"]) / 2
        curves = [
            (
                rows["early_coverage"] / rows["supernovae"],
                rows["early_coverage_err"] / rows["supernovae"],
            )
        ]
        curves += [(rows[k], rows[f"{k}_err"]) for k in ("efficiency", "false_positive_rate")]
        for panel, (value, error) in zip(panels, curves, strict=True):
            value = value.where(error < _UNMEASURED)
            panel.errorbar(
                z, value, error, label=plain_text(str(survey)), markersize=4, **series_style(i)
            )
    labels = ("share with early coverage", "efficiency", "false-positive rate")
    for panel, label in zip(panels, labels, strict=True):
        panel.set(xscale="log", xlabel="redshift", ylabel=label, ylim=(0, None))
        panel.xaxis.set(
            major_locator=LogLocator(subs=(1, 3)),
            major_formatter=FormatStrFormatter("%g"),
            minor_formatter=NullFormatter(),
        )
    _legend(figure, panels[0])
    return figure


def sweep_figure(table: pd.DataFrame, key: str) -> Figure:
    """Yields and precision against the swept setting."""
    figure, panels = new_figure(2, 2, (9, 6.5), sharex=True)
    names = ("secure_excesses", "census_width", "infant_excesses", "true_candidates")
    numeric = table["value"].dtype.kind in "if"
    table = table.sort_values("value", kind="stable") if numeric else table.astype({"value": str})
    for i, ((survey, trade), rows) in enumerate(table.groupby(["survey", "trade"], sort=False)):
        label = plain_text(f"{survey}, {PAID_IN[str(trade)]}")
        x = rows["value"] if numeric else list(map(plain_text, rows["value"]))
        for panel, name in zip(panels.flat, names, strict=True):
            panel.errorbar(x, rows[name], rows[f"{name}_err"], label=label, **series_style(i))
    for panel, name in zip(panels.flat, names, strict=True):
        panel.set(ylabel=LABELS[name] + " per year" * (name != "census_width"), ylim=(0, None))
    for panel in panels[1]:
        panel.set_xlabel(plain_text(with_unit(key)))
    _legend(figure, panels[0, 0])
    return figure


def height_figure(by_height: pd.DataFrame) -> Figure:
    """Yield, completeness and precision against the excess's height."""
    figure, panels = new_figure(1, 3, (11, 4), sharex=True)
    for i, (survey, rows) in enumerate(by_height.groupby("survey", sort=False)):
        secure = rows[["secure_excesses", "secure_excesses_err"]]
        width = rows[["census_width", "census_width_err"]]
        style = series_style(i) | {"label": plain_text(str(survey)), "markersize": 4}
        curves = secure, secure.div(rows["census_excesses"], axis=0), width
        for panel, curve in zip(panels, curves, strict=True):
            panel.errorbar(100 * rows["height_above"], *curve.to_numpy().T, **style)
    labels = ("secure excesses per year", "share of the census's excesses", "census width")
    for panel, label in zip(panels, labels, strict=True):
        panel.set(xlabel="above this height (% of the peak)", ylabel=label, ylim=(0, None))
    panels[0].set_yscale("symlog", linthresh=1)
    panels[0].set_ylim(0, 2 * max(by_height["secure_excesses"].fillna(0).max(), 1))
    _legend(figure, panels[0])
    return figure


def _family_table(by_family: pd.DataFrame) -> pd.DataFrame:
    named = [name for name in ("survey", "trade", "value", "family") if name in by_family]
    figures = readable(by_family).rename(columns={LABELS["census_excesses"]: "census_excesses"})
    return by_family[named].join(figures)


def _redshift_table(by_redshift: pd.DataFrame) -> pd.DataFrame:
    shown = ("secure_excesses", "early_coverage", "true_candidates", "false_candidates")
    where = by_redshift[["survey", "z_min", "z_max", "search_band"]]
    beyond = by_redshift[["epochs_extrapolated", "epochs_uncovered"]].map("{:.0%}".format)
    return pd.concat([where, readable(by_redshift)[[LABELS[k] for k in shown]], beyond], axis=1)


def forecast_page(result: Forecast) -> Page:
    """The report of `eexsim forecast`."""
    page = Page("Early-excess forecast", ", ".join(result.table["survey"].unique()), _HEADINGS)
    names = {name: name for name in result.table["survey"]}
    page.table(result.overview(), "Counts per year, with their Monte Carlo errors.", labels=names)
    for paragraph in (*_TERMS, " ".join(result.assumptions)):
        page.text(paragraph)
    if len(result.limits):
        _add_limits(page, result)
    if result.sweep:
        page.section("Sweep")
        caption = "A survey's points share one redshift range. Bars are Monte Carlo errors."
        page.figure(sweep_figure(result.table, result.sweep.key), "sweep", caption)
    else:
        page.section("Yield and precision")
        page.figure(counts_figure(result.table), "counts", "Bars on points are Monte Carlo errors.")
        page.section("Height")
        caption = "Height is the extra rest-frame g flux above the smooth rise, over the g peak."
        page.figure(height_figure(result.by_height), "height", caption)
        page.section("Redshift")
        caption = (
            "The published method, among the supernovae with early coverage. "
            "Shells with too few of those are in the table only."
        )
        page.figure(redshift_figure(result.by_redshift), "redshift", caption)
        page.table(
            _redshift_table(result.by_redshift), "Per year.", {"z_min": ".3f", "z_max": ".3f"}
        )
    page.section("Family")
    page.table(_family_table(result.by_family), "Excesses per year, by the model that made them.")
    page.section("Model coverage")
    page.table(
        result.model_coverage,
        "The share of supernovae for which a band is centred beyond the wavelengths that their "
        "model tabulates, and the redshifts at which that happens.",
        {"bluest_rest_wavelength": ".0f", "extrapolated_share": ".0%"}
        | dict.fromkeys(("extrapolated_from_z", "extrapolated_to_z"), ".2f"),
    )
    page.details("Settings, versions and checksums", to_json(result.records))
    return page
