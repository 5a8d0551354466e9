"""The best few plans for a telescope's hours."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from eexsim.analyses.forecast.cadence.figures import trade_off_figure
from eexsim.analyses.forecast.wording import LABELS, as_text, count_ties, precision, readable, ties
from eexsim.analyses.forecast.yields import INFANT_DAYS
from eexsim.report.page import Page
from eexsim.results import Outputs, Result

_GOALS = {"family_upper95": "limit", "census_width": "R_x"}  # the lower the better
_COUNTED = {"beyond_chance": "secure", "infant_excesses": "young"}


def goals_of(table: pd.DataFrame) -> dict[str, str]:
    """Its columns by which plans are ranked, the main one first, each with a word for it."""
    goals = {goal: word for goal, word in (_GOALS | _COUNTED).items() if goal in table}
    if "family_upper95" in goals and table["census_width"].isna().all():
        del goals["census_width"]
    return goals


def ranked(table: pd.DataFrame, goal: str) -> pd.DataFrame:
    """The best plan for a goal first."""
    return table.sort_values(goal, ascending=goal in _GOALS, kind="stable")


def _plan(row: dict[Any, Any]) -> str:
    every = "every night" if row["revisit"] == 1 else f"every {row['revisit']:g} nights"
    return (
        f"{row['area_deg2']:,.0f} deg2 {every} with {row['exposure_time']:g} s exposures "
        f"(plan {row['plan']}, bands: {row['bands']})"
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Cadences(Result):
    """Counts are per year.

    Attributes:
        table: The finalists, measured afresh, by their `family_upper95` or `census_width`.
        tried: Every plan, from the first and rougher round.
    """

    table: pd.DataFrame
    tried: pd.DataFrame
    survey: str
    hours: float
    years: float
    assumptions: tuple[str, ...]
    limit_on: str | None = None

    def overview(self) -> pd.DataFrame:
        """The finalists as people read them."""
        table = self.table
        first = {word: ranked(table, goal).index[0] for goal, word in goals_of(table).items()}
        about = {
            "plan": table.index + 1,
            "revisit (nights)": table["revisit"].map("{:g}".format),
            "exposure (s)": table["exposure_time"].map("{:g}".format),
            "bands": table["bands"],
            "area (deg2)": table["area_deg2"].map("{:,.0f}".format),
            "hours a year": table["hours_per_year"].map("{:,.0f}".format).replace("nan", "-"),
        }
        leads = [", ".join(word for word in first if first[word] == i) for i in table.index]
        figures = readable(table)[[LABELS[goal] for goal in goals_of(table)]]
        return pd.DataFrame(about).join(figures).assign(**{"best for": leads})

    @property
    def headline(self) -> str:
        """What was searched."""
        return (
            f"The best {len(self.table)} of {len(self.tried)} plans for {self.hours:,.0f} hours a "
            f"year, starting from {self.survey}. Plans that differ by less than their errors tie."
        )

    def findings(self) -> dict[str, Any]:
        return {
            "survey": self.survey,
            "hours_per_year": self.hours,
            "limit_on": self.limit_on,
            "assumptions": self.assumptions,
            "finalists": self.table.to_dict("records"),
            "tried": self.tried.to_dict("records"),
        }

    def outputs(self) -> Outputs:
        return {"cadences.csv": self.table, "tried.csv": self.tried}

    def page(self) -> Page:
        page = Page("Cadence search", self.survey)
        page.text(self.headline)
        page.table(self.overview(), "The finalists. Counts are per year.")
        page.text(" ".join(self.assumptions))
        page.section("Trade-off")
        caption = "Numbered points are the finalists. Grey ones are all plans, roughly measured."
        figure = partial(trade_off_figure, self.table, self.tried, goals_of(self.table))
        page.figure(figure, "trade-off", caption)
        return page

    def answer(self) -> str:
        goal = next(iter(goals_of(self.table)))
        order, aim = ranked(self.table, goal), "R_x"
        first, (earliest, tied) = self._best(goal)[0], self._best("infant_excesses")
        does = precision(first, self.years)
        if self.limit_on:
            aim = f"a limit on {self.limit_on}"
            does = f"would limit that share to {as_text(first, goal)} in {self.years:g} yr"
        n_tied = count_ties(order.iloc[0], order.iloc[1:], goal)
        opening = f"{n_tied + 1} of {len(order)} finalists tie for {aim} within their errors. "
        second = (
            "The same plan" if first["plan"] == earliest["plan"] else f"Another, {_plan(earliest)},"
        )
        return (
            opening
            * bool(n_tied)
            + f"With {self.hours:,.0f} hours a year, the best plan for {aim} is {_plan(first)}. "
            f"It {does}. {second} detects the most excesses within {INFANT_DAYS:g} d: "
            f"{as_text(earliest, 'infant_excesses')} a year{tied}."
        )

    def _best(self, goal: str) -> tuple[dict[Any, Any], str]:
        order = ranked(self.table, goal)
        best = order.iloc[0]
        return best.to_dict() | {"plan": order.index[0] + 1}, ties(best, order.iloc[1:], goal)

    def details(self) -> str:
        table = self.overview().to_string(index=False)
        return "\n".join([self.headline, "", table, "", *self.assumptions])
