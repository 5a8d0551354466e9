"""Selection and flag probabilities on a page."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.analyses.rate.figures import efficiency_maps_figure
from eexsim.detect.registry import METHOD_NAMES, model_flags_note
from eexsim.infer.result import describe_share
from eexsim.infer.trials import group_labels
from eexsim.report.page import Page


def method_title(method: str) -> str:
    """A method in words; one's own keeps its name."""
    return {"best": "best candidates", **METHOD_NAMES}.get(method, method)


def with_interval(table: pd.DataFrame, column: str) -> list[str]:
    """Each probability in `column` with its 68% interval, as text."""
    rows = table[[column, f"{column}_lo68", f"{column}_hi68"]].to_numpy(dtype=float)
    return ["" if np.isnan(row[0]) else describe_share(*row) for row in rows]


def add_groups(page: Page, groups: pd.DataFrame) -> None:
    """The table of `infer.efficiency.describe_groups`."""
    table = groups.drop(columns=["family", "has_excess"]).dropna(axis="columns", how="all")
    table.insert(0, "group", group_labels(groups))
    page.table(
        table,
        "The injected families. Weights are within a class; a continuous population is one model. "
        + "Mismatch is the largest offset from the sample's mean M, x1 or c after weighting, in "
        "units of its spread." * ("mismatch" in table),
        {
            "weight": ".2f",
            "effective_injections": ",.0f",
            "effective_models": ".1f",
            "mismatch": ".2f",
        },
    )


def add_probabilities(page: Page, probabilities: pd.DataFrame) -> None:
    """Flag probabilities, and apart from them applicability, by group and method."""
    if probabilities.empty:
        return
    rows = probabilities.assign(
        group=group_labels(probabilities), text=with_interval(probabilities, "flagged")
    )
    first = rows.drop_duplicates("group")
    # The table is wider than a screen, so the two that rates use come first.
    methods = sorted(rows["method"].unique(), key=lambda method: method not in ("best", "score"))

    def by_method(values: str) -> pd.DataFrame:
        table = rows.pivot(index="group", columns="method", values=values)
        return table.loc[first["group"], methods].reset_index()

    flagged = by_method("text")
    flagged.insert(1, "analysed", with_interval(first, "selected"))
    page.table(
        flagged,
        "The share of injections that are analysed, and the share of those that each method "
        "flags, with 68% intervals: an efficiency with an excess, a false-positive rate without.",
    )
    page.text(*model_flags_note(methods))
    page.table(
        by_method("applicable"),
        "The share of analysed supernovae that each method can judge. The rest count as unflagged.",
        ".0%",
    )


def add_rates_in_bins(page: Page, rates: pd.DataFrame) -> None:
    """Of `infer.efficiency.detector_rates`, the rows for whole classes."""
    rows = rates[(rates["split"] != "all") & (rates["family"] == "all")]
    if rows.empty:
        return
    rows = rows.assign(
        injections=np.where(rows["has_excess"], "with an excess", "smooth"),
        bin=[f"{r.split} {r.min:.2g} to {r.max:.2g}" for r in rows.itertuples()],
        text=with_interval(rows, "flagged"),
    ).sort_values("has_excess", kind="stable")
    table = rows.pivot_table("text", ["injections", "bin"], "method", "first", sort=False)
    page.table(
        table.reset_index(),
        "The share of the analysed that each method flags, by redshift and by cadence in days, "
        "with 68% intervals and no matching. detector_rates.csv has every family.",
    )


def add_efficiency_maps(page: Page, maps: pd.DataFrame, method: str) -> None:
    """The figure of `infer.brightness.efficiency_maps`, if there are any."""
    if len(maps):
        caption = "Efficiency against the true shape of the parametric excess, among the analysed."
        page.figure(efficiency_maps_figure(maps, method), "efficiency_maps", caption)
