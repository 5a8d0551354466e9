"""The two rates of Magee et al. (2022): supernovae per volume, and R_x from first detections."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.diversity.magee import figures
from eexsim.analyses.diversity.magee import injections as young
from eexsim.analyses.diversity.magee.age_counts import COUNT_LABELS, AgeCounts, analyse_ages
from eexsim.analyses.diversity.magee.settings import MageeSettings
from eexsim.analyses.diversity.magee.volumetric import Exposure, VolumetricRate, volumetric_rate
from eexsim.analyses.diversity.magee.young_sample import fit_ages, select_young
from eexsim.analyses.rate.figures import posterior_figure
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.errors import EexsimError
from eexsim.core.settings import SettingsLike
from eexsim.detect.pipeline import Pipeline
from eexsim.detect.table import is_analysed
from eexsim.infer.efficiency import describe_groups
from eexsim.infer.result import describe_weights
from eexsim.infer.trials import Trials
from eexsim.photometry.lightcurves import LightCurves
from eexsim.report.labels import in_words
from eexsim.report.page import Page
from eexsim.results import Job, Out, Outputs, Result
from eexsim.simulate.simulator import coverage_warnings
from eexsim.surveys.footprint import Footprint
from eexsim.surveys.load import load_survey
from eexsim.workers import check_workers

_FEWEST_INJECTIONS = 20  # that pass the cuts
_R_X = "{median:.0%} ({lo68:.0%} to {hi68:.0%})"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MageeRates(Result):
    """The result of `magee`.

    Attributes:
        sample: Every real supernova, with its `status`, fitted `age` and `weight` in the rate.
        injections: The same columns and the truth, for the configured population.
    """

    volumetric: VolumetricRate
    ages: AgeCounts
    sample: pd.DataFrame
    injections: pd.DataFrame
    settings: MageeSettings
    exposure: Exposure
    facts: dict[str, str]

    def answer(self) -> str:
        r_x = self.ages.posteriors["consistent"].summary
        return (
            f"The volumetric rate is {self.volumetric}, from {len(self.volumetric.weights)} "
            f"supernovae. Their ages at first detection give an excess fraction of "
            f"{r_x['median']:.0%} (68%: {r_x['lo68']:.0%} to {r_x['hi68']:.0%}), counting every "
            "excess of the injected models."
        )

    def details(self) -> str:
        lines = ["R_x from ages at first detection:"]
        for way, posterior in self.ages.posteriors.items():
            lines.append(f"  {way:<19}{posterior}  {self.ages.caveat(way)}".rstrip())
        lines += ["", *(f"  {label:<17}{text}" for label, text in self.facts.items())]
        counts = in_words(self.ages.counts, COUNT_LABELS)
        return "\n".join([*lines, "", counts.to_string(index=False, float_format="{:.1f}".format)])

    def findings(self) -> dict[str, Any]:
        return {
            "volumetric_rate": self.volumetric.to_dict(),
            **self.ages.to_dict(),
            "status": self.sample["status"].value_counts().to_dict(),
            "facts": self.facts,
            "exposure": self.exposure._asdict(),
        }

    def outputs(self) -> Outputs:
        return {
            "sample.csv": self.sample,
            "shells.csv": self.volumetric.shells,
            "counts.csv": self.ages.counts,
            "age_errors.csv": self.ages.errors,
        }

    def page(self) -> Page:
        rate, ages = self.volumetric, self.ages
        page = Page("Rates from first detections", "After Magee et al. (2022)", COUNT_LABELS)
        per_volume = f"{rate.rate * 1e5:.2f} ± {rate.error * 1e5:.2f}"
        fractions = {
            f"R_x (68%), {way}": _R_X.format(**ages.posteriors[way].summary)
            for way in ("consistent", "paper")
        }
        page.headline({"rate, 1e-5 per Mpc3 per year": per_volume, **fractions})
        page.facts(self.facts)
        page.section("Volumetric rate")
        caption = "Each supernova stands for (1 + z) over the lower curve."
        page.figure(figures.shells_figure(rate.shells), "shells", caption)
        page.section("Excess fraction")
        page.figure(posterior_figure(ages.posteriors), "posterior", "68% intervals are shaded.")
        caption = "Expected counts are at the rate above and the configured family weights."
        page.figure(figures.counts_figure(ages.counts), "counts", caption)
        page.table(ages.counts, "Supernovae by age at first detection.", ".1f")
        page.section("How good the fitted ages are")
        page.figure(figures.ages_figure(self.injections), "ages", "Injections that pass the cuts.")
        page.table(ages.errors, "Fitted minus true age, days.", "+.2f")
        return page


def magee(
    sources: Any,
    out: Out = None,
    *,
    catalog: Any = None,
    config: ConfigLike = "ztf",
    jobs: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
    settings: SettingsLike = None,
    fields: Sequence[int] | str | None = None,
    t0_min: float | None = None,
    t0_max: float | None = None,
    bands: Sequence[str] | None = None,
    days_before_peak: float | None = None,
    snr: float | None = None,
    reference_share: float | None = None,
    completeness: str | None = None,
) -> MageeRates:
    """The volumetric rate and R_x of a sample that holds every supernova its survey found young.

    Args:
        sources, out, catalog, overwrite: As for `detect`.
        config: The log and the redshift range. `n` normal supernovae are injected for the
            volumetric rate, and `n` of `population` for R_x.
        jobs, progress: As for `run`.
        settings: A `MageeSettings`, or its keys as a dictionary or a TOML file.
        fields, t0_min, t0_max, bands, days_before_peak, snr, reference_share, completeness: Short
            for these keys of `settings`.

    Returns:
        `MageeRates`, with `volumetric.rate` and `ages.posteriors`.

    Example:
        api.magee("photometry.csv", catalog="catalog.csv", fields="ztf-high-cadence")
    """
    config = load_config(config)
    settings = MageeSettings.resolve(
        settings,
        fields=fields,
        t0_min=t0_min,
        t0_max=t0_max,
        bands=bands,
        days_before_peak=days_before_peak,
        snr=snr,
        reference_share=reference_share,
        completeness=completeness,
    )
    check_workers(jobs)
    job = Job("magee", out, overwrite, config=config)
    lightcurves = job.read_sample(sources, catalog)
    campaign = _prepare(lightcurves, config, settings)
    sample = _select(lightcurves, campaign, config)

    settings, simulator = campaign.settings, campaign.simulator(config)
    days = (settings.t0_max or 0) - (settings.t0_min or 0)
    exposure = Exposure(simulator.volume, days, simulator.time_span, simulator.volume_time)
    normal = _enough(campaign.run(young.normal_population(config), False, progress, jobs))
    injections = _enough(campaign.run(config, True, progress, jobs))
    counted = is_analysed(sample)
    z = sample["z"].to_numpy()[counted]
    volumetric = volumetric_rate(z, normal, exposure, settings, config.cosmology)
    sample.loc[counted, "weight"] = volumetric.weights
    explosions = volumetric.rate * simulator.volume_time
    ages = analyse_ages(sample, injections, explosions, settings, config.cosmology, config.seed)

    facts = _facts(sample, campaign, config, volumetric)
    facts |= describe_weights(describe_groups(Trials.of(injections)))
    job.warn(*campaign.pipeline.warnings, *simulator.warnings, *coverage_warnings(injections))
    job.warn(*_warnings(sample, campaign, volumetric), *ages.warnings)
    job.settings = settings
    job.checksums |= simulator.checksums | campaign.pipeline.checksums
    result = MageeRates(
        volumetric=volumetric,
        ages=ages,
        sample=sample,
        injections=injections,
        settings=settings,
        exposure=exposure,
        facts=facts,
    )
    return job.finish(result)


def _prepare(real: LightCurves, config: Config, settings: MageeSettings) -> young.YoungCampaign:
    population, survey = config.population, load_survey(config.survey)
    if not 0 < population.excess_fraction < 1 or population.remove_excess:
        raise EexsimError(
            "R_x needs injections with and without an excess: see population.excess_fraction"
        )
    for owner, bands in (("the sample", real.bands), (survey.name, survey.bands)):
        if missing := [band for band in settings.bands if band not in bands]:
            raise EexsimError(f"--band {missing[0]}: {owner} has only {', '.join(bands)}")
    pipeline = Pipeline(config.detector, config.cosmology)
    t0 = select_young(real, pipeline, settings)[0]["t0"].dropna()
    if t0.empty:
        raise EexsimError("no supernova has a redshift and a SALT fit; `eexsim detect` shows why")
    settings = young.common_span(settings, t0, survey, population.z_max)
    survey = young.restrict_survey(config.survey, settings)
    return young.YoungCampaign(survey, young.DataStyle.of(real), pipeline, settings)


def _select(real: LightCurves, campaign: young.YoungCampaign, config: Config) -> pd.DataFrame:
    """The real supernovae, cut also to the volume that the injections fill."""
    table, fits = select_young(real, campaign.pipeline, campaign.settings)
    ra, dec = (real.meta[key].to_numpy(dtype=float, na_value=np.nan) for key in ("ra", "dec"))
    outside, placed = np.zeros(len(real), dtype=bool), np.isfinite(ra + dec)
    if isinstance(footprint := campaign.survey.footprint, Footprint):
        outside[placed] = ~footprint.contains(ra[placed], dec[placed])
    beyond = (table["z"] < config.population.z_min) | (table["z"] > config.population.z_max)
    reasons = ["outside_redshifts", "outside_fields"]
    table["status"] = np.select([beyond, outside], reasons, table["status"].to_numpy(object))
    table = fit_ages(table, fits, campaign.pipeline).assign(has_position=placed)
    if table["age"].isna().all():
        raise EexsimError(f"no supernova passes the cuts and has a 56Ni fit ({_left_out(table)})")
    return table


def _enough(injections: pd.DataFrame) -> pd.DataFrame:
    if (passed := is_analysed(injections).sum()) < _FEWEST_INJECTIONS:
        raise EexsimError(
            f"only {passed} of {len(injections):,} injections pass the cuts: raise --n"
        )
    return injections


def _left_out(sample: pd.DataFrame) -> str:
    counts = sample["status"][~is_analysed(sample)].value_counts()
    return ", ".join(f"{n} {status}" for status, n in counts.items()) or "none"


def _facts(
    sample: pd.DataFrame, campaign: young.YoungCampaign, config: Config, rate: VolumetricRate
) -> dict[str, str]:
    settings, survey, population = campaign.settings, campaign.survey, config.population
    return {
        "sample": f"{is_analysed(sample).sum()} counted; left out: {_left_out(sample)}",
        "volume": f"{survey.area:,.0f} deg2 of {survey.name}, z = {population.z_min:g} to "
        f"{population.z_max:g}, maxima from MJD {settings.t0_min:.1f} to {settings.t0_max:.1f}",
        "cuts": f"coverage, and a nightly {settings.snr:g}-sigma detection in each of "
        f"{', '.join(settings.bands)} over {settings.days_before_peak:g} d before maximum",
        "listed": f"{settings.reference_share:.0%} with a reference image; "
        f"spectroscopic completeness: {settings.completeness}",
        "pooled rate": f"{rate.pooled * 1e5:.2f} e-5, with each injection's own completeness",
        "definition": config.excess.describe(),
        "grids": f"{population.grid} injected, {config.detector.grid} in the fits",
    }


def _warnings(
    sample: pd.DataFrame, campaign: young.YoungCampaign, rate: VolumetricRate
) -> list[str]:
    counted = sample[is_analysed(sample)]
    troubles = {
        "have no position, and are taken to lie in the fields": ~counted["has_position"],
        "have no 56Ni fit, and count in the volumetric rate only": counted["age"].isna(),
    }
    warnings = [f"{rows.sum()} supernovae {what}." for what, rows in troubles.items() if rows.any()]
    if campaign.style.reporting.detections_only.any():
        warnings.append(
            "The sample lists detections only, so nothing bounds its explosion times from before. "
            "The injections were therefore analysed without their non-detections too."
        )
    if rate.injection_error > 0.5 * rate.error:
        warnings.append(f"The injections add an error of {rate.injection_error:.1e}: raise --n.")
    return warnings
