"""The census on samples with known excesses, and on real ones: docs/validation/census.md.

    python scripts/validate_census.py PART [--jobs J]

PART is power, broken, tuning, held-out, shocks, atlas, real, seeds or speed. Each mock's result is
added to --log as it ends, so an interrupted run carries on where it stopped.
"""

from __future__ import annotations

import argparse
import dataclasses
import functools
import itertools
import json
import resource
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from census_mocks import REAL_SAMPLES, SMOOTH_MAKERS, Recipe, make_mock, smooth_spectra
from foreign_excesses import DAYS, HELD_OUT, PHYSICAL, SEPARATIONS, TUNING, draw_excess, response
from markdown_tables import print_table
from threadpoolctl import threadpool_limits

from eexsim.analyses.census.families import choose_families
from eexsim.analyses.census.job import census, take_census
from eexsim.analyses.census.result import Census
from eexsim.analyses.census.sample import choose, name_samples
from eexsim.analyses.census.settings import CensusSettings
from eexsim.analyses.census.wording import percent, span
from eexsim.config import load_config
from eexsim.core.errors import EexsimWarning
from eexsim.data.locations import data_dir
from eexsim.models.families.shocks import companion_family
from eexsim.models.family import Family
from eexsim.models.family_folder import read_family
from eexsim.photometry.readers import read_lightcurves
from eexsim.rise.noise_free import folder_family
from eexsim.workers import Workers, stream_from_workers

QUICKER = CensusSettings(injections=200, sweeps=80)
_WITH_OWN_FAMILY = 300  # the size of the mock that is also given a folder of its own bumps
JOINED = ("ztf-dr1", "hsf-dr1", "atlas-bright")
ANSWERS = {"r_x_above": 0.0, "r_x_lasting_above": 1.0}  # and the least duration that each counts


def mixed_recipes(shapes: tuple[str, ...], seeds: range) -> list[Recipe]:
    """Every shape in turn; half on real light curves, and half on mocks of every maker."""
    recipes = []
    for k, seed in enumerate(seeds):
        rng, shape = np.random.default_rng(seed), shapes[k % len(shapes)]
        host = rng.choice(
            [*REAL_SAMPLES, *SMOOTH_MAKERS], p=[0.3, 0.15, 0.1, 0.08, 0.08, 0.12, 0.17]
        )
        heights = [(0.08, 0.16), (0.03, 0.3), (0.04, 0.08), (0.15, 0.4)][rng.integers(4)]
        recipes.append(
            Recipe(
                n=int(rng.choice([200, 305] if host in REAL_SAMPLES else [60, 120, 200])),
                smooth=str(host),
                shape=shape,
                fraction=float(rng.choice([0.05, 0.15, 0.3, 0.5]) * (1 + (shape == "shock"))),
                heights=heights,
                habit=round(rng.random(), 2),
                lead=round(rng.uniform(3.5, 5.5), 2),
                noise="atlas" if host in SMOOTH_MAKERS and rng.random() < 0.15 else "ztf",
                z_max=float(rng.choice([0.04, 0.055, 0.08])),
                early_nights=int(rng.integers(3)),
                seed=seed,
            )
        )
    return recipes


def recipes(part: str, n: int | None) -> list[Recipe]:
    """The mocks of one part."""
    if part == "power":
        smooth = [Recipe(smooth=maker, seed=k) for k, maker in enumerate(SMOOTH_MAKERS)]
        bumps = [
            Recipe(fraction=0.3, seed=10),
            Recipe(_WITH_OWN_FAMILY, "salt3", fraction=0.2, seed=11),
        ]
        cases = [
            ("blue bump", 0.3, 0.5),
            ("flash", 0.3, 0.3),
            ("shock", 0.4, 1.0),
            ("shock", 1.0, 0.0),
        ]
        real = [
            Recipe(305, "ztf-dr1", shape, share, habit=habit, seed=20)
            for shape, share, habit in cases
        ]
        return [
            *smooth,
            *bumps,
            *real,
            Recipe(305, "ztf-dr1", "red bump", 0.3, (0.06, 0.1), seed=20),
        ]
    if part == "broken":
        return [
            Recipe(200, fault=fault, fraction=fraction, seed=30 + k)
            for k, fault in enumerate(("drift", "errors", "impostors"))
            for fraction in (0.0, 0.3)
        ]
    if part == "tuning":
        return mixed_recipes(TUNING, range(200, 200 + (n or 52)))
    if part == "shocks":
        return mixed_recipes(("shock",), range(3000, 3000 + (n or 20)))
    if part == "atlas":
        shapes = ("shock", "blue bump", "red bump", "shock", "long tail", "plateau", "polin")
        return [
            dataclasses.replace(own, n=min(own.n, 120), smooth=maker, noise="atlas", z_max=0.04)
            for own, maker in zip(
                mixed_recipes(shapes, range(5000, 5000 + (n or 20))), itertools.cycle(SMOOTH_MAKERS)
            )
        ]
    return mixed_recipes((*HELD_OUT, *PHYSICAL), range(1000, 1000 + (n or 48)))


