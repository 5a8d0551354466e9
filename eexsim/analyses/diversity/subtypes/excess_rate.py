"""The excess fraction of all Type Ia supernovae: R = sum over subtypes of f_s R_s."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.diversity.labels import LABELS
from eexsim.analyses.diversity.subtypes import figures
from eexsim.analyses.diversity.tables import TableResult, plain_table, records, require_columns
from eexsim.analyses.rate.wording import ONLY_A_LIMIT, what_it_counts
from eexsim.core.errors import first_few, reworded
from eexsim.infer.comparison import TooLittleData
from eexsim.infer.excess_fraction import infer_rate
from eexsim.infer.posterior import QUANTILES, quantiles
from eexsim.infer.result import describe_weights, family_weights
from eexsim.infer.settings import RateSettings
from eexsim.infer.wide import rounded_outwards
from eexsim.photometry.subtypes import NORMAL, UNTYPED, subtypes_of
from eexsim.report.page import Page
from eexsim.results import Outputs

_N_DRAWS = 20_000
_UNINFORMED = 0.7  # a posterior this wide, as a share of the prior's width, is mostly prior


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OverallRate(TableResult):
    """`table` is by subtype; `samples` are draws of the overall rate.

    They take the subtypes' errors as independent, which holds for counting errors. An error in
    the shared campaign moves all subtypes one way; `correlated` is the extreme of that.
    """

    samples: np.ndarray
    correlated: dict[str, float]
    r_x_wide: dict[str, float]  # `lo95` and `hi95`: the interval to quote
    families: list[str]  # of the excesses
    context: dict[str, str]  # what R_x means: the families' weights, the definition of excess

    @property
    def r_x(self) -> dict[str, float]:
        """`median, lo68, hi68, lo95, hi95`, as fractions."""
        return quantiles(self.samples)

    def answer(self) -> str:
        definition = self.context.get("definition", "the campaign defines it")
        return (
            "Over all subtypes, each weighted by its fraction, R_x is at most "
            f"{rounded_outwards(*self.r_x_wide.values())[1]} (95%, allowing for the choice of "
            f"models). {what_it_counts(definition, self.families)} {ONLY_A_LIMIT}"
        )

    def details(self) -> str:
        lines = [
            plain_table(self.table.drop(columns=[*QUANTILES, "contribution"]), digits=3),
            "",
            *(f"  {label}: {text}" for label, text in self.context.items()),
        ]
        return "\n".join(lines)

    def findings(self) -> dict[str, Any]:
        return {
            "r_x_wide": self.r_x_wide,
            "r_x": self.r_x,
            "r_x_if_correlated": self.correlated,
            **self.context,
            "subtypes": records(self.table, "subtype"),
        }

    def outputs(self) -> Outputs:
        return {"rates.csv": self.table}

    def page(self) -> Page:
        page = Page("Overall excess rate", "R_x by subtype, weighted", LABELS)
        page.headline({"R_x of all subtypes, at most": f"{self.r_x_wide['hi95']:.1%}"})
        page.text(
            "If the injected populations are the real ones, R_x is {median:.1%} (68%: {lo68:.1%} "
            "to {hi68:.1%}). The figure and the table assume that too, but for the wide "
            "limit.".format(**self.r_x),
            "If the subtypes' errors were fully correlated, as through the shared campaign, that "
            "68% interval would be {lo68:.1%} to {hi68:.1%}.".format(**self.correlated),
            *(f"{label.capitalize()}: {text}" for label, text in self.context.items()),
        )
        overall = pd.DataFrame([{"subtype": "all", "fraction": 1, **self.r_x}])
        caption = "Medians, 68% and 95% intervals, and subtypes' fractions."
        page.figure(figures.rates_figure(pd.concat([self.table, overall])), "excess_rate", caption)
        page.table(self.table, formats=".1%", labels={"wide_hi95": "Wide limit"})
        return page


def combine_rates(
    fractions: pd.Series, covariance: np.ndarray, rates: Mapping[str, np.ndarray], seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Draws of the overall rate, from `fractions` by subtype and draws of each subtype's rate.

    The subtypes' rates are independent in the first set of draws, and move together in the second.
    """
    rng = np.random.default_rng(seed)
    shares = rng.multivariate_normal(fractions, covariance, _N_DRAWS, method="eigh").clip(0)
    draws = np.column_stack([rng.choice(rates[name], _N_DRAWS) for name in fractions.index])
    together = np.sort(draws, axis=0)
    return np.average(draws, 1, shares), np.average(together, 1, shares)


