"""Fit supernovae one by one, from files to a report."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.fit.cautions import REASONS, fit_warnings
from eexsim.analyses.fit.known import check_blueshift, read_priors, with_redshifts
from eexsim.analyses.fit.result import COLUMNS, Fits
from eexsim.analyses.fit.settings import FitSettings
from eexsim.analyses.fit.single import FitTask, fit_one
from eexsim.analyses.fit.supernova import EXCESS, UNDECIDED, WAVELENGTHS
from eexsim.config import ConfigLike, FamilyPaths, load_config, with_families
from eexsim.core.errors import EexsimError, Routine, first_few
from eexsim.core.settings import SettingsLike
from eexsim.marks import REJECTED, read_marks
from eexsim.models.load import best_grid, load_grid
from eexsim.photometry.bands import band_checksums
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.readers.facts import RANGES
from eexsim.results import Job, Out
from eexsim.rise.noise_free import folder_family
from eexsim.rise.visits import collect_visits
from eexsim.simulate.custom_source import custom_folders
from eexsim.workers import check_workers, count_workers, map_in_workers

Measured = float | tuple[float, float] | None
_MOST_FOR_MODELS = 10
_FEWEST_FOR_WORKERS = 5  # fewer supernovae are done before a worker would have started


def fit(
    sources: Any,
    out: Out = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    distance: Measured = None,
    distmod: Measured = None,
    mwebv: float | None = None,
    host_ebv: float | None = None,
    host_rv: float | None = None,
    explosion: Measured = None,
    family: FamilyPaths = None,
    mask: Sequence[tuple[float, float]] | None = None,
    marks: str | Path | None = None,
    models: bool | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    settings: SettingsLike = None,
    config: ConfigLike = "ztf",
    overwrite: bool = False,
    progress: bool = True,
) -> Fits:
    """Say whether each supernova has an early excess, measure it, and ask what made it.

    Args:
        sources: Files, folders, tables or a `LightCurves`. A supernova's files are joined, and
            each telescope keeps its own baseline, scale and scatter.
        out: A folder for the results.
        catalog: A file or table with `name` and `z`, and optionally `mwebv` or `ra` and `dec`.
            It may have a column for each of `distance` to `explosion`.
        z: The redshift of supernovae that have none. It may be zero or less.
        distance, distmod: The luminosity distance in Mpc or its modulus, or (that, its error).
        mwebv, host_ebv, host_rv: E(B-V) in the Milky Way and in the host, and the host's R_V.
        explosion: A Gaussian prior on the explosion's MJD, as the mean or (mean, width).
        family: Folders of your own models, to weigh against a smooth rise and the other models.
        mask: Spans of MJD to leave out, each as (from, to).
        marks: A file of marks from a report. Rejected supernovae are not fitted.
        models: Whether to fit physical models to each excess; by default, for up to 10 supernovae.
        seed: The random seed; 0 by default.
        jobs: Cores to use; by default all. The result does not depend on it.
        scheduler: The address of a Dask scheduler, in place of `jobs`.
        settings: A `FitSettings`, a dictionary or a TOML file.
        config: A preset, a TOML file or a `Config`, for `input`, `bands`, `cosmology` and
            `population.custom`.
        overwrite: Replace earlier fits in `out`.
        progress: Show a progress bar on a terminal.

    Returns:
        `Fits`, whose `table` has a row for every input.

    Example:
        found = api.fit("sn2017cbv.txt", z=0.004)
        print(found.table[["verdict", "height", "t_first"]])
    """
    check_workers(jobs, scheduler)
    known: dict[str, Any] = {"mwebv": mwebv, "host_ebv": host_ebv, "host_rv": host_rv}
    for key, value in (("distance", distance), ("distmod", distmod), ("explosion", explosion)):
        known[key], known[f"{key}_err"] = (
            value if isinstance(value, tuple | list) else (value, None)
        )
    chosen = FitSettings.resolve(settings, mask=mask, models=models, seed=seed, **known)
    config = with_families(load_config(config), family)
    if config.input.keep_duplicates is None:  # nothing is counted, so no name need be lost
        config = config.replace({"input.keep_duplicates": True})
    job = Job("fit", out, overwrite, config=config, settings=chosen, code=__name__)
    folders = custom_folders(config.population)
    if is_blueshift := z is not None and z < RANGES["z"][0]:
        check_blueshift(z)
    curves = job.read_sample(sources, catalog, None if is_blueshift else z, jobs)
    priors = read_priors(curves, chosen, job.warnings)
    curves = _apply_mask(with_redshifts(curves, priors, z, config.cosmology), chosen, job)
    marked = read_marks(marks, curves.meta, job)
    rejected = marked.rejects(curves.meta)
    with_models = (
        int(sum(~rejected)) <= _MOST_FOR_MODELS if chosen.models is None else chosen.models
    )
    grid = load_grid(best_grid() if chosen.grid == "auto" else chosen.grid)
    chosen = chosen.replace({"grid": grid.name, "models": with_models})
    job.checksums |= {"grid": grid.checksum, "bands": band_checksums(curves.bands)}
    job.checksums |= {"families": {own.name: own.checksum for own in folders}} if folders else {}
    job.warn(*(text for own in folders for text in own.warnings))

    names, visits = curves.meta["name"].astype(str), collect_visits(curves, WAVELENGTHS)
    tasks = {
        i: FitTask(names[i], own, priors[i])
        for i, own in enumerate(visits)
        if own and not rejected[i]
    }
    many = len(tasks) >= _FEWEST_FOR_WORKERS
    run = functools.partial(
        fit_one,
        settings=chosen,
        limit_sigma=config.input.limit_sigma,
        cosmology=config.cosmology,
        families=[folder_family(own) for own in folders],
    )
    cores = count_workers(jobs, 64) if many else 1
    found = map_in_workers(
        run, list(tasks.values()), cores, "Fitting", progress and many, scheduler
    )
    fitted = {i: own for i, own in zip(tasks, found, strict=True) if own}
    status = np.select(
        [rejected, curves.n_points == 0, curves.meta["z"].isna(), ~names.index.isin(tasks)],
        [REJECTED, "unreadable", "no_redshift", "no_bands"],
        "no_rise",
    )
    if not fitted:
        raise EexsimError(f"{first_few(names)} cannot be fitted: {REASONS[status[0]]}.")
    rows = [
        fitted[i].row() if i in fitted else {"status": status[i], "verdict": UNDECIDED}
        for i in names.index
    ]
    table = pd.concat([curves.meta[["name", "z", "problem"]], pd.DataFrame(rows)], axis=1)
    job.warn(*fit_warnings(table, list(fitted.values()), [own.name for own in folders]))
    uses_grid = with_models and any(own.verdict == EXCESS for own in fitted.values())
    result = Fits(
        table=marked.label(table.reindex(columns=COLUMNS)),
        supernovae=list(fitted.values()),
        grid=grid.name,
        lightcurves=curves,
        marks=marked,
        warnings=grid.warnings if uses_grid else (),
    )
    return job.finish(result)


def _apply_mask(curves: LightCurves, settings: FitSettings, job: Job) -> LightCurves:
    for start, stop in settings.mask:
        masked = (start <= curves.mjd) & (curves.mjd <= stop)
        text = f"The mask from MJD {start:.10g} to {stop:.10g} leaves out {masked.sum()} rows."
        job.warn(Routine(text) if masked.any() else text)
        curves = curves.keep_rows(~masked)
    return curves