def own_family(recipe: Recipe) -> Family:
    """A user's folder of whole supernovae, drawn as the mock's are, without counterparts."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "own")
        folder.mkdir()
        for k, height in enumerate(np.geomspace(*recipe.heights, 8)):
            smooth = smooth_spectra(recipe.smooth, rng)
            tenth = DAYS[np.argmax(smooth @ response("ztfg") > 0.1)]
            extra, table = draw_excess(recipe.shape, height, recipe.habit, rng), {"time": DAYS[1:]}
            for band in ("sdssg", "sdssr", "sdssi"):
                flux = np.interp(DAYS + tenth - recipe.lead, DAYS, smooth @ response(band))
                table[band] = -19.2 - 2.5 * np.log10((flux + extra @ response(band))[1:].clip(1e-5))
            pd.DataFrame(table).to_csv(folder / f"model_{'abcdefgh'[k]}.csv", index=False)
        return folder_family(read_family(folder))


def run_mock(recipe: Recipe, all_families: bool) -> dict:
    """The census of one mock, beside the truth of the supernovae that it used.

    R_x does not depend on the families, so most runs have only the companions.
    """
    with warnings.catch_warnings(action="ignore", category=EexsimWarning):
        photometry, catalog = make_mock(recipe)
        curves, config = (
            read_lightcurves(photometry, catalog[["name", "z", "mwebv"]]),
            load_config(),
        )
    families = [companion_family()] * (recipe.shape == "shock")
    if all_families:
        families = choose_families("auto", config.population).families
    if recipe.shape == "blue bump" and recipe.n == _WITH_OWN_FAMILY:
        families.append(own_family(recipe))
    sample = choose(curves, name_samples(curves, curves), None, config)
    with threadpool_limits(1):
        result = take_census(sample, families, "", QUICKER, config, Workers(1), lambda _: None)
    used = result.supernovae.query("status == 'used'")["name"]
    truth = catalog[catalog["name"].isin(used)].dropna(subset="true_height")
    row = {"recipe": repr(recipe), **dataclasses.asdict(recipe), "used": len(used), "answers": []}
    for answer, least in ANSWERS.items():
        for key, found in getattr(result, answer).items():
            counted = (truth["true_height"] > float(key)) & (truth["true_duration"] >= least)
            row["answers"].append(found | {"answer": answer, "above": key, "truth": counted.mean()})
    return row | {
        "true_share": truth["has_excess"].mean(),
        "shares": json.loads(result.shares.to_json(orient="records")),
        "failed": [check.name for check in result.checks if not check.passed],
    }


def run_mocks(wanted: list[Recipe], log: Path, jobs: int, all_families: bool) -> list[dict]:
    """Those that `log` lacks are run and added."""
    lines = log.read_text().splitlines() if log.exists() else []
    done = {row["recipe"]: row for row in map(json.loads, lines)}
    run = functools.partial(run_mock, all_families=all_families)
    for row in stream_from_workers(run, [r for r in wanted if repr(r) not in done], jobs):
        done[row["recipe"]] = row
        with log.open("a") as file:
            print(json.dumps(row), file=file)
    return [done[repr(recipe)] for recipe in wanted]


def _in_words(found: dict) -> str:
    words = f"{percent(found['median'])} ({span(found, 68)}; 95%: {span(found, 95)})"
    return f"{words}, under {percent(found['upper95'])}" + ", loose" * (not found["constrained"])


def mock_table(rows: list[dict]) -> pd.DataFrame:
    """A row for each mock, with both answers above 5%."""
    table = []
    for row in rows:
        excess = f"{row['shape']} in {row['true_share']:.0%}" if row["fraction"] else "none"
        table.append({"smooth rise": row["smooth"], "excess": excess, "fault": row["fault"]})
        for found in (found for found in row["answers"] if found["above"] == "0.05"):
            table[-1][found["answer"]] = f"true {percent(found['truth'])}: {_in_words(found)}"
        detected = {share["family"] for share in row["shares"] if share["detected"]}
        table[-1] |= {"detected": ", ".join(sorted(detected)), "failed": ", ".join(row["failed"])}
    return pd.DataFrame(table)


def coverage_table(rows: list[dict], by: list[str]) -> pd.DataFrame:
    """How often the intervals that may be quoted hold the truth."""
    found = pd.json_normalize(rows, "answers", ["shape", "smooth", "failed"])
    found["quoted"] = found["constrained"] & (found["failed"].str.len() == 0)
    for level in (68, 95):
        held = found["truth"].between(found[f"lo{level}"], found[f"hi{level}"])
        found[f"{level}% holds"] = held & found["quoted"]
    groups = found.groupby(by, sort=False)
    return (
        groups[["quoted", "68% holds", "95% holds"]].sum().assign(all=groups.size()).reset_index()
    )


def companion_table(rows: list[dict]) -> pd.DataFrame:
    """For each mock with shocks, the true share beside the interval at their separation."""
    table = []
    for row in (row for row in rows if row["shape"] == "shock"):
        separation = SEPARATIONS[min(int(3 * row["habit"]), 2)]
        found = next(share for share in row["shares"] if share["value"] == separation)
        table.append({key: row[key] for key in ("used", "smooth", "noise", "true_share")})
        table[-1] |= {key: found[key] for key in ("value", "share_lo95", "share_hi95")}
    return pd.DataFrame(table)


def _limits(result: Census) -> pd.Series:
    r_x = [found["upper95"] for answer in ANSWERS for found in getattr(result, answer).values()]
    return pd.Series([*r_x, *result.shares["share_upper95"], *result.exclusion["share_upper95"]])


def real_table(jobs: int, out: Path) -> pd.DataFrame:
    """ZTF's first release, and three sets together. The reports are left in `out`."""
    rows = []
    for name, folders in {"ztf-dr1": JOINED[:1], "joined": JOINED}.items():
        result = census(
            [data_dir() / own for own in folders], out / name, jobs=jobs, overwrite=True
        )
        rows.append({"sample": name, "used": f"{result.n_used} of {len(result.supernovae)}"})
        for answer in ANSWERS:
            for key in ("0.05", "0.1"):
                rows[-1][f"{answer} {key}"] = _in_words(getattr(result, answer)[key])
        giants = result.by_parameter.query("family == 'companion'").iloc[-1]
        rows[-1]["red giants"] = percent(giants["share_upper95"])
        rows[-1]["failed checks"] = ", ".join(c.name for c in result.checks if not c.passed)
    return pd.DataFrame(rows)


