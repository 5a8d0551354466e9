"""Measure the score against flag_best on injections, and rank real supernovae by it.

Usage: python scripts/validate_score.py [families] [conditions] [real] [--n N]

Needs TURTLS, and for `real` yao2019, ztf-dr1 and kepler-tess.
See docs/validation/detectors.md.
"""

from __future__ import annotations

import argparse
import warnings
from typing import Any

import numpy as np
import pandas as pd
from markdown_tables import markdown_table
from scipy.stats import mannwhitneyu

from eexsim.campaign.engine import Engine, Task
from eexsim.campaign.plan import plan_tasks
from eexsim.config import load_config
from eexsim.data.locations import data_dir
from eexsim.detect.pipeline import detect
from eexsim.detect.registry import RESIDUAL_METHODS
from eexsim.detect.settings import ScoreSettings
from eexsim.models.excess import EARLY_DAYS
from eexsim.photometry.readers import read_lightcurves
from eexsim.simulate.simulator import Injections

HELD_OUT = ("double_detonation", "clump")  # of TURTLS: never looked at before the score was fixed
BASE = {"seed": 2718, "detector.methods": (*RESIDUAL_METHODS, "score")}
LIKE_YAO = "ZTF high cadence, z < 0.1, detections only"
CONDITIONS: dict[str, dict[str, Any]] = {
    "ZTF, 8% of exposures 3.2 times noisier": {"noise.outlier_fraction": 0.08},
    "ZTF high cadence, z < 0.02": {"survey.log": "ztf-high-cadence", "population.z_max": 0.02},
    LIKE_YAO: {"survey.log": "ztf-high-cadence", "population.z_max": 0.1},
    "lsst-ocean, z = 0.45 to 0.55": {
        "survey.log": "lsst-ocean",
        "population.z_min": 0.45,
        "population.z_max": 0.55,
    },
}
KEPLER = {"2018oh": 0.011, "2018agk": 0.026}


def print_markdown(title: str, rows: list[dict[str, Any]]) -> None:
    table = pd.DataFrame(rows).fillna("")
    print(f"{title}\n")
    print(markdown_table(table.columns, table.to_numpy()), end="\n\n", flush=True)


def analysed(changes: dict[str, Any], n: int, edit: Any = None) -> pd.DataFrame:
    """The analysed injections; `edit` changes each block before the detectors see it."""
    engine = Engine(load_config("ztf", BASE | changes | {"n": n}))

    def table(task: Task) -> pd.DataFrame:
        return engine.run(task, edit(engine.inject(task)) if edit else None).table

    tables = pd.concat(map(table, plan_tasks(engine.config)))
    return tables[tables["status"] == "analysed"].set_index("name")


def without_early_days(injections: Injections) -> Injections:
    lightcurves, truth = injections
    t_exp, z = (truth[key].to_numpy()[lightcurves.owner] for key in ("t_exp", "z"))
    days = (lightcurves.mjd - t_exp) / (1 + z)
    return Injections(lightcurves.keep_rows((days < 0) | (days > EARLY_DAYS)), truth)


def detections_only(injections: Injections) -> Injections:
    """Without the nights under 3 sigma, as yao2019 comes."""
    lightcurves, truth = injections
    night = [lightcurves.owner, lightcurves.band, np.floor(lightcurves.mjd)]
    weight = lightcurves.fluxerr**-2
    terms = pd.DataFrame({"signal": lightcurves.flux * weight, "weight": weight})
    sums = terms.groupby(night).transform("sum")
    detected = (sums["signal"] >= 3 * np.sqrt(sums["weight"])).to_numpy()
    return Injections(lightcurves.keep_rows(detected), truth)


def auc(smooth: pd.DataFrame, excess: pd.DataFrame) -> str:
    """The chance that an excess outscores a smooth supernova, with its error were that 0.5."""
    m, n = len(smooth), len(excess)
    value = mannwhitneyu(excess["score"], smooth["score"]).statistic / (m * n)
    return f"{value:.3f} ± {np.sqrt((m + n) / (12 * m * n)):.3f}"


def compare(label: str, smooth: pd.DataFrame, excess: pd.DataFrame) -> dict[str, Any]:
    """Recoveries, with the score's threshold set to flag no more smooth ones than flag_best."""

    def measure(smooth: np.ndarray, excess: np.ndarray) -> tuple[float, float, float]:
        threshold = np.sort(smooth[:, 0])[-1 - int(smooth[:, 1].sum())]
        return threshold, excess[:, 1].mean(), np.mean(excess[:, 0] > threshold)

    pair = [table[["score", "flag_best"]].to_numpy(dtype=float) for table in (smooth, excess)]
    threshold, best, score = measure(*pair)
    rng = np.random.default_rng(0)
    again = np.array([measure(*(rng.choice(p, len(p)) for p in pair)) for _ in range(200)])
    return {
        "sample": label,
        "smooth, excess": f"{len(smooth)}, {len(excess)}",
        "false positives": f"{smooth['flag_best'].mean():.2%}",
        "threshold": f"{threshold:.2f}",
        "flag_best": f"{best:.1%}",
        "score": f"{score:.1%}",
        "ratio": f"{score / best:.1f} ± {np.std(again[:, 2] / again[:, 1]):.1f}",
        "AUC": auc(smooth, excess),
    }


