"""Standardise a table of SALT fits (Kenworthy et al. 2025, section 4.3)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from eexsim.analyses.diversity.labels import LABELS
from eexsim.analyses.diversity.tables import (
    TableResult,
    apply_cuts,
    numbers,
    passed_coverage,
    plain_table,
    records,
    require_columns,
)
from eexsim.analyses.diversity.templates import CONFIG_NAME, figures
from eexsim.analyses.diversity.templates.excess_residuals import compare_residuals, notes_on_flags
from eexsim.analyses.diversity.templates.likelihood import Maximum
from eexsim.analyses.diversity.templates.population import FittedPopulation, fit_population
from eexsim.analyses.diversity.templates.tripp import TrippSample, fit_tripp
from eexsim.core.cosmology import SPEED_OF_LIGHT, Cosmology
from eexsim.core.errors import EexsimError, Invalidating
from eexsim.core.settings import Range, Settings
from eexsim.models.salt import DEFAULT_SALT
from eexsim.photometry.subtypes import STANDARD, subtypes_of
from eexsim.report.page import Page
from eexsim.results import Outputs

MIN_SUPERNOVAE = 10

_MIN_HOSTS = 3  # on each side of the mass step
_SUN_SPEED, _APEX_RA, _APEX_DEC = 369.8, 167.94, np.radians(-6.94)  # the CMB dipole; km/s
_LENSING = 0.055  # mag per unit redshift


class StandardiseSettings(Settings):
    """The cuts and the error model. The defaults are the paper's."""

    estimator: Literal["paper", "deconvolved"] = Field(
        "paper", description="Which of the two Tripp fits gives the residuals and the population."
    )
    z_min: float = Field(0.01, gt=0, description="Lowest redshift.")
    z_max: float = Field(2.0, gt=0, description="Highest redshift.")
    z_complete: float = Field(
        0.06, gt=0, description="Redshift to which the sample is complete, for the population."
    )
    max_shape: float = Field(3.0, gt=0, description="Limit of sqrt(x1^2 + x2^2).")
    c_range: Range = Field((-0.2, 0.4), description="Limits of c, for the Tripp fit alone.")
    max_c_err: float = Field(0.1, gt=0, description="Limit of the error of c.")
    max_x1_err: float = Field(0.5, gt=0, description="Limit of the error of x1.")
    min_fit_probability: float = Field(1e-5, ge=0, lt=1, description="Lowest p-value of the fit.")
    max_correlation: float = Field(0.9, gt=0, le=1, description="Limit of |corr(x2, c)|.")
    to_cmb_frame: bool = Field(
        True, description="Turn heliocentric redshifts into the CMB frame's, by ra and dec."
    )
    step_mass: float = Field(10.0, description="Place of the mass step, log10 solar masses.")
    peculiar_velocity: float = Field(250.0, ge=0, description="Its sigma, km/s.")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Standardisation(TableResult):
    """`table` has the coefficients by both estimators, of which `fit` is the chosen one.

    `supernovae` has every row's `hubble_residual` or `failed_cut`, and `excess` compares the
    residuals with and without each flag. `population` is None if it could not be fitted.
    """

    fit: Maximum
    supernovae: pd.DataFrame
    excess: pd.DataFrame
    population: FittedPopulation | None
    cut_flow: pd.DataFrame

    def answer(self) -> str:
        found = ", ".join(
            f"{k} = {x:.3f} +- {self.fit.errors[k]:.3f}" for k, x in self.fit.values.items()
        )
        n = self.supernovae["hubble_residual"].count()
        return f"{n:,} supernovae pass the cuts, and give {found}."

    def details(self) -> str:
        parts = [plain_table(self.table, digits=5)]
        if len(self.excess):
            parts.append(plain_table(self.excess.drop(columns=["mean_with", "mean_without"]), 2))
            parts += notes_on_flags(self.excess)
        if self.population:
            parts.append(plain_table(self.population.colours, digits=3))
        return "\n\n".join(parts)

    def next_step(self, folder: Path) -> str:
        return f"The population, ready to inject: {folder / CONFIG_NAME}" * bool(self.population)

    def findings(self) -> dict[str, Any]:
        findings = {
            "n_supernovae": int(self.supernovae["hubble_residual"].count()),
            "tripp": records(self.table, "parameter"),
            "excess": records(self.excess, "flag"),
        }
        if self.population:
            findings["colours"] = records(self.population.colours, "parameter")
            findings["population"] = self.population.salt.model_dump(mode="json")
        return findings

    def outputs(self) -> Outputs:
        tables = {
            "tripp.csv": self.table,
            "supernovae.csv": self.supernovae,
            "excess.csv": self.excess,
        }
        if not self.population:
            return tables
        config = self._config_with({"population.salt": self.population.salt.model_dump()})
        return {**tables, "colours.csv": self.population.colours, CONFIG_NAME: config}

    def page(self) -> Page:
        page, fit = Page("Standardisation", "The Tripp relation", LABELS), self.fit
        page.headline({k: f"{value:.3f} ± {fit.errors[k]:.3f}" for k, value in fit.values.items()})
        page.table(self.table, "The paper's estimator, and one freed of regression dilution.")
        page.table(self.cut_flow)
        page.section("Hubble residuals")
        page.figure(figures.hubble_figure(self.supernovae), "residuals", "Positive is fainter.")
        if len(self.excess):
            page.table(self.excess, "With less without an excess, in magnitudes.")
            page.text(*notes_on_flags(self.excess))
        else:
            page.text("No method finds both supernovae with an excess and some without.")
        if population := self.population:
            page.section("Population")
            page.table(population.colours, "A Gaussian plus an exponential, in magnitudes.")
            caption = f"{len(population.sample.values)} supernovae within z_complete."
            page.figure(figures.population_figure(population), "population", caption)
        return page


