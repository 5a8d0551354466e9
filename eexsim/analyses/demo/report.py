"""The demo's two results, as text and as page blocks."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from eexsim.analyses.rate.figures import posterior_figure
from eexsim.analyses.rate.report import add_variants
from eexsim.detect.registry import MODEL_FLAGS_NOTE
from eexsim.infer import published
from eexsim.infer.result import RateResult, describe_weights, records
from eexsim.report.labels import in_words
from eexsim.report.page import Page
from eexsim.results import Result

_COUNT = f"{published.FLAGGED}/{published.ANALYSED}"
_ONLY_AN_ILLUSTRATION = (
    f"Müller-Bravo et al. flag {_COUNT} ZTF supernovae at z <= 0.06. That count came from their "
    "pipeline, not from these detectors, so this is no measurement."
)
_CUTS = "Cuts. The paper starts from classified supernovae, and we from all explosions."
_RATES = (
    "Share flagged. Only the paper's observed share is at our redshifts; its others are for its "
    f"whole sample. {MODEL_FLAGS_NOTE}"
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Demo(Result):
    """A known fraction recovered from a mock sample, and the published count corrected."""

    folder: Path
    n_injected: int
    true_r_x: float
    recovered: dict[str, RateResult]  # by statistic
    illustration: RateResult
    cut_flow: pd.DataFrame
    rates: pd.DataFrame
    shown_as_printed = True

    def _mock(self) -> str:
        result = self.recovered["best"]
        return (
            f"An independent mock sample has a true R_x of {self.true_r_x:.0%}, yet flag_best "
            f"marks {result.n_flagged} of its {result.n_analysed} supernovae "
            f"({(result.n_flagged or 0) / result.n_analysed:.1%})."
        )

    def _recoveries(self) -> dict[str, str]:
        return {name: _with_verdict(result) for name, result in self.recovered.items()}

    def _tables(self) -> list[tuple[str, pd.DataFrame, dict[str, str]]]:
        shares = [(_CUTS, self.cut_flow), (_RATES, self.rates)]
        return [(c, t, dict.fromkeys(t.select_dtypes("float"), ".1%")) for c, t in shares]

    def answer(self) -> str:
        low, high = (self.recovered["best"].posterior.summary[key] for key in ("lo68", "hi68"))
        return (
            f"A mock sample was given an excess fraction of {self.true_r_x:.0%}. Its best "
            f"candidates, corrected by a campaign, give {low:.0%} to {high:.0%} (68%)."
        )

    def details(self) -> str:
        facts = self.illustration.context | describe_weights(self.illustration.groups)
        lines = [f"Injected {self.n_injected:,} supernovae into the real ZTF log."]
        lines += [f"  {label:<17}{text}" for label, text in facts.items()]
        lines += ["", "1. A known fraction", _indent(self._mock() + " Recovered, by statistic:")]
        lines += [f"    {name:<8} R_x = {text}" for name, text in self._recoveries().items()]
        lines += [_indent("This is one sample: a 68% interval misses the truth one time in three.")]
        lines += ["", "2. An illustration only", _indent(_ONLY_AN_ILLUSTRATION)]
        lines += [f"    {_COUNT:<8} R_x = {_with_verdict(self.illustration)}"]
        for caption, table, _ in self._tables():
            text = in_words(table).to_string(index=False, float_format="{:.1%}".format, na_rep="")
            lines += ["", _indent(caption), textwrap.indent(text, "    ")]
        return "\n".join(lines)

    def findings(self) -> dict[str, Any]:
        return self.to_dict()

    def page(self) -> Page:
        page = Page("Demonstration")
        self.add_to(page)
        return page

    def to_dict(self) -> dict[str, Any]:
        """For JSON."""
        return {
            "true_r_x": self.true_r_x,
            "recovered": {name: result.to_dict() for name, result in self.recovered.items()},
            "illustration": self.illustration.to_dict(),
            "cut_flow_beside_paper": records(self.cut_flow),
            "rates_beside_paper": records(self.rates),
        }

    def add_to(self, page: Page) -> None:
        """The demo's answer and sections."""
        page.open_with(self.answer(), self.cautions())
        page.section("A known fraction")
        page.text(self._mock())
        posteriors = {name: result.posterior for name, result in self.recovered.items()}
        caption = "The posterior from each statistic, with its 68% interval shaded."
        page.figure(posterior_figure(posteriors, self.true_r_x), "recovered", caption)
        page.facts(self._recoveries(), "R_x by statistic.")
        page.section("An illustration")
        page.text(_ONLY_AN_ILLUSTRATION)
        page.warnings(self.illustration.warnings)
        page.facts({"R_x": str(self.illustration.posterior), **self.illustration.facts()})
        add_variants(page, self.illustration, "illustration")
        for caption, table, formats in self._tables():
            page.table(table, caption, formats)


def _with_verdict(result: RateResult) -> str:
    return f"{result.posterior}  {result.caveat}".rstrip()


def _indent(text: str) -> str:
    return textwrap.fill(text, 96, initial_indent="  ", subsequent_indent="  ")
