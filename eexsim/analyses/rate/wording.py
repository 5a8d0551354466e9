"""The answer of `rate` and `twins`, in plain sentences."""

from __future__ import annotations

from eexsim.core.cautions import Cautions
from eexsim.infer.result import RateResult
from eexsim.infer.variants import BY_STATISTIC

_HARDLY_CONSTRAINED = 0.75  # the wide interval's width
_ALLOWING = "95%, allowing for the choice of models"


def answer(rate: RateResult, cautions: Cautions) -> str:
    """The wide interval and what R_x is. It holds no number if the result must not be quoted."""
    if cautions.invalidating or rate.wide is None:
        return f"The figures that follow are for diagnosis only.{_advice(rate)}"
    (low, high), sample = rate.wide.in_words(), f"these {rate.n_analysed:,} supernovae"
    share = "the share R_x of Type Ia supernovae with an early excess"
    if rate.wide.width > _HARDLY_CONSTRAINED:
        found = f"{sample.capitalize()} hardly constrain {share}: it lies between {low} and {high}"
    elif low == "0%":
        found = f"From {sample}, {share} is at most {high}"
    else:
        found = f"From {sample}, {share} lies between {low} and {high}"
    definition = rate.context["definition"]
    defined = definition if definition.startswith("after ") else f"as {definition}"
    return f"{found} ({_ALLOWING}). An excess is defined {defined}.{_advice(rate)}"


def _advice(rate: RateResult) -> str:
    """The score, if it would settle what the chosen statistic leaves open."""
    score = rate.variants[
        rate.variants["label"].eq("score") & rate.variants["kind"].eq(BY_STATISTIC)
    ]
    if score.empty or rate.wide is None or score["caveat"].iloc[0]:
        return ""
    width = (score["wide_hi95"] - score["wide_lo95"]).iloc[0]
    return " The score says more: use --statistic score." * bool(width < 0.8 * rate.wide.width)
