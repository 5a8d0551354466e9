"""The measurements in docs/validation/side-studies.md.

    python scripts/validate_diversity.py OUT [STEP...]

Steps: real (yao2019 and ztf-dr1 from the data folder), kernels (Gaussian processes against
simulated truth), recovery (floors, x2 and Tripp against simulated truth) and templates (three
campaigns of 20,000 with TURTLS, after `real`). By default all run. Reports are left under OUT.
"""

from __future__ import annotations

import argparse
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from eexsim.analyses.diversity.fitted import fit_sample
from eexsim.analyses.diversity.subtypes import job as subtypes
from eexsim.analyses.diversity.subtypes.gaussian_process import PHASES, curve_features
from eexsim.analyses.diversity.subtypes.shapes import ShapeSettings, measure_shapes
from eexsim.analyses.diversity.templates import job as template
from eexsim.analyses.diversity.templates.floors import FloorSettings, calibrate_floors
from eexsim.analyses.search.job import detect
from eexsim.config import load_config
from eexsim.core.errors import EexsimWarning
from eexsim.data.locations import data_dir

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from diversity_samples import best_observed, salt_config
from salt3plus_surfaces import coarse_salt3, made_up_salt3plus

KERNELS = ("rbf", "matern")


def show(title: str, table: pd.DataFrame | pd.Series) -> None:
    print(f"\n{title}\n{table.round(4).to_string()}", flush=True)


def real(out: Path) -> None:
    folder = data_dir() / "yao2019"
    yao = {"sources": folder / "photometry.csv", "catalog": folder / "catalog.csv"}
    published = pd.read_csv(yao["catalog"]).set_index("name")["dm15_g"].replace(0, np.nan)
    for kernel, k in (("rbf", "salt"), ("matern", "salt"), ("rbf", "none")):
        settings = ShapeSettings(kernel=kernel, k_correction=k)
        table = subtypes.shapes(**yao, settings=settings, jobs=1).table.query("in_gr")
        gap = table["dm15_g"] - table["name"].map(published)
        title = f"yao2019, {kernel}, K from {k}: dm15_g less the catalogue's"
        show(title, gap.agg(["count", "median", "std"]))
    for kernel in KERNELS:
        settings = ShapeSettings(kernel=kernel)
        result = subtypes.shapes("ztf-dr1", out / kernel, settings=settings, jobs=1, overwrite=True)
        show(f"ztf-dr1, {kernel}: dm15_g against x1", result.decline_relation)
        normal = result.table.query("in_gr and c < 0.3")
        show("medians at c < 0.3", normal[["abs_mag_g", "dm15_g", "g_r_peak"]].median())
        show("of the gri sample", normal.query("in_gri")[["dt_i_g", "g_i_15"]].median())
        show("members", result.table[["in_gr", "in_gri", "flag_peculiar"]].sum())

    show("ztf-dr1 floors", template.floors("ztf-dr1", out / "floors", overwrite=True).table)
    near_peak = FloorSettings(phases=(-10, 15))
    show("from -10 to +15 d", template.floors("ztf-dr1", settings=near_peak).table)
    learnt = template.learn("ztf-dr1", out / "learn", overwrite=True)
    print(
        f"\nM2 from {len(learnt.table)}: held-out gain {learnt.gain:.0f} +- {learnt.gain_err:.0f}"
    )
    for model in ("salt2-t23", "salt3", str(out / "learn" / "salt3plus")):
        config = load_config("ztf", {"detector.salt_fit.model": model})
        fits = template.fit("ztf-dr1", config=config).table
        result = template.standardise(fits, config=config)
        show(f"ztf-dr1, {model}: Tripp of {result.cut_flow['left'].iloc[-1]}", result.table)
        show(f"colours of {len(result.population.sample.values)}", result.population.colours)
    trained = fits[fits["name"].isin(learnt.table["name"])]
    show("x2 of the training sample, refitted", trained["x2"].agg(["mean", "std"]))
    show("its correlations", trained[["x1", "c"]].corrwith(trained["x2"]))

    for name, inputs in (("yao2019", yao), ("ztf-dr1", {"sources": "ztf-dr1"})):
        detect(**inputs, out=out / name, overwrite=True, max_figures=0)
        result = template.standardise(out / name)
        show(f"{name}: Tripp of {result.cut_flow['left'].iloc[-1]}", result.table)
        show("residuals with and without an excess", result.excess)
    show("yao2019 hosts", subtypes.hosts(yao["catalog"]).table)


