"""R_x and per-object efficiencies from a sample's own twins, with no observing log."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.rate.inputs import is_rate_column
from eexsim.analyses.rate.job import Rate, rate_from_trials
from eexsim.analyses.search.job import search
from eexsim.analyses.twins.efficiencies import object_efficiencies
from eexsim.analyses.twins.figures import efficiency_figure
from eexsim.analyses.twins.injections import (
    CutCheck,
    can_be_twinned,
    check_cuts,
    detect_twins,
    make_twin_simulator,
    require_twinnable,
)
from eexsim.analyses.twins.learning import TooFewSupernovae, asks_for_models, learn
from eexsim.config import Config, ConfigLike, FamilyPaths, load_config, with_families
from eexsim.core.errors import EexsimError, Invalidating, Routine
from eexsim.core.settings import SettingsLike
from eexsim.detect.pipeline import Pipeline
from eexsim.infer.comparison import inside_redshifts, select_sample
from eexsim.infer.settings import RateSettings
from eexsim.models.excess import DEFAULT_THRESHOLD
from eexsim.report.page import Page
from eexsim.results import Job, Out, Outputs, Result
from eexsim.rise.pooling.r_x import HEADLINE
from eexsim.simulate.reporting import Reporting
from eexsim.simulate.simulator import coverage_warnings
from eexsim.simulate.sky_term import SourceTerm, measure_source_term
from eexsim.workers import check_workers

_FEW_TWINS = 20
_ALSO_WRITTEN = ("name", "twin_of", "t_exp", "t0", "t_fd", "excess_share")
_RATES = {
    "selected_smooth": "Smooth twins that pass the cuts",
    "selected_excess": "Twins with an excess that pass",
    "false_positive_rate": "Smooth ones then flagged",
    "efficiency": "Those with an excess then flagged",
}
_LABELS = {"cadence": "Cadence (d)", "peak_snr": "Peak S/N", "n_twins": "Twins", **_RATES}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Twins(Result):
    """The result of `twins`.

    Attributes:
        rate: The posterior of R_x, from the sample's twins as a campaign.
        efficiencies: One row per twinned supernova.
        table: One row per twin: detections, truth and `twin_of`.
        detections: The real supernovae, as `detect` gives them.
    """

    rate: Rate
    efficiencies: pd.DataFrame
    table: pd.DataFrame
    detections: pd.DataFrame
    source_term: SourceTerm
    early_cuts: CutCheck

    def answer(self) -> str:
        return replace(self.rate, warnings=self.warnings).answer()

    def details(self) -> str:
        return self.rate.details()

    def findings(self) -> dict[str, Any]:
        return self.rate.to_dict() | {
            "n_twins": len(self.table),
            "n_twinned": len(self.efficiencies),
            "measured_source_term": self.source_term._asdict(),
            "early_cuts": self.early_cuts._asdict(),
        }

    def outputs(self) -> Outputs:
        written = [c for c in self.table if c in _ALSO_WRITTEN or is_rate_column(c)]
        return {
            "efficiencies.csv": self.efficiencies,
            "twins.csv": self.table[written],
            "detections.csv": self.detections,
            **self.rate.outputs(),
        }

    def page(self) -> Page:
        page, flag = self.rate.page(), self.rate.flag or "best"
        page.section("Each supernova")
        page.figure(
            efficiency_figure(self.efficiencies, flag),
            "object_efficiencies",
            "What becomes of each supernova's twins, at the configured family weights. Rates are "
            "shrunk towards those of the others, as far as the differences are noise.",
        )
        ranked = self.efficiencies.sort_values("efficiency", ascending=False)
        page.table(
            ranked.assign(status=ranked["status"].astype(str).str.replace("_", " ")),
            "Every twinned supernova, those in which an excess is likeliest to be flagged first.",
            dict.fromkeys(_RATES, ".1%") | {"cadence": ".1f", "peak_snr": ".0f"},
            labels=_LABELS | {f"flag_{flag}": "Flagged"},
        )
        return page


def twins(
    sources: Any,
    out: Out = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    jobs: int | None = None,
    fit_source_term: bool = True,
    overwrite: bool = False,
    progress: bool = True,
    settings: SettingsLike = None,
    statistic: str | None = None,
    prior: str | None = None,
    mix: str | None = None,
    match: str | None = None,
    completeness: str | None = None,
    subtypes: Sequence[str] | None = None,
    z_min: float | None = None,
    z_max: float | None = None,
    effort: float | None = None,
    seed: int | None = None,
    height: float | None = None,
    family: FamilyPaths = None,
    census: str | Path | None = None,
    models: bool = False,
) -> Twins:
    """Detect excesses in real light curves and in `n` twins of them, and infer R_x.

    Args:
        sources, out, catalog, z, overwrite: As for `detect`.
        config: Its `survey` and its redshift range are not read: the sample supplies both.
        jobs, progress: As for `run`.
        fit_source_term: Replace `noise.source_term` if the sample's own errors rule it out.
        settings, statistic, prior, mix, match, completeness, subtypes, z_min, z_max, effort: As
            for `rate`. The statistic is by default the score, unless the twins are models.
        seed: Of the posterior's sampler; by default the configuration's, which draws the twins.
        height: The least excess that counts, over the g peak. By default 0.05, unless the twins
            are models or `excess.threshold` has been changed.
        family: Folders of your own models of an excess, to inject too.
        census: The folder of this sample's census, for its smooth population and its R_x.
        models: Inject the configuration's whole models, and learn nothing from the sample.

    Returns:
        `Twins`, with the `rate` and each supernova's `efficiencies`.

    Example:
        api.twins("lightcurves/", catalog="catalog.csv", z_max=0.06).rate.r_x_wide
    """
    config = with_families(load_config(config), family)
    if census is not None:
        config = load_config(config, {"population.census": str(census)})
    why_models = "--models" if models else asks_for_models(config)
    config, defaults = _defaults(config, height, why_models)
    settings = defaults.updated(
        settings,
        statistic=statistic,
        prior=prior,
        mix=mix,
        match=match,
        completeness=completeness,
        subtypes=subtypes,
        z_min=z_min,
        z_max=z_max,
        effort=effort,
        seed=seed,
    )
    check_workers(jobs)
    sources = list(sources) if isinstance(sources, Iterator) else sources
    job = Job("twins", out, overwrite, config=config, settings=settings, code=__name__)
    lightcurves = job.read_sample(sources, catalog, z, jobs)
    real = search(lightcurves, Pipeline(config.detector, config.cosmology), config)
    chosen = can_be_twinned(real.table) & inside_redshifts(real.table, settings)
    source_term = measure_source_term(lightcurves, config.seed)
    if fit_source_term:
        used = source_term.or_else(config.noise.source_term)
        job.config = config = config.replace({"noise.source_term": used})
    require_twinnable(config, chosen)
    analysed = select_sample(real.table, settings)[0]  # an empty one fails before the work
    learned = None
    if why_models:
        job.warn(
            Routine(f"The twins are models, as {why_models} asks, and not the sample's rises.")
        )
    else:
        try:
            learned = learn(lightcurves, sources, config)
            job.warn(*learned.warnings(analysed["name"]))
        except TooFewSupernovae as error:
            job.warn(f"the twins have models' rises and noise, since {error}")
    simulator = make_twin_simulator(config, lightcurves, real.table, chosen, learned)

    table = detect_twins(config, simulator, jobs, progress)
    grid = config.population.grid if simulator.population.uses_grid else "none"
    context = {
        "definition": config.excess.describe(),
        "grids": f"{grid} injected, {config.detector.grid} in the detectors",
        "twins": f"{config.n:,} of {chosen.sum():,} supernovae",
        "source term": _describe(source_term, config.noise.source_term),
    }
    if learned:
        context["learned"] = f"the rises and the noise of {len(learned.prepared):,} supernovae"
    compared = table[["twin_of", *filter(is_rate_column, table)]]
    source = "From twins of the sample's own supernovae"
    rate = rate_from_trials(compared, real.table, settings, config, context, source)
    efficiencies = _efficiencies(table, real.table[chosen], rate.flag or "best")
    cuts = check_cuts(table, real.table)
    rate.context["early cuts"] = (
        f"{cuts.passed} supernovae pass; their twins predict {cuts.predicted:.0f}"
    )
    warnings = (
        *real.warnings,
        *cuts.warnings,
        *_warnings(Reporting.of(lightcurves).detections_only[chosen], config.n),
        *simulator.population.warnings,
        *coverage_warnings(table),
        *rate.warnings,
    )
    job.checksums |= real.checksums | simulator.population.checksums
    result = Twins(
        rate=replace(rate, warnings=warnings),
        efficiencies=efficiencies,
        table=table,
        detections=real.table,
        source_term=source_term,
        early_cuts=cuts,
        warnings=warnings,
        record={"seed": config.seed},
    )
    return job.finish(result)


def _defaults(config: Config, height: float | None, why_models: str) -> tuple[Config, RateSettings]:
    """Learned twins take the census's height, and the statistic that says most."""
    if why_models and config.population.census is not None:
        raise EexsimError(f"{why_models} needs whole models, so it cannot go with a census.")
    if height is None and not why_models and config.excess.threshold == DEFAULT_THRESHOLD:
        height = HEADLINE
    if height is not None:
        config = config.replace({"excess.threshold": height})
    scored = not why_models and "score" in config.detector.methods
    return config, RateSettings(seed=config.seed, statistic="score" if scored else "best")


def _efficiencies(table: pd.DataFrame, originals: pd.DataFrame, flag: str) -> pd.DataFrame:
    shown = ["name", "z", "status", f"flag_{flag}", "cadence", "peak_snr"]
    return originals[shown].merge(object_efficiencies(table, flag), on="name")


def _describe(measured: SourceTerm, used: float) -> str:
    if np.isnan(measured.value):
        return f"{used:.3f}; too few bright supernovae to measure it"
    return f"{used:.3f}; the sample's errors give {measured.value:.3f} +- {measured.error:.3f}"


def _warnings(detections_only: np.ndarray, n_twins: int) -> list[str]:
    warnings, n = [], len(detections_only)
    if detections_only.any():
        gravity = Invalidating if detections_only.mean() > 0.5 else str
        warnings.append(
            gravity(
                f"{detections_only.sum()} of {n} twinned supernovae list detections only. Their "
                "twins have no epoch before the real first detection, which an excess itself "
                "brings forward, so the efficiencies depend on the answer. Use forced photometry."
            )
        )
    if n_twins < _FEW_TWINS * n:
        warnings.append(
            f"with only {n_twins // n} twins each, the efficiencies of single supernovae are "
            f"poorly measured. Use --n {100 * n} or more."
        )
    return warnings
