"""Fit supernovae one by one, from files to a report."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.fit.result import COLUMNS, REASONS, Fits
from eexsim.analyses.fit.settings import FitSettings
from eexsim.analyses.fit.single import UNDECIDED, Task, fit_one
from eexsim.config import ConfigLike, load_config
from eexsim.core.errors import EexsimError, Routine, first_few
from eexsim.core.settings import SettingsLike
from eexsim.detect.prepare import reddening
from eexsim.models.load import best_grid, load_grid
from eexsim.photometry.bands import band_checksums
from eexsim.photometry.lightcurves import LightCurves
from eexsim.results import Job, Out
from eexsim.rise.visits import collect_visits
from eexsim.workers import count_workers, map_in_workers

_WAVELENGTHS = (1800.0, 9200.0)
_MOST_FOR_MODELS = 10
_FEWEST_FOR_WORKERS = 5  # fewer supernovae are done before a worker would have started


def fit(
    sources: Any,
    out: Out = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    mask: Sequence[tuple[float, float]] | None = None,
    models: bool | None = None,
    seed: int | None = None,
    jobs: int | None = None,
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
        z: The redshift of supernovae that have none.
        mask: Spans of MJD to leave out, each as (from, to).
        models: Whether to fit physical models to each excess; by default, for up to 10 supernovae.
        seed: The random seed; 0 by default.
        jobs: Cores to use; by default all. The result does not depend on it.
        settings: A `FitSettings`, a dictionary or a TOML file.
        config: A preset, a TOML file or a `Config`, for `input`, `bands` and `cosmology`.
        overwrite: Replace earlier fits in `out`.
        progress: Show a progress bar on a terminal.

    Returns:
        `Fits`, whose `table` has a row for every input.

    Example:
        found = api.fit("sn2017cbv.txt", z=0.004)
        print(found.table[["verdict", "height", "t_first"]])
    """
    chosen, config = (
        FitSettings.resolve(settings, mask=mask, models=models, seed=seed),
        load_config(config),
    )
    job = Job("fit", out, overwrite, config=config, settings=chosen)
    curves = _apply_mask(job.read_sample(sources, catalog, z, jobs), chosen, job)
    with_models = len(curves) <= _MOST_FOR_MODELS if chosen.models is None else chosen.models
    grid = load_grid(best_grid() if chosen.grid == "auto" else chosen.grid)
    chosen = chosen.replace({"grid": grid.name, "models": with_models})
    job.checksums |= {"grid": grid.checksum, "bands": band_checksums(curves.bands)}

    names, mwebv = curves.meta["name"].astype(str), reddening(curves)
    visits = collect_visits(curves, _WAVELENGTHS)
    tasks = {i: Task(names[i], own, np.nan_to_num(mwebv[i])) for i, own in enumerate(visits) if own}
    cores, many = count_workers(jobs, 64), len(tasks) >= _FEWEST_FOR_WORKERS
    run = functools.partial(
        fit_one,
        settings=chosen,
        limit_sigma=config.input.limit_sigma,
        cosmology=config.cosmology,
        threads=1 if many else cores,
    )
    found = map_in_workers(
        run, list(tasks.values()), cores if many else 1, "Fitting", progress and many
    )
    fitted = {i: own for i, own in zip(tasks, found, strict=True) if own}
    status = np.select(
        [curves.n_points == 0, curves.meta["z"].isna(), ~names.index.isin(tasks)],
        ["unreadable", "no_redshift", "no_bands"],
        "no_rise",
    )
    if not fitted:
        raise EexsimError(f"{first_few(names)} cannot be fitted: {REASONS[status[0]]}.")
    rows = [
        fitted[i].row() if i in fitted else {"status": status[i], "verdict": UNDECIDED}
        for i in names.index
    ]
    table = pd.concat([curves.meta[["name", "z", "problem"]], pd.DataFrame(rows)], axis=1)
    job.warn(*_warnings(table, np.isnan(mwebv), curves))
    uses_grid = any(own.causes for own in fitted.values())
    result = Fits(
        table=table.reindex(columns=COLUMNS),
        supernovae=list(fitted.values()),
        grid=grid.name,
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


def _warnings(table: pd.DataFrame, without_dust: np.ndarray, curves: LightCurves) -> list[str]:
    names = table.groupby("status")["name"].agg(list)
    texts = [
        f"Not fitted: {text} ({first_few(names[key])})."
        for key, text in REASONS.items()
        if key in names
    ]
    calibrated = np.bincount(curves.owner[curves.calibrated], minlength=len(curves)) > 0
    if len(dusty := table["name"][without_dust & calibrated & (table["verdict"] != UNDECIDED)]):
        texts.append(
            "Without a position or mwebv, luminosities and separations are not corrected for "
            f"Milky Way dust ({first_few(dusty)})."
        )
    return texts
