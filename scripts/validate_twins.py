"""The mock samples of docs/validation/rates.md: python scripts/validate_twins.py [CONFIG].

Simulated supernovae play the real ones. Only their light curves reach the twins.
"""

from __future__ import annotations

import sys

import numpy as np
import pandas as pd

from eexsim.analyses.twins.injections import can_be_twinned, detect_twins, make_twin_simulator
from eexsim.analyses.twins.rates import infer_rate_from_twins
from eexsim.campaign.engine import Engine, Task
from eexsim.config import load_config
from eexsim.infer.settings import RateSettings

POOL, TWINS = 8000, 40_000  # supernovae injected into the log, and twins of those that qualify
SAMPLE, MOCKS = 645, 15


def flag_rates(table: pd.DataFrame) -> pd.Series:
    """By class: the share of the covered that is analysed, and of those with `flag_best`."""
    table = table[can_be_twinned(table)]
    shares = table.assign(analysed=table["status"] == "analysed").groupby("has_excess")
    flags = shares["flag_best"]
    error = (flags.var() / flags.count()) ** 0.5
    return pd.concat({"analysed": shares["analysed"].mean(), "flagged": flags.mean(), "+-": error})


def main() -> None:
    config = load_config((*sys.argv[1:], "ztf")[0], {"n": TWINS, "block_size": POOL})
    config = config.replace({"detector.methods": ["salt", "pl", "mpl", "nd"]})
    engine = Engine(config)
    injections = engine.inject(Task(0, POOL))
    pool = engine.run(Task(0, POOL), injections).table
    chosen = can_be_twinned(pool)
    simulator = make_twin_simulator(config, injections.lightcurves, pool, chosen)
    twins = detect_twins(config.replace({"block_size": 2000}), simulator, jobs=1)
    of_excess = twins["twin_of"].isin(pool["name"][pool["has_excess"]])
    columns = {
        "originals": flag_rates(pool),
        "twins": flag_rates(twins),
        "twins of smooth": flag_rates(twins[~of_excess]),
        "twins of excess": flag_rates(twins[of_excess]),
    }
    print(f"{chosen.sum()} originals\n{pd.DataFrame(columns).astype(float).round(4)}", flush=True)

    rng, analysed, rows = np.random.default_rng(0), pool[pool["status"] == "analysed"], []
    settings = RateSettings.parse({})
    for r_x in np.repeat([0.05, 0.2, 0.5], MOCKS):
        keep = np.where(analysed["has_excess"], r_x, 1 - r_x) / max(r_x, 1 - r_x)
        mock = analysed[rng.random(len(analysed)) < keep].sample(SAMPLE, random_state=rng)
        found = infer_rate_from_twins(twins, mock, settings, with_variants=False).r_x
        inside = [found[f"lo{level}"] <= r_x <= found[f"hi{level}"] for level in (68, 95)]
        rows.append((r_x, found["median"], found["hi68"] - found["lo68"], *inside))
    table = pd.DataFrame(rows, columns=["true", "median", "width68", "covered68", "covered95"])
    print(f"\nMeans over {MOCKS} mocks of {SAMPLE}\n{table.groupby('true').mean().round(3)}")


if __name__ == "__main__":
    main()
