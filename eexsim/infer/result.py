"""A measured excess fraction, with all that it rests on."""

from __future__ import annotations

import html
import textwrap
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from eexsim.core.notebook import bullet_list
from eexsim.infer import checks
from eexsim.infer.efficiency import of_class
from eexsim.infer.posterior import Posterior
from eexsim.infer.settings import RateSettings
from eexsim.infer.subgroups import is_learned
from eexsim.infer.wide import WideInterval, rounded_outwards

_USE_LIGHT_CURVES = (
    "`eexsim twins` and `eexsim census` learn the smooth rise and the noise from light curves"
)
_WIDTH = 100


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
    wide: WideInterval | None = None  # None if it was not asked for
    wide_choices: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def r_x(self) -> dict[str, float]:
        """The narrow result: `median, lo68, hi68, lo95, hi95` and the one-sided `upper95`."""
        return self.posterior.summary

    @property
    def r_x_wide(self) -> dict[str, float] | None:
        """`lo95` and `hi95`, the interval to quote."""
        return None if self.wide is None else {"lo95": self.wide.lo95, "hi95": self.wide.hi95}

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
            "r_x_wide": self.r_x_wide,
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
            "wide_choices": records(self.wide_choices),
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
        mix = f"family mix {mix} the weights above"
        if is_learned(self.groups) and self.settings.mix != "fixed":
            mix = "any mix of the families and of heights"
        facts["prior"] = f"{self.settings.prior}; {mix}"
        facts["weighting"] = "matched to the sample's M, x1 and c" if self.matched else "none"
        if self.settings.completeness != "none":
            facts["completeness"] = "like the Bright Transient Survey's"
        grids = self.groups[self.groups["models"] > 1]
        if len(grids):
            effective, models = grids["effective_models"].sum(), grids["models"].sum()
            facts["effective models"] = f"{effective:.0f} of {models}"
        if not (self.wide and self.wide.two_sided):
            facts["real samples"] = _USE_LIGHT_CURVES
        return facts

    def _describe_class(self, has_excess: bool, which: str) -> str:
        p = self._of_class(has_excess)
        flagged = describe_share(p["flagged"], p["flagged_lo68"], p["flagged_hi68"])
        return f"{flagged} of the analysed; {p['selected']:.1%} of {which} pass the cuts"

    def intervals(self) -> dict[str, str]:
        """The wide interval and the narrow one, by label."""
        real = "if the injected populations are the real ones"
        narrow = f"{self.posterior}, {'the posterior' if is_learned(self.groups) else real}"
        if self.wide is None:
            return {"narrow interval": narrow}
        wide = f"{self.wide} (95%), the one to quote"
        return {"wide interval": wide, "narrow interval": narrow}

    def variant_tables(self) -> dict[str, pd.DataFrame]:
        """`variants` in words, by kind."""
        kinds = self.variants.groupby("kind", sort=False)
        return {f"R_x {kind}": _in_words(rows, self.n_analysed) for kind, rows in kinds}

    def details(self) -> str:
        """What R_x rests on, for a terminal. The narrow interval and the variants are left out."""
        wrapper = textwrap.TextWrapper(
            _WIDTH, subsequent_indent=" " * 19, break_long_words=False, break_on_hyphens=False
        )
        return "\n".join(wrapper.fill(f"  {key:<17}{text}") for key, text in self.facts().items())

    def _headline(self) -> str:
        interval = self.posterior if self.wide is None else f"{self.wide} (95%, wide)"
        return f"{interval}  {self.caveat}".rstrip()

    def __str__(self) -> str:
        return f"R_x = {self._headline()}\n\n{self.details()}"

    __repr__ = __str__

    def _repr_html_(self) -> str:
        headline = f"<p>R<sub>x</sub> = {html.escape(self._headline())}</p>"
        facts = pd.Series(self.facts()).to_frame().to_html(header=False)
        return bullet_list(self.warnings) + headline + facts


def _in_words(variants: pd.DataFrame, n_analysed: int) -> pd.DataFrame:
    """Without the columns that would say nothing."""

    def span(row: Any, low: str, high: str) -> str:
        return f"{row[low]:.1%} to {row[high]:.1%}"

    rows = variants.to_dict("records")
    table = pd.DataFrame({"Case": variants["label"].to_numpy()})
    if "wide_lo95" in variants and variants["wide_lo95"].notna().all():
        ends = (rounded_outwards(row["wide_lo95"], row["wide_hi95"]) for row in rows)
        table["Wide 95%"] = list(map(" to ".join, ends))
    table["Median"] = [f"{row['median']:.1%}" for row in rows]
    for level in (68, 95):
        table[f"Narrow {level}%"] = [span(row, f"lo{level}", f"hi{level}") for row in rows]
    if (variants["n_analysed"] != n_analysed).any():
        table["Supernovae"] = [f"{row['n_analysed']:,}" for row in rows]
    if (variants["caveat"] != "").any():
        table["Caveat"] = variants["caveat"].to_numpy()
    return table
