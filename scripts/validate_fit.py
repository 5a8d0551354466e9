"""The error rates of `fit` on mocks with real baselines, and its results on real supernovae.

    python scripts/validate_fit.py PART [--n N] [--held-out]

The parts make the tables of docs/validation/fit.md.
"""

from __future__ import annotations

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import emcee
import numpy as np
import pandas as pd
from census_mocks import SMOOTH_MAKERS, Recipe, make_mock
from foreign_excesses import HELD_OUT, PHYSICAL, TUNING, separation_of
from markdown_tables import print_table

from eexsim import api
from eexsim.analyses.fit.causes import flashes
from eexsim.analyses.fit.causes.compare import PARTICLES, fit_flash
from eexsim.analyses.fit.causes.discrepancy import WithDiscrepancy
from eexsim.analyses.fit.evidence import FORMS, log_bayes_factor, lone_window, search
from eexsim.analyses.fit.flash import FlashFit
from eexsim.analyses.fit.priors import Priors
from eexsim.analyses.fit.single import FitTask, Judgement, fit_one, judge, prepare_alone
from eexsim.analyses.fit.supernova import WAVELENGTHS
from eexsim.analyses.fit.trials import TrialFitter
from eexsim.analyses.fit.wording import interval
from eexsim.core.cosmology import Cosmology
from eexsim.data.locations import data_dir
from eexsim.models.families.tabulated import grid_families
from eexsim.models.family import AGES
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import LightCurves
from eexsim.rise.visits import collect_visits

FAMOUS = {
    "2017cbv": ("famous/2017cbv/SN2017cbv.txt", 0.0041),
    "2019yvq": ("famous/2019yvq", 0.009),
    "2018oh": ("kepler-tess/2018oh.csv", 0.011),
    "2018agk": ("kepler-tess/2018agk.csv", 0.026),
    "2011fe": ("famous/snana/2011fe.dat", None),
    "KSN 2011c": ("famous/kepler/KSN2011c_raw.dat", 0.144),
}
VERDICTS = ["excess", "smooth", "undecided"]
_HOW = (api.FitSettings(grid="turtls", models=False), 5.0, Cosmology())


def _mocks(recipe: Recipe, late: bool = False) -> Iterator[tuple[FitTask, pd.Series]]:
    """A `late` one has no data until 1 to 5 d after its explosion."""
    photometry, catalog = make_mock(recipe)
    catalog, rng = catalog.set_index("name"), np.random.default_rng(recipe.seed)
    if late:
        start = catalog["true_explosion"] + rng.uniform(1, 5, len(catalog))
        photometry = photometry[photometry["mjd"] > photometry["name"].map(start)]
    options = api.ReadOptions(keep_duplicates=True)
    curves = api.read_lightcurves(photometry, catalog[["z"]].reset_index(), options=options)
    for name, visits in zip(curves.meta["name"], collect_visits(curves, WAVELENGTHS), strict=True):
        if visits:
            yield FitTask(name, visits, Priors(0.0)), catalog.loc[name]


def _outcome(found: Judgement | None, truth: pd.Series) -> dict[str, bool]:
    verdict = found.verdict if found else "undecided"
    outcome = {name: verdict == name for name in VERDICTS} | {"above": False, "excluded": False}
    if found and found.exclusion and verdict == "smooth":
        height, durations, ages = found.exclusion.limit
        outcome["above"] = truth["true_height"] > height
        inside = durations[0] <= truth["true_duration"] <= durations[1]
        outcome["excluded"] = (
            outcome["above"] and inside and ages[0] <= truth["true_top"] <= ages[1]
        )
    return outcome


def _smooth_mocks(
    options: argparse.Namespace,
) -> Iterator[tuple[dict[str, str], FitTask, pd.Series]]:
    kinds = {"z < 0.03": (0.03, 3), "z < 0.08": (0.08, 2), "late start": (0.04, 2)}
    for k, (kind, (z_max, nights)) in enumerate(kinds.items()):
        for j, maker in enumerate((*SMOOTH_MAKERS, "standart-plain")):
            seed = 10 * k + j + 1000 * options.held_out
            recipe = Recipe(options.n, maker, z_max=z_max, early_nights=nights, seed=seed)
            for task, truth in _mocks(recipe, kind == "late start"):
                yield {"mocks": kind, "rise": maker}, task, truth


