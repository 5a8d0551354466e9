"""The jobs of `eexsim subtypes`. Each returns its result, and writes a folder if `out` is given."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.diversity.inputs import Folder, Job, Table, source_name
from eexsim.analyses.diversity.subtypes import report
from eexsim.analyses.diversity.subtypes import shapes_report as shape_report
from eexsim.analyses.diversity.subtypes.classification import combine_classifications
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
    Result,
    numbers,
    records,
    require_columns,
    with_peak_magnitudes,
)
from eexsim.analyses.rate import inputs as rate_inputs
from eexsim.analyses.rate.job import within_campaign
from eexsim.campaign.store import Campaign
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.errors import EexsimError
from eexsim.core.tabular import read_table
from eexsim.infer.settings import RateSettings
from eexsim.models.salt import load_salt


def classify(votes: Table, out: Folder = None, *, overwrite: bool = False) -> Result:
    """One class per supernova from rows of `name, user, classification` and optionally `role`."""
    job, source = Job("subtypes classify", out, overwrite), source_name(votes)
    if not isinstance(votes, pd.DataFrame):
        columns = ("name", "user", "classification", "role")
        path, votes = Path(votes), read_table(votes, expect=columns, text=columns)
        if lines := votes.attrs.get("malformed"):
            raise EexsimError(f"{path}, line {lines[0]}: the cells do not match the header")
        job.note(path)
    result = combine_classifications(votes.replace("", np.nan), source)
    counts = {key: result.table[key].value_counts().to_dict() for key in ("subtype", "source")}
    tables = {"classifications": result.table}
    return job.finish(result, None, tables, counts, report.classification_page)


def hosts(
    catalog: Table,
    out: Folder = None,
    *,
    settings: HostSettings | None = None,
    overwrite: bool = False,
) -> HostComparison:
    """KS tests of the hosts by subtype, from a catalogue or the folder of `detect`."""
    job, settings = Job("subtypes hosts", out, overwrite), settings or HostSettings()
    result = compare_hosts(job.read_supernovae(catalog)[0], settings, source_name(catalog))
    tables = {"tests": result.table, "medians": result.medians}
    findings = {"tests": result.table.to_dict("records")}
    return job.finish(result, settings, tables, findings, report.hosts_page)


def shapes(
    sources: Any,
    out: Folder = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    settings: ShapeSettings | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
) -> Shapes:
    """Gaussian-process peaks, declines and colours of light curves, given as to `detect`."""
    job, config = Job("subtypes shapes", out, overwrite), load_config(config)
    settings = settings or ShapeSettings()
    result = measure_shapes(job.fit(sources, catalog, z, config), settings, jobs)
    templates = {settings.k_correction, *settings.k_correction_by_subtype.values()}
    job.note(*map(Path, sorted(templates - {"salt", "none"})))
    table = result.table
    findings = {
        "n_supernovae": len(table),
        **{f"n_{name}": int(table[f"in_{name}"].sum()) for name in ("gr", "gri")},
        "peculiar": table["name"][table["flag_peculiar"].fillna(False)].tolist(),
        "loci": {name: locus and locus._asdict() for name, locus in result.loci.items()},
        "dm15_g_against_x1": records(result.decline_relation, "term"),
    }
    tables = {"shapes": table, "cut_flow": result.cut_flow}
    return job.finish(
        result, settings, tables, findings, lambda r: shape_report.shapes_page(r, settings)
    )


def efficiency(
    config: ConfigLike = "ztf",
    out: Folder = None,
    *,
    settings: EfficiencySettings | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
) -> Efficiency:
    """The share of transients that pass the coverage cut, on a grid of x1, c and M_B."""
    job, settings = Job("subtypes efficiency", out, overwrite), settings or EfficiencySettings()
    job.config = load_config(config)
    result = simulate_efficiency(job.config, settings, jobs)
    job.checksums |= result.checksums
    findings = {
        key: getattr(result, key) for key in ("plateau", "plateau_within_log", "cpu_seconds")
    }
    tables = {"grid": result.grid.to_table(), "by_magnitude": result.table}
    return job.finish(result, settings, tables, findings, report.efficiency_page)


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
    supernovae: Table,
    grid: str | Path | Efficiency,
    out: Folder = None,
    *,
    shapes: str | Path | Shapes | None = None,
    settings: FractionSettings | None = None,
    overwrite: bool = False,
) -> Fractions:
    """Efficiency-corrected subtype fractions.

    Args:
        supernovae: The folder of `detect` or `template fit`, or a catalogue such as DR2's with
            `name, z, x0, x1, c, subtype, lccoverage_flag`.
        grid: The folder or the result of `efficiency`.
        shapes: Those of `shapes`, whose colours sort the untyped. Without them SALT's do.
    """
    job, settings = Job("subtypes fractions", out, overwrite), settings or FractionSettings()
    if isinstance(grid, Efficiency):
        cells, config = grid.grid, grid.config
    else:
        table, summary = job.read_result(grid, "subtypes efficiency", "grid.csv")
        cells = EfficiencyGrid.from_table(table, str(grid))
        config = Config.parse(summary["config"], str(grid))
    job.config, model, source = config, config.population.salt.model, source_name(supernovae)
    table, fitted_with = job.read_supernovae(supernovae)
    if fitted_with and fitted_with.detector.coverage != config.detector.coverage:
        job.caveats.append(f"{source} and the grid differ in detector.coverage.")
    if not {"status", "lccoverage_flag"} & set(table):
        job.caveats.append(f"{source} has no lccoverage_flag, so all count as well covered.")
    require_columns(table, ["name", "z", "x1", "c", "subtype"], source)
    if "peak_mag" in (table := with_peak_magnitudes(table, model)):
        z = numbers(table, "z")
        modulus = config.cosmology.distance_modulus(np.where(z > 0, z, np.nan))
        table = table.assign(abs_mag=numbers(table, "peak_mag") - modulus)
    measured = shapes.table if isinstance(shapes, Shapes) else None
    if isinstance(shapes, str | Path):
        measured = job.read_result(shapes, "subtypes shapes", "shapes.csv")[0]
    redshifts = config.population.z_min, config.population.z_max
    result = subtype_fractions(
        _with_colours(table, measured, model), cells, redshifts, settings, source
    )
    tables = {"fractions": result.table, "supernovae": result.supernovae}
    findings = {"fractions": records(result.table, "subtype"), "covariance": result.covariance}
    return job.finish(result, settings, tables, findings, report.fractions_page)


def excess_rate(
    campaign: str | Path | Campaign,
    detections: Table,
    fractions: str | Path | Fractions,
    out: Folder = None,
    *,
    settings: RateSettings | None = None,
    overwrite: bool = False,
) -> OverallRate:
    """The excess fraction of all subtypes together, from `run`, `detect` and `fractions`."""
    job, settings = Job("subtypes excess-rate", out, overwrite), settings or RateSettings()
    if settings.subtypes:
        raise EexsimError("the overall rate takes every subtype. For one, use `eexsim rate`.")
    if isinstance(fractions, Fractions):
        shares, covariance = fractions.table, fractions.covariance
    else:
        shares, summary = job.read_result(fractions, "subtypes fractions", "fractions.csv")
        covariance = np.array(summary["covariance"])
        if covariance.shape != (len(shares),) * 2:
            raise EexsimError(f"{fractions}: fractions.csv was changed. Run the command again.")
    injections, real = (
        rate_inputs.read_injections(campaign),
        rate_inputs.read_detections(detections),
    )
    record = injections.record
    settings, narrowed = within_campaign(settings, record["config"]["population"])
    job.caveats += [
        *narrowed,
        *injections.warnings,
        *rate_inputs.check_same_detectors(record, real),
    ]
    job.config, job.checksums["campaign"] = Config.parse(record["config"]), record["checksums"]
    job.note(*filter(None, [real.path]))
    result = overall_excess_rate(shares, covariance, injections.table, real.table, settings)
    result = replace(result, context=rate_inputs.describe_campaign(record) | result.context)
    findings = {
        "r_x": result.r_x,
        "r_x_if_correlated": result.correlated,
        **result.context,
        "subtypes": records(result.table, "subtype"),
    }
    return job.finish(result, settings, {"rates": result.table}, findings, report.excess_rate_page)
