"""The error rates of `fit` on mocks with real baselines, and its results on real supernovae.

    python scripts/validate_fit.py verdicts | intervals | emulator | emcee | famous | tess

These make the tables of docs/validation/fit.md.
"""

from __future__ import annotations

import argparse
import time
import warnings

import emcee
import numpy as np
import pandas as pd
from census_mocks import DAYS, SMOOTH_FAMILIES, Recipe, make_mock, observe, resample, smooth_spectra
from markdown_tables import print_table

from eexsim import api
from eexsim.analyses.fit.causes import flashes
from eexsim.analyses.fit.causes.compare import PARTICLES, fit_flash
from eexsim.analyses.fit.causes.discrepancy import Loosened
from eexsim.analyses.fit.causes.emulator import Emulator
from eexsim.analyses.fit.causes.trials import Trials
from eexsim.analyses.fit.wording import interval
from eexsim.data.locations import data_dir
from eexsim.models.load import load_counterparts
from eexsim.models.shock import shock_seds, viewing_factor
from eexsim.photometry.lightcurves import magnitude_to_flux

FAMOUS = {
    "2017cbv": ("famous/2017cbv/SN2017cbv.txt", 0.0041),
    "2019yvq": ("famous/2019yvq", 0.009),
    "2018oh": ("kepler-tess/2018oh.csv", 0.011),
    "2018agk": ("kepler-tess/2018agk.csv", 0.026),
    "2011fe": ("famous/snana/2011fe.dat", None),
    "KSN 2011c": ("famous/kepler/KSN2011c_raw.dat", 0.144),
}
SHELL = ("shell_mass", "burnt_fraction", "core_mass")


