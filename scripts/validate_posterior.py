"""Test the posterior of R_x on mock samples whose true R_x is known.

    python scripts/validate_posterior.py WORK_DIR [--reuse] [--figure ranks.png]

Injects four campaigns with different seeds into WORK_DIR, replacing any there unless --reuse is
given. No mock is judged by the campaign that it was drawn from.
docs/validation/rates.md quotes its figures.
"""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from markdown_tables import markdown_table
from scipy.spatial import KDTree
from scipy.stats import kstest

from eexsim.analyses.campaigns.job import run
from eexsim.analyses.rate.inputs import read_injections
from eexsim.config import load_config
from eexsim.core.errors import EexsimWarning
from eexsim.infer.checks import SIGNIFICANT, goodness_of_fit
from eexsim.infer.comparison import Comparison
from eexsim.infer.fitting import fit_and_check
from eexsim.infer.matching import peak_values
from eexsim.infer.settings import RateSettings
from eexsim.infer.trials import Trials
from eexsim.report.style import new_figure

SAMPLE_SIZE = 645
STATISTICS = ("best", "pattern", "score")
DEPTH_SHIFTS = {"first": 0, "second": 0, "shallower": -0.3, "deeper": 0.3}
FROM_PRIOR = "R from the prior"


@dataclass(frozen=True)
class Scenario:
    """How the mocks are made. `r_true` None draws it from the prior."""

    name: str
    r_true: float | None
    pool: str = ""  # where the mocks come from, if not from the other campaign
    leave_out: bool = False  # one smooth family makes the mock, and the campaign lacks it
    normal: bool = False  # every family looks like the SALT population at peak
    options: dict[str, Any] = field(default_factory=dict)


SCENARIOS = (
    Scenario(FROM_PRIOR, None),
    *(Scenario(f"R = {r:g}", r) for r in (0, 0.05, 0.2, 0.5)),
    Scenario("smooth family left out", 0.2, leave_out=True),
    Scenario("0.3 mag shallower", 0.2, "shallower"),
    Scenario("0.3 mag deeper", 0.2, "deeper"),
    Scenario("grids as they are, always matched", 0.2, options={"match": "always"}),
    Scenario("normal at peak", 0.2, normal=True),
    Scenario("normal at peak, never matched", 0.2, normal=True, options={"match": "never"}),
    Scenario(
        "smooth family left out, never matched", 0.2, leave_out=True, options={"match": "never"}
    ),
)


def draw_mock(
    rng: np.random.Generator, pool: Trials, r_true: float, smooth_family: str | None = None
) -> pd.DataFrame:
    """Analysed supernovae of a population whose family mix and model weights follow the prior."""
    luck = rng.standard_exponential(len(pool.lost))
    injected = np.bincount(pool.model_group, luck * (pool.by_model(pool.weight) + pool.lost))
    mix, excess = rng.standard_exponential(len(pool.groups)), pool.has_excess
    if smooth_family:
        mix *= excess | (pool.groups["family"] == smooth_family).to_numpy()
    shares = mix * np.where(excess, r_true / mix[excess].sum(), (1 - r_true) / mix[~excess].sum())
    chance = pool.weight * luck[pool.model] * (shares / injected)[pool.group]
    rows = rng.choice(len(chance), SAMPLE_SIZE, p=chance / chance.sum())
    return pool.table.iloc[rows].drop(columns=["family", "model", "has_excess"])


