"""Questions to a table of detections, real or injected."""

from __future__ import annotations

import numpy as np
import pandas as pd

ANALYSED = "analysed"


def is_analysed(table: pd.DataFrame) -> np.ndarray:
    """Which rows passed every cut."""
    return (table["status"] == ANALYSED).to_numpy(dtype=bool, na_value=False)


def is_flagged(table: pd.DataFrame, method: str) -> np.ndarray:
    """Which rows `method` flags. Where it cannot be applied, it flags nothing."""
    return table[f"flag_{method}"].to_numpy(dtype=bool, na_value=False)
