"""The jobs of `eexsim subtypes`. Each returns its result, and writes a folder if `out` is given."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.diversity.inputs import (
    Supernovae,
    read_and_fit,
    read_result,
    read_supernovae,
    source_name,
)
from eexsim.analyses.diversity.subtypes.classification import (
    Classifications,
    combine_classifications,
)
from eexsim.analyses.diversity.subtypes.efficiency import (
    Efficiency,
    EfficiencySettings,
    simulate_efficiency,
)
from eexsim.analyses.diversity.subtypes.efficiency_grid import EfficiencyGrid
from eexsim.analyses.diversity.subtypes.excess_rate import OverallRate, overall_excess_rate
from eexsim.analyses.diversity.subtypes.fractions import (
    Fractions,
    FractionSettings,
    salt_colour,
    subtype_fractions,
)
from eexsim.analyses.diversity.subtypes.hosts import HostComparison, HostSettings, compare_hosts
from eexsim.analyses.diversity.subtypes.shapes import Shapes, ShapeSettings, measure_shapes
from eexsim.analyses.diversity.tables import (
    numbers,
    require_columns,
    with_peak_magnitudes,
)
from eexsim.analyses.rate import inputs as rate_inputs
from eexsim.analyses.rate.job import within_campaign
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.errors import EexsimError
from eexsim.core.settings import SettingsLike
from eexsim.infer.settings import RateSettings
from eexsim.inputs import read_user_table
from eexsim.models.salt import load_salt
from eexsim.results import Job, Out


def _with_h0(config: ConfigLike, h0: float) -> Config:
    """Absolute magnitudes are on the paper's scale, unless the configuration has its own."""
    config = load_config(config)
    is_default = config.cosmology.h0 == Config().cosmology.h0
    return config.replace({"cosmology.h0": h0}) if is_default else config


def classify(
    votes: str | Path | pd.DataFrame, out: Out = None, *, overwrite: bool = False
) -> Classifications:
    """One class per supernova, from several people's votes.

    Args:
        votes: A table or a file with `name, user, classification` and optionally `role`.
        out, overwrite: As for `detect`.

    Returns:
        `Classifications`, whose `table` has a row per supernova.

    Example:
        api.subtypes.classify("votes.csv").table
    """
    job, source = Job("subtypes classify", out, overwrite), source_name(votes)
    if not isinstance(votes, pd.DataFrame):
        columns = ("name", "user", "classification", "role")
        path, votes = Path(votes), read_user_table(votes, columns, columns)
        job.note_inputs([path])
    return job.finish(combine_classifications(votes.replace("", np.nan), source))


def hosts(
    catalog: Supernovae,
    out: Out = None,
    *,
    settings: SettingsLike = None,
    overwrite: bool = False,
) -> HostComparison:
    """KS tests of the hosts by subtype.

    Args:
        catalog: A catalogue with subtypes and hosts, or the result or folder of `detect`.
        out, overwrite: As for `detect`.
        settings: A `HostSettings`, or its keys as a dictionary or a TOML file.

    Returns:
        A `HostComparison`, whose `table` has the tests.

    Example:
        api.subtypes.hosts("catalog.csv").medians
    """
    settings = HostSettings.resolve(settings)
    job = Job("subtypes hosts", out, overwrite, settings=settings)
    table, _ = read_supernovae(job, catalog)
    return job.finish(compare_hosts(table, settings, source_name(catalog)))


def shapes(
    sources: Any,
    out: Out = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    settings: SettingsLike = None,
    jobs: int | None = None,
    overwrite: bool = False,
) -> Shapes:
    """Gaussian-process peaks, declines and colours of light curves.

    Args:
        sources, out, catalog, z, config, overwrite: As for `detect`.
        settings: A `ShapeSettings`, or its keys as a dictionary or a TOML file.
        jobs: As for `run`.

    Returns:
        `Shapes`, whose `table` has a row per supernova.

    Example:
        api.subtypes.shapes("lightcurves/", settings={"k_correction": "none"}).table["dm15_g"]
    """
    settings = ShapeSettings.resolve(settings)
    config = _with_h0(config, settings.h0)
    job = Job("subtypes shapes", out, overwrite, config=config, settings=settings)
    result = measure_shapes(read_and_fit(job, sources, catalog, z), settings, jobs)
    templates = {settings.k_correction, *settings.k_correction_by_subtype.values()}
    job.note_inputs(map(Path, sorted(templates - {"salt", "none"})))
    return job.finish(result)


def efficiency(
    config: ConfigLike = "ztf",
    out: Out = None,
    *,
    settings: SettingsLike = None,
    jobs: int | None = None,
    overwrite: bool = False,
) -> Efficiency:
    """The share of transients that pass the coverage cut, on a grid of x1, c and M_B.

    Args:
        config: The survey, its noise, the template and the coverage cut.
        out, overwrite: As for `detect`.
        settings: An `EfficiencySettings`, or its keys as a dictionary or a TOML file.
        jobs: As for `run`.

    Returns:
        An `Efficiency`, with the `grid` that `fractions` takes.

    Example:
        api.subtypes.efficiency("ztf", settings={"n": 1_000_000}).plateau
    """
    settings = EfficiencySettings.resolve(settings)
    config = _with_h0(config, settings.h0)
    job = Job("subtypes efficiency", out, overwrite, config=config, settings=settings)
    result = simulate_efficiency(config, settings, jobs)
    job.checksums |= result.checksums
    return job.finish(result)