def _covariance(table: pd.DataFrame, names: tuple[str, ...]) -> np.ndarray:
    """Of the magnitude and `names`; a covariance that the table lacks is zero."""
    names = ("x0", *names)

    def entry(a: str, b: str) -> np.ndarray:
        if a == b:
            return numbers(table, f"{a}_err") ** 2
        column = next((c for c in (f"cov_{a}_{b}", f"cov_{b}_{a}") if c in table), None)
        return numbers(table, column) if column else np.zeros(len(table))

    covariance = np.array([[entry(a, b) for b in names] for a in names]).T
    scale = np.ones((len(table), len(names)))
    scale[:, 0] = -2.5 / np.log(10) / np.where(numbers(table, "x0") > 0, table["x0"], np.nan)
    return covariance * scale[:, :, None] * scale[:, None, :]


def _cmb_redshift(table: pd.DataFrame) -> np.ndarray:
    """From the heliocentric `z`, to first order in the Sun's velocity; `z` without a position."""
    ra, dec = np.radians([numbers(table, "ra") - _APEX_RA, numbers(table, "dec")])
    cosine = np.sin(dec) * np.sin(_APEX_DEC) + np.cos(dec) * np.cos(_APEX_DEC) * np.cos(ra)
    return (1 + numbers(table, "z")) * (1 + _SUN_SPEED / SPEED_OF_LIGHT * np.nan_to_num(cosine)) - 1


def _paper_magnitude(table: pd.DataFrame) -> np.ndarray:
    """m_B of eq. 4, if calibrated. The synthetic `peak_mag` is 0.04 mag brighter per unit c."""
    x0 = numbers(table, "x0")
    return 10.5 - 2.5 * np.log10(np.where((x0 > 0) & table["peak_mag"].notna(), x0, np.nan))


def _sample(
    table: pd.DataFrame, settings: StandardiseSettings, cosmology: Cosmology
) -> TrippSample:
    names = ("x1", "x2", "c") if (numbers(table, "x2_err") > 0).any() else ("x1", "c")
    z = _cmb_redshift(table) if settings.to_cmb_frame else numbers(table, "z")
    z = np.where(z > 0, z, np.nan)
    modulus = cosmology.distance_modulus(z)
    per_z = (cosmology.distance_modulus(1.001 * z) - modulus) / (0.001 * z)
    z_err = np.nan_to_num(numbers(table, "z_err" if "z_err" in table else "redshift_err"))
    z_variance = z_err**2 + (settings.peculiar_velocity / SPEED_OF_LIGHT) ** 2
    values = [_paper_magnitude(table) - modulus, *(numbers(table, name) for name in names)]
    mass = numbers(table, "host_logmass")
    return TrippSample(
        parameters=names,
        values=np.column_stack(values),
        covariance=_covariance(table, names),
        other_variance=per_z**2 * z_variance + (_LENSING * z) ** 2,
        step=0.5 * (mass >= settings.step_mass) - 0.5 * (mass < settings.step_mass),
    )


def _cuts(table: pd.DataFrame, sample: TrippSample, s: StandardiseSettings) -> dict:
    from scipy.special import chdtrc

    z, c, covariance = numbers(table, "z"), sample.values[:, -1], sample.covariance
    probability = numbers(table, "fitprob")
    if "chi2" in table:
        probability = chdtrc(numbers(table, "ndof"), numbers(table, "chi2"))
    fitted = np.isfinite(sample.values.sum(axis=1) + covariance.sum(axis=(1, 2)))
    cuts = {
        "fit and coverage": fitted & passed_coverage(table),
        "no peculiar subtype": subtypes_of(table).isin(STANDARD).to_numpy(),
        "redshift": (z >= s.z_min) & (z <= s.z_max),
        "shape": np.linalg.norm(sample.values[:, 1:-1], axis=1) < s.max_shape,
        "error of c": numbers(table, "c_err") < s.max_c_err,
        "error of x1": numbers(table, "x1_err") < s.max_x1_err,
        "fit probability": ~(probability < s.min_fit_probability),
    }
    if "x2" in sample.parameters:
        limit = s.max_correlation**2 * covariance[:, 2, 2] * covariance[:, 3, 3]
        cuts["correlation of x2 and c"] = covariance[:, 2, 3] ** 2 < limit
    return cuts | {"colour": (c > s.c_range[0]) & (c < s.c_range[1])}


