"""What becomes of each supernova's twins."""

from __future__ import annotations

import pandas as pd

from eexsim.report.charts import (
    Panels,
    chart,
)
from eexsim.report.style import (
    COLOURS,
    MARKERS,
)


@chart(1, 2, percent="y")
def efficiency_figure(panels: Panels, table: pd.DataFrame, flag: str) -> None:
    """Each supernova's chance of a flag, and of passing the cuts, against its redshift."""
    (left, right), analysed = panels, table["status"] == "analysed"
    passing = table[["selected_smooth", "selected_excess"]].mean(axis=1, skipna=False)
    series = [
        (left, table["efficiency"].where(analysed), "twins with an excess"),
        (left, table["false_positive_rate"].where(analysed), "smooth twins"),
        (right, passing.where(analysed), "real one analysed"),
        (right, passing.where(~analysed), "real one cut"),
    ]
    for k, (panel, share, label) in enumerate(series):
        panel.scatter(table["z"], share, 12, COLOURS[k], marker=MARKERS[k], label=label)
    hits = table[analysed & table[f"flag_{flag}"].to_numpy(bool, na_value=False)]
    left.scatter(
        hits["z"], hits["efficiency"], 70, "none", edgecolors="k", label="real one flagged"
    )
    left.set(xlabel="Redshift", ylabel="Analysed twins that are flagged")
    right.set(xlabel="Redshift", ylabel="Twins that pass the cuts")
