"""The census's report: the answer, the curve and the candidates, and then how they were checked."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.census import figures, wording
from eexsim.analyses.census.result import DEFINITION, Census
from eexsim.analyses.census.settings import HEADLINE
from eexsim.analyses.census.supernovae import QUANTITIES
from eexsim.analyses.census.wording import percent, span
from eexsim.report.page import Page

_SUPERNOVA_COLUMNS = {
    "name": "Name",
    "sample": "Sample",
    "z": "Redshift",
    "status": "Status",
    "p_excess": "P(height > 2%)",
    "p_above_5": "P(height > 5%)",
    "height": "Height",
    "t_first": "First light (MJD)",
    "rise_time": "Rise (d)",
    "odd_peak": "Unusual peak",
}
_FORMATS = {"P(height > 2%)": ".2f", "P(height > 5%)": ".2f", "Height": ".1%", "Rise (d)": ".1f"}


def census_page(census: Census) -> Page:
    """The whole report."""
    page = Page("Census of early excesses")
    page.figure(
        figures.curve_figure(census), "r_x", f"{DEFINITION} Systematic errors are included."
    )
    page.table(wording.threshold_table(census), "" if census.quotable else "For diagnosis only.")
    page.section("Best candidates")
    page.figure(
        figures.candidate_figure(census),
        "candidates",
        "The supernovae likeliest to have an excess above 2%, with their baselines removed. Solid "
        "lines are the fits at the median height, and dotted ones their smooth parts.",
    )
    _add_checks(page, census)
    _add_injections(page, census)
    _add_splits(page, census.splits)
    page.section("The smooth rises")
    population = census.population.assign(quantity=census.population["quantity"].map(QUANTITIES))
    population.columns = pd.Index(["Quantity", "Median", "Its error", "Scatter between supernovae"])
    page.table(population, formats=dict.fromkeys(population.columns[1:], ".2f"))
    page.section("Every supernova")
    page.text(wording.selection(census))
    table = census.supernovae.sort_values("p_excess", ascending=False, kind="stable")
    page.table(table[list(_SUPERNOVA_COLUMNS)].rename(columns=_SUPERNOVA_COLUMNS), formats=_FORMATS)
    return page


def _add_checks(page: Page, census: Census) -> None:
    page.section("Checks")
    rows = [(wording.CHECK_TITLES[c.name], c.passed, c.detail) for c in census.checks]
    page.table(pd.DataFrame(rows, columns=["Check", "Passed", "Found"]))
    caption = "The mean residual of all fits, pulses included, on each early day."
    page.figure(figures.residual_figure(census), "residuals", caption)


def _add_injections(page: Page, census: Census) -> None:
    (kept, kept_error), (bias, bias_error) = census.calibration.kept, census.calibration.log_bias
    page.section("Injections")
    page.text(
        f"Of pulses of 7 to 20% that were added to these light curves, the census counts "
        f"{kept:.1%} +- {kept_error:.1%}, and measures {np.exp(bias):.2f} +- {bias_error:.2f} "
        "times their height. R_x is corrected for both."
    )
    page.figure(
        figures.completeness_figure(census),
        "completeness",
        "The share of injected excesses that one supernova alone shows, with a Bayes factor over "
        "10. The census needs no such detection: it weighs every supernova by what its data allow.",
    )
    families = census.families
    table = pd.DataFrame(
        {
            "Family": families["family"].map(wording.family_title),
            "Its models above 5%": families["true_above_5"].map(percent),
            "The same, measured in these data": families["measured_above_5"].map(percent),
            "Its share of the sample (95% limit)": [
                "no limit" if limit > 0.99 else f"under {percent(limit)}"
                for limit in families["share_upper95"]
            ],
        }
    )
    caption = (
        f"What the heights allow, if a family's supernovae are like its models in {census.grid}. "
        "If few of its models are measured above 5%, its limit is weak and varies with the seed; "
        "the setting `injections` steadies it."
    )
    page.table(table, caption)


def _add_splits(page: Page, splits: pd.DataFrame) -> None:
    if splits.empty:
        return
    page.section("Parts of the sample")
    table = pd.DataFrame(
        {
            "By": row["by"],
            "Part": row["part"],
            "Supernovae": row["n"],
            "R_x above 5%": percent(row["median"]),
            "68% interval": span(row, 68),
            "P(above the other parts)": f"{row['p_higher']:.2f}",
            "P(the parts differ)": f"{row['p_differ']:.2f}",
        }
        for row in splits[splits["height"] == HEADLINE].to_dict("records")
    )
    page.table(table, "The last column starts from even odds. A wide interval is mostly the prior.")