def overall_excess_rate(
    fractions: pd.DataFrame,
    covariance: np.ndarray,
    campaign: pd.DataFrame,
    detections: pd.DataFrame,
    settings: RateSettings | None = None,
) -> OverallRate:
    """Infer R_x of each subtype from `detections` and weight it by its corrected fraction.

    `fractions` and `covariance` come from `subtype_fractions`. The untyped count as normal. A
    subtype with no analysed supernova keeps the prior, so that ignorance widens the result.
    """
    settings = settings or RateSettings()
    require_columns(detections, ["subtype", "status"], "the detections")
    detections = detections.assign(subtype=subtypes_of(detections).replace(UNTYPED, NORMAL))
    prior = np.random.default_rng(settings.seed).beta(*settings.prior_shapes, _N_DRAWS)
    draws, wide, rows, context, families = {}, {}, [], {}, []
    subtypes_by_warning: dict[str, list[str]] = {}
    for name in fractions["subtype"]:
        own, counts = settings.replace({"subtypes": (name,)}), {"n_analysed": 0, "n_flagged": 0}
        try:
            result = infer_rate(campaign, detections, own, with_variants=False, with_wide=True)
            assert result.wide is not None
            wide[name], families = result.wide.samples, [*family_weights(result.groups)["excess"]]
            draws[name], texts = result.posterior.samples, result.warnings
            context = describe_weights(result.groups)
            counts = {"n_analysed": result.n_analysed, "n_flagged": result.n_flagged or 0}
        except TooLittleData as error:
            draws[name] = wide[name] = prior
            texts = (f"{error}, so R_x keeps its prior.",)
        for text in texts:
            subtypes_by_warning.setdefault(text, []).append(name)
        limit = max(quantiles(own[name])["hi95"] for own in (draws, wide))
        rows.append(counts | quantiles(draws[name]) | {"wide_hi95": limit})
    table = fractions[["subtype", "fraction", "error"]].join(pd.DataFrame(rows, fractions.index))
    if not table["n_analysed"].any():
        raise TooLittleData(f"no subtype has a rate: {next(iter(subtypes_by_warning))}")

    shares = fractions.set_index("subtype")["fraction"]
    samples, together = combine_rates(shares, covariance, draws, settings.seed)
    every = samples, together, *combine_rates(shares, covariance, wide, settings.seed)
    table["contribution"] = table["fraction"] * [draws[name].mean() for name in shares.index]
    warnings = [
        reworded(text, f"{', '.join(names)}: {text}") for text, names in subtypes_by_warning.items()
    ]
    vague = np.array([draws[name].std() > _UNINFORMED * prior.std() for name in shares.index])
    if vague.any():
        warnings.insert(
            0,
            f"The prior, more than the data, sets R_x of {first_few(table['subtype'][vague], 9)}. "
            f"That supplies {table['contribution'][vague].sum():.1%} of the mean overall rate of "
            f"{table['contribution'].sum():.1%}.",
        )
    return OverallRate(
        table=table,
        samples=samples,
        correlated=quantiles(together),
        r_x_wide={"lo95": 0.0, "hi95": max(quantiles(own)["hi95"] for own in every)},
        families=families,
        context=context,
        warnings=tuple(warnings),
    )