def alarms(options: argparse.Namespace) -> None:
    """False excesses among smooth mocks. Only those with a Bayes factor near 10 need a verdict."""
    rows = []
    for kind, task, truth in _smooth_mocks(options):
        prepared = prepare_alone(task.visits, 5.0)
        tables = (search([lone_window(prepared)], form, 5.0) for form in FORMS) if prepared else ()
        likely = prepared and all(log_bayes_factor(table)[0] > 1.5 for table in tables)
        rows.append(kind | _outcome(judge(task, *_HOW) if likely else None, truth))
    counts = pd.DataFrame(rows).groupby("rise", sort=False)["excess"]
    print_table(counts.agg(mocks="size", excess="sum").reset_index())


def limits(options: argparse.Namespace) -> None:
    """Excesses of 2 to 12% that are called smooth, though `above` the limit or `excluded` by it."""
    rows, rng = [], np.random.default_rng(int(options.held_out))
    for shape in HELD_OUT if options.held_out else TUNING:
        for k, maker in enumerate(2 * SMOOTH_MAKERS):
            habit, lead, seed = rng.random(), rng.uniform(3.8, 5.2), int(rng.integers(2**31))
            recipe = Recipe(
                options.n, maker, shape, 1.0, (0.02, 0.12), habit, lead, z_max=0.04, seed=seed
            )
            for task, truth in _mocks(recipe, late := k % 2 == 1):
                outcome = _outcome(judge(task, *_HOW), truth)
                rows.append({"shape": shape, "start": "late" if late else "early"} | outcome)
    table = pd.DataFrame(rows)
    for key, other in (("shape", "start"), ("start", "shape")):
        print_table(table.drop(columns=other).groupby(key, sort=False).sum().reset_index())


def intervals(options: argparse.Namespace) -> None:
    """How often 68% intervals hold the truth, for excesses of 8 to 16% and for companions."""
    rows, rng = [], np.random.default_rng(2)
    shapes = [shape for shape in TUNING if shape not in PHYSICAL]
    for shape in (*shapes, *["shock"] * len(shapes)):
        for maker in SMOOTH_MAKERS:
            habit, seed = rng.random(), int(rng.integers(2**31))
            recipe = Recipe(
                options.n, maker, shape, 1.0, habit=habit, z_max=0.04, early_nights=3, seed=seed
            )
            for task, truth in _mocks(recipe):
                if (own := fit_one(task, *_HOW)) is None or own.verdict != "excess":
                    continue
                draws, known = own.draws, {x: truth[f"true_{x}"] for x in ("height", "duration")}
                if shape == "shock":
                    covered = np.ones(len(task.visits.bands), bool)
                    companion = fit_flash("", flashes.Companion(own.best), own.best, rng, covered)
                    draws = draws.join(companion.draws, how="inner")
                    known |= {
                        "separation": separation_of(habit),
                        "t_explosion": truth["true_explosion"],
                    }
                for name, value in known.items():
                    ratio = np.nan if name == "t_explosion" else draws[name].median() / value
                    rows.append((shape, name, (draws[name] < value).mean(), ratio))
    ranks = pd.DataFrame(rows, columns=["shape", "quantity", "rank", "ratio"])
    summary = {
        "fits": ("rank", "size"),
        "held by 68%": ("rank", lambda x: x.between(0.15866, 0.84134).sum()),
        "held by 95%": ("rank", lambda x: x.between(0.025, 0.975).sum()),
        "median over the truth": ("ratio", "median"),
    }
    print_table(ranks.groupby(["quantity", "shape"]).agg(**summary).round(2).reset_index())


def emulator(options: argparse.Namespace) -> None:
    """The largest error of a left-out model's extra g light in its first 5 d, over its top."""
    rows = []
    for family in grid_families("turtls"):
        models, errors = flashes.grid_models(family, "turtls"), []
        light = family.band_light(get_band("ztfg"), 0.0)[:, AGES <= 5]
        for k in models.index:
            rest = models.index != k
            found = flashes.emulate(models[rest], light[rest]).at(models.iloc[[k]])
            errors.append(np.abs(found[0].clip(0) ** 2 - light[k]).max() / light[k].max())
        rows.append(
            (family.name, len(models), *(f"{x:.0%}" for x in np.quantile(errors, [0.5, 0.9])))
        )
    print_table(pd.DataFrame(rows, columns=["family", "models", "median", "90th percentile"]))


def _fit_famous(name: str, models: bool) -> api.Fits:
    path, z = FAMOUS[name]
    config = api.load_config("ztf", {"input.band": "kepler"} if "kepler" in path else {})
    return api.fit(data_dir() / path, z=z, config=config, models=models)