def verdicts(n: int, jobs: int) -> None:
    """Smooth supernovae near and far, and some with an excess."""
    recipes = [
        Recipe(n, name, z_max=z_max, early_nights=nights, seed=seed)
        for seed, name in enumerate(SMOOTH_FAMILIES)
        for z_max, nights in ((0.08, 2), (0.03, 3))
    ]
    recipes += [
        Recipe(n // 2, fraction=1.0, seed=9),
        Recipe(n // 2, "salt2", "shell", 1.0, seed=10),
    ]
    rows = []
    for recipe in recipes:
        photometry, catalog = make_mock(recipe)
        found = api.fit(photometry, catalog=catalog[["name", "z"]], models=False, jobs=jobs)
        signal = (photometry["flux"] / photometry["fluxerr"]).groupby(photometry["name"]).max()
        counts = (
            found.table["verdict"]
            .value_counts()
            .reindex(["excess", "smooth", "undecided"], fill_value=0)
        )
        kind = recipe.shape if recipe.fraction else "none"
        rows.append(
            {"rise": recipe.smooth, "added": kind, "peak S/N": round(signal.median()), **counts}
        )
    print_table(pd.DataFrame(rows))


def _companion(rng: np.random.Generator) -> tuple[np.ndarray, dict, int | None]:
    truth = {
        "separation": 10 ** rng.uniform(12, 13.8),
        "viewing_angle": np.degrees(np.arccos(rng.uniform(-1, 1))),
    }
    smooth = smooth_spectra(str(rng.choice(SMOOTH_FAMILIES)), rng) * magnitude_to_flux(
        rng.normal(-19.2, 0.2)
    )
    shock = shock_seds(DAYS, truth["separation"], rng.uniform(0.7, 1.5))[0]
    return smooth + shock * viewing_factor(truth["viewing_angle"]), truth, None


def _shell(rng: np.random.Generator) -> tuple[np.ndarray, dict, int | None]:
    grid = api.load_grid("turtls")
    row = int(rng.choice(flashes.emulated_rows(grid, "double_detonation")))
    return (
        resample(grid.seds.phase, grid.seds.flux[row], DAYS),
        dict(grid.table.loc[row, list(SHELL)]),
        row,
    )


def intervals(n: int, jobs: int) -> None:
    """The 68% intervals of injected companions, and of shells that the emulator is not given."""
    rng, recipe, held = np.random.default_rng(0), Recipe(early_nights=3), []
    grid, smooth = api.load_grid("turtls"), load_counterparts("turtls")
    for make in (_companion, _shell):
        done = 0
        while done < n // 2:
            (spectra, truth, row), z = make(rng), rng.uniform(0.015, 0.04)
            table = observe(spectra, z, recipe, rng)
            photometry = table.drop(columns=["day", "explosion"])
            own = api.fit(photometry, z=z, models=False, jobs=jobs).supernovae[0]
            if own.verdict != "excess":
                continue
            trials, visits = Trials(own.best, PARTICLES, 5.0), own.best.window.visits
            flash: flashes.Flash = flashes.Companion(trials)
            if row is not None:
                rest = np.arange(len(grid)) != row
                flash = flashes.Emulated(
                    grid.take(rest), smooth.take(rest), "double_detonation", visits.bands, z
                )
            draws, done = fit_flash("", flash, trials, rng).draws, done + 1
            for name, value in (truth | {"t_explosion": table["explosion"].iloc[0]}).items():
                held.append((make.__name__[1:], name, (draws[name] < value).mean()))
    ranks = pd.DataFrame(held, columns=["model", "parameter", "rank"])
    ranks = ranks.assign(held=ranks["rank"].between(0.15866, 0.84134))
    summary = {
        "fits": ("held", "size"),
        "held by 68%": ("held", "sum"),
        "mean rank": ("rank", "mean"),
    }
    print_table(
        ranks.groupby(["model", "parameter"], sort=False).agg(**summary).round(2).reset_index()
    )


def emulator(n: int, jobs: int) -> None:
    """The largest error of a left-out model's extra g light in its first 5 d, over its top."""
    grid, smooth, rows = api.load_grid("turtls"), load_counterparts("turtls"), []
    for family, (columns, kind) in flashes.EMULATED.items():
        models = flashes.emulated_rows(grid, family)
        light = flashes.extra_light(grid, smooth, models, ["ztfg"], 0.0)[:, 0, flashes.AGES <= 5]
        table, errors = grid.table.iloc[models], []
        for k in range(len(models)):
            rest = np.arange(len(models)) != k
            found = Emulator(table[rest], columns, kind, np.sqrt(light[rest])).at(table.iloc[[k]])
            errors.append(np.abs(found[0].clip(0) ** 2 - light[k]).max() / light[k].max())
        rows.append((family, len(models), *(f"{x:.0%}" for x in np.quantile(errors, [0.5, 0.9]))))
    print_table(pd.DataFrame(rows, columns=["family", "models", "median", "90th percentile"]))


def _fit_famous(name: str, jobs: int, models: bool) -> api.Fits:
    path, z = FAMOUS[name]
    config = api.load_config("ztf", {"input.band": "kepler"} if "kepler" in path else {})
    return api.fit(data_dir() / path, z=z, config=config, jobs=jobs, models=models)


def against_emcee(n: int, jobs: int) -> None:
    """SN 2017cbv's companion, by our sampler and by emcee on the same likelihood."""
    trials, rng = (
        Trials(_fit_famous("2017cbv", jobs, False).supernovae[0].best, PARTICLES, 5.0),
        np.random.default_rng(0),
    )
    model, start = Loosened(flashes.Companion(trials), trials), time.process_time()
    ours, middle = fit_flash("", model.flash, trials, rng).draws, time.process_time()
    small = Trials(trials.best, 16, 5.0)
    model = Loosened(flashes.Companion(small), small)
    moves = emcee.moves.DEMove()
    sampler = emcee.EnsembleSampler(
        32,
        model.size,
        lambda x: model.log_likelihood(x) - 0.5 * (x**2).sum(axis=1),
        moves=moves,
        vectorize=True,
    )
    sampler.random_state = np.random.RandomState(0).get_state()
    sampler.run_mcmc(rng.normal(0, 0.3, (32, model.size)), 3500)
    theirs = model.parameters(sampler.get_chain(discard=800, flat=True))
    length = 2700 / sampler.get_autocorr_time(discard=800, tol=0).max()
    print(f"CPU seconds: {middle - start:.0f}, and {time.process_time() - middle:.0f} for emcee")
    print(f"Its chain is {length:.0f} autocorrelation times long")
    print_table(
        pd.DataFrame(
            {"parameter": name, "eexsim": interval(ours[name]), "emcee": interval(theirs[name])}
            for name in ours
        )
    )


def famous(n: int, jobs: int) -> None:
    """With the time of the verdict and measurements, and then with the physical models."""
    for name in FAMOUS:
        start = time.perf_counter()
        _fit_famous(name, jobs, False)
        middle = time.perf_counter()
        found = _fit_famous(name, jobs, True)
        print(
            f"\n{name}: {middle - start:.1f} s, and {time.perf_counter() - middle:.1f} s\n{found}"
        )


def tess(n: int, jobs: int) -> None:
    """The whole folder, against Fausnaugh et al.'s first light."""
    start = time.perf_counter()
    found = api.fit(data_dir() / "tess", "build/fit-tess", jobs=jobs, overwrite=True)
    print(f"{time.perf_counter() - start:.0f} s\n{found}")
    published = pd.read_csv(data_dir() / "tess/catalog.csv", index_col="name")
    table = found.table.join(published[["t_first", "high_quality"]].add_prefix("their_"), on="name")
    good = table[table["their_high_quality"] == 1]
    late = good["t_first"] - good["their_t_first"]
    print(f"High quality: {late.count()} of {len(good)} fitted; first light is within a median")
    print(f"{late.abs().median():.2f} d of theirs, and later by {late.median():.2f} d")


def main() -> None:
    """Run one part."""
    parts = {part.__name__: part for part in (verdicts, intervals, emulator, famous, tess)}
    parts["emcee"] = against_emcee
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument(
        "--n", type=int, default=50, help="Mocks of each kind; intervals uses half."
    )
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    warnings.simplefilter("ignore", api.EexsimWarning)
    parts[options.part](options.n, options.jobs)


if __name__ == "__main__":
    main()
