"""The tables of Müller-Bravo et al. (2026) for any table of detections.

These describe the candidates as observed. None is corrected for efficiency or false positives.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.core.ks import ks_test
from eexsim.detect.cuts.selection import ANALYSED, CUTS
from eexsim.detect.pipeline import SCAN_WINDOWS, Analysis
from eexsim.detect.registry import METHOD_NAMES, MODEL_METHODS, RESIDUAL_METHODS
from eexsim.detect.table import is_flagged
from eexsim.marks import REJECTED

PROPERTIES = {
    "abs_mag": "Peak M_B (mag)",
    "x1": "x1",
    "c": "c",
    "host_logmass": "Host mass (log M_sun)",
    "host_colour": "Host g - z (mag)",
    "local_logmass": "Local mass (log M_sun)",
    "local_colour": "Local g - z (mag)",
    "d_dlr": "Host distance (DLR)",
}
MODEL_PARAMETERS = {
    "dd": ("core_mass", "shell_mass", "burnt_fraction", "shell_product"),
    "ci": ("kinetic_energy", "nickel_scale", "separation", "viewing_angle"),
}


def flagging_methods(detections: pd.DataFrame, methods: tuple[str, ...]) -> list[str]:
    """For each row, those of `methods` that flag it, as text."""
    flags = np.transpose([is_flagged(detections, method) for method in methods])
    return [" ".join(np.compress(row, methods)) for row in flags]


def is_judged(detections: pd.DataFrame, min_methods: int) -> np.ndarray:
    """Which rows could have been candidates: enough of the voting methods apply to them."""
    votes = detections[[f"flag_{method}" for method in RESIDUAL_METHODS]]
    return votes.count(axis=1).to_numpy() >= min_methods


def selection_table(detections: pd.DataFrame, rejected: np.ndarray) -> pd.DataFrame:
    """Table 1: supernovae removed by each cut, then by any marks, and remaining after it."""
    removed = {"input": 0} | {cut: int((detections["status"] == cut).sum()) for cut in CUTS}
    if rejected.any():
        removed[REJECTED] = int((detections["status"][rejected] == ANALYSED).sum())
    table = pd.DataFrame(removed.items(), columns=["cut", "removed"])
    return table.assign(remaining=len(detections) - table["removed"].cumsum())


def method_table(detections: pd.DataFrame, min_methods: int) -> pd.DataFrame:
    """How many analysed supernovae each method applies to, and flags."""
    flags = detections.filter(items=[f"flag_{method}" for method in (*METHOD_NAMES, "best")])
    flags = flags.assign(flag_best=flags["flag_best"].where(is_judged(detections, min_methods)))
    return pd.DataFrame(
        {
            "method": flags.columns.str.removeprefix("flag_"),
            "applicable": flags.count().to_numpy(),
            "flagged": flags.sum().to_numpy(dtype=int),
        }
    )


def window_table(detections: pd.DataFrame) -> pd.DataFrame:
    """Table 4: flags against the length of the window, and in the red band at the usual length."""
    searches = [*(f"{days}d" for days in SCAN_WINDOWS), "red"]
    rows = [
        [method, *(int(is_flagged(detections, f"{method}_{search}").sum()) for search in searches)]
        for method in RESIDUAL_METHODS
        if f"flag_{method}_red" in detections
    ]
    return pd.DataFrame(rows, columns=["method", *searches])


def best_candidates(detections: pd.DataFrame) -> pd.DataFrame:
    """Table 5: the supernovae with `flag_best`."""
    best = detections[is_flagged(detections, "best")]
    table = best.assign(
        methods=flagging_methods(best, RESIDUAL_METHODS),
        model_methods=flagging_methods(best, MODEL_METHODS),
    )
    columns = ["name", "iau_name", "methods", "model_methods", "subtype", "z", "fitquality_flag"]
    sizes = ["excess_peak_share", "excess_abs_mag", "excess_duration", "early_colour"]
    return table.filter(items=columns + sizes).reset_index(drop=True)


def _volume_limited(detections: pd.DataFrame, z_max: float) -> pd.DataFrame:
    sample = detections[(detections["status"] == ANALYSED) & (detections["z"] <= z_max)]
    subtype = (
        sample["subtype"].astype(object) if "subtype" in sample else pd.Series(index=sample.index)
    )
    return sample.assign(subtype=subtype.where(subtype.notna() & (subtype != ""), "untyped"))


def subtype_limits(detections: pd.DataFrame, z_max: float) -> pd.DataFrame:
    """Section 5.3: the best candidates' share as a lower limit; with dd or ci, as upper limits."""
    sample = _volume_limited(detections, z_max)
    groups = [("all", sample), *(sample.groupby("subtype") if "subtype" in detections else [])]
    rows = []
    for subtype, group in groups:
        best = is_flagged(group, "best")
        counts = {"lower": best.sum()}
        for method in MODEL_METHODS:
            ran = group[f"flag_{method}"].notna().any()
            counts[f"upper_{method}"] = (best | is_flagged(group, method)).sum() if ran else np.nan
        shares = {
            key: count / len(group) if len(group) else np.nan for key, count in counts.items()
        }
        rows.append({"subtype": subtype, "n": len(group), "n_best": best.sum(), **shares})
    return pd.DataFrame(rows)


