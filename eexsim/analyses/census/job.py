"""The census of a sample, from files to a result that has checked itself."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from eexsim.analyses.census import checks
from eexsim.analyses.census.estimate import Systematics, estimate_curve, family_limits
from eexsim.analyses.census.excesses import model_excesses
from eexsim.analyses.census.hierarchy import Effort, Learned, initial_state, learn
from eexsim.analyses.census.injection import Injector, calibrate
from eexsim.analyses.census.result import Census
from eexsim.analyses.census.sample import Sample, name_samples, select
from eexsim.analyses.census.settings import CensusSettings
from eexsim.analyses.census.splits import split_sample
from eexsim.analyses.census.supernovae import describe_population, describe_supernovae
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.progress import progress_bar
from eexsim.core.settings import SettingsLike
from eexsim.detect.prepare import reddening
from eexsim.models.load import best_grid, load_grid
from eexsim.photometry.bands import band_checksums
from eexsim.results import Job, Out
from eexsim.rise.fitter import in_threads
from eexsim.rise.shapes import POWER_LAW, ROUNDED
from eexsim.workers import count_workers

_ROUNDS = 4
_STEPS = 2 * _ROUNDS + 11  # of the progress bar


def census(
    sources: Any,
    out: Out = None,
    *,
    catalog: Any = None,
    z_max: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    settings: SettingsLike = None,
    config: ConfigLike = "ztf",
    overwrite: bool = False,
    progress: bool = True,
) -> Census:
    """Measure the share of supernovae with an early excess, against the excess's height.

    Args:
        sources: Files, folders, tables or a `LightCurves`. Each folder is a sample with its own
            noise, as is each value of a catalogue's column `sample`.
        out: A folder for the results.
        catalog: A file or table with `name` and `z`. R_x is also given by `subtype`, `x1` and
            `host_logmass`, if it has them.
        z_max: Leave out supernovae at higher redshifts.
        seed: The random seed; 0 by default.
        jobs: Cores to use; by default all. The result does not depend on it.
        settings: A `CensusSettings`, a dictionary or a TOML file.
        config: A preset, a TOML file or a `Config`, for `input`, `bands` and `cosmology`.
        overwrite: Replace an earlier census in `out`.
        progress: Show a progress bar on a terminal.

    Returns:
        A `Census`. Quote its `r_x_above` only if it is `quotable`.

    Example:
        result = api.census("lightcurves/", catalog="catalog.csv")
        print(result.quotable, result.r_x_above["0.05"])
    """
    chosen = CensusSettings.resolve(settings, z_max=z_max, seed=seed)
    config, threads = load_config(config), count_workers(jobs, 64)
    job = Job("census", out, overwrite, config=config, settings=chosen)
    sources = list(sources) if isinstance(sources, Iterator) else sources
    curves = job.read_sample(sources, catalog, jobs=jobs)
    grid = best_grid() if chosen.grid == "auto" else chosen.grid
    job.checksums |= {"grid": load_grid(grid).checksum, "bands": band_checksums(curves.bands)}
    with threadpool_limits(1), progress_bar("Census", _STEPS, progress) as advance:
        sample = select(
            curves, name_samples(curves, sources), chosen.z_max, config.input.limit_sigma
        )
        advance(1)
        mwebv = np.nan_to_num(reddening(curves))[sample.used.index]
        effort = Effort(config.input.limit_sigma, threads, advance)
        result = _measure(sample, mwebv, grid, chosen, config, effort)
    return job.finish(result)


def _learn_families(sample: Sample, settings: CensusSettings, effort: Effort) -> list[Learned]:
    """Both smooth families, side by side. A chain that has not converged runs on."""
    windows, found = [own.window for own in sample.prepared], {}

    def run(family: int) -> None:
        rng = np.random.default_rng([settings.seed, family])
        learned = learn(windows, initial_state(family), effort, rng, _ROUNDS, settings.sweeps)
        for longer in (2, 4):
            if not checks.convergence([learned]).passed:
                quiet = effort._replace(advance=lambda amount: None)
                learned = learn(windows, learned.state, quiet, rng, 2, longer * settings.sweeps)
        found[family] = learned

    in_threads(run, range(2), effort.jobs)
    return [found[POWER_LAW], found[ROUNDED]]


def _measure(
    sample: Sample,
    mwebv: np.ndarray,
    grid: str,
    settings: CensusSettings,
    config: Config,
    effort: Effort,
) -> Census:
    families = _learn_families(sample, settings, effort)
    first, names = families[0], list(sample.used["name"].astype(str))
    rng = np.random.default_rng([settings.seed, len(families)])
    likelihood = np.mean([own.likelihood for own in families], axis=0)
    supernovae = describe_supernovae(families, mwebv, config.cosmology)
    injector = Injector(sample.prepared, first, effort)
    calibration = calibrate(injector, model_excesses(load_grid(grid)), settings.injections, rng)
    stack, scatter = checks.stack_residuals(first, rng)
    outcomes = [
        checks.convergence(families),
        checks.second_family(*families),
        checks.baseline(sample.prepared, first, effort),
        checks.negative_pulses(first),
        checks.recovery(injector, rng),
        checks.residuals(stack, scatter),
        checks.influence(likelihood, names, rng),
        checks.odd_peaks(likelihood, supernovae["odd_peak"].to_numpy(), names, rng),
    ]
    effort.advance(2)
    systematics = Systematics(calibration, outcomes)
    curve, undecided = estimate_curve(families, systematics, rng)
    shares = np.concatenate([own.shares for own in families])
    table = sample.meta[["name", "z", "status"]].join(supernovae.set_axis(sample.used.index))
    result = Census(
        curve=curve,
        undecided=undecided,
        checks=outcomes,
        supernovae=table.assign(sample=sample.meta["sample"], problem=sample.meta["problem"]),
        splits=split_sample(sample.used, likelihood, systematics, rng),
        population=describe_population(families, supernovae, rng),
        families=family_limits(shares, calibration, rng),
        calibration=calibration,
        residuals=stack,
        grid=grid,
        fits=first,
        warnings=(*sample.warnings, *load_grid(grid).warnings),
    )
    effort.advance(1)
    return result
