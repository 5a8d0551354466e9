"""A forecast's limits and width beside those of censuses.

    python scripts/validate_forecast.py ztf --years 0.1 --keep ztf.jsonl
    python scripts/validate_forecast.py ztf --like ztf-dr1 --keep ztf-dr1.jsonl
    python scripts/validate_forecast.py ultrasat-high --having companion:5e11 --keep near.jsonl

The first takes censuses of `--years` of the survey, in pairs: one without any excess for the
limits, and one with the forecast's pulses for the width. The second puts the forecast's mocks at a
real sample's own epochs, noise and redshifts, and compares with that sample's census.
The third gives a fifth of each sample one family's excess, and compares the intervals of its share.
The censuses' outcomes go into the file `--keep`, and those that it holds are not taken again.
"""

from __future__ import annotations

import json
import warnings
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from eexsim import api
from eexsim.analyses.census.families import SHARE_COLUMNS
from eexsim.analyses.forecast.best import rows_of
from eexsim.analyses.forecast.families import all_families, asked_of, parse_question
from eexsim.analyses.forecast.in_advance import CensusPrediction, MockCensus
from eexsim.analyses.forecast.mocks import MockEngine, mock_population
from eexsim.analyses.forecast.redshift import explosions_per_year, redshift_reach
from eexsim.analyses.forecast.settings import INJECTIONS
from eexsim.campaign.engine import Task, make_simulator
from eexsim.detect.prepare import reddening
from eexsim.models.family import USUAL_LEAD
from eexsim.rise.noise import draw_noise
from eexsim.rise.pooling.pool import Question
from eexsim.rise.selection import WAVELENGTHS, select
from eexsim.rise.visits import collect_visits
from eexsim.simulate.family_population import FamilyPopulation
from eexsim.simulate.sources import Sampling
from eexsim.workers import Workers

WIDTH, USED = "width of R_x above 5%", "supernovae used"
COPIES = 6  # mocks at each real supernova's epochs


class SampleEngine(MockEngine):
    """Smooth supernovae, of which `settings.r_x` have a pulse, or else the excess `having`."""

    having: Question | None = None

    def population(self, bands: Sequence[str]) -> FamilyPopulation:
        own = self.config.population.replace({"excess_fraction": self.settings.r_x})
        lights = {
            replace(family, points=family.points[mask]): 1.0
            for family in all_families(own)
            for question, mask in asked_of(family)
            if question == self.having
        }
        return FamilyPopulation(own, self.config.excess, lights, pulse_weight=not lights)


def by_name(rows: pd.DataFrame, column: str) -> pd.Series:
    """Whole families, and companions by separation."""
    rows = rows[rows["parameter"].isin(["", "separation"])]
    names = rows["family"] + rows["value"].astype(float).map(" {:.0e}".format).replace(" nan", "")
    return rows[column].set_axis(names)


def print_shares(found: pd.DataFrame, forecast: pd.Series, truth: float) -> None:
    found["width95"] = found["share_hi95"] - found["share_lo95"]
    found["holds"] = (found["share_lo95"] <= truth) & (truth <= found["share_hi95"])
    print(found.astype(float).agg(["mean", "sem"]).round(3).to_string())
    print("Forecast:", forecast[["share_width95", "right_cause"]].to_dict())


def expected(answers: CensusPrediction) -> pd.DataFrame:
    columns = {"forecast": "share_upper95", "error": "share_upper95_err"}
    table = pd.DataFrame({key: by_name(answers.limits, name) for key, name in columns.items()})
    table.loc[WIDTH] = answers.widths.loc[0.05, ["census_width", "census_width_err"]].to_numpy()
    table.loc[USED, "forecast"] = answers.limits["census_supernovae"].iat[0]
    return table


def take_census(curves: api.LightCurves, wanted: str | Question, seed: int, jobs: int) -> dict:
    """With the fewest injections, which enter neither a limit nor a width."""
    result = api.census(curves, seed=seed, jobs=jobs, settings={"injections": 200}, progress=False)
    r_x = result.r_x_above["0.05"]
    if isinstance(wanted, Question):
        found = rows_of(result.shares, wanted).iloc[0][[*SHARE_COLUMNS[:3], "detected"]].to_dict()
    elif wanted == WIDTH:
        found = {WIDTH: r_x["hi68"] - r_x["lo68"]}
    else:
        found = {**by_name(result.shares, "share_upper95"), USED: result.n_used}
    return found | {"failed": [check.name for check in result.checks if not check.passed]}


