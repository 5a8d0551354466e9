"""The forecast for one survey."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.forecast import best
from eexsim.analyses.forecast.engine import ForecastEngine, excess_mix, observed_bands
from eexsim.analyses.forecast.families import (
    MAIN_SEQUENCE,
    all_families,
    choose_families,
    ultraviolet_bands,
)
from eexsim.analyses.forecast.in_advance import CensusPrediction, MockCensus
from eexsim.analyses.forecast.injections import FEWEST_PER_SHELL, inject_shells, shell_edges
from eexsim.analyses.forecast.mocks import lacks_optical
from eexsim.analyses.forecast.precision import posterior_widths
from eexsim.analyses.forecast.settings import CHECKED_SIZE, ForecastSettings
from eexsim.analyses.forecast.yields import yields
from eexsim.campaign.plan import Shard
from eexsim.campaign.provenance import campaign_record
from eexsim.config import Config
from eexsim.core.errors import EexsimError, Routine, reworded
from eexsim.detect.table import is_analysed
from eexsim.photometry.bands import get_band
from eexsim.simulate.simulator import Simulator
from eexsim.surveys.load import load_survey
from eexsim.surveys.plans.schedule import telescope_hours
from eexsim.surveys.survey import Survey
from eexsim.workers import Workers

YEAR = 365.25
FOLLOWED = "+follow-up"
_FEW_MOCKS = 400
_FEW_FLAGGED = 30
_ROUGH = 0.2  # a relative Monte Carlo error
_MOSTLY_CUT = 4  # supernovae that fail the cut on early nights, for each that passes
_ULTRAVIOLET = 4500  # angstroms: some TURTLS models have nothing bluer than g
_SHORT_SPAN = 300  # days


@dataclass(frozen=True, eq=False)
class SurveyForecast:
    """Counts are per year; `coverage` has a row per band."""

    totals: dict[str, Any]
    by_redshift: pd.DataFrame
    by_height: pd.DataFrame
    by_family: pd.DataFrame
    limits: pd.DataFrame
    coverage: pd.DataFrame
    record: dict[str, Any]
    warnings: tuple[str, ...]


def check_forecast(config: Config, settings: ForecastSettings) -> None:
    """Refuse, before any work, what cannot give a forecast."""
    if config.n < FEWEST_PER_SHELL * settings.shells:
        raise EexsimError(
            f"n = {config.n} is too few for {settings.shells} redshift shells: "
            f"give --n {FEWEST_PER_SHELL * settings.shells} or more, and thousands for a result"
        )
    if settings.method not in ("best", *config.detector.methods):
        raise EexsimError(f"forecast.method = {settings.method}: add it to detector.methods")
    if config.population.z_min >= config.population.z_max:
        raise EexsimError("a forecast needs population.z_max above population.z_min")
    if config.population.excess_fraction in (0, 1) or config.population.remove_excess:
        raise EexsimError(
            "a forecast injects supernovae with and without an excess: leave "
            "population.excess_fraction and remove_excess alone, and give the true share as --rx"
        )
    if config.store_lightcurves:
        raise EexsimError(
            "a forecast keeps no light curves: use `eexsim run` for store_lightcurves"
        )
    if np.isnan(load_survey(config.survey).area):
        raise EexsimError(f"{config.survey.log} gives no area: add --set survey.area=DEG2")
    ultraviolet_bands(settings.follow_up.depth)  # refuses an unknown band
    all_families(config.population)


def forecast_survey(
    config: Config,
    settings: ForecastSettings,
    workers: Workers,
    advance: Callable[[float], None] = lambda amount: None,
    to_target: bool = False,
) -> SurveyForecast:
    """Inject into `config.survey`, detect, and scale to a year over the population's redshifts."""
    engine = ForecastEngine(config, settings)
    record, survey = campaign_record(engine, Shard.parse(None)), engine.simulator.survey
    table = inject_shells(config, settings, workers, ForecastEngine, advance)
    answers = MockCensus(config, settings, workers).take(to_target)
    found, searched = yields(table, settings.method), answers.searched
    name = survey.name + FOLLOWED * bool(settings.follow_up.visits)
    totals = {
        "survey": name,
        "kind": "+".join(dict.fromkeys("plan" if log.plan else "log" for log in survey.logs)),
        "area_deg2": survey.area,
        "hours_per_year": hours_per_year(survey),
        "z_max": config.population.z_max,
        **found,
        **posterior_widths(table, found["early_coverage"], settings, config.seed),
        **best.totals(answers, settings.years),
        "companion_years": best.years_to_exclude(
            best.rows_of(answers.limits, MAIN_SEQUENCE), settings.r_x
        ),
        "follow_ups": float(table["per_year"] @ table["followed"]),
    }
    edges = shell_edges(config, settings)
    shells = [
        {"survey": name, "z_min": edges[i], "z_max": edges[i + 1]}
        | yields(rows, settings.method)
        | _sampling(rows)
        | searched.yields(shell=i)
        for i, (_, rows) in enumerate(table.groupby("shell"))
    ]
    coverage = _model_coverage(table, engine.simulator)
    own = _warnings(table, survey, coverage, totals, config)
    own += _census_warnings(answers, totals, config, settings)
    warnings = (*record["warnings"], *(reworded(text, f"{name}: {text}") for text in own))
    parts = best.by_height(searched, answers.widths), best.by_family(searched)
    for part in (*parts, answers.limits):
        part.insert(0, "survey", name)
    return SurveyForecast(
        totals, pd.DataFrame(shells), *parts, answers.limits, coverage, record, warnings
    )


