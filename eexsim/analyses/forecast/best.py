"""What a survey can do at best: in all, by the excess's height and by its family."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.forecast.census_width import HEIGHTS
from eexsim.analyses.forecast.families import MAIN_SEQUENCE
from eexsim.analyses.forecast.in_advance import CensusPrediction
from eexsim.analyses.forecast.secure import ScoredMocks
from eexsim.rise.pooling.pool import Question
from eexsim.rise.pooling.r_x import HEADLINE

_BY_PART = ("census_excesses", "secure_excesses", "secure_excesses_err")


def rows_of(limits: pd.DataFrame, question: Question) -> pd.DataFrame:
    """One question's part of a table of limits."""
    value = limits["value"].isna() if question.value is None else limits["value"] == question.value
    return limits[(limits["family"] == question.family) & value]


def limit_on(
    answers: CensusPrediction, question: Question, years: float, name: str
) -> dict[str, float]:
    """The columns `name` and `name_err`; NaN if the question has no answer."""
    row = rows_of(answers.limits, question).set_index("years").reindex([years]).iloc[0]
    return {name: float(row["share_upper95"]), f"{name}_err": float(row["share_upper95_err"])}


def years_to_exclude(limits: pd.DataFrame, share: float) -> float:
    """When one question's limit first falls to `share`; NaN if that lies outside its durations."""
    years, limit = np.log(limits[["years", "share_upper95"]].dropna().to_numpy(float)).T
    if not (len(limit) and limit.min() <= np.log(share or np.nan) < limit[0]):
        return np.nan
    after = int(np.argmax(limit <= np.log(share)))
    return float(
        np.exp(np.interp(np.log(share), limit[[after, after - 1]], years[[after, after - 1]]))
    )


def totals(answers: CensusPrediction, years: float) -> dict[str, float]:
    """The survey's columns of `forecast.csv`."""
    widths = dict(zip(answers.widths, answers.widths.xs(HEADLINE).to_numpy(), strict=True))
    return (
        answers.searched.yields()
        | widths
        | limit_on(answers, MAIN_SEQUENCE, years, "companion_upper95")
    )


def _part(searched: ScoredMocks, kinds: pd.Series) -> dict[str, float]:
    found = searched.yields(kinds)
    return {name: found[name] for name in _BY_PART}


def by_height(searched: ScoredMocks, widths: pd.DataFrame) -> pd.DataFrame:
    """The excesses above each height, and the census's width there."""
    parts = [_part(searched, searched.kinds["height"] >= height) for height in HEIGHTS]
    return pd.DataFrame(parts, HEIGHTS).join(widths).reset_index(names="height_above")


def by_family(searched: ScoredMocks) -> pd.DataFrame:
    """Each family's excesses."""
    families = searched.kinds["family"][1:].unique()
    parts = [_part(searched, searched.kinds["family"] == family) for family in families]
    return pd.DataFrame(parts, families, list(_BY_PART)).reset_index(names="family")