def mocks_like(curves: api.LightCurves, config: api.Config) -> pd.DataFrame:
    """Each rises when one of the sample's own supernovae did, and has that one's noise."""
    limit_sigma, rng = config.input.limit_sigma, np.random.default_rng(config.seed)
    real = select(collect_visits(curves, WAVELENGTHS), limit_sigma).used
    hosts, copies = [*real.values()] * COPIES, curves.take(np.tile(list(real), COPIES))
    visits = [own.window.visits for own in hosts]
    z, mwebv = copies.meta["z"].to_numpy(float), np.nan_to_num(reddening(copies))
    placed = {"z": z, "mwebv": mwebv, "true_mu": config.cosmology.distance_modulus(z)}
    tenth = np.array([own.window.visits.mjd(own.window.location.tenth) for own in hosts])
    placed["t_exp"] = tenth - USUAL_LEAD * (1 + z)
    population = mock_population(config, all_families(config.population))
    truth, at = population.draw(rng, placed), np.cumsum([0, *(len(own.day) for own in visits)])
    mjd = np.concatenate([own.mjd(own.day) for own in visits])
    band = [curves.bands.index(own.bands[k]) for own in visits for k in own.channel]
    model = population.flux(truth, Sampling(at, mjd, np.array(band, np.int16), curves.bands))
    seen = [
        replace(own, flux=flux + draw_noise(own, host.noise, rng)).keep(np.isfinite(flux))
        for own, host, flux in zip(visits, hosts, np.split(model, at[1:-1]), strict=True)
    ]
    used = select(seen, limit_sigma).used
    windows = [own.window for own in used.values()]
    mocks = truth.iloc[list(used)].reset_index(drop=True)
    return mocks.assign(window=windows, shell=0, per_year=len(real) / len(used))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("survey")
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--years", type=float, default=1.0)
    parser.add_argument("--samples", type=int, default=10)
    parser.add_argument("--like", help="a real sample: a path, or a data set's name")
    parser.add_argument("--having", help="a family, such as companion:5e11")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    warnings.simplefilter("ignore", api.EexsimWarning)

    # Without evolution in the rate, a plain campaign has the forecast's redshifts.
    settings = api.ForecastSettings(years=options.years, durations=(), rate_evolution=0)
    changes = {"survey.log": options.survey, "n": INJECTIONS, "seed": options.seed}
    config, workers = api.load_config("ztf", changes), Workers(options.jobs)
    z_max = redshift_reach(config, settings)
    config, area = config.replace({"population.z_max": z_max}), make_simulator(config).area
    n = round(options.years * explosions_per_year(0, z_max, area, settings, config.cosmology))
    real = api.read_lightcurves(options.like) if options.like else None

    having = options.having and parse_question(options.having, config.population)
    wanted = [USED] if options.like else ([having] if having else [USED, WIDTH]) * options.samples

    options.keep.touch()
    kept = list(map(json.loads, options.keep.read_text().splitlines()))
    for k in range(len(kept), len(wanted)):
        own = config.replace({"block_size": n, "seed": 1000 * (1 + options.seed) + k})
        engine = SampleEngine(own, settings.replace({"r_x": settings.r_x * (wanted[k] != USED)}))
        engine.having = having
        curves = engine.inject(Task(0, n)).lightcurves if real is None else real
        kept.append(take_census(curves, wanted[k], k, options.jobs))
        options.keep.write_text("".join(json.dumps(own) + "\n" for own in kept))

    census, found = MockCensus(config, settings, workers), pd.DataFrame(kept)
    answers = (
        census.take() if real is None else census.pool(census.judged(mocks_like(real, config)))
    )
    print("Failed checks:", found.pop("failed").explode().value_counts().to_dict())
    if having:
        return print_shares(found, rows_of(answers.limits, having).iloc[0], settings.r_x)
    table = expected(answers).assign(census=found.mean(), census_error=found.sem())
    table = table.dropna(subset="census")
    print(table.assign(ratio=table["forecast"] / table["census"]).round(3).to_string())


if __name__ == "__main__":
    main()