def kernels(out: Path) -> None:
    lightcurves, truth = best_observed(salt_config(), 1000, 150)
    sample, n, size = fit_sample(lightcurves), len(truth), 3 * len(PHASES)
    at_rest = sample.model.flux(
        **{name: truth[f"true_{name}"] for name in ("x0", "x1", "c")},
        t0=0.0,
        z=0.0,
        offsets=size * np.arange(n + 1),
        mjd=np.tile(PHASES, 3 * n),
        band=np.tile(np.repeat([0, 1, 2], len(PHASES)), n),
        bands=ShapeSettings().gri,
    )
    true = curve_features(at_rest.reshape(n, 3, -1), "gri", np.tile(PHASES[[0, -1]], (3, 1)))
    true["t_peak_g"] = truth["true_t_peak"] + true["t_peak_g"] * (1 + truth["z"])
    for kernel in KERNELS:
        table, rows = measure_shapes(sample, ShapeSettings(kernel=kernel), jobs=1).table, {}
        for name in ("peak_g", "t_peak_g", "dm15_g", "dt_r_g", "g_r_15", "dt_i_g", "g_i_15"):
            gap = (table[name] - true[name])[table["in_gri" if "_i" in name else "in_gr"]]
            pull = np.sqrt(((gap / table[f"{name}_err"]) ** 2).mean())
            rows[name] = {"n": gap.count(), "bias": gap.mean(), "std": gap.std(), "rms pull": pull}
        show(f"{kernel} less the truth", pd.DataFrame(rows).T)


def simulated_floors() -> None:
    tables = []
    for seed in range(1, 21):
        lightcurves, truth = best_observed(salt_config(), 1000, 200, seed)
        fitted = fit_sample(lightcurves)
        true = {name: truth[f"true_{name}"].to_numpy() for name in ("x0", "x1", "c")}
        known = replace(fitted, fits=fitted.fits.assign(**true, t0=truth["true_t_peak"].to_numpy()))
        for about, sample in (("fit", fitted), ("truth", known)):
            tables.append(calibrate_floors(sample).table.assign(about=about))
    groups = pd.concat(tables).groupby(["about", "band"])
    show("floors in %, with 2 injected", 100 * groups[["white", "white_err"]].agg(["mean", "std"]))


def recovery(out: Path) -> None:
    simulated_floors()
    made_up_salt3plus().write_folder(plus := out / "made-up")
    coarse_salt3().write_folder(base := out / "base")
    config = salt_config(
        population__salt={"model": str(plus), "x2_sigma": 1, "alpha2": 0.06},
        detector__salt_fit__model=str(plus),
    )
    lightcurves, truth = best_observed(config, 2000, 300)
    template.learn(lightcurves, out / "relearn", base=str(base), overwrite=True)
    for name, fitted_with in (("learnt", out / "relearn" / "config.toml"), ("true", config)):
        x2 = template.fit(lightcurves, config=fitted_with).table.query("c < 0.8")["x2"]
        print(f"x2 with the {name} M2: correlation {x2.corr(truth['true_x2']):.3f} with the truth")
    fits = template.fit(best_observed(config, 6000, 3000).lightcurves, config=config).table
    result = template.standardise(fits, config=config, settings={"to_cmb_frame": False})
    show(f"Tripp; injected {config.population.salt}", result.table)
    show("colours", result.population.colours)


def templates(out: Path) -> None:
    models = ["salt2-t23", "salt3", str(out / "learn" / "salt3plus")]
    config = load_config("ztf", {"n": 20_000, "population.excess_fraction": 0.25})
    table = template.compare(models, out / "compare", config=config, jobs=1, overwrite=True).table
    table = table[table["method"].isin(["salt", "best"])]
    for column in ("flagged", "flagged_lo68", "flagged_hi68"):
        by = ["method", "has_excess", "family"]
        show(f"{column}, %", 100 * table.pivot_table(column, by, "template"))


def main() -> None:
    steps = {step.__name__: step for step in (real, kernels, recovery, templates)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("steps", nargs="*", help=", ".join(steps))
    arguments = parser.parse_args()
    if unknown := set(arguments.steps) - set(steps):
        parser.error(f"no step {unknown.pop()}")
    warnings.simplefilter("ignore", EexsimWarning)  # the reports hold them
    for name in arguments.steps or steps:
        steps[name](arguments.out.resolve())


if __name__ == "__main__":
    main()
