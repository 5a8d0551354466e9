"""How often `rate` and `twins` hold the true R_x of supernovae that no campaign of theirs has.

    python scripts/validate_wide_interval.py WORK_DIR [rate | twins]

The campaign and the searched pools of mock supernovae are kept in WORK_DIR, and used again.
Prints the tables of docs/validation/rates.md.
"""

from __future__ import annotations

import argparse
import itertools
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from foreign_mocks import POPULATIONS, Population, draw_sample, photometry, searched
from markdown_tables import print_table

from eexsim import api
from eexsim.analyses.rate.inputs import is_rate_column, read_injections
from eexsim.core.errors import EexsimWarning
from eexsim.infer import checks
from eexsim.infer.comparison import Comparison
from eexsim.infer.fitting import fit_and_check
from eexsim.infer.settings import RateSettings
from eexsim.infer.wide import Alternatives

FRACTIONS = (0.0, 0.05, 0.2, 0.5)
STATISTICS = ("best", "pattern", "score")
SETTINGS = RateSettings(effort=0.2, z_min=0, z_max=0.06)
SMOOTH_POOL, EXCESS_POOL = 5000, 2000  # injections before the cuts


def judge(campaign: pd.DataFrame, sample: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """What `rate` says by each statistic, without the time that its other tables take."""
    prepared = Comparison.prepare(campaign, sample, SETTINGS)
    alternatives = Alternatives.to(prepared, campaign)
    for statistic in STATISTICS:
        comparison = replace(prepared, settings=SETTINGS.replace({"statistic": statistic}))
        outcome, evidence, posterior, _ = fit_and_check(comparison)
        wide = alternatives.interval(outcome, posterior)
        p_value = checks.goodness_of_fit(evidence, posterior)
        yield posterior.summary | {
            "statistic": statistic,
            "wide_lo95": wide.lo95,
            "wide_hi95": wide.hi95,
            "quotable": not checks.caveat(posterior, p_value, SETTINGS),
            "matched": comparison.mismatch is not None,
        }


def try_population(
    population: Population,
    injections: pd.DataFrame,
    pools: tuple[pd.DataFrame, pd.DataFrame],
    sizes: list[int],
    rng: np.random.Generator,
) -> Iterator[dict[str, Any]]:
    """A row for each fraction, size and statistic."""
    words = {"rise": population.rise, "excess": population.excess, "noise": population.noise}
    for truth, size in itertools.product(FRACTIONS, sizes):
        sample = draw_sample(rng, pools, truth, size, repeats="twin_of" not in injections)
        for row in judge(injections, sample):
            yield words | {"truth": truth, "size": size} | row


def with_campaign(populations: tuple[Population, ...], work: Path, mocks: int) -> pd.DataFrame:
    """Half of the mocks have 150 analysed supernovae, and half 645."""
    config = api.load_config("ztf", {"n": 50_000, "seed": 1})
    campaign = read_injections(api.run(config, work / "campaign", jobs=1)).table
    rng, rows = np.random.default_rng(0), []
    for each in populations:
        smooth = searched(each.smooth_pool, SMOOTH_POOL, work)
        pools = smooth, searched(each.excess_pool, EXCESS_POOL, work)
        rows += try_population(each, campaign, pools, [150, 645] * (mocks // 2), rng)
    return pd.DataFrame(rows)


def with_twins(populations: tuple[Population, ...], mocks: int) -> pd.DataFrame:
    """Mocks of 150, from a few hundred supernovae that are twinned once."""
    rng, rows = np.random.default_rng(0), []
    for each in populations:
        parts = [photometry(each.smooth_pool, 900), photometry(each.excess_pool, 450)]
        table, catalog = (
            pd.concat(t.assign(name=kind + t["name"]) for kind, t in zip("sx", both, strict=True))
            for both in zip(*parts, strict=True)
        )
        config = api.load_config("ztf", {"n": 30_000})
        found = api.twins(table, catalog=catalog, config=config, jobs=1, effort=0.01)
        smooth = found.detections["name"].str.startswith("s")
        pools = found.detections[smooth], found.detections[~smooth]
        twins = found.table[["twin_of", *filter(is_rate_column, found.table)]]
        rows += try_population(each, twins, pools, [150] * mocks, rng)
    return pd.DataFrame(rows)


def summarise(rows: pd.DataFrame) -> pd.Series:
    """In per cent. A central interval never reaches 0, so the narrow one is not tried on it."""
    truth = rows["truth"]
    wide = truth.between(rows["wide_lo95"], rows["wide_hi95"])
    narrow = truth.between(rows["lo95"], rows["hi95"])[truth > 0]
    shares = {
        "narrow holds": narrow.mean(),
        "wide holds": wide.mean(),
        "quotable": rows["quotable"].mean(),
        "wide holds, of those": wide[rows["quotable"]].mean(),
        "narrow width": (rows["hi95"] - rows["lo95"]).median(),
        "wide width": (rows["wide_hi95"] - rows["wide_lo95"]).median(),
        "wide from": rows["wide_lo95"].median(),
        "wide to": rows["wide_hi95"].median(),
        "matched": rows["matched"].mean(),
    }
    return pd.Series({"mocks": len(rows)} | {k: f"{100 * v:.0f}" for k, v in shares.items()})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("work", type=Path, help="folder for the campaign and the pools")
    parser.add_argument("part", choices=("rate", "twins"))
    parser.add_argument("--mocks", type=int, default=6, help="for each population and fraction")
    options = parser.parse_args()
    warnings.simplefilter("ignore", EexsimWarning)
    options.work.mkdir(exist_ok=True)

    if options.part == "twins":
        rows = with_twins((POPULATIONS[4], POPULATIONS[7]), options.mocks)
    else:
        rows = with_campaign(POPULATIONS, options.work, options.mocks)
    rows.to_csv(options.work / f"{options.part}.csv", index=False)
    for keys in ([], ["rise", "excess", "noise"], ["size", "truth"]):
        groups = rows.groupby(["statistic", *keys], sort=False)[list(rows)]
        print_table(groups.apply(summarise).reset_index())
        print()


if __name__ == "__main__":
    main()