def _warnings(
    table: pd.DataFrame, sample: TrippSample, fit: Maximum, settings: StandardiseSettings
) -> list:
    warnings, z_complete = [], settings.z_complete
    unplaced = np.isnan(numbers(table, "ra") + numbers(table, "dec")).sum()
    if settings.to_cmb_frame and unplaced:
        warnings.append(
            f"{unplaced:,} supernovae have no ra and dec, so their redshifts were not moved to the "
            "CMB frame. If they are in it already, set to_cmb_frame = false."
        )
    if sample.step is None:
        warnings.append(f"No mass step: it needs host_logmass for {_MIN_HOSTS} hosts on each side.")
    if "cov_x0_c" not in table:
        warnings.append("The table has no covariances (cov_x0_c, ...), so they are taken as zero.")
    if (share := np.mean(numbers(table, "z") > z_complete)) > 0.05:
        warnings.append(
            f"{share:.0%} of the supernovae lie beyond z = {z_complete}, and the fit does not "
            "correct for their selection. Set z_max to leave them out."
        )
    if np.isnan(list(fit.errors.values())).any():
        warnings.append(
            Invalidating("These supernovae do not bound every coefficient, so there are no errors.")
        )
    return warnings


def _by_estimator(sample: TrippSample, priors: Mapping[str, float]) -> dict[str, TrippSample]:
    return {"paper": sample, "deconvolved": sample.without_priors(priors).deconvolved()}


def standardise(
    table: pd.DataFrame,
    settings: StandardiseSettings | None = None,
    cosmology: Cosmology | None = None,
    priors: Mapping[str, float] | None = None,
    model: str = DEFAULT_SALT,
    source: str = "table",
) -> Standardisation:
    """Fit alpha, alpha2, beta, the mass step and the scatter to the columns that `detect` writes.

    `priors` are the widths of the Gaussian priors on x1, x2 and c in the fits of `model`.
    """
    settings, priors = settings or StandardiseSettings(), priors or {}
    needed = ["name", "z", "peak_mag", "x0", "x1", "c", "x0_err", "x1_err", "c_err"]
    require_columns(table, needed, source)
    everything = _sample(table, settings, cosmology or Cosmology())
    failed, flow = apply_cuts(_cuts(table, everything, settings))
    used = failed == ""
    if used.sum() < MIN_SUPERNOVAE:
        counts = ", ".join(f"{cut} {left}" for cut, left in flow.itertuples(index=False))
        raise EexsimError(
            f"{source}: {MIN_SUPERNOVAE} supernovae must pass the cuts. Left after each: {counts}."
        )
    sample = everything.take(used)
    if min(np.sum(sample.step == side) for side in (-0.5, 0.5)) < _MIN_HOSTS:
        sample = replace(sample, step=None)
    samples = _by_estimator(sample, priors)
    fits = {name: fit_tripp(each) for name, each in samples.items()}
    fit = fits[settings.estimator]

    residual, variance = np.full((2, len(table)), np.nan)
    residual[used], variance[used] = samples[settings.estimator].residuals(fit.values)
    kept = table.filter(regex=r"^(name|z|subtype|status|peak_mag|x1|x2|c|host_logmass|flag_.*)$")
    supernovae = kept.assign(
        hubble_residual=residual, hubble_residual_err=np.sqrt(variance), failed_cut=failed
    )
    population, warnings = None, _warnings(table[used], sample, fit, settings)
    complete = np.isin(failed, ["", "colour"]) & (numbers(table, "z") <= settings.z_complete)
    # Supernovae are injected by `peak_mag`, so a population needs the coefficients of that.
    values = sample.values.copy()
    values[:, 0] += table["peak_mag"][used] - _paper_magnitude(table)[used]
    of_peak = fit_tripp(_by_estimator(replace(sample, values=values), priors)[settings.estimator])
    try:
        population = fit_population(
            everything.take(complete).without_priors(priors), of_peak, model
        )
    except EexsimError as error:
        warnings.append(f"No population was fitted: {error}.")
    paper, deconvolved = (each.table() for each in fits.values())
    return Standardisation(
        table=paper.merge(deconvolved, on="parameter", suffixes=("", "_deconvolved")),
        fit=fit,
        supernovae=supernovae,
        excess=compare_residuals(supernovae),
        population=population,
        cut_flow=flow,
        warnings=tuple(warnings),
    )
