"""A measured excess fraction, with all that it rests on."""

from __future__ import annotations

import html
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from eexsim.core.notebook import bullet_list
from eexsim.infer import checks
from eexsim.infer.efficiency import of_class
from eexsim.infer.posterior import Posterior
from eexsim.infer.settings import RateSettings

_USE_CENSUS = (
    "use `eexsim census`: this R_x is only as right as the injected populations, and its "
    "interval leaves that error out"
)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows, for JSON."""
    return table.to_dict("records")


def describe_share(value: float, low: float, high: float) -> str:
    """A probability and its interval in per cent, with one more digit if it is small."""
    form = ".2%" if value < 0.01 else ".1%"
    return f"{value:{form}} ({low:{form}} to {high:{form}})"


def family_weights(groups: pd.DataFrame) -> dict[str, dict[str, float]]:
    """The weight of each family among the smooth supernovae and among those with an excess."""
    return {
        name: dict(groups.loc[groups["has_excess"] == excess, ["family", "weight"]].to_numpy())
        for name, excess in (("smooth", False), ("excess", True))
    }


def describe_weights(groups: pd.DataFrame) -> dict[str, str]:
    """`family_weights` in words."""
    return {
        f"{kind} families": ", ".join(f"{name} {w:.2f}" for name, w in weights.items()) or "none"
        for kind, weights in family_weights(groups).items()
    }


@dataclass(frozen=True, repr=False)
class RateResult:
    """The posterior of R_x. Print it for a summary; the tables hold the detail."""

    posterior: Posterior
    settings: RateSettings
    n_analysed: int
    n_flagged: int | None  # by `flag`
    flag: str | None  # the method that `efficiency` and `false_positive_rate` describe
    evidence: str  # what the likelihood was computed from, in words
    matched: bool
    fit_p_value: float
    groups: pd.DataFrame
    probabilities: pd.DataFrame
    efficiency_maps: pd.DataFrame
    variants: pd.DataFrame  # R_x under other assumptions, and of parts of the sample
    method_checks: pd.DataFrame
    resemblance: pd.DataFrame
    left_out: dict[str, int]
    warnings: tuple[str, ...]
    context: dict[str, str] = field(default_factory=dict)  # the definition of excess, the grids

    @property
    def r_x(self) -> dict[str, float]:
        """`median, lo68, hi68, lo95, hi95` and the one-sided `upper95`, as fractions."""
        return self.posterior.summary

    @property
    def caveat(self) -> str:
        """`does not fit`, `prior dominates`, both, or nothing."""
        return checks.caveat(self.posterior, self.fit_p_value, self.settings)

    def _of_class(self, has_excess: bool) -> dict[str, float]:
        return of_class(self.probabilities, self.flag, has_excess)

    @property
    def efficiency(self) -> float:
        """p_x = P(flagged | analysed, excess), at the campaign's family weights."""
        return self._of_class(True)["flagged"]

    @property
    def false_positive_rate(self) -> float:
        """p_0 = P(flagged | analysed, smooth), at the campaign's family weights."""
        return self._of_class(False)["flagged"]

    def to_dict(self) -> dict[str, Any]:
        """Everything but the posterior's draws, for JSON."""
        excess, smooth = self._of_class(True), self._of_class(False)
        return {
            "r_x": self.r_x,
            "efficiency": self.efficiency,
            "false_positive_rate": self.false_positive_rate,
            "warnings": list(self.warnings),
            **self.context,
            "family_weights": family_weights(self.groups),
            "efficiency_68": [excess["flagged_lo68"], excess["flagged_hi68"]],
            "false_positive_rate_68": [smooth["flagged_lo68"], smooth["flagged_hi68"]],
            "selection_probability": {"excess": excess["selected"], "smooth": smooth["selected"]},
            "n_analysed": self.n_analysed,
            "n_flagged": self.n_flagged,
            "flag": self.flag,
            "left_out": self.left_out,
            "evidence": self.evidence,
            "matched": self.matched,
            "fit_p_value": self.fit_p_value,
            "sampling_error": self.posterior.sampling_error,
            "settings": self.settings.model_dump(),
            "groups": records(self.groups),
            "variants": records(self.variants),
            "method_checks": records(self.method_checks),
            "resemblance": records(self.resemblance),
            "probabilities": records(self.probabilities),
            "efficiency_maps": records(self.efficiency_maps),
        }

    def facts(self) -> dict[str, str]:
        """What R_x means and what it came from, by label."""
        sample = f"{self.n_analysed:,} analysed"
        if self.flag:
            sample += f", {self.n_flagged:,} flagged by flag_{self.flag}"
        facts = {**self.context, **describe_weights(self.groups), "sample": sample}
        if left_out := [f"{n:,} {why}" for why, n in self.left_out.items() if n]:
            facts["left out"] = ", ".join(left_out)
        facts["evidence"] = self.evidence
        if self.flag:
            facts["efficiency"] = self._describe_class(True, "excess injections")
            facts["false positives"] = self._describe_class(False, "smooth injections")
        mix = "fixed at" if self.settings.mix == "fixed" else "marginalised about"
        facts["prior"] = f"{self.settings.prior}; family mix {mix} the weights above"
        facts["weighting"] = "matched to the sample's M, x1 and c" if self.matched else "none"
        if self.settings.completeness != "none":
            facts["completeness"] = "like the Bright Transient Survey's"
        grids = self.groups[self.groups["models"] > 1]
        if len(grids):
            effective, models = grids["effective_models"].sum(), grids["models"].sum()
            facts["effective models"] = f"{effective:.0f} of {models}"
        facts["real samples"] = _USE_CENSUS
        return facts

    def _describe_class(self, has_excess: bool, which: str) -> str:
        p = self._of_class(has_excess)
        flagged = describe_share(p["flagged"], p["flagged_lo68"], p["flagged_hi68"])
        return f"{flagged} of the analysed; {p['selected']:.1%} of {which} pass the cuts"

    def __str__(self) -> str:
        lines = [f"R_x = {self.posterior}  {self.caveat}".rstrip(), ""]
        lines += [f"  {label:<17}{text}" for label, text in self.facts().items()]
        for kind, rows in self.variants.groupby("kind", sort=False):
            lines += ["", f"R_x (68%) {kind}:"]
            width = rows["label"].str.len().max()
            lines += [
                f"  {row.label:<{width}}  {_describe_variant(row)}" for row in rows.itertuples()
            ]
        return "\n".join(lines)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        facts = pd.Series(self.facts()).to_frame().to_html(header=False)
        variants = self.variants.to_html(index=False, float_format="{:.3f}".format)
        headline = html.escape(f"{self.posterior} {self.caveat}".rstrip())
        return f"<h4>R<sub>x</sub> = {headline}</h4>{facts}{bullet_list(self.warnings)}{variants}"


def _describe_variant(row: Any) -> str:
    r_x = describe_share(row.median, row.lo68, row.hi68)
    return f"{r_x:<24}N = {row.n_analysed:<5,} {row.caveat}".rstrip()
