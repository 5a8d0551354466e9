"""A posterior of R_x on a page."""

from __future__ import annotations

import pandas as pd

from eexsim.analyses.rate.efficiency_tables import (
    add_efficiency_maps,
    add_groups,
    add_probabilities,
    add_rates_in_bins,
    method_title,
)
from eexsim.analyses.rate.figures import cases_figure, posterior_figure
from eexsim.analyses.rate.wording import ONLY_A_LIMIT
from eexsim.detect.registry import model_flags_note
from eexsim.infer.checks import SIGNIFICANT
from eexsim.infer.result import RateResult
from eexsim.infer.subgroups import is_learned
from eexsim.infer.variants import BY_LABELLING, BY_STATISTIC
from eexsim.infer.wide import WideInterval
from eexsim.report.page import Page

_ABOUT_VARIANTS = {
    BY_STATISTIC: "All use the same supernovae, so they are not independent.",
    BY_LABELLING: "Each labelling counts other models as excesses, so each row is another "
    "quantity. The same injections are weighted as its own campaign would have them.",
}


def add_variants(page: Page, result: RateResult, name: str = "variants") -> None:
    """The figure and the tables of `result.variants`, if there are any."""
    if result.variants.empty:
        return
    for title, table in result.variant_tables().items():
        page.table(table, f"{title}. {_ABOUT_VARIANTS.get(title.removeprefix('R_x '), '')}".strip())
    shown = result.variants.get("statistic", pd.Series()).dropna()
    page.text(*model_flags_note(name.removeprefix("flag_") for name in shown))
    page.figure(
        cases_figure(result.variants, (result.r_x["lo68"], result.r_x["hi68"])),
        name,
        "The same cases: medians, with their narrow 68% and 95% intervals. The grey band is the "
        "narrow 68% interval of the main result. An open symbol marks a case that does not fit.",
    )


def _add_wide_interval(page: Page, result: RateResult, wide: WideInterval) -> None:
    page.section("What makes the interval wide")
    weighted = (
        "The smooth rises were learned from a sample, so each mix is weighted by its fit."
        if is_learned(result.groups)
        else "The smooth rises are models, so all mixes count equally, with and without matching."
    )
    page.text(
        "The real excesses may be like any one family in one range of heights, and the real "
        "smooth supernovae like any one smooth group. R_x was fitted with many mixes of these. "
        f"{weighted} {'' if wide.two_sided else ONLY_A_LIMIT}".strip()
    )
    page.figure(
        cases_figure(result.wide_choices.assign(caveat=""), (wide.lo95, wide.hi95)),
        "choices",
        "R_x with one choice fixed and the others averaged: medians, with 68% and 95% intervals. "
        "The grey band is the wide interval.",
    )


def _add_checks(page: Page, result: RateResult) -> None:
    page.section("Checks")
    page.text(
        f"The narrow fit has a posterior-predictive p-value of {result.fit_p_value:.3f}. "
        f"Below {SIGNIFICANT}, no R_x counts as fitting the sample."
    )
    if len(checked := result.method_checks):
        notes = model_flags_note(checked["method"])
        page.table(
            checked.assign(method=checked["method"].map(method_title)),
            " ".join(["Supernovae that each method flags, and what the fit predicts.", *notes]),
            {"predicted": ".1f", "p_value": ".3f"},
            labels={"observed": "Flagged", "dropped": "Left out of the pattern"},
        )
    if len(result.resemblance):
        page.table(
            result.resemblance,
            "Whether the campaign's analysed supernovae were observed like the sample's.",
            {"distance": ".2f", "p_value": ".3f"},
            labels={
                "sample": "Sample's median",
                "campaign": "Campaign's median",
                "distance": "Kolmogorov-Smirnov distance",
            },
        )


def rate_page(result: RateResult, detector_rates: pd.DataFrame, subtitle: str = "") -> Page:
    """The report of `eexsim rate`."""
    page = Page("The intrinsic excess fraction", subtitle)
    page.facts(result.intervals() | result.facts(), "R_x, and what it rests on.")
    wide = (result.wide.lo95, result.wide.hi95) if result.wide else None
    page.figure(
        posterior_figure({"narrow posterior": result.posterior}, wide=wide),
        "posterior",
        "The posterior of R_x for the injected populations, with its 68% interval shaded."
        + " The grey band is the wide 95% interval." * bool(wide),
    )
    if result.wide:
        _add_wide_interval(page, result, result.wide)
    if len(result.variants):
        page.section("Other statistics, labellings and assumptions")
        add_variants(page, result)
    _add_checks(page, result)
    page.section("Efficiencies")
    add_groups(page, result.groups)
    add_probabilities(page, result.probabilities)
    add_rates_in_bins(page, detector_rates)
    add_efficiency_maps(page, result.efficiency_maps, result.flag or "")
    return page