def hours_per_year(survey: Survey) -> float:
    """The telescope time of a survey made of plans; a log does not say."""
    span = survey.mjd_max - survey.mjd_min
    rates = [
        telescope_hours(log.plan, len(log)) * YEAR / min(log.plan.days, span)
        if log.plan
        else np.nan
        for log in survey.logs
    ]
    return float(np.sum(rates))


def _sampling(rows: pd.DataFrame) -> dict[str, Any]:
    """The usual search band, and the shares of epochs beyond the injected models."""
    bands = rows.loc[is_analysed(rows), "search_band"].astype(object).mode()
    epochs = max(rows["n_points"].sum() + rows["n_uncovered"].sum(), 1)
    return {
        "search_band": bands.iloc[0] if len(bands) else "",
        "epochs_extrapolated": rows["n_extrapolated"].sum() / epochs,
        "epochs_uncovered": rows["n_uncovered"].sum() / epochs,
    }


def _model_coverage(table: pd.DataFrame, simulator: Simulator) -> pd.DataFrame:
    """For each band, the redshifts at which it is centred beyond what some model tabulates."""
    bands = sorted(simulator.survey.bands, key=lambda band: get_band(band).wave_eff)
    z, rows = table["z"].clip(lower=0), []
    for band, beyond in zip(bands, simulator.population.extrapolated(table, bands).T, strict=True):
        rows.append(
            {
                "survey": simulator.survey.name,
                "band": band,
                "bluest_rest_wavelength": get_band(band).wave_eff / (1 + z.max()),
                "extrapolated_share": np.average(beyond, weights=table["per_year"]),
                "extrapolated_from_z": z[beyond].min(),
                "extrapolated_to_z": z[beyond].max(),
                "stand_in": get_band(band).stand_in,
            }
        )
    return pd.DataFrame(rows)


def _warnings(
    table: pd.DataFrame,
    survey: Survey,
    coverage: pd.DataFrame,
    totals: dict[str, Any],
    config: Config,
) -> list[str]:
    warnings = []
    if (span := survey.mjd_max - survey.mjd_min) < _SHORT_SPAN:
        warnings.append(
            f"it spans only {span:.0f} days, so many light curves are cut short, and a year is "
            "taken to go on without seasons."
        )
    if not totals["early_coverage"]:
        warnings.append(
            Routine("no injection has early coverage, so `rate` would leave R_x at its prior.")
        )
    elif totals["n_flagged"] < _FEW_FLAGGED:
        warnings.append(
            Routine(
                f"its candidates rest on {totals['n_flagged']} flagged injections; raise --n to "
                "measure the published method's purity and widths."
            )
        )
    analysed, sparse = ((table["status"] == s).sum() for s in ("analysed", "no_early_data"))
    if sparse > _MOSTLY_CUT * analysed:
        blue, red = config.detector.search_wavelengths
        warnings.append(
            Routine(
                f"{sparse / (sparse + analysed):.0%} of its well-covered injections lack early "
                f"nights in any one band at {blue:.0f}-{red:.0f} A in the rest frame, which the "
                "published method needs. To let it search redder bands, try "
                "--set 'detector.search_wavelengths=[3700,7600]'."
            )
        )
    extended = coverage[coverage["extrapolated_share"] > 0.01]
    if beyond := ", ".join(extended["band"]):
        in_uv = extended["bluest_rest_wavelength"].min() < _ULTRAVIOLET
        curable = in_uv and config.population.grid != "builtin"
        cure = " The built-in grids (--grid builtin) reach into the UV." if curable else ""
        warnings.append(
            f"at some redshifts the injected models do not tabulate the wavelengths of {beyond}, "
            f"and their spectra are extended by a rule.{cure}"
        )
    if lost := int(table["n_uncovered"].sum()):
        share = lost / (lost + table["n_points"].sum())
        warnings.append(f"{lost:,} epochs ({share:.1%}) are left out: no model spans their band.")
    return warnings


def _census_warnings(
    answers: CensusPrediction, totals: dict[str, Any], config: Config, settings: ForecastSettings
) -> list[str]:
    warnings = []
    bands, mix = observed_bands(config, settings), excess_mix(config, settings)
    ultraviolet, n_mocks = ultraviolet_bands(bands), len(answers.searched.score)
    if config.population.census:
        warnings.append(
            "its census and any ultraviolet have SALT's rises, not population.census's."
        )
    if left_out := choose_families(config, bands).left_out:
        where = "the ultraviolet" if ultraviolet else "its bands"
        warnings.append(f"left out, for lack of a spectrum in {where}: {', '.join(left_out)}.")
    if mix.left_out:
        warnings.append(
            f"its secure excesses are of {', '.join(mix.shares)} only, since the census has no "
            f"family {', '.join(mix.left_out)}. Give your own models as a folder, with --family."
        )
    if lacks_optical(config):
        warnings.append(
            "a census needs an optical peak. Each supernova is taken to get six visits in g and r "
            "to 22 mag, from 11 to 31 d after its explosion. Red excesses would go unseen, so "
            "it limits hot families, but has no census_width."
        )
    is_rough = not totals["secure_excesses_err"] < _ROUGH * totals["secure_excesses"]
    if settings.fitted_share and (n_mocks < _FEW_MOCKS or is_rough):
        warnings.append(
            f"its limits, width and secure excesses rest on only {n_mocks} mocks; raise --n or "
            "forecast.fitted_share."
        )
    if totals["census_supernovae"] * settings.years > CHECKED_SIZE:
        warnings.append(
            f"its census would hold over {CHECKED_SIZE:,} supernovae. Its limits and width are "
            "then floors, which assume that the census's smooth rises and the noise are right."
        )
    return warnings
