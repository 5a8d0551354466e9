"""The census's report: R_x, its causes and the supernovae, and then how they were checked."""

from __future__ import annotations

import pandas as pd

from eexsim.analyses.census import figures, wording
from eexsim.analyses.census.supernovae import QUANTITIES
from eexsim.analyses.census.tables import DEFINITION, CensusTables
from eexsim.analyses.census.viewer import census_viewer
from eexsim.analyses.census.wording import percent, span
from eexsim.report.page import Page
from eexsim.rise.pooling.r_x import HEADLINE


def census_page(census: CensusTables) -> Page:
    """The whole report."""
    page = Page("Census of early excesses")
    page.figure(figures.curve_figure(census), "r_x", DEFINITION)
    page.table(wording.threshold_table(census), "" if census.quotable else "For diagnosis only.")
    page.figure(
        figures.exclusion_figure(census),
        "exclusion",
        "What is excluded: the 95% limit on the share of supernovae with an excess of each height "
        "and duration, averaged over colours and timings. The last column is for all longer.",
    )
    page.section("Causes")
    page.table(
        wording.share_table(census, census.shares),
        "Shares of all these supernovae, seen from any angle; limits are at 95%. Each row is "
        "measured by itself. A share is given only where the family is detected, and other "
        "families with light like it may then be detected too.",
    )
    census_viewer(census).add_to(page)
    _add_checks(page, census)
    _add_splits(page, census.splits)
    _add_early_light(page, census)
    page.section("The smooth rises")
    population = census.population.assign(quantity=census.population["quantity"].map(QUANTITIES))
    population.columns = pd.Index(["Quantity", "Median", "Its error", "Scatter between supernovae"])
    page.table(population, formats=dict.fromkeys(population.columns[1:], ".2f"))
    return page


def _add_checks(page: Page, census: CensusTables) -> None:
    page.section("Checks")
    rows = [(wording.CHECK_TITLES[c.name], c.passed, c.detail) for c in census.checks]
    page.table(pd.DataFrame(rows, columns=["Check", "Passed", "Found"]))
    caption = "The mean residual of all fits, excesses included, on each early day."
    page.figure(figures.residual_figure(census), "residuals", caption)
    page.figure(
        figures.completeness_figure(census),
        "completeness",
        "The share of injected excesses that one supernova alone shows, with a Bayes factor over "
        "10. The census needs no such detection: it weighs every supernova by what its data allow.",
    )


def _add_early_light(page: Page, census: CensusTables) -> None:
    if text := wording.trends(census):
        page.section("Early light")
        page.text(
            "Early light is the mean flux over the peak, from 9 to 5.5 d before the rise passes "
            f"half of the peak. No model of an excess enters it. {text}"
        )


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
