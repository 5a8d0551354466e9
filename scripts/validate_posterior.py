"""Test the posterior of R_x on mock samples whose true R_x is known.

    python scripts/validate_posterior.py WORK_DIR [--fresh] [--figure docs/figures/ranks.png]

Injects one campaign and, from other seeds, pools of supernovae that the mocks are drawn from. They
stay in WORK_DIR; pass --fresh after a change to the detectors. Prints the tables of docs/rates.md.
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
from scipy.stats import kstest

from eexsim.campaign.config import load_config
from eexsim.core.errors import EexsimWarning
from eexsim.infer.analysis import Analysis
from eexsim.infer.checks import SIGNIFICANT, goodness_of_fit
from eexsim.infer.excess_fraction import fit_and_check
from eexsim.infer.matching import MATCHED_COLUMNS
from eexsim.infer.settings import RateSettings
from eexsim.infer.trials import Trials, is_analysed
from eexsim.report.style import new_figure
from eexsim.workflows.rate_inputs import read_injections
from eexsim.workflows.run import run

SAMPLE_SIZE = 645
STATISTICS = ("best", "pattern", "score")
FROM_PRIOR = "R from the prior"


@dataclass(frozen=True)
class Scenario:
    """How the mocks are made. `r_true` None draws it from the prior."""

    name: str
    r_true: float | None
    pool: str = "pool"
    leave_out: bool = False  # one smooth family makes the mock, and the campaign lacks it
    options: dict[str, Any] = field(default_factory=dict)


SCENARIOS = (
    Scenario(FROM_PRIOR, None),
    *(Scenario(f"R = {r:g}", r) for r in (0, 0.05, 0.2, 0.5)),
    Scenario("smooth family left out", 0.2, leave_out=True),
    Scenario("0.3 mag shallower", 0.2, "shallower"),
    Scenario("0.3 mag deeper", 0.2, "deeper"),
    Scenario("normal-looking models", 0.2, "normal"),
    Scenario("the same, never matched", 0.2, "normal", options={"match": "never"}),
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
    scenario: Scenario, campaign: pd.DataFrame, pool: pd.DataFrame, mocks: int, seed: int = 0
) -> pd.DataFrame:
    """One row per mock and statistic: the truth, its rank, and the posterior's summary."""
    rng, source, rows = np.random.default_rng(seed), Trials.of(pool), []
    smooth = source.groups["family"][~source.has_excess].tolist()
    statistics = [name for name in STATISTICS if name != "score" or name in campaign]
    for index in range(mocks):
        r_true = rng.random() if scenario.r_true is None else scenario.r_true
        family = smooth[index % len(smooth)] if scenario.leave_out else None
        known = (
            campaign[campaign["has_excess"] | (campaign["family"] != family)]
            if family
            else campaign
        )
        settings = RateSettings.parse({"seed": index, "effort": 0.1, **scenario.options})
        analysis = Analysis.prepare(known, draw_mock(rng, source, r_true, family), settings)
        for statistic in statistics:
            chosen = replace(analysis, settings=settings.replace({"statistic": statistic}))
            _, evidence, posterior = fit_and_check(chosen)[:3]
            outcome = {
                "rank": np.mean(posterior.samples < r_true),
                "warned": goodness_of_fit(evidence, posterior) < SIGNIFICANT,
                "matched": analysis.mismatch is not None,
            }
            labels = {"scenario": scenario.name, "statistic": statistic, "family": family}
            rows.append({**labels, "truth": r_true, **outcome, **posterior.summary})
    return pd.DataFrame(rows)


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


def normal_looking(pool: pd.DataFrame) -> pd.DataFrame:
    """The models whose median M, x1 and c lie within the central 99% of the SALT population's."""
    analysed, columns = pool[is_analysed(pool)], list(MATCHED_COLUMNS)
    low, high = (
        analysed.loc[analysed["family"] == "salt", columns].quantile([0.005, 0.995]).to_numpy()
    )
    typical = analysed.groupby("model", observed=True)[columns].median()
    return pool[pool["model"].isin(typical.index[((typical > low) & (typical < high)).all(axis=1)])]


