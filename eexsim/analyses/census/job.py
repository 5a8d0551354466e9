"""The census of a sample, from files to a result that has checked itself."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from eexsim.analyses.census import checks
from eexsim.analyses.census.early_light import early_light_trends
from eexsim.analyses.census.estimate import estimate_r_x
from eexsim.analyses.census.families import choose_families, family_shares, has_detected_tails
from eexsim.analyses.census.injection import SampleInjector, completeness
from eexsim.analyses.census.measure import Measurement, measure
from eexsim.analyses.census.result import Census
from eexsim.analyses.census.sample import CensusSample, choose, name_samples
from eexsim.analyses.census.settings import CensusSettings
from eexsim.analyses.census.splits import split_sample
from eexsim.analyses.census.supernovae import describe_population, describe_supernovae
from eexsim.analyses.census.volume import per_volume, selection_warnings
from eexsim.config import Config, ConfigLike, FamilyPaths, load_config, with_families
from eexsim.core.progress import progress_bar
from eexsim.core.settings import SettingsLike
from eexsim.marks import read_marks
from eexsim.models.family import Family
from eexsim.photometry.bands import band_checksums
from eexsim.results import Job, Out
from eexsim.rise.pooling.learning import learn_population
from eexsim.rise.pooling.r_x import exclusion_map
from eexsim.rise.population import default_population
from eexsim.rise.shapes import POWER_LAW, ROUNDED
from eexsim.rise.stored import spaced_draws
from eexsim.rise.window import Window
from eexsim.workers import Workers, check_workers

_STEPS, _FORM_STEPS = 13, 4  # of the progress bar
_BY_EYE = (
    "Leaving out supernovae by eye biases R_x, since those with an excess are the ones that look "
    "odd. Quote the answers both with and without the rejected ones."
)


def census(
    sources: Any,
    out: Out = None,
    *,
    catalog: Any = None,
    z_max: float | None = None,
    family: FamilyPaths = None,
    magnitude_limit: float | None = None,
    marks: str | Path | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    settings: SettingsLike = None,
    config: ConfigLike = "ztf",
    overwrite: bool = False,
    progress: bool = True,
) -> Census:
    """Measure the share of supernovae with an early excess, by its height and by its cause.

    Args:
        sources: Files, folders, data sets' names, tables or a `LightCurves`. Each folder is a
            sample with its own noise, as is each value of a catalogue's column `sample`.
        out: A folder for the results.
        catalog: A file or table with `name` and `z`. R_x is also given by `subtype`, `x1` and
            `host_logmass`, if it has them.
        z_max: Leave out supernovae at higher redshifts.
        family: Folders of your own models, whose shares are measured too.
        magnitude_limit: The faintest AB peak that the sample would have held. With it, shares are
            also given per volume.
        marks: A file of marks from a report. Rejected supernovae are left out, and the answer is
            given with them too.
        seed: The random seed; 0 by default.
        jobs: Cores to use; by default all. The result does not depend on it.
        scheduler: The address of a Dask scheduler, in place of `jobs`. Four workers are of use.
        settings: A `CensusSettings`, a dictionary or a TOML file.
        config: A preset, a TOML file or a `Config`, for `input`, `bands`, `cosmology` and the
            models of `population.custom`.
        overwrite: Replace an earlier census in `out`.
        progress: Show a progress bar on a terminal.

    Returns:
        A `Census`. Quote its `r_x_above` only if it is `quotable`.

    Example:
        result = api.census("lightcurves/", catalog="catalog.csv")
        print(result.quotable, result.r_x_above["0.05"])
    """
    chosen = CensusSettings.resolve(
        settings, z_max=z_max, magnitude_limit=magnitude_limit, seed=seed
    )
    check_workers(jobs, scheduler)
    config, workers = with_families(load_config(config), family), Workers(jobs, scheduler)
    job = Job("census", out, overwrite, config=config, settings=chosen, code=__name__)
    models = choose_families(chosen.grid, config.population)
    sources = list(sources) if isinstance(sources, Iterator) else sources
    curves = job.read_sample(sources, catalog, jobs=jobs)
    job.checksums |= models.checksums | {"bands": band_checksums(curves.bands)}
    job.warn(*models.warnings)
    marked = read_marks(marks, curves.meta, job)
    with threadpool_limits(1):
        sample = choose(curves, name_samples(curves, sources), chosen.z_max, config)
    samples = [sample.without(marked.rejects(sample.meta))]
    if len(samples[0].prepared) < len(sample.prepared):
        samples.append(sample)
        job.warn(_BY_EYE)
    with threadpool_limits(1), progress_bar("Census", _STEPS * len(samples), progress) as advance:
        result, *whole = (
            take_census(own, models.families, models.grid, chosen, config, workers, advance)
            for own in samples
        )
    table, with_rejected = marked.label(result.supernovae), whole[0] if whole else None
    return job.finish(replace(result, supernovae=table, marks=marked, with_rejected=with_rejected))


def take_census(
    sample: CensusSample,
    families: Sequence[Family],
    grid: str,
    settings: CensusSettings,
    config: Config,
    workers: Workers,
    advance: Callable[[float], None],
) -> Census:
    """Of a chosen sample. Each part has its own random numbers, so the workers change nothing."""
    limit_sigma, windows = config.input.limit_sigma, [own.window for own in sample.prepared]
    streams = iter(np.random.default_rng(settings.seed).spawn(8))

    def run(calls: Sequence[Callable[[], Any]], steps: int) -> list[Any]:
        outcomes = []
        for outcome in workers.in_threads(calls):
            outcomes.append(outcome)
            advance(steps)
        return outcomes

    in_form = partial(_measure_in_form, windows, families, limit_sigma, settings.sweeps)
    forms = run([partial(in_form, f, next(streams)) for f in (POWER_LAW, ROUNDED)], _FORM_STEPS)
    first, used = forms[0], sample.used
    curves = {question: [own.curves[question] for own in forms] for question in first.curves}
    exclusion, injector = exclusion_map(curves), SampleInjector(sample.prepared, first)
    supernovae = describe_supernovae(forms, used, config.cosmology)
    stack, scatter = checks.stack_residuals(first)
    early_light = early_light_trends(first.fitter, used)
    tasks = (
        partial(family_shares, forms, sample.prepared, families, limit_sigma, next(streams)),
        partial(checks.recovery, injector, settings.sweeps, next(streams)),
        partial(completeness, injector, families, settings.injections, next(streams)),
        partial(checks.false_excesses, injector),
    )
    by_family, recovered, found, nothing = run(tasks, 1)
    sides = {
        key: np.mean([checks.relative(own.sides[key]) for own in forms], 0) for key in first.sides
    }
    names = list(used["name"].astype(str))
    outcomes = [
        checks.convergence(forms),
        checks.second_family(*forms),
        *nothing,
        recovered,
        checks.residuals(stack, scatter),
        checks.influence(sides[checks.JUDGED], names),
        checks.odd_peaks(sides, supernovae["odd_peak"].to_numpy(), names),
    ]
    r_x = estimate_r_x(forms, exclusion, outcomes, has_detected_tails(by_family, families))
    volume, warnings = None, selection_warnings(supernovae, used["z"], settings)
    if settings.magnitude_limit:
        volume = per_volume(
            r_x, by_family, sides, supernovae, used["z"], settings, config.cosmology, next(streams)
        )
    table = sample.meta[["name", "z", "status"]].join(supernovae)
    result = Census(
        r_x=r_x,
        exclusion=exclusion,
        shares=by_family,
        per_volume=volume,
        checks=outcomes,
        supernovae=table.assign(sample=sample.meta["sample"], problem=sample.meta["problem"]),
        splits=split_sample(used, sides),
        early_light=early_light,
        population=describe_population(forms, supernovae, next(streams)),
        population_draws=spaced_draws([own.draws.populations for own in forms]),
        completeness=found,
        residuals=stack,
        grid=grid,
        fits=first,
        lightcurves=sample.curves,
        limit_sigma=limit_sigma,
        warnings=(*sample.warnings, *warnings),
    )
    advance(1)
    return result


def _measure_in_form(
    windows: Sequence[Window],
    families: Sequence[Family],
    limit_sigma: float,
    sweeps: int,
    form: int,
    rng: np.random.Generator,
) -> Measurement:
    fitter = learn_population(windows, default_population(form), limit_sigma)
    return measure(fitter, families, sweeps, rng)