def _with_colours(table: pd.DataFrame, measured: pd.DataFrame | None, model: str) -> pd.DataFrame:
    """`g_r_15` from the Gaussian processes of the gr sample, else the table's, else SALT's."""
    predicted = salt_colour(load_salt(model), numbers(table, "x1"), numbers(table, "c"))
    colour = pd.Series(numbers(table, "g_r_15"))
    if measured is not None:
        known = measured[measured["in_gr"]].drop_duplicates("name").set_index("name")["g_r_15"]
        if not table["name"].isin(measured["name"]).any():
            raise EexsimError("--shapes names none of these supernovae. Give the same sample's.")
        colour = table["name"].map(known).astype(float).fillna(colour)
    return table.assign(g_r_15=colour.fillna(pd.Series(predicted)))


def fractions(
    supernovae: Supernovae,
    grid: str | Path | Efficiency,
    out: Out = None,
    *,
    shapes: str | Path | Shapes | None = None,
    settings: SettingsLike = None,
    overwrite: bool = False,
) -> Fractions:
    """Efficiency-corrected subtype fractions.

    Args:
        supernovae: The result or folder of `detect` or `template.fit`, or a catalogue such as DR2's
            with `name, z, x0, x1, c, subtype, lccoverage_flag`.
        grid: The result or folder of `efficiency`.
        out, overwrite: As for `detect`.
        shapes: That of `shapes`, whose colours sort the untyped. Without it SALT's do.
        settings: A `FractionSettings`, or its keys as a dictionary or a TOML file.

    Returns:
        `Fractions`, whose `table` has a row per subtype.

    Example:
        api.subtypes.fractions("catalog.csv", api.subtypes.efficiency()).table
    """
    settings = FractionSettings.resolve(settings)
    job = Job("subtypes fractions", out, overwrite, settings=settings)
    if isinstance(grid, Efficiency):
        cells, config = grid.grid, grid.config
        job.warn(*grid.warnings)
    else:
        table, summary = read_result(job, grid, "subtypes efficiency", "grid.csv")
        cells = EfficiencyGrid.from_table(table, str(grid))
        config = Config.parse(summary["config"], str(grid))
    job.config, model, source = config, config.population.salt.model, source_name(supernovae)
    table, fitted_with = read_supernovae(job, supernovae)
    if fitted_with and fitted_with.detector.coverage != config.detector.coverage:
        job.warn(f"{source} and the grid differ in detector.coverage.")
    if not {"status", "lccoverage_flag"} & set(table):
        job.warn(f"{source} has no lccoverage_flag, so all count as well covered.")
    require_columns(table, ["name", "z", "x1", "c", "subtype"], source)
    if "peak_mag" in (table := with_peak_magnitudes(table, model)):
        z = numbers(table, "z")
        modulus = config.cosmology.distance_modulus(np.where(z > 0, z, np.nan))
        table = table.assign(abs_mag=numbers(table, "peak_mag") - modulus)
    measured = None
    if isinstance(shapes, Shapes):
        measured = shapes.table
        job.warn(*shapes.warnings)
    elif shapes is not None:
        measured = read_result(job, shapes, "subtypes shapes", "shapes.csv")[0]
    redshifts = config.population.z_min, config.population.z_max
    result = subtype_fractions(
        _with_colours(table, measured, model), cells, redshifts, settings, source
    )
    return job.finish(result)


def excess_rate(
    campaign: rate_inputs.CampaignLike,
    detections: rate_inputs.DetectionsLike,
    fractions: str | Path | Fractions,
    out: Out = None,
    *,
    settings: SettingsLike = None,
    overwrite: bool = False,
) -> OverallRate:
    """The excess fraction of all subtypes together.

    Args:
        campaign, detections, settings: As for `rate`.
        fractions: The result or folder of `fractions`.
        out, overwrite: As for `detect`.

    Returns:
        An `OverallRate`, with `r_x` and a `table` by subtype.

    Example:
        api.subtypes.excess_rate("campaign", "found", "fractions").r_x
    """
    job, settings = Job("subtypes excess-rate", out, overwrite), RateSettings.resolve(settings)
    if settings.subtypes:
        raise EexsimError("the overall rate takes every subtype. For one, use `eexsim rate`.")
    if isinstance(fractions, Fractions):
        shares, covariance = fractions.table, fractions.covariance
        job.warn(*fractions.warnings)
    else:
        shares, summary = read_result(job, fractions, "subtypes fractions", "fractions.csv")
        covariance = np.array(summary["covariance"])
        if covariance.shape != (len(shares),) * 2:
            raise EexsimError(f"{fractions}: fractions.csv was changed. Run the command again.")
    injections, real = (
        rate_inputs.read_injections(campaign),
        rate_inputs.read_detections(detections),
    )
    record = injections.record
    settings, narrowed = within_campaign(settings, record["config"]["population"])
    job.warn(*narrowed, *injections.warnings, *real.warnings)
    job.warn(*rate_inputs.check_same_detectors(record, real))
    job.warn(*rate_inputs.check_same_bands(record, real))
    job.config, job.checksums["campaign"] = Config.parse(record["config"]), record["checksums"]
    job.settings = settings
    job.note_inputs(filter(None, [real.path]))
    result = overall_excess_rate(shares, covariance, injections.table, real.table, settings)
    context = rate_inputs.describe_campaign(record) | result.context
    return job.finish(replace(result, context=context))