def make_tables(work: Path, preset: str, n: int, jobs: int, fresh: bool) -> dict[str, pd.DataFrame]:
    """The campaign and the pools, without the two detectors that no statistic here uses."""
    methods = [m for m in load_config(preset).detector.methods if m not in ("dd", "ci")]
    plans = {
        "campaign": (n, 0),
        "pool": (n, 0),
        "shallower": (n // 3, -0.3),
        "deeper": (n // 3, 0.3),
    }
    tables = {}
    for seed, (name, (size, shift)) in enumerate(plans.items(), start=101):
        changes = {
            "n": size,
            "seed": seed,
            "survey.depth_shift": shift,
            "detector.methods": methods,
        }
        campaign = run(load_config(preset, changes), work / name, jobs, overwrite=fresh)
        tables[name] = read_injections(campaign).table
    return tables | {"normal": normal_looking(tables["pool"])}


def save_ranks(rows: pd.DataFrame, path: Path) -> None:
    """Histograms of the truth's rank, over the band that holds 95% of uniform ones."""
    groups = rows.groupby("statistic")["rank"]
    figure, panels = new_figure(1, len(groups), size=(9, 2.6), sharey=True)
    for panel, (statistic, ranks) in zip(panels, groups, strict=True):
        mean, spread = len(ranks) / 10, 1.96 * np.sqrt(len(ranks) * 0.09)
        panel.axhspan(mean - spread, mean + spread, color="0.9")
        panel.hist(ranks, 10, (0, 1), histtype="step", lw=2)
        panel.set(title=statistic, xlabel="Rank of the true $R_x$", xlim=(0, 1))
    panels[0].set_ylabel("Mock samples")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def print_table(table: pd.DataFrame, show: Callable[[float], str] = "{:.3f}".format) -> None:
    """As Markdown."""
    table = table.reset_index()
    cells = [[show(v) if isinstance(v, float) else v for v in row] for row in table.to_numpy()]
    for row in (table.columns, ["---"] * table.shape[1], *cells):
        print(f"| {' | '.join(row)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("work", type=Path, help="folder for the campaign and the pools")
    parser.add_argument("--config", default="ztf", help="preset or TOML file")
    parser.add_argument("--n", type=int, default=60_000, help="injections in the campaign")
    parser.add_argument("--mocks", type=int, default=300, help="mock samples per scenario")
    parser.add_argument("--jobs", type=int, default=2, help="worker processes")
    parser.add_argument("--fresh", action="store_true", help="inject again")
    parser.add_argument("--figure", type=Path, help="where to save the histograms of ranks")
    options = parser.parse_args()
    warnings.simplefilter("ignore", EexsimWarning)

    tables = make_tables(options.work, options.config, options.n, options.jobs, options.fresh)
    attempt = joblib.delayed(try_scenario)
    tasks = (
        attempt(scenario, tables["campaign"], tables[scenario.pool], options.mocks, seed)
        for seed, scenario in enumerate(SCENARIOS)
    )
    rows = pd.concat(joblib.Parallel(options.jobs)(tasks))
    rows.to_csv(options.work / "mocks.csv", index=False)

    from_prior = rows[rows["scenario"] == FROM_PRIOR]
    uniformity = from_prior.groupby("statistic")["rank"].agg(lambda r: kstest(r, "uniform").pvalue)
    print_table(uniformity.to_frame("Kolmogorov-Smirnov p of uniform ranks"), "{:.2f}".format)
    print_table(rows.groupby(["scenario", "statistic"], sort=False).apply(summarise))
    print_table(
        rows.groupby(["family", "statistic"]).apply(summarise)[["in 95%", "bias", "no fit"]]
    )
    if options.figure:
        save_ranks(from_prior, options.figure)


if __name__ == "__main__":
    main()