def split(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    return table[~table["has_excess"]], table[table["has_excess"]]


def subsets(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The held-out families together, all families together, and each that has both classes."""
    family = table["family"].astype(str)
    each = {name: table[family == name] for name in sorted(set(family[table["has_excess"]]))}
    return {"held out": table[family.isin(HELD_OUT)], "all": table, **each}


def families(n: int) -> None:
    table = analysed({}, n)
    rows = [compare(label, *split(part)) for label, part in subsets(table).items()]
    print_markdown("Recovery at the false-positive rate of flag_best", rows)

    excess = split(table)[1]
    bare = analysed(
        {"population.remove_excess": True},
        n,
        lambda block: block.take(np.flatnonzero(block.truth["name"].isin(excess.index))),
    )
    pairs = subsets(excess[excess.index.isin(bare.index)])
    rows = [compare(label, bare.loc[part.index], part) for label, part in pairs.items()]
    print_markdown("Matched pairs, both of which were analysed", rows)

    rows = [
        {"family": family, "excess": has_excess, "n": len(part)}
        | {flag: f"{part[flag].mean():.1%}" for flag in ("flag_best", "flag_score")}
        for (has_excess, family), part in table.groupby(["has_excess", "family"], observed=True)
    ]
    print_markdown(f"Flags at the default threshold, {ScoreSettings().threshold:g}", rows)
    rows = [
        {"threshold": level}
        | {
            name: f"{(part['score'] >= level).mean():.2%}"
            for name, part in zip(("smooth", "excess"), split(table), strict=True)
        }
        for level in (0.5, 1, 1.5, 2, 3, 5)
    ]
    print_markdown("Other thresholds", rows)

    late = analysed({"detector.methods": ("score",)}, n, without_early_days)
    rows = [
        {
            "sample": label,
            "AUC": auc(*split(part)),
            "against all smooth": auc(split(late)[0], split(part)[1]),
            "median scores": ", ".join(f"{p['score'].median():.2f}" for p in split(part)),
            "flag_score": ", ".join(f"{p['flag_score'].mean():.1%}" for p in split(part)),
        }
        for label, part in subsets(late).items()
    ]
    print_markdown("Without the first 5 d after explosion (pairs are smooth, excess)", rows)


def conditions(n: int) -> None:
    rows = []
    for label, changes in CONDITIONS.items():
        parts = split(analysed(changes, n // 10, detections_only if label == LIKE_YAO else None))
        rows.append(
            {"condition": label, "smooth, excess": ", ".join(str(len(part)) for part in parts)}
            | {
                flag: ", ".join(f"{part[flag].mean():.1%}" for part in parts)
                for flag in ("flag_best", "flag_score")
            }
            | {"AUC": auc(*parts)}
        )
    print_markdown("Other noise and surveys (pairs are smooth, excess)", rows)


def real(_: int) -> None:
    for sample, files in {"yao2019": "photometry.csv", "ztf-dr1": "lightcurves"}.items():
        folder, config = data_dir() / sample, load_config("ztf", BASE)
        table = detect(read_lightcurves(folder / files, folder / "catalog.csv"), config.detector)
        table = table.dropna(subset="score").sort_values("score", ascending=False)
        table = table.assign(rank=range(1, len(table) + 1))
        shown = table[(table["rank"] <= 10) | (table["name"] == "ZTF18abxxssh")]
        columns = ["rank", "name", "z", "score", "score_peak_share", "flag_best"]
        flags = table[["flag_score", "flag_best"]].sum().to_dict()
        title = f"{sample}: {len(table)} analysed, {flags}"
        print_markdown(title, shown[columns].round(3).to_dict("records"))
    rows = []
    for name, z in KEPLER.items():
        reading = {"input": {"band": "kepler", "zp": "arbitrary", "baseline": "remove"}}
        config = load_config("ztf", BASE | reading | {"detector.coverage.enabled": False})
        lightcurve = read_lightcurves(
            data_dir() / "kepler-tess" / f"{name}.csv", z=z, options=config.input
        )
        result = detect(lightcurve, config.detector).iloc[0]
        share = f"{result['score_peak_share']:.1%}"
        rows.append({"name": name, "score": f"{result['score']:.1f}", "score_peak_share": share})
    print_markdown("Kepler", rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (families, conditions, real)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--n", type=int, default=60_000, help="supernovae to inject")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.parts or parts:
        parts[name](arguments.n)
