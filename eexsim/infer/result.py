"""A measured excess fraction, with all that it rests on."""

from __future__ import annotations

import html
import textwrap
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from eexsim.core.notebook import bullet_list
from eexsim.detect.registry import model_flags_note
from eexsim.infer import checks
from eexsim.infer.efficiency import of_class
from eexsim.infer.posterior import Posterior
from eexsim.infer.settings import RateSettings
from eexsim.infer.wide import WideInterval, rounded_outwards

_USE_CENSUS = "use `eexsim census`, which learns the smooth rise and the noise from the sample"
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
    wide: WideInterval | None = None  # None if the variants were not asked for

    @property
    def r_x(self) -> dict[str, float]:
        """The narrow result: `median, lo68, hi68, lo95, hi95` and the one-sided `upper95`."""
        return self.posterior.summary

    @property
    def r_x_wide(self) -> dict[str, float] | None:
        """`lo95` and `hi95`, allowing for the choice of populations and of matching."""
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
            "wide_choices": [] if self.wide is None else records(self.wide.choices),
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

    def intervals(self) -> dict[str, str]:
        """The wide interval and the narrow one, by label."""
        narrow = f"{self.posterior}, if the injected populations are the real ones"
        if self.wide is None:
            return {"narrow interval": narrow}
        wide = f"{self.wide} (95%), allowing for the choice of populations and of matching"
        return {"wide interval": wide, "narrow interval": narrow}

    def variant_tables(self) -> dict[str, pd.DataFrame]:
        """`variants` in words, by kind."""
        kinds = self.variants.groupby("kind", sort=False)
        return {f"R_x {kind}": _in_words(rows, self.n_analysed) for kind, rows in kinds}

    def details(self) -> str:
        """The intervals, what they rest on, and the variants, for a terminal."""
        parts = [_listed(self.intervals()), _listed(self.facts())]
        parts += [_aligned(title, table) for title, table in self.variant_tables().items()]
        shown = self.variants.get("statistic", pd.Series()).dropna()
        notes = model_flags_note(name.removeprefix("flag_") for name in shown)
        parts += [textwrap.fill(note, _WIDTH) for note in notes]
        return "\n\n".join(parts)

    def _headline(self) -> str:
        interval = self.posterior if self.wide is None else f"{self.wide} (95%, wide)"
        return f"{interval}  {self.caveat}".rstrip()

    def __str__(self) -> str:
        return f"R_x = {self._headline()}\n\n{self.details()}"

    __repr__ = __str__

    def _repr_html_(self) -> str:
        headline = f"<p>R<sub>x</sub> = {html.escape(self._headline())}</p>"
        return bullet_list(self.warnings) + headline + self._details_html()

    def _details_html(self) -> str:
        facts = pd.Series(self.intervals() | self.facts()).to_frame().to_html(header=False)
        return facts + "".join(
            f"<p>{html.escape(title)}</p>{table.to_html(index=False)}"
            for title, table in self.variant_tables().items()
        )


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


def _listed(facts: dict[str, str]) -> str:
    wrapper = textwrap.TextWrapper(
        _WIDTH, subsequent_indent=" " * 19, break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(wrapper.fill(f"  {label:<17}{text}") for label, text in facts.items())


def _aligned(title: str, table: pd.DataFrame) -> str:
    rows = [["", *table.columns[1:]], *table.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n  ".join([f"{title}:", *lines])