def comparison_sample(detections: pd.DataFrame, z_max: float) -> pd.DataFrame:
    """Section 5.4: volume-limited, well fitted, and of the best candidates' known subtypes."""
    sample = _volume_limited(detections, z_max)
    if "fitquality_flag" in sample:
        sample = sample[sample["fitquality_flag"] == 1]
    subtypes = set(sample["subtype"][is_flagged(sample, "best")]) - {"untyped"}
    return sample[sample["subtype"].isin(subtypes)] if subtypes else sample


def property_tests(detections: pd.DataFrame, z_max: float) -> pd.DataFrame:
    """Section 5.4: two-sample KS tests of the candidates against the other supernovae."""
    sample = comparison_sample(detections, z_max)
    rows = []
    for method in ("best", *MODEL_METHODS):
        flagged = is_flagged(sample, method)
        for name in sample.columns.intersection(list(PROPERTIES)):
            inside, outside = (sample[name][rows].dropna() for rows in (flagged, ~flagged))
            if min(len(inside), len(outside)) >= 2:
                test = ks_test(inside, outside)
                groups = len(inside), len(outside), inside.median(), outside.median()
                rows.append([method, name, *groups, test.statistic, test.pvalue])
    groups_columns = ["n_candidates", "n_others", "median_candidates", "median_others"]
    return pd.DataFrame(rows, columns=["method", "property", *groups_columns, "ks", "p_value"])


def accepted_parameters(analysis: Analysis, rejected: np.ndarray) -> pd.DataFrame:
    """Section 5.5: how often each parameter value occurs among the accepted dd and ci models.

    Candidates count their models with an excess, the other supernovae their smooth models, and a
    model counts once for each supernova that accepts it.
    """
    rows = []
    for method in (m for m in MODEL_METHODS if m in analysis.verdicts):
        verdict = analysis.verdicts[method]
        models = verdict.details["models"]
        accepted = verdict.details["accepted"] * ~rejected[analysis.analysed, None]
        flagged = verdict.flag.to_numpy(dtype=bool, na_value=False)
        has_excess = models["label_muller_bravo"].to_numpy(dtype=bool)
        counts = pd.DataFrame(
            {
                "grid_excess": has_excess.astype(int),
                "grid_smooth": (~has_excess).astype(int),
                "candidates": accepted[flagged].sum(axis=0) * has_excess,
                "others": accepted[~flagged].sum(axis=0) * ~has_excess,
            }
        )
        for parameter in MODEL_PARAMETERS[method]:
            for value, total in counts.groupby(models[parameter]).sum().iterrows():
                rows.append(
                    [method, parameter, value if isinstance(value, str) else f"{value:g}", *total]
                )
    columns = ["grid_excess", "grid_smooth", "candidates", "others"]
    return pd.DataFrame(rows, columns=["method", "parameter", "value", *columns])
