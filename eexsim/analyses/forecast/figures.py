"""Forecasts side by side, and a sweep in one figure."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from eexsim.analyses.forecast.best import rows_of, years_to_exclude
from eexsim.analyses.forecast.families import MAIN_SEQUENCE
from eexsim.analyses.forecast.settings import CHECKED_SIZE
from eexsim.analyses.forecast.wording import LABELS, PAID_IN, with_unit
from eexsim.report.charts import Panels, chart, name_rows
from eexsim.report.style import plain_text, series_style

_COUNTS = ("supernovae", "census_supernovae", "secure_excesses", "true_candidates")
_UNMEASURED = 0.06  # a share with a larger error would only hide the others


@chart(1, 2, size=(10, 4), sharey=True, width_ratios=[2, 1])
def counts_figure(panels: Panels, table: pd.DataFrame) -> None:
    """Counts per year and the width of the posterior, by survey."""
    (counts, widths), y = panels, np.arange(len(table))
    for i, name in enumerate(_COUNTS):
        label = "published method's " * (name == "true_candidates") + LABELS[name]
        style = series_style(i, linestyle="", label=label)
        values = table[name].where(table[name] > 0)
        counts.errorbar(values, y + 0.14 * (i - 1.5), xerr=table.get(f"{name}_err"), **style)
    counts.set(xscale="log", xlabel="per year")
    name_rows(counts, table["survey"], 0.55)
    counts.grid(axis="x", alpha=0.3)
    widths.barh(y, table["r_x_width"], 0.6, color="lightgrey", label="published method's width")
    name = "census_width"
    widths.errorbar(table[name], y, xerr=table[f"{name}_err"], fmt="ko", label=LABELS[name])
    widths.set(xlabel="68% width on R_x", xlim=(0, 0.75))


@chart(size=(7.5, 4.8))
def limits_figure(panel: Axes, limits: pd.DataFrame, share: float) -> None:
    """The limit on main-sequence companions against the years of data."""
    for i, (survey, rows) in enumerate(
        rows_of(limits, MAIN_SEQUENCE).groupby("survey", sort=False)
    ):
        percent = 100 * rows[["share_upper95", "share_upper95_err"]].to_numpy(float).T
        style, floors = series_style(i), rows["census_supernovae"].to_numpy() > CHECKED_SIZE
        crossing = years_to_exclude(rows, share)
        label = plain_text(str(survey)) + f": {crossing:.2g} yr" * bool(crossing > 0)
        panel.errorbar(rows["years"], *percent, label=label, markersize=5, **style)
        hollow = series_style(i, linestyle="", markerfacecolor="white", markersize=5, zorder=3)
        panel.plot(rows["years"][floors], percent[0, floors], **hollow)
    if share:
        panel.axhline(100 * share, color="grey", linewidth=0.8)
    label = "95% limit on companions at 2e12 cm (%)"
    panel.set(xscale="log", yscale="log", xlabel="years of data", ylabel=label)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
    panel.grid(alpha=0.3)


@chart(1, 3, size=(11, 4), sharex=True)
def redshift_figure(panels: Panels, by_redshift: pd.DataFrame) -> None:
    """Early coverage, efficiency and false positives against redshift."""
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


@chart(2, 2, size=(9, 6.5), sharex=True)
def sweep_figure(panels: np.ndarray, table: pd.DataFrame, key: str) -> None:
    """Yields and precision against the swept setting."""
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


@chart(1, 3, size=(11, 4), sharex=True)
def height_figure(panels: Panels, by_height: pd.DataFrame) -> None:
    """Yield, completeness and precision against the excess's height."""
    for i, (survey, rows) in enumerate(by_height.groupby("survey", sort=False)):
        secure = rows[["secure_excesses", "secure_excesses_err"]]
        width = rows[["census_width", "census_width_err"]]
        style = series_style(i, label=plain_text(str(survey)), markersize=4)
        curves = secure, secure.div(rows["census_excesses"], axis=0), width
        for panel, curve in zip(panels, curves, strict=True):
            panel.errorbar(100 * rows["height_above"], *curve.to_numpy().T, **style)
    labels = ("secure excesses per year", "share that is secure", "68% width on R_x")
    for panel, label in zip(panels, labels, strict=True):
        panel.set(xlabel="above this height (% of the peak)", ylabel=label, ylim=(0, None))
    panels[0].set_yscale("symlog", linthresh=1)
    panels[0].set_ylim(0, 2 * max(by_height["secure_excesses"].fillna(0).max(), 1))
