"""How much the SALT template moves the false-positive rate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.diversity.labels import LABELS
from eexsim.analyses.diversity.tables import TableResult, plain_table, records
from eexsim.campaign.engine import make_simulator
from eexsim.campaign.provenance import simulation_record, without_grids_note
from eexsim.campaign.runner import inject_and_detect
from eexsim.config import ConfigLike, load_config
from eexsim.core.errors import EexsimError
from eexsim.detect.pipeline import Pipeline
from eexsim.detect.registry import model_flags_note
from eexsim.detect.table import is_analysed
from eexsim.infer.efficiency import probabilities
from eexsim.infer.trials import Trials
from eexsim.models.salt import load_salt
from eexsim.report.charts import flag_rates_figure
from eexsim.report.page import Page
from eexsim.results import Outputs


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TemplateComparison(TableResult):
    """`table` has a row per template, method and group of injections; family `all` is a class.

    `flagged` is P(flagged | analysed): a false-positive rate where `has_excess` is false.
    """

    checksums: dict[str, dict[str, str]]

    @property
    def false_positives(self) -> pd.DataFrame:
        """Templates by methods, for the smooth supernovae of all families."""
        smooth = self.table[(self.table["family"] == "all") & ~self.table["has_excess"]]
        wide = smooth.pivot_table("flagged", "template", "method", sort=False)
        return wide.rename_axis(columns=None).reset_index()

    def answer(self) -> str:
        rates = self.false_positives
        if "best" not in rates:
            return "No smooth injection was analysed, so there are no false-positive rates."
        each = ", ".join(f"{row.best:.2%} with {row.template}" for row in rates.itertuples())
        return f"Of the analysed smooth supernovae, the share of best candidates is {each}."

    def details(self) -> str:
        return f"False-positive rates, by method:\n\n{plain_table(self.false_positives, digits=3)}"

    def findings(self) -> dict[str, Any]:
        return {"false_positive_rate": records(self.false_positives, "template")}

    def outputs(self) -> Outputs:
        return {"rates.csv": self.table}

    def page(self) -> Page:
        page, rates = (
            Page("Choice of template", "The same injections", LABELS),
            self.false_positives,
        )
        page.table(
            rates, " ".join(["False-positive rates.", *model_flags_note(rates.columns)]), ".2%"
        )
        caption = "68% intervals, which overstate the noise of a difference."
        classes = self.table[
            (self.table["family"] == "all") & self.table["method"].isin(rates.columns)
        ]
        page.figure(flag_rates_figure(classes, "template"), "templates", caption)
        page.table(self.table, formats=".2%")
        return page


def compare_templates(
    templates: Sequence[str], config: ConfigLike = "ztf", jobs: int | None = None
) -> TemplateComparison:
    """Analyse the same injections, noise included, with each of `templates` in the detectors."""
    config = load_config(config)
    names = [Path(name).name for name in templates]
    labels = names if len(set(names)) == len(names) else list(templates)
    if len(set(labels)) < max(2, len(labels)):
        raise EexsimError("give two or more different templates, such as salt2-t23 and salt3")
    checksums = {
        label: load_salt(name).checksum for label, name in zip(labels, templates, strict=True)
    }
    variants = [config.replace({"detector.salt_fit.model": name}) for name in templates]
    parts = []
    for label, variant in zip(labels, variants, strict=True):
        campaign = inject_and_detect(variant, jobs)
        if not np.any(is_analysed(campaign) & ~campaign["has_excess"]):
            raise EexsimError(f"with {label} no smooth injection passes the cuts. Raise --n.")
        parts.append(probabilities(Trials.of(campaign)).assign(template=label))
    table = pd.concat(parts, ignore_index=True)
    record = simulation_record(config, make_simulator(config))
    warnings = *without_grids_note(record["warnings"]), *Pipeline(variants[0].detector).warnings
    return TemplateComparison(
        table=table[["template", *table.columns[:-1]]],
        checksums=record["checksums"] | {"templates": checksums},
        warnings=tuple(dict.fromkeys(warnings)),
    )