def compare_seeds(jobs: int) -> None:
    """Every limit under two seeds, for ztf-dr1 as it is and with bumps."""
    photometry, catalog = make_mock(Recipe(305, "ztf-dr1", fraction=0.3, seed=20))
    for sources, known in (("ztf-dr1", None), (photometry, catalog[["name", "z"]])):
        one, other = (_limits(census(sources, catalog=known, seed=s, jobs=jobs)) for s in (0, 1))
        apart = (one - other).abs()
        print(f"{len(one)} limits differ by at most {apart.max():.2%}, which is", end=" ")
        print(f"{(apart / np.maximum(0.015, 0.1 * one)).max():.2f} of the tolerance")


def time_mock(n: int, jobs: int) -> None:
    """From a file per supernova to the report."""
    photometry, catalog = make_mock(Recipe(n=n, fraction=0.1, z_max=0.08, early_nights=0))
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch, "files")
        files.mkdir()
        for name, table in photometry.groupby("name"):
            table.to_csv(files / f"{name}.csv", index=False)
        del photometry, table
        start, cpu = time.perf_counter(), time.process_time()
        result = census(files, Path(scratch, "out"), catalog=catalog[["name", "z"]], jobs=jobs)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    print(f"{result.n_used} of {n}: {wall:.0f} s, {cpu:.0f} CPU s, {memory:.2f} GB\n{result}")


def main() -> None:
    """Run one part."""
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["power", "broken", "tuning", "held-out", "shocks", "atlas", "real", "seeds", "speed"]
    parser.add_argument("part", choices=parts)
    parser.add_argument("--n", type=int, help="The number of mocks; for speed, of supernovae.")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--log", type=Path, default=Path("build/census-mocks.jsonl"))
    options = parser.parse_args()
    options.log.parent.mkdir(parents=True, exist_ok=True)
    if options.part == "real":
        print_table(real_table(options.jobs, options.log.parent))
    elif options.part == "seeds":
        compare_seeds(options.jobs)
    elif options.part == "speed":
        time_mock(options.n or 3628, options.jobs)
    else:
        rows = run_mocks(
            recipes(options.part, options.n), options.log, options.jobs, options.part == "power"
        )
        if options.part in ("power", "broken"):
            print_table(mock_table(rows))
        else:
            for by in (["answer", "above"], ["shape"], ["smooth"]):
                print_table(coverage_table(rows, by))
            print_table(companion_table(rows))


if __name__ == "__main__":
    main()
