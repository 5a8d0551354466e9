"""Campaign and detection tables with known probabilities, made without any light curve."""

import numpy as np
import pandas as pd

# family, has_excess, P(analysed), P(flag_best | analysed), mean score
TWO_GROUPS = (("salt", False, 0.4, 0.02, 0.0), ("clump", True, 0.6, 0.3, 2.0))
FIVE_GROUPS = (
    ("salt", False, 0.4, 0.01, 0.0),
    ("nickel", False, 0.45, 0.05, 0.3),
    ("shell", False, 0.35, 0.005, -0.2),
    ("shell", True, 0.5, 0.35, 2.5),
    ("clump", True, 0.6, 0.2, 1.5),
)


def campaign_table(rng, n, groups=TWO_GROUPS, shares=None):
    """`n` supernovae. The four detectors fire independently, each at the rate of `flag_best`."""
    family, excess, selected, flagged, score = map(np.array, zip(*groups, strict=True))
    group = rng.choice(len(groups), n, p=shares)
    analysed = rng.random(n) < selected[group]
    table = pd.DataFrame(
        {
            "name": np.char.add("sn", np.arange(n).astype(str)),
            "z": 0.06 * rng.random(n) ** (1 / 3),
            "status": pd.Categorical.from_codes(analysed.astype(int), ["no_coverage", "analysed"]),
            "family": pd.Categorical(family)[group],
            "model": pd.Categorical(family)[group],
            "has_excess": excess[group],
            "score": np.where(analysed, rng.normal(score[group]), np.nan),
            "abs_mag": rng.normal(-19.2, 0.3, n),
            "x1": rng.normal(0, 1, n),
            "c": rng.normal(0, 0.1, n),
            "peak_mag": rng.uniform(17, 19, n),
            "cadence": rng.lognormal(0.7, 0.4, n),
            "n_non_detections": rng.poisson(4, n),
        }
    )
    for method in ("salt", "pl", "mpl", "nd", "best"):
        fired = rng.random(n) < flagged[group]
        table[f"flag_{method}"] = pd.arrays.BooleanArray(fired, ~analysed)
    return table


def sample_table(rng, n, shares, groups=TWO_GROUPS):
    """`n` analysed supernovae, without their truth, from a population with these shares."""
    table = campaign_table(rng, 4 * n + 50, groups, shares)
    return table[table["status"] == "analysed"][:n].drop(columns=["family", "model", "has_excess"])