def against_emcee(options: argparse.Namespace) -> None:
    """SN 2017cbv's companion, by our sampler and by emcee on the same likelihood."""
    best, rng = _fit_famous("2017cbv", False).supernovae[0].best, np.random.default_rng(0)
    fit = FlashFit(WithDiscrepancy(flashes.Companion(best), best), TrialFitter(best))
    start = time.process_time()
    ours, middle = fit.parameters(fit.sample(PARTICLES, rng).points), time.process_time()
    sampler = emcee.EnsembleSampler(
        32,
        fit.size,
        lambda x: fit.log_likelihood(x) - 0.5 * (x**2).sum(axis=1),
        moves=emcee.moves.DEMove(),
        vectorize=True,
    )
    sampler.random_state = np.random.RandomState(0).get_state()
    sampler.run_mcmc(rng.normal(0, 0.3, (32, fit.size)), 3000)
    theirs = fit.parameters(sampler.get_chain(discard=800, flat=True))
    length = 2200 / sampler.get_autocorr_time(discard=800, tol=0).max()
    print(f"CPU seconds: {middle - start:.1f}, and {time.process_time() - middle:.0f} for emcee")
    print(f"Its chain is {length:.0f} autocorrelation times long")
    print_table(
        pd.DataFrame(
            {"parameter": name, "eexsim": interval(ours[name]), "emcee": interval(theirs[name])}
            for name in ours
        )
    )


def famous(options: argparse.Namespace) -> None:
    """With the physical models, and the time that each takes."""
    for name in FAMOUS:
        start = time.process_time()
        found = _fit_famous(name, True)
        print(f"\n{name}: {time.process_time() - start:.1f} CPU s\n{found}")


def sousa(options: argparse.Namespace) -> None:
    """Swift's data alone. A supernova without a redshift is taken to have the usual peak."""
    catalog = pd.read_csv(data_dir() / "sousa-early/catalog.csv")
    catalog["distance"] = catalog["name"].map({"SN2011fe": 6.4, "iPTF14atg": 92.0})
    files = sorted((data_dir() / "sousa-early").glob("*.dat"))
    found = api.fit(files, catalog=catalog, z=0.0, models=False, jobs=options.jobs)
    rows = []
    for own in found.supernovae:
        height = interval(own.draws["height"]) if own.verdict == "excess" else ""
        limits = (own.separation_limit(share) / 1e12 for share in (0.5, 0.9))
        cells = [f"{x:.2g}" if np.isfinite(x) else "" for x in (100 * own.limit.height, *limits)]
        height = height or (cells[0] and f"under {cells[0]}")
        rows.append((own.name, own.verdict, height, *cells[1:], ", ".join(own.flags)))
    print_table(pd.DataFrame(rows, columns=["name", "verdict", "height", "50%", "90%", "flags"]))
    if options.out:
        options.out.mkdir(exist_ok=True)
        for own in found.supernovae:
            found.figure(own.name).savefig(options.out / f"{own.name}.png", dpi=60)


def tess(options: argparse.Namespace) -> None:
    """Those that Fausnaugh et al. call high-quality, against their first light."""
    published = pd.read_csv(data_dir() / "tess/catalog.csv", index_col="name")
    curves = api.read_lightcurves(data_dir() / "tess")
    good = curves.meta["name"].map(published["high_quality"]).eq(1) & (curves.n_points > 0)
    chosen = LightCurves.concatenate([curves[name] for name in curves.meta["name"][good]])
    found = api.fit(chosen, jobs=options.jobs)
    print(found, found.table["flags"].str.split().explode().value_counts(), sep="\n")
    late = found.table["t_first"] - found.table["name"].map(published["t_first"])
    print(f"{late.count()} of {len(late)} fitted; first light is within a median")
    print(f"{late.abs().median():.2f} d of theirs, and later by {late.median():.2f} d")


def main() -> None:
    """Run one part."""
    parts = {
        part.__name__: part for part in (alarms, limits, intervals, emulator, famous, sousa, tess)
    }
    parts["emcee"] = against_emcee
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--n", type=int, default=4, help="Mocks of each kind.")
    parser.add_argument(
        "--held-out", action="store_true", help="Shapes and seeds not used in tuning."
    )
    parser.add_argument("--out", type=Path, help="A folder for the figures of sousa.")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", api.EexsimWarning)
    parts[options.part](options)


if __name__ == "__main__":
    main()
