"""A census in plain sentences, for the terminal and the report alike."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from typing import Any, TypeAlias

import pandas as pd

from eexsim.analyses.census.sample import count_reasons
from eexsim.analyses.census.tables import CensusTables
from eexsim.core.errors import Invalidating
from eexsim.models.families.generic import LASTING
from eexsim.models.families.shocks import COMPANIONS
from eexsim.rise.pooling.r_x import HEADLINE, THRESHOLDS

Row: TypeAlias = Mapping[str, Any] | pd.Series

CHECK_TITLES = {
    "convergence": "Convergence",
    "second_family": "A second form of smooth rise",
    "baseline": "The search before explosion",
    "negative_pulses": "The search for dips",
    "recovery": "Recovery of an injected fraction",
    "residuals": "Stacked residuals",
    "influence": "The three most influential supernovae",
    "odd_peaks": "Supernovae with unusual peaks",
}
DURATIONS = {0.0: "0.3 d or more", LASTING: "1 d or more"}
_FAMILIES = {
    "companion": "companions",
    "circumstellar": "circumstellar matter",
    "double_detonation": "helium shells",
    "clump": "56Ni clumps",
}
_PARAMETERS = {
    "shell_mass": "of {:g} Msun",
    "clump_mass": "of {:g} Msun",
    "envelope_mass": "of {:g} Msun",
    "envelope_radius": "within {:.0e} cm",
}
_RED_GIANTS = max(COMPANIONS)
_NO_LIMIT = 0.9


def family_title(family: str, parameter: str = "", value: Any = None) -> str:
    """A family, or its part with one value of a parameter, in the field's words."""
    stem = family.removesuffix("_builtin")
    if stem not in _FAMILIES:
        shown = value if isinstance(value, str) else f"{value or 0:.3g}"
        return f"{family}, {parameter} = {shown}" if parameter else family
    title = _FAMILIES[stem] + " (built-in)" * (stem != family)
    if parameter == "separation":
        title = f"{COMPANIONS[value]} ({value:.0e} cm)"
    elif parameter:
        title += " " + _PARAMETERS[parameter].format(value)
    return title.replace("e+", "e")


def percent(share: float) -> str:
    """With a decimal only where it matters."""
    return f"{share:.1%}" if 0 < share < 0.195 else f"{share:.0%}"


def span(row: Row, level: int) -> str:
    """An interval, such as `1.2% to 9%`."""
    return f"{percent(row[f'lo{level}'])} to {percent(row[f'hi{level}'])}"


def failures(census: CensusTables) -> list[str]:
    """The checks that failed, and what they found."""
    return [
        Invalidating(f"A check failed. {CHECK_TITLES[check.name]}: {check.detail}")
        for check in census.checks
        if not check.passed
    ]


def share_in_words(row: Row) -> str:
    """Such as `under 8%`."""
    if row["detected"]:
        low, high = percent(row["share_lo95"]), percent(row["share_hi95"])
        return f"{percent(row['share_median'])} (95%: {low} to {high})"
    limit = row["share_upper95"]
    return "no limit" if limit > _NO_LIMIT else f"under {percent(limit)}"


def _r_x_in_words(row: Row) -> str:
    if row["undecided"]:
        return f"not constrained ({row['undecided']})"
    if row["lo95"] == 0:
        return f"under {percent(row['upper95'])} (95% limit)"
    return f"{percent(row['median'])} (68%: {span(row, 68)})"


def verdict(census: CensusTables) -> str:
    """The answer, and then that with any rejected supernovae. A failed check leaves no number."""
    text = _answer(census) if census.quotable else "The figures that follow are for diagnosis only."
    if (whole := census.with_rejected) is None:
        return text
    rejected = f"the {whole.n_used - census.n_used} that you rejected"
    if whole.quotable:
        every, lasting = _headlines(whole)
        found = f"the share above 5% of the peak is {every}, and for lasting excesses {lasting}"
    else:
        failed = [CHECK_TITLES[check.name] for check in whole.checks if not check.passed]
        found = f"there is no answer, because a check fails ({'; '.join(failed).lower()})"
    return f"{text} That is without {rejected}. With all {whole.n_used}, {found}."


