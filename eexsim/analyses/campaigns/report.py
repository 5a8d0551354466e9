"""summary.json and report.html of a finished campaign."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eexsim.analyses.campaigns.summary import CampaignSummary
from eexsim.analyses.rate.efficiency_tables import (
    add_efficiency_maps,
    add_groups,
    add_probabilities,
)
from eexsim.analyses.rate.figures import posterior_figure, redshift_figure
from eexsim.analyses.rate.inputs import describe_campaign, is_rate_column
from eexsim.analyses.search.lightcurve import lightcurve_figure
from eexsim.campaign.journal import COMMAND
from eexsim.campaign.store import Campaign
from eexsim.core.cautions import warning_keys
from eexsim.core.errors import EexsimError
from eexsim.detect.pipeline import Explanation, Pipeline
from eexsim.detect.table import is_analysed, is_flagged
from eexsim.infer.result import describe_weights
from eexsim.report.charts import flag_rates_figure
from eexsim.report.page import Page
from eexsim.results import Result, write_result

# By has_excess and flag_best.
_EXAMPLES = {
    (True, True): "An excess that is found",
    (True, False): "An excess that is missed",
    (False, True): "A false positive",
    (False, False): "A smooth rise, unflagged",
}
_EXAMPLES_FROM = 2000  # rows: making light curves again costs a block each
_FEWEST_TO_DRAW = 20


def summarise_campaign(campaign: Campaign) -> CampaignSummary:
    """The cut flow, and the selection and flag probabilities by family, method and redshift."""
    wanted = [c for c in campaign.columns if is_rate_column(c, sample=False) or c == "n_uncovered"]
    population = campaign.config.population
    return CampaignSummary.of(campaign.table(wanted), population.z_min, population.z_max)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CampaignReport(Result):
    """What a campaign shows by itself. `lead` adds the first sections, and `extra` more keys."""

    campaign: Campaign
    found: CampaignSummary
    lead: Callable[[Page], None] | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, campaign: Campaign) -> CampaignReport:
        """Its record is the campaign's provenance."""
        found, warnings = summarise_campaign(campaign), campaign.warnings
        record = campaign.provenance | warning_keys(warnings)
        return cls(
            campaign=campaign, found=found, warnings=tuple(warnings), command=COMMAND, record=record
        )

    def answer(self) -> str:
        found = self.found
        answer = (
            f"Injected {found.n_injected:,} supernovae into {self.record['simulation']['survey']}, "
            f"of which {found.n_analysed:,} pass the cuts."
        )
        kinds = {"with an excess": found.efficiency, "without one": found.false_positive_rate}
        if shares := [f"{p:.1%} of those {kind}" for kind, p in kinds.items() if p >= 0]:
            answer += f" The best candidates (flag_best) are {' and '.join(shares)}."
        return answer

    def findings(self) -> dict[str, Any]:
        return {**describe_campaign(self.record), **self.found.to_dict(), **self.extra}

    def page(self) -> Page:
        found, survey = self.found, self.record["simulation"]["survey"]
        page = Page("Injection campaign", f"Survey {survey}, seed {self.campaign.config.seed}")
        rates = {"efficiency": found.efficiency, "false-positive rate": found.false_positive_rate}
        shares = {f"{name} of flag_best": f"{p:.1%}" for name, p in rates.items() if p >= 0}
        page.headline({"injected": found.n_injected, "analysed": found.n_analysed, **shares})
        if self.lead:
            self.lead(page)
        page.section("Injections")
        page.facts(describe_campaign(self.record) | describe_weights(found.groups))
        add_groups(page, found.groups)
        if len(found.uncovered):
            caption = "Epochs left out because the model does not span the band at that redshift."
            page.table(found.uncovered, caption, labels={"lowest_z": "Lowest redshift"})
        else:
            page.text("The models span every observed band: no epoch was left out.")
        page.section("Cut flow")
        caption = "Each cut in turn, and the share that it keeps."
        page.table(found.cut_flow, caption, {"kept": ".1%"})
        _add_efficiencies(page, found)
        _add_expected_posterior(page, found)
        _add_examples(page, self.campaign)
        return page


def write_campaign_report(
    campaign: Campaign,
    folder: Path,
    lead: Callable[[Page], None] | None = None,
    extra: Mapping[str, Any] | None = None,
) -> None:
    """Write the `CampaignReport` into an empty folder."""
    write_result(replace(CampaignReport.of(campaign), lead=lead, extra=extra or {}), folder)


def _add_efficiencies(page: Page, found: CampaignSummary) -> None:
    page.section("Efficiencies")
    if found.n_analysed < _FEWEST_TO_DRAW:
        page.text(f"Figures need {_FEWEST_TO_DRAW} analysed injections. Raise --n.")
    else:
        page.figure(
            flag_rates_figure(found.probabilities.query("family != 'all'"), "family"),
            "flag_rates",
            "The shares of the analysed that are flagged. The 68% intervals allow for the finite "
            "numbers of injections and of models.",
        )
        page.figure(
            redshift_figure(found.by_redshift, "best"),
            "efficiency_by_redshift",
            "Selection and flags against redshift. summary.json has them for every method.",
        )
    add_probabilities(page, found.probabilities)
    add_efficiency_maps(page, found.efficiency_maps, "best")


def _add_expected_posterior(page: Page, found: CampaignSummary) -> None:
    page.section("Expected posterior")
    if not found.expected:
        page.text("R_x needs analysed injections both with and without an excess.")
        return
    page.figure(
        posterior_figure({f"true {r:.0%}": posterior for r, posterior in found.expected.items()}),
        "expected_posterior",
        f"What flag_best would tell of R_x in {found.sample_size} analysed supernovae that gave "
        "just the expected count, with the family mix marginalised and a uniform prior. "
        "`eexsim rate` gives the posterior of a real sample.",
    )


def _add_examples(page: Page, campaign: Campaign) -> None:
    try:
        examples = _examples(campaign)
    except EexsimError as error:  # the data behind the light curves may be on another machine
        page.warnings([f"There are no example light curves: {error}"])
        return
    if examples:
        page.section("Example light curves")
    for caption, explanation in examples.items():
        page.figure(partial(lightcurve_figure, explanation), "example", caption, for_paper=False)


def _examples(campaign: Campaign) -> dict[str, Explanation]:
    """The first analysed supernova of each kind: typical ones, not the best-looking."""
    columns = ["status", "has_excess", "flag_best", "family", "model"]
    table = campaign.table(columns, slice(0, _EXAMPLES_FROM))
    rows = {}
    for (excess, flag), kind in _EXAMPLES.items():
        fits = (table["has_excess"].to_numpy() == excess) & (is_flagged(table, "best") == flag)
        for row in np.flatnonzero(fits & is_analysed(table))[:1]:
            rows[f"{kind}: family {table['family'][row]}, model {table['model'][row]}."] = row
    if not rows:
        return {}
    lightcurves = campaign.lightcurves(list(rows.values()))
    explained = Pipeline(campaign.config.detector, campaign.config.cosmology).explain(lightcurves)
    return dict(zip(rows, explained, strict=True))
