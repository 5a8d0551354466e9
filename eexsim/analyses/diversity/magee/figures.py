"""The volumetric rate, and ages at first detection."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.report.charts import (
    Panels,
    chart,
    in_percent,
)
from eexsim.report.style import (
    COLOURS,
    MARKERS,
    series_style,
)

_MOST_POINTS = 1500
_OLDEST = 9.0  # days


@chart(1, 2)
def shells_figure(panels: Panels, shells: pd.DataFrame) -> None:
    """The efficiency, and the sample's counts beside the expected ones, against redshift."""
    left, right = panels
    labels = {"passing": "passes the cuts", "efficiency": "and has a reference and a spectrum"}
    for k, (column, label) in enumerate(labels.items()):
        left.plot(shells["z"], shells[column], label=label, **series_style(k))
    left.set(xlabel="Redshift", ylabel="Share of normal supernovae", ylim=(0, None))
    in_percent(left.yaxis)
    edges = [*shells["z_min"], shells["z_max"].iloc[-1]]
    right.stairs(shells["expected"], edges, baseline=None, color=COLOURS[2], label="expected")
    seen = shells["observed"]
    right.errorbar(shells["z"], seen, np.sqrt(seen), fmt="ko", label="observed")
    right.set(xlabel="Redshift", ylabel="Supernovae per shell of equal volume", ylim=(0, None))


@chart(1, 2, sharey=True)
def counts_figure(panels: Panels, counts: pd.DataFrame) -> None:
    """The sample's counts by age, against the injections' true and fitted ages."""
    ways = [("true", "observed", "The paper's way"), ("fitted", "by_median", "The consistent way")]
    for panel, (ages, observed, title) in zip(panels, ways, strict=True):
        for k, (kind, label) in enumerate([("smooth", "$R_x = 0$"), ("excess", "$R_x = 1$")]):
            panel.plot(counts["age"], counts[f"{kind}_{ages}"], label=label, **series_style(k))
        seen = counts[observed]
        panel.errorbar(counts["age"], seen, np.sqrt(seen), fmt="k^", label="sample")
        panel.set(title=f"{title}: injections' {ages} ages", xlabel="Age at first detection")
        panel.set_yscale("symlog", linthresh=1)
    panels[0].set(ylabel="Supernovae", ylim=(0, None))


@chart(1, 2, sharey=True)
def ages_figure(panels: Panels, injections: pd.DataFrame) -> None:
    """Fitted against true ages at first detection."""
    dated = injections[injections["age"].notna()]
    for k, (panel, title) in enumerate(zip(panels, ["Smooth", "With an excess"], strict=True)):
        rows = dated[dated["has_excess"] == bool(k)].head(_MOST_POINTS)
        panel.scatter(
            rows["true_age"], rows["age"], 5, COLOURS[k], marker=MARKERS[k], alpha=0.4, lw=0
        )
        panel.axline((0, 0), slope=1, color="k", lw=0.8)
        panel.set(title=title, xlabel="True age (rest-frame days)")
        panel.set(xlim=(0, _OLDEST), ylim=(0, _OLDEST + 3))
    panels[0].set(ylabel="Fitted age (rest-frame days)")