def _headlines(census: CensusTables) -> list[str]:
    return [_r_x_in_words(census.rows(least).loc[HEADLINE]) for least in DURATIONS]


def _answer(census: CensusTables) -> str:
    every, lasting = _headlines(census)
    giants = census.shares.query("family == 'companion' and parameter != ''").iloc[-1]
    return (
        f"Of these {census.n_used} supernovae, the share with an early excess above 5% of the peak "
        f"is {every}. For excesses that last a day or more it is {lasting}. "
        f"{COMPANIONS[_RED_GIANTS].capitalize()}: {share_in_words(giants)}. All checks passed."
    )


def _per_volume(census: CensusTables, **which: Any) -> dict[str, str]:
    if (table := census.per_volume) is None:
        return {}
    row = table[(table[list(which)] == pd.Series(which)).all(axis=1)].iloc[0]
    share = {f"share_{key}": row[key] for key in ("median", "lo95", "hi95", "upper95")}
    return {"Per volume": share_in_words(share | {"detected": row["lo95"] > 0})}


def _whole_label(whole: CensusTables) -> str:
    return "With the rejected" + " (a check failed)" * (not whole.quotable)


def threshold_table(census: CensusTables) -> pd.DataFrame:
    """R_x above each threshold, in words."""
    whole = census.with_rejected
    return pd.DataFrame(
        {
            "Lasting": lasting,
            "Height above": f"{height:.0%} of peak",
            "R_x": percent(row["median"]),
            "95% interval": span(row, 95),
            "95% limit": percent(row["upper95"]),
            **_per_volume(census, least_duration=least, height=height),
            "Constrained": f"no: {row['undecided']}" if row["undecided"] else "yes",
            **(
                {_whole_label(whole): _r_x_in_words(whole.rows(least).loc[height])} if whole else {}
            ),
        }
        for least, lasting in DURATIONS.items()
        for height, row in census.rows(least).loc[list(THRESHOLDS)].iterrows()
    )


def share_table(census: CensusTables, shares: pd.DataFrame) -> pd.DataFrame:
    """Some rows of `Census.shares`, in words. Limits are at 95%."""
    whole = census.with_rejected
    return pd.DataFrame(
        {
            "Cause": family_title(row["family"], row["parameter"], row["value"]),
            "Share of the sample": share_in_words(row),
            **({} if row["parameter"] else _per_volume(census, family=row["family"])),
            **({_whole_label(whole): share_in_words(whole.shares.loc[k])} if whole else {}),
        }
        for k, row in shares.iterrows()
    ).fillna("")


def trends(census: CensusTables) -> str:
    """How the early light varies, in a sentence for each property."""
    return " ".join(
        f"The early light changes by {rows['slope'].iat[0]:+.2%} of the peak for each unit of {by} "
        f"({abs(rows['sigma'].iat[0]):.1f} sigma)"
        + "".join(
            f", or by {row.slope:+.2%} ({abs(row.sigma):.1f} sigma) with the rise time divided out"
            for row in rows.iloc[1:].itertuples()
        )
        + "."
        for by, rows in census.early_light.groupby("by", sort=False)
    )


def selection(census: CensusTables) -> str:
    """How many count, and why the others do not."""
    left_out = count_reasons(census.supernovae["status"])
    counted = f"{census.n_used} of {len(census.supernovae)} supernovae count."
    return f"{counted} Left out: {left_out}." if left_out else counted


def printed(census: CensusTables) -> str:
    """What the command prints after the answer."""
    shares = census.shares
    by_separation = shares["family"] == "companion"
    shown = shares[shares["detected"] | (shares["parameter"] == "") | by_separation]
    tables = threshold_table(census), share_table(census, shown)
    texts = (textwrap.fill(text, 100) for text in (trends(census), selection(census)) if text)
    return "\n\n".join([*(table.to_string(index=False) for table in tables), *texts])
