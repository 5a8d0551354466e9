"""A campaign's summary as page blocks."""

from __future__ import annotations

from collections.abc import Mapping

from eexsim.analyses.campaigns.summary import CampaignSummary
from eexsim.analyses.rate import efficiency_report as efficiency
from eexsim.analyses.rate.report import add_facts, posterior_figure
from eexsim.analyses.search.lightcurve import lightcurve_figure
from eexsim.detect.pipeline import Explanation
from eexsim.infer.result import describe_weights
from eexsim.report.page import Page

_FEWEST_TO_DRAW = 20


def add_headline(page: Page, summary: CampaignSummary) -> None:
    """The counts, and the rates of `flag_best` for the classes that have any."""
    values = {"injected": f"{summary.n_injected:,}", "analysed": f"{summary.n_analysed:,}"}
    rates = {"efficiency": summary.efficiency, "false-positive rate": summary.false_positive_rate}
    page.headline(values | {f"{k} of flag_best": f"{p:.1%}" for k, p in rates.items() if p >= 0})


def add_campaign(page: Page, summary: CampaignSummary, context: Mapping[str, str]) -> None:
    """The population, the cut flow, the efficiencies and the posteriors to expect."""
    page.section("Injections")
    add_facts(page, {**context, **describe_weights(summary.groups)})
    efficiency.add_groups(page, summary.groups)
    if len(summary.uncovered):
        caption = "Epochs left out because the model does not span the band at that redshift."
        page.table(summary.uncovered, caption, labels={"lowest_z": "Lowest redshift"})
    else:
        page.text("The models span every observed band: no epoch was left out.")

    page.section("Cut flow")
    page.table(summary.cut_flow, "Each cut in turn, and the share that it keeps.", {"kept": ".1%"})

    page.section("Efficiencies")
    if summary.n_analysed < _FEWEST_TO_DRAW:
        page.text(f"Figures need {_FEWEST_TO_DRAW} analysed injections. Raise --n.")
    else:
        page.figure(
            efficiency.families_figure(summary.probabilities),
            "flag_rates",
            "False-positive rates and efficiencies. The 68% intervals allow for the finite "
            "numbers of injections and of models.",
        )
        page.figure(
            efficiency.redshift_figure(summary.by_redshift, "best"),
            "efficiency_by_redshift",
            "Selection and flags against redshift. summary.json has them for every method.",
        )
    efficiency.add_probabilities(page, summary.probabilities)
    efficiency.add_efficiency_maps(page, summary.efficiency_maps, "best")

    page.section("Expected posterior")
    if not summary.expected:
        page.text("R_x needs analysed injections both with and without an excess.")
        return
    page.figure(
        posterior_figure({f"true {r:.0%}": posterior for r, posterior in summary.expected.items()}),
        "expected_posterior",
        f"What flag_best would tell of R_x in {summary.sample_size} analysed supernovae that gave "
        "just the expected count, with the family mix marginalised and a uniform prior. "
        "`eexsim rate` gives the posterior of a real sample.",
    )


def add_examples(page: Page, examples: Mapping[str, Explanation]) -> None:
    """Light curves with their fits and pulls, by caption."""
    if examples:
        page.section("Example light curves")
    for caption, explanation in examples.items():
        page.figure(lightcurve_figure(explanation), "example", caption, for_paper=False)
