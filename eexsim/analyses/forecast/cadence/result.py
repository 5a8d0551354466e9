"""The best few plans for a telescope's hours."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from eexsim.analyses.forecast.result import LABELS, readable
from eexsim.results import Outputs, Result

if TYPE_CHECKING:
    from eexsim.report.page import Page

GOALS = {"census_width": "R_x", "beyond_chance": "secure", "infant_excesses": "young"}


def ranked(table: pd.DataFrame, goal: str) -> pd.DataFrame:
    """The best plan for one of `GOALS` first."""
    return table.sort_values(goal, ascending=goal == "census_width", kind="stable")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Cadences(Result):
    """Counts are per year.

    Attributes:
        table: The finalists, measured afresh, by their `census_width`.
        tried: Every plan, from the first and rougher round.
    """

    table: pd.DataFrame
    tried: pd.DataFrame
    survey: str
    hours: float
    assumptions: tuple[str, ...]

    def overview(self) -> pd.DataFrame:
        """The finalists as people read them."""
        table = self.table
        first = {word: ranked(table, goal).index[0] for goal, word in GOALS.items()}
        about = {
            "plan": table.index + 1,
            "revisit": table["revisit"].map("{:g}".format),
            "exposure (s)": table["exposure_time"].map("{:g}".format),
            "bands": table["bands"],
            "area (deg2)": table["area_deg2"].map("{:,.0f}".format),
            "hours": table["hours_per_year"].map("{:,.0f}".format).replace("nan", "-"),
        }
        leads = [", ".join(word for word in first if first[word] == i) for i in table.index]
        figures = readable(table)[[LABELS[goal] for goal in GOALS]]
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
            "assumptions": self.assumptions,
            "finalists": self.table.to_dict("records"),
            "tried": self.tried.to_dict("records"),
        }

    def outputs(self) -> Outputs:
        return {"cadences.csv": self.table, "tried.csv": self.tried}

    def page(self) -> Page:
        from eexsim.analyses.forecast.cadence.report import cadence_page

        return cadence_page(self)

    def answer(self) -> str:
        return self.headline

    def details(self) -> str:
        table = self.overview().to_string(index=False)
        return "\n".join([table, "", *self.assumptions])
