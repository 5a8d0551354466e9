"""A census in plain sentences, for the terminal and the report alike."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from eexsim.analyses.census.sample import count_reasons
from eexsim.analyses.census.settings import HEADLINE, THRESHOLDS
from eexsim.core.errors import Invalidating

if TYPE_CHECKING:
    from eexsim.analyses.census.result import Census

CHECK_TITLES = {
    "convergence": "Convergence",
    "second_family": "A second family of smooth rises",
    "baseline": "The search before explosion",
    "negative_pulses": "The search for dips",
    "recovery": "Recovery of an injected fraction",
    "residuals": "Stacked residuals",
    "influence": "The three most influential supernovae",
    "odd_peaks": "Supernovae with unusual peaks",
}


def family_title(family: str) -> str:
    """A family of injections in words."""
    return {"nickel": "56Ni mixing", "clump": "56Ni clump"}.get(family, family.replace("_", " "))


def percent(share: float) -> str:
    """With a decimal only where it matters."""
    return f"{share:.1%}" if 0 < share < 0.195 else f"{share:.0%}"


def span(row: Mapping[str, float], level: int) -> str:
    """An interval, such as `1.2% to 9%`."""
    return f"{percent(row[f'lo{level}'])} to {percent(row[f'hi{level}'])}"


def failures(census: Census) -> list[str]:
    """The checks that failed, and what they found."""
    return [
        Invalidating(f"A check failed. {CHECK_TITLES[check.name]}: {check.detail}")
        for check in census.checks
        if not check.passed
    ]


def verdict(census: Census) -> str:
    """The answer, which holds no number if a check failed."""
    if not census.quotable:
        return "The figures that follow are for diagnosis only."
    row, what = census.r_x_above[f"{HEADLINE:g}"], "an early excess above 5% of their peak"
    if HEADLINE in census.undecided:
        return (
            f"These {census.n_used} supernovae do not constrain the share with {what}: "
            f"{census.undecided[HEADLINE]}."
        )
    if row["lo95"] == 0:
        answer = f"Under {percent(row['upper95'])} of these {census.n_used} supernovae have {what}"
        return f"{answer} (95% limit; the median is {percent(row['median'])}). All checks passed."
    return (
        f"{percent(row['median'])} of these {census.n_used} supernovae have {what} "
        f"(68%: {span(row, 68)}). All checks passed."
    )


def threshold_table(census: Census) -> pd.DataFrame:
    """R_x above each threshold, in words."""
    return pd.DataFrame(
        {
            "Height above": f"{height:.0%} of peak",
            "R_x": percent(row["median"]),
            "68% interval": span(row, 68),
            "95% interval": span(row, 95),
            "95% limit": percent(row["upper95"]),
            "Constrained": f"no: {census.undecided[height]}"
            if height in census.undecided
            else "yes",
        }
        for height, row in zip(THRESHOLDS, census.r_x_above.values(), strict=True)
    )


def selection(census: Census) -> str:
    """How many count, and why the others do not."""
    left_out = count_reasons(census.supernovae["status"])
    counted = f"{census.n_used} of {len(census.supernovae)} supernovae count."
    return f"{counted} Left out: {left_out}." if left_out else counted


def printed(census: Census) -> str:
    """What the command prints after the answer."""
    table = threshold_table(census).to_string(index=False)
    return f"{table}\n\n{textwrap.fill(selection(census), 100)}"
