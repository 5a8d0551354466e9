"""Repeat Müller-Bravo et al. (2026) on ZTF SN Ia DR2, printing their figures beside ours.

Usage: python scripts/reproduce_dr2.py OUT [--dr2 FOLDER] [--campaign RUN_DIR] [--set KEY=VALUE]...

OUT/paper has the paper's settings: DR2's own SALT2 parameters and coverage flag, and emcee, which
takes about an hour. OUT/default has eexsim's, which is what a campaign repeats; with --campaign it
goes on to `rate`. The paper's template is SALT2-T21: once sncosmo has downloaded it, add
--paper-template sncosmo:salt2:T21.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import muller_bravo as published
import pandas as pd

from eexsim.analyses.rate.job import rate
from eexsim.analyses.search.job import Detections, detect
from eexsim.analyses.search.statistics import flagging_methods
from eexsim.cli.routing import parse_assignments
from eexsim.config import load_config
from eexsim.detect.registry import MODEL_METHODS, RESIDUAL_METHODS
from eexsim.detect.table import is_flagged

PAPER_SETTINGS = {
    "detector.salt_fit.source": "catalog",
    "detector.coverage.source": "catalog",
    "detector.grid_fit.k_corrections": False,
    "detector.search_band": "ztfg",
    "detector.posterior.estimator": "emcee",
}


def our_methods(table: pd.DataFrame) -> pd.Series:
    """By name: the methods that flag each supernova, or the cut that it fails."""
    methods = pd.Series(
        flagging_methods(table, (*RESIDUAL_METHODS, *MODEL_METHODS)), index=table["name"]
    )
    status = table["status"].astype(str).to_numpy()
    return methods.replace("", "none").where(status == "analysed", status)


def print_beside_paper(result: Detections) -> None:
    for name, key, theirs in [
        ("selection", "cut", published.SELECTION),
        ("methods", "method", published.FLAGGED),
        ("windows", "method", published.WINDOWS),
        ("subtype_limits", "subtype", published.LIMITS),
    ]:
        table = result.tables[name]
        paper = [theirs.get(value, "") for value in table[key]]
        print(table.assign(paper=paper).to_string(index=False, float_format="%.3f"), end="\n\n")
    names = sorted({*published.TABLE_5, *result.table["name"][is_flagged(result.table, "best")]})
    candidates = pd.DataFrame({"paper": published.TABLE_5, "ours": our_methods(result.table)})
    print(candidates.loc[names].fillna("-").to_string(), end="\n\n")
    print(result.tables["property_tests"].to_string(index=False), end="\n\n")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--dr2", default="ztf-dr2", help="default: $ZTFCOSMODIR or the fetched copy"
    )
    parser.add_argument("--campaign", type=Path, help="a finished `eexsim run`")
    parser.add_argument("--config", default="ztf")
    parser.add_argument("--paper-template", default="salt2-t23")
    parser.add_argument("--set", action="append", help="changes a setting in both runs")
    options = parser.parse_args(arguments)
    paper = PAPER_SETTINGS | {"detector.salt_fit.model": options.paper_template}
    for name, changes in {"default": {}, "paper": paper}.items():
        print(f"== {name} settings ==\n")
        config = load_config(options.config, changes | parse_assignments(options.set))
        print_beside_paper(detect(options.dr2, options.out / name, config=config))
        if name == "default" and options.campaign:
            print(rate(options.campaign, options.out / name, out=options.out / "rate"), end="\n\n")


if __name__ == "__main__":
    main()
