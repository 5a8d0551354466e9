"""Our flags on real supernovae beside those of Müller-Bravo et al. (2026), as Markdown tables.

Usage: python scripts/validate_real_data.py

Needs TURTLS, yao2019, ztf-dr1 and kepler-tess in the data folder. See docs/validation/detectors.md.
"""

from __future__ import annotations

import warnings

import muller_bravo as published
import numpy as np
import pandas as pd
from markdown_tables import markdown_table
from reproduce_dr2 import our_methods

from eexsim.analyses.search.job import detect
from eexsim.analyses.search.statistics import flagging_methods
from eexsim.config import load_config
from eexsim.data.locations import data_dir
from eexsim.detect.registry import RESIDUAL_METHODS
from eexsim.detect.table import is_flagged

KEPLER = {"2018oh": 0.011, "2018agk": 0.026}


def print_markdown(table: pd.DataFrame) -> None:
    print(markdown_table(table.columns, table.to_numpy()), end="\n\n", flush=True)


def compare_flags() -> None:
    yao, dr1 = data_dir() / "yao2019", data_dir() / "ztf-dr1"
    results = {
        "yao2019": detect(yao / "photometry.csv", catalog=yao / "catalog.csv"),
        "ztf-dr1": detect(dr1 / "lightcurves", catalog=dr1 / "catalog.csv"),
    }
    ours = pd.DataFrame({name: our_methods(result.table) for name, result in results.items()})
    for theirs in (published.TABLE_5, published.TABLE_6):
        table = ours[ours.index.isin(theirs)].fillna("-")
        table.insert(0, "paper", [theirs[name] or "none" for name in table.index])
        print_markdown(table.rename_axis("supernova").reset_index())
    for name, result in results.items():
        print(name, result.table["status"].value_counts().to_dict())
        print_markdown(result.tables["methods"])
        best = result.table[is_flagged(result.table, "best")]
        columns = "^(name|pull_[a-z]+|excess_peak_share|pseudo_rise_time|n_non_detections)$"
        print_markdown(best.filter(regex=columns).round(3))


def compare_kepler() -> None:
    rows = []
    for name, z in KEPLER.items():
        tables = []
        for night_start in np.arange(24) / 24:
            changes = {
                "input": {"band": "kepler", "zp": "arbitrary", "baseline": "remove"},
                "detector.coverage.enabled": False,
                "detector.night_start": night_start,
            }
            path = data_dir() / "kepler-tess" / f"{name}.csv"
            tables.append(detect(path, z=z, config=load_config("ztf", changes)).table)
        table = pd.concat(tables)
        share = table["excess_peak_share"]
        flagged = sum(map(bool, flagging_methods(table, RESIDUAL_METHODS)))
        rows.append(
            [
                name,
                f"{share.min():.2%} to {share.max():.2%}",
                flagged,
                is_flagged(table, "best").sum(),
            ]
        )
    print_markdown(
        pd.DataFrame(rows, columns=["SN", "excess", "any flag, of 24", "flag_best, of 24"])
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    compare_flags()
    compare_kepler()