def try_scenario(
    scenario: Scenario, tables: dict[str, pd.DataFrame], mocks: int, seed: int = 0
) -> pd.DataFrame:
    """One row per mock and statistic: the truth, its rank, and the posterior's summary.

    The campaigns `first` and `second` take turns, each judging mocks drawn from the other. One
    campaign alone would shift every rank the same way by its own Monte Carlo error.
    """
    rng, rows = np.random.default_rng(seed), []
    pools = [Trials.of(tables[scenario.pool or name]) for name in ("second", "first")]
    pools = [look_alikes(pool) for pool in pools] if scenario.normal else pools
    smooth = pools[0].groups["family"][~pools[0].has_excess].tolist()
    for index in range(mocks):
        campaign, pool = tables[("first", "second")[index % 2]], pools[index % 2]
        r_true = rng.random() if scenario.r_true is None else scenario.r_true
        family = smooth[index // 2 % len(smooth)] if scenario.leave_out else None
        if family:
            campaign = campaign[campaign["has_excess"] | (campaign["family"] != family)]
        settings = RateSettings.parse({"seed": index, "effort": 0.06, **scenario.options})
        comparison = Comparison.prepare(campaign, draw_mock(rng, pool, r_true, family), settings)
        labels = {"scenario": scenario.name, "family": family, "truth": r_true}
        for statistic in STATISTICS if "score" in campaign else STATISTICS[:-1]:
            rows.append(labels | judge(comparison, statistic, r_true))
    return pd.DataFrame(rows)


def judge(comparison: Comparison, statistic: str, r_true: float) -> dict[str, Any]:
    """What `eexsim rate` would say of one mock."""
    comparison = replace(comparison, settings=comparison.settings.replace({"statistic": statistic}))
    _, evidence, posterior, _ = fit_and_check(comparison)
    return {
        "statistic": statistic,
        "rank": np.mean(posterior.samples < r_true),
        "warned": goodness_of_fit(evidence, posterior) < SIGNIFICANT,
        "matched": comparison.mismatch is not None,
        **posterior.summary,
    }


def summarise(rows: pd.DataFrame) -> pd.Series:
    """Coverage, width and bias over mocks. At R = 0 only the upper limit means anything."""
    return pd.Series(
        {
            "in 68%": rows["truth"].between(rows["lo68"], rows["hi68"]).mean(),
            "in 95%": rows["truth"].between(rows["lo95"], rows["hi95"]).mean(),
            "half-width": (rows["hi68"] - rows["lo68"]).median() / 2,
            "bias": (rows["median"] - rows["truth"]).median(),
            "95% limit": rows["upper95"].median(),
            "no fit": rows["warned"].mean(),
            "matched": rows["matched"].mean(),
        }
    )


def look_alikes(pool: Trials) -> Trials:
    """Each group reduced to the nearest neighbours, in M, x1 and c, of the SALT supernovae.

    This is the population that matching assumes, made by another method than matching's own.
    """
    values = peak_values(pool.table)
    salt = (pool.table["family"] == "salt").to_numpy()
    values, factor = values / values[salt].std(axis=0), np.ones(len(values))
    for group in np.unique(pool.group[~salt]):
        rows = np.flatnonzero(pool.group == group)
        _, nearest = KDTree(values[rows]).query(values[salt], len(rows) // 20)
        factor[rows] = np.bincount(nearest.ravel(), minlength=len(rows)) * len(rows) / nearest.size
    return pool.reweighted(factor)


def inject(work: Path, preset: str, n: int, jobs: int) -> None:
    """The campaigns, without the two detectors that no statistic here uses."""
    methods = [m for m in load_config(preset).detector.methods if m not in ("dd", "ci")]
    for seed, (name, shift) in enumerate(DEPTH_SHIFTS.items(), start=101):
        changes = {"seed": seed, "survey.depth_shift": shift, "detector.methods": methods}
        config = load_config(preset, changes | {"n": n // 3 if shift else n})
        run(config, work / name, jobs, overwrite=True)


def save_ranks(rows: pd.DataFrame, path: Path) -> None:
    """Histograms of the truth's rank, over the band that holds 95% of uniform ones."""
    groups = rows.groupby("statistic")["rank"]
    figure, panels = new_figure(1, len(groups), size=(9, 2.6), sharey=True)
    for panel, (statistic, ranks) in zip(panels, groups, strict=True):
        mean, spread = len(ranks) / 10, 1.96 * np.sqrt(len(ranks) * 0.09)
        panel.axhspan(mean - spread, mean + spread, color="0.9")
        panel.hist(ranks, 10, range=(0, 1), histtype="step", lw=2)
        panel.set(title=statistic, xlabel="Rank of the true $R_x$", xlim=(0, 1))
    panels[0].set_ylabel("Mock samples")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def print_table(table: pd.DataFrame, show: Callable[[float], str] = "{:.3f}".format) -> None:
    """As Markdown."""
    table = table.reset_index()
    cells = [[show(v) if isinstance(v, float) else v for v in row] for row in table.to_numpy()]
    print(markdown_table(table.columns, cells), end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("work", type=Path, help="folder for the campaigns")
    parser.add_argument("--config", default="ztf", help="preset or TOML file")
    parser.add_argument("--n", type=int, default=60_000, help="injections in each main campaign")
    parser.add_argument("--mocks", type=int, default=900, help="mock samples for the ranks")
    parser.add_argument("--others", type=int, default=300, help="for each other scenario")
    parser.add_argument("--jobs", type=int, default=2, help="worker processes")
    parser.add_argument("--reuse", action="store_true", help="use the injections in WORK_DIR")
    parser.add_argument("--figure", type=Path, help="where to save the histograms of ranks")
    options = parser.parse_args()
    warnings.simplefilter("ignore", EexsimWarning)

    if not options.reuse:
        inject(options.work, options.config, options.n, options.jobs)
    tables = {name: read_injections(options.work / name).table for name in DEPTH_SHIFTS}
    attempt = joblib.delayed(try_scenario)
    tasks = (
        attempt(scenario, tables, options.others if seed else options.mocks, seed)
        for seed, scenario in enumerate(SCENARIOS)
    )
    rows = pd.concat(joblib.Parallel(options.jobs)(tasks))
    rows.to_csv(options.work / "mocks.csv", index=False)

    from_prior = rows[rows["scenario"] == FROM_PRIOR]
    uniformity = from_prior.groupby("statistic")["rank"].agg(lambda r: kstest(r, "uniform").pvalue)
    print_table(uniformity.to_frame("Kolmogorov-Smirnov p of uniform ranks"), "{:.2f}".format)
    print_table(rows.groupby(["scenario", "statistic"], sort=False).apply(summarise))
    print_table(
        rows.groupby(["scenario", "family", "statistic"]).apply(summarise)[
            ["in 95%", "bias", "no fit"]
        ]
    )
    if options.figure:
        save_ranks(from_prior, options.figure)


if __name__ == "__main__":
    main()
