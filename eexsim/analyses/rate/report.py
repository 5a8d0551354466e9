"""A posterior of R_x as figures and page blocks."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.ndimage import gaussian_filter1d

from eexsim.analyses.rate.efficiency_report import (
    add_efficiency_maps,
    add_groups,
    add_probabilities,
)
from eexsim.infer.posterior import Posterior
from eexsim.infer.result import RateResult
from eexsim.report.page import Page
from eexsim.report.style import COLOURS, DASHES, new_figure, plain_text

_R_LABEL = "Intrinsic excess fraction $R_x$"
_BINS = 1000


def _density(posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
    density, edges = np.histogram(posterior.samples, _BINS, (0, 1), density=True)
    smoothing = max(0.1 * posterior.width68 * _BINS, 0.5)
    return (edges[1:] + edges[:-1]) / 2, gaussian_filter1d(density, smoothing, mode="reflect")


def posterior_figure(posteriors: Mapping[str, Posterior], truth: float | None = None) -> Figure:
    """Posterior densities by label, each with its 68% interval shaded."""
    figure, panel = new_figure(size=(7, 3.6))
    for index, (label, posterior) in enumerate(posteriors.items()):
        (r, density), summary = _density(posterior), posterior.summary
        colour, dashes = COLOURS[index % len(COLOURS)], DASHES[index % len(DASHES)]
        panel.plot(r, density, color=colour, linestyle=dashes, label=plain_text(label))
        inside = (r >= summary["lo68"]) & (r <= summary["hi68"])
        panel.fill_between(r, density, where=inside, color=colour, alpha=0.2, lw=0)
    if truth is not None:
        panel.axvline(truth, color="k", lw=1, label="injected")
    reach = max(truth or 0, *(posterior.summary["hi95"] for posterior in posteriors.values()))
    panel.set(xlabel=_R_LABEL, ylabel="Posterior density", xlim=(0, min(1, 1.4 * reach + 0.01)))
    panel.set_ylim(0, 1.15 * panel.get_ylim()[1])
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    panel.legend(frameon=False, loc="upper right")
    return figure


def variants_figure(result: RateResult) -> Figure:
    """Every variant's median and intervals, over the main result's."""
    kinds = result.variants.groupby("kind", sort=False)
    figure, panel = new_figure(size=(8, 1 + 0.22 * (len(result.variants) + len(kinds))))
    panel.axvspan(result.r_x["lo68"], result.r_x["hi68"], color="0.92")
    panel.axvline(result.r_x["median"], color="0.6", lw=0.8)
    labels: list[str] = []
    for kind, rows in kinds:
        place = {"transform": panel.get_yaxis_transform(), "va": "center", "style": "italic"}
        panel.text(0.01, len(labels), kind, fontsize=9, **place)
        y = len(labels) + 1 + np.arange(len(rows))
        fits = ~rows["caveat"].str.contains("does not fit")
        colours = np.where(fits, COLOURS[0], COLOURS[1])
        panel.hlines(y, rows["lo95"], rows["hi95"], colours, lw=0.8)
        panel.hlines(y, rows["lo68"], rows["hi68"], colours, lw=2.5)
        panel.scatter(
            rows["median"], y, 25, np.where(fits, colours, "w"), edgecolors=colours, zorder=3
        )
        labels += ["", *map(plain_text, rows["label"])]
    panel.set_yticks(range(len(labels)), labels, fontsize=9)
    panel.tick_params(axis="y", length=0)
    panel.set(xlabel=_R_LABEL, xlim=(0, None), ylim=(len(labels), -1))
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def add_facts(page: Page, facts: Mapping[str, str], caption: str = "") -> None:
    """A two-column table of labels and texts."""
    page.table(pd.DataFrame(facts.items(), columns=["item", "value"]), caption)


def add_variants(page: Page, result: RateResult, name: str = "variants") -> None:
    """The figure and the table of `result.variants`, if there are any."""
    if result.variants.empty:
        return
    page.figure(
        variants_figure(result),
        name,
        "R_x under other assumptions and for parts of the sample: median, 68% and 95%. The grey "
        "band is the main result. An open symbol marks an assumption that the data reject.",
    )
    levels = ["median", "lo68", "hi68", "lo95", "hi95"]
    table = result.variants[["kind", "label", "n_analysed", *levels, "caveat"]]
    page.table(table.rename(columns={"n_analysed": "N"}), formats=dict.fromkeys(levels, ".1%"))


def rate_page(result: RateResult, subtitle: str = "") -> Page:
    """The report of `eexsim rate`."""
    page, r_x = Page("The intrinsic excess fraction", subtitle), result.r_x
    page.headline(
        {
            "R_x, median": f"{r_x['median']:.1%}",
            "68% interval": f"{r_x['lo68']:.1%} to {r_x['hi68']:.1%}",
            "95% interval": f"{r_x['lo95']:.1%} to {r_x['hi95']:.1%}",
            "95% upper limit": f"{r_x['upper95']:.1%}",
        }
    )
    page.section("Posterior")
    add_facts(page, result.facts())
    figure = posterior_figure({result.settings.statistic: result.posterior})
    page.figure(figure, "posterior", "The posterior of R_x, with its 68% interval shaded.")
    add_variants(page, result)
    page.section("Checks")
    page.text(f"The fit's posterior-predictive p-value is {result.fit_p_value:.3f}.")
    if len(result.method_checks):
        caption = "Each method's count beside what the fit predicts."
        page.table(result.method_checks, caption, {"predicted": ".1f", "p_value": ".3f"})
    if len(result.resemblance):
        caption = "Medians of the sample and the campaign, and their Kolmogorov-Smirnov test."
        page.table(result.resemblance, caption, {"distance": ".2f", "p_value": ".3f"})
    page.section("Efficiencies")
    add_groups(page, result.groups)
    add_probabilities(page, result.probabilities)
    add_efficiency_maps(page, result.efficiency_maps, result.flag or "")
    return page
