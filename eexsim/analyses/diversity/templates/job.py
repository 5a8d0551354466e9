"""The jobs of `eexsim template`. Each returns its result, and writes a folder if `out` is given."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from eexsim.analyses.diversity.inputs import Folder, Job, Table, source_name
from eexsim.analyses.diversity.tables import (
    Result,
    passed_coverage,
    records,
    unfitted_caveats,
    with_peak_magnitudes,
)
from eexsim.analyses.diversity.templates import report
from eexsim.analyses.diversity.templates import standardisation_report as tripp_report
from eexsim.analyses.diversity.templates import standardise as tripp
from eexsim.analyses.diversity.templates.false_positives import (
    TemplateComparison,
    compare_templates,
)
from eexsim.analyses.diversity.templates.floors import Floors, FloorSettings, calibrate_floors
from eexsim.analyses.diversity.templates.second_component import (
    LearnSettings,
    SecondComponent,
    learn_second_component,
)
from eexsim.analyses.diversity.templates.standardise import StandardiseSettings
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.errors import EexsimError
from eexsim.core.toml import to_toml

CONFIG_NAME, MODEL_NAME = "config.toml", "salt3plus"


def _write_config(job: Job, config: Config, changes: dict[str, Any]) -> None:
    if job.out:
        (job.out / CONFIG_NAME).write_text(to_toml(config.replace(changes)), encoding="utf-8")


def fit(
    sources: Any,
    out: Folder = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    overwrite: bool = False,
) -> Result:
    """Fit `detector.salt_fit.model` to light curves, given as to `detect`; search for no excess."""
    job = Job("template fit", out, overwrite)
    sample = job.fit(sources, catalog, z, load_config(config))
    table = sample.fits.drop(columns=sample.fits.filter(regex="^flag_").columns)
    findings = {
        "n_supernovae": len(table),
        "n_fitted": int(table["t0"].count()),
        "n_covered": int(passed_coverage(table).sum()),
    }
    failed = table[table["t0"].isna()]
    result = Result(table=table, warnings=(*unfitted_caveats(failed["name"], failed["status"]),))
    return job.finish(result, None, {"fits": table}, findings, lambda r: report.fit_page(r, sample))


def floors(
    sources: Any,
    out: Folder = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    settings: FloorSettings | None = None,
    overwrite: bool = False,
) -> Floors:
    """Measure each band's error floor. config.toml is `config` with these floors."""
    job, config = Job("template floors", out, overwrite), load_config(config)
    settings = settings or FloorSettings()
    result = calibrate_floors(job.fit(sources, catalog, z, config), settings)
    findings = {"error_floors": result.error_floors, "bands": records(result.table, "band")}
    tables = {"floors": result.table, "residuals": result.residuals}
    result = job.finish(result, settings, tables, findings, report.floors_page)
    merged = config.detector.error_floors | result.error_floors
    _write_config(job, config, {"detector.error_floors": merged})
    return result


def learn(
    sources: Any,
    out: Folder = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    base: str = "salt3",
    settings: LearnSettings | None = None,
    overwrite: bool = False,
) -> SecondComponent:
    """Learn M2 for the SALT3 model `base`, and write the whole as salt3plus/.

    config.toml is `config` with that model in the detectors.
    """
    job, settings = Job("template learn", out, overwrite), settings or LearnSettings()
    config = load_config(config, {"detector.salt_fit.model": base})
    result = learn_second_component(job.fit(sources, catalog, z, config), settings)
    findings = {
        "n_supernovae": len(result.table),
        "n_clipped": result.n_clipped,
        "held_out_gain": result.gain,
        "held_out_gain_err": result.gain_err,
        "x2_mean": result.table["x2"].mean(),
    }
    result = job.finish(result, settings, {"training": result.table}, findings, report.learn_page)
    if job.out:
        result.files.write_folder(job.out / MODEL_NAME)
    _write_config(job, config, {"detector.salt_fit.model": MODEL_NAME})
    return result


def _priors(config: Config) -> dict[str, float]:
    widths = {
        name: getattr(config.detector.salt_fit, f"{name}_prior") for name in ("x1", "x2", "c")
    }
    return {name: width for name, width in widths.items() if width}


def standardise(
    fits: Table,
    out: Folder = None,
    *,
    config: ConfigLike | None = None,
    settings: StandardiseSettings | None = None,
    overwrite: bool = False,
) -> tripp.Standardisation:
    """The Tripp relation, residuals with and without an excess, and the population.

    config.toml is the configuration with that population as [population.salt].

    Args:
        fits: The folder or table of `detect` or `fit`, or a catalogue of SALT fits such as DR2's.
        config: Says which template, priors and cosmology go with a table. A folder has its own.
    """
    job = Job("template standardise", out, overwrite)
    settings = settings or StandardiseSettings()
    table, recorded = job.read_supernovae(fits)
    job.config = config = load_config(config or recorded or "ztf")
    if recorded and recorded.detector.salt_fit != config.detector.salt_fit:
        raise EexsimError(f"{fits} was fitted with another detector.salt_fit. Leave out --config.")
    model = config.detector.salt_fit.model
    table = with_peak_magnitudes(table, model)
    result = tripp.standardise(
        table, settings, config.cosmology, _priors(config), model, source_name(fits)
    )
    tables = {"tripp": result.table, "supernovae": result.supernovae, "excess": result.excess}
    findings = {
        "n_supernovae": int(result.supernovae["hubble_residual"].count()),
        "tripp": records(result.table, "parameter"),
        "excess": records(result.excess, "flag"),
    }
    if population := result.population:
        tables["colours"] = population.colours
        findings["colours"] = records(population.colours, "parameter")
        findings["population"] = population.salt.model_dump(mode="json")
    result = job.finish(result, settings, tables, findings, tripp_report.standardisation_page)
    if population:
        _write_config(job, config, {"population.salt": population.salt.model_dump()})
    elif job.out:
        for stale in (CONFIG_NAME, "colours.csv"):
            (job.out / stale).unlink(missing_ok=True)
    return result


def compare(
    templates: Sequence[str],
    out: Folder = None,
    *,
    config: ConfigLike = "ztf",
    jobs: int | None = None,
    overwrite: bool = False,
) -> TemplateComparison:
    """False-positive rates and efficiencies with each template, on the same injections."""
    job = Job("template compare", out, overwrite)
    job.config = load_config(config)
    result = compare_templates(templates, job.config, jobs)
    job.checksums |= result.checksums
    findings = {"false_positive_rate": records(result.false_positives, "template")}
    return job.finish(result, None, {"rates": result.table}, findings, report.comparison_page)
