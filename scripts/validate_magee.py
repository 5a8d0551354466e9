"""For docs/validation/side-studies.md: validate_magee.py [recovery] [rates] [parts] [mocks].

Needs turtls, yao2019 and logs/survey_180501.json in the data folder.
"""

from __future__ import annotations

import json
import sys
import warnings
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.diversity.magee import first_light_counts
from eexsim.analyses.diversity.magee import injections as young
from eexsim.analyses.diversity.magee.age_counts import analyse_ages
from eexsim.analyses.diversity.magee.job import MageeRates, magee
from eexsim.analyses.diversity.magee.recovery import statistics as recovery
from eexsim.analyses.diversity.magee.settings import MageeSettings
from eexsim.analyses.diversity.magee.volumetric import volumetric_rate
from eexsim.analyses.diversity.magee.young_sample import (
    AGE_BINS,
    chance_of_listing,
    chance_of_listing_at,
)
from eexsim.config import Config, load_config
from eexsim.core.cosmology import Cosmology
from eexsim.core.errors import EexsimWarning
from eexsim.data.locations import SURVEY_LOGS, data_dir
from eexsim.detect.pipeline import Pipeline
from eexsim.detect.table import is_analysed
from eexsim.photometry.lightcurves import LightCurves, flux_to_magnitude
from eexsim.photometry.readers import read_lightcurves
from eexsim.simulate.simulator import Simulator
from eexsim.surveys.load import load_survey

# The paper's labels, and its number of models in each family.
PAPER = {
    "population.z_max": 0.1,
    "excess.labelling": "magee",
    "population.smooth_weights": {"nickel": 31, "double_detonation": 39},
    "population.excess_weights": {"companion": 96, "double_detonation": 129, "clump": 18},
}
LOGGED_DEPTHS = {"survey.correct_depths": False, "noise.depth_scatter": 0.0}
NO_DUST = {"population.host_ebv_mean": 0.0, "population.salt.c_tau": 0.0}
MOCKS = 20
PARTS = ["recovery", "rates", "parts", "mocks"]


def high_cadence_fields() -> list[int]:
    """Those that the scheduler visited six times a night."""
    programs = json.loads((data_dir() / "logs/survey_180501.json").read_text())[
        "observing_programs"
    ]
    return next(p["field_ids"] for p in programs if p["n_visits_per_night"] == 6)


def read_yao() -> LightCurves:
    folder = data_dir() / "yao2019"
    return read_lightcurves(folder / "photometry.csv", folder / "catalog.csv")


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(index=False, float_format='{:.3g}'.format)}", flush=True)


def show_recovery() -> None:
    summer = MageeSettings.parse(
        {"fields": high_cadence_fields(), "t0_min": 58288, "t0_max": 58347}
    )
    like_paper = {"population.tail": False, **LOGGED_DEPTHS}
    for label, changes in {"defaults": {}, "no tail, logged depths": like_paper}.items():
        config = load_config("ztf", PAPER | changes)
        surveys = {"all ZTF": load_survey(config.survey)}
        surveys["high cadence"] = young.restrict_survey(config.survey, summer)
        for name, survey in surveys.items():
            simulator = Simulator(survey, config.population, config.noise, config.excess)
            blocks = simulator.blocks(0, 40_000)
            table = pd.concat(truth.join(recovery.discovery_by_exposure(c)) for c, truth in blocks)
            table = recovery.describe_injections(table.reset_index(drop=True))
            summary = recovery.class_summary(table[table["latitude"].abs() >= 15])
            show(f"{name}, {label}, single exposures", summary)


def run_yao(changes: dict[str, Any], **options: Any) -> MageeRates:
    config = load_config("ztf", PAPER | changes)
    return magee(read_yao(), config=config, fields=high_cadence_fields(), **options)


def campaign_of(result: MageeRates, config: Config) -> young.YoungCampaign:
    survey = young.restrict_survey(config.survey, result.settings)
    style = young.DataStyle.of(read_yao())
    return young.YoungCampaign(survey, style, Pipeline(config.detector), result.settings)


def show_rates(main: MageeRates) -> None:
    print(f"\n{main}\n" + "\n".join(main.warnings))
    show("Shells", main.volumetric.shells)
    show("Fitted minus true age", main.ages.errors)
    config = load_config("ztf", PAPER | {"n": 2000})
    campaign = campaign_of(main, config)
    injected = campaign.style.apply(campaign.simulator(config).block(0, 0).lightcurves)
    for name, curves in {"yao2019": read_yao(), "injections": injected}.items():
        rows = curves.to_frame().query("20 < flux < 60 and 58288 < mjd < 58392")
        depths = flux_to_magnitude(5 * rows.groupby("band")["fluxerr"].median())
        print(f"Median nightly depth in g and r, {name}: {depths.round(2)}")
    variants = {
        "3-sigma detections": lambda: run_yao({}, snr=3),
        "no completeness": lambda: run_yao({}, completeness="none"),
        "logged depths": lambda: run_yao(LOGGED_DEPTHS),
        "no host dust": lambda: run_yao(NO_DUST),
    }
    for label, run in variants.items():
        print(f"\n== {label}\n{run()}", flush=True)


