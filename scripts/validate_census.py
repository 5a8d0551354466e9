"""The census on mocks and real samples: the tables of docs/validation/census.md.

    python scripts/validate_census.py families | broken | coverage | real | speed [--jobs J]

Each mock's result is added to --log as it ends, so an interrupted run carries on where it stopped.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import resource
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from census_mocks import EXCESS_SHAPES, SMOOTH_FAMILIES, Recipe, make_mock
from markdown_tables import print_table

from eexsim import api
from eexsim.analyses.census.settings import THRESHOLDS
from eexsim.analyses.census.wording import percent, span
from eexsim.data.locations import data_dir
from eexsim.workers import stream_from_workers

QUICKER = {"injections": 400}
REAL = ("ztf-dr1", "ztf-91bg", "atlas-bright", "sdss2", "des3yr", "tess")


def recipes(part: str, n_mocks: int) -> list[Recipe]:
    """The mocks of one part."""
    if part == "families":
        smooth = [Recipe(smooth=name, seed=k) for k, name in enumerate(SMOOTH_FAMILIES)]
        pairs = zip(
            (*SMOOTH_FAMILIES, "hsiao"),
            ("flash", "shell", "clump", "sine", "companion"),
            strict=True,
        )
        return smooth + [
            Recipe(smooth=name, shape=shape, fraction=0.3, seed=10 + k)
            for k, (name, shape) in enumerate(pairs)
        ]
    if part == "broken":
        return [
            Recipe(fault=fault, fraction=fraction, seed=20 + k)
            for k, fault in enumerate(("drift", "errors", "impostors"))
            for fraction in (0.0, 0.3)
        ]
    mixed = []
    for seed in range(100, 100 + n_mocks):
        rng = np.random.default_rng(seed)
        mixed.append(
            Recipe(
                n=int(rng.choice([30, 60, 120, 250, 400], p=[0.25, 0.3, 0.25, 0.12, 0.08])),
                smooth=SMOOTH_FAMILIES[seed % 4],
                shape=EXCESS_SHAPES[seed % 5],
                fraction=float(rng.choice([0.0, 0.05, 0.15, 0.3, 0.5])),
                heights=[(0.08, 0.16), (0.02, 0.3), (0.03, 0.08), (0.15, 0.4)][rng.integers(4)],
                noise=str(rng.choice(["ztf", "atlas"], p=[0.8, 0.2])),
                z_max=float(rng.choice([0.04, 0.055, 0.08])),
                early_nights=int(rng.integers(3)),
                seed=seed,
            )
        )
    return mixed


def run_mock(recipe: Recipe) -> dict:
    """The census of one mock, beside its truth."""
    photometry, catalog = make_mock(recipe)
    with warnings.catch_warnings(action="ignore", category=api.EexsimWarning):
        known = catalog[["name", "z", "mwebv"]]
        result = api.census(photometry, catalog=known, jobs=1, settings=QUICKER, progress=False)
    heights = catalog["true_height"].dropna()
    return {
        "recipe": repr(recipe),
        **dataclasses.asdict(recipe),
        "truth": {f"{h:g}": float((heights > h).mean()) for h in THRESHOLDS},
        "r_x": result.r_x_above,
        "failed": [check.name for check in result.checks if not check.passed],
    }


def run_mocks(wanted: list[Recipe], log: Path, jobs: int) -> list[dict]:
    """Those that `log` lacks are run and added."""
    lines = log.read_text().splitlines() if log.exists() else []
    done = {row["recipe"]: row for row in map(json.loads, lines)}
    for row in stream_from_workers(run_mock, [r for r in wanted if repr(r) not in done], jobs):
        done[row["recipe"]] = row
        with log.open("a") as file:
            print(json.dumps(row), file=file)
    return [done[repr(recipe)] for recipe in wanted]


def mock_table(rows: list[dict]) -> pd.DataFrame:
    """A row for each mock."""
    return pd.DataFrame(
        {
            "smooth rise": row["smooth"],
            "excess": row["shape"] if row["fraction"] else "none",
            "fault": row["fault"],
            "true R_x above 5%": percent(row["truth"]["0.05"]),
            "median": percent(row["r_x"]["0.05"]["median"]),
            "68% interval": span(row["r_x"]["0.05"], 68),
            "95% limit": percent(row["r_x"]["0.05"]["upper95"]),
            "95% interval above 2%": span(row["r_x"]["0.02"], 95),
            "failed checks": ", ".join(row["failed"]),
        }
        for row in rows
    )


def coverage_table(rows: list[dict]) -> pd.DataFrame:
    """How often the intervals hold the truth, whether or not the checks passed."""
    table = []
    for key in rows[0]["truth"]:
        found = pd.DataFrame([row["r_x"][key] | {"truth": row["truth"][key]} for row in rows])
        held = {n: found["truth"].between(found[f"lo{n}"], found[f"hi{n}"]) for n in (68, 95)}
        table.append(
            {
                "height above": key,
                "mocks": len(found),
                "68% holds": held[68].sum(),
                "95% holds": held[95].sum(),
                "constrained": found["constrained"].sum(),
                "95% holds, of those": held[95][found["constrained"]].sum(),
            }
        )
    return pd.DataFrame(table)


def real_table(jobs: int, out: Path) -> pd.DataFrame:
    """Each real sample, and those from the ground together. The reports are left in `out`."""
    rows = []
    for name, folders in {**{name: [name] for name in REAL}, "together": REAL[:-1]}.items():
        paths = [data_dir() / folder for folder in folders]
        result = api.census(paths, out / name, jobs=jobs, overwrite=True)
        rows.append({"sample": name, "used": f"{result.n_used} of {len(result.supernovae)}"})
        for key, row in result.r_x_above.items():
            loose = "" if row["constrained"] else ", not constrained"
            rows[-1][f"above {key}"] = f"{percent(row['median'])} ({span(row, 95)}){loose}"
        rows[-1]["failed checks"] = ", ".join(c.name for c in result.checks if not c.passed)
    return pd.DataFrame(rows)


def time_mock(n: int, jobs: int) -> None:
    """From a file per supernova to the report."""
    photometry, catalog = make_mock(Recipe(n=n, fraction=0.1, z_max=0.08, early_nights=0))
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch, "files")
        files.mkdir()
        for name, table in photometry.groupby("name"):
            table.to_csv(files / f"{name}.csv", index=False)
        start, cpu = time.perf_counter(), time.process_time()
        result = api.census(files, Path(scratch, "out"), catalog=catalog[["name", "z"]], jobs=jobs)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    print(f"{result.n_used} of {n}: {wall:.0f} s, {cpu:.0f} CPU s, {memory:.2f} GB\n{result}")


def main() -> None:
    """Run one part."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["families", "broken", "coverage", "real", "speed"])
    parser.add_argument(
        "--n", type=int, help="Mocks for coverage (100); supernovae for speed (645)."
    )
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--log", type=Path, default=Path("build/census-mocks.jsonl"))
    options = parser.parse_args()
    options.log.parent.mkdir(parents=True, exist_ok=True)
    if options.part == "real":
        print_table(real_table(options.jobs, options.log.parent))
    elif options.part == "speed":
        time_mock(options.n or 645, options.jobs)
    else:
        rows = run_mocks(recipes(options.part, options.n or 100), options.log, options.jobs)
        print_table((coverage_table if options.part == "coverage" else mock_table)(rows))


if __name__ == "__main__":
    main()