def show_parts(main: MageeRates) -> None:
    """The volumetric rate under stricter cuts, which a complete sample would not feel."""
    log = pd.read_parquet(SURVEY_LOGS / "ztf_exposures.parquet")
    visits = log.query("mjd < 58392 and band != 'ztfi'")["field"].value_counts()
    middle = round((main.settings.t0_min or 0) + main.exposure.days / 2)
    cuts: dict[str, dict[str, Any]] = {
        "detected 12 d before maximum": {"days_before_peak": 12},
        "detected 14 d before maximum": {"days_before_peak": 14},
        "first half of the span": {"t0_max": middle},
        "second half of the span": {"t0_min": middle},
        "fields with 300 exposures": {
            "fields": [f for f in main.settings.fields if visits[f] >= 300]
        },
    }
    for label, cut in cuts.items():
        options = main.settings.model_dump() | cut
        rate = magee(read_yao(), config=load_config("ztf", PAPER | {"n": 8000}), **options)
        print(f"{label}: N = {len(rate.volumetric.weights)}, {rate.volumetric}", flush=True)
    near = run_yao({"n": 8000, "population.z_max": 0.085}).volumetric
    print(f"z <= 0.085: N = {len(near.weights)}, {near}")


def show_biases(result: MageeRates) -> None:
    """The fit's error by family, and what taking the completeness from the redshift does alone."""
    table, settings = result.injections, result.settings
    errors = table.assign(error=table["age"] - table["true_age"])
    medians = errors.groupby(["has_excess", "family"], observed=True)["error"].median()
    show("Fitted minus true age", medians.reset_index())
    own = chance_of_listing(settings, table["peak_mag"].to_numpy())
    by_z = chance_of_listing_at(settings, Cosmology().distance_modulus(table["true_z"]))
    yields = [first_light_counts.yields(table, listed, "true_age") for listed in (own, by_z)]
    for r_x in (0.0, 0.28, 0.7):
        mixed = np.array([1 - r_x, r_x]) @ yields[0]
        scale = 500 / mixed.sum()
        exact = np.repeat(np.eye(len(AGE_BINS)), np.round(scale * mixed).astype(int), axis=0)
        found = [first_light_counts.paper_fraction(exact, scale * y).median for y in yields]
        print(f"R_x = {r_x}, true ages; completeness by magnitude, by z: {np.round(found, 2)}")


def draw_mock(rng: np.random.Generator, pool: pd.DataFrame, r_x: float, n: int) -> pd.DataFrame:
    weight = pool["listed"] * np.where(pool["has_excess"], r_x, 1 - r_x)
    return pool.sample(n, replace=True, weights=weight, random_state=rng)


def show_mocks(main: MageeRates) -> None:
    """Samples from injections with another seed, observed and listed as yao2019 is."""
    config, settings, rng = (
        load_config("ztf", PAPER | {"seed": 1}),
        main.settings,
        np.random.default_rng(1),
    )
    campaign = campaign_of(main, config)
    others = campaign.run(config, with_ages=True)
    pool = others[others["age"].notna()]
    pool = pool.assign(listed=chance_of_listing(settings, pool["peak_mag"].to_numpy()))
    yields = pool.groupby("has_excess")["listed"].sum() / others.groupby("has_excess").size()
    rows = []
    for n in (is_analysed(main.sample).sum(), 500):
        for r_x in np.repeat([0.0, 0.28, 0.7], MOCKS):
            mock, explosions = draw_mock(rng, pool, r_x, n), n / (yields @ [1 - r_x, r_x])
            ages = analyse_ages(mock, main.injections, explosions, settings, config.cosmology)
            exact = np.eye(len(AGE_BINS))[
                first_light_counts.AgeBins("true_age").place(mock).astype(int)
            ]
            expected = ages.counts[["smooth_true", "excess_true"]].to_numpy().T
            known = {"paper, true ages": first_light_counts.paper_fraction(exact, expected)}
            for way, posterior in (ages.posteriors | known).items():
                found = posterior.summary
                covered = found["lo68"] <= r_x <= found["hi68"]
                rows.append((n, way, r_x, posterior.median, posterior.width68, covered))
    table = pd.DataFrame(rows, columns=["n", "way", "true", "median", "width68", "covered68"])
    show(f"Means over {MOCKS} mocks", table.groupby(["n", "way", "true"]).mean().reset_index())
    show_volumetric_mocks(main, campaign, young.normal_population(config), rng)


def show_volumetric_mocks(
    main: MageeRates, campaign: young.YoungCampaign, config: Config, rng: np.random.Generator
) -> None:
    injections, pool = (campaign.run(config.replace({"seed": k}), False) for k in (0, 1))
    true_rate, settings = 2.5e-5, main.settings
    exploded = true_rate * main.exposure.injected_volume_time / len(pool)
    pool = pool[is_analysed(pool)]
    chance = exploded * chance_of_listing(settings, pool["peak_mag"].to_numpy())
    mocks = (pool["z"].to_numpy()[rng.random(len(pool)) < chance] for _ in range(300))
    rates = [
        volumetric_rate(z, injections, main.exposure, settings, config.cosmology) for z in mocks
    ]
    table = pd.DataFrame(
        [(r.rate, r.error, r.pooled) for r in rates], columns=["rate", "error", "pooled"]
    )
    show(
        "Volumetric rates over the true one", (table / true_rate).agg(["mean", "std"]).reset_index()
    )


def main() -> None:
    warnings.simplefilter("ignore", EexsimWarning)
    parts = sys.argv[1:] or PARTS
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"unknown part {unknown.pop()}\n{__doc__}")
    if "recovery" in parts:
        show_recovery()
    if set(parts) - {"recovery"}:
        result = run_yao({})
        if "rates" in parts:
            show_rates(result)
        if "parts" in parts:
            show_parts(result)
            show_biases(run_yao({"n": 8000}))
        if "mocks" in parts:
            show_mocks(result)


if __name__ == "__main__":
    main()
